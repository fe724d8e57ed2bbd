"""One path, several learners: what each would make of the very same episode."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tdsim.engine.agent import NO_ACTION, Transition
from tdsim.errors import TdsimError
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.run.drivers.step_loop import StepLoopDriver
from tdsim.lab.run.record import Step
from tdsim.lab.run.searching import Search, latest_episode
from tdsim.lab.run.simulation import Simulation
from tdsim.lab.run.tables import action_values
from tdsim.worlds.mdp import Flags, Floats

LONGEST = 200


class Terms(NamedTuple):
    alpha: float
    n: int
    afresh: bool  # whether to begin from zeros, rather than from the run's table as it stood


class Lesson(NamedTuple):
    """What one learner made of the path."""

    title: str
    q: Floats
    changed: Flags


class Contrast(NamedTuple):
    experiment: Experiment
    path: list[Step]
    length: int  # of the whole episode
    lessons: list[Lesson]


def contrast(simulation: Simulation, terms: Terms) -> Search[Contrast]:
    """Of the episode under way or just finished. All but Monte Carlo are SARSA, so they differ in nothing else."""
    experiment = simulation.driver.experiment
    if not experiment.abilities.acts or not simulation.steps:
        raise TdsimError("There is no path yet.")
    before, path, length = yield from latest_episode(simulation, LONGEST)
    jumps = [place for place in range(1, len(path)) if path[place].state != path[place - 1].next_state]
    path = path[max(jumps, default=0) :]  # what came before the agent was moved does not lead here
    mdp = simulation.driver.mdp
    first = action_values(experiment, mdp, before)
    first = np.where(mdp.available, 0 if terms.afresh else np.nan_to_num(first, neginf=0), -np.inf)
    learners: dict[str, dict[str, object]] = {
        "One step": {},
        f"{terms.n} steps": {"n": terms.n},
        "Monte Carlo": {"method": "incremental-mc"},
        "Forward replay": {"replay": len(path), "replay_order": "forward"},
        "Backward replay": {"replay": len(path), "replay_order": "backward"},
    }
    lessons = list[Lesson]()
    for title, own in learners.items():
        learner = StepLoopDriver(
            Experiment(experiment.world).replace(**{"method": "sarsa", "alpha": terms.alpha, **own})
        )
        learner.values[:] = first
        for transition in _transitions(path, first):
            learner.learn_from(transition)
            yield len(lessons) / len(learners)
        lessons.append(Lesson(title, learner.q, learner.values != first))
    return Contrast(experiment, path, length, lessons)


def _transitions(path: Sequence[Step], q: Floats) -> Iterator[Transition]:
    """A path that has not ended counts as cut off, with a greedy action to follow."""
    for step, following in zip(path, [*path[1:], None], strict=True):
        assert step.state is not None and step.action is not None and step.next_state is not None
        then = following.action if following else NO_ACTION if step.terminated else int(q[step.next_state].argmax())
        assert then is not None
        stops = following is None and not step.terminated
        yield Transition(step.state, step.action, step.reward, step.next_state, then, step.terminated, stops)
