"""What an agent or a script did: its transitions, and the entries of its tables that changed after each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tdsim.worlds.mdp import Flags, Floats

_LONG_RUN = 500  # steps


def running_count(keys: Any) -> Any:
    """For each key, how many times it has come so far, this time included."""
    order = np.argsort(keys, kind="stable")
    ranked, counts = keys[order], np.empty(len(keys), int)
    counts[order] = np.arange(len(keys)) - np.searchsorted(ranked, ranked) + 1
    return counts


@dataclass(frozen=True, eq=False)
class TableHistory:
    """One table. An entry is numbered `state * columns + column`, and steps are counted from 0 here."""

    first: Floats  # the values before any step. An entry that a dict does not hold is NaN
    step: Any  # this and the next three describe the changes, in the order of their steps
    entry: Any
    old: Floats
    new: Floats
    default: float = 0.0  # what a dict seems to give for an entry that it does not hold

    @staticmethod
    def of(tables: Sequence[Floats] | Floats) -> "TableHistory":
        """From the table before each step, and after the last."""
        flat = np.reshape(tables, (len(tables), -1))
        step, entry = np.nonzero((flat[1:] != flat[:-1]) & ~np.isnan(flat[1:]))
        return TableHistory(tables[0], step, entry, flat[step, entry], flat[step + 1, entry])

    @property
    def columns(self) -> int:
        return int(self.first.shape[1])

    def only(self, kept: Flags) -> "TableHistory":
        return replace(self, step=self.step[kept], entry=self.entry[kept], old=self.old[kept], new=self.new[kept])

    def before(self, step: Any, entry: Any) -> Floats:
        """The values of entries before the changes that followed these steps."""
        first: Floats = self.first.ravel()[entry]
        if not len(self.step):
            return first
        keys, values = self._by_entry
        place = np.searchsorted(keys, (np.int64(1) << 32) * entry + step) - 1
        return np.where((place >= 0) & (keys[place] >> 32 == entry), values[place], first)

    def rows_before(self, step: Any, state: Any) -> Floats:
        return self.before(step[:, None], state[:, None] * self.columns + np.arange(self.columns))

    def table_before(self, step: int) -> Floats:
        states = np.arange(len(self.first))
        return self.filled(self.rows_before(np.full(len(states), step), states))

    def filled(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.default, values)

    @cached_property
    def _by_entry(self) -> tuple[Any, Floats]:
        keys = (self.entry.astype(np.int64) << 32) + self.step
        order = np.argsort(keys, kind="stable")
        return keys[order], self.new[order]

    def emptied(self, steps: int) -> tuple[Flags, Flags]:
        """For each step, whether the table held anything learned before it, and whether it was then made anew."""
        first = self.filled(self.first.ravel()[self.entry])
        gained = (self.filled(self.new) != first).astype(int) - (self.filled(self.old) != first)
        learned = np.bincount(self.step, gained, steps).cumsum() > 0
        drawn_again = np.bincount(self.step, minlength=steps) >= self.first.size
        is_random = len(np.unique(self.first)) > max(self.first.size / 2, 10) and np.mean(drawn_again) < 0.5
        return np.append(False, learned[:-1]), ~learned | (drawn_again & is_random)

    def restart(self) -> int | None:
        """The first step after which the table was made anew, as it is for a second run, or grew beyond all use."""
        known = ~np.isnan(self.old)
        first = self.filled(self.first.ravel()[self.entry])
        changed = np.bincount(self.step, known)
        undone = np.bincount(self.step, known & (self.filled(self.new) == first))
        touched = np.bincount(self.step, known & (running_count(self.entry) == 1)).cumsum()
        emptied = (undone >= 3) & (undone >= 0.9 * changed) & (undone >= 0.5 * touched)
        drawn_again = (changed >= self.first.size) & (
            np.count_nonzero(changed >= self.first.size / 2) < 0.02 * len(changed)
        )
        overflowed = np.bincount(self.step, known & (np.abs(self.new) > 1e30)) > 0
        found = np.flatnonzero(emptied | drawn_again | overflowed)
        return int(found[0]) if len(found) else None


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each array has an element for each step."""

    state: Any
    action: Any
    reward: Floats
    next_state: Any
    terminated: Flags
    last: Flags  # whether the episode stopped here, for any reason
    tables: tuple[TableHistory, ...]  # the one that is learned, or the two of Double Q
    others: tuple[TableHistory, ...] = ()  # such as counts

    def __len__(self) -> int:
        return len(self.state)

    @cached_property
    def forgetting(self) -> Any:
        """The last steps of the episodes whose learning was lost, if that of every episode was.

        This shows a table that is made inside the loop over the episodes. Each run of a bandit, or of a task that
        never ends, is rightly one episode with a new table, so those are left out.
        """
        held, anew = self.tables[0].emptied(len(self))
        ends = np.flatnonzero(self.last & held)
        ends = ends[ends < len(self) - 1]  # the script may have ended there
        lengths = ends - self.begin[ends] + 1
        is_continuing = not self.terminated.any() and (lengths >= _LONG_RUN).all()
        return ends if anew[ends].all() and not (is_continuing or self._is_bandit) else ends[:0]

    @cached_property
    def overrun(self) -> Any:
        """The steps that ended an episode, and from whose last state the agent still went on. A bandit allows that."""
        went_on = self.terminated[:-1] & ~self.last[:-1] & (self.state[1:] == self.next_state[:-1])
        return np.flatnonzero(went_on & (not self._is_bandit))

    @property
    def _is_bandit(self) -> bool:
        return bool((self.next_state == self.state[:1]).all())

    def first_run(self) -> "Evidence":
        """Without what follows if a table is made anew."""
        restarts = [step for table in self.tables if (step := table.restart()) is not None]
        restarts += self.forgetting[:1].tolist()
        if not restarts:
            return self
        end = min(restarts)
        arrays = (self.state, self.action, self.reward, self.next_state, self.terminated, self.last)
        tables = (tuple(table.only(table.step < end) for table in each) for each in (self.tables, self.others))
        return Evidence(*(each[:end] for each in arrays), *tables)  # type: ignore[arg-type]

    @property
    def columns(self) -> int:
        return self.tables[0].columns

    @cached_property
    def column(self) -> Any:
        return self.action * (self.columns > 1)

    @cached_property
    def entry(self) -> Any:
        return self.state.astype(np.int64) * self.columns + self.column

    @cached_property
    def next_action(self) -> Any:
        """The action that was taken next in the same episode, or −1."""
        return np.where(self.last, -1, np.append(self.action[1:], -1))

    @cached_property
    def episode(self) -> Any:
        return np.cumsum(self.last) - self.last

    @cached_property
    def begin(self) -> Any:
        """The first step of each step's episode."""
        return np.searchsorted(self.episode, self.episode)

    @cached_property
    def end(self) -> Any:
        """The last step of each step's episode. If that is still to come, it is a number far beyond the steps."""
        return np.append(np.flatnonzero(self.last), 2 * len(self) + 10**6)[self.episode]

    @cached_property
    def visit(self) -> Any:
        """How many times the step's entry has been visited in its episode, this time included."""
        return running_count(self.episode * self.tables[0].first.size + self.entry)

    @cached_property
    def updates(self) -> tuple[Any, Any]:
        """The step and the entry of each change. A new entry of a dict and a terminal row set to 0 are left out."""
        steps, entries = [], []
        for table in self.tables:
            at = table.step
            cleared = self.terminated[at] & (table.entry // self.columns == self.next_state[at]) & (table.new == 0)
            is_own = (table.entry == self.entry[at]) & (table.new != table.default)
            kept = (~np.isnan(table.old) & ~cleared | is_own) & ~np.isnan(table.new)
            steps.append(at[kept])
            entries.append(table.entry[kept])
        step, entry = np.concatenate(steps), np.concatenate(entries)
        order = np.argsort(step, kind="stable")
        return step[order], entry[order]

    @cached_property
    def learning(self) -> Flags:
        """Whether anything changed in each step's episode. Nothing does while a script evaluates its policy."""
        changed = [table.step[table.filled(table.old) != table.new] for table in self.tables]
        return np.isin(self.episode, self.episode[np.concatenate(changed)])
