"""Large worlds: the iterative linear solver, and policy iteration among near-ties."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import tdsim
from tdsim.exact import linear
from tdsim.exact.evaluation import Equations
from tdsim.lab.experiment.experiment import Experiment
from tdsim.worlds.generate import empty_room, maze
from tests.exact.random_tables import random_table


def matrices(mdp):
    """γ P by pair and next state, and the mean reward of each pair."""
    pairs, shape = np.repeat(np.arange(mdp.offered.size), np.diff(mdp.first)), (mdp.offered.size, len(mdp.terminal))
    onward = csr_array((mdp.discount * mdp.probability * ~mdp.ends, (pairs, mdp.next_state)), shape)
    return onward, np.bincount(pairs, mdp.probability * mdp.reward, shape[0])


@pytest.fixture
def no_factorization(monkeypatch):
    monkeypatch.delattr(linear, "_by_factorization")


@pytest.mark.parametrize("probabilities", [(0.5, 0.3, 0.2), (0.98, 0.01, 0.01), (1,)])
@pytest.mark.parametrize("discount", [0.999, 1])
def test_a_random_table_is_solved_without_factorization(no_factorization, discount, probabilities):
    exp = random_table(1500, discount, probabilities, actions=2, ending=0.02)
    (onward, reward), answer = matrices(exp.mdp), tdsim.solve(exp)
    states = np.flatnonzero(~np.isnan(answer.v))
    pairs = 2 * states + np.nanargmax(answer.q[states], axis=1)
    v = np.linalg.solve(np.eye(len(states)) - onward[pairs][:, states].toarray(), reward[pairs])
    np.testing.assert_allclose(answer.v[states], v, rtol=1e-10)
    assert len(states) > 1400
    assert not ((reward + onward @ answer.v).reshape(-1, 2)[states] > v[:, None] + 1e-9).any()


def test_tiny_values_keep_their_digits_in_a_random_table(no_factorization):
    onward, reward = matrices(random_table(3000, 0.001, actions=1).mdp)[0], np.zeros(3000)
    reward[:3], v = 1, np.zeros(3000)
    for _ in range(100):
        v = reward + onward @ v
    assert v[v > 0].min() < 1e-25
    np.testing.assert_allclose(linear.solve_linear(onward, reward, lattice=False), v, rtol=1e-12)


def test_factorization_takes_over_where_gmres_is_slow():
    """A random walk that ends beyond either side takes k (n + 1 − k) steps from the k-th of n states."""
    k = np.arange(1, 3001)
    onward = csr_array((np.full(5998, 0.5), (np.r_[k[:-1] - 1, k[:-1]], np.r_[k[:-1], k[:-1] - 1])))
    np.testing.assert_allclose(linear.solve_linear(onward, np.ones(3000), lattice=False), k * (3001 - k), rtol=1e-9)


def test_grids_are_factorized():
    assert all(Equations(Experiment(grid).mdp).lattice for grid in (maze(61, 61, 0), empty_room(60, 60)))


@pytest.mark.parametrize("discount", [0.9, 0.99, 1])
def test_policy_iteration_settles_among_the_near_ties_of_a_slippery_room(discount):
    exp = Experiment(replace(empty_room(50, 50), slip=0.2, discount=discount))
    (onward, reward), v = matrices(exp.mdp), np.zeros(2500)
    for _ in range(600):
        v = (reward + onward @ v).reshape(-1, 4).max(axis=1)
    run = tdsim.Run(exp.replace(method="policy-iteration"))
    run.advance(steps=20)
    assert run.driver.settled
    np.testing.assert_allclose(run.v, v, rtol=1e-10, atol=1e-10)
