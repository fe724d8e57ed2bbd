"""The greedy policy of a table."""

from functools import reduce

import numpy as np

from tdsim.worlds.mdp import Flags, Floats


def best_values(q: Floats) -> Floats:
    """The largest value along the last axis; NaN where there is none."""
    # Action by action, which is several times faster than reducing along so short an axis.
    best: Floats = reduce(np.fmax, np.moveaxis(q, -1, 0))
    return best


def greedy_actions(q: Floats) -> Flags:
    """Whether each action is a best one in its state. All that tie are."""
    greedy: Flags = q == best_values(q)[..., None]
    return greedy
