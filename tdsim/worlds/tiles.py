"""What a cell of a grid does."""

from dataclasses import dataclass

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
        values: dict[str, object] = {
            "noise": checks.number((*key, "noise"), self.noise, low=0),
            "when": checks.choice((*key, "when"), self.when, ("enter", "leave")),
            "wind": _pair((*key, "wind"), self.wind, "[rows, columns]", -MAX_SIDE),
            "name": checks.text((*key, "name"), self.name),
        }
        for name in ("terminal", "gusts", "start"):
            values[name] = checks.flag((*key, name), getattr(self, name))
        if self.reward is not None:
            values["reward"] = checks.number((*key, "reward"), self.reward)
        if self.slip is not None:
            values["slip"] = checks.number((*key, "slip"), self.slip, 0, 1)
        if self.goto not in (None, "start"):
            values["goto"] = _pair((*key, "goto"), self.goto, '"start" or [row, column]', 0)
        return values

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


FLOOR = Tile(".")
WALL = Tile("#")
START = Tile("S", start=True)
GOAL = Tile("G", reward=1, terminal=True)
HOLE = Tile("H", reward=0, terminal=True, name="Hole")
FIXED = {tile.symbol: tile for tile in (FLOOR, WALL, START)}
BUILT_IN = {**FIXED, GOAL.symbol: GOAL}
