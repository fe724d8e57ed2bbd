"""The best values: of all policies, or of those that explore with a given ε.

Policy iteration gives the answer exactly. In a large world, sweeps in place do most or all of its work.
"""

from typing import NamedTuple

import numpy as np

from tdsim.engine.kernel import Kernel, kernel_for
from tdsim.exact import reach
from tdsim.exact.evaluation import Equations
from tdsim.exact.greedy import best_values, evenly, mean_under, softened
from tdsim.exact.relaxation import Carry, relax
from tdsim.worlds.mdp import Flags, Floats, Mdp

_LARGE = 3000  # states, from which compiled sweeps repay their loading
_SWEEPS, _ROUNDS = 400, 5000
_CLOSE = 1e-12


class Optimum(NamedTuple):
    v: Floats  # NaN in the states below
    trapped: Flags  # at γ = 1: no way is sure to end the episode
    unbounded: Flags  # at γ = 1: a loop that pays for ever can be reached


def kernel_needed(mdp: Mdp) -> Kernel | None:
    """The compiled code that solving this world will load."""
    if np.count_nonzero(mdp.choices) < _LARGE:
        return None
    floats, indices = np.zeros(1), np.zeros(1, np.uint32)
    return kernel_for(relax, Carry(indices, indices, floats), floats[None], floats, 0.0, floats, floats > 0, 0)


def _carry_of(equations: Equations) -> Carry:
    matrix = equations.carry
    return Carry(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data)


def optimum(equations: Equations, epsilon: float = 0.0) -> Optimum:
    mdp, usable = equations.mdp, equations.available
    acting, undiscounted = mdp.choices > 0, mdp.discount == 1
    if undiscounted:
        risky = reach.can_reach(mdp, acting & ~reach.can_end(mdp))
        usable = usable & ~risky[:, None] if epsilon else reach.sure_to_end(mdp)
    trapped, unbounded = acting & ~reach.some(usable), np.zeros(len(acting), bool)
    # Where an agent can wander for ever at no cost, no state is worth less than 0.
    free = _free_to_wander(equations, usable) if undiscounted and not epsilon else unbounded
    floor = np.where(free, 0.0, -np.inf)
    may_pay_for_ever = undiscounted and not epsilon and _paying(equations, usable).any()
    kernel = None if may_pay_for_ever else kernel_needed(mdp)

    def evaluated(policy: Flags) -> Floats:
        return equations.values_of(softened(evenly(policy), usable, epsilon))

    if kernel and not undiscounted:
        policy, v = usable, np.where(acting, min(np.nanmin(equations.reward), 0) / (1 - mdp.discount), 0)
    else:
        policy = reach.toward_an_end(mdp, usable)[0]
        v = evaluated(policy)
    for _ in range(_ROUNDS):
        reward = np.where(usable, equations.reward, np.nan)
        if kernel and kernel.compiled(_carry_of(equations), reward, floor, float(epsilon), v, ~acting, _SWEEPS):
            break
        q = np.where(usable, equations.q_from(v), np.nan)
        best = best_values(q)
        slack = _CLOSE * (np.abs(best) + mean_under(evenly(policy), np.abs(reward)))
        reached = np.fmax((1 - epsilon) * best + epsilon * mean_under(evenly(usable), q), floor)
        if not (reached > v + slack).any() and not kernel:
            break
        stops = free & (best <= slack)  # on a tie too, or its free loop would be taken for one that pays
        greedy = (q >= (best - slack)[:, None]) & ~stops[:, None]
        better, stuck = reach.toward_an_end(mdp, greedy, or_to=stops)
        if undiscounted and not epsilon and stuck.any():
            # The greedy actions go round and round. Either that pays, or it is only rounding.
            unbounded = unbounded | reach.can_reach(
                mdp, reach.some(_paying(equations, greedy & stuck[:, None])), usable
            )
            usable, floor = usable & ~unbounded[:, None], np.where(unbounded, -np.inf, floor)
            better = np.where(stuck[:, None], policy, better) & usable
        improved = evaluated(better)
        finished = not (improved > v + slack).any() and np.array_equal(reach.some(usable), ~np.isnan(best))
        policy, v = better, np.fmax(improved, v)
        if finished:
            break
    return Optimum(np.where(trapped | unbounded, np.nan, v), trapped, unbounded)


def _paying(equations: Equations, actions: Flags) -> Flags:
    """Those of the actions that pay, never end the episode, and can come round again."""
    mdp = equations.mdp
    endless = actions & (mdp.expected(mdp.ends.astype(float)) == 0)
    if not (endless & (equations.reward > 0)).any():
        return np.zeros_like(actions)
    paying: Flags = (equations.reward > 0) & (mdp.expected((~reach.on_a_loop(mdp, endless)).astype(float)) == 0)
    return paying


def _free_to_wander(equations: Equations, usable: Flags) -> Flags:
    mdp = equations.mdp
    if not (equations.reward < 0).any():  # then no state is worth less anyway
        return np.zeros(len(usable), bool)
    actions = usable & (equations.reward == 0) & (mdp.expected(mdp.ends.astype(float)) == 0)
    while not np.array_equal(fewer := actions & reach.staying_within(mdp, reach.some(actions)), actions):
        actions = fewer
    return reach.some(actions)


def within_steps(equations: Equations, steps: int, budget: float = 2e8) -> Floats | None:
    """Q of the best that can be earned in this many steps. None if finding out would pass the budget."""
    v = np.zeros(len(equations.reward))
    for _ in range(min(steps, int(budget / (len(equations.mdp.chance) + 20_000)))):
        q = equations.q_from(v)
        v, before = np.nan_to_num(best_values(q)), v
        steps -= 1
        if not steps or (np.abs(v - before) <= _CLOSE * np.abs(v)).all():
            return q
    return None
