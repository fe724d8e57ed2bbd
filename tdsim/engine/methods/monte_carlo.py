"""Monte Carlo methods, which learn from complete returns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdsim.engine.agent import EPISODES, NO_LIMIT, Agent, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.memory import all_within
from tdsim.engine.methods.trajectory import Trajectory
from tdsim.engine.resources import Resources
from tdsim.engine.update import column_of, update
from tdsim.worlds.mdp import Flags, Floats, Ints


@part
class MonteCarlo(NamedTuple):
    """Q(s, a) ← Q(s, a) + α [G − Q(s, a)], where G = r₁ + γ r₂ + … to the end of the episode.

    The visits are updated in order when the episode stops. If it was cut off, G ends with the value of its last state.
    """

    trajectory: Trajectory
    first_visit_only: bool
    last_seen: Ints  # the number of the episode, from 1, in which each entry was last visited

    def learn(self, agent: Agent, step: Transition) -> None:
        trajectory, discount = self.trajectory, agent.mdp.discount
        length = trajectory.append(agent, step)
        if step.terminated or step.truncated:
            trajectory.add_up_rewards(discount)
            next_value, episode = agent.rule.next_value(agent, step), agent.cursor[EPISODES] + 1
            for place in range(length):
                state, action = trajectory.pair_at(place)
                column = column_of(agent, action)
                if not (self.first_visit_only and self.last_seen[state, column] == episode):
                    episode_return = trajectory.return_from(place, next_value, step)
                    error = episode_return.total() - agent.values[state, column]
                    update(agent, state, action, error, episode_return)
                self.last_seen[state, column] = episode
            trajectory.drop_oldest(length)

    @staticmethod
    def build(resources: Resources) -> "MonteCarlo":
        last_seen = resources.memory.zeros("last seen", resources.shape, np.int64)
        trajectory = Trajectory.build(resources.memory, NO_LIMIT)
        return MonteCarlo(trajectory, resources.settings["visits"] == "first", last_seen)

    def check(self, agent: Agent) -> Iterator[object]:
        yield all_within(self.last_seen, 0, NO_LIMIT)


@part
class MonteCarloPolicyIteration(NamedTuple):
    """Keeps its policy for a round of episodes, and averages their returns alone. Then the policy turns greedy."""

    evaluation: MonteCarlo
    episodes: int  # in a round
    acting_table: Floats  # the values at the end of the last round
    visited: Flags  # whether the round has visited each state
    listed: Ints  # how many states it has visited, and then which

    def learn(self, agent: Agent, step: Transition) -> None:
        if not self.visited[step.state]:
            self.visited[step.state] = True
            self.listed[0] += 1
            self.listed[self.listed[0]] = step.state
        self.evaluation.learn(agent, step)
        if (step.terminated or step.truncated) and (agent.cursor[EPISODES] + 1) % self.episodes == 0:
            for place in range(1, self.listed[0] + 1):
                state = self.listed[place]
                self.visited[state] = False
                for column in range(self.acting_table.shape[1]):
                    self.acting_table[state, column], agent.updates[state, column] = agent.values[state, column], 0
            self.listed[0] = 0

    @staticmethod
    def build(resources: Resources) -> "MonteCarloPolicyIteration":
        memory, states = resources.memory, resources.shape[0]
        return MonteCarloPolicyIteration(
            MonteCarlo.build(resources),
            resources.settings["trajectories"],
            memory.table("held", resources.values.copy),
            memory.zeros("round touched", states, bool),
            memory.zeros("round listed", states + 1, np.int64),
        )

    def check(self, agent: Agent) -> Iterator[object]:
        visited = np.flatnonzero(self.visited)
        yield self.listed[0] == len(visited) and np.array_equal(np.sort(self.listed[1 : len(visited) + 1]), visited)
