"""A comparison as CSV."""

from collections.abc import Iterator
from itertools import repeat
from typing import Protocol

import numpy as np

from tdsim.errors import TdsimError
from tdsim.files.tidy_csv import cells_of, csv_text, safe_text
from tdsim.lab.comparing.arm import Arm
from tdsim.lab.comparing.summary import Summary
from tdsim.lab.experiment.plan import Plan

MOST_ROWS = 10_000_000


class Results(Protocol):
    plan: Plan
    arms: list[Arm]

    @property
    def axis(self) -> str: ...

    def summary(self, measure: str) -> Summary: ...


def check_size(result: Results) -> None:
    """Whether `comparison_csv` will take it, which is known before any run."""
    if (rows := sum(len(arm.seeds) * arm.task.points("return") for arm in result.arms)) > MOST_ROWS:
        raise TdsimError(f"These runs make {rows:,} rows of CSV, and the limit is {MOST_ROWS:,}. Save the curves.")


def comparison_csv(result: Results) -> str:
    """A row for each point of each finished run. A measure is blank where it was not taken."""
    check_size(result)
    measures = result.arms[0].task.measures

    def rows() -> Iterator[tuple[object, ...]]:
        for arm, named in _named(result):
            x = arm.task.moments("return")
            places = [x.searchsorted(arm.task.moments(name)) for name in measures]
            for row in np.flatnonzero(arm.finished).tolist():
                table = np.full((len(measures), len(x)), np.nan)
                for column, name in enumerate(measures):
                    table[column, places[column]] = arm.values(name)[row]
                yield from zip(*map(repeat, (*named, arm.seeds[row])), x.tolist(), *cells_of(table), strict=False)

    return csv_text(["arm", *_varied(result), "seed", result.axis, *measures], rows())


def curves_csv(result: Results) -> str:
    """A row for each point of each mean curve, with its 95% band."""

    def rows() -> Iterator[tuple[object, ...]]:
        for arm, named in _named(result):
            for name in result.plan.measures:
                x, mean, margin, runs = arm.curve(name)
                band = cells_of(np.array([mean, mean - margin, mean + margin]))
                yield from zip(*map(repeat, (*named, name, runs)), x.tolist(), *band, strict=False)

    return csv_text(["arm", *_varied(result), "measure", "runs", result.axis, "mean", "low", "high"], rows())


def summary_csv(result: Results) -> str:
    """A row for each arm and measure."""
    rows = (
        (*named, name, row.runs, *cells_of(np.array([*row.score, *(row.difference or [np.nan] * 2)])), row.verdict)
        for name in result.plan.measures
        for (_, named), row in zip(_named(result), result.summary(name).rows, strict=True)
    )
    figures = ["mean", "margin", "difference", "difference_margin"]
    return csv_text(["arm", *_varied(result), "measure", "runs", *figures, "verdict"], rows)


def _varied(result: Results) -> list[str]:
    return list(dict.fromkeys(name for arm in result.arms for name in arm.settings))


def _named(result: Results) -> Iterator[tuple[Arm, list[object]]]:
    varied = _varied(result)
    for arm in result.arms:
        in_force = {**arm.experiment.adjustable, **arm.settings}
        if agent := arm.experiment.agent:
            in_force["agent"] = agent.title
        yield arm, [safe_text(arm.label), *(safe_text(in_force.get(name)) for name in varied)]


TABLES = {"runs": comparison_csv, "curves": curves_csv, "summary": summary_csv}
