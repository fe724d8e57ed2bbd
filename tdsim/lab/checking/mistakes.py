"""Finds out which mistake an agent makes. Each known mistake is made on purpose, to see if it gives the same table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np

from tdsim.engine.agent import Visit
from tdsim.engine.methods.one_step import QLearning
from tdsim.lab.checking.recording import TERMINAL_VALUE
from tdsim.lab.checking.report import Mistake
from tdsim.lab.checking.updates import DueUpdate, Mismatch, differing
from tdsim.lab.settings.methods import Method
from tdsim.lab.wording import number
from tdsim.worlds.mdp import Floats

_MOST_TRIED = 60


@dataclass(frozen=True)
class UpdateRule:
    """A way to make the updates that are due. With the default fields it is the correct one."""

    discount: float
    rewarded: bool = True
    rewards_discounted: bool = True
    power: int | None = None  # of the discount on the bootstrap, if not the number of rewards
    after_end: float = 0.0
    at_cut_off: bool = True
    ahead: Callable[[Floats], float] | None = None  # of the next state's row
    alpha: float | None = None
    sign: int = 1
    less_old: bool = True
    adds: bool = True
    from_here: bool = False  # whether the bootstrap is read in the state that was left
    whole: bool = False
    last_visit: bool = False

    def table_after(self, before: Floats, due: Iterable[DueUpdate]) -> Floats:
        table = before.copy()
        for each in due:
            entry = each.update.state, each.update.action
            alpha = self.sign * (each.update.alpha if self.alpha is None else self.alpha)
            new = table[entry] * self.adds + alpha * (self._target(table, each) - table[entry] * self.less_old)
            table[entry] = np.trunc(new) if self.whole else new
        return table

    def _target(self, table: Floats, due: DueUpdate) -> float:
        update, step = due
        path = step.path[update.place :] or (Visit(update.state, update.action or 0, step.reward),)
        if self.last_visit:
            path = path[max(place for place, visit in enumerate(path) if visit[:2] == path[0][:2]) :]
        discount = self.discount if self.rewards_discounted else 1.0
        earned = sum(visit.reward * discount**k for k, visit in enumerate(path))
        ahead = self.after_end if step.terminated else update.bootstrap
        if not step.terminated and self.ahead:
            ahead = self.ahead(table[step.state if self.from_here else step.next_state])
        ahead *= self.at_cut_off or not step.truncated
        return earned * self.rewarded + self.discount ** (len(path) if self.power is None else self.power) * ahead


Test = Callable[[Mismatch], bool]

UNKNOWN = Mistake("unknown", "This is not a common mistake", "Compute this update by hand, and compare with your code.")


def likeliest_mistake(mismatches: Sequence[Mismatch], method: Method, discount: float) -> tuple[Mistake, float]:
    """The mistake that explains most of the mismatches, and the share that it explains. One alone may fit several."""
    mismatches, likely = mismatches[:_MOST_TRIED], []
    for mistake, test in _known(mismatches, method, UpdateRule(discount)):
        fits = list(map(test, mismatches))
        if sum(fits) > len(fits) * (0.2 if fits[0] else 0.6):
            likely.append((mistake, sum(fits) / len(fits)))
    return max(likely, key=lambda pair: pair[1], default=(UNKNOWN, 0))


def _known(mismatches: Sequence[Mismatch], method: Method, right: UpdateRule) -> Iterator[tuple[Mistake, Test]]:
    """Each mistake, with its test. If several fit equally well the first is named, so the specific ones come first."""

    def made(*changes: dict[str, Any]) -> Test:
        """Whether the right update, with one of these changes, gives the agent's table."""
        tried = [(replace(right, **change), order) for change in changes for order in (1, -1)]
        return lambda at: any(_gives(at, variant.table_after(at.before, at.due[::order])) for variant, order in tried)

    def dropped(at: Mismatch) -> bool:
        some = (right.table_after(at.before, at.due[:count]) for count in range(len(at.due)))
        return (at.step.terminated or at.step.truncated) and any(_gives(at, table) for table in some)

    bootstraps, changes_table = not method.takes("visits"), any((at.before != at.yours).any() for at in mismatches)
    text = (
        "Nothing follows the end of an episode. When terminated is true, the target must not use the next state's "
        f"value. To test this, the check put {TERMINAL_VALUE:g} in the terminal states' rows, and your update read it."
    )
    yield Mistake("terminal", "It bootstraps from a terminal state", text), made({"after_end": TERMINAL_VALUE})
    text = (
        "An episode that reaches the step limit has not ended, because more steps could have followed. Leave out the "
        "next state's value only when terminated is true. Keep it when truncated is true."
    )
    yield Mistake("cut-off", "It does not bootstrap at a cut-off", text), made({"at_cut_off": False})
    text = "When an episode ends or is cut off, update every step that is still waiting, with the rewards so far."
    yield Mistake("waiting", "Updates that were waiting are never made", text), dropped
    if bootstraps or changes_table:
        text = "Check that the new value is stored in self.q and not in a copy, and that the reward is in the target."
        yield Mistake("no-update", "The table does not change", text), lambda at: _gives(at, at.before)
    if changes_table:
        text = "Each new value loses its fraction. np.full(shape, 0) makes such a table, so write 0.0 in place of 0."
        yield Mistake("integer", "The table holds integers", text), made({"whole": True})
        text = "Add the reward to the target."
        yield Mistake("no-reward", "The reward is not in its target", text), made({"rewarded": False})
    text = f"For each step into the future, multiply by settings.discount. In this world it is {right.discount:g}."
    undiscounted = made({"discount": 1.0}, {"rewards_discounted": False}, {"power": 0})
    yield Mistake("discount", "It does not discount", text), undiscounted
    text = "After n rewards, multiply the value of the last state by discount ** n."
    yield Mistake("power", "The last state's value is discounted only once", text), made({"power": 1})
    if bootstraps:
        for mistake, changes in _of_next_value(method, mismatches[0].yours.shape[1]):
            yield mistake, made(*changes)
    text = "If you go backward through an episode, the first time that you meet a pair is its last visit."
    yield Mistake("last-visit", "It updates the last visit, not the first", text), made({"last_visit": True})
    text = "The update is q += alpha * (target − q)."
    yield Mistake("no-error", "It does not subtract the old value", text), made({"less_old": False})
    yield Mistake("sign", "It moves the value away from its target", text), made({"sign": -1})
    text = "Write += where you have =."
    yield Mistake("assigned", "It stores the change in place of the new value", text), made({"adds": False})
    text = "[[0.0] * n_actions] * n_states repeats a single list. Make a new list for each state."
    yield Mistake("shared-rows", "All the states share one row", text), _changes_every_row
    text = "Update only the entry for the state that the agent left and the action that it took there."
    if any(len(at.due) > 1 for at in mismatches):
        text += " Also check that the list of waiting steps is emptied when an episode stops."
    yield Mistake("entry", "It updates the wrong entry", text), _changes_another_entry
    if (alpha := _step_size_in(mismatches)) is not None:
        text = f"It moves a value {number(alpha)} of the way to its target. "
        text += "Use settings.alpha." if method.takes("alpha") else "An average needs 1 / the number of updates."
        yield Mistake("step-size", "It uses the wrong step size", text), made({"alpha": alpha})


