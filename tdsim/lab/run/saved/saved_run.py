"""Writes a run to its file, and reads it back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tdsim.engine.agent import EPISODES, STEPS
from tdsim.engine.loop import FIGURES
from tdsim.errors import TdsimError
from tdsim.files import run_file
from tdsim.files.saving import SheetWriter
from tdsim.files.sheets import rows_as_csv
from tdsim.lab.experiment.experiment import MOST_LEARNERS, Experiment
from tdsim.lab.experiment.reading import from_texts
from tdsim.lab.run.checkpoints import Checkpoint, MadeChange
from tdsim.lab.run.drivers.driver import Compiling
from tdsim.lab.run.history import History, Stored
from tdsim.lab.run.interventions import Edited, Intervention, after_all, checked, in_force, made_by, moment_of
from tdsim.lab.run.samples import EarlierWorld
from tdsim.lab.run.saved.migration import upgraded
from tdsim.lab.run.saved.validation import MOST_STEPS, restore_if_sound
from tdsim.lab.run.simulation import Simulation, driver_for
from tdsim.lab.run.timeline import SavedRun, Timeline
from tdsim.worlds import checks

_KINDS: dict[str, Any] = {kind.__name__.lower(): kind for kind in get_args(Intervention)}


def refuse_user_agent(experiment: Experiment) -> None:
    if not experiment.abilities.can_be_saved:
        raise TdsimError(
            f"A run of {experiment.method.title} cannot be saved, since opening it would have to run code. "
            "Save the experiment, and load the agent again: the same seed gives the same run."
        )


def capture(simulation: Simulation) -> SavedRun:
    assert simulation.history is not None
    return SavedRun(
        simulation.origin,
        simulation.interventions,
        simulation.checkpoint(),
        simulation.furthest,
        simulation.history.store(),
        made=simulation.made,
    )


def resume(saved: SavedRun, compiled: Compiling, history: History) -> Simulation:
    simulation = Simulation(saved.origin, compiled, history.taking(saved.history))
    simulation.interventions, simulation.furthest, simulation.made = saved.interventions, saved.furthest, saved.made
    simulation.return_to(saved.now)
    simulation.checkpoints.pinned, simulation.proved = saved.now, not saved.now.steps
    return simulation


def write(path: Path, saved: SavedRun) -> None:
    refuse_user_agent(saved.origin)
    if not run_file.is_run_file(path):
        raise TdsimError(f"{path}: the name of a saved run must end in {run_file.SUFFIX}.")
    texts, done = pack(saved.origin, saved.interventions)
    random_state = {**saved.now.random_state, "state": saved.now.random_state["state"]["state"].tolist()}
    counts = {"furthest": saved.furthest, "episodes": saved.history.episodes, "width": saved.history.width}
    arrays = {f"state/{name}": array for name, array in saved.now.arrays.items()}
    arrays |= {f"measures/{name}": array for name, array in saved.measures.items()}
    facts = {**counts, "random": random_state, "interventions": done, "changes": _listed(saved.made)}
    arrays |= {f"visits/{each.place}": each.earlier.visits for each in saved.now.made if each.earlier}
    if saved.others:
        facts["others"] = [pack_timeline(timeline, step) for timeline, step in saved.others]
    run_file.write(path, run_file.Archive(facts, texts, {**arrays, "curves": saved.history.points}))


def read(path: Path) -> Experiment:
    """Return the experiment as it was when it was saved. A `Run` of it goes on from the saved step."""
    archive = run_file.read(path)
    try:
        saved = _unpacked(archive)
        _check(saved)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise run_file.damaged(path, error) from None
    return replace(saved.now.experiment, saved=saved)


def pack(
    origin: Experiment, interventions: Sequence[Intervention], sheet: SheetWriter = rows_as_csv
) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """Return the texts of the experiment's files by name, and the interventions as a list that JSON can hold."""
    texts, listed = origin.as_texts("experiment", sheet), []
    for place, each in enumerate(interventions):
        if isinstance(each, Edited):
            texts |= Experiment(each.world).as_texts(f"world-{place}", sheet)
        fields = {"steps": each.steps} if isinstance(each, Edited) else asdict(each)
        listed.append({"kind": type(each).__name__.lower(), **fields})
    return texts, listed


def unpack(
    texts: Mapping[str, str], listed: Sequence[Mapping[str, Any]], made: Sequence[MadeChange] = ()
) -> tuple[Experiment, tuple[Intervention, ...]]:
    """Return what `pack` was given. Each intervention is checked."""

    def experiment(stem: str) -> Experiment:
        return from_texts(texts[f"{stem}.toml"], f"{stem}.toml", texts.__getitem__)

    origin, interventions = experiment("experiment"), list[Intervention]()
    for place, fields in enumerate(map(dict, listed)):
        kind, fields["steps"] = _KINDS[fields.pop("kind")], checks.whole(("steps",), fields["steps"], 0, MOST_STEPS)
        each = kind(**fields, **({"world": experiment(f"world-{place}").world} if kind is Edited else {}))
        interventions.append(each)
    events = in_force(origin, interventions, made)
    return origin, tuple(checked(each, before) for each, before, _ in events if not isinstance(each, MadeChange))


