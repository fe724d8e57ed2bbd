"""The presets against published figures, and against an independent solver's."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import tdsim
from tdsim.lab.experiment import new_experiment
from tdsim.worlds.generate import maze
from tests.helpers import greedy_walk, optimal_q


@pytest.mark.parametrize(("method", "published"), [("sarsa", -71), ("q-learning", -81)])
def test_the_first_hundred_episodes_on_the_cliff(method, published):
    """Sutton and Barto, figure 6.3: α = 0.5, ε = 0.1, no step limit."""
    exp = tdsim.load("cliff", method=method, max_steps=0)
    means = []
    for seed in range(1000):
        run = tdsim.Run(exp.replace(seed=seed), compiled=True)
        run.advance(episodes=100, steps=10**9)
        means.append(run.returns.mean())
    assert np.mean(means) == approx(published, abs=1.5)


def test_q_learning_on_the_cliff_in_the_long_run():
    run = tdsim.Run(tdsim.load("cliff", max_steps=0))
    run.advance(episodes=1_001_000)
    assert run.v[36] == -13
    assert run.returns[1000:].mean() == approx(-50.800, abs=0.3)  # four standard errors


def test_four_by_three():
    """Russell and Norvig, 4th edition; with exits that pay on leaving, the 3rd."""
    exp = tdsim.load("four-by-three")
    inner = [0, 1, 2, 4, 6, 8, 9, 10, 11]
    fourth = [0.8516, 0.9078, 0.9578, 0.8016, 0.7003, 0.7453, 0.6953, 0.6514, 0.4279]
    assert optimal_q(exp.mdp).max(axis=1)[inner] == approx(fourth, abs=5e-5)
    leaving = replace(exp.world, tiles=tuple(replace(tile, when="leave") for tile in exp.world.tiles))
    third = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    assert optimal_q(replace(exp, world=leaving).mdp).max(axis=1)[inner] == approx(third, abs=5e-4)


@pytest.mark.parametrize(("name", "computed"), [("frozen-lake", 0.542026), ("frozen-lake-8x8", 0.414640)])
def test_frozen_lakes(name, computed):
    assert optimal_q(tdsim.load(name).mdp)[0].max() == approx(computed, abs=5e-7)


@pytest.mark.parametrize("name", ["cliff", "navigation", "four-by-three", "frozen-lake", "frozen-lake-8x8"])
def test_each_preset_learns_with_its_own_settings(name):
    exp = tdsim.load(name)
    run = tdsim.Run(exp)
    run.advance()
    start = exp.mdp.starts[0]
    assert run.v[start] == approx(optimal_q(exp.mdp)[start].max(), rel=0.1)


def test_one_sarsa_episode_of_navigation_changes_only_the_last_pair():
    run = tdsim.Run(tdsim.load("navigation", method="sarsa"))
    run.advance(episodes=1)
    assert run.q[np.nan_to_num(run.q) != 0].tolist() == [10]


@pytest.mark.parametrize("seed", range(20))
def test_a_new_21_by_21_maze_is_solved_with_no_setting_touched(seed):
    exp = new_experiment(maze(21, 21, seed))
    run = tdsim.Run(exp, compiled=True)
    run.advance()
    assert greedy_walk(exp.world, run.q)[-1] == (20, 20)
