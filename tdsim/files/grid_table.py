"""A grid to and from the `[world]` table of an experiment file."""

from dataclasses import fields
from typing import Any

from tdsim.errors import TdsimError
from tdsim.worlds import checks
from tdsim.worlds.grid import MAP, Grid
from tdsim.worlds.tiles import Tile

_RULES = [field for field in fields(Grid) if field.name not in ("rows", "tiles", "automatic")]
RULE_NAMES = [field.name for field in _RULES if field.name != "policy"]
_TILE_KEYS = [field for field in fields(Tile) if field.name != "symbol"]


def grid_from(table: object) -> Grid:
    keys: dict[str, Any] = dict(checks.table(("world",), table, ["map", "tiles", *(f.name for f in _RULES)]))
    if "map" not in keys:
        raise TdsimError('[world] has no map or transitions. Add one, such as map = "S..G".', ("world",))
    rows = _rows(MAP, keys.pop("map"))
    if "policy" in keys:
        keys["policy"] = _rows(("world", "policy"), keys["policy"])
    tiles = []
    for symbol, definition in checks.table(("world", "tiles"), keys.pop("tiles", {})).items():
        tile: dict[str, Any] = checks.table(("world", "tiles", symbol), definition, (f.name for f in _TILE_KEYS))
        tiles.append(Tile(symbol, **tile))
    if "slip_weights" in keys:
        keys["slip_weights"] = tuple(checks.table(("world", "slip_weights"), keys["slip_weights"]).items())
    return Grid(rows, tuple(tiles), **keys)


def _rows(key: checks.Key, picture: object) -> tuple[str, ...]:
    return tuple(row.strip() for row in checks.text(key, picture).strip().split("\n"))


def table_of(grid: Grid) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    table = {"discount": grid.discount} | _changed(grid, _RULES)
    if grid.slip_weights is not None:
        table["slip_weights"] = dict(grid.slip_weights)
    table["map"] = "\n".join(grid.rows) + "\n"
    if table.pop("policy", None):
        table["policy"] = "\n".join(grid.policy) + "\n"
    if grid.tiles:
        table["tiles"] = {tile.symbol: _changed(tile, _TILE_KEYS) for tile in grid.tiles}
    return table


def _changed(thing: object, keys: list[Any]) -> dict[str, Any]:
    return {key.name: getattr(thing, key.name) for key in keys if getattr(thing, key.name) != key.default}
