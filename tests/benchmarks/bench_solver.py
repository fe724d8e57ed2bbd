"""`tdsim.solve` against each of QuantEcon's methods, on slippery rooms. Arguments, if any, are their sides.

Each starts from a model that is already built, with its code compiled. QuantEcon is asked for values within
ACCURACY, which is about what tdsim gives. The error printed is the bound from each answer's Bellman residual.

With no arguments it also times large worlds of other kinds, and the longest wait for a chance to cancel.
"""

import sys
import time

import numpy as np
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_array, csr_matrix

import tdsim
from tdsim.cancelling import cancellable
from tdsim.lab.solutions import optimal
from tests.benchmarks.worlds import named
from tests.exact.random_tables import random_table

ACCURACY, ROUNDS = 1e-10, 3
METHODS = ("modified_policy_iteration", "value_iteration", "policy_iteration")


def as_discrete_dp(mdp):
    """In pairs of a state and an action. The goal, which has none, gets one that stays there and pays nothing."""
    pairs, (states, actions) = np.flatnonzero(mdp.available), mdp.offered.shape
    (goal,) = np.flatnonzero(mdp.terminal)
    assert goal == states - 1
    parts = np.append(mdp.probability, 1), np.append(mdp.next_state, goal), np.append(mdp.first[pairs], [0, 1])
    parts[2][-2:] += len(mdp.probability)
    onward = csr_matrix(csr_array(parts, shape=(len(pairs) + 1, states)))
    onward.sum_duplicates()
    rewards = np.append(mdp.expected(mdp.reward).ravel()[pairs], 0)
    return DiscreteDP(rewards, onward, mdp.discount, np.append(pairs // actions, goal), np.append(pairs % actions, 0))


def ours(exp):
    optimal.best_with_exploring.cache_clear()
    return tdsim.solve(exp).v


def contenders(side):
    exp = named(f"slippery-{side}")
    model = as_discrete_dp(exp.mdp)
    theirs = {name: lambda name=name: model.solve(name, epsilon=ACCURACY, max_iter=10**5).v for name in METHODS}
    if side > 100:  # policy iteration goes round between tied actions, with a factorization each time
        del theirs["policy_iteration"]
    else:
        theirs["policy_iteration"] = lambda: model.solve("policy_iteration", max_iter=250).v
    return model, {"tdsim": lambda: ours(exp), **theirs}


def compare(side):
    model, solvers = contenders(side)
    seconds = {}
    for who, solve in solvers.items():
        v, taken = solve(), []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            solve()
            taken.append(time.perf_counter() - began)
        seconds[who], error = min(taken), np.abs(model.bellman_operator(v) - v).max() / (1 - model.beta)
        print(f"{side} × {side}  {who:28}{seconds[who]:8.3f} s, error under {error:.0e}", flush=True)
    mine = seconds.pop("tdsim")
    print(f"{side} × {side}  {min(seconds.values()) / mine:.1f}× as fast as the best of those (target 2×)")


def time_and_longest_wait(name, exp):
    evaluation, iteration = exp.replace(method="td-evaluation"), tdsim.Run(exp.replace(method="policy-iteration"))
    jobs = {"solve": lambda: ours(exp), "reference": lambda: tdsim.reference(evaluation), "sweep": iteration.step}
    for job, work in jobs.items():
        checks = [time.perf_counter()]
        with cancellable(lambda checks=checks: checks.append(time.perf_counter())):
            work()
        checks.append(time.perf_counter())
        taken, wait = checks[-1] - checks[0], np.diff(checks).max()
        print(f"{name:36}{job:10}{taken:6.2f} s, cancelled within {wait:.2f} s (target 0.5 s)", flush=True)


def large_worlds():
    for name in ("slippery-500", "maze-499"):
        time_and_longest_wait(name, named(name))
    print("Target for each random table: 5 s")
    for discount in (0.9, 0.999, 1):
        time_and_longest_wait(f"100,000 random states, γ = {discount}", random_table(100_000, discount))


if __name__ == "__main__":
    for side in map(int, sys.argv[1:] or (100, 300)):
        compare(side)
    if not sys.argv[1:]:
        large_worlds()
