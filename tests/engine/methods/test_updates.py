"""Updates worked by hand, and the faults that such loops are known for."""

from collections import Counter

import numpy as np
import pytest
from pytest import approx

import tdsim
from tests.helpers import DOWN, LEFT, RIGHT, UP

COSTLY = "step_reward = -1\ndiscount = 0.5\ntiles.G = { reward = 8, terminal = true }"


def terms(step):
    return [(u.state, u.action, u.old, u.target, u.alpha, u.new) for u in step.updates]


def test_q_learning(experiment):
    run = tdsim.Run(experiment("S.G", COSTLY, alpha=0.5))
    assert terms(run.step(RIGHT)) == [(0, RIGHT, 0, -1, 0.5, -0.5)]
    assert terms(run.step(RIGHT)) == [(1, RIGHT, 0, 8, 0.5, 4)]
    # −1 + 0.5 × 4 = 1, although the next action is the worse one.
    assert terms(run.step(RIGHT, next_action=LEFT)) == [(0, RIGHT, -0.5, 1, 0.5, 0.25)]
    assert terms(run.step()) == [(1, LEFT, 0, -1 + 0.5 * 0.25, 0.5, -0.4375)]
    assert run.returns.tolist() == [7]
    assert run.v.tolist() == [0.25, 4, 0]


def test_sarsa(experiment):
    run = tdsim.Run(experiment("S.G", COSTLY, method="sarsa", alpha=0.5))
    assert terms(run.step(RIGHT, next_action=UP)) == [(0, RIGHT, 0, -1, 0.5, -0.5)]
    assert terms(run.step(next_action=RIGHT)) == [(1, UP, 0, -1, 0.5, -0.5)]
    assert terms(run.step()) == [(1, RIGHT, 0, 8, 0.5, 4)]
    # −1 + 0.5 × Q(1, up) = −1.25, although right is worth 4.
    assert terms(run.step(RIGHT, next_action=UP)) == [(0, RIGHT, -0.5, -1.25, 0.5, -0.875)]


@pytest.mark.parametrize("method", ["q-learning", "sarsa"])
def test_a_cut_off_bootstraps_and_an_ending_does_not(experiment, method):
    run = tdsim.Run(experiment("S.G", COSTLY, method=method, alpha=1, max_steps=2))
    run.step(RIGHT)
    both = run.step(RIGHT)
    assert (both.terminated, both.truncated, both.updates[0].target) == (True, False, 8)
    run.step(DOWN)
    cut = run.step(RIGHT, next_action=RIGHT)
    assert (cut.terminated, cut.truncated, cut.updates[0].target) == (False, True, -1 + 0.5 * 8)
    assert run.cut_off.tolist() == [False, True]
    following = run.step()
    assert (following.state, following.chosen_earlier) == (0, False)


def test_nothing_flows_out_of_an_exit_that_has_a_value_of_its_own(experiment):
    run = tdsim.Run(experiment("E", 'tiles.E = { when = "leave", start = true, terminal = true, reward = 3 }'))
    assert {run.step().updates[0].target for _ in range(20)} == {3}


def test_sarsa_takes_the_action_in_its_target():
    run = tdsim.Run(tdsim.load("cliff", method="sarsa", epsilon=0.5))
    step = run.step()
    for _ in range(2000):
        before, following = run.q, run.step()
        if not (step.terminated or step.truncated):
            assert following.action == step.next_action
        if not following.terminated:
            ahead = before[following.next_state, following.next_action]
            assert following.updates[0].target == following.reward + ahead
        step = following


def test_ties_are_broken_uniformly_and_exploring_covers_all_actions(experiment):
    run = tdsim.Run(experiment("SG", "step_reward = -1\ntiles.G.terminal = true", alpha=1, epsilon=0.2))
    run.step(DOWN)
    run.change(alpha=0)
    steps = [run.step() for _ in range(8000)]
    expected = [0.05 + 0.8 / 3, 0.05 + 0.8 / 3, 0.05, 0.05 + 0.8 / 3]
    assert np.bincount([step.action for step in steps]) / 8000 == approx(expected, abs=0.015)
    assert steps[0].chances == approx(expected)
    assert Counter(step.reason for step in steps) == approx({"tie": 6400, "explored": 1600}, abs=120)


@pytest.mark.parametrize("compiled", [False, True])
def test_overflow_stops_the_run_and_leaves_no_nan(experiment, compiled):
    run = tdsim.Run(experiment("S.", "step_reward = 1e308\ndiscount = 1"), compiled=compiled)
    for _ in range(2):
        with pytest.raises(tdsim.TdsimError, match=r"overflowed .* at step 1,"):
            run.advance(steps=100)
    assert np.isfinite(run.q).all()
