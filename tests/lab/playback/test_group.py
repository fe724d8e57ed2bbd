"""Several learners that keep pace with each other."""

from dataclasses import replace

import pytest

import tdsim
from tdsim import loads
from tdsim.lab.playback import commands
from tests.helpers import assert_same
from tests.lab.playback.rig import Rig


def side_by_side(experiment, pace, *others):
    rig = Rig(replace(experiment, view={"pace": pace}, learners=others))
    rig.settle()
    return rig


def alone(experiment, **how_far):
    run = tdsim.Run(experiment, compiled=False)
    run.advance(**how_far)
    return run


@pytest.mark.parametrize("pace", ["step", "episode"])
def test_a_learner_beside_others_keeps_pace_and_equals_itself_alone_through_rewind_and_undo(pace):
    cliff, settings = tdsim.load("cliff", episodes=8), [{}, {"method": "sarsa"}, {"method": "dyna-q"}]
    rig = side_by_side(cliff, pace, *settings[1:])

    def assert_all_are_after(episodes):
        how_far = {"episodes": episodes} if pace == "episode" else {"steps": alone(cliff, episodes=episodes).steps}
        for player, own in zip(rig.group.players, settings, strict=True):
            assert_same(player.run, alone(cliff.replace(**own), **how_far))

    rig.send(commands.Play())
    assert_all_are_after(8)
    rig.send(commands.SeekEpisode(3))
    assert_all_are_after(3)
    rig.change_world(slip=0.3)
    rig.send(commands.Play())
    rig.undo()
    rig.settle()
    assert_all_are_after(3)
    rig.workspace.add_learner(cliff.replace(method="double-q"))
    rig.client.update()
    rig.settle()
    settings.append({"method": "double-q"})
    assert_all_are_after(3)


def test_by_episode_a_learner_that_has_finished_waits_for_the_selected_one():
    corridor = loads('[world]\nmap = "S.G"\nmoves = "two"')
    rig = side_by_side(corridor.replace(seed=4), "episode", {"method": "td-evaluation", "policy": "optimal"})
    assert alone(corridor.replace(seed=4), episodes=1).steps > 3
    seen = []
    for _ in range(3):
        rig.send(commands.StepForward())
        seen.append((rig.group.players[1].run.steps, rig.group.players[1].run.episodes))
    assert seen == [(1, 0), (2, 1), (2, 1)]


def test_driving_takes_all_learners_along_one_path_even_where_moves_slip():
    lake = tdsim.load("frozen-lake-8x8")
    rig = side_by_side(lake, "step", {"method": "sarsa"}, {"method": "dyna-q", "seed": 5})
    rig.send(commands.RunTo(30))
    paths = []
    for action in [1, 2] * 6:
        snapshots = [rig.client.status_of(place).snapshot for place in range(3)]
        states = {at: each.pending.next_state if each.pending else each.state for at, each in enumerate(snapshots)}
        rig.workspace.drive(action, states)
        rig.client.update()
        rig.settle()
        snapshots = [rig.client.status_of(place).snapshot for place in range(3)]
        paths.append([(each.pending or each.last_step).outcome for each in snapshots])
    assert all(len(set(outcomes)) == 1 for outcomes in paths) and len({each[0] for each in paths}) > 4


def test_selecting_another_learner_at_once_does_not_stop_it_from_catching_up():
    rig = side_by_side(tdsim.load("cliff"), "episode", {"method": "sarsa"})
    rig.client.send(commands.StepForward())
    rig.workspace.select(1)
    rig.client.update()
    rig.settle()
    assert [player.run.steps for player in rig.group.players] == [1, 1]
