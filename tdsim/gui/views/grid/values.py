"""The layers that show what has been learned: wedges, arrows and numbers. Detail goes as cells shrink."""

from functools import lru_cache, partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QStaticText, QTransform

from tdsim.exact.greedy import greedy_actions
from tdsim.gui.views.grid import shapes
from tdsim.gui.views.grid.actor import stride_of
from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.grid.stamps import stamp
from tdsim.gui.views.scale import INK_DARK, INK_LIGHT, LEVELS, Scale, is_light, ramp
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.worlds.mdp import Flags, Floats
from tdsim.worlds.moves import Move
from tdsim.worlds.tiles import BUILT_IN

_MOST_WEDGES, _MOST_NUMBERS, _MOST_ARROWS = 10_000, 1600, 12_000


def shows_wedges(frame: Frame, scene: Scene) -> bool:
    overlay, few = scene.overlay, frame.count * len(scene.grid.move_set) <= _MOST_WEDGES
    return overlay is not None and overlay.q is not None and bool(overlay.palette) and frame.size >= 14 and few


def has_room_for_numbers(frame: Frame, scene: Scene) -> bool:
    if scene.overlay is None or scene.overlay.q is None:
        return frame.size >= 30 and frame.count <= _MOST_NUMBERS
    actions = len(scene.grid.move_set)
    return frame.size >= (48 if actions <= 4 else 92) and frame.count * actions <= _MOST_NUMBERS


def draw_wedges(painter: QPainter, frame: Frame, scene: Scene) -> None:
    if not shows_wedges(frame, scene):
        return
    overlay = scene.overlay
    assert overlay is not None and overlay.q is not None and overlay.known_q is not None
    moves, visited = scene.grid.move_set, frame.of(overlay.known_v)
    at = frame.centres(visited)
    levels = np.where(frame.of(overlay.known_q), overlay.scale.levels(frame.of(overlay.q)), LEVELS)[visited]
    corners = np.column_stack(at)[:, None, None] + shapes.wedges(moves) * frame.size
    colours = [*ramp(overlay.scale.palette).tolist(), QColor(theme.current().floor).rgba()]
    for actions in (slice(0, 8), slice(8, None)):  # staying lies over the rest
        for level in np.unique(levels[:, actions]):
            points = corners[:, actions][levels[:, actions] == level].reshape(-1, 2)
            joined = np.arange(len(points)) % 4 != 3
            path = pg.arrayToQPath(points[:, 0], points[:, 1], connect=joined, finiteCheck=False)
            painter.fillPath(path, QColor.fromRgba(colours[level]))
    if frame.size >= 28:
        stamp(painter, at, frame.size, _draw_seams, moves)


def _draw_seams(painter: QPainter, size: float, moves: tuple[Move, ...]) -> None:
    """From the middle to each point where two wedges meet at the edge."""
    corners = shapes.wedges(moves)[:8].round(6)
    points, count = np.unique(np.concatenate([np.unique(each, axis=0) for each in corners]), axis=0, return_counts=True)
    painter.setPen(QPen(theme.faded(INK_LIGHT, 0.22), 1))
    for x, y in (points[(count > 1) & points.any(axis=1)] * size).tolist():
        painter.drawLine(QPointF(), QPointF(x, y))


def draw_arrows(painter: QPainter, frame: Frame, scene: Scene) -> None:
    overlay = scene.overlay
    if overlay is None or overlay.ranked is None or frame.size < 7 or frame.count > _MOST_ARROWS:
        return
    if not scene.options.arrows and overlay.palette:
        return
    moves, known = scene.grid.move_set, frame.of(overlay.known_v)
    shown = scene.standable[frame.window] if frame.size >= 18 else known
    looks = (
        known * (1 if overlay.palette else 3) if overlay.wrong is None else np.where(frame.of(overlay.wrong), 2, known)
    )
    # One number for each cell's set of greedy actions and their look.
    sets = greedy_actions(frame.of(overlay.ranked), overlay.tolerance) @ (4 << np.arange(len(moves))) + looks
    for code in np.unique(sets[shown]).tolist():
        best = tuple(move for place, move in enumerate(moves) if code & 4 << place)
        stamp(painter, frame.centres(shown & (sets == code)), frame.size, _draw_arrow, best, _LOOKS[code & 3])


_LOOKS = ("faint", "plain", "wrong", "drawn")


