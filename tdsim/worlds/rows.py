"""The rows of a table of transitions."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.worlds.mdp import Flags, Floats, Ints
from tdsim.worlds.variables import Name

Names = Sequence[Name]
MAX_ROWS = 2_000_000
RANGES = {"probability": (0.0, 1.0), "reward": (-np.inf, np.inf), "noise": (0.0, np.inf)}
TRANSITIONS = ("world", "transitions")
_BATCH = 2**16  # rows; new memory for millions at once would cost more than the work


class Row(NamedTuple):
    state: Name
    action: Name
    next: Name
    probability: float = 1.0
    reward: float = 0.0
    noise: float = 0.0
    terminal: bool = False


BLANK = Row("", "", "")  # a row that the user has not filled in yet


class Rows:
    """Many rows, held as columns. States and actions are numbered by first appearance, unless given an order."""

    def __init__(self, rows: Iterable[Row]) -> None:
        states: dict[Name, int] = {}
        actions: dict[Name, int] = {}
        self._store(np.ascontiguousarray(numbered(rows, states, actions)), list(states), list(actions), (), ())

    @classmethod
    def from_columns(
        cls,
        columns: Floats,
        states: Names,
        actions: Names,
        state_order: Names = (),
        action_order: Names = (),
        copy: bool = True,
    ) -> "Rows":
        """`columns` is (fields of a Row, rows), with each name as its index in `states` or `actions`.

        Without `copy`, the rows take the array over.
        """
        rows = cls.__new__(cls)
        rows._store(np.array(columns, float, order="C", copy=copy), states, actions, state_order, action_order)
        return rows

    def _store(self, columns: Floats, states: Names, actions: Names, state_order: Names, action_order: Names) -> None:
        self.columns = columns
        columns += 0.0  # −0 becomes 0
        # Each order is kept only if it is not that of first appearance.
        (self.state, self.next), self.states, self.state_order = _renumber(columns[0:3:2], states, state_order)
        (self.action,), self.actions, self.action_order = _renumber(columns[1:2], actions, action_order)
        columns.flags.writeable = False
        self.probability: Floats = columns[3]
        self.reward: Floats = columns[4]
        self.noise: Floats = columns[5]
        self.terminal: Flags = columns[6] > 0
        digest = hashlib.sha256(repr((self.states, self.actions)).encode())
        digest.update(columns.ravel().data)
        self.digest = digest.digest()

    @cached_property
    def totals(self) -> Floats:
        """(states, actions): the sum of each pair's probabilities; NaN if it has no row."""
        pairs, size = (self.state * len(self.actions) + self.action, len(self.states) * len(self.actions))
        totals = np.bincount(pairs, self.probability, size)
        return np.where(np.bincount(pairs, minlength=size), totals, np.nan).reshape(len(self.states), -1)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (self.columns, self.state, self.action, self.next, self.terminal))

    def reordered(self, state_order: Names, action_order: Names) -> "Rows":
        return Rows.from_columns(self.columns, self.states, self.actions, state_order, action_order)

    def renamed(self, rename: Callable[[Name], Name]) -> "Rows":
        """With another name for each state. States that get the same name become one."""
        names: dict[Name, int] = {}
        places = np.array([names.setdefault(rename(name), len(names)) for name in self.states])
        if tuple(names) == self.states:
            return self
        columns, order = self.columns.copy(), list(names) if self.state_order else ()
        columns[0], columns[2] = places[self.state], places[self.next]
        return Rows.from_columns(columns, list(names), self.actions, order, self.action_order)

    def __len__(self) -> int:
        return len(self.state)

    def __getitem__(self, index: int) -> Row:
        return self._row(self.columns[:, index].tolist())

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self.columns.T.tolist())

    def _row(self, values: list[float]) -> Row:
        state, action, to, probability, reward, noise, terminal = values
        names = self.states[int(state)], self.actions[int(action)], self.states[int(to)]
        return Row(*names, probability, reward, noise, terminal > 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def numbered(rows: Iterable[Row], states: dict[Name, int], actions: dict[Name, int]) -> Floats:
    """Rows as columns of numbers. Names that are new are added to `states` and `actions`."""
    each = (
        (
            states.setdefault(row[0], len(states)),
            actions.setdefault(row[1], len(actions)),
            states.setdefault(row[2], len(states)),
            *row[3:],
        )
        for row in rows
    )
    return np.fromiter(each, np.dtype((np.float64, len(Row._fields)))).T.astype(float)


def _renumber(columns: Floats, names: Names, order: Names) -> tuple[Ints, tuple[Name, ...], tuple[Name, ...]]:
    """Change the columns in place. Return them as ints, the names in use, and the order to save, if it matters."""
    places, first = columns.astype(np.int64), np.full(len(names), columns.size)
    for offset, column in enumerate(places):  # mentions are counted row by row
        for begin in range(0, len(column), _BATCH):
            batch = column[begin : begin + _BATCH]
            np.minimum.at(first, batch, np.arange(begin, begin + len(batch)) * len(places) + offset)
    appearing = np.argsort(first)[: np.count_nonzero(first < columns.size)].tolist()
    ranks = {name: rank for rank, name in enumerate(order)}
    ordered = sorted(appearing, key=lambda place: ranks.get(names[place], len(order))) if order else appearing
    if ordered != list(range(len(ordered))):
        numbers = np.zeros(len(names), np.int64)
        numbers[ordered] = np.arange(len(ordered))
        columns[:] = places = numbers[places]
    kept = tuple(names[place] for place in ordered)
    return places, kept, () if ordered == appearing else kept


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise TdsimError(f"The table has {count:,} rows, but the limit is {MAX_ROWS:,}.", TRANSITIONS)
