"""A finite problem that is not a grid, as a table of transitions."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.worlds import checks
from tdsim.worlds.mdp import Flags, Floats, Ints, Mdp, build_mdp

Name = str | int
Names = Sequence[Name]
MAX_PAIRS = 10_000_000
MAX_ROWS = 2_000_000
RANGES = {"probability": (0.0, 1.0), "reward": (-np.inf, np.inf), "noise": (0.0, np.inf)}
TRANSITIONS = ("world", "transitions")
_SUM_TOLERANCE = 1e-6  # how far a sum of probabilities may be from 1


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
        self._store(numbered(rows, states, actions), list(states), list(actions), (), ())

    @classmethod
    def from_columns(
        cls, columns: Floats, states: Names, actions: Names, state_order: Names = (), action_order: Names = ()
    ) -> "Rows":
        """`columns` is (fields of a Row, rows), with each name as its index in `states` or `actions`."""
        rows = cls.__new__(cls)
        rows._store(columns, states, actions, state_order, action_order)
        return rows

    def _store(self, columns: Floats, states: Names, actions: Names, state_order: Names, action_order: Names) -> None:
        self.columns = columns = np.add(columns, 0.0, order="C")  # a copy, without −0
        # Each order is kept only if it is not that of first appearance.
        places, self.states, self.state_order = _renumbered(columns[[0, 2]].T.ravel(), states, state_order)
        self.state, self.next = places[0::2], places[1::2]
        self.action, self.actions, self.action_order = _renumbered(columns[1], actions, action_order)
        columns[0], columns[1], columns[2] = self.state, self.action, self.next
        columns.flags.writeable = False
        self.probability: Floats = columns[3]
        self.reward: Floats = columns[4]
        self.noise: Floats = columns[5]
        self.terminal: Flags = columns[6] > 0
        digest = hashlib.sha256(repr((self.states, self.actions)).encode())
        digest.update(columns.ravel().data)
        self.digest = digest.digest()

    def reordered(self, state_order: Names, action_order: Names) -> "Rows":
        return Rows.from_columns(self.columns, self.states, self.actions, state_order, action_order)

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


def _renumbered(mentions: Floats, names: Names, order: Names) -> tuple[Ints, tuple[Name, ...], tuple[Name, ...]]:
    """Return the new number of each mention, the names in use, and the order to save (empty if it changes nothing)."""
    places, first = mentions.astype(np.int64), np.full(len(names), len(mentions))
    np.minimum.at(first, places, np.arange(len(places)))
    appearing = np.argsort(first)[: np.count_nonzero(first < len(places))].tolist()
    ranks = {name: rank for rank, name in enumerate(order)}
    ordered = sorted(appearing, key=lambda place: ranks.get(names[place], len(order))) if order else appearing
    numbers = np.zeros(len(names), np.int64)
    numbers[ordered] = np.arange(len(ordered))
    kept = tuple(names[place] for place in ordered)
    return numbers[places], kept, () if ordered == appearing else kept


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise TdsimError(f"The table has {count:,} rows, but the limit is {MAX_ROWS:,}.", TRANSITIONS)


@dataclass(frozen=True)
class Table:
    """An immutable table world. Like a grid, it may be unfinished (see `problems`)."""

    rows: Rows
    start: tuple[Name, ...] = ()  # if none, the first row's state
    terminal: tuple[Name, ...] = ()
    discount: float = 0.95
    policy: tuple[tuple[Name, Name], ...] = ()  # drawn by the user: a state and its action

    def __post_init__(self) -> None:
        object.__setattr__(self, "discount", checks.number(("world", "discount"), self.discount, 0, 1))
        object.__setattr__(self, "policy", tuple(sorted(self.policy, key=lambda drawn: str(drawn[0]))))
        check_row_count(len(self.rows))
        if not len(self.rows):
            raise TdsimError("transitions is empty. Give it at least one row.", TRANSITIONS)
        if len(self.states) * len(self.actions) > MAX_PAIRS:
            raise TdsimError(
                f"{len(self.states):,} states times {len(self.actions):,} actions is more than the limit of "
                f"{MAX_PAIRS:,}. Use the same action names in different states.",
                TRANSITIONS,
            )

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def states(self) -> tuple[Name, ...]:
        return self.rows.states

    @property
    def actions(self) -> tuple[Name, ...]:
        return self.rows.actions

    def name_of(self, state: int) -> str:
        return str(self.states[state])

    @cached_property
    def numbers(self) -> dict[Name, int]:
        return {name: number for number, name in enumerate(self.states)}

    @cached_property
    def totals(self) -> Floats:
        """(states, actions): the sum of each pair's probabilities; NaN if it has no row."""
        pairs, size = (self.rows.state * len(self.actions) + self.rows.action, len(self.states) * len(self.actions))
        totals = np.bincount(pairs, self.rows.probability, size)
        return np.where(np.bincount(pairs, minlength=size), totals, np.nan).reshape(len(self.states), -1)

    @cached_property
    def is_bandit(self) -> bool:
        """Whether there is only one state to act in, and every action ends the episode."""
        ends = self.rows.terminal | self._among(self.terminal)[self.rows.next]
        return not self.rows.state.any() and bool(ends.all())

    def drawn_actions(self) -> Ints:
        """The action that the drawn policy takes in each state, or −1."""
        drawn = np.full(len(self.states), -1)
        for state, action in self.policy:
            known = state in self.numbers and action in self.actions
            if not known or np.isnan(self.totals[self.numbers[state], self.actions.index(action)]):
                raise TdsimError(
                    f"The policy takes {action!r} in {state!r}, but there is no such row. Choose another action.",
                    ("world", "policy"),
                )
            drawn[self.numbers[state]] = self.actions.index(action)
        return drawn

    def problems(self) -> Iterator[TdsimError]:
        """The reasons why an agent cannot run in this world."""
        for row in np.flatnonzero(self.unfinished)[:1]:
            missing = Row._fields[self.rows[int(row)].index("")]
            yield TdsimError(f"Row {row + 1} has no {missing}. Fill it in, or delete the row.", TRANSITIONS, int(row))
        for key in ("start", "terminal"):
            for name in getattr(self, key):
                if name not in self.numbers:
                    yield TdsimError(
                        f"{key} names {name!r}, which is in no row. Check its spelling, or remove it.", ("world", key)
                    )
        acts, ends = ~np.isnan(self.totals).all(axis=1), self._among(self.terminal)
        for state in np.flatnonzero(acts & ends)[:1]:
            yield TdsimError(
                f"{self.states[state]!r} is terminal, but it also has rows. Delete its rows, or make it not terminal.",
                ("world", "terminal"),
            )
        for state in np.flatnonzero(self._among(self.start) & ~acts)[:1]:
            yield TdsimError(f"{self.states[state]!r} is a start state, but it has no rows.", ("world", "start"))
        for row in np.flatnonzero(self.dangling)[:1]:
            yield TdsimError(
                f"Row {row + 1} leads to {self.states[self.rows.next[row]]!r}, which has no rows. "
                "Check its spelling, add rows for it, or make it terminal.",
                TRANSITIONS,
                int(row),
            )
        for row in np.flatnonzero(self.unbalanced)[:1]:
            state, action = self.rows.state[row], self.rows.action[row]
            yield TdsimError(
                f"The probabilities of {self.actions[action]!r} in {self.states[state]!r} add up to "
                f"{self.totals[state, action]:.7g}. Make them add up to 1.",
                TRANSITIONS,
                int(row),
            )

    @property
    def unfinished(self) -> Flags:
        """The rows that lack a name."""
        blank, rows = self._among([""]), self.rows
        lacking: Flags = blank[rows.state] | blank[rows.next] | np.array([a == "" for a in self.actions])[rows.action]
        return lacking

    @property
    def dangling(self) -> Flags:
        """The rows that lead to a state which has no rows, and is not terminal."""
        known = self._among((*self.terminal, ""))
        known[self.rows.state] = True
        dangling: Flags = ~known[self.rows.next] & ~self.rows.terminal
        return dangling

    @property
    def unbalanced(self) -> Flags:
        """The rows of pairs whose probabilities do not add up to 1."""
        unbalanced: Flags = np.abs(self.totals[self.rows.state, self.rows.action] - 1) > _SUM_TOLERANCE
        unbalanced &= ~self.unfinished
        return unbalanced

    def _among(self, names: Iterable[Name]) -> Flags:
        among = np.zeros(len(self.states), bool)
        among[[self.numbers[name] for name in names if name in self.numbers]] = True
        return among

    @property
    def mdp(self) -> Mdp:
        return _compiled(self)


@lru_cache(maxsize=2)
def _compiled(table: Table) -> Mdp:
    for problem in table.problems():
        raise problem
    rows = table.rows
    pairs, possible = rows.state * len(table.actions) + rows.action, np.flatnonzero(rows.probability)
    order = possible[np.argsort(pairs[possible], kind="stable")]
    counts = np.bincount(pairs[order], minlength=table.totals.size).reshape(table.totals.shape)
    terminal = ~counts.any(axis=1)
    return build_mdp(
        discount=table.discount,
        starts=np.unique([table.numbers[name] for name in table.start] or [rows.state[0]]),
        terminal=np.asarray(terminal),
        counts=counts,
        probability=rows.probability[order] / table.totals.ravel()[pairs[order]],
        next_state=rows.next[order].astype(np.uint32),
        reward=rows.reward[order],
        noise=rows.noise[order],
        ends=rows.terminal[order] | np.asarray(terminal)[rows.next[order]],
    )
