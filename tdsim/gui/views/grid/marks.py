"""The layers that highlight things: the terms of an update, paths, and marked cells."""

from collections.abc import Iterable, Iterator
from itertools import chain

from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QRegion

from tdsim.gui.views.grid.actor import anchor_of, stride_of
from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.grid.layout import CellLayout, layout_of
from tdsim.gui.views.grid.stamps import stamp
from tdsim.gui.views.number_format import smallest_text
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.lab.wording import number

ROUTE = "#f5145f"  # the greedy path. No colour scale and no tile has this colour.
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
    """The path whose rewards make up a return, and over it the greedy path, which is the boldest line of all."""
    marks, colours, layout = scene.marks, theme.current(), layout_of(frame, scene)
    if marks.path:
        lines = _return_lines(frame, scene)
        if layout.band:
            band = QPen(theme.faded(colours.reward, 0.3), layout.band * 0.92, c=Qt.PenCapStyle.RoundCap)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.strokePath(_joined(line for line in lines if line.length() < 3 * frame.size), band)
        for _ in outlined(painter, colours.reward, min(max(frame.size * 0.06, 1.5), 5)):
            painter.drawLines(lines)
    if marks.route:
        lines, elsewhere = list[QLineF](), list[QLineF]()
        for step in (stride_of(scene.grid, outcome) for outcome in marks.route):
            line = QLineF(anchor_of(frame, layout, step.state), anchor_of(frame, layout, step.reached))
            (lines if scene.holds_same(step.state) else elsewhere).append(line)
        thin = min(max(frame.size * 0.05, 1.5), 4)  # where the agent has other items than in the layer on show
        for _ in outlined(painter, marks.route_colour or ROUTE, thin, Qt.PenStyle.DotLine):
            painter.drawLines(elsewhere)
        width = layout.band or max(frame.size * 0.18, min(frame.size * 0.6, 5), 2)
        if not layout.band:  # a white edge sets it apart from cells of a similar colour
            for _ in outlined(painter, "white", width + max(2, frame.size * 0.05)):
                painter.drawLines(lines)
        for _ in outlined(painter, marks.route_colour or ROUTE, width):
            painter.drawLines(lines)


def _joined(lines: Iterable[QLineF]) -> QPainterPath:
    """As one shape, so that a transparent pen is no darker where lines overlap. Repeated lines are left out."""
    path = QPainterPath()
    for x1, y1, x2, y2 in {line.toTuple() for line in lines}:
        path.moveTo(x1, y1)
        path.lineTo(x2, y2)
    return path


def draw_rewards(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """Each reward of a return, beside its step. One is left out if it would cover a number or another reward."""
    if frame.size < 30 or not scene.marks.path:
        return
    layout, pixels = layout_of(frame, scene), max(min(max(frame.size * 0.16, 9), theme.pixels(14)), smallest_text())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setFont(theme.exact_font(pixels, bold=True))
    painter.setPen(QColor(theme.current().reward))
    painter.setBrush(QColor(theme.current().card))
    first_visits = {visit[:2]: visit for visit in reversed(scene.marks.path[:_MOST_REWARDS])}
    drawn, right_end = list[QRectF](), frame.left + scene.grid.shape[1] * frame.size
    for visit in reversed(first_visits.values()):
        down, right = scene.grid.move_set[visit.action].vector
        edge = anchor_of(frame, layout, visit.state) + QPointF(right, down) * frame.size / 2
        text = number(visit.reward, 3)
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 6, pixels + 3)
        for aside in (0, 0.36, -0.36, 0.13, -0.13):
            box.moveCenter(edge + QPointF(down, right) * aside * frame.size)
            box.moveLeft(min(max(box.left(), frame.left), right_end - box.width()))  # the rulers would cut it off
            box.moveTop(max(box.top(), frame.top))
            if not any(map(box.intersects, chain(drawn, _text_near(frame, scene, layout, box)))):
                drawn.append(QRectF(box))
                painter.drawRoundedRect(box, 5, 5)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
                break


