"""The values of a given policy, by solving its linear equations."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import splu

from tdsim.exact import reach
from tdsim.exact.greedy import mean_under
from tdsim.worlds.mdp import Floats, Ints, Mdp


class Equations:
    """An MDP as matrices: Q = reward + carry V."""

    def __init__(self, mdp: Mdp) -> None:
        self.mdp = mdp
        self.available = mdp.available
        self.reward = mdp.expected(mdp.reward)

    @cached_property
    def carry(self) -> csr_array:
        """(pairs, states): γ times the chance of going on in each state."""
        mdp = self.mdp
        parts = (mdp.discount * mdp.chance * ~mdp.ends, mdp.next_state.astype(np.int32), mdp.first.astype(np.int32))
        carry = csr_array(parts, shape=(mdp.offered.size, len(mdp.terminal)))
        carry.eliminate_zeros()
        return carry

    def q_from(self, v: Floats) -> Floats:
        q: Floats = self.reward + (self.carry @ v).reshape(self.reward.shape)
        return q

    def carry_under(self, policy: Floats, states: Ints) -> csr_array:
        """γ times the chance that a policy goes on from each of these states to each."""
        rows, actions = np.nonzero(policy[states] > 0)
        pairs = states[rows] * policy.shape[1] + actions
        choice = csr_array((policy.ravel()[pairs], (rows, pairs)), shape=(len(states), policy.size))
        return (choice @ self.carry)[:, states]

    def values_of(self, policy: Floats, from_starts_only: bool = False) -> Floats:
        """V of a policy given as chances. A state with no chances at all stops there, with 0.

        At γ = 1 it is NaN wherever the episode might never end, and `from_starts_only` leaves NaN
        wherever the policy does not go.
        """
        mdp, taken = self.mdp, policy > 0
        known = reach.reachable(mdp, taken) if from_starts_only else np.ones(len(policy), bool)
        if mdp.discount == 1:
            endless = np.isinf(reach.steps_to_end(mdp, taken, or_to=~reach.some(taken)))
            known &= ~reach.can_reach(mdp, endless, taken)
        v, states = np.full(len(policy), np.nan), np.flatnonzero(known)
        if len(states):
            v[states] = _solved(self.carry_under(policy, states), mean_under(policy, self.reward)[states])
        return np.where(np.isfinite(v), v, np.nan)


def _solved(onward: csr_array, reward: Floats) -> Floats:
    """The v of v = reward + onward v. It is NaN if an end is so unlikely that floats cannot tell."""
    # Pivoting on the diagonal never subtracts, so the tiny values far from a goal keep all their digits.
    try:
        factors = splu(
            (eye_array(len(reward)) - onward).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        )
    except RuntimeError:
        return np.full(len(reward), np.nan)
    v: Floats = factors.solve(reward)
    return v
