"""All the arrays that a run changes, by name. A copy of these and of the random state is a copy of the run."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tdsim.engine.agent import HALTED, NEEDS_ROOM, Agent
from tdsim.worlds.mdp import Flags, Floats

_FIRST_ROOM = 64


class Memory:
    """Asked for a name again, it gives the same array, so parts can be rebuilt without losing anything.

    Saved runs store the arrays under these names, so renaming one needs a migration.
    """

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._capacities: dict[str, int] = {}
        self._tables: set[str] = set()

    def array(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        if name not in self.arrays:
            self.arrays[name] = make()
        return self.arrays[name]

    def zeros(self, name: str, shape: int | tuple[int, ...], kind: DTypeLike = np.float64) -> NDArray[Any]:
        return self.array(name, lambda: np.zeros(shape, kind))

    def table(self, name: str, make: Callable[[], Floats]) -> Floats:
        """An array of values whose last two axes are states and columns. A typed value is put into every table."""
        self._tables.add(name)
        return self.array(name, make)

    def growing(self, name: str, capacity: int, row: tuple[int, ...], kind: DTypeLike = np.float64) -> NDArray[Any]:
        """A buffer that begins small, and that `grow` lengthens up to `capacity` rows."""
        self._capacities[name] = capacity
        return self.zeros(name, (min(_FIRST_ROOM, capacity), *row), kind)

    def grows(self, name: str) -> bool:
        return name in self._capacities

    def grow(self) -> None:
        for name, capacity in self._capacities.items():
            old = self.arrays[name]
            self.arrays[name] = np.zeros((min(2 * len(old), capacity), *old.shape[1:]), old.dtype)
            self.arrays[name][: len(old)] = old

    def set_entry(self, state: int, column: int, value: float) -> None:
        for table in self.tables():
            table[..., state, column] = value

    def open_entries(self, available: Flags, value: float) -> None:
        """Give a value to pairs that are now on offer. The others keep theirs, since stored steps may lead to them."""
        for table in self.tables():
            if table.shape[-2:] == available.shape:
                table[np.isinf(table) & available] = value

    def tables(self) -> list[Floats]:
        return [self.arrays[name] for name in self._tables]


def all_within(numbers: ArrayLike, low: ArrayLike, beyond: ArrayLike) -> bool:
    return bool(np.all(np.greater_equal(numbers, low) & np.less(numbers, beyond)))


def has_room(agent: Agent, used: int, room: int) -> bool:
    """Whether the next step has a row of a buffer to write to, at least after the buffers have grown."""
    return bool(0 <= used < room + (agent.cursor[HALTED] & NEEDS_ROOM))
