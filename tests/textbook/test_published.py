"""The presets against published figures, and against an independent solver's."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import tdsim
from tdsim.lab.experiment.experiment import new_experiment
from tdsim.worlds.generate import maze
from tests.helpers import greedy_walk, optimal_q, trained


def runs(exp, seeds, episodes):
    return (trained(exp.replace(seed=seed), True, episodes=episodes, steps=10**9) for seed in range(seeds))


def compared(exp, seeds, episodes):
    return tdsim.compare(exp.replace(episodes=episodes), seeds=seeds, workers=1).arms[0]


@pytest.mark.parametrize(("method", "published"), [("expected-sarsa", -56), ("sarsa", -71), ("q-learning", -81)])
def test_the_first_hundred_episodes_on_the_cliff(method, published):
    """Sutton and Barto, figure 6.3: α = 0.5, ε = 0.1, no step limit."""
    exp = tdsim.load("cliff", method=method, max_steps=0)
    assert compared(exp, 1000, 100).returns.mean() == approx(published, abs=1.5)


@pytest.mark.parametrize(("method", "computed"), [("q-learning", -50.800), ("expected-sarsa", -20.708)])
def test_the_cliff_in_the_long_run(method, computed):
    (run,) = runs(tdsim.load("cliff", method=method, max_steps=0), 1, 1_001_000)
    returns = run.returns[1000:]
    assert returns.mean() == approx(computed, abs=4 * returns.std() / 1000)
    assert run.v[36] == approx(tdsim.reference(run.experiment).start_value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("cliff", -13), ("windy", -15), ("windy-king", -7)],
        *[("maze", 0.513342), ("frozen-lake", 0.542026), ("frozen-lake-8x8", 0.414640)],
    ],
)
def test_start_values(name, value):
    assert tdsim.solve(tdsim.load(name)).start_value == approx(value, abs=5e-7)


def uniform_v(name):
    return tdsim.reference(tdsim.load(name, method="td-evaluation", policy="uniform")).v


def test_the_values_of_sutton_and_bartos_grids():
    assert uniform_v("jumps")[:5] == approx([3.3, 8.8, 4.4, 5.3, 1.5], abs=0.05)
    assert tdsim.solve(tdsim.load("jumps")).v[:5] == approx([22.0, 24.4, 22.0, 19.4, 17.5], abs=0.05)
    assert -uniform_v("corners") == approx([0, 14, 20, 22, 14, 18, 20, 20, 20, 20, 18, 14, 22, 20, 14, 0])
    assert uniform_v("random-walk")[1:-1] == approx(np.arange(1, 6) / 6)
    assert uniform_v("random-walk-19")[1:-1] == approx(np.arange(-9, 10) / 10)


@pytest.mark.parametrize(
    ("method", "alpha", "published"),
    [("td-evaluation", 0.05, 0.035), ("td-evaluation", 0.1, 0.055), ("mc-evaluation", 0.01, 0.095)],
)
def test_the_error_after_a_hundred_random_walks(method, alpha, published):
    exp = tdsim.load("random-walk", method=method, alpha=alpha, initial_value=0.5)
    errors = np.array([run.v[1:-1] - np.arange(1, 6) / 6 for run in runs(exp, 200, 100)])
    assert np.sqrt((errors**2).mean(axis=1)).mean() == approx(published, abs=0.01)


def test_maximization_bias():
    """An episode of two steps went left. Shares are smoothed over five episodes, as a plot is read."""
    single, double = (
        np.convolve(np.mean(compared(exp, 2000, 102).lengths == 2, axis=0), np.ones(5) / 5, "valid")
        for exp in (tdsim.load("maximization-bias", method=method) for method in ("q-learning", "double-q"))
    )
    assert (single.max(), single[-1], double[-1]) == approx((0.94, 0.46, 0.09), abs=0.04)


@pytest.mark.parametrize(
    ("settings", "computed"), [({"epsilon": 0}, 1.02), ({"epsilon": 0.1}, 1.37), ({"exploration": "ucb", "c": 4}, 1.48)]
)
def test_the_ten_armed_testbed(settings, computed):
    """The figure is itself of 2000 runs, with a standard error of 0.015."""
    exp = tdsim.load("bandit", redraw_means=True, alpha="average", **settings)
    assert compared(exp, 2000, 1000).returns[:, 900:].mean() == approx(computed, abs=0.045)


@pytest.mark.parametrize(("planning", "published"), [(0, 25), (5, 5), (50, 3)])
def test_planning_shortens_the_mazes_episodes_sooner(planning, published):
    """Short is under 40 steps on average; the plot begins above 800, and the way takes 14."""
    lengths = np.mean([run.lengths for run in runs(tdsim.load("maze", planning=planning, alpha=0.1), 30, 50)], axis=0)
    assert 1 + np.argmax(lengths < 40) == approx(published, rel=0.25, abs=1)


def test_four_by_three():
    """Russell and Norvig, 4th edition; with exits that pay on leaving, the 3rd."""
    exp = tdsim.load("four-by-three")
    inner = [0, 1, 2, 4, 6, 8, 9, 10, 11]
    fourth = [0.8516, 0.9078, 0.9578, 0.8016, 0.7003, 0.7453, 0.6953, 0.6514, 0.4279]
    assert tdsim.solve(exp).v[inner] == approx(fourth, abs=5e-5)
    leaving = replace(exp.world, tiles=tuple(replace(tile, when="leave") for tile in exp.world.tiles))
    third = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    assert tdsim.solve(exp.with_world(leaving)).v[inner] == approx(third, abs=5e-4)


@pytest.mark.parametrize("name", ["cliff", "navigation", "four-by-three", "frozen-lake", "frozen-lake-8x8"])
def test_each_preset_learns_with_its_own_settings(name):
    exp = tdsim.load(name)
    run = tdsim.Run(exp)
    run.advance()
    start = exp.mdp.starts[0]
    assert run.v[start] == approx(optimal_q(exp.mdp)[start].max(), rel=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_a_new_21_by_21_maze_is_solved_with_no_setting_touched(seed):
    exp = new_experiment(maze(21, 21, seed))
    run = tdsim.Run(exp, compiled=True)
    run.advance()
    assert greedy_walk(exp.world, run.q)[-1] == (20, 20)