def _text_near(frame: Frame, scene: Scene, layout: CellLayout, box: QRectF) -> Iterator[QRectF]:
    """The places that may hold a number, in the cells that a box touches."""
    for cell in set(map(frame.cell_at, (box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()))):
        if not scene.grid.contains(cell) or (tile := scene.grid.tile_at(cell)).wall:
            continue
        places = [*layout.numbers]
        if tile.reward is not None or any(tile.wind):
            face = QRectF(QPointF(-0.35, -0.3) * frame.size, QPointF(0.35, 0.35) * frame.size)
            places.append(layout.label if tile.standable and scene.overlay else face)
        yield from (place.translated(frame.centre(cell)) for place in places)


def draw_entries(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """Outline the live traces, the waiting updates, and the entries of an update in the equation's colours."""
    marks, colours, layout = scene.marks, theme.current(), layout_of(frame, scene)
    if frame.size < 14:
        return

    def outline(state: int, action: int | None, width: float) -> None:
        """A tab's outline lies outside it, clear of its number."""
        if action is None or not layout.tabs:
            box = frame.rect(scene.grid.cell_of(state)).adjusted(1, 1, -1, -1)
        else:
            box = layout.tabs[action].translated(frame.centre_of(state).toPoint()) + QMarginsF(1, 1, 1, 1) * (width / 2)
        painter.drawRoundedRect(box, corner := min(frame.size * 0.07, 6), corner)

    width = 3 if frame.size >= 70 or (frame.size >= 40 and not layout.tabs) else 2
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for state, action, strength in (trace for trace in marks.traces if scene.shows(trace[0])):
        painter.setPen(QPen(theme.faded(colours.updated, min(strength, 1) ** 0.6), width))
        outline(state, action, width)
    for _ in outlined(painter, colours.updated, 1.2, Qt.PenStyle.DotLine) if marks.waiting else ():
        for state, action in {(visit.state, visit.action) for visit in marks.waiting if scene.shows(visit.state)}:
            outline(state, action, width)
    for entry in marks.entries:
        if scene.shows(entry.state):
            for _ in outlined(painter, getattr(colours, entry.role), width):
                outline(entry.state, entry.action, width + 1)
        else:  # its number is in another layer, so only its cell is marked
            for _ in outlined(painter, getattr(colours, entry.role), 1.5, Qt.PenStyle.DashLine):
                outline(entry.state, None, width)


def draw_cell_marks(painter: QPainter, frame: Frame, scene: Scene) -> None:
    marks, layout = scene.marks, layout_of(frame, scene)
    if marks.flagged:
        stamp(painter, frame.centres(frame.flags(marks.flagged)), max(frame.size, 3), _draw_flag, layout)
    if marks.watched:
        at = frame.centres(frame.flags(marks.watched))
        stamp(painter, at, max(frame.size, 8), _draw_cell_breakpoint, layout)
    if marks.selected is not None and scene.shows(marks.selected):
        for _ in outlined(painter, theme.current().accent, 2.5):
            painter.drawRoundedRect(frame.rect(scene.grid.cell_of(marks.selected)), 3, 3)


def _draw_flag(painter: QPainter, size: float, layout: CellLayout) -> None:
    box, ink = QRectF(-size / 2, -size / 2, size, size), theme.current().bad_ink
    if size < 10:
        painter.fillRect(box, theme.faded(ink, 0.7))
        return
    free = QRegion(box.toAlignedRect())
    for place in layout.numbers:
        free -= QRegion(place.toRect())
    painter.setClipRegion(free, Qt.ClipOperation.IntersectClip)
    for _ in outlined(painter, ink, 2, Qt.PenStyle.DashLine):
        painter.drawRect(box.adjusted(2, 2, -2, -2))


def _draw_cell_breakpoint(painter: QPainter, size: float, layout: CellLayout) -> None:
    radius = min(max(size * 0.09, 2.5), 6)
    draw_breakpoint(painter, layout.dot if size >= 28 else QPointF(1, 1) * (size / 2 - radius - 1), radius)


def draw_breakpoint(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setPen(QPen(QColor("white"), 1.2))
    painter.setBrush(QColor(theme.STOP))
    painter.drawEllipse(centre, radius, radius)


def _return_lines(frame: Frame, scene: Scene) -> list[QLineF]:
    path, end = scene.marks.path, scene.marks.path_end
    states = [*(visit.state for visit in path), path[-1].state if end is None else end]
    layout = layout_of(frame, scene)
    points = [anchor_of(frame, layout, state) for state in states]
    return list(map(QLineF, points, points[1:]))
