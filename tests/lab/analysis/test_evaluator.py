"""Measures against hand calculations, and the moments at which they are sampled."""

import math

import numpy as np
import pytest
from pytest import approx

import tdsim
from tdsim.engine.agent import EPISODES, STEPS
from tdsim.exact import horizon
from tdsim.lab.analysis.evaluator import Evaluator
from tdsim.lab.run import samples
from tdsim.lab.run.samples import Forget, Sampler, thinning_episodes
from tests.helpers import trained

# Of `S.G`, with moves left and right: Q* is (0.5, 3) at the start and (0.5, 8) beside it.
RULES = 'moves = "two"\nstep_reward = -1\ndiscount = 0.5\ntiles.G = { reward = 8, terminal = true }'
LEFT, RIGHT = range(2)


def test_each_measure_after_three_steps(experiment):
    run = tdsim.Run(experiment("S.G#.", RULES, alpha=0.5))  # the last cell cannot be reached, and does not count
    for action in (LEFT, RIGHT, RIGHT):
        run.step(action)
    # Q is (−0.5, −0.5) and (0, 4). With the tie shared, V = ½ (−1 + V / 2) + ½ × 3.
    assert tdsim.measure(run) == approx(
        {
            "distance": math.sqrt((1**2 + 3.5**2 + 0.5**2 + 4**2) / 4),
            "greedy_value": 4 / 3,
            "optimal_arrows": 1 / 2,
            "regret": 2.5,
            "optimal_actions": 2 / 3,
        }
    )
    assert Evaluator(run.experiment).wrong_arrows(run.q).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("dense_states", [100, 0])
@pytest.mark.parametrize(("max_steps", "value"), [(1, -1), (3, -1.75), (0, -2)])
def test_the_greedy_policy_earns_only_within_the_step_limit(experiment, monkeypatch, max_steps, value, dense_states):
    monkeypatch.setattr(horizon, "_DENSE_STATES", dense_states)
    run = tdsim.Run(experiment("S.G", RULES, max_steps=max_steps))
    run.set_value(0, LEFT, 1)
    assert tdsim.measure(run)["greedy_value"] == approx(value)


def test_an_evaluation_is_judged_on_v_where_its_policy_goes(experiment):
    run = tdsim.Run(experiment(".S.G", RULES, method="td-evaluation", policy="optimal"))
    assert tdsim.measure(run)["distance"] == approx(math.sqrt((3**2 + 8**2) / 2))


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        ({}, (7, 3, 3)),
        ({"max_steps": 0}, (7, 3, 3)),
        ({"max_steps": 1}, (-1, -1, -1)),
        ({"exploring_starts": True}, ((6 + 7 + 6 + 8) / 4, (0.5 + 3 + 0.5 + 8) / 4, 3)),
        ({"exploring_starts": True, "table": "v"}, (7.5, 5.5, 3)),
        ({"method": "value-iteration"}, (3, 3, 3)),
    ],
)
def test_the_best_possible_is_in_the_units_of_each_curve(experiment, settings, lines):
    expected = dict(zip(("return", "discounted_return", "greedy_value"), lines, strict=True))
    assert Evaluator(experiment("S.G", RULES, **settings)).best_possible == approx(expected)


def test_returns_plain_and_discounted(experiment):
    run = tdsim.Run(experiment("S.G", RULES))
    for action in (LEFT, RIGHT, RIGHT):
        run.step(action)
    assert (run.returns.tolist(), run.discounted_returns.tolist()) == ([6], [-1 - 0.5 + 2])


def sampled(exp, moments, clock, compiled):
    """A run, and a list that always holds the samples that stand."""
    run, kept = tdsim.Run(exp, compiled=compiled), []

    def receive(news):
        if isinstance(news, Forget):
            kept[:] = [sample for sample in kept if sample[0] <= news.after_steps]
        else:
            kept.extend(zip(news.steps, news.episodes, map(np.ndarray.tobytes, news.values), strict=True))

    run.simulation.sampler = Sampler(moments, receive, clock)
    return run, kept


@pytest.mark.parametrize("clock", [STEPS, EPISODES])
@pytest.mark.parametrize("room", [1, 3, 1000])
def test_samples_depend_on_the_run_alone(monkeypatch, clock, room):
    exp, moments = tdsim.load("four-by-three"), thinning_episodes(50_001) // 3
    monkeypatch.setattr(samples, "_BUFFER_ENTRIES", 48 * (room - 1))
    plain, expected = tdsim.Run(exp), {}
    for _ in range(301):
        moment = plain.steps if clock == STEPS else plain.episodes
        if moment in moments:
            expected.setdefault(moment, (plain.steps, plain.episodes, plain.driver.values.tobytes()))
        if plain.steps == 3:
            plain.set_value(8, 0, 5)
        plain.step()

    for compiled, batch in ((True, 297), (False, 27), (False, 1)):
        run, kept = sampled(exp, moments, clock, compiled)
        run.advance(steps=100)  # a future that is then left
        run.seek(3)
        run.set_value(8, 0, 5)
        for _ in range(297 // batch):
            run.advance(steps=batch)
        run.seek(20)
        run.seek(300)
        assert kept == list(expected.values())
        run, kept = sampled(exp, moments, clock, compiled)
        run.simulation.interventions = plain.interventions
        run.advance(steps=300)
        assert kept == list(expected.values())


def test_dynamic_programming_is_sampled_after_it_has_settled_too():
    run, kept = sampled(tdsim.load("cliff", method="value-iteration"), np.array([0, 5, 300]), EPISODES, None)
    run.advance(episodes=1000)
    assert [sample[0] for sample in kept] == [0, 5, 300]
    assert tdsim.measure(trained(run.experiment, steps=300))["distance"] == 0
