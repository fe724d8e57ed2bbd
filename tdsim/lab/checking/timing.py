"""Tells the families of methods apart by which entries change after a step, whatever the new values are."""

from typing import Any, Literal, NamedTuple

import numpy as np

from tdsim.lab.checking import mistakes
from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.mistakes import Mistake

_LONGEST_LAG = 64
_NEARLY_ALL = 0.97


class Timing(NamedTuple):
    """`replay` also stands for planning. With `other`, one entry changes at a time, but not the step's own.

    With `forward` and `backward`, one-step updates are made in that order when the episode stops.
    """

    family: Literal["steps", "episodes", "traces", "replay", "other", "forward", "backward"]
    lag: int = 0  # how many steps later a step's entry is updated
    mistake: Mistake | None = None


def timing_of(evidence: Evidence) -> Timing:
    step, entry = evidence.updates
    is_own = entry == evidence.entry[step]
    if is_own.all():
        return Timing("steps")
    ago = step - latest_visit(evidence, step, entry)  # more than `step` if it has never been visited
    in_episode, visited = ago <= step - evidence.begin[step], ago <= step
    changes = np.bincount(step)[step]
    midway = ~evidence.last[step]

    def at_first(mistake: Mistake, wrong: Any) -> Mistake | None:
        return mistake._replace(step=int(step[wrong][0]) + 1) if wrong.any() else None

    # A recording may notice such a change only later, since it is not in the rows of the step.
    begins = np.flatnonzero(evidence.last[:-1]) + 1
    left_over = evidence.next_state[begins - 1] * evidence.columns + evidence.column[begins]
    missed = ~np.isin(begins, step[is_own]) | (left_over == evidence.entry[begins])
    if missed.all() and np.isin(entry[~is_own], left_over).all():
        first = begins[left_over == entry[~is_own][0]][0]
        return Timing("steps", 0, mistakes.STALE_START._replace(step=int(first) + 1))
    states = len(evidence.tables[0].first)
    if np.mean(changes >= max(0.9 * states, 3)) > 0.5 and np.mean(entry % evidence.columns == evidence.column[step]) > (
        _NEARLY_ALL if evidence.columns > 1 else 1
    ):
        return Timing("other", 0, at_first(mistakes.SHARED_ROWS, ~is_own))
    if not midway.any() and visited.all() and (changes > 1).any():
        return Timing("episodes", 0, at_first(mistakes.OLD_STEPS, ~in_episode))
    if midway.any() and np.mean(changes[midway] == 1) > _NEARLY_ALL:
        at, changed = step[midway][:2000], entry[midway][:2000]
        shares = [np.mean(evidence.entry[np.maximum(at - lag, 0)] == changed) for lag in range(_LONGEST_LAG)]
        if max(shares) > 0.9:
            lag = int(np.argmax(shares))
            due = np.where(midway, evidence.entry[np.maximum(step - lag, 0)] == entry, ago <= lag)
            wrong = mistakes.OLD_STEPS if lag and visited.all() else mistakes.ENTRY
            return Timing("steps", lag, at_first(wrong, ~(due & in_episode)))
    if (entry // evidence.columns == evidence.state[step]).all():
        return Timing("other", 0, at_first(mistakes.ENTRY, ~is_own))
    if visited.mean() > _NEARLY_ALL and np.mean(changes > 1) > 0.2:
        if _fades_backward(evidence):
            return Timing("traces", 0, at_first(mistakes.TRACES_KEPT, ~in_episode))
        return Timing("replay")
    if np.mean(entry // evidence.columns == evidence.state[evidence.begin[step]]) > _NEARLY_ALL:
        return Timing("other", 0, at_first(mistakes.STALE_STATE, ~is_own))
    return Timing("other", 0, at_first(mistakes.ENTRY, ~is_own))


def latest_visit(evidence: Evidence, step: Any, entry: Any) -> Any:
    """The last step, up to each of these, at which the entry was visited. It is −1 if there is none."""
    keys = np.sort((evidence.entry << 32) + np.arange(len(evidence)))
    found = keys[np.searchsorted(keys, (entry.astype(np.int64) << 32) + step, side="right") - 1]
    at = found & 0xFFFFFFFF
    return np.where((found >> 32 == entry) & (at <= step), at, -1)


def _fades_backward(evidence: Evidence) -> bool:
    """With traces, all the changes after a step have one sign, and the entry of the step before is among them."""
    table = evidence.tables[0]
    change = table.new - table.filled(table.old)
    rises, falls = (np.bincount(table.step, moved, len(evidence)) for moved in (change > 0, change < 0))
    at = np.flatnonzero((rises + falls > 1) & (evidence.begin < np.arange(len(evidence))))
    if not len(at):
        return False
    earlier = evidence.entry[at - 1]
    follows = table.before(at + 1, earlier) != table.before(at, earlier)
    return bool(np.mean((rises[at] * falls[at] == 0) & follows) > _NEARLY_ALL)
