"""The layers that follow the agent: its trail, itself, and the entries of its last update."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from tdsim.gui import theme
from tdsim.gui.canvas import shapes
from tdsim.gui.canvas.scene import Frame, Scene
from tdsim.gui.canvas.values import shows_wedges


def position(scene: Scene, progress: float) -> tuple[float, float]:
    """Where the agent is, in rows and columns, when it is this far through its last step."""
    assert scene.snapshot is not None
    grid, trail = scene.grid, scene.snapshot.trail
    if not trail or progress >= 1:
        return grid.cell_of(trail[-1].next_state if trail else scene.snapshot.state)
    begin, end = np.array(grid.cell_of(trail[-1].state)), np.array(grid.cell_of(trail[-1].reached))
    if trail[-1].state == trail[-1].reached:  # a bump: out to the wall and back
        row, column = begin + np.array(trail[-1].made.vector) * 0.6 * min(progress, 1 - progress)
    else:
        row, column = begin + (end - begin) * progress
    return float(row), float(column)


def draw_trail(painter: QPainter, frame: Frame, scene: Scene, progress: float) -> None:
    assert scene.snapshot is not None
    if not scene.options.trail:
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    trail, cell_of = scene.snapshot.trail, scene.grid.cell_of
    for age, stride in enumerate(reversed(trail)):
        if stride.state != stride.reached:
            end = position(scene, progress) if age == 0 and progress < 1 else cell_of(stride.reached)
            colour = theme.faded(theme.current().trail, 0.08 + 0.5 * 0.88**age)
            painter.setPen(QPen(colour, min(max(frame.size * 0.09, 2), 7), c=Qt.PenCapStyle.FlatCap))
            painter.drawLine(QLineF(frame.centre(cell_of(stride.state)), frame.centre(end)))


def draw_agent(painter: QPainter, frame: Frame, scene: Scene, progress: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    radius = max(min(frame.size * 0.42, 5.5 + frame.size * 0.115), 4)
    centre = frame.centre(position(scene, progress))
    assert scene.snapshot is not None
    trail = scene.snapshot.trail
    if trail and progress >= 1 and not scene.standable.flat[trail[-1].next_state]:
        radius = max(radius * 0.55, 4)  # at an end, it steps aside so that the tile can be read
        centre -= QPointF(1, 1) * (frame.size / 2 - max(frame.size * 0.3 - 9, 0))
    painter.setPen(QPen(QColor("white"), 1 + (radius > 7)))
    painter.setBrush(QColor(theme.current().accent_fill))
    painter.drawEllipse(centre, radius, radius)


def draw_update(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """Outline the entry that was updated and those that its target came from, in the equation's colours."""
    assert scene.snapshot is not None
    step = scene.snapshot.last_step
    if not scene.explain or step is None or not step.updates or frame.size < 14:
        return
    update, colours = step.updates[-1], theme.current()
    marks = []
    if update.bootstrap_state is not None:
        marks = [(update.bootstrap_state, action, colours.ahead) for action in update.bootstrap_actions]
    marks.append((update.state, update.action, colours.updated))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for state, action, colour in marks:
        cell = scene.grid.cell_of(state)
        if shows_wedges(frame, scene):
            outline = shapes.polygon(shapes.wedges(scene.grid.move_set)[action] * (frame.size - 2))
            outline.translate(frame.centre(cell))
        else:
            outline = QPolygonF(frame.rect(cell).adjusted(1, 1, -1, -1))
        width = 3 if frame.size >= 40 else 2
        for ink, extra in ((theme.faded(colours.card, 0.7), 1.5), (QColor(colour), 0)):
            painter.setPen(QPen(ink, width + extra, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolygon(outline)
