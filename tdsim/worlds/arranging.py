"""Copying, moving and turning parts of a grid. Teleport targets, wind and drawn arrows follow their cells."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.worlds.editing import EMPTY, arrows_of, policy_of, translated
from tdsim.worlds.grid import Codes, Grid, check_size, codes_of, rows_of
from tdsim.worlds.moves import COMPASS
from tdsim.worlds.palette import redrawn
from tdsim.worlds.regions import Box
from tdsim.worlds.tiles import NOWHERE, Cell, Tile

Follow = Callable[[Cell], Cell]


class Clip(NamedTuple):
    """Copied cells, with their tiles and arrows. A teleport's target among them is pasted along with them."""

    grid: Grid
    corner: Cell = (0, 0)  # where they lay, since targets are still those of that map

    def box_at(self, corner: Cell) -> Box:
        """What pasting it there covers."""
        return Box(*corner, *self.grid.shape)


class Turn(Enum):
    """Each is whether rows and columns swap, and then whether each runs backward."""

    CLOCKWISE = (True, False, True)
    ANTICLOCKWISE = (True, True, False)
    HALF = (False, True, True)
    FLIP_LEFT_RIGHT = (False, False, True)
    FLIP_UP_DOWN = (False, True, False)

    def vector(self, vector: Cell) -> Cell:
        down, right = vector[::-1] if self.value[0] else vector
        return -down if self.value[1] else down, -right if self.value[2] else right

    def picture(self, codes: Codes) -> Codes:
        return (codes.T if self.value[0] else codes)[:: 1 - 2 * self.value[1], :: 1 - 2 * self.value[2]]

    def arrows(self, codes: Codes) -> Codes:
        turned, arrows = codes.copy(), {move.vector: ord(move.arrow) for move in COMPASS}
        for vector, arrow in arrows.items():
            turned[codes == arrow] = arrows[self.vector(vector)]
        return self.picture(turned)

    def tile(self, tile: Tile) -> Tile:
        return tile if tile.wind == (0, 0) else replace(tile, wind=self.vector(tile.wind))


def copy(grid: Grid, box: Box) -> Clip:
    inside = box.within(grid)
    if inside is None:
        raise TdsimError("Nothing is selected. Select some cells of the map first.")
    rows = rows_of(codes_of(grid.rows)[inside.slices])
    used = set("".join(rows))
    tiles = tuple(tile for tile in grid.tiles if tile.symbol in used)
    return Clip(Grid(rows, tiles, policy=policy_of(arrows_of(grid)[inside.slices])), inside.corner)


def paste(grid: Grid, clip: Clip, corner: Cell) -> Grid:
    """Tiles that the grid lacks are added. What falls off the map is left out: `resize` first to keep it."""
    follow = _follower(clip.box_at(clip.corner), clip.box_at(corner), grid.contains)
    source = clip.grid
    block = _Block(codes_of(source.rows), arrows_of(source), lambda symbol: _aimed(source.legend[symbol], follow))
    return _put(grid, block, corner)


def move(grid: Grid, box: Box, down: int, right: int) -> Grid:
    """Move the cells, and leave floor behind. Those that fall off the map are lost."""
    inside = box.within(grid)
    return _carried(grid, inside, inside.shifted(down, right), None) if inside else grid


def turn(grid: Grid, how: Turn, box: Box | None = None) -> Grid:
    """Flip or rotate a selection, which lands in `turned_box`, or else the whole map."""
    whole = Box.around(grid)
    inside = (box or whole).within(grid)
    if inside is None:
        return grid
    target = turned_box(grid, how, inside)
    if inside != whole:
        return _carried(grid, inside, target, how)
    follow, used = _follower(whole, target, target.contains, how), set("".join(grid.rows))
    weights = grid.slip_weights
    if weights and how in (Turn.FLIP_LEFT_RIGHT, Turn.FLIP_UP_DOWN):  # in a mirror, a slip goes the other way
        weights = tuple(({"left": "right", "right": "left"}.get(way, way), chance) for way, chance in weights)
    return replace(
        grid,
        rows=rows_of(how.picture(codes_of(grid.rows))),
        tiles=tuple(_aimed(how.tile(tile) if tile.symbol in used else tile, follow) for tile in grid.tiles),
        policy=policy_of(how.arrows(arrows_of(grid))),
        slip_weights=weights,
    )


