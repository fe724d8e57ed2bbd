"""Turns the formula that fits an agent's updates into a list of its mistakes, each with the first update to show it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tdsim.lab.checking import fitting, mistakes
from tdsim.lab.checking.estimating import with_bonuses
from tdsim.lab.checking.evidence import Evidence
from tdsim.lab.checking.fitting import Fit
from tdsim.lab.checking.formulas import Formula
from tdsim.lab.checking.identity import Example, Wanted
from tdsim.lab.checking.mistakes import Mistake, warning
from tdsim.lab.checking.samples import DueUpdates
from tdsim.lab.checking.textbook import update_of
from tdsim.lab.wording import changed, number

Finding = tuple[Mistake, Example | None]

_NEGLIGIBLE = 0.01  # as a share of the smallest reward


class Judge:
    """`right` is the formula of the method that the agent should be, or that it is nearest to."""

    def __init__(self, evidence: Evidence, fit: Fit, right: Formula, wanted: Wanted) -> None:
        self._evidence, self._fit, self._right, self._wanted = evidence, fit, right, wanted

    def shown(self, mistake: Mistake, where: Any, samples: DueUpdates | None = None) -> Iterator[Finding]:
        """The mistake, if any of these updates shows it, with the first that does."""
        if not where.any():
            return
        fit, place = self._fit, int(np.argmax(where))
        one = (fit.samples if samples is None else samples)[[place]]
        alpha, epsilon = (float(each.middle[place * (samples is None)]) for each in (fit.alpha, fit.epsilon))
        discount, likely = fit.guess.discount, self._wanted.discount or self._wanted.likely_discount
        if likely and not fit.tells_discount:
            discount = likely
        if self._right.has_epsilon and not fit.formula.has_epsilon:
            if self._wanted.epsilon is None:
                yield mistake._replace(step=int(one.made[0]) + 1), None
                return
            epsilon = self._wanted.epsilon
        state, column = divmod(int(one.entry[0]), self._evidence.columns)
        if fit.share <= fitting.TRUSTED:  # then the parameters that were found mean little
            if self._wanted.alpha is None or self._wanted.discount is None:
                entry = f"q[{state}, {column}]" if self._evidence.columns > 1 else f"v[{state}]"
                values = changed(one.terms.old[0], one.new[0]).replace("→", "to")
                change = f"At step {one.made[0] + 1:,}, {entry} went from {values}."
                yield mistake._replace(step=int(one.made[0]) + 1, text=f"{change} {mistake.text}"), None
                return
            alpha, discount = self._wanted.alpha, self._wanted.discount
        ahead = int(self._evidence.next_state[one.reach[0]])
        update = update_of(one.terms, self._right, state, column, ahead, alpha, discount, epsilon)
        example = Example(
            int(one.made[0]),
            int(one.table[0]),
            state,
            column,
            update.old,
            float(one.new[0]),
            update,
            "taken" in (self._right.next_value, fit.formula.next_value),
        )
        yield mistake._replace(step=example.step + 1), example

    def of_formula(self) -> Iterator[Finding]:
        fit = self._fit
        for part, mistake in fit.formula.mistakes.items():
            differs = fit.differs_from(fit.formula._replace(**{part: getattr(self._right, part)}))
            if fit.formula.next_value == "any" and part == "next_value":
                differs = fit.is_not(self._right)
            yield from self.shown(mistake, differs if differs.any() else fit.samples.changed)
        if fit.formula.next_value != self._right.next_value and "next_value" not in fit.formula.mistakes:
            other = mistakes.of_other_target(fit.formula.next_value, self._wanted.method or "")
            terms, differs = (
                fit.samples.terms,
                fit.differs_from(fit.formula._replace(next_value=self._right.next_value)),
            )
            uneven = (terms.best != terms.row.min(axis=1)) & ~terms.terminated
            yield from self.shown(other, differs if differs.any() else uneven)

    def of_ends(self) -> Iterator[Finding]:
        explained, samples = self._fit.explained, self._fit.samples
        terminated = samples.terms.terminated
        yield from self._of_terminal((explained == fitting.READS_TERMINAL) & samples.terms.row.any(axis=1))
        dropped = (explained == fitting.NOT_MADE) & self._evidence.terminated[samples.made]
        yield from self.shown(mistakes.WAITING, dropped)
        if self._right.next_value != "return":
            lost = (explained == fitting.NOT_MADE) & ~self._evidence.terminated[samples.made] & ~dropped.any()
            yield from self.shown(mistakes.CUT_OFF, (explained == fitting.NO_BOOTSTRAP) | lost)
        stored = explained == fitting.STORES_REWARD
        rewards, again = samples.terms.rewards["own"][:, 0], np.isin(samples.entry, samples.entry[stored])
        outcomes = set(zip(samples.entry[again], rewards[again], terminated[again], strict=True))
        is_harmless = len(outcomes) == len({outcome[0] for outcome in outcomes})
        yield from self.shown(mistakes.STORES_LAST_REWARD._replace(is_warning=is_harmless), stored)

    def _of_terminal(self, where: Any) -> Iterator[Finding]:
        """Say why the values that it read are not 0. Tiny initial values, which only break ties, are no mistake."""
        ev, samples = self._evidence, self._fit.samples
        if (ordinary := where & np.isin(ev.next_state[samples.reach], ev.state)).any():
            return self.shown(mistakes.TERMINAL_IS_ORDINARY, ordinary)
        paid = np.abs(ev.reward[ev.reward != 0])
        negligible = _NEGLIGIBLE * (paid.min() if len(paid) else 1.0)
        if (large := where & (np.abs(samples.terms.row).max(axis=1) > negligible)).any():
            return self.shown(mistakes.TERMINAL_KEEPS_INITIAL, large)
        return self.shown(mistakes.TERMINAL_IS_SMALL, where)

    def of_rest(self) -> Iterator[Finding]:
        left, samples = self._fit.explained == fitting.UNEXPLAINED, self._fit.samples
        yield from self.shown(mistakes.UNKNOWN if samples.changed[left].any() else mistakes.SKIPPED, left)

    def of_rewards(self) -> Iterator[Finding]:
        fit = self._fit
        if not fit.guess.bonuses:
            return
        samples, given = fit.samples, fit.samples.terms.rewards["own"]
        used = with_bonuses(samples, fit.guess.bonuses).rewards["own"]
        differs = np.abs(used - given) > 1e-9
        where, pairs = differs.any(axis=1), sorted(set(zip(given[differs], used[differs].round(6), strict=True)))
        alike = len(pairs) > 1 and all(np.isclose(b - a, d - c) for (a, b), (c, d) in pairwise(pairs))
        if alike and (samples.terms.terminated & samples.lacks_row)[where].all():  # it is a dict's default value
            yield from self.shown(mistakes.TERMINAL_KEEPS_INITIAL, where)
            return
        listed = ", ".join(f"{number(new)} in place of {number(old)}" for old, new in pairs[:4])
        text = f"At some steps it learns from {listed}. Its values are then those of another task than the world's."
        yield from self.shown(warning("own-reward", "It changes the rewards", text), where)

    def of_parameters(self, discount: float | None) -> Iterator[Finding]:
        alpha, wanted = self._fit.alpha, self._wanted
        averages = wanted.method == "optimistic-mc"
        if averages and not alpha.is_average:
            text = f"It has {alpha.describe('α')}. An average needs 1 / the number of updates."
            yield warning("step-size", "It does not average the returns", text), None
        elif alpha.is_average and wanted.method in (None, "optimistic-mc", "mc-evaluation"):
            pass
        elif wanted.alpha is not None and not np.isclose(alpha.constant or 0.0, wanted.alpha):
            text = f"It was given α = {number(wanted.alpha)}, and its own {alpha.describe('α')}."
            if np.isclose(alpha.constant or 0.0, 1 - wanted.alpha):
                text += " Check that α and 1 − α are not in each other's places."
            yield warning("step-size", "It uses another step size than the one given", text), None
        if discount is not None and wanted.discount is not None and not np.isclose(discount, wanted.discount):
            text = f"It was given γ = {number(wanted.discount)}, and uses {number(discount)}."
            text += " Check that the discount has not been left out." if discount == 1 else ""
            yield warning("discount", "It uses another discount than the one given", text), None