def _listed(made: Sequence[MadeChange]) -> list[list[int]]:
    return [[each.place, each.steps, each.episodes] for each in made]


def _made_in(facts: Mapping[str, Any]) -> tuple[MadeChange, ...]:
    rows = ([checks.whole(("changes",), part, 0, MOST_STEPS) for part in row] for row in facts.get("changes", []))
    return tuple(MadeChange(place, steps, episodes) for place, steps, episodes in rows)


def pack_timeline(timeline: Timeline, step: int, sheet: SheetWriter = rows_as_csv) -> dict[str, Any]:
    """Return the timeline as data that JSON can hold. Its run is made again when it is opened."""
    texts, listed = pack(timeline.described_origin, timeline.interventions, sheet)
    return {
        "texts": texts,
        "interventions": listed,
        "changes": _listed(timeline.made),
        "length": timeline.length,
        "step": step,
    }


def unpack_timeline(packed: Mapping[str, Any]) -> tuple[Timeline, int]:
    origin, interventions = unpack(packed["texts"], packed["interventions"], made := _made_in(packed))
    length, step = (checks.whole((name,), packed[name], 0, MOST_STEPS) for name in ("length", "step"))
    _check_order(interventions, length)
    return Timeline.of_run(origin, interventions, length, made), step


def _check_order(interventions: Sequence[Intervention], length: int) -> None:
    moments = [(0, False), *map(moment_of, interventions), (length, True)]
    if moments != sorted(moments):
        raise ValueError("the interventions are out of order")


def _unpacked(archive: run_file.Archive) -> SavedRun:
    def folder(name: str) -> dict[str, Any]:
        return {key.partition("/")[2]: array for key, array in archive.arrays.items() if key.startswith(name + "/")}

    facts = archive.facts
    origin, interventions = unpack(archive.texts, facts["interventions"], made := _made_in(facts))
    state = upgraded(folder("state"), facts["format"])
    steps, episodes = state["cursor"][[STEPS, EPISODES]].tolist()
    past = made_by(interventions, steps)
    random_state = {**facts["random"], "state": {"state": np.array(facts["random"]["state"], np.uint64)}}
    visits, so_far = folder("visits"), list[MadeChange]()
    for each, before, _ in in_force(origin, past, (each for each in made if each.steps <= steps)):
        if isinstance(each, MadeChange):
            kept = visits.get(str(each.place))
            so_far.append(each if kept is None else replace(each, earlier=EarlierWorld(before, kept)))
    now = Checkpoint(after_all(origin, past, so_far), state, random_state, steps, episodes, len(past), tuple(so_far))
    history = Stored(facts["episodes"], facts["width"], archive.arrays["curves"])
    others = tuple(map(unpack_timeline, facts.get("others", [])[: MOST_LEARNERS - 1]))
    return SavedRun(origin, interventions, now, facts["furthest"], history, folder("measures"), others, made)


def _check_changes(saved: SavedRun) -> None:
    now, counts = saved.now, {"step": saved.now.steps, "episode": saved.now.episodes}
    due = [place for place, change in enumerate(saved.origin.changes) if change.after <= counts[change.clock]]
    if sorted(each.place for each in now.made) != due:
        raise ValueError("the changes that were made are not those of the experiment")
    like = now.arrays["visits"]
    kept = (each.earlier.visits for each in now.made if each.earlier)
    if any((visits.shape, visits.dtype) != (like.shape, like.dtype) for visits in kept):
        raise ValueError("the visits before a change do not fit the experiment")


def _check(saved: SavedRun) -> None:
    restore_if_sound(driver_for(saved.now.experiment), saved.now)
    _check_changes(saved)
    episodes, width, points = saved.history
    if not all(timeline.latest.world == saved.timeline.latest.world for timeline, _ in saved.others):
        raise ValueError("its learners are in different worlds")
    are_whole = all(type(count) is int for count in (saved.furthest, episodes, width))
    if not are_whole or width not in (2**power for power in range(60)):
        raise ValueError("a count is not a whole number, or the curves' width is no power of two")
    _check_order(saved.interventions, saved.furthest)
    if not max(saved.now.steps, episodes) <= saved.furthest < MOST_STEPS:
        raise ValueError("the counts of steps are out of order")
    shape = 1 if width == 1 else 3, len(FIGURES), -(-episodes // width)
    if points.dtype != np.float64 or points.shape != shape or episodes < saved.now.episodes or np.isnan(points).any():
        raise ValueError("the curves do not fit the count of episodes")
    if any(curve.dtype.kind not in "fi" for curve in saved.measures.values()):
        raise ValueError("a curve is not of numbers")
