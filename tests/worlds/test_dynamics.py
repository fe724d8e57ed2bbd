"""Each rule of a grid, against outcomes worked out by hand."""

import numpy as np
import pytest
from pytest import approx

import tdsim
from tests.helpers import outcomes


def test_states_count_along_rows_with_walls_included(experiment):
    world = experiment("S#. ..G").world
    assert world.states == ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2))
    assert world.actions == ("up", "right", "down", "left")


@pytest.mark.parametrize(
    ("moves", "ends_at"),
    [
        ("two", [(1, 0), (1, 2)]),
        ("four", [(0, 1), (1, 2), (2, 1), (1, 0)]),
        ("king", [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]),
        ("king-stay", [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0), (1, 1)]),
    ],
)
def test_order_of_moves(experiment, moves, ends_at):
    exp = experiment("... .S. ...", f'moves = "{moves}"')
    assert [outcomes(exp, (1, 1), action) for action in exp.world.actions] == [
        {(cell, 0, False): 1} for cell in ends_at
    ]


def test_step_bump_stay_and_goal_rewards(experiment):
    exp = experiment("#SG ...", 'step_reward = -1\nbump_reward = -5\nmoves = "king-stay"')
    assert outcomes(exp, (0, 1), "down") == {((1, 1), -1, False): 1}
    assert outcomes(exp, (0, 1), "left") == outcomes(exp, (0, 1), "up") == {((0, 1), -5, False): 1}
    assert outcomes(exp, (0, 1), "stay") == {((0, 1), -1, False): 1}
    assert outcomes(exp, (0, 1), "right") == {((0, 2), 1, True): 1}


def test_a_tile_pays_only_on_entering_from_another_cell(experiment):
    exp = experiment("SRG", "step_reward = -1\ntiles = { R = { reward = 7 }, G = { terminal = true } }")
    assert outcomes(exp, (0, 0), "right") == {((0, 1), 7, False): 1}
    assert outcomes(exp, (0, 1), "up") == {((0, 1), -1, False): 1}
    assert outcomes(exp, (0, 1), "right") == {((0, 2), -1, True): 1}  # G was replaced whole


@pytest.mark.parametrize(
    ("rule", "chances"),
    [
        ("slip = 0.2", {(1, 2): 0.8, (0, 1): 0.1, (2, 1): 0.1}),
        ('slip = 0.2\nslip_mode = "stay"', {(1, 2): 0.8, (1, 1): 0.2}),
        ('slip = 0.3\nslip_mode = "other"', {(1, 2): 0.7, (0, 1): 0.1, (2, 1): 0.1, (1, 0): 0.1}),
        ("slip = 1", {(0, 1): 0.5, (2, 1): 0.5}),
        (
            "slip = 0.9\nslip_weights = { forward = 0.4, left = 0.3, right = 0.15, back = 0.1, stay = 0.05 }",
            {(1, 2): 0.4, (0, 1): 0.3, (2, 1): 0.15, (1, 0): 0.1, (1, 1): 0.05},
        ),
    ],
)
def test_slipping_while_going_right(experiment, rule, chances):
    found = outcomes(experiment("... .S. ...", rule), (1, 1), "right")
    assert found == approx({(cell, 0, False): chance for cell, chance in chances.items()})


def test_a_tile_has_its_own_slip_for_moves_out_of_it(experiment):
    exp = experiment("SI.", 'slip_mode = "stay"\ntiles.I.slip = 0.5')
    assert outcomes(exp, (0, 0), "right") == {((0, 1), 0, False): 1}
    assert outcomes(exp, (0, 1), "right") == {((0, 2), 0, False): 0.5, ((0, 1), 0, False): 0.5}


