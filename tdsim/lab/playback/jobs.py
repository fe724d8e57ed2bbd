"""The long jobs of a player. Each gives its progress as it goes, and can be dropped."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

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
    if not steps or (pinned and not simulation.proved and steps == pinned.steps):  # how that was reached is not known
        yield from simulation.seek(steps)
        return Arrival()
    yield from simulation.seek(steps - 1)
    driven = steps > simulation.furthest and isinstance(simulation.upcoming, Forced)
    with nullcontext() if driven else simulation.driver.unwatched():
        return Arrival(simulation.step(), next(iter(simulation.hits), hit))


def explained_stop(simulation: Simulation, steps: int, episodes: int) -> Search[Arrival]:
    """Go to the first of these that is reached."""
    yield from simulation.seek(steps, episodes)
    return (yield from explained_at(simulation, simulation.steps))


def explained_end(simulation: Simulation, episode: int) -> Search[Arrival]:
    """Go to where so many episodes have stopped, or as near to that as the run has yet been."""
    return explained_stop(simulation, simulation.furthest, episode) if episode > 0 else explained_at(simulation, 0)


def explained_hit(run: Run) -> Search[Arrival | None]:
    """Go back to the latest earlier step that hit a breakpoint, if any did."""
    for hit in (yield from hits_before(run.simulation, run.breakpoints, run.steps - 1, 1)):
        return (yield from explained_at(run.simulation, hit.step, hit))
    return None
