"""The layers that highlight things: the terms of an update, paths, and marked cells."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from tdsim.gui.views.grid import shapes
from tdsim.gui.views.grid.actor import stride_of
from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.grid.stamps import stamp
from tdsim.gui.views.grid.values import shows_wedges
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.lab.wording import number

_MOST_REWARDS = 60


def outlined(
    painter: QPainter, colour: str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> Iterator[None]:
    """Set the pen twice, first for a halo, so that what is drawn each time shows on any colour."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for ink, extra, dashes in (
        (theme.faded(theme.current().card, 0.75), 1.8, Qt.PenStyle.SolidLine),
        (QColor(colour), 0, style),
    ):
        painter.setPen(QPen(ink, width + extra, dashes, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin))
        yield


def draw_paths(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """The greedy path, and the one whose rewards make up a return."""
    marks, colours, width = scene.marks, theme.current(), min(max(frame.size * 0.06, 1.5), 4)
    steps = [stride_of(scene.grid, outcome) for outcome in marks.route]
    lines = [QLineF(frame.centre_of(each.state), frame.centre_of(each.reached)) for each in steps]
    for _ in outlined(painter, colours.text, width) if lines else ():
        painter.drawLines(lines)
    for _ in outlined(painter, colours.reward, width) if marks.path else ():
        painter.drawLines(_return_lines(frame, scene))


def draw_rewards(painter: QPainter, frame: Frame, scene: Scene) -> None:
    if frame.size < 30 or not scene.marks.path:
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(theme.font(min(max(frame.size * 0.16, 9), 13), bold=True))
    for visit, line in reversed(list(zip(scene.marks.path[:_MOST_REWARDS], _return_lines(frame, scene), strict=False))):
        way = QPointF(*scene.grid.move_set[visit.action].vector[::-1]) * frame.size / 2
        middle = line.center() if 0 < line.length() < 1.5 * frame.size else line.p1() + way
        if shows_wedges(frame, scene):  # beside the line, toward a corner, where no number stands
            middle += QPointF(way.y() * 0.72, -way.x() * 0.56)
        text = number(visit.reward, 3)
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height() + 1)
        box.moveCenter(middle)
        painter.setPen(QColor(theme.current().reward))
        painter.setBrush(QColor(theme.current().card))
        painter.drawRoundedRect(box, 6, 6)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def draw_entries(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """Live traces, waiting updates, and the entries of an update in the equation's colours."""
    marks, colours = scene.marks, theme.current()
    if frame.size < 14:
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    for state, action, strength in marks.traces:
        painter.setBrush(theme.faded(colours.updated, 0.75 * min(strength, 1) ** 0.6))
        painter.drawPolygon(_outline(frame, scene, state, action))
    for _ in outlined(painter, colours.updated, 1.2, Qt.PenStyle.DotLine) if marks.waiting else ():
        for state, action in {(visit.state, visit.action) for visit in marks.waiting}:
            painter.drawPolygon(_outline(frame, scene, state, action))
    for entry in marks.entries:
        for _ in outlined(painter, getattr(colours, entry.role), 3 if frame.size >= 40 else 2):
            painter.drawPolygon(_outline(frame, scene, entry.state, entry.action))


def draw_cell_marks(painter: QPainter, frame: Frame, scene: Scene) -> None:
    marks, size = scene.marks, scene.grid.size
    for states, glyph in ((marks.flagged, _draw_flag), (marks.watched, _draw_corner_breakpoint)):
        if states:
            chosen = np.zeros(size, bool)
            chosen[[state for state in states if state < size]] = True
            stamp(painter, frame.centres(frame.of(chosen)), max(frame.size, 3), glyph)
    if marks.selected is not None:
        for _ in outlined(painter, theme.current().accent, 2.5):
            painter.drawRoundedRect(frame.rect(scene.grid.cell_of(marks.selected)), 3, 3)


def _draw_flag(painter: QPainter, size: float) -> None:
    box, ink = QRectF(1 - size / 2, 1 - size / 2, size - 2, size - 2), theme.current().bad_ink
    if size < 10:
        painter.fillRect(box.adjusted(-1, -1, 1, 1), theme.faded(ink, 0.7))
        return
    for _ in outlined(painter, ink, 2, Qt.PenStyle.DashLine):
        painter.drawRect(box.adjusted(1, 1, -1, -1))


def _draw_corner_breakpoint(painter: QPainter, size: float) -> None:
    radius = min(max(size * 0.09, 2.5), 6)
    draw_breakpoint(painter, QPointF(1, -1) * max(size / 2 - radius - 2.5, 0), radius)


def draw_breakpoint(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setPen(QPen(QColor("white"), 1.2))
    painter.setBrush(QColor(theme.STOP))
    painter.drawEllipse(centre, radius, radius)


def _return_lines(frame: Frame, scene: Scene) -> list[QLineF]:
    path, end = scene.marks.path, scene.marks.path_end
    states = [*(visit.state for visit in path), path[-1].state if end is None else end]
    points = [frame.centre_of(state) for state in states]
    return list(map(QLineF, points, points[1:]))


def _outline(frame: Frame, scene: Scene, state: int, action: int | None) -> QPolygonF:
    if action is None or not shows_wedges(frame, scene):
        return QPolygonF(frame.rect(scene.grid.cell_of(state)).adjusted(1, 1, -1, -1))
    wedge = shapes.polygon(shapes.wedges(scene.grid.move_set)[action] * (frame.size - 2))
    return wedge.translated(frame.centre_of(state))
