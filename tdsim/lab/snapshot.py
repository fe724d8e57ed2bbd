"""All that a viewer knows of a run."""

from dataclasses import dataclass
from functools import cached_property

from tdsim.exact.greedy import best_values
from tdsim.lab.experiment import Experiment
from tdsim.lab.history import Curves
from tdsim.lab.record import Step
from tdsim.lab.run import Run
from tdsim.worlds.dynamics import dynamics
from tdsim.worlds.mdp import Floats, Ints
from tdsim.worlds.moves import COMPASS, Move


@dataclass(frozen=True)
class Stride:
    """One step, as it looks on the map."""

    state: int
    made: Move
    reached: int  # before any goto
    next_state: int


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run at one moment. It shares nothing with the run that will change."""

    experiment: Experiment
    steps: int
    episodes: int
    state: int
    q: Floats
    visits: Ints
    curves: Curves
    trail: tuple[Stride, ...]  # the end of the episode under way, or of the one that the last step finished
    last_step: Step | None  # the record of the very last step, if one was made

    @cached_property
    def v(self) -> Floats:
        return best_values(self.q)


def snapshot_of(run: Run, last_step: Step | None = None) -> Snapshot:
    mdp, made, reached = dynamics(run.experiment.world)
    outcomes = run.driver.recent_outcomes
    # The numbers are given the array's own type, or NumPy would convert the whole array to theirs.
    pairs = [int(mdp.first.searchsorted(mdp.first.dtype.type(k), side="right")) - 1 for k in outcomes]
    trail = tuple(
        Stride(pair // mdp.offered.shape[1], COMPASS[made[k]], int(reached[k]), int(mdp.next_state[k]))
        for pair, k in zip(pairs, outcomes, strict=True)
    )
    if last_step is not None and last_step.number != run.steps:
        last_step = None
    return Snapshot(
        run.experiment,
        run.steps,
        run.episodes,
        run.state,
        run.q,
        run.visits,
        run.history.curves,
        trail,
        last_step,
    )
