"""The layers that show the map itself: cells, tiles and rulers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from tdsim.gui.views.grid.badges import draw_badges
from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.grid.item_art import ShownTile, item_tiles
from tdsim.gui.views.grid.layout import layout_of
from tdsim.gui.views.grid.stamps import is_vector, stamp
from tdsim.gui.views.grid.tile_art import ITEM_KINDS, draw_face, likes, look_of
from tdsim.gui.views.scale import ramp
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.worlds.mdp import Flags, Indices
from tdsim.worlds.tiles import FLOOR, Tile, Tiles

RULER_LEFT, RULER_TOP = 28, 20
_SMALLEST_MARKED, _LOWEST_WITH_RULERS = 11, 80  # pixels
_FEWEST_RINGED = 400  # cells in a map. In a smaller one, rings would hide too much of it
_MOST_KINDS = 400  # in view, past which a reward shows only its sign


def draw_cells(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """One colour a cell: that of its value, or else of its tile. A cell with tabs is plain."""
    groups, tiles = likes(Tiles(scene.grid.tiles))
    kinds = groups[scene.kinds[frame.window]]
    colours = np.array([QColor(look_of(tile).fill).rgba() for tile in tiles], np.uint32)[kinds]
    for cells, tile in item_tiles(scene.grid, scene.contents.held):
        colours[cells[frame.window]] = QColor(look_of(tile).fill).rgba()
    if (overlay := scene.overlay) is not None and overlay.palette:
        bare, heat = colours, ramp(overlay.scale.palette)[overlay.scale.levels(frame.of(overlay.v))]
        free = free_cells(frame, scene)
        colours = np.where(free, np.uint32(QColor(theme.current().floor).rgba()), bare)
        if not layout_of(frame, scene).tabs:
            colours = np.where(frame.of(overlay.known_v) & free, heat, colours)
        if frame.size < _SMALLEST_MARKED:  # with no room for a badge, a cell with a reward keeps its own colour
            pays = np.array([tile.reward is not None and not tile.once for tile in tiles])
            colours = np.where(pays[kinds], bare, colours)
    draw_colours(painter, frame.bounds, colours)


def free_cells(frame: Frame, scene: Scene) -> Flags:
    """The cells in view that an agent can stand in. A closed door is not one, nor is a key that is still there."""
    free = scene.standable[frame.window].copy()
    for cells, tile in item_tiles(scene.grid, scene.contents.held):
        if _is_closed(tile):
            free &= ~cells[frame.window]
    return free


def _is_closed(tile: Tile) -> bool:
    return isinstance(tile, ShownTile) and not tile.is_open and bool(tile.door or (tile.key and not tile.start))


def draw_colours(painter: QPainter, area: QRectF, colours: Indices) -> None:
    """Fill an area with rows and columns of colours, given as 0xAARRGGBB."""
    colours, (rows, columns) = np.ascontiguousarray(colours, np.uint32), colours.shape
    if not is_vector(painter):
        painter.drawImage(area, QImage(colours.data, columns, rows, QImage.Format.Format_RGB32))
        return
    # One shape for each colour, joining neighbours in a row, keeps an SVG or PDF small.
    width, height = area.width() / columns, area.height() / rows
    begins = np.flatnonzero(np.diff(colours, axis=1, prepend=~colours[:, :1]))
    paths: dict[int, QPainterPath] = defaultdict(QPainterPath)
    for begin, length in zip(begins.tolist(), np.diff(begins, append=colours.size).tolist(), strict=True):
        row, column = divmod(begin, columns)
        box = QRectF(area.left() + column * width, area.top() + row * height, length * width, height)
        paths[int(colours[row, column])].addRect(box)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # or seams would show between the shapes
    for colour, path in paths.items():
        painter.fillPath(path, QColor.fromRgba(colour))
    painter.restore()


def draw_lines(painter: QPainter, frame: Frame, scene: Scene) -> None:
    draw_gaps(painter, frame, dark=bool(layout_of(frame, scene).tabs))  # a dark line shows whose each tab is


def draw_gaps(painter: QPainter, frame: Frame, dark: bool = False) -> None:
    if frame.size < 7:
        return
    bounds = frame.bounds
    across = (round(frame.top + row * frame.size) for row in range(frame.rows.start, frame.rows.stop + 1))
    down = (round(frame.left + at * frame.size) for at in range(frame.columns.start, frame.columns.stop + 1))
    lines = [QLineF(bounds.left(), y, bounds.right(), y) for y in across]
    lines += [QLineF(x, bounds.top(), x, bounds.bottom()) for x in down]
    if dark:
        painter.setPen(theme.faded(theme.current().muted, 0.7))
    else:
        opacity, width = 1 if frame.size >= 14 else 0.45, 2 if frame.size >= 48 else 1
        painter.setPen(QPen(theme.faded(theme.current().card, opacity), width))
    painter.drawLines(lines)


def draw_walls(painter: QPainter, frame: Frame, scene: Scene) -> None:
    if scene.grid.walls:
        draw_thin_walls(painter, frame, *scene.grid.thin_walls)


def draw_thin_walls(painter: QPainter, frame: Frame, right: Flags, below: Flags) -> None:
    colours, width = (
        theme.current(),
        min(max(round(frame.size * 0.065), 3 if frame.size >= 22 else 2 if frame.size >= 8 else 1), 6),
    )
    # Walls in the dark theme are nearly black, which would not show as a line between dark cells.
    ink = colours.text if colours is theme.DARK else colours.wall
    draw_edges(painter, frame, right[frame.window], below[frame.window], ink, colours.card, width)


def draw_edges(painter: QPainter, frame: Frame, right: Flags, below: Flags, ink: str, halo: str, width: int) -> None:
    """Lines on the right of some cells in view, and below some. Those that continue each other are one line."""
    lines = []
    for edges, upright in ((right.T, True), (below, False)):
        line, place = np.nonzero(np.diff(edges, axis=1, prepend=False, append=False))
        ends = np.column_stack([line + 1, place] if upright else [place, line + 1])
        lines.append((ends * frame.size + frame.bounds.topLeft().toTuple()).reshape(-1, 4))
    shown = PrimitiveArray(QLineF, 4)
    shown.resize(sum(map(len, lines)))
    shown.ndarray()[:] = np.concatenate(lines).round()
    for colour, extra in ((halo, 2), (ink, 0))[frame.size < 14 :] if len(shown) else ():
        painter.setPen(QPen(QColor(colour), width + extra, c=Qt.PenCapStyle.SquareCap))
        painter.drawLines(*shown.drawargs())


def draw_tiles(painter: QPainter, frame: Frame, scene: Scene) -> None:
    for cells, tile, brief in _tiles_in_view(frame, scene):
        at = frame.centres(cells)
        if frame.size < _SMALLEST_MARKED and tile.kind in ITEM_KINDS:
            stamp(painter, at, max(frame.size * 1.5, 7) if len(at[0]) <= 12 else max(frame.size, 2), draw_face, tile)
        elif frame.size < _SMALLEST_MARKED:
            is_notable = (tile.start or tile.terminal or tile.reward) and scene.grid.area >= _FEWEST_RINGED
            if is_notable and len(at[0]) <= 12:
                stamp(painter, at, 18, _draw_ring, look_of(tile).ink)
        elif tile.standable and scene.overlay is not None and not _is_closed(tile):
            stamp(painter, at, frame.size, draw_badges, tile, brief, layout_of(frame, scene))
        else:
            stamp(painter, at, frame.size, _draw_covering_face, tile, brief)


def _tiles_in_view(frame: Frame, scene: Scene) -> Iterator[tuple[Flags, Tile, bool]]:
    """Each tile as it is in the layer on show, with its cells and whether to show only the sign of its reward."""
    kinds, rows = scene.kinds[frame.window], scene.grid.rows[frame.window[0]]
    if brief := frame.size < _SMALLEST_MARKED or np.count_nonzero(np.bincount(kinds.ravel())) > _MOST_KINDS:
        kinds = likes(Tiles(scene.grid.tiles)).groups[kinds]
    for kind in np.flatnonzero(np.bincount(kinds.ravel())):
        row, column = divmod(int(np.argmax(kinds == kind)), kinds.shape[1])
        tile = scene.grid.legend[rows[row][frame.columns[column]]]
        if not (tile.wall or tile == FLOOR or tile.once or tile.key or tile.door):
            yield kinds == kind, tile, bool(brief)
    for cells, tile in item_tiles(scene.grid, scene.contents.held):
        if tile != FLOOR:
            yield cells[frame.window], tile, bool(brief)


def _draw_covering_face(painter: QPainter, size: float, tile: Tile, brief: bool) -> None:
    """A path that enters the cell stops short of the tile's icon and reward."""
    if not tile.standable or (tile.once and size >= 34):
        painter.fillRect(QRectF(-0.46 * size, -0.4 * size, 0.92 * size, 0.8 * size), QColor(look_of(tile).fill))
    draw_face(painter, size, tile, brief)


