"""Ways of choosing an action."""

import math
from typing import NamedTuple

from tdsim.engine.agent import EXPLORED, GREEDY, TIE, Agent, Schedule
from tdsim.engine.compiling.parts import part, whole
from tdsim.engine.policies.greedy import best_of, break_tie, pick
from tdsim.worlds.mdp import Floats


@part
def visits_to(agent: Agent, state: int) -> int:
    count = 0
    for action in range(agent.visits.shape[1]):
        count += agent.visits[state, action]
    return count


@part
def value_in(schedule: Schedule, agent: Agent, state: int) -> float:
    """A schedule's value for the choice about to be made in this state."""
    return schedule.evaluate(agent, visits_to(agent, state) + 1 if schedule.counts_visits() else 0)


@part
def reason_for(row: Floats, action: int) -> int:
    best, _, ties = best_of(row)
    return EXPLORED if row[action] < best else GREEDY if ties == 1 else TIE


@part
class EpsilonGreedy(NamedTuple):
    """With chance ε any action, otherwise a best one. Ties are broken uniformly."""

    epsilon: Schedule

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        # One draw serves twice: which side of ε it falls on, then where within that side.
        epsilon, draw = value_in(self.epsilon, agent, state), agent.rng.random()
        if draw < epsilon:
            place = pick(draw / epsilon, whole(agent.mdp.choices[state]))
            return whole(agent.mdp.offered[state, place]), EXPLORED
        row = agent.ranking.rows[agent.ranking.rank(agent, state)]
        _, first, ties = best_of(row)
        if ties == 1:
            return first, GREEDY
        return break_tie(row, first, ties, (draw - epsilon) / (1 - epsilon)), TIE

    def write_probabilities(self, agent: Agent, state: int, out: Floats) -> None:
        epsilon, row = (value_in(self.epsilon, agent, state), agent.ranking.rows[agent.ranking.rank(agent, state)])
        best, _, ties = best_of(row)
        choices = whole(agent.mdp.choices[state])  # none, if a replayed step leads to a cell that is now a wall
        by_chance, by_merit = epsilon / (choices if choices else len(row)), (1 - epsilon) / ties
        for action in range(len(row)):
            out[action] = (by_chance if row[action] > -math.inf else 0.0) + (by_merit if row[action] == best else 0.0)


@part
class Softmax(NamedTuple):
    """Chances in proportion to exp(Q / temperature)."""

    temperature: Schedule

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        row, chances = agent.ranking.rows[agent.ranking.rank(agent, state)], agent.scratch
        self.spread(row, value_in(self.temperature, agent, state), chances)
        draw, below, chosen = agent.rng.random(), 0.0, 0
        for action in range(len(row)):  # the last that begins at or below the draw, and has any chance
            chosen = action if below <= draw and chances[action] > 0 else chosen
            below += chances[action]
        return chosen, reason_for(row, chosen)

    def write_probabilities(self, agent: Agent, state: int, out: Floats) -> None:
        self.spread(agent.ranking.rows[agent.ranking.rank(agent, state)], value_in(self.temperature, agent, state), out)

    def spread(self, row: Floats, temperature: float, out: Floats) -> None:
        # Measured from the best, no exponent is above 0, so nothing can overflow.
        best, total = best_of(row)[0], 0.0
        for action in range(len(row)):
            out[action] = math.exp((row[action] - best) / max(temperature, 5e-324))
            total += out[action]
        for action in range(len(row)):
            out[action] /= total


@part
class Ucb(NamedTuple):
    """Untried actions first, then the largest Q + sqrt(c ln N(s) / N(s, a))."""

    c: float

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        row, scores = agent.ranking.rows[agent.ranking.rank(agent, state)], agent.scratch
        self.score(agent, state, row, scores)
        _, action, ties = best_of(scores)
        if ties > 1:
            action = break_tie(scores, action, ties, agent.rng.random())
        return action, reason_for(row, action)

    def write_probabilities(self, agent: Agent, state: int, out: Floats) -> None:
        self.score(agent, state, agent.ranking.rows[agent.ranking.rank(agent, state)], out)
        best, _, ties = best_of(out)
        for action in range(len(out)):
            out[action] = 1 / ties if out[action] == best else 0.0

    def score(self, agent: Agent, state: int, row: Floats, out: Floats) -> None:
        boldness = self.c * math.log(max(visits_to(agent, state), 1))
        for action in range(len(row)):
            tried = agent.visits[state, action]
            untried = math.inf if row[action] > -math.inf else -math.inf
            out[action] = row[action] + math.sqrt(boldness / tried) if tried else untried
