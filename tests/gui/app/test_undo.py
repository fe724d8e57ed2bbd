"""Undo, the agreement of the modes, and the one question before work is lost, in the real window."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

import tdsim
from tdsim.cancelling import check_cancelled
from tdsim.exact import sweeps
from tdsim.lab.comparing import study
from tdsim.lab.playback.commands import RunTo, Seek
from tdsim.lab.run.interventions import Changed
from tests.gui.compare.test_compare import cells, run


def go(user, command):
    user.window.link.send(command)
    user.settle()


def reading(texts, answer):
    """An answer to a question, which keeps its text."""

    def read(box):
        texts.append(box.text())
        next(button for button in box.buttons() if button.text() == answer).click()

    return read


@pytest.fixture
def rewound(opened):
    """α was changed at step 100, the run went on to 200, and it has been rewound to 50."""
    user = opened()
    go(user, RunTo(100))
    user.type("alpha", 0.25)
    go(user, RunTo(200))
    user.end = user.snapshot
    go(user, Seek(50))
    return user


def test_undo_of_a_change_in_the_past_brings_the_future_back(rewound):
    user = rewound
    user.type("epsilon", 0.3)
    user.settle()
    assert (user.snapshot.interventions, user.snapshot.furthest) == ((Changed(50, {"epsilon": 0.3}),), 50)
    user.keys("Ctrl+Z")
    assert (user.control("epsilon").value(), user.control("alpha").value(), user.step_count) == (0.1, 0.5, 50)
    user.keys("Ctrl+End")
    assert (user.control("epsilon").value(), user.control("alpha").value(), user.step_count) == (0.1, 0.25, 200)
    np.testing.assert_array_equal(user.snapshot.q, user.end.q)
    assert user.window.findChild(QAction, "redo").text() == "&Redo Change epsilon"
    user.keys("Ctrl+Shift+Z")
    assert (user.control("epsilon").value(), user.step_count, user.snapshot.furthest) == (0.3, 50, 50)


def test_undo_after_reset_takes_back_later_drawing_first_and_never_marks_the_file_as_saved(opened):
    user = opened()
    user.click("Design")
    user.drag((0, 0))
    user.click("Learn")
    user.keys("E")
    steps = user.step_count
    user.keys("Ctrl+R")
    user.click("Design")
    user.drag((0, 1))
    user.click("Learn")
    user.keys("Ctrl+Z Ctrl+Z")
    assert (user.step_count, user.experiment.world.rows[0][:2]) == (steps, "#.") and user.window.isWindowModified()
    user.keys("Ctrl+Y Ctrl+Y")
    assert (user.step_count, user.experiment.world.rows[0][:2]) == (0, "##")
    assert user.window.findChild(QAction, "bring_back") is None


def test_nothing_done_in_compare_touches_the_run(rewound, tmp_path):
    user, before = rewound, rewound.snapshot
    user.click("Compare")
    user.click("Add the Current Settings")
    user.choose("method", "SARSA")
    user.type("epsilon", 0.4)
    user.type("episodes", 5)
    user.click("Add the Current Settings")
    user.type("seeds", 2)
    arms = run(user).digest.result.arms
    assert [[arm.experiment.settings[name] for name in ("method", "alpha", "epsilon", "episodes")] for arm in arms] == [
        ["q-learning", 0.25, 0.1, 5],
        ["sarsa", 0.25, 0.4, 5],
    ]
    user.keys("Ctrl+Z Ctrl+Y")
    user.answering(user.naming("study"))
    user.press("Ctrl+S")
    user.focus()
    saved = tdsim.load(tmp_path / "study.toml")
    assert saved.method.name == "q-learning" and saved.settings["episodes"] == 500
    np.testing.assert_array_equal(tdsim.compare(saved).arms[1].returns, arms[1].returns)
    user.click("Learn")
    user.settle()
    assert user.snapshot is before and user.control("method").currentText() == "Q-learning"


def test_compare_follows_learn_again_when_a_setting_is_changed_there_or_on_request(opened):
    user = opened()
    user.click("Compare")
    user.type("epsilon", 0.4)
    user.type("alpha", 0.9)
    user.click("Learn")
    user.type("epsilon", 0.2)
    user.click("Compare")
    assert (user.control("epsilon").value(), user.control("alpha").value()) == (0.2, 0.9)
    user.click("Use Learn's Settings")
    assert user.control("alpha").value() == 0.5 and "settings" not in user.experiment.comparison


def test_results_stay_until_their_plan_changes_and_come_back_with_undo(opened):
    user = opened(episodes=10)
    user.click("Compare")
    user.type("seeds", 3)
    user.click("Add the Current Settings")
    results = run(user)
    first = results.digest.result
    user.click("Learn")
    user.type("alpha", 0.9)  # the arm has its own
    user.click("Compare")
    assert results.digest.result is first and not results.notice.isVisible()
    user.type("seeds", 4)
    assert "changed since" in results.notice.text()
    assert run(user).digest.done == 4
    user.press("Ctrl+Z")
    user.wait(lambda: user.window.compare.settled)
    assert results.digest.result is first and cells(user, 2) == ["3"] and not results.notice.isVisible()


@pytest.fixture
def held_comparison(opened, monkeypatch):
    """Of 8 seeds, in blocks of 2. Those from seed 4 on wait until `go_on` is set."""
    user, run_block = opened(episodes=10), study.run_block
    user.go_on, user.made = threading.Event(), []

    def held(task, seeds, compiled, stop):
        while seeds[0] >= 4 and not (user.go_on.is_set() or stop.wait(0.005)):
            pass
        outcome = run_block(task, seeds, compiled, stop)
        user.made += seeds
        return outcome

    monkeypatch.setattr(study, "run_block", held)
    user.click("Compare")
    user.type("seeds", 8)
    user.press("Space")
    user.wait(lambda: user.window.compare.state.text() == "4 of 8 runs")
    return user


def test_after_cancel_run_goes_on_from_the_finished_seeds(held_comparison):
    user = held_comparison
    user.click("Cancel")
    user.wait(lambda: user.window.compare.settled)
    assert cells(user, 2) == ["4"]
    user.go_on.set()
    (arm,) = run(user).digest.result.arms
    assert sorted(user.made) == list(range(8))
    np.testing.assert_array_equal(arm.returns, tdsim.compare(user.experiment).arms[0].returns)


def test_closing_in_the_middle_of_a_comparison_asks(held_comparison):
    user, texts = held_comparison, []
    user.answering(reading(texts, "Cancel"))
    assert not user.window.close() and "has made 4 of 8 runs" in texts[0]


def test_one_question_covers_edits_and_interventions_and_saves_both(opened, written, tmp_path):
    path = written('[world]\nmap = "S..G"')
    user, texts = opened(path), []
    user.keys("Right")
    user.type("alpha", 0.3)
    unanswered = user.answering(reading(texts, "Save Both…"), user.naming("run"))
    assert user.window.close() and not unanswered
    assert "changes that are not saved" in texts[0] and "interventions" in texts[0]
    assert tdsim.load(path).settings["alpha"] == 0.3
    assert len(tdsim.Run(tdsim.load(tmp_path / "run.tdrun")).interventions) == 2


@pytest.mark.parametrize(("seconds", "asks"), [(9, False), (40, True)])
def test_a_run_is_asked_about_if_it_took_over_ten_seconds(opened, seconds, asks):
    user, texts = opened(), []
    user.keys("E")
    workspace = user.window.document.workspace
    (learner,) = workspace.learners
    workspace.learners = (learner._replace(timeline=replace(learner.timeline, seconds=seconds)),)
    user.answering(reading(texts, "Cancel"))
    assert user.window.close() != asks
    assert ["40 seconds to make again" in text for text in texts] == [True] * asks


def test_save_does_not_pass_over_unreadable_text(opened, tmp_path):
    user, texts = opened("maximization-bias"), []
    user.click("Design")
    user.click_in("transitions", 0, 4)
    QTest.keyClick(user.control("transitions"), Qt.Key.Key_X)
    user.press("Return")
    user.click("Learn")
    user.answering(reading(texts, "Cancel"))
    user.press("Ctrl+S")
    user.focus()
    user.answering(reading(texts, "Cancel"))
    assert not user.window.close() and not list(tmp_path.iterdir())
    assert ["'x' in row 1" in text for text in texts] == [True, True]


@pytest.fixture
def solving(opened, monkeypatch):
    """A sweep of policy iteration that would never end is under way."""

    def endless(*_):
        while True:
            threading.Event().wait(0.005)
            check_cancelled()

    monkeypatch.setattr(sweeps.PolicyIteration, "next_values", endless)
    user = opened(method="policy-iteration")
    user.press("S")
    user.wait(lambda: user.window.statusBar().state.text().startswith("Solving"))
    return user


def test_a_long_solve_says_so_and_can_be_cancelled(solving):
    solving.click("Cancel")
    solving.settle()
    assert solving.window.statusBar().state.text().startswith("Ready") and solving.snapshot.furthest == 0


def test_save_run_does_not_wait_for_a_solve(solving, tmp_path):
    solving.answering(solving.naming("run"))
    solving.press("Ctrl+Alt+S")
    assert tdsim.Run(tdsim.load(tmp_path / "run.tdrun")).steps == 0
