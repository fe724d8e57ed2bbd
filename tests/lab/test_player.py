import math

import numpy as np
import pytest

import tdsim
from tdsim.lab.analyst import Analyst
from tdsim.lab.player import Player


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def player(clock):
    player = Player(prepare=lambda kernel: None, analyst=Analyst(), clock=clock)
    player.load(tdsim.load("cliff", episodes=20))
    return player


def finish(player):
    while player.work() < math.inf:
        pass
    return player.status().snapshot


@pytest.mark.parametrize("speed", [1, 30, 500])
def test_it_keeps_to_its_speed(player, clock, speed):
    player.change({"episodes": 0})
    player.set_speed(speed)
    player.play()
    while clock.now < 10:
        clock.now += player.work()
    assert player.status().snapshot.steps == pytest.approx(10 * speed, abs=1 + speed / 100)


def test_it_pauses_at_the_budget_and_goes_on_for_another(player):
    player.play()
    assert finish(player).episodes == 20
    player.play()
    snapshot = finish(player)
    run = tdsim.Run(tdsim.load("cliff"))
    run.advance(episodes=40)
    assert (snapshot.episodes, snapshot.steps) == (40, run.steps)
    np.testing.assert_array_equal(snapshot.q, run.q)
    assert snapshot.last_step.terminated and snapshot.mdp.next_state[snapshot.trail[-1]] == 47


def test_episodes_ignore_the_speed_and_add_up(player):
    player.set_speed(1)
    player.finish_episode()
    player.finish_episode()
    assert finish(player).episodes == 2


def test_a_world_that_cannot_run_says_why(player, experiment):
    player.load(experiment("..G"))
    player.play()
    status = player.status()
    assert (status.snapshot, status.playing) == (None, False) and "no start" in status.problem
