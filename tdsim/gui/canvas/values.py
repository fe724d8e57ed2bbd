"""The layers that show what has been learned: wedges, arrows and numbers. Detail goes as cells shrink."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QStaticText, QTransform

from tdsim.exact.greedy import greedy_actions
from tdsim.gui import theme
from tdsim.gui.canvas import shapes
from tdsim.gui.canvas.scale import LEVELS, ramp
from tdsim.gui.canvas.scene import Frame, Scene
from tdsim.gui.canvas.stamps import stamp
from tdsim.lab.wording import fitted
from tdsim.worlds.mdp import Flags, Floats
from tdsim.worlds.moves import Move

_INK_DARK, _INK_LIGHT = "#10151f", "#ffffff"
_DARK_INK_FROM = int(LEVELS * 0.52)  # where the ramp gets too light for white
_MOST_WEDGES, _MOST_NUMBERS, _MOST_ARROWS = 10_000, 1600, 12_000


def shows_wedges(frame: Frame, scene: Scene) -> bool:
    return scene.options.layer == "Q" and frame.size >= 14 and frame.count * scene.q.shape[2] <= _MOST_WEDGES


def draw_wedges(painter: QPainter, frame: Frame, scene: Scene) -> None:
    if not shows_wedges(frame, scene):
        return
    moves, visited = scene.grid.move_set, scene.visited[frame.window]
    at = frame.centres(visited)
    levels = np.where(scene.tried[frame.window], scene.scale.levels(scene.q[frame.window]), LEVELS)[visited]
    corners = np.column_stack(at)[:, None, None] + shapes.wedges(moves) * frame.size
    colours = [*ramp().tolist(), QColor(theme.current().floor).rgba()]
    for actions in (slice(0, 8), slice(8, None)):  # staying lies over the rest
        for level in np.unique(levels[:, actions]):
            points = corners[:, actions][levels[:, actions] == level].reshape(-1, 2)
            joined = np.arange(len(points)) % 4 != 3
            path = pg.arrayToQPath(points[:, 0], points[:, 1], connect=joined, finiteCheck=False)
            painter.fillPath(path, QColor.fromRgba(colours[level]))
    if frame.size >= 28:
        stamp(painter, at, frame.size, _draw_seams, moves)


def _draw_seams(painter: QPainter, size: float, moves: tuple[Move, ...]) -> None:
    for wedge in shapes.wedges(moves):
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
        painter.setBrush(Qt.GlobalColor.transparent)
        painter.setPen(QPen(theme.faded(_INK_LIGHT, 0.22), 1))
        painter.drawPolygon(shapes.polygon(wedge * (size + 4)))


def draw_arrows(painter: QPainter, frame: Frame, scene: Scene) -> None:
    if not scene.options.arrows or frame.size < 7 or frame.count > _MOST_ARROWS:
        return
    moves, visited = scene.grid.move_set, scene.visited[frame.window]
    shown = scene.standable[frame.window] if frame.size >= 18 else visited
    # One number for each cell's set of greedy actions, and whether it has been visited.
    sets = (greedy_actions(scene.q[frame.window]) @ (2 << np.arange(len(moves))) + visited) * shown
    for code in np.unique(sets[shown]).tolist():
        best = tuple(move for place, move in enumerate(moves) if code & 2 << place)
        stamp(painter, frame.centres(sets == code), frame.size, _draw_arrow, best, bool(code & 1))


def _draw_arrow(painter: QPainter, size: float, best: tuple[Move, ...], visited: bool) -> None:
    reach = min(size * 0.36, 4 + size * 0.085)
    painter.setPen(QPen(theme.faded(_INK_DARK, 0.6), 0.8) if visited else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(_INK_LIGHT) if visited else theme.faded(theme.current().muted, 0.35))
    for move in best:
        if move.vector == (0, 0):
            radius = reach * (0.55 if len(best) == 1 else 0.3)
            painter.drawEllipse(QPointF(), radius, radius)
        else:
            shape = shapes.DART if len(best) == 1 else shapes.TIP * (0.46 if len(best) <= 4 else 0.3) + (0.85, 0)
            painter.drawPolygon(shapes.polygon(shapes.turned(shape * reach, move.vector)))


def draw_numbers(painter: QPainter, frame: Frame, scene: Scene) -> None:
    if not scene.options.numbers:
        return
    size, moves = frame.size, scene.grid.move_set
    if scene.options.layer != "Q":
        if size >= 30 and frame.count <= _MOST_NUMBERS:
            below = QPointF(0, size * 0.31 * scene.options.arrows)
            pixels = min(max(size * 0.2, 9), 18)
            _write(painter, frame, scene, scene.v, scene.visited, below, pixels, int(size * 1.45 / pixels))
    elif size >= (50 if len(moves) <= 4 else 92) and frame.count * len(moves) <= _MOST_NUMBERS:
        pixels = min(max(size * (0.135 if len(moves) <= 4 else 0.095), 8), 15)
        for action, move in enumerate(moves):
            down, right = move.vector
            offset = QPointF(right * 0.315, down * 0.36 if down or right else 0.13) * size
            room = max(4, min(int(size * (0.58 if right or len(moves) > 4 else 0.8) / pixels), 6))
            _write(painter, frame, scene, scene.q[..., action], scene.tried[..., action], offset, pixels, room)


def _write(
    painter: QPainter,
    frame: Frame,
    scene: Scene,
    values: Floats,
    known: Flags,
    offset: QPointF,
    pixels: float,
    room: int,
) -> None:
    painter.setFont(theme.font(pixels))
    light = scene.scale.levels(values[frame.window]) >= _DARK_INK_FROM
    for ink, chosen in ((_INK_DARK, light & known[frame.window]), (_INK_LIGHT, ~light & known[frame.window])):
        painter.setPen(QColor(ink))
        xs, ys = frame.centres(chosen)
        places = (xs + offset.x()).tolist(), (ys + offset.y()).tolist()
        for x, y, value in zip(*places, values[frame.window][chosen].tolist(), strict=True):
            text, half_width, half_height = _laid_out(fitted(value, room), round(pixels))
            painter.drawStaticText(QPointF(x - half_width, y - half_height), text)


@lru_cache(maxsize=4096)
def _laid_out(text: str, pixels: int) -> tuple[QStaticText, float, float]:
    static = QStaticText(text)
    static.setTextFormat(Qt.TextFormat.PlainText)
    static.prepare(QTransform(), theme.font(pixels))
    return static, static.size().width() / 2, static.size().height() / 2
