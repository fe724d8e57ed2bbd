"""Compares a run with the exact answer as it goes, on a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tdsim.cancelling import check_cancelled
from tdsim.engine.compiling.kernel import Kernel
from tdsim.errors import TdsimError
from tdsim.lab.background import Background
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.playback.series import COSTLY, Batch, Share, columns_of
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.timeline import with_budget
from tdsim.lab.solutions.policies import standard_of
from tdsim.worlds.mdp import Floats

if TYPE_CHECKING:  # these need SciPy, which is left for the analyst's own thread to import
    from tdsim.lab.analysis.convergence import Verdict
    from tdsim.lab.analysis.diagnosis import Finding
    from tdsim.lab.analysis.evaluator import Evaluator
    from tdsim.lab.solutions.optimal import Answer

_SMALL = 2000  # with at most this many pairs, the selected learner's greedy policy is valued even if no plot shows it
_REST_SECONDS = 0.25  # the shortest time between two analyses of a playing run
_PUBLISH_SECONDS = 0.1
_VALUING = threading.Lock()  # learners take turns: this work is many short calls, which threads slow down threefold


@dataclass(frozen=True, eq=False)
class Analysis:
    """What is known so far about a run. Its parts arrive one by one."""

    evaluator: "Evaluator | None" = None  # its `best` and `reference` are ready
    failure: str = ""  # why there is none
    best_possible: Mapping[str, float] = field(default_factory=dict)
    verdict: "Verdict | None" = None
    findings: "tuple[Finding, ...]" = ()
    arrows: tuple[int, int] | None = None  # the number of optimal arrows, and the number of all arrows
    measures: Mapping[str, Floats] = field(default_factory=dict)  # with the "steps" and "episodes" of each sample
    by_steps: bool = False  # whether samples go by steps, since episodes never stop

    def solutions_for(self, snapshot: Snapshot | None) -> "tuple[Answer, Answer] | None":
        """The reference and the optimum, unless they are those of another world."""
        evaluator = self.evaluator
        if (
            evaluator is None
            or snapshot is None
            or evaluator.experiment.world_in_force != snapshot.experiment.world_in_force
        ):
            return None
        return evaluator.reference, evaluator.best


class Subject(NamedTuple):
    """What is analysed."""

    snapshot: Snapshot
    shares: tuple[Share, ...]
    by_steps: bool
    budget: int
    selected: bool = True  # only the selected learner gets a verdict and findings

    def is_like(self, other: "Subject | None") -> bool:
        return other is not None and self.snapshot is other.snapshot and self[3:] == other[3:]


class LiveAnalysis:
    """Its owner calls `update` often. `wait_for_kernel` returns when the solver's compiled code is ready."""

    def __init__(self, wait_for_kernel: Callable[[Kernel], object]) -> None:
        self.analysis = Analysis()
        self._wait_for_kernel = wait_for_kernel
        self._background = Background[tuple[int, Analysis]]("analyst")
        self._run_number = 0
        self._subject: Subject | None = None  # of the latest work
        self._values_policies = False  # whether a plot shows the value of the greedy policy
        self._rest_until = 0.0
        # Only the analyst's own thread uses these.
        self._evaluators: dict[object, Evaluator] = {}
        self._verdict: tuple[Experiment, Verdict] | None = None

    def is_done_with(self, subject: Subject | None) -> bool:
        return subject is None or (subject.is_like(self._subject) and not self._background.busy)

    def start_over(self) -> None:
        """Forget the analysis, because another run has begun."""
        self.analysis, self._run_number = Analysis(), self._run_number + 1

    def want(self, measures: Iterable[str]) -> None:
        self._values_policies, self._subject = COSTLY in measures, None

    def update(self, subject: Subject | None, may_rest: bool = False) -> None:
        """Take what has been found, and start on the subject if it is new.

        The analysis shares Python's lock with the window and a core with the run. So it mostly rests while that plays.
        """
        if (found := self._background.take()) and found[0] == self._run_number:
            self.analysis = found[1]
        if subject is None or subject.is_like(self._subject):
            return
        experiment, before = subject.snapshot.experiment, self._subject and self._subject.snapshot.experiment
        outdated = before is None or (before is not experiment and standard_of(before) != standard_of(experiment))
        if outdated or not (self._background.busy or (may_rest and time.perf_counter() < self._rest_until)):
            self._subject = subject
            self._background.start(partial(self._work, self._run_number, self.analysis, subject))

    def close(self, seconds: float = 0.0) -> None:
        self._background.close(seconds)

    def _work(self, run_number: int, analysis: Analysis, subject: Subject) -> Iterator[tuple[int, Analysis]]:
        began = time.perf_counter()
        try:
            for parts in self._parts(subject, analysis.evaluator):
                yield run_number, (analysis := replace(analysis, **parts))  # type: ignore[arg-type]
        except TdsimError as error:
            for share in subject.shares:
                share.batch.measure(None)
            yield run_number, replace(analysis, evaluator=None, failure=str(error))
        self._rest_until = time.perf_counter() + max(_REST_SECONDS, 4 * (time.perf_counter() - began))

    def _parts(self, subject: Subject, known: "Evaluator | None") -> Iterator[dict[str, object]]:
        snapshot, shares = subject.snapshot, subject.shares
        yield {"measures": columns_of(shares), "by_steps": subject.by_steps}
        evaluator = self._evaluator_for(snapshot.experiment)
        if evaluator is not known:
            yield {"evaluator": evaluator, "failure": "", "best_possible": {}, "arrows": None}
        if subject.selected:
            yield self._assessment(evaluator, subject)
        yield from _for_each_batch(shares, self._measure)
        yield {"best_possible": evaluator.best_possible}
        if self._values_policies or (subject.selected and snapshot.visits.size <= _SMALL):
            yield from _for_each_batch(shares, _value_policies)

    def _measure(self, batch: Batch) -> None:
        if batch.unmeasured:
            batch.measure(self._evaluator_for(batch.unmeasured.experiment))

    def _evaluator_for(self, experiment: Experiment) -> "Evaluator":
        from tdsim.exact.optimum import kernel_needed
        from tdsim.lab.analysis.evaluator import Evaluator

        standard = standard_of(experiment)
        if standard not in self._evaluators:
            if kernel := kernel_needed(experiment.mdp):
                self._wait_for_kernel(kernel)
            evaluator = Evaluator(experiment)
            _ = evaluator.reference, evaluator.best, evaluator.ranked, evaluator.optimal
            kept = list(self._evaluators.items())[-1 if experiment.world.size > _SMALL else -4 :]
            self._evaluators = dict([*kept, (standard, evaluator)])
        return self._evaluators[standard]

    def _assessment(self, evaluator: "Evaluator", subject: Subject) -> dict[str, object]:
        from tdsim.lab.analysis.convergence import verdict
        from tdsim.lab.analysis.diagnosis import Finding, findings, last_edit

        snapshot = subject.snapshot
        if self._verdict is None or self._verdict[0] is not snapshot.experiment:
            self._verdict = snapshot.experiment, verdict(snapshot.experiment)
        budgeted = with_budget(snapshot.experiment, snapshot.episodes if snapshot.finished else subject.budget)
        judged, curves = int(np.count_nonzero(evaluator.ranked)), snapshot.curves.until(snapshot.episodes)
        state = snapshot.q, snapshot.visits, curves, snapshot.episodes, snapshot.steps
        edited_at = last_edit(snapshot.interventions, snapshot.made, snapshot.steps)
        found = findings(evaluator, *state, budgeted, edited_at, snapshot.preferences)
        kinds = {each.kind for each in found}
        mistakes = snapshot.examination.mistakes if snapshot.examination else ()
        return {
            "verdict": self._verdict[1],
            "arrows": (judged - int(np.count_nonzero(evaluator.wrong_arrows(snapshot.ranked))), judged),
            "findings": (*(Finding(*each) for each in mistakes if each[0] not in kinds), *found),
        }


def _value_policies(batch: Batch) -> None:
    with _VALUING:
        check_cancelled()
        batch.value_policies()


def _for_each_batch(shares: tuple[Share, ...], work: Callable[[Batch], None]) -> Iterator[dict[str, object]]:
    """Gives the measures so far, now and then and at the end."""
    published = time.perf_counter()
    for share in shares:
        work(share.batch)
        check_cancelled()
        if time.perf_counter() - published > _PUBLISH_SECONDS:
            yield {"measures": columns_of(shares)}
            published = time.perf_counter()
    yield {"measures": columns_of(shares)}
