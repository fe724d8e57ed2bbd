"""Value iteration in place, which is the quick way to solve a large world."""

import math

from tdsim.engine.parts import part
from tdsim.worlds.mdp import Floats, Mdp

_SETTLED = 1e-14


@part
def relax(mdp: Mdp, reward: Floats, floor: Floats, epsilon: float, v: Floats, sweeps: int) -> bool:
    """Raise `v`, from below, toward (1 − ε) max Q + ε mean Q. Say whether it got there.

    `reward` is each pair's mean, or NaN to bar it, and no value falls below its `floor`. Sweeps alternate
    in direction, so that news crosses the whole map in one of any two.
    """
    states, actions = reward.shape
    for sweep in range(sweeps):
        settled = True
        for turn in range(states):
            state = turn if sweep % 2 else states - 1 - turn
            best, total, size = -math.inf, 0.0, 0.0
            for action in range(actions):
                if reward[state, action] == reward[state, action]:
                    pair, ahead = state * actions + action, 0.0
                    for outcome in range(mdp.first[pair], mdp.first[pair + 1]):
                        ahead += 0.0 if mdp.ends[outcome] else mdp.chance[outcome] * v[mdp.next_state[outcome]]
                    q = reward[state, action] + mdp.discount * ahead
                    size = abs(ahead) if q > best else size
                    best, total = max(best, q), total + q
            if best > -math.inf:
                new = max(best if epsilon == 0 else best + epsilon * (total / mdp.choices[state] - best), floor[state])
                settled &= abs(new - v[state]) <= _SETTLED * (abs(new) + size)
                v[state] = new
        if settled:
            return True
    return False
