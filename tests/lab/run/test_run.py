import pickle

import numpy as np
import pytest

import tdsim
from tests.helpers import UP, assert_same


def test_advance_goes_exactly_as_far_as_asked_whatever_the_budget():
    run = tdsim.Run(tdsim.load("cliff", episodes=3))
    run.advance(steps=77)
    assert run.steps == 77
    run.advance(episodes=10)
    assert run.episodes == len(run.returns) == 10
    run.advance(steps=0)
    run.advance()
    assert (run.episodes, run.lengths.sum()) == (13, run.steps)


def test_tables_are_zero_at_ends_and_nan_where_no_agent_stands(experiment):
    run = tdsim.Run(experiment("S#C ..G", 'step_reward = -1\ntiles.C.goto = "start"'))
    run.advance(episodes=5)
    assert np.isnan(run.v).tolist() == [False, True, True, False, False, False]
    assert np.isnan(run.q[1:3]).all() and run.q[5].tolist() == [0] * 4


def test_looking_and_scribbling_change_nothing():
    run, other = (tdsim.Run(tdsim.load("frozen-lake")) for _ in range(2))
    for _ in range(20):
        run.advance(steps=50)
        for array in (run.q, run.v, run.visits, run.returns):
            array[...] = 7
    other.advance(steps=1000)
    assert_same(run, other)


def test_the_seed_matters():
    runs = [tdsim.Run(tdsim.load("cliff", seed=seed)) for seed in (1, 2)]
    for run in runs:
        run.advance(episodes=5)
    assert runs[0].returns.tolist() != runs[1].returns.tolist()


def test_a_copy_has_the_same_future_and_its_own_memory():
    run = tdsim.Run(tdsim.load("frozen-lake", method="sarsa"))
    run.advance(steps=333)
    fork = run.copy()
    run.advance(steps=4000)
    assert fork.steps == 333
    fork.advance(steps=4000)
    assert_same(run, fork)


def test_a_run_is_its_experiment_and_its_interventions():
    exp = tdsim.load("four-by-three", method="sarsa")
    run = tdsim.Run(exp)
    run.advance(steps=100)
    run.change(alpha=0.9, epsilon=0.01)
    assert run.step(action=UP).reason == "forced"
    run.advance(steps=50)
    assert run.step(next_action=UP).updates[0].alpha == 0.9
    run.advance(steps=200)
    again = tdsim.Run(exp)
    again.replay(run.interventions)
    again.advance(steps=run.steps - again.steps)
    assert_same(run, again)
    assert again.interventions == run.interventions


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: run.step(action=4), "action must be a whole number from 0 to 3, not 4"),
        (lambda run: run.step(action=0, next_action=-1), "next_action must be"),
        (lambda run: run.advance(steps=-1), "steps must be a whole number"),
        (lambda run: run.advance(episodes=1.5), "episodes must be a whole number"),
        (lambda run: run.change(seed=3), "seed cannot be changed in mid-run"),
        (lambda run: run.change(alpha=2), "alpha must be a number from 0 to 1"),
    ],
)
def test_a_wrong_argument_leaves_the_run_as_it_was(call, message):
    run = tdsim.Run(tdsim.load("cliff"))
    with pytest.raises(tdsim.TdsimError, match=message):
        call(run)
    assert (run.steps, run.interventions, run.experiment) == (0, [], tdsim.load("cliff"))


def test_episodes_that_might_never_stop_are_refused(experiment):
    walled_in = tdsim.Run(experiment("S#G", max_steps=0))
    with pytest.raises(tdsim.TdsimError, match=r"no path from \(0, 0\) leads to an end"):
        walled_in.advance(episodes=1)
    walled_in.advance(steps=2000)
    assert walled_in.episodes == 0
    with pytest.raises(tdsim.TdsimError, match="never explores"):
        tdsim.Run(experiment("S.G", "step_reward = 1", max_steps=0, epsilon=0)).advance(episodes=1)
    greedy = tdsim.Run(tdsim.load("cliff", max_steps=0, epsilon=0))
    greedy.advance(episodes=200)
    assert greedy.returns[-1] == -13


def test_experiments_are_immutable_and_can_be_sent_to_another_process():
    exp = tdsim.load("cliff")
    changed = exp.replace(alpha=np.float32(0.25), discount=0.5, episodes=1e3)
    assert (exp.settings["alpha"], exp.world.discount) == (0.5, 1)
    assert (changed.settings["alpha"], changed.world.discount, changed.settings["episodes"]) == (0.25, 0.5, 1000)
    assert pickle.loads(pickle.dumps(changed)) == changed != exp


def test_a_methods_own_table_takes_over(experiment):
    exp = experiment("SG", "[agent]\nalpha = 0.5\n[agent.sarsa]\nalpha = 0.2")
    assert exp.settings["alpha"] == 0.5
    assert exp.replace(method="sarsa").settings["alpha"] == 0.2
    tuned = exp.replace(method="sarsa", alpha=0.3)
    assert (tuned.settings["alpha"], tuned.replace(method="q-learning").settings["alpha"]) == (0.3, 0.5)
