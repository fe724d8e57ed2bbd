"""One step of dynamic programming on Q, with the true model. NaN marks actions that are not on offer."""

import numpy as np

from tdsim.engine.agent import TIE_TOLERANCE
from tdsim.exact.evaluation import Equations
from tdsim.exact.greedy import best_values, evenly, greedy_actions
from tdsim.worlds.mdp import Floats


def value_iteration(equations: Equations, q: Floats) -> Floats:
    """The V that one synchronous sweep looks ahead to: max Q."""
    return np.nan_to_num(best_values(q))


def policy_iteration(equations: Equations, q: Floats) -> Floats:
    """The V of the greedy policy, with ties shared evenly."""
    policy = evenly(greedy_actions(q, TIE_TOLERANCE))
    v = equations.values_of(policy)
    if np.isnan(v).any():  # at γ = 1 it never ends from there, so it has no value to improve on; wander instead
        v = equations.values_of(np.where(np.isnan(v)[:, None], evenly(equations.available), policy))
    return np.where(np.isnan(v), value_iteration(equations, q), v)
