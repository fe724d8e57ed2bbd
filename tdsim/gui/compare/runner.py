"""Starts a study and works out its statistics, on a thread, so that neither holds the window up."""

import threading
import time
from typing import TYPE_CHECKING, NamedTuple

from tdsim.lab.comparing.table import Plan
from tdsim.lab.experiment import Experiment
from tdsim.worlds.mdp import Floats

if TYPE_CHECKING:  # these need SciPy
    from tdsim.lab.comparing.result import Comparison, Curve, Sensitivity
    from tdsim.lab.comparing.study import Study
    from tdsim.lab.comparing.summary import Summary

_POINTS, _REST = 100, 0.1


class Question(NamedTuple):
    measure: str
    over: str
    against: tuple[str, ...] = ()  # the varied settings of a sensitivity plot


class Digest(NamedTuple):
    """All that is shown of a comparison at one moment."""

    result: "Comparison"
    question: Question
    done: int
    curves: "list[Curve]"
    scores: list[Floats]
    summary: "Summary"
    sensitivity: "list[Sensitivity]"


def digest_of(result: "Comparison", question: Question) -> Digest:
    measure, over, against = question
    if measure not in result.arms[0].task.measures:
        measure = result.plan.measures[0]
    against = against if set(against) <= result.plan.vary.keys() else ()
    return Digest(
        result,
        Question(measure, over, against),
        sum(int(arm.finished.sum()) for arm in result.arms),
        [arm.curve(measure, _POINTS) for arm in result.arms],
        [arm.scores(measure, over) for arm in result.arms],
        result.summary(measure, over),
        result.sensitivity(*against, measure=measure, over=over) if against else [],
    )


class Runner:
    def __init__(self, experiment: Experiment, plan: Plan, question: Question) -> None:
        self.experiment, self.plan = experiment, plan
        self.study: Study | None = None
        self.digest: Digest | None = None
        self.error: Exception | None = None
        self.running = True
        self._question, self._answered = question, (question, -1)
        self._wake, self._cancelled, self._closed = threading.Event(), False, False
        self._thread = threading.Thread(target=self._work, name="tdsim-comparison", daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        return self.error is not None or (not self.running and self._answered[0] == self._question)

    def ask(self, question: Question) -> None:
        self._question = question
        self._wake.set()

    def cancel(self) -> None:
        self._cancelled = True
        if self.study:
            self.study.cancel()

    def close(self, seconds: float = 0) -> None:
        self._closed = True
        self.cancel()
        self._wake.set()
        self._thread.join(seconds)

    def _work(self) -> None:
        try:
            from tdsim.lab.comparing.study import Study

            self.study = study = Study(self.experiment, self.plan)
            if self._cancelled:
                study.cancel()
            study.start()
            while not self._closed:
                ended, began = study.wait(0), time.perf_counter()
                if (asked := (self._question, study.done)) != self._answered:
                    self.digest, self._answered = digest_of(study.result, asked[0]), asked
                if study.error:
                    raise study.error
                self.running = not ended
                if ended:
                    self._wake.wait()
                    self._wake.clear()
                else:
                    study.wait(max(_REST, 5 * (time.perf_counter() - began)))
        except Exception as error:
            self.error, self.running = error, False
