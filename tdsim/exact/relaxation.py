"""Value iteration in place, which is the quick way to solve a large world."""

import math
from typing import NamedTuple

from tdsim.engine.compiling.parts import part
from tdsim.worlds.mdp import Flags, Floats, Indices

_SETTLED = 1e-14
_RECHECK_EVERY = 8  # a state whose value has stopped changing is frozen, and is updated only once in this many sweeps


class Carry(NamedTuple):
    """The arrays of `Equations.carry`."""

    first: Indices
    next_state: Indices
    weight: Floats


@part
def relax(carry: Carry, reward: Floats, floor: Floats, epsilon: float, v: Floats, frozen: Flags, sweeps: int) -> bool:
    """Raise `v`, from below, toward (1 − ε) max Q + ε mean Q. Return whether it has converged.

    `reward` is each pair's mean, or NaN to exclude it, and no value falls below its `floor`. Changes spread
    quickly only in the direction of a sweep. So each sweep takes the direction that gained more when last used.
    """
    states, actions = reward.shape
    gained_forward = gained_backward = math.inf
    settled = True
    for sweep in range(sweeps):
        whole, forward = settled or sweep % _RECHECK_EVERY == 0, gained_forward > gained_backward
        settled, gained, changed = True, 0.0, False
        for turn in range(states):
            state = turn if forward else states - 1 - turn
            if frozen[state] and not (whole or changed):
                continue
            best, total, choices, size = -math.inf, 0.0, 0, 0.0
            for action in range(actions):
                if reward[state, action] == reward[state, action]:
                    pair, ahead = state * actions + action, 0.0
                    for link in range(carry.first[pair], carry.first[pair + 1]):
                        ahead += carry.weight[link] * v[carry.next_state[link]]
                    q = reward[state, action] + ahead
                    size = abs(ahead) if q > best else size
                    best, total, choices = max(best, q), total + q, choices + 1
            changed = False
            if choices:
                new = max(best if epsilon == 0 else best + epsilon * (total / choices - best), floor[state])
                change, v[state] = abs(new - v[state]), new
                changed = not change <= _SETTLED * (abs(new) + size)  # then the next state is checked too
                settled, gained = settled and not changed, gained + change
            frozen[state] = not changed
        if settled and whole:
            return True
        gained_forward, gained_backward = (gained, gained_backward) if forward else (gained_forward, gained)
    return False
