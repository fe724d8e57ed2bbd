"""What actions are judged by, and finding the best of them."""

import math
from typing import NamedTuple

from tdsim.engine.agent import TIE_TOLERANCE, Agent
from tdsim.engine.compiling.parts import part, whole
from tdsim.worlds.mdp import Floats


@part
def pick(draw: float, count: int) -> int:
    """One of `count` things, each as likely, from a draw between 0 and 1."""
    return min(int(draw * count), count - 1)


@part
def best_of(row: Floats) -> tuple[float, int, int]:
    """The best value, the first action that has it, and how many have it."""
    # Told that there are four actions, as there mostly are, the compiler unrolls the loops.
    return _best_among(row, 4) if len(row) == 4 else _best_among(row, len(row))


@part
def _best_among(row: Floats, actions: int) -> tuple[float, int, int]:
    best, first = row[0], 0
    for action in range(1, actions):
        value = row[action]
        first = action if value > best else first
        best = value if value > best else best
    ties = 0
    for action in range(actions):
        ties += 1 if row[action] == best else 0
    return best, first, ties


@part
def break_tie(row: Floats, first: int, ties: int, draw: float) -> int:
    """One of the actions that tie with `first`, each as likely."""
    action, skip = first, pick(draw, ties)
    while skip > 0:
        action += 1
        skip -= 1 if row[action] == row[first] else 0
    return action


@part
class ByTable(NamedTuple):
    """By Q, by a copy of Q that is being held, or by the marks of a policy that is being evaluated."""

    rows: Floats

    def rank(self, agent: Agent, state: int) -> int:
        return state


@part
class ByModel(NamedTuple):
    """By E[r + γ V(s′)], which takes the true model."""

    table: Floats
    rows: Floats  # (1, actions)

    def rank(self, agent: Agent, state: int) -> int:
        mdp, row = agent.mdp, self.rows[0]
        for action in range(len(row)):
            first, end = (whole(mdp.first[state * len(row) + action]), whole(mdp.first[state * len(row) + action + 1]))
            expected = 0.0 if end > first else -math.inf
            for outcome in range(first, end):
                ahead = 0.0 if mdp.ends[outcome] else self.table[mdp.next_state[outcome], 0]
                expected += mdp.probability[outcome] * (mdp.reward[outcome] + mdp.discount * ahead)
            row[action] = expected
        best = best_of(row)[0]
        for action in range(len(row)):  # rounding must not decide between equals
            row[action] = best if row[action] >= best - TIE_TOLERANCE * abs(best) else row[action]
        return 0
