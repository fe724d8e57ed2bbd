"""Why isn't it learning? Findings in plain words, of which a healthy run has none."""

from functools import lru_cache

import numpy as np

from tdsim.lab.analysis.evaluator import Evaluator
from tdsim.lab.analysis.findings.case import Case, Finding
from tdsim.lab.analysis.findings.of_episodes import of_episodes
from tdsim.lab.analysis.findings.of_table import of_table
from tdsim.lab.analysis.findings.of_world import of_world
from tdsim.lab.analysis.findings.survey import Survey
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.run.history import Curves
from tdsim.lab.run.run import Run
from tdsim.worlds.mdp import Floats, Ints

__all__ = ["Finding", "diagnose", "findings"]

_PATIENCE = 500  # episodes before a table is judged, unless the budget is less
_LARGE = 3000  # states, from which judging a table takes too long to do at every call


class _Doctor:
    """Remembers what it has found out about one judge's world."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.survey = Survey(evaluator)
        self._of_world = of_world(self.survey)
        self._last: tuple[Experiment, range, list[Finding]] | None = None

    def examine(self, case: Case) -> list[Finding]:
        if self._of_world or not case.experiment.abilities.acts:
            return list(self._of_world)
        found, large = list(of_episodes(case)), len(case.q) >= _LARGE
        explained = found and (large or found[0].kind == "no-reward" or case.experiment.method.aim == "evaluation")
        if explained or case.episodes < min(case.budget, _PATIENCE):
            return found
        if not large:
            causes = of_table(case)
            return causes if causes and causes[0].kind == "farming" else causes + found  # a farmer is always cut off
        last = self._last
        if last is None or last[0] is not case.experiment or case.episodes not in last[1]:
            until = case.episodes * 5 // 4 + 1
            until = min(until, case.budget) if case.episodes < case.budget else until
            last = self._last = case.experiment, range(case.episodes, until), of_table(case)
        return list(last[2])


_doctor_of = lru_cache(maxsize=2)(_Doctor)


def findings(
    evaluator: Evaluator,
    q: Floats,
    visits: Ints,
    curves: Curves,
    episodes: int,
    steps: int,
    experiment: Experiment | None = None,
) -> list[Finding]:
    """The weightiest first. Give the `experiment` in force if the judge was made for one with other settings."""
    with np.errstate(all="ignore"):
        doctor = _doctor_of(evaluator)
        return doctor.examine(
            Case(experiment or evaluator.experiment, doctor.survey, q, visits, curves, episodes, steps)
        )


def diagnose(run: Run) -> list[Finding]:
    """What keeps this run from learning, as it now stands."""
    return findings(Evaluator(run.experiment), run.q, run.visits, run.history.curves, run.episodes, run.steps)
