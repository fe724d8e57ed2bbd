"""Changes to a grid. Each gives a new one."""

import string
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from tdsim.worlds.grid import Grid
from tdsim.worlds.moves import Move
from tdsim.worlds.tiles import FLOOR, Cell, Tile


def paint(grid: Grid, cells: Iterable[Cell], tile: Tile) -> Grid:
    """Put a tile in the cells that lie on the map. It gets another symbol if its own means something else."""
    cells = [cell for cell in cells if grid.contains(cell)]
    if not cells:
        return grid
    tile = _with_symbol(grid, tile)
    rows = list(grid.rows)
    for row, column in cells:
        rows[row] = rows[row][:column] + tile.symbol + rows[row][column + 1 :]
    defined = () if tile.symbol in grid.legend else (tile,)
    return replace(grid, rows=tuple(rows), tiles=grid.tiles + defined)


def resize(grid: Grid, height: int, width: int) -> Grid:
    """Cut or add floor at the bottom and the right."""
    return replace(grid, rows=_fitted(grid.rows, height, width), policy=_fitted(grid.policy, height, width))


def draw_arrows(grid: Grid, arrows: Mapping[Cell, Move | None]) -> Grid:
    """Set the drawn policy's move in these cells, or with None rub it out."""
    rows = list(_fitted(grid.policy, *grid.shape))
    for (row, column), move in arrows.items():
        if grid.contains((row, column)):
            rows[row] = rows[row][:column] + (move.arrow if move else ".") + rows[row][column + 1 :]
    return replace(grid, policy=tuple(rows))


def _fitted(rows: tuple[str, ...], height: int, width: int) -> tuple[str, ...]:
    return tuple(row[:width].ljust(width, ".") for row in rows[:height] + ("",) * (height - len(rows)))


def line(begin: Cell, end: Cell) -> list[Cell]:
    """The cells from one to another, each sharing a side with the last, so that a drawn wall has no gaps."""
    down, right = end[0] - begin[0], end[1] - begin[1]
    count = abs(down) + abs(right)
    cells = [begin]
    for taken in range(1, count + 1):
        vertical = round(taken * abs(down) / count)
        row = begin[0] + (vertical if down > 0 else -vertical)
        cells.append((row, begin[1] + (taken - vertical) * (1 if right > 0 else -1)))
    return cells


def _with_symbol(grid: Grid, tile: Tile) -> Tile:
    if grid.legend.get(tile.symbol) == tile or tile.wall or tile == FLOOR:
        return tile
    meaning = {**vars(tile), "symbol": ""}
    for known in grid.legend.values():
        if not known.wall and {**vars(known), "symbol": ""} == meaning:
            return known
    plain = chain(tile.symbol, string.ascii_uppercase, string.ascii_lowercase, string.digits)
    more = (letter for letter in map(chr, range(0xC0, 0x30000)) if letter.isalpha())
    return replace(tile, symbol=next(symbol for symbol in chain(plain, more) if symbol not in grid.legend))
