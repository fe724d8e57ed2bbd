"""A comparison is its runs: each row is held against a plain `Run`."""

import multiprocessing
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import tdsim
from tdsim import TdsimError
from tdsim.lab.comparing.arms import arm_of
from tdsim.lab.comparing.study import Study
from tdsim.lab.experiment.measures import MEASURES, SAMPLED
from tdsim.lab.experiment.plan import Plan
from tests.catalogue import FORMS, with_suitable_schedules
from tests.helpers import RIGHT, UNDER_WINE, UP

CLIFF = tdsim.load("cliff", episodes=60, seed=7)
METHODS = {"method": ["q-learning", "sarsa"]}


def alone(exp, **length):
    run = tdsim.Run(exp, compiled=False)
    run.advance(**length)
    return run


def contents(result):
    return [[arm.greedy_share.tobytes(), *(arm.values(m).tobytes() for m in arm.task.measures)] for arm in result.arms]


def assert_rows_are_runs(exp, seeds=6):
    (arm,) = tdsim.compare(exp, {}, seeds, measures=list(MEASURES)).arms
    greedy = 0
    for row in range(seeds):
        run = alone(exp.replace(seed=exp.settings["seed"] + row))
        assert arm.returns[row].tobytes() == run.returns.tobytes()
        assert arm.lengths[row].tolist() == run.lengths.tolist()
        assert arm.values("discounted_return")[row].tobytes() == run.discounted_returns.tobytes()
        assert arm.values("total_reward")[row, -1] == pytest.approx(run.returns.sum()) or not exp.abilities.acts
        assert {name: arm.values(name)[row, -1] for name in SAMPLED} == pytest.approx(tdsim.measure(run), nan_ok=True)
        ranked = run.q if run.preferences is None else run.preferences
        best = np.fmax.reduce(ranked, axis=1, keepdims=True)
        greedy += (ranked >= best - run.driver.experiment.tie_tolerance * np.abs(best)) & run.experiment.mdp.available
    assert arm.greedy_share.tolist() == (greedy / seeds).tolist()


@pytest.mark.parametrize("form", FORMS)
def test_each_row_is_the_run_of_its_seed(form, interpreted):
    exp = tdsim.load("frozen-lake", episodes=25, max_steps=100, seed=3)
    assert_rows_are_runs(with_suitable_schedules(exp, form))


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("cliff", {"initial_spread": 1}),
        ("cliff", {"method": "incremental-mc", "max_steps": 300}),  # its buffers grow
        ("cliff", {"exploring_starts": True, "max_steps": 50}),
        ("bandit", {"redraw_means": True, "episodes": 150, "replay": 2}),
        ("bandit", {"redraw_means": True, "method": "td-evaluation", "policy": "optimal"}),
    ],
)
def test_nothing_is_left_over_from_the_seed_before(source, settings, interpreted):
    assert_rows_are_runs(tdsim.load(source, **{"episodes": 4} | settings))


def test_the_regret_of_a_redrawn_bandit_is_against_its_own_means(interpreted):
    exp = tdsim.load("bandit", redraw_means=True, episodes=50)
    (arm,) = tdsim.compare(exp, {}, 8, measures=["regret", "optimal_actions"]).arms
    for row in range(8):
        run = alone(arm.experiment_of(row))
        means, pulls = run.experiment.mdp.reward, run.visits[0]
        assert arm.values("regret")[row, -1] == pytest.approx(pulls @ (means.max() - means))
        assert arm.values("optimal_actions")[row, -1] == pulls[means.argmax()] / 50


@pytest.mark.parametrize("steps", [4, 5])
def test_a_table_of_which_the_album_holds_few_is_sampled_to_the_end(experiment, steps, interpreted):
    exp = experiment("S..G" + "#" * 96 + (" " + "#" * 100) * 99, "step_reward = -1")
    exp = exp.replace(alpha=1, epsilon=1)
    (arm,) = tdsim.compare(exp, {}, 1, steps=steps, measures="regret").arms
    assert arm.values("regret")[0, -1] == tdsim.measure(alone(exp, steps=steps))["regret"] > 0