def _of_next_value(method: Method, actions: int) -> Iterator[tuple[Mistake, list[dict[str, Any]]]]:
    """The mistakes in the value of the next state, each with the changes to a `UpdateRule` that make it."""
    nothing, takes_max = {"ahead": lambda row: 0.0}, isinstance(method.rule, QLearning)
    any_action = [{"ahead": itemgetter(action)} for action in range(actions)]
    text = "Unless terminated is true, the target is the reward plus the discounted value of the next state."
    yield Mistake("no-bootstrap", "It leaves out the next state's value when the episode goes on", text), [nothing]
    text = "It adds the next state's value when the episode ends, and leaves it out when the episode goes on."
    reversed_test = nothing | {"after_end": TERMINAL_VALUE}
    yield Mistake("no-bootstrap", "Its test of terminated is reversed", text), [reversed_test]
    text = "Use max in place of argmax."
    yield Mistake("argmax", "Its target uses an action's number, not its value", text), [{"ahead": np.argmax}]
    if takes_max:
        text, same_state = "The target needs q[next_state], not q[state].", {"ahead": np.max, "from_here": True}
        yield Mistake("same-state", "Its target uses the state that it left", text), [same_state]
        text = "Use max in place of min."
        yield Mistake("min", "Its target uses the worst of the next state's values", text), [{"ahead": np.min}]
        text = "The target needs the best of the next state's values."
    else:
        text = "The target needs the mean of the next state's values, weighted by their ε-greedy probabilities."
        if method.rule.chooses_first():
            text = "The target needs the value of the action that is taken next, even if that action is random."
        yield Mistake("max", f"It takes the max, which is Q-learning and not {method.title}", text), [{"ahead": np.max}]
    if method.rule.chooses_first():
        text = (
            "SARSA chooses the next action once, learns from it, and then takes it. Give learn an argument named "
            "next_action, or let choose return the action that learn drew."
        )
        yield Mistake("other-action", "The action that it takes is not the one in its target", text), any_action
    else:
        yield Mistake("one-action", "Its target uses one action's value, as SARSA does", text), any_action


def _changes_every_row(mismatch: Mismatch) -> bool:
    return bool((mismatch.before != mismatch.yours)[np.isfinite(mismatch.yours[:, 0])].all(axis=0).any())


def _gives(mismatch: Mismatch, table: Floats) -> bool:
    return not differing(table, mismatch.yours).any()


def _changes_another_entry(mismatch: Mismatch) -> bool:
    changed = mismatch.before != mismatch.yours
    for update, _ in mismatch.due:
        changed[update.state, update.action] = False
    return bool(changed.any())


def _step_size_in(mismatches: Sequence[Mismatch]) -> float | None:
    """The step size that would explain the first wrong entry that had a single update."""
    for mismatch in mismatches if len(mismatches) > 4 else ():
        entries = [(update.state, update.action) for update, _ in mismatch.due]
        for (update, _), entry in zip(mismatch.due, entries, strict=True):
            if entries.count(entry) == 1 and mismatch.yours[entry] != update.new and update.target != update.old:
                return float((mismatch.yours[entry] - update.old) / (update.target - update.old))
    return None