def _draw_ring(painter: QPainter, size: float, ink: str) -> None:
    """A ring that shows a start or a terminal cell when cells are too small for icons."""
    for colour, width in ((theme.current().card, 4), (ink, 2)):
        painter.setPen(QPen(QColor(colour), width))
        painter.drawEllipse(QRectF(2.5 - size / 2, 2.5 - size / 2, size - 5, size - 5))


def ruler_room(view_height: float, scene: Scene) -> tuple[int, int]:
    """The room for row numbers and for column numbers. When presenting, they are shown only if text names cells."""
    smallest = theme.text_size().smallest
    if view_height < _LOWEST_WITH_RULERS or (smallest and not scene.options.cells_are_named):
        return 0, 0
    return max(RULER_LEFT, 2 * smallest), max(RULER_TOP, smallest + 8)


def draw_rulers(painter: QPainter, frame: Frame, scene: Scene) -> None:
    """Row and column numbers, beside the map or, when that is out of view, along the edge."""
    width, height = ruler_room(frame.view.height(), scene)
    if not width:
        return
    view, colours = frame.view, theme.current()
    top, left = max(frame.top, view.top() + height), max(frame.left, view.left() + width)
    painter.fillRect(QRectF(view.left(), top - height, view.width(), height), QColor(colours.card))
    painter.fillRect(QRectF(left - width, view.top(), width, view.height()), QColor(colours.card))
    painter.setFont(theme.exact_font(pixels := max(min(theme.pixels(11), 12), theme.text_size().smallest)))
    painter.setPen(QColor(colours.muted))
    room = 8 + 0.6 * pixels * len(str(max(scene.grid.shape) - 1))
    every = next((step for step in (1, 2, 5, 10, 20, 50) if step * frame.size >= room), 100)
    for column in range(0, frame.columns.stop, every):
        if (x := frame.centre((0, column)).x()) >= left:
            painter.drawText(QRectF(x - 40, top - height, 80, height - 2), Qt.AlignmentFlag.AlignCenter, str(column))
    for row in range(0, frame.rows.stop, every):
        if (y := frame.centre((row, 0)).y()) >= top:
            box = QRectF(left - width, y - height / 2, width - 5, height)
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(row))
