"""An experiment's changes, among the edits of the window."""

from dataclasses import replace

import numpy as np
import pytest

import tdsim
from tdsim import Run, TdsimError, loads
from tdsim.lab.playback.commands import Cancel, Play, RunTo, Seek, StepBack, StepForward
from tdsim.lab.run.saved import saved_run
from tdsim.worlds.table_editing import insert_rows
from tests.lab.playback.rig import ROOM, Rig

CHANGING = ROOM.with_changes([{"episode": 1, "epsilon": 0.5}, {"step": 20, "map": "S#.\n..G"}])


def at(step, experiment=CHANGING):
    rig = Rig(experiment)
    rig.send(RunTo(step))
    return rig


def reopened(rig):
    return loads(rig.workspace.experiment.as_texts("a")["a.toml"])


def test_the_panel_shows_the_settings_in_force_and_save_has_those_of_the_beginning():
    rig = at(30)
    assert rig.workspace.experiment_here.settings["epsilon"] == 0.5
    rig.change(alpha=0.3)
    rig.settle()
    assert reopened(rig) == CHANGING.replace(alpha=0.3)
    rig.change(epsilon=0.1)  # which is what it began with
    rig.settle()
    assert rig.player.run.experiment.settings["epsilon"] == 0.1
    rig.undo()
    rig.settle()
    assert rig.player.run.experiment.settings["epsilon"] == 0.5
    rig.send(Seek(1))
    assert rig.workspace.experiment_here.settings["epsilon"] == 0.1


def test_another_method_and_reset_begin_before_the_changes():
    rig = at(30)
    rig.change(method="sarsa")
    assert rig.timeline.origin == CHANGING.replace(method="sarsa")
    rig.undo()
    rig.workspace.reset()
    assert rig.timeline.origin == CHANGING


def test_an_edit_after_a_change_is_made_in_both_worlds():
    rig = at(30)
    rig.change_world(rows=("S.#", "..G"))
    rig.settle()
    assert rig.player.run.experiment.world.rows == ("S##", "..G")
    assert reopened(rig).world.rows == ("S.#", "..G") and reopened(rig).changes == CHANGING.changes
    timeline, _ = saved_run.unpack_timeline(saved_run.pack_timeline(rig.timeline, 30))
    assert timeline.latest.world.rows == ("S.#", "..G")


def test_a_change_keeps_a_tile_that_the_world_loses():
    rig = Rig(loads('[world]\nmap = "SxG"\ntiles.x = { reward = 4 }\n[[changes]]\nstep = 1\nmap = "xSG"'))
    rig.change_world(rows=("S.G",), tiles=())
    run = Run(reopened(rig))
    run.step()
    assert run.experiment.world.tile_at((0, 0)).reward == 4


def test_a_change_that_no_longer_fits_stops_the_run_until_undo():
    rig = at(30)
    rig.change_world(rows=("S.G",))
    rig.settle()
    assert "In change 2" in rig.client.status.problem
    rig.undo()
    rig.settle()
    assert rig.client.status.snapshot.steps == 30 and not rig.client.status.problem


def test_a_path_that_several_learners_were_driven_along_is_kept():
    rig = Rig(replace(ROOM, learners=({"method": "sarsa", "n": 2}, {"method": "value-iteration"})))
    rig.settle()
    for action in (1, 1, 2, 1, 2, 0):
        rig.workspace.drive(action)
        rig.client.update()
        rig.settle()
    rig.send(RunTo(25))
    before = [(player.run.steps, player.run.q) for player in rig.group.players]
    rig.workspace.keep_interventions()
    rig.client.update()
    rig.settle()
    again = at(25, reopened(rig))
    for each in (rig, again):
        for player, (steps, q) in zip(each.group.players, before, strict=True):
            assert (player.run.steps, player.run.interventions) == (steps, [])
            np.testing.assert_array_equal(player.run.q, q)
    rig.workspace.set_value(0, 0, 1)
    with pytest.raises(TdsimError, match="different interventions"):
        rig.workspace.keep_interventions()


def test_a_change_that_an_edit_has_made_impossible_stops_the_run_where_it_is_due():
    rig = at(5, ROOM.with_changes([{"step": 10, "move_to": [1, 1]}]))
    rig.change_world(rows=("S..", ".#G"))
    rig.send(Play())
    assert "In change 1: No agent can act in (1, 1)" in rig.client.status.problem
    rig.send(Seek(3), Seek(10), Cancel(), StepBack(), Seek(10), StepForward())
    rig.undo()
    rig.send(RunTo(10))
    assert (rig.player.run.state, rig.client.status.problem) == (4, "")


def test_an_earlier_step_of_a_bandit_is_shown_while_its_table_is_unfinished():
    rig = at(5, tdsim.load("bandit"))
    rig.workspace.edit(lambda experiment: experiment.replace(epsilon=0.7), "Change epsilon")
    rig.workspace.edit(lambda experiment: experiment.with_world(insert_rows(experiment.world, 0)), "Insert a row")
    timeline = rig.workspace.timeline
    assert "redraw_means" not in timeline.latest.settings
    assert [timeline.experiment_at(step).settings["epsilon"] for step in (2, 5)] == [0.1, 0.7]
