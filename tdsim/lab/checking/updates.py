"""Lets a built-in method learn from an agent's recorded steps, and finds those after which their tables differ.

After each step the built-in method is given the agent's table, so rounding does not add up, and every later step
can still be checked by itself.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import Any, NamedTuple

import numpy as np

from tdsim.engine.agent import NO_ACTION, Transition
from tdsim.lab.checking.recording import Recording
from tdsim.lab.run.drivers.step_loop import StepLoopDriver
from tdsim.lab.run.record import Step, Update
from tdsim.worlds.mdp import Flags, Floats

_TOLERANCE = 2e-5  # enough for 32-bit floats
_MOST_PERMUTED = 6


class DueUpdate(NamedTuple):
    """An update of the built-in method, and its record of the step that brought it about."""

    update: Update
    step: Step


@dataclass(frozen=True, eq=False)
class Mismatch:
    step: Step
    before: Floats
    yours: Floats
    expected: Floats
    due: Sequence[DueUpdate]
    lacking: Flags

    @property
    def is_certain(self) -> bool:
        """False if the update used entries that the agent's dict lacked. The agent need not treat those as 0."""
        used = [update.state for update, _ in self.due] + [update.bootstrap_state for update, _ in self.due]
        wrong = differing(self.yours, self.expected) & ~self.lacking
        return bool(wrong.any()) and not any(self.lacking[state].any() for state in used if state is not None)


def differing(one: Floats, other: Floats) -> Flags:
    with np.errstate(invalid="ignore"):  # what is not on offer is minus infinity in both
        apart: Flags = np.abs(one - other) > _TOLERANCE * (1 + np.abs(other))
    return apart


def mismatches_in(recording: Recording, settings: Mapping[str, Any], late: bool) -> Iterator[Mismatch]:
    """If `late`, each step's updates are looked for in the next, as where SARSA waits to see its next action."""
    reference = StepLoopDriver(recording.experiment.replace(**settings))
    waiting: list[Step] = []
    tables = pairwise(recording.tables)
    for step, (before, yours), lacking in zip(recording.steps, tables, recording.lacking, strict=False):
        if step.truncated and reference.experiment.method.takes("visits"):
            return
        stops = step.terminated or step.truncated
        now, waiting = ([*waiting, step], []) if stops or not late else (waiting, [step])
        reference.values[:] = before
        start = reference.checkpoint() if step.truncated else None
        mismatches = []
        for last in _next_actions(reference, step):
            if start:
                reference.restore(start)
            made = [reference.learn_from(_transition(each, last)) for each in now]
            due = [DueUpdate(update, record) for record in made for update in record.updates]
            mismatches.append(Mismatch(step, before, yours, reference.values.copy(), due, lacking))
        if not any(map(_is_right, mismatches)):
            yield mismatches[0]


def _next_actions(reference: StepLoopDriver, step: Step) -> list[int]:
    """The a′ that may be in the target, best first. After a cut-off no action is taken, so any is allowed."""
    if not step.truncated or step.next_action is not None or not reference.experiment.chooses_first:
        return [NO_ACTION]
    ranked: list[int] = np.argsort(-reference.values[step.next_state], kind="stable").tolist()
    return ranked


def _transition(step: Step, otherwise: int) -> Transition:
    assert step.state is not None and step.action is not None and step.next_state is not None
    following = otherwise if step.next_action is None else step.next_action
    return Transition(step.state, step.action, step.reward, step.next_state, following, step.terminated, step.truncated)


def _is_right(mismatch: Mismatch) -> bool:
    if not (apart := differing(mismatch.yours, mismatch.expected)).any():
        return True
    wrong = {(state, action) for state, action in np.argwhere(apart).tolist()}
    by_entry: dict[tuple[int, int | None], list[Update]] = defaultdict(list)
    for update, _ in mismatch.due:
        by_entry[update.state, update.action].append(update)
    if not wrong <= by_entry.keys():
        return False
    read, updated = {update.bootstrap_state for update, _ in mismatch.due}, {state for state, _ in by_entry}
    if mismatch.step.truncated and len(mismatch.due) > 1 and read & updated:
        return True  # the bootstrap is itself updated here, and may rightly be read before that or after
    return all(_in_some_order(by_entry[entry], mismatch.yours[entry]) for entry in wrong)


def _in_some_order(updates: list[Update], value: float) -> bool:
    """Whether the updates that one entry gets at the end of an episode give this value, in any order."""

    def result(targets: Sequence[float]) -> float:
        new = updates[0].old
        for update, target in zip(updates, targets, strict=True):
            new += update.alpha * (target - new)
        return new

    if any(update.kind != "path" for update in updates):
        return False
    targets = sorted(update.target for update in updates)
    if len(targets) <= _MOST_PERMUTED:
        return not differing(np.array(list(map(result, permutations(targets)))), np.array(value)).all()
    ends = result(targets), result(targets[::-1])  # every order gives something between these
    return not differing(np.clip(np.array(value), min(ends), max(ends)), np.array(value))
