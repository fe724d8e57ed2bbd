"""Learners that wait for more than one reward: n-step returns and Monte Carlo."""

from typing import NamedTuple

from tdsim.engine.agent import EPISODES, HALTED, NEEDS_ROOM, PATH, Agent, Target, Transition
from tdsim.engine.compiling.parts import part, whole
from tdsim.engine.update import column_of, look_ahead, update
from tdsim.worlds.mdp import Flags, Floats, Indices, Ints

# The columns of `Path.sums`: a step's reward, the discounted sum from there on, and the discount after that.
REWARD, SUM, WEIGHT = range(3)


@part
class Path(NamedTuple):
    """The steps of this episode that still wait for their update, in a ring of at most `most`."""

    most: int
    extent: Ints  # the oldest one's row, and how many there are
    pairs: Indices  # (room, 2): state and action
    sums: Floats  # (room, 3)

    def row_of(self, place: int) -> int:
        row: int = self.extent[0] + place
        return row - self.most if row >= self.most else row

    def push(self, agent: Agent, step: Transition) -> int:
        """Add a step, and say how many wait."""
        row = self.row_of(self.extent[1])
        self.pairs[row, 0], self.pairs[row, 1], self.sums[row, REWARD] = step.state, step.action, step.reward
        self.extent[1] += 1
        if self.extent[1] == len(self.pairs) < self.most and not (step.terminated or step.truncated):
            agent.cursor[HALTED] |= NEEDS_ROOM
        return int(self.extent[1])

    def add_up(self, discount: float) -> None:
        total, weight = 0.0, 1.0
        for place in range(self.extent[1] - 1, -1, -1):
            row = self.row_of(place)
            total, weight = self.sums[row, REWARD] + discount * total, weight * discount
            weight = weight if weight > 1e-300 else 0.0  # still smaller numbers are slow
            self.sums[row, SUM], self.sums[row, WEIGHT] = total, weight

    def settle(self, agent: Agent, place: int, ahead: float, source: int, next_action: int) -> None:
        """Update one waiting step toward its sum, and then `ahead`."""
        row = self.row_of(place)
        target = Target(self.sums[row, SUM], self.sums[row, WEIGHT], ahead, source, next_action, PATH, place)
        update(agent, whole(self.pairs[row, 0]), whole(self.pairs[row, 1]), target)

    def forget(self, count: int) -> None:
        """Drop the oldest."""
        self.extent[0] = self.row_of(count) if count < self.extent[1] else 0
        self.extent[1] -= count


@part
class NStep(NamedTuple):
    """n rewards, then γⁿ times the bootstrap as it stands when the update is made."""

    path: Path  # of at most n

    def learn(self, agent: Agent, step: Transition) -> None:
        waiting = self.path.push(agent, step)
        due = waiting if step.terminated or step.truncated else 1 if waiting == self.path.most else 0
        if due:
            self.path.add_up(agent.mdp.discount)
            for place in range(due):
                ahead, source = look_ahead(agent, step)
                self.path.settle(agent, place, ahead, source, step.next_action)
            self.path.forget(due)


@part
class MonteCarlo(NamedTuple):
    """When the episode is over, each visit in turn moves toward its return. A cut-off bootstraps, once."""

    path: Path
    first_only: bool
    last_seen: Ints  # the number of the episode, from 1, in which each entry was last updated

    def learn(self, agent: Agent, step: Transition) -> None:
        waiting = self.path.push(agent, step)
        if step.terminated or step.truncated:
            self.path.add_up(agent.mdp.discount)
            ahead, source = look_ahead(agent, step)
            episode = agent.cursor[EPISODES] + 1
            for place in range(waiting):
                state, column = (whole(self.path.pairs[place, 0]), column_of(agent, whole(self.path.pairs[place, 1])))
                if not (self.first_only and self.last_seen[state, column] == episode):
                    self.path.settle(agent, place, ahead, source, step.next_action)
                self.last_seen[state, column] = episode
            self.path.forget(waiting)


@part
class Rounds(NamedTuple):
    """Holds the policy for a round of episodes, whose returns alone are averaged. Then it turns greedy."""

    learner: MonteCarlo
    episodes: int
    held: Floats  # the table that the agent acts on
    touched: Flags  # whether the round has visited each state
    listed: Ints  # how many it has, then which

    def learn(self, agent: Agent, step: Transition) -> None:
        if not self.touched[step.state]:
            self.touched[step.state] = True
            self.listed[0] += 1
            self.listed[self.listed[0]] = step.state
        self.learner.learn(agent, step)
        if (step.terminated or step.truncated) and (agent.cursor[EPISODES] + 1) % self.episodes == 0:
            for place in range(1, self.listed[0] + 1):
                state = self.listed[place]
                self.touched[state] = False
                for column in range(self.held.shape[1]):
                    self.held[state, column], agent.updates[state, column] = agent.values[state, column], 0
            self.listed[0] = 0