def _draw_arrow(painter: QPainter, size: float, best: tuple[Move, ...], look: str) -> None:
    colours = theme.current()
    reach = size * 0.26 if look == "drawn" else min(size * 0.36, 4 + size * 0.075)
    if look == "wrong":
        radius = min(reach * 1.3, size / 2 - 1)
        painter.setPen(QPen(QColor(theme.LIGHT.bad_ink), 1 + (size >= 24)))
        painter.setBrush(QColor(INK_LIGHT))
        painter.drawEllipse(QPointF(), radius, radius)
        reach = radius * 0.62
    fills = theme.faded(colours.muted, 0.35), INK_LIGHT, theme.LIGHT.bad_ink, colours.accent
    painter.setPen(QPen(theme.faded(INK_DARK, 0.6), 0.8) if look == "plain" else Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fills[_LOOKS.index(look)]))
    for move in best:
        if move.vector == (0, 0):
            radius = reach * (0.55 if len(best) == 1 else 0.3)
            painter.drawEllipse(QPointF(), radius, radius)
        else:
            shape = shapes.DART if len(best) == 1 else shapes.TIP * (0.46 if len(best) <= 4 else 0.3) + (0.85, 0)
            painter.drawPolygon(shapes.polygon(shapes.turned(shape * reach, move.vector)))


def draw_numbers(painter: QPainter, frame: Frame, scene: Scene) -> None:
    overlay, size, moves = scene.overlay, frame.size, scene.grid.move_set
    if overlay is None or not (overlay.palette and scene.options.numbers and has_room_for_numbers(frame, scene)):
        return
    write = partial(_write, painter, frame, overlay.scale, _cluttered(frame, scene))
    if overlay.q is None or overlay.known_q is None:
        below, pixels = QPointF(0, size * 0.31 * scene.options.arrows), min(max(size * 0.2, 9), 18)
        write(
            frame.of(overlay.v),
            frame.of(overlay.known_v),
            below,
            pixels,
            min(int(size * 1.3 / pixels), 5 + (size >= 80)),
        )
        return
    pixels = min(max(size * (0.135 if len(moves) <= 4 else 0.095), 8), 15)
    values, known = frame.of(overlay.q), frame.of(overlay.known_q)
    for action, move in enumerate(moves):
        down, right = move.vector
        offset = QPointF(right * 0.315, down * 0.36 if down or right else 0.13) * size
        room = max(
            3 + (size >= 56 or not right), min(int(size * (0.58 if right or len(moves) > 4 else 0.8) / pixels), 6)
        )
        write(values[..., action], known[..., action], offset, pixels, room)


def _cluttered(frame: Frame, scene: Scene) -> Flags:
    """The cells where a path or a badge would run through the numbers."""
    marks, crossed = scene.marks, np.zeros(scene.grid.size, bool)
    crossed[[stride_of(scene.grid, outcome).state for outcome in marks.route]] = True
    if marks.path:
        crossed[[visit.state for visit in marks.path] + [marks.path_end or 0]] = True
    cluttered: Flags = frame.of(crossed) | (scene.kinds[frame.window] >= len(BUILT_IN))
    return cluttered


def _write(
    painter: QPainter,
    frame: Frame,
    scale: Scale,
    backed: Flags,
    values: Floats,
    known: Flags,
    offset: QPointF,
    pixels: float,
    room: int,
) -> None:
    """In the cells that are `backed`, a number has a patch of its own colour behind it."""
    painter.setFont(theme.font(pixels))
    levels = scale.levels(values)
    light, fills = is_light(scale.palette)[levels], np.where(backed, ramp(scale.palette)[levels], 0)
    for ink, chosen in ((INK_DARK, light & known), (INK_LIGHT, ~light & known)):
        painter.setPen(QColor(ink))
        xs, ys = frame.centres(chosen)
        columns = xs + offset.x(), ys + offset.y(), values[chosen], fills[chosen]
        for x, y, value, fill in zip(*(column.tolist() for column in columns), strict=True):
            text, half_width, half_height = _laid_out(scale.written(value, room), round(pixels))
            if fill:
                painter.fillRect(QRectF(x - half_width, y - pixels / 2, 2 * half_width, pixels), QColor.fromRgba(fill))
            painter.drawStaticText(QPointF(x - half_width, y - half_height), text)


@lru_cache(maxsize=4096)
def _laid_out(text: str, pixels: int) -> tuple[QStaticText, float, float]:
    static = QStaticText(text)
    static.setTextFormat(Qt.TextFormat.PlainText)
    static.prepare(QTransform(), theme.font(pixels))
    return static, static.size().width() / 2, static.size().height() / 2