def test_by_steps_a_point_is_the_mean_of_the_episodes_that_ended_since_the_last():
    (arm,) = tdsim.compare(CLIFF, {}, 3, steps=3000, measures=["return", "distance"]).arms
    x, values = arm.runs("return")
    assert x.tolist() == list(range(30, 3001, 30))
    run, expected = tdsim.Run(arm.experiment_of(2), compiled=False), [np.nan]
    whole, length = alone(arm.experiment_of(2), steps=3000), np.nan
    for place in range(100):
        before = run.episodes
        run.advance(steps=30)
        if run.episodes > before:
            mean, length = run.returns[before:].mean(), run.lengths[before:].mean()
        is_overdue = run.episodes == before and run.episode_steps > length
        expected.append(whole.returns[before] if is_overdue else mean if run.episodes else np.nan)
        if place % 33 == 0:
            assert arm.values("distance")[2, place] == pytest.approx(tdsim.measure(run)["distance"])
    assert values[2] == pytest.approx(expected[1:], nan_ok=True)
    assert np.isnan(arm.curve().mean[0]) and not np.isnan(arm.curve().mean[-1])


def test_arms_are_crossed_with_vary_in_the_order_given():
    result = tdsim.compare(CLIFF, {"alpha": np.array([0.5, 0.25])}, 2, arms=[{"label": "Mine"}, {"method": "sarsa"}])
    assert [(arm.label, arm.settings) for arm in result.arms] == [
        ("Mine, alpha = 0.5", {"alpha": 0.5}),
        ("Mine, alpha = 0.25", {"alpha": 0.25}),
        ("SARSA, alpha = 0.5", {"method": "sarsa", "alpha": 0.5}),
        ("SARSA, alpha = 0.25", {"method": "sarsa", "alpha": 0.25}),
    ]
    assert result.arms[3].experiment_of(1) == CLIFF.replace(method="sarsa", alpha=0.25, seed=8)


def test_a_setting_goes_to_the_arms_that_can_use_it(interpreted):
    result = tdsim.compare(CLIFF.replace(episodes=2), METHODS | {"n": [1, 3]}, 2)
    assert [arm.label for arm in result.arms] == ["Q-learning", "SARSA, n = 1", "SARSA, n = 3"]
    flat, sloped = result.sensitivity("n")
    assert (flat.label, flat.arms.tolist(), sloped.label, sloped.arms.tolist()) == (
        "Q-learning",
        [0, 0],
        "SARSA",
        [1, 2],
    )
    assert sloped.mean == pytest.approx([arm.returns.mean() for arm in result.arms[1:]])


def test_slip_and_discount_make_a_heatmap():
    result = tdsim.compare(CLIFF, {"slip": [0, 0.2], "discount": [0.5, 0.9, 1]}, 3)
    world = replace(CLIFF.world, slip=0.2, discount=0.9)
    assert result.arms[4].returns[0].tolist() == alone(CLIFF.with_world(world)).returns.tolist()
    (heatmap,) = result.sensitivity("discount", "slip")
    assert heatmap.arms.tolist() == [[0, 3], [1, 4], [2, 5]]
    assert heatmap.mean[1, 1] == pytest.approx(result.arms[4].returns.mean())


def test_an_arm_of_the_current_settings_keeps_them_and_follows_the_world():
    then = CLIFF.replace(method="sarsa", epsilon=0.2, discount=0.9)
    now = CLIFF.replace(exploration="ucb", alpha_decay="power", replay=3)
    (arm,) = Study(now, Plan(arms=[arm_of(then)])).result.arms
    assert (arm.experiment.settings, arm.experiment.world) == (then.settings, now.world)


def test_the_final_policy_is_that_of_most_runs():
    (arm,) = tdsim.compare(CLIFF.replace(episodes=500), {}, 10).arms
    assert arm.policy[36].tolist() == [action == UP for action in range(4)]
    assert arm.policy[24:35, RIGHT].all() and not arm.policy[37:].any()


def test_the_result_does_not_depend_on_who_does_the_work():
    def with_(**how):
        return contents(tdsim.compare(CLIFF, METHODS, 30, measures=["greedy_value", "distance"], **how))

    expected = with_(workers=1)
    assert with_(workers=5) == expected
    with ThreadPoolExecutor(2) as threads:
        assert with_(executor=threads) == expected
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert with_(executor=processes) == expected


@pytest.mark.skipif(UNDER_WINE, reason="Dask waits for ever for the coarse clock of Windows, which Wine lacks")
def test_a_dask_cluster_gives_the_same():
    from distributed import Client

    exp = tdsim.load("bandit", redraw_means=True, episodes=30)
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with Client(processes=True, n_workers=1, threads_per_worker=2, **local) as client:
        remote = tdsim.compare(exp, {"epsilon": [0, 0.1]}, 12, executor=client.get_executor())
        with pytest.raises(TdsimError, match="get_executor"):
            tdsim.compare(exp, executor=client)
    assert contents(remote) == contents(tdsim.compare(exp, {"epsilon": [0, 0.1]}, 12))


