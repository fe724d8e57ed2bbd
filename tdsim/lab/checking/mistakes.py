"""Names a mistake by making it: each known one is tried on the steps that went wrong, to see if it gives the same."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from tdsim.engine.agent import Visit
from tdsim.engine.methods.one_step import QLearning
from tdsim.lab.checking.report import Mistake
from tdsim.lab.checking.trace import BAIT
from tdsim.lab.checking.updates import Due, Slip, differing
from tdsim.lab.settings.methods import Method
from tdsim.lab.wording import number
from tdsim.worlds.mdp import Floats

_MOST_TRIED = 60


@dataclass(frozen=True)
class Way:
    """A way to make the updates that are due. As it stands it is the right one."""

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

    def table_after(self, before: Floats, due: Iterable[Due]) -> Floats:
        table = before.copy()
        for each in due:
            entry = each.update.state, each.update.action
            alpha = self.sign * (each.update.alpha if self.alpha is None else self.alpha)
            new = table[entry] * self.adds + alpha * (self._target(table, each) - table[entry] * self.less_old)
            table[entry] = np.trunc(new) if self.whole else new
        return table

    def _target(self, table: Floats, due: Due) -> float:
        update, step = due
        path = step.path[update.place :] or (Visit(update.state, update.action or 0, step.reward),)
        if self.last_visit:
            path = path[max(place for place, visit in enumerate(path) if visit[:2] == path[0][:2]) :]
        earned = sum(visit.reward * self.discount ** (k * self.rewards_discounted) for k, visit in enumerate(path))
        ahead = self.after_end if step.terminated else update.bootstrap
        if not step.terminated and self.ahead:
            ahead = self.ahead(table[step.state if self.from_here else step.next_state])
        ahead *= self.at_cut_off or not step.truncated
        return earned * self.rewarded + self.discount ** (len(path) if self.power is None else self.power) * ahead


Test = Callable[[Slip], bool]

UNKNOWN = Mistake("unknown", "It is none of the usual mistakes", "Work this update through by hand, beside your code.")


def mistake_behind(slips: Sequence[Slip], method: Method, discount: float) -> tuple[Mistake, float]:
    """The one that gives most of the slips, since one slip may fit several by chance, and the share that it gives."""
    slips = slips[:_MOST_TRIED]
    fits = [(mistake, list(map(test, slips))) for mistake, test in _known(slips, method, Way(discount))]
    likely = [
        (mistake, sum(fit) / len(fit)) for mistake, fit in fits if sum(fit) > len(slips) * (0.2 if fit[0] else 0.6)
    ]
    return max(likely, key=lambda pair: pair[1], default=(UNKNOWN, 0))


def _known(slips: Sequence[Slip], method: Method, right: Way) -> Iterator[tuple[Mistake, Test]]:
    """The narrower ones come first, since the first of equals is named."""

    def made(*changes: dict[str, Any]) -> Test:
        ways = [replace(right, **change) for change in changes]
        return lambda slip: any(
            _gives(slip, way.table_after(slip.before, slip.due[::order])) for way, order in product(ways, (1, -1))
        )

    def dropped(slip: Slip) -> bool:
        some = (right.table_after(slip.before, slip.due[:count]) for count in range(len(slip.due)))
        return (slip.step.terminated or slip.step.truncated) and any(_gives(slip, table) for table in some)

    others = made(*({"ahead": lambda row, action=action: row[action]} for action in range(slips[0].yours.shape[1])))
    averaged = "Monte Carlo" if method.takes("visits") else ""
    yield (
        Mistake(
            "terminal",
            "It bootstraps from a terminal state",
            "Nothing follows an ending, so when terminated is true the target has no value of the next state in it. "
            f"The check put {BAIT:g} in the terminal states' rows, as an optimistic start would, "
            "and your update read it.",
        ),
        made({"after_end": BAIT}),
    )
    yield (
        Mistake(
            "cut-off",
            "It does not bootstrap at a cut-off",
            "The step limit is no ending: more would have followed. Leave out the next state's value only when "
            "terminated is true, and keep it when truncated is.",
        ),
        made({"at_cut_off": False}),
    )
    yield (
        Mistake(
            "waiting",
            "Updates that were waiting are never made",
            "When an episode ends or is cut off, every step of it that still waits must get its update, from the "
            "rewards that there are.",
        ),
        dropped,
    )
    if not averaged or any((slip.before != slip.yours).any() for slip in slips):
        yield (
            Mistake(
                "no-update",
                "The table does not change",
                "Is the new value stored in self.q, and not in a copy? Is the reward in the target? Without it, "
                "zeros stay zeros.",
            ),
            lambda slip: _gives(slip, slip.before),
        )
    if any((slip.before != slip.yours).any() for slip in slips):
        yield (
            Mistake(
                "integer",
                "The table holds integers",
                "Each new value loses its fraction. np.full((n_states, n_actions), 0) makes such a table: write 0.0.",
            ),
            made({"whole": True}),
        )
        yield Mistake("no-reward", "The reward is not in its target", "Add it."), made({"rewarded": False})
    yield (
        Mistake(
            "discount",
            "It does not discount",
            f"Each step further ahead counts settings.discount times as much, which here is {right.discount:g}.",
        ),
        made({"discount": 1.0}, {"rewards_discounted": False}, {"power": 0}),
    )
    yield (
        Mistake("power", "The bootstrap is discounted only once", "After n rewards it counts discount ** n times."),
        made({"power": 1}),
    )
    if not averaged:
        yield (
            Mistake(
                "no-bootstrap",
                "It leaves the next state's value out when the episode goes on",
                "The target is the reward plus the discounted next value, unless terminated.",
            ),
            made({"ahead": lambda row: 0.0}),
        )
        yield (
            Mistake(
                "no-bootstrap",
                "Its test of terminated is the wrong way round",
                "It adds the next state's value at an ending, and leaves it out when the episode goes on.",
            ),
            made({"ahead": lambda row: 0.0, "after_end": BAIT}),
        )
        yield (
            Mistake("argmax", "Its target has an action's number, not its value", "Use max, not argmax."),
            made({"ahead": np.argmax}),
        )
    if isinstance(method.rule, QLearning) and not averaged:
        yield (
            Mistake("same-state", "It looks ahead in the state that it left", "The target needs q[next_state]."),
            made({"ahead": np.max, "from_here": True}),
        )
        yield (
            Mistake("min", "Its target has the worst of the next state's values", "Use max, not min."),
            made({"ahead": np.min}),
        )
    if not isinstance(method.rule, QLearning) and not averaged:
        yield (
            Mistake(
                "max",
                f"It takes the max, which is Q-learning and not {method.title}",
                "The target has the value of the action that is taken next, even if that one explores."
                if method.rule.chooses_first()
                else "The target has the mean of the next state's values, weighted by their chances under ε-greedy.",
            ),
            made({"ahead": np.max}),
        )
    if method.rule.chooses_first():
        yield (
            Mistake(
                "other-action",
                "It takes another action than the one in its target",
                "SARSA chooses the next action once, learns from it, and then takes it. Give learn an argument "
                "named next_action, or have choose return the one that learn drew.",
            ),
            others,
        )
    elif not averaged:
        wanted = (
            "the best of the next state's values"
            if isinstance(method.rule, QLearning)
            else "a mean over the next actions"
        )
        yield Mistake("one-action", "Its target has one action's value, as SARSA's does", f"It needs {wanted}."), others
    yield (
        Mistake(
            "last-visit",
            "It updates the last visit, not the first",
            "Going backward through an episode, the first time that a pair is met is its last visit.",
        ),
        made({"last_visit": True}),
    )
    yield (
        Mistake("no-error", "It does not subtract the old value", "The update is q += alpha * (target − q)."),
        made({"less_old": False}),
    )
    yield (
        Mistake("sign", "It moves the value away from its target", "The update is q += alpha * (target − q)."),
        made({"sign": -1}),
    )
    yield (
        Mistake("assigned", "It stores the change in place of the new value", "Write += where you have =."),
        made({"adds": False}),
    )
    yield (
        Mistake(
            "shared-rows",
            "All the states share one row",
            "[[0.0] * n_actions] * n_states repeats a single list. Make a new one for each state.",
        ),
        lambda slip: bool((slip.before != slip.yours)[np.isfinite(slip.yours[:, 0])].all(axis=0).any()),
    )
    yield (
        Mistake(
            "entry",
            "It updates the wrong entry",
            "The entry to update is that of the state that was left and the action that was taken there, and no other."
            + " Is the list of waiting steps emptied when an episode stops?" * any(len(slip.due) > 1 for slip in slips),
        ),
        _strays,
    )
    if (alpha := _step_size_in(slips)) is not None:
        text = f"It moves a value {number(alpha)} of the way to its target. "
        text += "Use settings.alpha." if method.takes("alpha") else "An average moves it 1 / the number of its updates."
        yield Mistake("step-size", "Its step size is another", text), made({"alpha": alpha})


def _gives(slip: Slip, table: Floats) -> bool:
    return not differing(table, slip.yours).any()


def _strays(slip: Slip) -> bool:
    changed = slip.before != slip.yours
    for update, _ in slip.due:
        changed[update.state, update.action] = False
    return bool(changed.any())


def _step_size_in(slips: Sequence[Slip]) -> float | None:
    """The one that would give the first entry to go wrong by a single update."""
    for slip in slips if len(slips) > 4 else ():
        entries = [(update.state, update.action) for update, _ in slip.due]
        for (update, _), entry in zip(slip.due, entries, strict=True):
            if entries.count(entry) == 1 and slip.yours[entry] != update.new and update.target != update.old:
                return float((slip.yours[entry] - update.old) / (update.target - update.old))
    return None
