"""Holds a run against the exact answer as it goes. One thread hands it things, and another calls `work`."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdsim.engine.agent import EPISODES, STEPS
from tdsim.engine.kernel import Kernel
from tdsim.errors import TdsimError
from tdsim.lab.experiment import Experiment, changed_settings
from tdsim.lab.parking import Parked
from tdsim.lab.run import Run
from tdsim.lab.samples import Forget, Sampler, Samples, thinning_episodes
from tdsim.lab.series import Series
from tdsim.lab.snapshot import Snapshot
from tdsim.worlds.mdp import Floats

if TYPE_CHECKING:  # these need SciPy, which is left for the analyst's own thread to import
    from tdsim.lab.answers import Answer
    from tdsim.lab.convergence import Verdict
    from tdsim.lab.diagnosis import Finding
    from tdsim.lab.judge import Judge

_MOST_WAITING_BYTES = 100_000_000
_ON_DISK = 0.1  # what a byte there counts as
_SMALL = 2000  # pairs, up to which the greedy policy is valued whether or not anyone is looking


@dataclass(frozen=True, eq=False)
class Analysis:
    """Its parts arrive one by one."""

    judge: "Judge | None" = None  # its `best` and `reference` are ready
    failure: str = ""  # why there is none
    best_possible: Mapping[str, float] = field(default_factory=dict)
    verdict: "Verdict | None" = None
    findings: "tuple[Finding, ...]" = ()
    arrows: tuple[int, int] | None = None  # how many are optimal, of how many
    measures: Mapping[str, Floats] = field(default_factory=dict)  # with the "steps" and "episodes" of each sample
    by_steps: bool = False  # whether samples go by steps, since episodes never stop

    def answers_for(self, snapshot: Snapshot | None) -> "tuple[Answer, Answer] | None":
        """The reference and the optimum, unless they are those of another world."""
        judge = self.judge
        if judge is None or snapshot is None or judge.experiment.world != snapshot.experiment.world:
            return None
        return judge.reference, judge.best


class _Begin(NamedTuple):
    number: int
    measures: Mapping[str, Floats]
    by_steps: bool


class Analyst:
    """`prepare` is asked to get the solver's kernel compiled, and says whether it is still to be waited for."""

    def __init__(self, prepare: Callable[[Kernel], bool] = lambda _: False) -> None:
        self.analysis = Analysis()
        self.wake = threading.Event()  # set when there may be work
        self._generation = self._begun = 0  # the runs that `analysis` has caught up with, and those begun
        self._prepare = prepare
        self._inbox: deque[Parked | Forget | _Begin] = deque()
        self._latest: Snapshot | None = None
        self._budget = 0
        self._judged: Snapshot | None = None
        self._wanted: frozenset[str] = frozenset()
        self._series = Series({})
        self._judges: dict[object, Judge] = {}
        self._lined: Judge | None = None
        self._verdict_of: Experiment | None = None

    @property
    def behind(self) -> bool:
        """Whether the run should wait, so that samples do not pile up."""
        waiting = [item for item in list(self._inbox) if isinstance(item, Parked)]
        return sum(item.size * (1 if item.in_memory else _ON_DISK) for item in waiting[1:]) > _MOST_WAITING_BYTES

    @property
    def current(self) -> Analysis:
        """Of the run last begun."""
        return self.analysis if self._generation == self._begun else _NOTHING

    def begin(self, run: Run | None, measures: Mapping[str, Floats] | None = None) -> Sampler | None:
        """Turn to another run, and give the sampler that it is to have."""
        self._latest = None
        self._inbox.clear()
        self._begun += 1
        endless = run is not None and not (run.experiment.settings["max_steps"] or run.driver.mdp.ends.any())
        self._receive(_Begin(self._begun, measures or {}, endless))
        if run is None:
            return None
        sampler = Sampler(thinning_episodes(run.driver.visits.size), self._receive, STEPS if endless else EPISODES)
        if reached := max(run.steps, max((measures or {}).get("steps", [0]), default=0)):
            cursor = run.driver.cursor.copy()
            cursor[STEPS], cursor[EPISODES] = max(reached, run.course.furthest), run.history.episodes
            sampler.resume(cursor)
        return sampler

    def look_at(self, snapshot: Snapshot, budget: int) -> None:
        self._latest, self._budget = snapshot, budget
        self.wake.set()

    def want(self, measures: Iterable[str]) -> None:
        self._wanted = frozenset(measures)
        self.wake.set()

    def work(self) -> Iterator[None]:
        """Catch up with the latest snapshot and samples, a piece at a time."""
        while self._generation != self._begun:
            self._take_in()
        begun, snapshot = self._generation, self._latest
        try:
            for _ in self._catch_up(snapshot) if snapshot else ():
                if self._begun != begun:
                    return
                yield
        except TdsimError as error:
            self._publish(judge=None, failure=str(error))
            while self._inbox and self._begun == begun:
                self._take_in(measuring=False)

    def _catch_up(self, snapshot: Snapshot) -> Iterator[None]:
        from tdsim.exact.optimum import kernel_needed

        while (kernel := kernel_needed(snapshot.mdp)) and self._prepare(kernel):
            time.sleep(0.05)
            yield
        judge = self._judge_for(snapshot.experiment)
        if judge is not self.analysis.judge:
            self._publish(judge=judge, failure="", best_possible={}, arrows=None)
        yield
        if snapshot is not self._judged:
            self._judged = snapshot
            self._assess(judge, snapshot)
        for _ in range(len(self._inbox)):
            yield
            self._take_in()
        yield
        if judge is not self._lined:
            self._lined = judge
            self._publish(best_possible=judge.best_possible)
        while (snapshot.visits.size <= _SMALL or "greedy_value" in self._wanted) and self._series.value_a_policy():
            self._publish(measures=self._series.columns)
            yield

    def _receive(self, item: Samples | Forget | _Begin) -> None:
        self._inbox.append(Parked(item) if isinstance(item, Samples) else item)
        self.wake.set()

    def _publish(self, **parts: object) -> None:
        self.analysis = replace(self.analysis, **parts)  # type: ignore[arg-type]

    def _take_in(self, measuring: bool = True) -> None:
        try:
            item = self._inbox.popleft()
        except IndexError:  # `begin` has just emptied it
            return
        if isinstance(item, _Begin):
            self._series, self._judged, self._lined, self._verdict_of = Series(item.measures), None, None, None
            self.analysis = Analysis(measures=self._series.columns, by_steps=item.by_steps)
            self._generation = item.number
        elif isinstance(item, Forget):
            self._series.forget(item.after_steps)
        elif measuring:
            samples = item.fetch()
            self._series.add(self._judge_for(samples.experiment), samples)
        self._publish(measures=self._series.columns)

    def _judge_for(self, experiment: Experiment) -> "Judge":
        from tdsim.lab.judge import Judge, standard_of

        standard = standard_of(experiment)
        if standard not in self._judges:
            judge = Judge(experiment)
            _ = judge.reference, judge.best, judge.ranked, judge.optimal
            kept = list(self._judges.items())[-1 if experiment.world.size > _SMALL else -4 :]
            self._judges = dict([*kept, (standard, judge)])
        return self._judges[standard]

    def _assess(self, judge: "Judge", snapshot: Snapshot) -> None:
        from tdsim.lab.convergence import verdict
        from tdsim.lab.diagnosis import findings

        if snapshot.experiment is not self._verdict_of:
            self._verdict_of = snapshot.experiment
            self._publish(verdict=verdict(snapshot.experiment))
        budgeted = with_budget(snapshot.experiment, self._budget)
        judged, curves = int(np.count_nonzero(judge.ranked)), snapshot.curves.until(snapshot.episodes)
        self._publish(
            arrows=(judged - int(np.count_nonzero(judge.wrong_arrows(snapshot.q))), judged),
            findings=tuple(
                findings(judge, snapshot.q, snapshot.visits, curves, snapshot.episodes, snapshot.steps, budgeted)
            ),
        )


_NOTHING = Analysis()


def with_budget(experiment: Experiment, episodes: int) -> Experiment:
    """And nothing else changed, though the length of a linear decay would otherwise follow the budget."""
    if episodes == experiment.settings["episodes"]:
        return experiment
    budgeted = experiment.replace(episodes=episodes)
    moved = changed_settings(experiment, budgeted).keys() - {"episodes"}
    return budgeted.replace(**{name: experiment.settings[name] for name in moved})
