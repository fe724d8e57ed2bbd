import os
from contextlib import suppress

import numpy as np
import psutil
import pytest
from PySide6.QtGui import QAction

import tdsim
from tdsim.gui.learn.user_agent.check_dialog import CheckDialog
from tdsim.gui.widgets import theme
from tests.gui.user import near, pixels_of
from tests.helpers import trained
from tests.lab.user_agent.files import LINE, STARTER, starter_with


def agent_processes():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error, OSError):  # it has just ended
            found += [child] if "tdsim.lab.run.drivers.user_code.serving" in child.cmdline() else []
    return found


def load(user, path):
    user.answering(user.naming(path))
    user.press("Ctrl+Shift+O")
    user.wait(lambda: user.window.document.timeline.latest.agent or user.window.learn.agent_panel.refusal.text())
    user.focus()
    user.settle()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.py"


def test_a_new_agent_is_run_rewound_and_reloaded(opened, path):
    user = opened("four-by-three", episodes=20)
    agent_panel, side = user.window.learn.agent_panel, user.window.learn.side
    assert not agent_panel.isVisible()
    user.answering(user.naming(path))
    user.window.findChild(QAction, "new_agent").trigger()
    user.wait(lambda: user.experiment.agent)
    user.focus()
    assert path.read_text(encoding="utf-8") == STARTER and user.control("method").currentText() == "mine.py"
    user.type("own_first_value", 2)
    user.click("step")
    user.settle()
    (update,) = user.snapshot.last_step.updates
    assert update.new == pytest.approx(2 + 0.05 * -0.04) and "1.998" in side.step.sums.text()
    assert near(pixels_of(user.canvas), theme.current().updated).any()
    user.train()
    steps = user.step_count
    user.click("step_back")
    user.settle()
    assert user.step_count == steps - 1 and user.snapshot.episodes == 19

    assert user.window.link.capture(user.window).now.steps == steps - 1  # as exports need

    starter_with(path.with_suffix(".new"), "print('<b>step', self.made)").replace(path)
    user.wait(lambda: "Reload it?" in agent_panel.state.text())
    assert user.step_count == steps - 1
    user.click("Reload")
    user.wait(lambda: user.step_count == 0)
    user.click("step")
    user.wait(lambda: agent_panel.output.toPlainText() == "<b>step 1")
    assert user.experiment.agent.settings == {"first_value": 2}

    user.choose("method", "SARSA")
    assert user.experiment.agent is None
    user.choose("method", "mine.py")
    assert user.experiment.agent.title == "mine.py"


def test_failures_cost_neither_the_window_nor_the_run(opened, path):
    user = opened("four-by-three")
    agent_panel, problem = user.window.learn.agent_panel, user.window.learn.world_card.problem
    load(user, starter_with(path, swap=("class Agent:", "class Agent")))
    assert "line 6: SyntaxError" in agent_panel.refusal.text() and user.experiment.agent is None

    starter_with(path, "if self.made == 30: raise SystemExit")
    user.click("Reload")
    user.wait(lambda: user.experiment.agent)
    user.train()
    assert f"mine.py, line {LINE}, in learn, at step 30" in problem.text() and user.step_count == 29

    starter_with(path, "while self.made == 40: print('round and round')")
    user.click("Reload")
    user.wait(lambda: user.step_count == 0 and not problem.isVisible())
    user.click("run")
    user.wait(lambda: "endless loop" in agent_panel.state.text())
    user.click("Stop")
    user.settle()
    assert f"line {LINE}, in learn, at step 40: It was stopped here." in problem.text() and user.step_count == 39
    assert 1000 < len(agent_panel.output.toPlainText()) < 30_000
    user.click("step_back")
    user.settle()
    assert user.step_count == 38 and not problem.isVisible()

    user.click("run")
    user.wait(lambda: user.window.link.agent_waited)
    user.window.shut_down()
    if os.name == "nt":  # a process that has been killed is still listed for a moment
        user.qtbot.waitUntil(lambda: not agent_processes(), timeout=2000)
    assert agent_processes() == []


def test_a_check_shows_the_first_difference_on_both_worlds(opened, path):
    user = opened("four-by-three")
    load(user, starter_with(path, "terminated = terminated or truncated"))
    user.click("Check…")
    dialog = user.window.findChild(CheckDialog)
    user.wait(lambda: dialog.report is not None)
    assert (
        "does not bootstrap at a cut-off" in dialog.verdict.text() and "cut the episode off" in dialog.move_text.text()
    )
    (entry,) = dialog.report.difference.entries
    for side, value in zip(dialog.sides, (entry.yours, entry.expected), strict=True):
        assert f"→ {value:.6g}".replace("-", "−") in side.sums.text()
        assert near(pixels_of(side.world_view), theme.current().updated).any()
    starter_with(path)
    user.click("Check Again", dialog)
    user.wait(lambda: dialog.report and not dialog.report.warnings)
    assert "No difference" in dialog.verdict.text() and not dialog.sides[0].isVisible()


def test_it_is_an_arm_in_compare(opened, path):
    user = opened("four-by-three", episodes=5)
    load(user, starter_with(path))
    user.click("Compare")
    page = user.window.page
    user.click("Add the Current Settings")
    user.choose("method", "Value iteration")
    user.click("Add the Current Settings")
    user.choose("sweep_0", "first_value")
    user.type("sweep_values_0", "0, 1")
    user.type("seeds", 1)
    user.click("compare_run")
    user.wait(lambda: page.settled and page.results.digest and page.results.digest.done == 3)
    labels = [arm.label for arm in page.results.digest.result.arms]
    assert [(label.split(",")[0], label[-15:]) for label in labels[:2]] == [
        ("mine.py", f"first_value = {k}") for k in "01"
    ]
    assert labels[2] == "Value iteration"


def test_an_own_agent_beside_a_method_equals_itself_alone_and_is_driven_along_the_same_path(opened, path):
    user = opened("four-by-three", episodes=5)
    user.keys("Ctrl+T")
    load(user, starter_with(path))
    user.train()
    user.keys("Shift+E Shift+E")
    built_in, own = (learner.snapshot for learner in user.window.link.learners)
    for snapshot, settings in ((built_in, {}), (own, {"agent": path})):
        np.testing.assert_array_equal(snapshot.q, trained(tdsim.load("four-by-three", **settings), episodes=3).q)
    for key in ["Left", "Down"] * 6:
        user.keys(key)
        built_in, own = (learner.snapshot.last_step for learner in user.window.link.learners)
        assert (built_in.state, built_in.next_state) == (own.state, own.next_state)
