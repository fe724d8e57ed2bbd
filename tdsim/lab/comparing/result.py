"""What a comparison has found. It can be read, from any thread, while runs are still coming in."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.files.tidy_csv import deliver
from tdsim.lab.comparing.arm import Arm
from tdsim.lab.comparing.arms import labels_for
from tdsim.lab.comparing.csv_tables import TABLES
from tdsim.lab.comparing.statistics import Estimate, estimate
from tdsim.lab.comparing.summary import Summary, summarize
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.experiment.measures import MEASURES
from tdsim.lab.experiment.plan import Plan
from tdsim.lab.wording import counted
from tdsim.worlds import checks
from tdsim.worlds.mdp import Floats, Ints


class Sensitivity(NamedTuple):
    """Scores against one varied setting, or two. Each array has an axis for each, along `plan.vary`'s values."""

    label: str
    mean: Floats
    margin: Floats
    arms: Ints  # places in `Comparison.arms`


class Comparison:
    """Wherever a measure or a stretch may be left out, it is the plan's."""

    def __init__(self, experiment: Experiment, plan: Plan, arms: Sequence[Arm], places: Ints) -> None:
        self.experiment, self.plan, self.arms, self._places = experiment, plan, list(arms), places

    def __repr__(self) -> str:
        return str(self.summary())

    @property
    def axis(self) -> str:
        return "step" if self.plan.steps else "episode"

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(arm.values(name).nbytes for arm in self.arms for name in arm.task.measures)

    @property
    def problems(self) -> list[str]:
        """A sentence for each arm with runs that failed."""
        return [
            f"{arm.label}: {len(arm.failures):,} of {counted(len(arm.seeds), 'run')} failed, which its figures "
            f"leave out. Seed {min(arm.failures)}: {arm.failures[min(arm.failures)]}"
            for arm in self.arms
            if arm.failures
        ]

    def summary(self, measure: str = "", over: str = "") -> Summary:
        measure, over = measure or self.plan.measures[0], over or self.plan.over
        scores = {arm.label: arm.scores(measure, over) for arm in self.arms}
        failed = {arm.label: len(arm.failures) for arm in self.arms}
        return summarize(measure, "end" if MEASURES[measure].is_running_total else over, scores, failed)

    def to_csv(self, path: str | os.PathLike[str] | None = None, table: str = "runs") -> str:
        """The "runs", the mean "curves" or the "summary", as tidy CSV. With a path, it is also written there."""
        return deliver(TABLES[checks.choice(("table",), table, TABLES)](self), path)

    def sensitivity(self, *settings: str, measure: str = "", over: str = "") -> list[Sensitivity]:
        """A line against one varied setting, or a heatmap against two, for each combination of all else."""
        plan, varied = self.plan, list(self.plan.vary)
        if not settings or len(set(settings)) < len(settings) or not set(settings) <= set(varied):
            raise TdsimError(f"Name one or two of the settings that were varied: {', '.join(varied) or 'none were'}.")
        axes = [1 + varied.index(name) for name in settings]
        places = np.moveaxis(self._places, axes, range(-len(axes), 0))
        sheets = {places[at].tobytes(): (at[0], places[at]) for at in np.ndindex(places.shape[: -len(axes)])}.values()
        others: list[dict[str, Any]] = [
            {name: value for name, value in self.arms[sheet.flat[0]].settings.items() if name not in settings}
            for _, sheet in sheets
        ]
        labels = labels_for([(plan.arms or [{}])[arm] for arm, _ in sheets], others, plan, self.experiment)
        found: list[Estimate] = [
            estimate(arm.scores(measure or plan.measures[0], over or plan.over)) for arm in self.arms
        ]
        mean, margin = np.array(found).T
        return [
            Sensitivity(label, mean[sheet], margin[sheet], sheet)
            for label, (_, sheet) in zip(labels, sheets, strict=True)
        ]
