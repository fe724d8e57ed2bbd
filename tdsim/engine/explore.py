"""Ways of choosing an action."""

from typing import NamedTuple

from tdsim.engine.agent import EXPLORED, GREEDY, TIE, Agent
from tdsim.engine.parts import part
from tdsim.worlds.mdp import Floats


@part
def pick(draw: float, count: int) -> int:
    """One of `count` things, each as likely, from a draw between 0 and 1."""
    return min(int(draw * count), count - 1)


@part
def best_of(q: Floats, state: int) -> tuple[float, int, int]:
    """The best value in a state, the first action that has it, and how many have it."""
    # Told that there are four actions, as there mostly are, the compiler unrolls the loops.
    return _best_among(q, state, 4) if q.shape[1] == 4 else _best_among(q, state, q.shape[1])


@part
def _best_among(q: Floats, state: int, actions: int) -> tuple[float, int, int]:
    best, first = q[state, 0], 0
    for action in range(1, actions):
        value = q[state, action]
        first = action if value > best else first
        best = value if value > best else best
    ties = 0
    for action in range(actions):
        ties += 1 if q[state, action] == best else 0
    return best, first, ties


@part
class EpsilonGreedy(NamedTuple):
    """With chance ε any action, otherwise a best one. Ties are broken uniformly."""

    epsilon: float

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        # One draw serves twice: which side of ε it falls on, then where within that side.
        draw = agent.rng.random()
        if draw < self.epsilon:
            place = pick(draw / self.epsilon, int(agent.mdp.choices[state]))
            return int(agent.mdp.offered[state, place]), EXPLORED
        best, action, ties = best_of(agent.q, state)
        if ties == 1:
            return action, GREEDY
        skip = pick((draw - self.epsilon) / (1 - self.epsilon), ties)
        while skip > 0:
            action += 1
            skip -= 1 if agent.q[state, action] == best else 0
        return action, TIE

    def weigh(self, agent: Agent, state: int, out: Floats) -> None:
        best, _, ties = best_of(agent.q, state)
        choices = int(agent.mdp.choices[state])
        for place in range(agent.q.shape[1]):
            action = agent.mdp.offered[state, place]
            by_chance = self.epsilon / choices if place < choices else 0.0
            out[action] = by_chance + ((1 - self.epsilon) / ties if agent.q[state, action] == best else 0.0)