def turned_box(grid: Grid, how: Turn, box: Box) -> Box:
    """Where a selection lies once turned: it keeps its top left corner, unless it must give way to the edge."""
    box = box.within(grid) or box
    height, width = map(abs, how.vector((box.height, box.width)))
    if box == Box.around(grid):
        return Box(0, 0, height, width)
    if height > grid.shape[0] or width > grid.shape[1]:
        raise TdsimError(f"Turned, the selection is {height} × {width} and does not fit. Enlarge the map first.")
    return Box(min(box.top, grid.shape[0] - height), min(box.left, grid.shape[1] - width), height, width)


def insert_rows(grid: Grid, before: int, count: int = 1) -> Grid:
    """Of floor. `before` may be the map's height, to add them at the bottom."""
    return _spliced(grid, 0, before, 0, count)


def insert_columns(grid: Grid, before: int, count: int = 1) -> Grid:
    return _spliced(grid, 1, before, 0, count)


def delete_rows(grid: Grid, first: int, count: int = 1) -> Grid:
    """A teleport whose target is deleted leads `NOWHERE`, which is one of the grid's problems."""
    return _spliced(grid, 0, first, count, 0)


def delete_columns(grid: Grid, first: int, count: int = 1) -> Grid:
    return _spliced(grid, 1, first, count, 0)


def _spliced(grid: Grid, axis: int, at: int, removed: int, added: int) -> Grid:
    size = grid.shape[axis]
    begin, end = min(max(at, 0), size), min(max(at + removed, 0), size)
    growth = added - (end - begin)
    if size + growth < 1:
        raise TdsimError(f"A map needs at least one {('row', 'column')[axis]}. Clear its cells instead.")
    check_size(grid.shape[0] + growth * (axis == 0), grid.shape[1] + growth * axis)

    def spliced(codes: Codes) -> Codes:
        return np.insert(np.delete(codes, slice(begin, end), axis), [begin] * added, EMPTY, axis)

    def follow(cell: Cell) -> Cell:
        if not grid.contains(cell) or begin <= cell[axis] < end:
            return NOWHERE
        shift = growth * (cell[axis] >= end)
        return (cell[0], cell[1] + shift) if axis else (cell[0] + shift, cell[1])

    rows, policy = rows_of(spliced(codes_of(grid.rows))), policy_of(spliced(arrows_of(grid)))
    return redrawn(_retargeted(grid, follow), rows, policy=policy)


class _Block(NamedTuple):
    codes: Codes
    arrows: Codes
    tile_of: Callable[[str], Tile]


def _carried(grid: Grid, box: Box, target: Box, how: Turn | None) -> Grid:
    grid = _retargeted(grid, _follower(box, target, grid.contains, how))
    block = _Block(codes_of(grid.rows)[box.slices], arrows_of(grid)[box.slices], grid.legend.__getitem__)
    if how:
        block = _Block(how.picture(block.codes), how.arrows(block.arrows), lambda mark: how.tile(grid.legend[mark]))
    return _put(grid, block, target.corner, box)


def _put(grid: Grid, block: _Block, corner: Cell, vacated: Box | None = None) -> Grid:
    codes, arrows = codes_of(grid.rows), arrows_of(grid)
    tiles: list[Tile] = []
    if vacated:
        codes[vacated.slices] = arrows[vacated.slices] = EMPTY
    if box := Box(*corner, *block.codes.shape).within(grid):
        part = box.shifted(-corner[0], -corner[1]).slices
        codes[box.slices], tiles = translated(block.codes[part], grid, block.tile_of)
        arrows[box.slices] = block.arrows[part]
    return redrawn(grid, rows_of(codes), tiles, policy=policy_of(arrows))


def _follower(box: Box, target: Box, on_map: Callable[[Cell], bool], how: Turn | None = None) -> Follow:
    """Where each cell is once those of `box` have gone to `target`."""

    def follow(cell: Cell) -> Cell:
        if not box.contains(cell):
            return cell
        # From the centre, in half cells, so that turning needs no more than `vector`.
        offset = 2 * (cell[0] - box.top) - box.height + 1, 2 * (cell[1] - box.left) - box.width + 1
        down, right = how.vector(offset) if how else offset
        landed = target.top + (down + target.height - 1) // 2, target.left + (right + target.width - 1) // 2
        return landed if on_map(landed) else NOWHERE

    return follow


def _aimed(tile: Tile, follow: Follow) -> Tile:
    return replace(tile, goto=follow(tile.goto)) if isinstance(tile.goto, tuple) else tile


def _retargeted(grid: Grid, follow: Follow) -> Grid:
    return replace(grid, tiles=tuple(_aimed(tile, follow) for tile in grid.tiles))
