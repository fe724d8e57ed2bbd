"""The layers that follow the agent: its trail and its marker."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.worlds.dynamics import dynamics
from tdsim.worlds.grid import Grid
from tdsim.worlds.moves import COMPASS, Move


class GridStep(NamedTuple):
    """One outcome, as a move on the map."""

    state: int
    made: Move
    reached: int  # before any goto
    next_state: int


def stride_of(grid: Grid, outcome: int) -> GridStep:
    mdp, made, reached = dynamics(grid)
    return GridStep(
        mdp.pair_of(outcome)[0], COMPASS[made[outcome]], int(reached[outcome]), int(mdp.next_state[outcome])
    )


def position(frame: Frame, scene: Scene, progress: float) -> QPointF:
    """Where the agent is when it is this far through its last step."""
    assert scene.snapshot is not None and scene.agent is not None
    if not scene.snapshot.trail or progress >= 1:
        return frame.centre_of(scene.agent)
    step = stride_of(scene.grid, scene.snapshot.trail[-1])
    begin, end = frame.centre_of(step.state), frame.centre_of(step.reached)
    if step.state == step.reached:  # a bump: out to the wall and back
        down, right = np.array(step.made.vector) * 0.6 * min(progress, 1 - progress) * frame.size
        return begin + QPointF(right, down)
    return begin + (end - begin) * progress


def draw_trail(painter: QPainter, frame: Frame, scene: Scene, progress: float) -> None:
    if scene.snapshot is None or not scene.options.trail or scene.marks.path:
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for age, outcome in enumerate(reversed(scene.snapshot.trail)):
        step = stride_of(scene.grid, outcome)
        if step.state != step.reached:
            end = position(frame, scene, progress) if age == 0 and progress < 1 else frame.centre_of(step.reached)
            colour = theme.faded(theme.current().trail, 0.08 + 0.5 * 0.88**age)
            painter.setPen(QPen(colour, min(max(frame.size * 0.09, 2), 7), c=Qt.PenCapStyle.FlatCap))
            painter.drawLine(QLineF(frame.centre_of(step.state), end))


def place_of_agent(frame: Frame, scene: Scene, progress: float = 1.0) -> tuple[QPointF, float]:
    """The centre and the radius of the agent's marker."""
    assert scene.agent is not None
    centre, radius = position(frame, scene, progress), max(min(frame.size * 0.42, 5.5 + frame.size * 0.09), 4)
    if progress >= 1 and not scene.standable.flat[scene.agent]:  # it moves aside so that the tile can be read
        return centre - QPointF(1, 1) * (frame.size / 2 - max(frame.size * 0.3 - 9, 0)), max(radius * 0.6, 4)
    return centre, radius


def draw_agent(painter: QPainter, centre: QPointF, radius: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor("white"), 1 + (radius > 7)))
    painter.setBrush(QColor(theme.current().accent_fill))
    painter.drawEllipse(centre, radius, radius)
