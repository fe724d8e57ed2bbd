"""The behaviour policies: ε-greedy, softmax and UCB."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from tdsim.engine.agent import EXPLORED, GREEDY, TIE, Agent, Explorer, Schedule
from tdsim.engine.compiling.parts import index, part
from tdsim.engine.policies.greedy import best_of, break_tie, max_value, pick
from tdsim.engine.policies.schedules import Constant, schedule_of
from tdsim.worlds.mdp import Floats


@part
class EpsilonGreedy(NamedTuple):
    """With probability ε any action, and otherwise a greedy one. Ties are broken uniformly."""

    epsilon: Schedule

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        # One random number is used twice: whether it is below ε, and then where it lies within its side.
        epsilon, draw = value_in(self.epsilon, agent, state), agent.rng.random()
        if draw < epsilon:
            place = pick(draw / epsilon, index(agent.mdp.choices[state]))
            return index(agent.mdp.offered[state, place]), EXPLORED
        row = agent.ranking.rows[agent.ranking.row_for(agent, state)]
        _, first, ties = best_of(row)
        if ties == 1:
            return first, GREEDY
        return break_tie(row, first, ties, (draw - epsilon) / (1 - epsilon)), TIE

    def write_probabilities(self, agent: Agent, state: int, out: Floats) -> None:
        epsilon, row = value_in(self.epsilon, agent, state), agent.ranking.rows[agent.ranking.row_for(agent, state)]
        best, _, ties = best_of(row)
        choices = index(agent.mdp.choices[state])  # 0 if a replayed step leads to a cell that is now a wall
        exploring, greedy = epsilon / (choices if choices else len(row)), (1 - epsilon) / ties
        for action in range(len(row)):
            out[action] = (exploring if row[action] > -math.inf else 0.0) + (greedy if row[action] == best else 0.0)


@part
class Softmax(NamedTuple):
    """Probabilities in proportion to exp(Q / τ)."""

    temperature: Schedule

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        row, probabilities = agent.ranking.rows[agent.ranking.row_for(agent, state)], agent.scratch
        softmax(row, value_in(self.temperature, agent, state), probabilities)
        draw, below, chosen = agent.rng.random(), 0.0, 0
        for action in range(len(row)):  # the last possible action whose interval begins at or below the draw
            chosen = action if below <= draw and probabilities[action] > 0 else chosen
            below += probabilities[action]
        return chosen, reason_for(row, chosen)

    def write_probabilities(self, agent: Agent, state: int, out: Floats) -> None:
        softmax(agent.ranking.rows[agent.ranking.row_for(agent, state)], value_in(self.temperature, agent, state), out)


@part
def softmax(row: Floats, temperature: float, out: Floats) -> None:
    # Measured from the best, no exponent is above 0, so nothing can overflow.
    best, total = max_value(row), 0.0
    for action in range(len(row)):
        out[action] = math.exp((row[action] - best) / max(temperature, 5e-324))
        total += out[action]
    for action in range(len(row)):
        out[action] /= total


@part
class Ucb(NamedTuple):
    """Untried actions first, and then the largest Q + sqrt(c ln N(s) / N(s, a))."""

    c: float

    def choose(self, agent: Agent, state: int) -> tuple[int, int]:
        row, bounds = agent.ranking.rows[agent.ranking.row_for(agent, state)], agent.scratch
        self.write_bounds(agent, state, row, bounds)
        _, action, ties = best_of(bounds)
        if ties > 1:
            action = break_tie(bounds, action, ties, agent.rng.random())
        return action, reason_for(row, action)

    def write_probabilities(self, agent: Agent, state: int, out: Floats) -> None:
        self.write_bounds(agent, state, agent.ranking.rows[agent.ranking.row_for(agent, state)], out)
        best, _, ties = best_of(out)
        for action in range(len(out)):
            out[action] = 1 / ties if out[action] == best else 0.0

    def write_bounds(self, agent: Agent, state: int, row: Floats, out: Floats) -> None:
        scale = self.c * math.log(max(visits_to(agent, state), 1))
        for action in range(len(row)):
            tried = agent.visits[state, action]
            untried = math.inf if row[action] > -math.inf else -math.inf
            out[action] = row[action] + math.sqrt(scale / tried) if tried else untried


@part
def visits_to(agent: Agent, state: int) -> int:
    count = 0
    for action in range(agent.visits.shape[1]):
        count += agent.visits[state, action]
    return count


@part
def value_in(schedule: Schedule, agent: Agent, state: int) -> float:
    """A schedule's value for the choice that is about to be made in this state."""
    return schedule.evaluate(agent, visits_to(agent, state) + 1 if schedule.counts_visits() else 0)


@part
def reason_for(row: Floats, action: int) -> int:
    best, _, ties = best_of(row)
    return EXPLORED if row[action] < best else GREEDY if ties == 1 else TIE


def explorer_of(settings: Mapping[str, Any]) -> Explorer:
    match settings.get("exploration"):
        case "softmax":
            return Softmax(schedule_of(settings, "temperature"))
        case "ucb":
            return Ucb(settings["c"])
        case "uniform":
            return EpsilonGreedy(Constant(1.0))
    return EpsilonGreedy(schedule_of(settings, "epsilon"))
