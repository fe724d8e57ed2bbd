"""A finite problem that is not a grid, as a table of transitions."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.worlds import checks
from tdsim.worlds.mdp import Flags, Floats, Ints, Mdp, build_mdp

Name = str | int
MAX_PAIRS = 10_000_000
TRANSITIONS = ("world", "transitions")
_SLACK = 1e-6  # by which chances may miss 1


class Row(NamedTuple):
    state: Name
    action: Name
    next: Name
    probability: float = 1.0
    reward: float = 0.0
    noise: float = 0.0
    terminal: bool = False


class Rows:
    """Many rows, held as columns. States and actions are numbered by first appearance."""

    def __init__(self, rows: Iterable[Row]) -> None:
        states: dict[Name, int] = {}
        actions: dict[Name, int] = {}
        numbered = (
            (
                states.setdefault(row[0], len(states)),
                actions.setdefault(row[1], len(actions)),
                states.setdefault(row[2], len(states)),
                *row[3:],
            )
            for row in rows
        )
        columns: Floats = np.fromiter(numbered, np.dtype((np.float64, len(Row._fields)))).T.astype(float) + 0.0
        self._columns = columns
        self.states, self.actions = tuple(states), tuple(actions)
        self.state: Ints = columns[0].astype(np.int64)
        self.action: Ints = columns[1].astype(np.int64)
        self.next: Ints = columns[2].astype(np.int64)
        self.probability: Floats = columns[3]
        self.reward: Floats = columns[4]
        self.noise: Floats = columns[5]
        self.terminal: Flags = columns[6] > 0
        self._digest = hashlib.sha256(repr((self.states, self.actions)).encode() + columns.tobytes()).digest()

    def __len__(self) -> int:
        return len(self.state)

    def __iter__(self) -> Iterator[Row]:
        for state, action, to, probability, reward, noise, terminal in self._columns.T.tolist():
            names = self.states[int(state)], self.actions[int(action)], self.states[int(to)]
            yield Row(*names, probability, reward, noise, terminal > 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)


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
        if not len(self.rows):
            raise TdsimError("transitions is empty. Give it at least one row.", TRANSITIONS)
        if len(self.states) * len(self.actions) > MAX_PAIRS:
            raise TdsimError(
                f"{len(self.states):,} states times {len(self.actions):,} actions is past the limit of "
                f"{MAX_PAIRS:,}. Let states share the names of their actions.",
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
        """(states, actions): the sum of each pair's chances; NaN if it has no row."""
        pairs, size = (self.rows.state * len(self.actions) + self.rows.action, len(self.states) * len(self.actions))
        totals = np.bincount(pairs, self.rows.probability, size)
        return np.where(np.bincount(pairs, minlength=size), totals, np.nan).reshape(len(self.states), -1)

    @cached_property
    def is_bandit(self) -> bool:
        """Whether it is one choice, which ends the episode."""
        ends = self.rows.terminal | self._among(self.terminal)[self.rows.next]
        return not self.rows.state.any() and bool(ends.all())

    def drawn_actions(self) -> Ints:
        """The action that the drawn policy takes in each state, or −1."""
        drawn = np.full(len(self.states), -1)
        for state, action in self.policy:
            known = state in self.numbers and action in self.actions
            if not known or np.isnan(self.totals[self.numbers[state], self.actions.index(action)]):
                raise TdsimError(
                    f"The policy takes {action!r} in {state!r}, which has no such row. Pick another action.",
                    ("world", "policy"),
                )
            drawn[self.numbers[state]] = self.actions.index(action)
        return drawn

    def problems(self) -> Iterator[TdsimError]:
        """What keeps an agent from running in this world."""
        for key in ("start", "terminal"):
            for name in getattr(self, key):
                if name not in self.numbers:
                    yield TdsimError(f"{key} names {name!r}, which is in no row. Check its spelling.", ("world", key))
        acts, ends = ~np.isnan(self.totals).all(axis=1), self._among(self.terminal)
        for state in np.flatnonzero(acts & ends)[:1]:
            yield TdsimError(
                f"{self.states[state]!r} is terminal and has rows of its own. Remove one or the other.",
                ("world", "terminal"),
            )
        for state in np.flatnonzero(self._among(self.start) & ~acts)[:1]:
            yield TdsimError(f"{self.states[state]!r} is a start and has no rows.", ("world", "start"))
        for row in np.flatnonzero(~(acts | ends)[self.rows.next] & ~self.rows.terminal)[:1]:
            yield TdsimError(
                f"Row {row + 1} leads to {self.states[self.rows.next[row]]!r}, which has no rows. "
                "Check its spelling, give it some, or list it in terminal.",
                TRANSITIONS,
                int(row),
            )
        for row in np.flatnonzero(self.unbalanced)[:1]:
            state, action = self.rows.state[row], self.rows.action[row]
            yield TdsimError(
                f"The chances of {self.actions[action]!r} in {self.states[state]!r} add up to "
                f"{self.totals[state, action]:.7g}. Make them add up to 1.",
                TRANSITIONS,
                int(row),
            )

    @property
    def unbalanced(self) -> Flags:
        """The rows of pairs whose chances do not add up to 1."""
        unbalanced: Flags = np.abs(self.totals[self.rows.state, self.rows.action] - 1) > _SLACK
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
        starts=np.unique([table.numbers[name] for name in table.start] or [0]),
        terminal=np.asarray(terminal),
        counts=counts,
        chance=rows.probability[order] / table.totals.ravel()[pairs[order]],
        next_state=rows.next[order].astype(np.uint32),
        reward=rows.reward[order],
        noise=rows.noise[order],
        ends=rows.terminal[order] | np.asarray(terminal)[rows.next[order]],
    )
