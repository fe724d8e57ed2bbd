"""Results as tidy CSV: a row for each observation, a column for each variable, and numbers in full."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from tdsim.engine.loop import CUT_OFF, DURATION, RETURN
from tdsim.errors import TdsimError
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.run.history import Curves
from tdsim.lab.run.record import Step, Update
from tdsim.lab.run.simulation import Simulation
from tdsim.worlds import checks
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Floats, Ints
from tdsim.worlds.world import World

if TYPE_CHECKING:
    from tdsim.lab.comparing.result import Arm, Comparison

MOST_ROWS, MOST_STEPS = 10_000_000, 100_000
_FORMULA = re.compile(r"(?!-[\d.]+\Z)(\s*[=+@-]|[\t\r])")


class Learned(Protocol):
    """A run, or a snapshot of one."""

    @property
    def experiment(self) -> Experiment: ...

    @property
    def q(self) -> Floats: ...

    @property
    def v(self) -> Floats: ...

    @property
    def visits(self) -> Ints: ...


def q_csv(run: Learned) -> str:
    """A row for each action on offer. A grid's states also have their row and column."""
    world, q = run.experiment.world, run.q
    states, actions = np.nonzero(run.experiment.mdp.available)
    names = [_text(world.name_of(state)) for state in range(world.size)]
    columns: dict[str, Any] = {"state": [names[state] for state in states.tolist()]}
    if isinstance(world, Grid):
        columns["row"], columns["column"] = (each.tolist() for each in np.divmod(states, world.shape[1]))
    labels = list(map(_text, world.actions))
    columns["action"] = [labels[action] for action in actions.tolist()]
    columns |= {"q": _cells(q[states, actions]), "v": _cells(run.v[states])}
    columns["visits"] = run.visits[states, actions].tolist()
    return _csv(list(columns), zip(*columns.values(), strict=True))


def episodes_csv(curves: Curves) -> str:
    """A row for each episode. Where a long run's have been merged, the headings say so."""
    first = np.arange(curves.total.shape[1]) * curves.width + 1
    cut_off = curves.total[CUT_OFF].round().astype(int)
    if curves.width == 1:
        lengths = curves.total[DURATION].astype(int)
        columns = {"episode": first, "return": curves.total[RETURN], "length": lengths, "cut_off": cut_off}
    else:
        columns = {"first_episode": first, "last_episode": first + curves.width - 1}
        for name, figure in (("return", RETURN), ("length", DURATION)):
            columns[f"mean_{name}"] = curves.total[figure] / curves.width
            columns |= {f"least_{name}": curves.least[figure], f"greatest_{name}": curves.greatest[figure]}
        columns["episodes_cut_off"] = cut_off
    return _csv(list(columns), zip(*(column.tolist() for column in columns.values()), strict=True))


def stretch_of(simulation: Simulation, first: int, last: int) -> Iterator[Step]:
    """The records of these steps, counted from 1. They are made on a copy, so the run may go on meanwhile."""
    first = checks.whole(("first",), first, 1, 10**18)
    last = checks.whole(("last",), last, first, first + MOST_STEPS - 1)
    fork = simulation.fork()

    def steps() -> Iterator[Step]:
        for _ in fork.seek(first - 1):
            pass
        while fork.steps < last:
            yield fork.step()

    return steps()


def steps_csv(steps: Iterable[Step], world: World) -> str:
    """A row for each update, and one for a step that made none."""

    def place(state: int | None, action: int | None) -> tuple[object, object]:
        named = None if state is None else world.name_of(state), None if action is None else world.actions[action]
        return _text(named[0]), _text(named[1])

    def rows() -> Iterator[tuple[object, ...]]:
        for step in steps:
            moved = *place(step.state, step.action), step.reason, step.reward, *place(step.next_state, step.next_action)
            move = step.number, *moved, int(step.terminated), int(step.truncated)
            for each in step.updates:
                yield *move, each.kind, *place(each.state, each.action), each.old, *_terms(each), each.new
            if not step.updates:
                yield *move, *[None] * 7

    move = "step state action reason reward next_state next_action terminated truncated"
    return _csv(f"{move} update updated_state updated_action old target alpha new".split(), rows())


def check_size(result: "Comparison") -> None:
    """Whether `comparison_csv` will take it, which is known before any run."""
    if (rows := sum(len(arm.seeds) * arm.task.points("return") for arm in result.arms)) > MOST_ROWS:
        raise TdsimError(f"These runs make {rows:,} rows of CSV, and the limit is {MOST_ROWS:,}. Save the curves.")


def comparison_csv(result: "Comparison") -> str:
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
                yield from zip(*map(repeat, (*named, arm.seeds[row])), x.tolist(), *_cells(table), strict=False)

    return _csv(["arm", *_varied(result), "seed", result.axis, *measures], rows())


def curves_csv(result: "Comparison") -> str:
    """A row for each point of each mean curve, with its 95% band."""

    def rows() -> Iterator[tuple[object, ...]]:
        for arm, named in _named(result):
            for name in result.plan.measures:
                x, mean, margin, runs = arm.curve(name)
                band = _cells(np.array([mean, mean - margin, mean + margin]))
                yield from zip(*map(repeat, (*named, name, runs)), x.tolist(), *band, strict=False)

    return _csv(["arm", *_varied(result), "measure", "runs", result.axis, "mean", "low", "high"], rows())


def summary_csv(result: "Comparison") -> str:
    """A row for each arm and measure."""
    rows = (
        (*named, name, row.runs, *_cells(np.array([*row.score, *(row.difference or [np.nan] * 2)])), row.verdict)
        for name in result.plan.measures
        for (_, named), row in zip(_named(result), result.summary(name).rows, strict=True)
    )
    figures = ["mean", "margin", "difference", "difference_margin"]
    return _csv(["arm", *_varied(result), "measure", "runs", *figures, "verdict"], rows)


def _terms(update: Update) -> tuple[float | None, float | None]:
    """Those of a user's agent are not known."""
    return (None, None) if np.isnan(update.alpha) else (update.target, update.alpha)


def _varied(result: "Comparison") -> list[str]:
    return list(dict.fromkeys(name for arm in result.arms for name in arm.settings))


def _named(result: "Comparison") -> Iterator[tuple["Arm", list[object]]]:
    varied = _varied(result)
    for arm in result.arms:
        in_force = {**arm.experiment.adjustable, **arm.settings}
        if agent := arm.experiment.agent:
            in_force["agent"] = agent.title
        yield arm, [_text(arm.label), *(_text(in_force.get(name)) for name in varied)]


def _text(name: object) -> object:
    """An apostrophe keeps a spreadsheet from taking a name for a formula."""
    return f"'{name}" if isinstance(name, str) and _FORMULA.match(name) else name


def _cells(values: Floats) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _csv(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows(rows)
    return text.getvalue()
