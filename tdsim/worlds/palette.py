"""The tiles that a grid defines, and their symbols. Each change gives a new grid."""

import string
from collections.abc import Container, Iterable, Iterator
from dataclasses import fields, replace
from itertools import chain
from operator import attrgetter
from typing import Any

from tdsim.errors import TdsimError
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import FIXED, FLOOR, GOAL, SPARE_SYMBOLS, Tile

_meaning = attrgetter("wall", *(field.name for field in fields(Tile) if field.name != "symbol"))
# Latin, Greek, Cyrillic and Chinese. Letters that run from right to left would scramble a map in an editor.
_LETTERS = (range(0xC0, 0x530), range(0x4E00, 0xA000))


def palette(grid: Grid) -> list[Tile]:
    """The tiles that stay whether or not a cell has them: the built-in ones, the file's and those added."""
    return [tile for symbol, tile in grid.legend.items() if symbol not in grid.automatic]


def free_symbol(grid: Grid, wish: str = "") -> str:
    """One that the grid does not use: a letter of `wish`, such as the tile's name, if it can be."""
    return next(free_symbols(grid.legend, filter(str.isalnum, wish[:1].upper() + wish)))


def add_tile(grid: Grid, tile: Tile) -> Grid:
    _refuse_taken(grid, tile.symbol)
    return replace(grid, tiles=(*grid.tiles, tile))


def edit_tile(grid: Grid, symbol: str, tile: Tile) -> Grid:
    """Give a tile, and so all its cells, another meaning. The new one may have another symbol too."""
    others = _without(grid, symbol)
    if tile.symbol != symbol:
        _refuse_taken(grid, tile.symbol)
    rows = tuple(row.replace(symbol, tile.symbol) for row in grid.rows)
    tiles = others if tile == GOAL else (*others, tile)
    return replace(grid, rows=rows, tiles=tiles, automatic=grid.automatic - {symbol})


def rename_tile(grid: Grid, symbol: str, new_symbol: str) -> Grid:
    return edit_tile(grid, symbol, replace(_defined(grid, symbol), symbol=new_symbol))


def remove_tile(grid: Grid, symbol: str) -> Grid:
    """Its cells become floor. G stays in the palette, with its built-in meaning."""
    tiles = _without(grid, symbol)
    rows = tuple(row.replace(symbol, FLOOR.symbol) for row in grid.rows)
    return replace(grid, rows=rows, tiles=tiles, automatic=grid.automatic - {symbol})


def remove_unused_tiles(grid: Grid) -> Grid:
    used = set("".join(grid.rows))
    return replace(grid, tiles=tuple(tile for tile in grid.tiles if tile.symbol in used))


def admitted(grid: Grid, tiles: Iterable[Tile]) -> list[Tile]:
    """Each tile as this grid would have it: one of its own that means the same, or else under a free symbol."""
    tiles = list(tiles)
    if all(grid.legend.get(tile.symbol) == tile for tile in tiles):
        return tiles
    known = {_meaning(tile): tile for tile in reversed(grid.legend.values())}
    taken = set(grid.legend)
    free = free_symbols(taken)
    for place, tile in enumerate(tiles):
        if grid.legend.get(tile.symbol) != tile:
            if (meaning := _meaning(tile)) not in known:
                known[meaning] = replace(tile, symbol=next(free)) if tile.symbol in taken else tile
                taken.add(known[meaning].symbol)
            tiles[place] = known[meaning]
    return tiles


def redrawn(grid: Grid, rows: tuple[str, ...], tiles: Iterable[Tile] = (), **changes: Any) -> Grid:
    """The grid with another map, which may use these `admitted` tiles. Automatic ones that it lacks are dropped."""
    new = {tile.symbol: tile for tile in tiles if tile.symbol not in grid.legend}
    automatic = grid.automatic.union(new)
    unused = automatic.difference("".join(rows)) if automatic else automatic
    kept = grid.tiles
    if new or unused:
        kept = tuple(tile for tile in (*grid.tiles, *new.values()) if tile.symbol not in unused)
    return replace(grid, rows=rows, tiles=kept, automatic=automatic - unused, **changes)


def free_symbols(taken: Container[str], wishes: Iterable[str] = ()) -> Iterator[str]:
    letters = filter(str.isalpha, map(chr, chain(*_LETTERS)))
    every = chain(wishes, string.ascii_uppercase, string.ascii_lowercase, letters, map(chr, SPARE_SYMBOLS))
    return (symbol for symbol in every if symbol not in taken)


def _defined(grid: Grid, symbol: str) -> Tile:
    if symbol in FIXED:
        raise TdsimError(f"The tile {symbol!r} is built in and cannot be changed. Add a tile of your own.")
    if symbol not in grid.legend:
        raise TdsimError(f"This world has no tile {symbol!r}.")
    return grid.legend[symbol]


def _without(grid: Grid, symbol: str) -> tuple[Tile, ...]:
    gone = _defined(grid, symbol)
    return tuple(tile for tile in grid.tiles if tile is not gone)


def _refuse_taken(grid: Grid, symbol: str) -> None:
    if symbol in grid.legend:
        raise TdsimError(f"Another tile has the symbol {symbol!r}. Pick a free one, such as {free_symbol(grid)!r}.")
