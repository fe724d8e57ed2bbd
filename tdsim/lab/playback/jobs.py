"""The long jobs of a player. Each gives its progress as it goes, and can be dropped."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

from tdsim.engine.agent import LAST_LENGTH, LENGTH, NO_LIMIT
from tdsim.lab.playback.commands import KeepPace
from tdsim.lab.run.breakpoints import Hit
from tdsim.lab.run.interventions import Forced
from tdsim.lab.run.record import Step
from tdsim.lab.run.run import Run
from tdsim.lab.run.searching import Search, hits_before
from tdsim.lab.run.simulation import Simulation


class Job:
    def __init__(
        self, title: str, begin: Callable[[], Search[Any]], deliver: Callable[[Any], None], moves: bool, began: float
    ) -> None:
        """`moves` says whether it takes the run elsewhere, or only looks at its past."""
        self.title, self.deliver, self.moves, self.began = title, deliver, moves, began
        self._begin = begin
        self.restart()

    def restart(self) -> None:
        self.search, self.progress = self._begin(), 0.0


class Arrival(NamedTuple):
    step: Step | None = None  # the record of the step that was reached
    hit: Hit | None = None


def explained_at(simulation: Simulation, steps: int, hit: Hit | None = None) -> Search[Arrival]:
    """Go to a step. Breakpoints are passed, except by a driven step that is made for the first time."""
    pinned = simulation.checkpoints.pinned
    if not steps or (pinned and not simulation.proved and steps == pinned.steps):  # its record is not known
        yield from simulation.seek(steps)
        return Arrival()
    yield from simulation.seek(steps - 1)
    driven = steps > simulation.furthest and isinstance(simulation.upcoming, Forced)
    with nullcontext() if driven else simulation.driver.unwatched():
        return Arrival(simulation.step(), next(iter(simulation.hits), hit))


def explained_stop(simulation: Simulation, steps: int, episodes: int) -> Search[Arrival]:
    """Go to this step or to the end of this episode, whichever comes first."""
    yield from simulation.seek(steps, episodes)
    return (yield from explained_at(simulation, simulation.steps))


def explained_end(simulation: Simulation, episode: int) -> Search[Arrival]:
    """Go to the end of this episode. If the run has not reached that yet, go to its furthest step."""
    return explained_stop(simulation, simulation.furthest, episode) if episode > 0 else explained_at(simulation, 0)


def explained_hit(run: Run) -> Search[Arrival | None]:
    """Go back to the latest earlier step that hit a breakpoint, if any did."""
    for hit in (yield from hits_before(run.simulation, run.breakpoints, run.steps - 1, 1)):
        return (yield from explained_at(run.simulation, hit.step, hit))
    return None


def kept_pace(simulation: Simulation, pace: KeepPace, last_step: Step | None) -> Search[Arrival]:
    """`last_step` is the record of the step that it is at, if that is known."""
    (steps, episodes, episode_steps), stop, cursor = pace.position, NO_LIMIT, simulation.driver.cursor
    if pace.by_episode:
        waits = simulation.episodes == episodes + 1 and not cursor[LENGTH] and cursor[LAST_LENGTH] <= episode_steps
        if not waits and (simulation.episodes != episodes or cursor[LENGTH] > episode_steps):
            yield from _go(simulation, NO_LIMIT if episodes else 0, episodes or NO_LIMIT)
        to_go = 0 if waits else episode_steps - int(simulation.driver.cursor[LENGTH])
        steps, stop = simulation.steps + to_go, episodes + 1
    if steps > simulation.steps:
        yield from _go(simulation, steps - 1, stop)
        last_step = simulation.step() if simulation.episodes < stop else None
    elif steps < simulation.steps:
        yield from simulation.seek(steps)
    if last_step and last_step.number == simulation.steps:
        return Arrival(last_step)
    return (yield from explained_at(simulation, simulation.steps)) if pace.explained else Arrival()


def _go(simulation: Simulation, steps: int, episodes: int) -> Search[None]:
    """Go to a step or an episode. New steps are made without the extra checkpoints that a seek leaves."""
    if simulation.steps < simulation.furthest or steps < simulation.steps or episodes <= simulation.episodes:
        yield from simulation.seek(steps, episodes)
    else:
        for _ in simulation.forward(steps, episodes):
            yield max(simulation.steps / steps, simulation.episodes / episodes)
