"""All the arrays that a run changes, by name. A copy of these and of the random state is a copy of the run."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdsim.worlds.mdp import Flags

_FIRST_ROOM = 64
_TABLES = ("values", "halves", "held")  # each is, or ends in, a row for each state


class Memory:
    """Asked for a name again, it gives the same array, so parts can be rebuilt without losing anything."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._most: dict[str, int] = {}

    def made(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        if name not in self.arrays:
            self.arrays[name] = make()
        return self.arrays[name]

    def zeros(self, name: str, shape: int | tuple[int, ...], kind: DTypeLike = np.float64) -> NDArray[Any]:
        return self.made(name, lambda: np.zeros(shape, kind))

    def growing(self, name: str, most: int, row: tuple[int, ...], kind: DTypeLike = np.float64) -> NDArray[Any]:
        """A buffer that begins small, and that `grow` lengthens up to `most` rows."""
        self._most[name] = most
        return self.zeros(name, (min(_FIRST_ROOM, most), *row), kind)

    def grows(self, name: str) -> bool:
        return name in self._most

    def grow(self) -> None:
        for name, most in self._most.items():
            old = self.arrays[name]
            self.arrays[name] = np.zeros((min(2 * len(old), most), *old.shape[1:]), old.dtype)
            self.arrays[name][: len(old)] = old

    def set_entry(self, state: int, column: int, value: float) -> None:
        for table in self.tables():
            table[..., state, column] = value

    def open_entries(self, available: Flags, value: float) -> None:
        """Give a value to pairs that are now on offer. The others keep theirs, which stored steps may lead to."""
        for table in self.tables():
            if table.shape[-2:] == available.shape:
                table[np.isinf(table) & available] = value

    def tables(self) -> list[NDArray[Any]]:
        return [self.arrays[name] for name in _TABLES if name in self.arrays]