def test_goto_lands_elsewhere_and_pays_nothing_more(experiment):
    exp = experiment("STR SC.", 'tiles = { T = { goto = [0, 2], reward = 2 }, R.reward = 9, C.goto = "start" }')
    assert outcomes(exp, (0, 0), "right") == {((0, 2), 2, False): 1}
    assert outcomes(exp, (0, 2), "left") == {((0, 2), 2, False): 1}  # judged before the goto, so not a bump
    assert outcomes(exp, (1, 2), "left") == {((0, 0), 0, False): 0.5, ((1, 0), 0, False): 0.5}
    assert outcomes(exp, (1, 2), "up") == {((0, 2), 9, False): 1}


def test_tiles_that_act_on_leaving(experiment):
    exp = experiment(
        "ESJ .LG",
        'step_reward = -1\nslip = 0.5\nslip_mode = "stay"\n[world.tiles]\n'
        'E = { when = "leave", reward = 4, terminal = true }\n'
        'J = { when = "leave", reward = 10, goto = [1, 0] }\n'
        'L = { when = "leave", reward = 3 }',
    )
    assert outcomes(exp, (0, 1), "left") == {((0, 0), -1, False): 0.5, ((0, 1), -1, False): 0.5}
    for action in exp.world.actions:
        assert outcomes(exp, (0, 0), action) == {((0, 0), 4, True): 1}
        assert outcomes(exp, (0, 2), action) == {((1, 0), 10, False): 1}
    assert outcomes(exp, (1, 1), "left") == {((1, 0), 3, False): 1}
    assert outcomes(exp, (1, 1), "down") == {((1, 1), 3, False): 1}
    assert outcomes(exp, (1, 1), "right") == {((1, 2), 3 + 1, True): 1}


def test_wind_pushes_after_the_move_until_a_wall(experiment):
    exp = experiment("..# ... G.. .W. S..", "bump_reward = -5\ntiles.W.wind = [-3, 0]")
    assert outcomes(exp, (3, 1), "left") == {((0, 0), 0, False): 1}  # over the goal, without entering it
    assert outcomes(exp, (3, 1), "right") == {((1, 2), 0, False): 1}
    assert outcomes(exp, (4, 1), "up") == {((3, 1), 0, False): 1}  # only actions in the cell feel it


def test_wind_that_brings_the_agent_back_is_no_bump(experiment):
    exp = experiment("W S", "step_reward = -1\nbump_reward = -5\ntiles.W = { wind = [-1, 0], reward = 9 }")
    assert outcomes(exp, (0, 0), "down") == {((0, 0), -1, False): 1}
    assert outcomes(exp, (0, 0), "left") == {((0, 0), -5, False): 1}


def test_diagonal_wind_with_gusts(experiment):
    exp = experiment("W... .... .... ...S", "tiles.W = { wind = [2, 1], gusts = true }")
    expected = {((row, column), 0, False): 1 / 9 for row in (1, 2, 3) for column in (0, 1, 2)}
    assert outcomes(exp, (0, 0), "up") == approx(expected)


def test_outcomes_starts_and_noise_are_drawn_as_often_as_they_should_be(experiment):
    exp = experiment(
        ".a.a. dSbSb .c.c.",
        "slip_weights = { forward = 0.55, left = 0.3, right = 0.1, back = 0.05 }\n[world.tiles]\n"
        "a = { terminal = true, reward = 100, noise = 2 }\n"
        "b.terminal = true\nc.terminal = true\nd.terminal = true",
    )
    run = tdsim.Run(exp)
    steps = [run.step(action=0) for _ in range(6000)]
    moved = np.array([step.next_state - step.state for step in steps])
    assert [np.mean(moved == by) for by in (-5, -1, 1, 5)] == approx([0.55, 0.3, 0.1, 0.05], abs=0.02)
    assert np.mean([step.state == 6 for step in steps]) == approx(0.5, abs=0.02)
    paid = np.array([step.reward for step in steps])[moved == -5]
    assert (paid.mean(), paid.std()) == approx((100, 2), abs=0.1)


def test_a_world_with_too_many_outcomes_is_refused(experiment):
    exp = experiment(" ".join(["SC" * 50] * 100), 'tiles.C.goto = "start"')
    with pytest.raises(tdsim.TdsimError, match="the limit is 25,000,000"):
        tdsim.Run(exp)
