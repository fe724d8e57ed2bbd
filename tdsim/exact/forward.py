"""The expected return within a step limit, by following the probability of each state forward from the start.

In a large world, nearly all of that probability stays in a small part. So states are numbered by their distance from
the start, and only as many of the first ones are followed as can affect the result.
"""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from tdsim.cancelling import check_cancelled
from tdsim.exact import reach
from tdsim.exact.evaluation import Equations
from tdsim.worlds.mdp import Floats, Ints, Mdp

_CLOSE = 1e-12  # what is left out changes the result by less than this share of the rewards and costs collected
_GROUPS = 200  # states are left out a group at a time
_STRETCH = 16  # after this many steps, the states to follow are chosen again


class ForwardEvaluation:
    """It holds what all policies of one MDP share."""

    def __init__(self, equations: Equations) -> None:
        self._mdp, self._carry, self._reward = equations.mdp, equations.carry, np.nan_to_num(equations.reward)
        self._pairs = np.arange(self._reward.size + 1, dtype=np.int32)
        self._usual, self._usual_steps = _usual_reward(self._mdp)

    def earned_by(self, policy: Floats, steps: int) -> float:
        """`policy` is (states, actions), as probabilities. Where all of them are 0, the episode stops."""
        discount, followed = self._mdp.discount, len(self._mdp.starts)
        states, onward = self._chain_of(policy)
        reward, inward = np.einsum("ij,ij->i", policy, self._reward)[states], onward.T.tocsr()
        sizes, furthest = np.abs(reward), _furthest_successors(onward)
        usual_steps = np.minimum.accumulate(self._usual_steps[states]) * np.einsum("ij->i", policy)[states].all()
        weight = np.zeros(len(states))  # after t steps: γ^t times the probability of each state
        weight[:followed] = self._mdp.start_probabilities
        earned, collected, allowance = 0.0, 0.0, _CLOSE / math.ceil(steps / _STRETCH)
        deviation = sizes.max() + abs(self._usual)  # the most that a step's reward differs from the usual one
        while steps and followed:
            check_cancelled()
            if usual_steps[followed - 1] >= steps:
                return float(earned + self._usual * weight.sum() * _discounted_count(discount, steps))
            stretch = min(steps, _STRETCH)
            for _ in range(stretch):
                followed = max(followed, furthest[followed - 1] + 1)
            step, head, total = _first_rows(inward, followed), weight[:followed], np.zeros(followed)
            for _ in range(stretch):
                total += head
                head[:] = step @ weight
            steps -= stretch
            earned += np.einsum("i,i", total, reward[:followed])  # `@` would start threads of its own
            collected += np.einsum("i,i", total, sizes[:followed])
            # The last states, whose weight hardly matters, are taken to get the usual reward from now on.
            rest = _discounted_count(discount, steps)
            groups = np.arange(0, followed, 1 + followed // _GROUPS)
            at_stake = np.add.reduceat(head, groups)[::-1].cumsum() * (deviation * rest)
            if dropped := int(at_stake.searchsorted(allowance * collected, side="right")):
                followed = int(groups[-dropped])
            earned += self._usual * head[followed:].sum() * rest
            head[followed:] = 0
        return float(earned)

    def _chain_of(self, policy: Floats) -> tuple[Ints, csr_array]:
        """The states that the policy reaches, the nearest first, and γ times its transition probabilities."""
        check_cancelled()
        (size, actions), starts = policy.shape, self._mdp.starts.astype(np.int32)
        choice = csr_array((policy.ravel(), self._pairs[:-1], self._pairs[::actions].copy()), (size, policy.size))
        links = choice @ self._carry  # a product has no entries that are 0
        check_cancelled()
        # One more node follows the states, and leads to the starts.
        targets = np.append(links.indices, starts)
        first = np.append(links.indptr, np.int32(len(targets)))
        graph = csr_array((np.ones(len(targets)), targets, first), (size + 1, size + 1))
        states = breadth_first_order(graph, size, return_predecessors=False)[1:]
        number, rows = np.zeros(size, np.int32), links[states]
        number[states] = np.arange(len(states))
        return states, csr_array((rows.data, number.take(rows.indices), rows.indptr), (len(states), len(states)))


def _usual_reward(mdp: Mdp) -> tuple[float, Floats]:
    """The median reward. Also, by state, for how many steps every policy is sure to go on and get only that reward."""
    usual, unusual = np.median(mdp.reward[:: 1 + len(mdp.reward) // 1000]), mdp.choices == 0
    unusual[mdp.origins[mdp.ends | (mdp.reward != usual)]] = True
    return float(usual), np.minimum(reach.steps_to_end(mdp, or_to=unusual) - 1, np.iinfo(np.int32).max)


def _furthest_successors(onward: csr_array) -> Ints:
    """For each state, the highest state that it or any lower one leads to."""
    furthest: Ints = np.maximum.accumulate(np.append(np.int32(0), onward.indices))[onward.indptr[1:]]
    return furthest


def _first_rows(matrix: csr_array, count: int) -> csr_array:
    """They share the matrix's arrays. Slicing would copy them, and so would giving them to the constructor."""
    rows = csr_array((count, matrix.shape[1]))
    rows.data, rows.indices, rows.indptr = matrix.data, matrix.indices, matrix.indptr[: count + 1]
    return rows


def _discounted_count(discount: float, steps: int) -> float:
    """1 + γ + γ² + …, with this many terms."""
    if discount in (0, 1):
        return steps if discount else min(steps, 1)
    return -math.expm1(steps * math.log(discount)) / (1 - discount)
