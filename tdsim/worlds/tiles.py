"""What a cell of a grid does."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdsim.errors import TdsimError
from tdsim.worlds import checks

MAX_SIDE = 500
Cell = tuple[int, int]
NOWHERE = (MAX_SIDE, MAX_SIDE)  # off every map: where a teleport leads once its target has been deleted
SPARE_SYMBOLS = range(0x20000, 0xE0000)  # few fonts have them all, but there is one for each cell of any map


@dataclass(frozen=True)
class Tile:
    """The meaning of one symbol of a map. The other fields are the keys of `[world.tiles]`."""

    symbol: str
    reward: float | None = None
    noise: float = 0.0
    terminal: bool = False
    goto: str | Cell | None = None
    when: str = "enter"
    wind: Cell = (0, 0)
    gusts: bool = False
    start: bool = False
    slip: float | None = None
    name: str = ""

    def __post_init__(self) -> None:
        key = ("world", "tiles", self.symbol)
        visible = self.symbol.isprintable() and not self.symbol.isspace()
        if len(self.symbol) != 1 or not (visible or ord(self.symbol) in SPARE_SYMBOLS):
            raise TdsimError(f"A tile's symbol must be one visible character, not {self.symbol!r}.", key)
        try:
            for name, value in self._checked(key).items():
                object.__setattr__(self, name, value)
            self._check_together(key)
        except TdsimError as error:
            raise TdsimError(f"Tile {self.symbol!r}: {error}", error.key) from None

    def _checked(self, key: checks.Key) -> dict[str, object]:
        """Those left at their defaults need no check, which counts when every cell has a tile of its own."""
        given = vars(self)
        return {
            name: check((*key, name), given[name])
            for name, check in _CHECKS.items()
            if given[name] is not getattr(Tile, name)
        }

    def _check_together(self, key: checks.Key) -> None:
        if self.terminal and self.goto is not None:
            raise TdsimError("terminal ends the episode and goto carries it on. Keep one of them.", key)
        if self.start and not self.standable:
            raise TdsimError(
                'no agent can start where entering ends or moves it. Remove start, or add when = "leave".', key
            )
        if self.gusts and self.wind == (0, 0):
            raise TdsimError("gusts vary a wind, and there is none. Add wind = [rows, columns].", key)

    @property
    def wall(self) -> bool:
        return self.symbol == "#"

    @property
    def goal(self) -> bool:
        """Whether it is an end that is meant to be reached."""
        pays = (self.reward or 0) > 0 and self.name != "Pit"
        return self.terminal and (pays or self.symbol == "G" or self.name == "Goal")

    @property
    def on_leave(self) -> bool:
        return self.when == "leave"

    @property
    def standable(self) -> bool:
        """Whether an agent can be in this cell and act."""
        return not self.wall and (self.on_leave or (not self.terminal and self.goto is None))


def _pair(key: checks.Key, value: object, wanted: str, low: int) -> Cell:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise checks.wrong(key, wanted, value)
    return checks.whole(key, value[0], low, MAX_SIDE), checks.whole(key, value[1], low, MAX_SIDE)


_CHECKS: dict[str, Callable[[checks.Key, object], object]] = {
    "noise": partial(checks.number, low=0),
    "when": partial(checks.choice, options=("enter", "leave")),
    "wind": partial(_pair, wanted="[rows, columns]", low=-MAX_SIDE),
    "name": checks.text,
    **dict.fromkeys(("terminal", "gusts", "start"), checks.flag),
    "reward": checks.number,
    "slip": partial(checks.number, low=0, high=1),
    "goto": lambda key, value: value if value == "start" else _pair(key, value, '"start" or [row, column]', 0),
}

FLOOR = Tile(".")
WALL = Tile("#")
START = Tile("S", start=True)
GOAL = Tile("G", reward=1, terminal=True)
HOLE = Tile("H", reward=0, terminal=True, name="Hole")
FIXED = {tile.symbol: tile for tile in (FLOOR, WALL, START)}
BUILT_IN = {**FIXED, GOAL.symbol: GOAL}


class Tiles(tuple[Tile, ...]):
    """A grid's own tiles, by symbol. There may be one for each cell, so grids share them, and all that they cache."""

    def __new__(cls, tiles: Iterable[Tile]) -> "Tiles":
        return tiles if isinstance(tiles, Tiles) else super().__new__(cls, sorted(tiles, key=attrgetter("symbol")))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Tiles, (list(self),)  # without the hash, which is another in another process

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    @cached_property
    def legend(self) -> dict[str, Tile]:
        return BUILT_IN | {tile.symbol: tile for tile in self}

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """By the number of a symbol, its place in `legend`."""
        known = list(map(ord, self.legend))
        places = np.zeros(max(known) + 1, np.int32)
        places[known] = np.arange(len(known))
        return places

    def each(self, name: str, kind: type = bool) -> NDArray[Any]:
        """One attribute of every tile in `legend`. As a float, None is NaN."""
        if name not in self._columns:
            self._columns[name] = np.array(list(map(attrgetter(name), self.legend.values())), kind)
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        return {}

    @cached_property
    def notable(self) -> list[Tile]:
        """Those that a grid's problems can be about: starts, and teleports to a cell."""
        return [tile for tile in self.legend.values() if tile.start or isinstance(tile.goto, tuple)]
