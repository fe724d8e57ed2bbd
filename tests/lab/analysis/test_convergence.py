"""Each case is one condition of the proof, met or broken."""

import numpy as np
import pytest

import tdsim
from tdsim.lab.analysis.convergence import verdict
from tdsim.lab.settings.methods import METHODS

SLIPPERY = "cleaning-robot-slippery"
SOUND = {"alpha": 1, "alpha_decay": "power"}
GLIE = {"epsilon": 1, "epsilon_decay": "power", "epsilon_rate": 1}
TD = {"method": "td-evaluation"}


def assert_fits_its_box(said):
    assert said.why.endswith(".") and said.why.count(". ") < 3 and len(said.why) < 160, said


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("cliff", {}),
        ("cliff", {"max_steps": 0}),
        ("cliff", {"max_steps": 15}),  # (0, 11) is 14 moves from the start, so the 15th is made there
        ("cliff", {"method": "expected-sarsa", **GLIE}),
        ("cliff", {"method": "sarsa", "epsilon": 0, "exploring_starts": True}),
        ("cliff", {"method": "value-iteration"}),
        ("cliff", {**TD, "policy": "optimal"}),
        ("cliff", {**TD, "policy": "optimal", "exploring_starts": True}),
        ("jumps", {"method": "policy-iteration"}),
        ("machine-replacement", {"alpha": "average", "max_steps": 0}),
        ("bandit", {"method": "sarsa"}),
        ("bandit", {"exploration": "ucb"}),
        ("maximization-bias", {"method": "double-q", **SOUND}),
        ("random-walk", SOUND),
        (SLIPPERY, SOUND),
        (SLIPPERY, {**SOUND, "alpha_rate": 1}),
        (SLIPPERY, {**SOUND, **GLIE, "method": "sarsa"}),
        (SLIPPERY, {**SOUND, "epsilon_decay": "exponential", "epsilon_min": 0.01}),
        (SLIPPERY, {**SOUND, "exploration": "softmax"}),
        (SLIPPERY, {**SOUND, "exploration": "uniform"}),
        (SLIPPERY, {**SOUND, "method": "dyna-q", "planning": 0}),
    ],
)
def test_a_proved_case_is_guaranteed(source, settings):
    said = verdict(tdsim.load(source, **settings))
    assert said.guaranteed and said.headline.startswith("Guaranteed"), said
    assert_fits_its_box(said)


@pytest.mark.parametrize(
    ("source", "settings", "why"),
    [
        (SLIPPERY, {}, "Moves are random"),
        ("bandit", {"alpha": 0.1}, "Rewards are random"),
        ("cliff", {"method": "sarsa"}, "a′ is random"),
        ("random-walk", {}, "policy is random"),
        ("cliff", {"alpha": 0}, "α = 0"),
        ("cliff", {"method": "double-q", "discount": 0.9}, "Double Q-learning needs α to decay"),
        (SLIPPERY, {**SOUND, "alpha_rate": 0}, "constant α"),
        (SLIPPERY, {**SOUND, "alpha_rate": 0.5}, "Σα² is infinite"),
        (SLIPPERY, {**SOUND, "alpha_rate": 1.01}, "Σα is finite"),
        (SLIPPERY, {**SOUND, "alpha_min": 0.01}, "α has a minimum"),
        (SLIPPERY, {"alpha_decay": "exponential", "alpha_per": "visit"}, "Σα is finite"),
        (SLIPPERY, {"alpha_decay": "linear"}, "Σα is finite"),
        ("cliff", {**SOUND, "alpha_rate": 1, "alpha_per": "step"}, "each step"),
        ("cliff", {"epsilon": 0}, "ε is 0"),
        ("cliff", {"epsilon_decay": "exponential"}, "faster than 1 / visits"),
        ("cliff", {**GLIE, "epsilon_per": "episode"}, "faster than 1 / visits"),
        ("cliff", {**GLIE, "epsilon_rate": 1.5}, "faster than 1 / visits"),
        ("navigation", {"epsilon": 0, "exploring_starts": True, "max_steps": 0}, "ε is 0"),
        ("cliff", {"exploration": "ucb"}, "bandits"),
        ("bandit", {"exploration": "ucb", "c": 0}, "c = 0"),
        ("cliff", {"exploration": "softmax", "temperature_decay": "power"}, "τ decays to 0"),
        ("cliff", {"method": "expected-sarsa", "exploration": "softmax"}, "not softmax"),
        ("machine-replacement", {"method": "sarsa", **SOUND}, "converges to the values of the best ε-greedy policy"),
        ("cliff", {"method": "expected-sarsa", "exploration": "uniform"}, "uniform policy's values"),
        ("cliff", {"method": "sarsa", "n": 2, **SOUND, **GLIE}, "n-step"),
        ("cliff", {"trace_decay": 0.5}, "traces"),
        ("cliff", {"replay": 1}, "replay"),
        ("maze", {}, "plan"),
        ("cliff", {"table": "v"}, "learns V"),
        ("cliff", {"method": "optimistic-mc"}, "never forgets its first returns"),
        ("cliff", {"max_steps": 14}, "from reaching 1 state. Raise the limit to 15"),
        ("cliff", {**GLIE, "max_steps": 15}, "As ε decays to 0"),
        ("cliff", {"method": "double-q", **SOUND}, "every policy to end"),
        ("navigation", {"discount": 1}, "for ever at no cost"),
        ("navigation", {"discount": 1, "method": "value-iteration"}, "for ever at no cost"),
        ("machine-replacement", {"discount": 1}, "no action can ever end"),
        ("cliff", {**TD, **SOUND, "policy": "optimal", **GLIE}, "policy changes"),
    ],
)
def test_any_other_says_why_not(source, settings, why):
    said = verdict(tdsim.load(source, **settings))
    assert not said.guaranteed and said.headline.startswith("Not guaranteed") and why in said.why, said
    assert_fits_its_box(said)


