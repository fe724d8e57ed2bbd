"""The values of a given policy, by solving its linear equations."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from tdsim.cancelling import check_cancelled
from tdsim.engine.agent import TIE_TOLERANCE
from tdsim.exact import reach
from tdsim.exact.greedy import mean_under
from tdsim.exact.linear import is_lattice, solve_linear
from tdsim.worlds.mdp import Flags, Floats, Ints, Mdp

ROUNDING = 1e-14


class Equations:
    """An MDP as matrices: Q = reward + carry V."""

    def __init__(self, mdp: Mdp) -> None:
        self.mdp = mdp
        self.available = mdp.available
        self.reward = mdp.expected(mdp.reward)
        if mdp.discount == 1 and mdp.reward.min(initial=0) < 0 < mdp.reward.max(initial=0):
            # On a loop, the rounding error of rewards that cancel would add up without end.
            self.reward[np.abs(self.reward) < ROUNDING * mdp.expected(np.abs(mdp.reward))] = 0

    @cached_property
    def carry(self) -> csr_array:
        """(pairs, states): γ times the probability that the episode continues in each next state."""
        mdp = self.mdp
        parts = (
            mdp.discount * mdp.probability * ~mdp.ends,
            mdp.next_state.astype(np.int32),
            mdp.first.astype(np.int32),
        )
        carry = csr_array(parts, shape=(mdp.offered.size, len(mdp.terminal)))
        carry.eliminate_zeros()
        return carry

    @cached_property
    def lattice(self) -> bool:
        return is_lattice(self.mdp)

    def q_from(self, v: Floats) -> Floats:
        check_cancelled()
        q: Floats = self.reward + (self.carry @ v).reshape(self.reward.shape)
        return q

    def magnitude_from(self, v: Floats) -> Floats:
        """The sum of the absolute terms of `q_from(v)`. Its rounding error is in proportion to this."""
        magnitude: Floats = np.abs(self.reward) + (self.carry @ np.abs(v)).reshape(self.reward.shape)
        return magnitude

    def carry_under(self, policy: Floats, states: Ints) -> csr_array:
        """γ times the policy's transition probabilities among these states."""
        check_cancelled()
        rows, actions = np.nonzero(policy[states] > 0)
        pairs = states[rows] * policy.shape[1] + actions
        choice = csr_array((policy.ravel()[pairs], (rows, pairs)), shape=(len(states), policy.size))
        return (choice @ self.carry)[:, states]

    def values_of(
        self, policy: Floats, from_starts_only: bool = False, final: Floats | None = None, guess: Floats | None = None
    ) -> Floats:
        """V of a policy given as probabilities. A state where all are 0 stops, with its `final` value or 0.

        At γ = 1 it is NaN wherever the policy can come to collect reward or cost without end. `from_starts_only`
        leaves NaN wherever the policy does not go. A `guess` at the result only saves time.
        """
        mdp, taken = self.mdp, policy > 0
        known = reach.reachable(mdp, taken) if from_starts_only else np.ones(len(policy), bool)
        reward, stops = mean_under(policy, self.reward), ~reach.some(taken)
        if final is not None:
            reward = np.where(stops & np.isfinite(final), final, reward)
        if mdp.discount == 1 and (endless := known & np.isinf(reach.steps_to_end(mdp, taken, or_to=stops))).any():
            recurrent, values = self._recurrent_values(policy, np.flatnonzero(endless))
            policy = policy.copy()
            policy[recurrent], reward[recurrent] = 0, values
            known &= ~reach.can_reach(mdp, np.isnan(reward), taken)
        v, states = np.full(len(policy), np.nan), np.flatnonzero(known)
        if len(states):
            onward = self.carry_under(policy, states)
            v[states] = solve_linear(onward, reward[states], self.lattice, None if guess is None else guess[states])
        return np.where(np.isfinite(v), v, np.nan)

    def _recurrent_values(self, policy: Floats, endless: Ints) -> tuple[Ints, Floats]:
        """The recurrent states among these, which the policy never leaves, and their values at γ = 1."""
        onward = self.carry_under(policy, endless)
        label, links = connected_components(onward, connection="strong")[1], onward.tocoo()
        recurrent = ~np.isin(label, label[links.row[label[links.row] != label[links.col]]])
        states, label = endless[recurrent], label[recurrent]

        def class_takes(actions: Flags) -> Flags:
            return np.isin(label, label[reach.some(actions & (policy > 0))[states]])

        pays, costs = class_takes(self.reward > 0), class_takes(self.reward < 0)
        values = np.where(pays | costs, np.nan, 0.0)
        if (mixed := pays & costs).any():
            values[mixed] = self._bias(policy, states[mixed], label[mixed])
        return states, values

    def _bias(self, policy: Floats, states: Ints, label: Ints) -> Floats:
        """The values in recurrent classes, each with its own label. They are NaN unless rewards and costs cancel.

        Where the expected total reward oscillates, the value is its long-run mean, which is also the limit as γ → 1.
        """
        onward, reward = self.carry_under(policy, states), mean_under(policy, self.reward)[states]
        # Each class is cut at a state that is often entered, so that the equations describe one round trip from there.
        by_inflow, cut = np.argsort(-onward.sum(axis=0), kind="stable"), np.zeros(len(states))
        cut[by_inflow[np.unique(label[by_inflow], return_index=True)[1]]] = 1
        onward = (onward @ diags_array(1 - cut)).tocsr()
        visits = solve_linear(onward.T.tocsr(), cut, self.lattice)

        def long_run_mean(values: Floats) -> Floats:
            return np.bincount(label, visits * values)[label] / np.bincount(label, visits)[label]

        magnitude = long_run_mean(mean_under(policy, np.abs(self.reward))[states])
        cancels = np.abs(long_run_mean(reward)) <= TIE_TOLERANCE * magnitude
        if not cancels.any():
            return np.full(len(states), np.nan)
        relative = solve_linear(onward, np.where(cancels, reward, 0), self.lattice)
        return np.where(cancels, relative - long_run_mean(relative), np.nan)
