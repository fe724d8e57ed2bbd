"""Experience replay."""

from typing import NamedTuple

from tdsim.engine.agent import HALTED, NEEDS_ROOM, REPLAY, Agent, Learner, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.policies.greedy import pick
from tdsim.worlds.mdp import Floats, Ints

BACKWARD, FORWARD, RANDOM = range(3)


@part
class Replay(NamedTuple):
    """Learns from a step, stores it, and learns again from `repeats` of those stored."""

    learner: Learner
    repeats: int
    order: int
    capacity: int
    extent: Ints  # the newest one's row, and how many there are
    moves: Ints  # (room, 5): state, action, next state, next action, terminated
    rewards: Floats

    def learn(self, agent: Agent, step: Transition) -> None:
        self.store(agent, step)
        stored = int(self.extent[1])
        count = min(self.repeats, stored)
        for turn in range(-1, count):
            if turn >= 0 and self.order == RANDOM:
                step = self.recall(pick(agent.rng.random(), stored))
            elif turn >= 0:
                step = self.recall(turn if self.order == BACKWARD else count - 1 - turn)
            self.learner.learn(agent, step)

    def store(self, agent: Agent, step: Transition) -> None:
        row = self.extent[0] + 1 if self.extent[1] > 0 and self.extent[0] + 1 < self.capacity else 0
        self.extent[0], self.extent[1] = row, min(self.extent[1] + 1, self.capacity)
        move = self.moves[row]
        move[0], move[1], move[2], move[3] = step.state, step.action, step.next_state, step.next_action
        move[4], self.rewards[row] = step.terminated, step.reward
        if self.extent[1] == len(self.rewards) < self.capacity:
            agent.cursor[HALTED] |= NEEDS_ROOM

    def recall(self, age: int) -> Transition:
        """The newest has age 0."""
        row = self.extent[0] - age + (self.capacity if age > self.extent[0] else 0)
        move = self.moves[row]
        return Transition(move[0], move[1], self.rewards[row], move[2], move[3], move[4] != 0, False, REPLAY)

    def override(self, action: int) -> None:
        """The newest step is followed by another action than the one that was stored with it."""
        self.moves[self.extent[0], 3] = action
