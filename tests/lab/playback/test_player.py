import math

import numpy as np
import pytest

import tdsim
from tdsim.lab.playback.commands import FinishEpisode, Play, Playhead, SetBudget, SetSpeed, Show
from tdsim.lab.playback.player import Player
from tdsim.lab.run.timeline import Timeline


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


def shown(clock, experiment):
    player = Player(prepare=lambda kernel: None, clock=clock)
    player.receive(Show(Timeline.starting_with(experiment), Playhead()))
    player.receive(SetBudget(experiment.settings["episodes"]))
    return player


@pytest.fixture
def player(clock):
    return shown(clock, tdsim.load("cliff", episodes=20))


def finish(player):
    while player.work() < math.inf:
        pass
    return player.status().snapshot


@pytest.mark.parametrize("speed", [1, 30, 500])
def test_it_keeps_to_its_speed(player, clock, speed):
    player.receive(SetBudget(0))
    player.receive(SetSpeed(speed))
    player.receive(Play())
    while clock.now < 10:
        clock.now += player.work()
    assert player.status().snapshot.steps == pytest.approx(10 * speed, abs=1 + speed / 100)


def test_it_pauses_at_the_budget_and_goes_on_for_another(player):
    player.receive(Play())
    assert finish(player).episodes == 20
    player.receive(Play())
    snapshot = finish(player)
    run = tdsim.Run(tdsim.load("cliff"))
    run.advance(episodes=40)
    assert (snapshot.episodes, snapshot.steps) == (40, run.steps)
    np.testing.assert_array_equal(snapshot.q, run.q)
    assert snapshot.last_step.terminated and snapshot.mdp.next_state[snapshot.trail[-1]] == 47


def test_episodes_ignore_the_speed_and_add_up(player):
    player.receive(SetSpeed(1))
    player.receive(FinishEpisode())
    player.receive(FinishEpisode())
    assert finish(player).episodes == 2


def test_a_world_that_cannot_run_says_why(clock, experiment):
    player = shown(clock, experiment("..G"))
    player.receive(Play())
    finish(player)
    status = player.status()
    assert (status.snapshot, status.playing) == (None, False) and "no start" in status.problem
