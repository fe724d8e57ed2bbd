"""Compares what a run has learned with the exact answer."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tdsim.cancelling import check_cancelled
from tdsim.exact import reach
from tdsim.exact.evaluation import Equations
from tdsim.exact.greedy import best_values, evenly, greedy_actions
from tdsim.exact.horizon import Horizon
from tdsim.exact.optimum import within_steps
from tdsim.lab.analysis.given_table import read_table
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.experiment.measures import SAMPLED
from tdsim.lab.run.run import Run
from tdsim.lab.run.samples import Samples
from tdsim.lab.run.tables import action_values
from tdsim.lab.solutions.optimal import Answer, solve
from tdsim.lab.solutions.policies import aims_at_optimum
from tdsim.lab.solutions.reachability import Reachability
from tdsim.lab.solutions.reference import reference
from tdsim.worlds.mdp import Flags, Floats
from tdsim.worlds.world import World

_MOST_REMEMBERED = 4096
_OF_A_TABLE = ("distance", "greedy_value", "optimal_arrows")  # the other measures need the steps of a run


class _Worth(NamedTuple):
    """For each state and action: whether it is optimal, and how much less it is worth than one that is."""

    optimal: Flags
    regret: Floats

    @classmethod
    def of(cls, best: Answer, optimal: Flags) -> "_Worth":
        return cls(optimal, np.where(optimal, 0, np.nan_to_num(best.v[:, None] - best.q)))


_earlier_worlds: WeakKeyDictionary[World, dict[object, _Worth]] = WeakKeyDictionary()


def _worth_in_earlier(experiment: Experiment) -> _Worth:
    """It is kept for as long as the world is, because the evaluator of each later world needs it."""
    known = _earlier_worlds.setdefault(experiment.world_in_force, {})
    if (arms := (experiment.arms_seed, experiment.arms_mean)) not in known:
        best = solve(experiment)
        known[arms] = _Worth.of(best, best.greedy)
    return known[arms]


class Evaluator:
    """Each part is computed when it is first needed. A table may have one more axis in front, for the samples."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.mdp = experiment, experiment.mdp
        self.learns_v, self.tolerance = experiment.learns_v, experiment.tie_tolerance
        self.max_steps: int = experiment.settings["max_steps"] if experiment.abilities.acts else 0
        self._equations = Equations(self.mdp)
        self._earned: dict[bytes, float] = {}

    @cached_property
    def best(self) -> Answer:
        return solve(self.experiment)

    @cached_property
    def reference(self) -> Answer:
        return self.best if aims_at_optimum(self.experiment) else reference(self.experiment)

    @cached_property
    def reachable(self) -> Reachability:
        return Reachability.of(self.experiment)

    @property
    def counted(self) -> Flags:
        """The pairs that measures count: those that the agent can take."""
        return self._equations.available if self.experiment.settings.get("exploring_starts") else self.reachable.pairs

    @cached_property
    def ranked(self) -> Flags:
        """The states whose greedy actions are compared with the optimal ones."""
        ranked: Flags = reach.some(self.counted) & ~np.isnan(self.best.v)
        return ranked

    @cached_property
    def optimal(self) -> Flags:
        return self.best.greedy

    @cached_property
    def best_possible(self) -> dict[str, float]:
        """The best mean that any policy can get, for each measure that has one. It may take a second."""
        if not self.experiment.abilities.acts:
            lines = dict.fromkeys(("return", "discounted_return", "greedy_value"), self.best.start_value)
        else:
            discounted = self._best_within_limit(self.mdp.discount)
            plain = discounted if self.mdp.discount == 1 else self._best_within_limit(1.0)
            lines = {"return": plain[0], "discounted_return": discounted[0], "greedy_value": discounted[1]}
        return {name: value for name, value in lines.items() if np.isfinite(value)}

    def wrong_arrows(self, q: Floats) -> Flags:
        """The states where some greedy action is not an optimal one."""
        wrong: Flags = reach.some(greedy_actions(q, self.tolerance) & ~self.optimal) & self.ranked
        return wrong

    def measure(self, samples: Samples, names: Iterable[str] = SAMPLED) -> dict[str, Floats]:
        """Measures, with an entry for each sample. A measure that has no meaning here is NaN."""
        measures: dict[str, Callable[[Samples], Floats]] = {
            "distance": self._distance,
            "greedy_value": lambda samples: self.earned_by(self.greedy(samples)),
            "optimal_arrows": self._optimal_arrows,
            "regret": self._regret,
            "optimal_actions": self._optimal_actions,
        }
        with np.errstate(all="ignore"):
            return {name: measures[name](samples) for name in names}

    def greedy(self, samples: Samples) -> Flags:
        """(samples, states, actions): whether each action is a greedy one."""
        return greedy_actions(self._ranked(samples), self.tolerance)

    def earned_by(self, greedy: Flags) -> Floats:
        """What each of these policies earns from the start, with ties shared evenly. It is slow in a large world."""
        keys = [row.tobytes() for row in np.packbits(greedy.reshape(len(greedy), -1), axis=1)]
        known = self._earned if len(self._earned) * (1 + greedy[0].size // 8000) < _MOST_REMEMBERED else {}
        new = {key: place for place, key in enumerate(keys) if key not in known}
        with np.errstate(all="ignore"):
            known.update(zip(new, self.horizon.earned_by(evenly(greedy[list(new.values())])).tolist(), strict=True))
        self._earned = known
        return np.array([known[key] for key in keys])

    def _ranked(self, samples: Samples) -> Floats:
        """The tables whose best actions are the greedy ones: the preferences if there are any, and otherwise Q."""
        check_cancelled()
        if (ranked := samples.preferences) is None:
            ranked = action_values(self.experiment, self.mdp, samples.values)
        return np.where(self._equations.available, ranked, np.nan)

    def _distance(self, samples: Samples) -> Floats:
        exact = self.reference.v[:, None] if self.learns_v else self.reference.q
        counted = (reach.some(self.counted)[:, None] if self.learns_v else self.counted) & ~np.isnan(exact)
        gaps = samples.values[:, counted] - exact[counted]
        distance: Floats = np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / counted.sum())
        return distance

    def _optimal_arrows(self, samples: Samples) -> Floats:
        share: Floats = 1 - self.wrong_arrows(self._ranked(samples)).sum(axis=1) / self.ranked.sum()
        return share

    def _regret(self, samples: Samples) -> Floats:
        return self._over_steps(samples, lambda worth: worth.regret)

    def _optimal_actions(self, samples: Samples) -> Floats:
        share: Floats = self._over_steps(samples, lambda worth: worth.optimal) / samples.visits.sum(axis=(1, 2))
        return share

    def _over_steps(self, samples: Samples, figures: Callable[[_Worth], Floats | Flags]) -> Floats:
        """Add up a figure of each step's state and action, in the world that the step was made in."""
        total, counted = 0.0, np.zeros_like(samples.visits[0])
        for experiment, visits in samples.earlier:
            total += float(((visits - counted) * figures(_worth_in_earlier(experiment))).sum())
            counted = visits
        since = samples.visits - counted if samples.earlier else samples.visits
        sums: Floats = total + np.einsum("ijk,jk->i", since, figures(_Worth.of(self.best, self.optimal)))
        return sums

    @cached_property
    def horizon(self) -> Horizon:
        return Horizon(self._equations, self.max_steps)

    def _best_within_limit(self, discount: float) -> tuple[float, float]:
        """The best return of an episode, and the best return from the start. They differ with exploring starts."""
        mdp = self.mdp._replace(discount=discount)
        if self.max_steps and discount**self.max_steps > 1e-12:
            q = within_steps(Equations(mdp), self.max_steps)
        else:
            q = (self.best if discount == self.mdp.discount else solve(self.experiment.replace(discount=discount))).q
        if q is None:
            return np.nan, np.nan
        best = best_values(q)
        from_start = float(mdp.mean_at_start(best))
        from_anywhere = np.repeat(best, mdp.choices) if self.learns_v else q[mdp.available]
        return float(from_anywhere.mean()) if self.experiment.settings["exploring_starts"] else from_start, from_start


def measure(run: Run | Experiment, q: object = None) -> dict[str, float]:
    """Compare a run as it is now, or a table that was learned elsewhere, with the exact answer."""
    names: Iterable[str] = SAMPLED
    if isinstance(run, Run) and q is None:
        tables, earlier = (run.driver.values[None], run.driver.visits[None]), run.simulation.changes.earlier_worlds
        now = Samples(run.experiment, np.array([run.steps]), np.array([run.episodes]), *tables, earlier)
        if run.driver.preferences is not None:
            now = now._replace(preferences=run.driver.preferences[None])
    else:
        (experiment, values), names, zero = read_table(run, q), _OF_A_TABLE, np.zeros(1, np.int64)
        now = Samples(experiment, zero, zero, values[None], np.zeros((1, *experiment.mdp.offered.shape), np.int64))
    return {name: float(each[0]) for name, each in Evaluator(now.experiment).measure(now, names).items()}
