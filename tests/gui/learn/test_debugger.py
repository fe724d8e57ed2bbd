"""Breakpoints, rewind, interventions and the inspector, through the mouse and the keys."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

import tdsim
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.theme import LIGHT, STOP
from tdsim.lab.playback import jobs
from tests.gui.user import LEFT_BUTTON, near, pixels_of
from tests.helpers import trained

CORRIDOR = '[world]\nmap = "S...G"\nmoves = "two"\ndiscount = 0.5\n[world.tiles]\nG = { reward = 8, terminal = true }'


@pytest.fixture
def corridor(opened, written):
    return lambda **settings: opened(written(CORRIDOR), **{"alpha": 0.5, **settings})


def inspector(user):
    return user.window.learn.side.step


def test_a_breakpoint_set_with_the_mouse_is_hit_and_the_steps_before_it_can_be_read(corridor):
    user = corridor()
    user.right_click(user.at((0, 4)), "entering (0, 4)")
    assert near(user.cells()[0, 4], STOP).sum() > 20
    user.train()
    first = user.step_count
    assert user.snapshot.episodes == 1 and "The agent entered (0, 4)" in user.read(inspector(user).notice)
    assert "0 + 0.5 × 8 = 4" in user.read(inspector(user).sums)
    user.click("run")
    user.settle()
    assert user.snapshot.episodes == 2 and "4 + 0.5 × 4 = 6" in user.read(inspector(user).sums)

    second = user.step_count
    user.click("step_back")
    user.settle()
    # Once it is worth 4, the last move is greedy; the one before it looks ahead to that 4.
    assert user.step_count == second - 1 and user.snapshot.q[3, 1] == 4
    assert "In (0, 2) the agent chose right" in user.read(inspector(user).choice)
    assert "0 + 0.5 × 4 = 2" in user.read(inspector(user).sums)
    cells = user.cells()
    assert near(cells[0, 2], LIGHT.updated).sum() > 100 and near(cells[0, 3], LIGHT.ahead).sum() > 100

    user.keys("Shift+F5")
    assert user.step_count == first
    user.keys("Shift+F5")
    assert user.step_count == first and "No earlier step" in user.window.statusBar().state.text()


def test_a_breakpoint_from_the_form_can_be_removed(opened):
    user = opened(episodes=20)
    user.click("Breaks")
    user.choose("break_kind", "A reward below")
    user.type("break_value", -50, enter=False)
    user.click("Add")
    user.train()
    assert (
        user.snapshot.last_step.reward == -100 and "gave a reward of −100" in user.window.learn.side.breaks.hit.text()
    )
    user.click("Remove")
    user.train()
    assert user.snapshot.episodes == 20


def test_the_timeline_and_the_curves_go_back_and_the_same_future_follows(opened):
    user, exp = opened(episodes=60), tdsim.load("cliff")
    user.train()
    end, scrubber = user.snapshot, user.control("timeline")
    QTest.mouseClick(scrubber, LEFT_BUTTON, pos=scrubber.rect().center())
    user.settle()
    assert user.step_count == pytest.approx(end.steps / 2, rel=0.02)
    np.testing.assert_array_equal(user.snapshot.q, trained(exp, steps=user.step_count).q)

    plot = user.window.learn.plots[0].plot
    QTest.mouseClick(plot.viewport(), LEFT_BUTTON, pos=plot.mapFromScene(plot.view.mapViewToScene(QPointF(20, -100))))
    user.settle()
    assert (user.snapshot.episodes, user.step_count) == (20, trained(exp, episodes=20).steps)
    user.keys("Shift+E")
    assert user.step_count == trained(exp, episodes=19).steps and user.snapshot.last_step.terminated
    user.train()
    np.testing.assert_array_equal(user.snapshot.q, end.q)


def test_a_changed_setting_is_marked_and_a_change_in_the_past_starts_a_new_future(opened):
    user = opened()
    user.keys("E E")
    changed_at = user.step_count
    user.type("alpha", 0.25)
    user.keys("E E E")
    scrubber = user.control("timeline")
    marked = np.nonzero(near(pixels_of(scrubber), LIGHT.updated))[1]
    assert marked.mean() == pytest.approx(scrubber.x_of(changed_at), abs=2)
    user.keys("Shift+E Shift+E Shift+E Shift+E")
    assert user.control("alpha").value() == 0.5
    user.keys("Ctrl+End")
    assert user.control("alpha").value() == 0.25 and user.snapshot.episodes == 5
    user.keys("Shift+E Shift+E Shift+E Shift+E")
    user.type("alpha", 0.25)
    user.keys("S")
    assert user.snapshot.last_step.updates[0].alpha == 0.25 and user.snapshot.furthest == user.step_count < changed_at


def test_a_value_typed_in_and_the_agent_dragged_survive_rewind_and_save_run(corridor, opened, tmp_path):
    user = corridor(epsilon=0)
    user.drag((0, 2))
    user.settle()
    user.type("value_1", 3)
    user.settle()
    user.drag((0, 0), (0, 1), (0, 2))
    user.settle()
    user.keys("S B S")
    assert (user.snapshot.last_step.state, user.snapshot.q[2, 1]) == (2, 1.5)
    user.keys("E E")
    user.keys("B")
    before = user.snapshot

    unanswered = user.answering("Cancel")
    user.press("Ctrl+Q")
    assert not unanswered and user.window.isVisible()
    user.answering("Save Run…", user.naming("kept"))
    assert user.window.close()
    user = opened(tmp_path / "kept.tdrun")
    after = user.snapshot
    assert (after.steps, after.furthest, after.interventions) == (before.steps, before.furthest, before.interventions)
    np.testing.assert_array_equal(after.q, before.q)
    assert len(user.window.link.analysis.measures["distance"]) == 3
    user.keys("B")
    assert user.step_count == before.steps - 1 and user.snapshot.last_step and user.window.close()


def test_a_world_edited_in_mid_run_keeps_what_was_learned_and_another_size_begins_a_new_run(opened):
    user = opened(episodes=50)
    user.train()
    learned = user.snapshot
    user.click("Design")
    user.click("Wall")
    user.drag((2, 5))
    user.click("Learn")
    user.settle()
    assert user.step_count == learned.steps and np.isnan(user.snapshot.v[29]) and user.snapshot.v[35] == learned.v[35]
    assert user.window.link.analysis.evaluator.best.start_value == -15
    user.keys("B")
    assert not near(user.cells()[2, 5], LIGHT.wall).mean() > 0.5
    user.keys("S")
    assert near(user.cells()[2, 5], LIGHT.wall).mean() > 0.5

    user.click("Design")
    user.type("rows", 5)
    assert "Undo brings the old one back" in user.window.design.problems.run_note.text()
    user.click("Learn")
    user.settle()
    assert user.step_count == 0 and len(user.snapshot.v) == 60
    user.keys("Ctrl+Z")
    assert user.step_count == learned.steps and user.snapshot.v[35] == learned.v[35]


def test_driving_sarsa_waits_for_the_next_key(corridor):
    user = corridor(method="sarsa", initial_value=2, alpha=1)
    user.keys("Right")
    assert user.step_count == 0 and "waits for your next key" in user.read(inspector(user).notice)
    assert near(user.cells()[0, 1], LIGHT.accent_fill).sum() > 100
    user.keys("Left Left")
    assert (user.snapshot.q[0, 1], user.snapshot.last_step.next_action) == (1, 0)
    user.keys("Right Right Right Right")
    assert (user.step_count, user.snapshot.episodes, user.snapshot.q[3, 1]) == (7, 1, 8)


def test_the_updates_of_a_return_are_walked_with_the_table_as_it_stood(corridor):
    user = corridor(method="incremental-mc", alpha=1)
    user.keys("Right Right Right")
    assert len(user.read("held")) == 3 and "waits for the episode" in inspector(user).remark.text()
    user.keys("Right")
    assert [line.rpartition("→ ")[2] for line in user.read("updates")] == ["1", "2", "4", "8"]
    user.click_in("updates", 1)
    assert "0 + 0.5×0 + 0.52×8 = 2" in user.read(inspector(user).sums)  # the second 2 is raised
    cells = user.cells()
    assert [near(cells[0, column], LIGHT.floor).mean() > 0.2 for column in range(4)] == [True] * 4
    assert user.window.learn.snapshot.q[:4, 1].tolist() == [1, 2, 0, 0]
    assert [near(cells[0, column], LIGHT.reward).sum() > 50 for column in (0, 2, 3)] == [False, True, True]
    user.keys("Down")
    assert user.window.learn.snapshot.q[:4, 1].tolist() == [1, 2, 4, 0]


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("s, a, π, α", "Q(st,at) ← Q(st,at) + α [ rt+1 + γ max Q(st+1,·) − Q(st,at) ]"),
        ("x, u, h, α", "Q(xk,uk) ← Q(xk,uk) + α [ rk+1 + γ max Q(xk+1,·) − Q(xk,uk) ]"),
        ("s, a, π, η", "Q(st,at) ← η [rt + γ max Q(st+1,·)] + (1−η) Q(st,at)"),
    ],
)
def test_the_three_notations(corridor, notation, expected):
    user = corridor()
    user.keys("S")
    user.choose("notation", notation)
    assert user.read(inspector(user).equation) == expected


def test_a_cells_history_links_to_each_update(corridor):
    user = corridor(episodes=3)
    user.train()
    user.drag((0, 3))
    user.settle()
    lines = user.read("cell_updates")
    rightward = [place for place, line in enumerate(lines) if "right" in line]
    assert [lines[place].partition("\t")[2] for place in rightward] == ["6 → 7", "4 → 6", "0 → 4"]
    assert near(pixels_of(user.window.learn.side.cell.chart), "#d9660b", 40).sum() > 50
    user.click_in("cell_updates", rightward[1])
    assert (user.snapshot.episodes, user.snapshot.q[3, 1]) == (2, 6) and user.read("cell_updates") == lines


def test_a_long_seek_shows_progress_and_can_be_cancelled(opened, monkeypatch):
    def endless(simulation, steps, hit):
        yield from simulation.seek(steps)
        while True:
            yield 0.5

    user = opened()
    user.keys("E")
    before = user.snapshot
    monkeypatch.setattr(jobs, "explained_at", endless)
    QTest.mouseClick(user.control("timeline"), LEFT_BUTTON, pos=QPoint(30, 10))
    user.wait(lambda: user.window.link.status.job == ("Seeking", 0.5))
    user.click("Cancel")
    user.settle()
    assert user.step_count == before.steps
    np.testing.assert_array_equal(user.snapshot.q, before.q)


def test_a_finding_points_at_its_cells(opened, written):
    user = opened(written('[world]\nmap = "S.#G"'))
    user.click("Why (1)")
    assert "reach" in user.read(user.window.learn.side.why.text)
    assert near(user.cells()[0, 3], LIGHT.bad_ink).sum() > 100


def test_a_run_that_a_new_one_replaced_comes_back_with_undo(opened):
    user = opened(method="sarsa", episodes=20)
    user.keys("Up Up")
    user.train()
    before = user.snapshot
    user.choose("method", "Dyna-Q")
    user.keys("Up")  # the keys are back with the grid
    assert user.step_count == 1 and user.experiment.method.name == "dyna-q"
    user.keys("Ctrl+Z Ctrl+Z")
    assert (user.step_count, user.snapshot.interventions) == (before.steps, before.interventions)

    user.keys("Ctrl+R")
    assert user.step_count == 0 and "Undo brings the old one back" in user.window.statusBar().state.text()
    user.keys("Ctrl+Z B S")
    np.testing.assert_array_equal(user.snapshot.q, before.q)
    assert len(user.window.link.analysis.measures["distance"]) == 21 and user.window.document.has_unsaved_interventions


def test_the_replay_store_is_listed(corridor):
    user = corridor(replay=1)
    user.keys("Right Right")
    assert user.read("held") == ["(0, 1) right → (0, 2)\tr 0", "(0, 0) right → (0, 1)\tr 0"]


def test_a_cells_chart_outlives_the_world_that_it_was_drawn_for(opened):
    user = opened("cliff", episodes=3)
    user.train()
    user.drag((2, 9))
    user.settle()
    user.choose("presets", "Random walk")
    user.settle()
    theme.remember("dark")
    user.train()
    user.drag((0, 3))
    user.settle()
    assert user.read("cell_updates")


def test_compare_shows_the_settings_that_it_runs_while_the_run_is_rewound(opened):
    user = opened(episodes=20)
    user.keys("E E")
    user.type("epsilon", 0.9)
    user.keys("E")
    user.keys("Shift+E Shift+E")
    assert (
        user.control("epsilon").value() == 0.1 and "do not apply at this step" in user.window.statusBar().state.text()
    )
    user.click("Compare")
    user.type("seeds", 1)
    user.press("Space")
    user.wait(lambda: user.window.compare.settled)
    (arm,) = user.window.compare.results.digest.result.arms
    assert user.control("epsilon").value() == arm.experiment.settings["epsilon"] == 0.9


def test_the_settings_of_a_dropped_future_are_not_saved(opened, tmp_path):
    user = opened()
    user.keys("E E")
    user.type("epsilon", 0.9)
    user.keys("E")
    user.keys("Shift+E Shift+E")
    user.type("alpha", 0.25)
    user.keys("E")
    assert user.control("epsilon").value() == 0.1 and "do not apply" not in user.window.statusBar().state.text()
    user.answering(user.naming("kept"))
    user.press("Ctrl+S")
    settings = tdsim.load(tmp_path / "kept.toml").settings
    assert (settings["epsilon"], settings["alpha"]) == (0.1, 0.25)


def test_a_run_saved_while_rewound_keeps_its_later_drawing_in_design(opened, tmp_path):
    user = opened()
    user.keys("E E")
    user.click("Design")
    user.click("Wall")
    user.drag((2, 5))
    user.click("Learn")
    user.keys("E")
    user.keys("Shift+E Shift+E")
    user.answering(user.naming("kept"))
    user.press("Ctrl+Alt+S")
    assert user.window.statusBar().currentMessage() == "Saved kept.tdrun"
    assert not user.window.isWindowModified() and user.window.close()
    user = opened(tmp_path / "kept.tdrun")
    assert user.snapshot.episodes == 1 and near(user.cells()[2, 5], LIGHT.wall).mean() < 0.5
    user.click("Design")
    assert near(user.cells()[2, 5], LIGHT.wall).mean() > 0.5
    user.click("Learn")
    user.keys("Ctrl+End")
    assert user.snapshot.episodes == 3 and near(user.cells()[2, 5], LIGHT.wall).mean() > 0.5


def test_a_step_is_not_explained_by_a_world_that_was_drawn_after_it(corridor):
    user = corridor()
    user.keys("Right Right Right")
    user.click("Design")
    user.click("Wall")
    user.drag((0, 1), (0, 2))
    user.click("Start")
    user.drag((0, 3))
    user.click("Learn")
    user.keys("B")
    assert "It reached (0, 2)" in user.read(inspector(user).move_text)
    user.keys("Ctrl+End")
    assert user.step_count == 3 and not inspector(user).move_text.isVisible()


def test_an_arrow_drawn_just_after_a_change_of_method_is_ignored(corridor):
    user = corridor(method="td-evaluation", policy="drawn")
    port, point = user.canvas.viewport(), user.at((0, 1)) + QPoint(20, 0)
    QTest.mousePress(port, LEFT_BUTTON, pos=point)
    user.window.document.change({"method": "sarsa"}, "Change method")
    QTest.mouseRelease(port, LEFT_BUTTON, pos=point)
    assert not user.experiment.world.policy and user.experiment.method.name == "sarsa"
