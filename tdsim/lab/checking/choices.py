"""Tests an agent's choices by how often each is made, so that any valid way to draw them passes."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from tdsim.lab.checking.recording import Recording, record_run
from tdsim.lab.checking.report import Mistake

# Each is many standard deviations from what a correct agent does.
_LEAST_GREEDY, _ENOUGH_EXPLORED = 0.6, 40
_ENOUGH_TIES, _ONE_WAY = 60, 0.85
_FRESH_STARTS, _FRESH_STEPS = 5, 30


def of_exploring(recording: Recording) -> Mistake | None:
    choices, epsilon = list(_choices(recording)), recording.experiment.settings["epsilon"]
    explored = _explored(recording)
    told = f"With ε = {epsilon:g}, {explored:,} of its {len(choices):,} choices were not greedy. About "
    actions = len(recording.experiment.world.actions)
    told += f"{epsilon * len(choices) * (1 - 1 / actions):.0f} were expected."
    if not explored and not _explores_at_first(recording):
        advice = "First test rng.random() < settings.epsilon. If that is true, pick a random action."
        return Mistake("no-exploring", "It never explores", f"{told} {advice}")
    if explored > (1 - _LEAST_GREEDY) * len(choices):
        advice = "Check that the test of settings.epsilon is not reversed, and that it picks the highest value."
        return Mistake("not-greedy", "It rarely takes the greedy action", f"{told} {advice}")
    if explored >= _ENOUGH_EXPLORED and (never := set(range(actions)) - {action for action, _ in choices}):
        text = f"It never took action {min(never)}. Note that rng.integers(n) gives a number from 0 to n − 1."
        return Mistake("left-out", "Its exploration leaves out an action", text)
    return None


def of_ties(recording: Recording) -> Mistake | None:
    taken: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for action, best in _choices(recording):
        if len(best) > 1:
            taken[best][action] += 1
    ties, usual = sum(counts.total() for counts in taken.values()), sum(max(each.values()) for each in taken.values())
    if ties < _ENOUGH_TIES or usual < _ONE_WAY * ties:
        return None
    text = (
        f"When the best values were equal, it made the same choice {usual:,} times out of {ties:,}. np.argmax always "
        "gives the first best action. Pick one at random with rng.choice(np.flatnonzero(row == row.max()))."
    )
    return Mistake("ties", "It always breaks ties in the same way", text)


def _explored(recording: Recording) -> int:
    return sum(action not in best for action, best in _choices(recording))


def _explores_at_first(recording: Recording) -> bool:
    """An agent whose ε decays fast may have had no time to explore. So it is started again a few times with ε = 1."""
    agent = recording.experiment.agent
    assert agent is not None
    runs = (record_run("bandit", agent, _FRESH_STEPS, epsilon=1, seed=seed) for seed in range(_FRESH_STARTS))
    return any(map(_explored, runs))


def _choices(recording: Recording) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each action taken, and those that were greedy. An episode here is one step, so no update is still to come."""
    for step, table in zip(recording.steps, recording.tables, strict=False):
        assert step.action is not None
        row = table[step.state]
        yield step.action, tuple(np.flatnonzero(row == row.max()).tolist())
