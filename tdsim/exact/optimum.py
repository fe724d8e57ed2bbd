"""The best values: of all policies, or of those that explore with a given ε.

Policy iteration gives the answer exactly. In a large world, sweeps in place do most or all of its work.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdsim.cancelling import check_cancelled
from tdsim.engine.agent import TIE_TOLERANCE
from tdsim.engine.compiling.kernel import Kernel, kernel_for
from tdsim.exact import reach
from tdsim.exact.evaluation import Equations
from tdsim.exact.greedy import best_values, evenly, mean_under, softened
from tdsim.exact.relaxation import Carry, relax
from tdsim.exact.threads import call_cancellably
from tdsim.worlds.mdp import Flags, Floats, Mdp

_LARGE = 3000  # from this many states on, compiled sweeps save more time than it takes to load them
_FEWEST_SWEEPS, _SWEEPS, _ROUNDS = 16, 400, 5000
_OUTCOMES_PER_CALL = 120_000_000  # compiled sweeps read this many in about 0.2 s
_CLOSE = 1e-12
_NEARLY_ONE = 1 - 1e-13  # a discount that only keeps the equations from being singular
_FAR_SIGHTED = 1 - 1e-6  # a discount at which the best policy has the best mean reward per step
_MOST_REWARDS = 1e9  # a loop that can pay its largest reward this many times counts as paying for ever


class Optimum(NamedTuple):
    v: Floats  # NaN in the trapped and the unbounded states
    trapped: Flags  # at γ = 1: every policy has a return of minus infinity
    unbounded: Flags  # at γ = 1: a loop that pays for ever can be reached
    staying: Flags  # at γ = 1: actions that earn `v` by keeping to a loop that pays exactly 0


class Loops(NamedTuple):
    """The returns that an agent can get by never ending its episode. They need special care only at γ = 1."""

    unbounded: Flags  # the states from which a loop that pays for ever can be reached
    staying: Flags  # a best policy among those that keep to loops that pay exactly 0; no action where there is none
    floor: Floats  # the value of that policy, or minus infinity
    usable: Flags  # the actions that have a value


def kernel_needed(mdp: Mdp) -> Kernel | None:
    """The compiled code that solving this world will load."""
    if np.count_nonzero(mdp.choices) < _LARGE:
        return None
    floats, indices = np.zeros(1), np.zeros(1, np.uint32)
    return kernel_for(relax, Carry(indices, indices, floats), floats[None], floats, 0.0, floats, floats > 0, 0)


def optimum(equations: Equations, epsilon: float = 0.0) -> Optimum:
    unbounded, staying, floor, usable = loops_of(equations, epsilon)
    v = deque(_improvements(equations, usable, floor, epsilon), maxlen=1)[0][0]
    trapped = (equations.mdp.choices > 0) & ~reach.some(usable) & ~unbounded
    if staying.any():
        magnitude = mean_under(evenly(staying), equations.magnitude_from(v))
        staying = staying & (v <= floor + TIE_TOLERANCE * magnitude)[:, None]
    return Optimum(np.where(trapped | unbounded, np.nan, v), trapped, unbounded, staying)


def loops_of(equations: Equations, epsilon: float = 0.0) -> Loops:
    mdp, available, exploring = equations.mdp, equations.available, epsilon > 0
    if mdp.discount < 1:
        return Loops(np.zeros(len(available), bool), available & False, np.full(len(available), -np.inf), available)
    unbounded, potential = _rewarding_loops(equations, epsilon)
    usable = available & ~unbounded[:, None]
    # No action earns more than the potential falls. So a loop pays exactly 0 if each of its actions earns just that.
    shortfall = potential[:, None] - _exploring_q(equations, equations.q_from(potential), epsilon)
    magnitude = _exploring_q(equations, equations.magnitude_from(potential), epsilon)
    staying = reach.never_ending(mdp, usable & (np.abs(shortfall) <= TIE_TOLERANCE * magnitude), exploring)
    floor = np.where(reach.some(staying), 0.0, -np.inf)
    if potential[reach.some(staying)].any():
        # Such a loop earns the potential at its start less the mean potential on it, so the lowest mean is best.
        costs = Equations(mdp._replace(reward=-potential[mdp.origins], discount=_FAR_SIGHTED))
        staying = deque(_improvements(costs, staying, np.full(len(floor), -np.inf), epsilon), maxlen=1)[0][1]
        v = equations.values_of(_exploring_policy(equations, staying, epsilon))
        staying = staying & ~np.isnan(v)[:, None]
        floor = np.where(reach.some(staying), v, -np.inf)
    return Loops(unbounded, staying, floor, reach.sure_to_end(mdp, usable, np.isfinite(floor), exploring))


def _rewarding_loops(equations: Equations, epsilon: float) -> tuple[Flags, Floats]:
    """The states from which a loop that pays for ever can be reached, and a potential for the others.

    The potential is the largest return on loops for an agent that may stop in any state, with no further reward.
    """
    mdp, exploring, actions = equations.mdp, epsilon > 0, equations.available
    unbounded, zeros = np.zeros(len(actions), bool), np.zeros(len(actions))
    if not (equations.reward > 0).any():
        return unbounded, zeros
    actions = reach.never_ending(mdp, actions, exploring)
    pays = (equations.reward > 0) & (mdp.expected((~reach.on_a_loop(mdp, actions)).astype(float)) == 0)
    while (actions & pays).any():
        most = _MOST_REWARDS * equations.reward[actions].max()
        for potential, policy in _improvements(Equations(mdp._replace(discount=_NEARLY_ONE)), actions, zeros, epsilon):
            paying = potential > most
            if (looping := reach.never_ending(mdp, policy, exploring)).any():  # an improvement is never a costly loop
                paying |= np.isnan(equations.values_of(_exploring_policy(equations, looping, epsilon)))
            if paying.any():
                break
        else:
            return unbounded, potential
        unbounded = unbounded | reach.can_reach(mdp, paying)
        actions = actions & ~unbounded[:, None]
    return unbounded, zeros


def _exploring_q(equations: Equations, q: Floats, epsilon: float) -> Floats:
    """The value of choosing each action, if with probability ε a random one is taken instead."""
    return (1 - epsilon) * q + epsilon * mean_under(evenly(equations.available), q)[:, None] if epsilon else q


def _exploring_policy(equations: Equations, chosen: Flags, epsilon: float) -> Floats:
    return softened(evenly(chosen), equations.available & reach.some(chosen)[:, None], epsilon)


def _improvements(equations: Equations, usable: Flags, floor: Floats, epsilon: float) -> Iterator[tuple[Floats, Flags]]:
    """Policy iteration, where a state may also stop with its `floor`. The last values yielded are optimal.

    With the values comes the latest greedy policy. It may be out of date if compiled sweeps have finished the work.
    """
    mdp, acting = equations.mdp, reach.some(usable)
    reward = np.where(usable, equations.reward, np.nan)
    # Compiled sweeps explore only among the usable actions, and converge too slowly with γ near 1.
    kernel = None if mdp.discount == _FAR_SIGHTED else kernel_needed(mdp)
    if kernel and mdp.discount < 1:
        lowest = np.nanmin(reward, initial=0) / (1 - mdp.discount)
        policy, v = usable & np.isinf(floor)[:, None], np.where(acting, np.fmax(lowest, floor), 0)
    else:
        stops = np.isfinite(floor) & ~reach.can_end(mdp, usable) if np.isfinite(floor).any() else np.isfinite(floor)
        policy = reach.toward_an_end(mdp, usable & ~stops[:, None], or_to=stops)[0]
        v = equations.values_of(_exploring_policy(equations, policy, epsilon), final=floor)
        v = np.where(np.isfinite(floor), np.fmax(v, floor), v)
    sweeps = 0
    for _ in range(_ROUNDS):
        if kernel:
            # With random links, sweeps are slow and an evaluation is quick, so there are few sweeps at first.
            sweeps = _SWEEPS if equations.lattice else min(sweeps + _FEWEST_SWEEPS, _SWEEPS)
            if _converges(kernel, equations, reward, floor, epsilon, v, sweeps):
                break
        q = np.where(usable, _exploring_q(equations, equations.q_from(v), epsilon), np.nan)
        best = best_values(q)
        slack = _CLOSE * (np.abs(best) + mean_under(evenly(policy), np.abs(reward)))
        stops = best <= floor + slack  # on a tie too, so that the policy needs no loop that pays exactly 0
        greedy = (q >= (best - slack)[:, None]) & ~stops[:, None]
        better, stuck = reach.toward_an_end(mdp, greedy, or_to=stops)
        # Undiscounted, greedy actions never end only if they pay for ever when taken together, or through rounding.
        looping = stuck[:, None] & (mdp.discount >= _NEARLY_ONE and not epsilon)
        yield v, np.where(looping, greedy, better)
        if not (np.fmax(best, floor) > v + slack).any():
            return
        better = np.where(looping, policy, better)
        improved = equations.values_of(_exploring_policy(equations, better, epsilon), final=floor, guess=v)
        finished = not (improved > v + slack).any()
        policy, v = better, np.fmax(improved, v)
        if finished:
            break
    yield v, policy


def _converges(
    kernel: Kernel, equations: Equations, reward: Floats, floor: Floats, epsilon: float, v: Floats, sweeps: int
) -> bool:
    """Make up to this many compiled sweeps of `v`, in calls that are short enough to cancel between."""
    if not kernel.ready:
        call_cancellably(kernel.load)
    matrix, frozen = equations.carry, equations.mdp.choices == 0
    carry = Carry(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data)
    batch = max(_OUTCOMES_PER_CALL // (matrix.nnz + reward.size), 4)
    for made in range(0, sweeps, batch):
        check_cancelled()
        if kernel.compiled(carry, reward, floor, float(epsilon), v, frozen, min(batch, sweeps - made)):
            return True
    return False


def within_steps(equations: Equations, steps: int, budget: float = 2e8) -> Floats | None:
    """The optimal Q for episodes of at most this many steps. None if the work would exceed the budget."""
    v = np.zeros(len(equations.reward))
    for _ in range(min(steps, int(budget / (len(equations.mdp.probability) + 20_000)))):
        q = equations.q_from(v)
        v, before = np.nan_to_num(best_values(q)), v
        steps -= 1
        if not steps or (np.abs(v - before) <= _CLOSE * np.abs(v)).all():
            return q
    return None
