"""Judges an agent's choices by how often each is made, so that any valid way to draw them passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.mistakes import Mistake, warning
from tdsim.lab.wording import number
from tdsim.worlds.mdp import Flags

_SURE = 5.0  # standard deviations
_FEWEST, _PART = 60, 400  # choices
_MOSTLY = 0.6

TIES = warning(
    "ties",
    "It always breaks ties in the same way",
    "np.argmax always gives the first best action, so while the values are equal the agent keeps going one way. Pick "
    "one at random with rng.choice(np.flatnonzero(row == row.max())).",
)
REVERSED = "Check that the test is not reversed: it should explore when a random number is below ε."


@dataclass(frozen=True)
class Rate:
    """An estimate of ε."""

    value: float
    error: float

    def is_above(self, other: "Rate") -> bool:
        return self.value - other.value > _SURE * float(np.hypot(self.error, other.error))

    def is_near(self, value: float) -> bool:
        return abs(self.value - value) < 0.1 + 3 * self.error

    @property
    def rounded(self) -> float:
        return round(min(float(self.value), 1.0), 2 if self.error < 0.015 or self.value < 0.07 else 1)

    def __str__(self) -> str:
        return number(self.rounded)


class ChoiceCounts:
    """The choices in which it is clear which actions were greedy, whether they came before an update or after it."""

    def __init__(self, evidence: Evidence, discount: float = 1.0) -> None:
        ev, steps = evidence, np.arange(len(evidence))

        def rows(at: Any, states: Any = ev.state) -> Any:
            return np.mean([table.filled(table.rows_before(at, states)) for table in ev.tables], axis=0)

        now, earlier = rows(steps), rows(np.maximum(steps - 1, 0))
        best, was_best = (each == each.max(axis=1, keepdims=True) for each in (now, earlier))
        # An episode in which nothing changed, although there was something to learn, only evaluates the policy.
        target = ev.reward + discount * np.where(ev.terminated, 0, rows(steps, ev.next_state).max(axis=1))
        had_news = np.isin(ev.episode, ev.episode[~np.isclose(target, now[steps, ev.action], 1e-4, 0)])
        kept = (best == was_best).all(axis=1) & best.any(axis=1) & (ev.learning | ~had_news)
        if any(np.isnan(table.first).all() and table.default for table in ev.tables):
            kept &= ~np.isnan(ev.tables[0].rows_before(steps + 1, ev.state)).any(axis=1)
        self._step, self._action, self._best = steps[kept], ev.action[kept], best[kept]
        self._worst = (now == now.min(axis=1, keepdims=True))[kept] & ~self._best
        self._fair = 1 / self._best.sum(axis=1)  # each best action's share of the greedy choices
        self.breaks_ties_one_way = self._narrow_ties()
        self._clear = np.flatnonzero(~self._best.all(axis=1))
        part = max(min(_PART, len(self._clear) // 3), min(_FEWEST, len(self._clear)))
        self.early, self.late = (
            self._rate(self._clear[:part]),
            self._rate(self._clear[-max(part, len(self._clear) // 5) :]),
        )
        self.overall = self._rate(self._clear)

    def __len__(self) -> int:
        return len(self._clear)

    def _took(self, actions: Flags) -> Flags:
        return actions[np.arange(len(actions)), self._action]  # type: ignore[no-any-return]

    def _narrow_ties(self) -> bool:
        """If the first of the best actions is taken far too often, or the last is, only that one counts as greedy."""
        counts = self._best.sum(axis=1)
        tied = self._took(self._best) & (counts > 1)
        for place in (1, counts[:, None]):
            favoured = self._best & (self._best.cumsum(axis=1) == place)
            fair = 1 / counts[tied]
            excess, variance = np.cumsum(self._took(favoured)[tied] - fair), np.cumsum(fair * (1 - fair))
            if np.any(excess > _SURE * np.sqrt(variance) + 3):
                self._best = favoured
                return True
        return False

    def _rate(self, places: Any) -> Rate:
        exposed = float((1 - self._best[places].mean(axis=1)).sum())  # how many would not be greedy with ε = 1
        if not exposed:
            return Rate(0.0, np.inf)
        explored = np.count_nonzero(~self._took(self._best)[places])
        share = (explored + 1) / (len(places) + 2)
        return Rate(explored / exposed, float(np.sqrt(len(places) * share * (1 - share))) / exposed)

    @property
    def _varies(self) -> bool:
        change = min(self.early.value, 1) - min(self.late.value, 1)
        return abs(change) > 3.5 * float(np.hypot(self.early.error, self.late.error))

    @property
    def is_epsilon_greedy(self) -> bool:
        """False if it explores the worst actions less than the others, as softmax does."""
        explored = ~self._took(self._best)
        fair = self._worst[explored].sum(axis=1) / (~self._best[explored]).sum(axis=1)
        shortfall = (fair - self._took(self._worst)[explored]).sum()
        return bool(shortfall <= _SURE * np.sqrt((fair * (1 - fair)).sum()) + 0.15 * fair.sum())

    @property
    def epsilon(self) -> float | None:
        return None if len(self) < _FEWEST or self._varies or not self.is_epsilon_greedy else self.overall.rounded

    def describe(self) -> str:
        if len(self) < _FEWEST:
            return ""
        if not self.is_epsilon_greedy and self._left_out() is None:
            return "exploration that is not ε-greedy"
        if self._varies:
            return (
                f"ε {'falls' if self.late.value < self.early.value else 'rises'} from about {self.early} to {self.late}"
            )
        return f"ε ≈ {self.overall}"

    def agrees_with(self, stated: Sequence[float]) -> bool:
        """Whether more steps are unlikely to show that it explores wrongly."""
        explores = self.overall.value > 0 and (not stated or self.early.is_near(max(stated)))
        return len(self) >= _PART and (explores or self.early.is_above(self.late))

    @property
    def tells_ties(self) -> bool:
        """While it acts mostly at random, few choices are greedy, and those may not show how it breaks ties."""
        if self.breaks_ties_one_way or self.overall.value < 0.5:
            return True
        fair = self._fair[self._fair < 1]
        expected = (1 - self.overall.value - self.overall.error) * (1 - fair).sum()  # if it broke them one way
        return bool(expected > 2 * (_SURE * np.sqrt((fair * (1 - fair)).sum()) + 3))

    def findings(self, stated: Sequence[float]) -> Iterator[Mistake]:
        """`stated` are the values of ε that the agent was given, or that its code names."""
        if self.breaks_ties_one_way:
            yield TIES
        if len(self) < _FEWEST:
            return
        rises = self.late.is_above(self.early) and self.early.value < 0.35 and max(stated, default=0) > _MOSTLY
        opposite = self.late.value > _MOSTLY and any(self.late.is_near(1 - each) for each in stated if each > 0)
        worst = self._rate_of_worst()
        if worst > 0.5:
            text = f"It took the action with the lowest value in {worst:.0%} of its choices. Use argmax, not argmin."
            yield Mistake("not-greedy", "It rarely takes the greedy action", text)
        elif rises and self.is_epsilon_greedy:
            text = f"It explored as if ε rose from {self.early} to {self.late}. {REVERSED}"
            yield Mistake("not-greedy", "It explores more and more", text)
        elif opposite and max(stated) < 1 - _MOSTLY and not self.early.is_above(self.late) and self.is_epsilon_greedy:
            yield self.too_random(max(stated))
        elif not self.overall.value:
            text = f"All its {len(self):,} choices among unequal values were greedy. Take a random action with "
            never = Mistake("no-exploring", "It never explores", f"{text}probability ε, and keep ε above 0.")
            should = max(stated, default=0) * np.count_nonzero(self._step[self._clear] < _PART) > 12
            yield never._replace(is_warning=not should)
        elif (action := self._left_out()) is not None:
            text = f"It never took action {action} unless that was greedy. Note that NumPy's randint(0, n) and "
            text += "integers(n) give a number from 0 to n − 1."
            yield Mistake("left-out", "Its exploration leaves out an action", text)

    def too_random(self, epsilon: float) -> Mistake:
        text = f"With ε = {number(epsilon)}, it explored as if ε were {self.late}. {REVERSED}"
        return Mistake("not-greedy", "It rarely takes the greedy action", text)

    def _rate_of_worst(self) -> float:
        """The share of choices of the one worst action, if that is far more than random choices would give."""
        alone = self._worst.sum(axis=1) == 1
        if np.count_nonzero(alone) < _FEWEST:
            return 0.0
        share, fair = float(self._took(self._worst)[alone].mean()), 1 / self._best.shape[1]
        is_sure = share > fair + 0.1 + _SURE * np.sqrt(fair * (1 - fair) / np.count_nonzero(alone))
        return share if is_sure else 0.0

    def _left_out(self) -> int | None:
        explored = ~self._took(self._best)
        others = ~self._best[explored]
        expected = (others / others.sum(axis=1, keepdims=True)).sum(axis=0)
        taken = np.bincount(self._action[explored], minlength=len(expected))
        never = np.flatnonzero((taken == 0) & (expected > 14))
        rest_is_even = np.count_nonzero(taken < 0.5 * expected) <= len(never)
        return int(never[0]) if len(never) and rest_is_even and len(expected) > 2 else None