@pytest.mark.parametrize(("coin", "guaranteed"), [(0.5, True), (1, False), (2, False)])
def test_at_gamma_1_a_loop_must_cost_more_than_it_pays(experiment, coin, guaranteed):
    """Stepping off the coin and on again earns coin − 1."""
    exp = experiment("Sc.G", f"discount = 1\nstep_reward = -1\ntiles.c = {{ reward = {coin} }}")
    assert verdict(exp).guaranteed is guaranteed


def test_with_no_step_limit_a_one_way_door_voids_it(experiment):
    exp = experiment("SO#..", "tiles.O = { goto = [0, 3] }")
    assert verdict(exp).guaranteed
    assert "never come back" in verdict(exp.replace(max_steps=0)).why


@pytest.mark.parametrize("settings", [{}, {"exploring_starts": True}, {**TD, **SOUND}])
def test_one_endless_episode_never_sees_a_second_start(experiment, settings):
    exp = experiment("Sc#Sc", "tiles.c = { reward = 1 }", **settings)
    assert verdict(exp).guaranteed
    assert "cannot reach every state" in verdict(exp.replace(max_steps=0)).why


def test_an_optimal_policy_that_does_not_exist_has_no_values(experiment):
    exp = experiment("ScG", "discount = 1\ntiles.c = { reward = 1 }", **TD, **SOUND)
    assert verdict(exp).guaranteed
    assert "no optimal policy in (0, 0)" in verdict(exp.replace(policy="optimal")).why


def test_values_that_overflow_are_not_guaranteed(experiment):
    assert not verdict(experiment("S.G", "step_reward = 1e200")).guaranteed


def test_a_drawn_policy_that_never_ends_has_no_values(experiment):
    exp = experiment("S.G", 'discount = 1\npolicy = "><."', **TD, policy="drawn")
    assert "never ends the episode from (0, 0)" in verdict(exp).why


def test_an_unfinished_world_gets_a_verdict_too(experiment):
    assert not verdict(experiment("..G")).guaranteed


@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_a_short_verdict(method):
    assert 20 < len(verdict(tdsim.load("cliff", method=method)).why) < 160


def test_a_constant_alpha_that_is_guaranteed_does_reach_the_published_values():
    exp = tdsim.load("cleaning-robot", alpha=0.9, epsilon=1)
    run = tdsim.Run(exp, compiled=False)
    run.advance(episodes=200)
    assert verdict(exp).guaranteed
    np.testing.assert_allclose(run.q[1:5], [[1, 0.625], [0.5, 1.25], [0.625, 2.5], [1.25, 5]])
