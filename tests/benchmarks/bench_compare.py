"""How long comparisons take once compiled, and how much a second core helps. An argument scales the seeds."""

import sys
import time

import numpy as np

import tdsim

ROUNDS = 7
METHODS = {"method": ["q-learning", "sarsa", "expected-sarsa"]}
EPSILONS = {"epsilon": [0, 0.01, 0.1]}


def report(name, exp, vary, seeds, **more):
    seconds = {1: [], 2: []}
    for _ in range(ROUNDS + 1):
        for workers, taken in seconds.items():
            began = time.perf_counter()
            tdsim.compare(exp, vary, seeds, workers=workers, **more)
            taken.append(time.perf_counter() - began)
    one, two = (np.median(taken[1:]) for taken in seconds.values())  # the first compiles
    print(f"{name:42} {seeds:5} seeds  one core {one:6.3f} s  two {two:6.3f} s  ({one / two:.2f}×)")


if __name__ == "__main__":
    scale = float(sys.argv[1]) if sys.argv[1:] else 1
    hundred, testbed = max(int(100 * scale), 1), max(int(2000 * scale), 1)
    cliff, bandit = tdsim.load("cliff"), tdsim.load("bandit", redraw_means=True)
    report("Cliff, 3 methods, 500 episodes", cliff, METHODS, hundred)
    report("Cliff, 3 methods, 10,000 episodes", cliff.replace(episodes=10_000), METHODS, hundred)
    report("Bandit, 3 arms, 1000 pulls", bandit, EPSILONS, testbed)
    report(
        "The same, with regret and optimal actions", bandit, EPSILONS, testbed, measures=["regret", "optimal_actions"]
    )
