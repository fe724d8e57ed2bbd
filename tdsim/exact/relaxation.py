"""Value iteration in place, which is the quick way to solve a large world."""

import math
from typing import NamedTuple

from tdsim.engine.compiling.parts import part
from tdsim.worlds.mdp import Flags, Floats, Indices

_SETTLED = 1e-14
_NAP = 8  # a state that has settled is looked at again only once in so many sweeps


class Carry(NamedTuple):
    """The arrays of `Equations.carry`."""

    first: Indices
    next_state: Indices
    weight: Floats


@part
def relax(carry: Carry, reward: Floats, floor: Floats, epsilon: float, v: Floats, resting: Flags, sweeps: int) -> bool:
    """Raise `v`, from below, toward (1 − ε) max Q + ε mean Q. Say whether it got there.

    `reward` is each pair's mean, or NaN to bar it, and no value falls below its `floor`. News crosses the
    map quickly only in the direction of a sweep, so each goes the way that gained more when it was last tried.
    """
    states, actions = reward.shape
    gained_forward = gained_backward = math.inf
    settled = True
    for sweep in range(sweeps):
        whole, forward = settled or sweep % _NAP == 0, gained_forward > gained_backward
        settled, gained, woken = True, 0.0, False
        for turn in range(states):
            state = turn if forward else states - 1 - turn
            if resting[state] and not (whole or woken):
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
            woken = False
            if choices:
                new = max(best if epsilon == 0 else best + epsilon * (total / choices - best), floor[state])
                change, v[state] = abs(new - v[state]), new
                woken = not change <= _SETTLED * (abs(new) + size)  # so the next in line may have news too
                settled, gained = settled and not woken, gained + change
            resting[state] = not woken
        if settled and whole:
            return True
        gained_forward, gained_backward = (gained, gained_backward) if forward else (gained_forward, gained)
    return False