def test_a_started_study_gives_the_same():
    study = Study(CLIFF, Plan(seeds=9, vary=METHODS))
    assert [row.verdict for row in study.result.summary().rows] == ["no value"] * 2
    assert study.result.arms[0].curve().runs == 0
    study.start()
    assert study.wait(60) and study.done == study.total == 18
    assert contents(study.result) == contents(tdsim.compare(CLIFF, METHODS, 9))


def test_cancelling_stops_runs_in_mid_flight_and_keeps_those_that_finished():
    study = Study(CLIFF, Plan(seeds=2, steps=10**14, vary={"alpha": [0.5]}), workers=2)
    study.start()
    assert not study.wait(0.1)
    study.cancel()
    assert study.wait(60) and study.done == 0
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("tdsim-runs")]

    study = Study(CLIFF, Plan(seeds=5000, steps=200_000, vary={"alpha": [0.5, 0.4]}), workers=1)
    study.start()
    while study.done < 20 and not study.wait(0.005):
        pass
    study.cancel()
    assert study.wait(60) and 20 <= study.done < study.total
    for arm in study.result.arms:
        assert 0 < arm.curve().runs == arm.finished.sum()
        assert arm.curve().mean[-1] == pytest.approx(arm.returns[arm.finished, -1].mean())
        assert np.isnan(arm.returns[~arm.finished]).all()


def test_runs_that_overflow_are_named_and_the_rest_go_on(experiment):
    exp = experiment("S.G", "step_reward = -1e149", episodes=3, max_steps=100, epsilon=1)
    with pytest.warns(RuntimeWarning, match=r"max_steps = 100: \d+ of 20 runs failed.*Seed \d+: A value overflowed"):
        result = tdsim.compare(exp, {"max_steps": [2, 100]}, 20)
    whole, broken = result.arms
    assert whole.finished.all() and result.summary().rows[1].verdict.endswith("failed")
    for row in range(20):
        if row in broken.failures:
            assert np.isnan(broken.returns[row]).all()
            with pytest.raises(TdsimError, match="overflowed"):
                alone(broken.experiment_of(row))
        else:
            assert broken.returns[row].tolist() == alone(broken.experiment_of(row)).returns.tolist()


@pytest.mark.parametrize(
    ("settings", "asked", "message"),
    [
        ({}, {"vary": {"alfa": [0.1]}}, "Did you mean 'alpha'"),
        ({}, {"vary": {"alpha": [0.1, 2]}}, "alpha must be a number from 0 to 1"),
        ({}, {"vary": {"alpha": []}}, "alpha has no values"),
        ({}, {"vary": ["alpha"]}, "vary must be a table"),
        ({}, {"vary": {"seed": [1, 2]}}, "share their seeds"),
        ({}, {"vary": METHODS | {"planning": [1, 2]}}, "planning cannot be used.*dyna-q"),
        ({}, {"arms": [{"method": "sarsa", "n": 2}, {"n": 2}]}, "n cannot be used with the method q-learning"),
        ({}, {"arms": ["sarsa"]}, "list of tables"),
        ({"method": "sarsa"}, {"vary": {"n": [2], "replay": [2]}}, "cannot be combined"),
        ({}, {"vary": {"replay": range(40), "max_steps": range(40)}}, "1,600 learners"),
        ({}, {"vary": {"max_steps": range(10**9)}}, "limit of 1,000"),
        ({}, {"seeds": 0}, "seeds must be a whole number"),
        ({"seed": 2**53}, {"seeds": 2}, "smaller seed"),
        ({}, {"measures": ["regrets"]}, "Did you mean 'regret'"),
        ({"episodes": 10**9}, {"seeds": 10**4}, r"needs 160,0\d\d\.\d GB"),
        ({"episodes": 0}, {}, "never stop"),
        ({"max_steps": 0, "discount": 0.9}, {"vary": {"epsilon": [0.1, 0]}}, "epsilon = 0: .*might never stop"),
    ],
)
def test_what_cannot_be_run_is_refused_with_its_cause(settings, asked, message):
    with pytest.raises(TdsimError, match=message):
        tdsim.compare(CLIFF.replace(**settings), **asked, workers=1)


@pytest.mark.parametrize(("source", "cause"), [("bandit", "table"), ("cleaning-robot-slippery", "slip_weights")])
def test_slip_is_refused_where_it_would_do_nothing(source, cause):
    with pytest.raises(TdsimError, match=cause):
        tdsim.compare(tdsim.load(source), {"slip": [0, 0.1]})
