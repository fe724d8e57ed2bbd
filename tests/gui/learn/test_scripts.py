from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QAction, QDropEvent

import tdsim
from tdsim.gui.widgets import theme
from tdsim.lab.solutions.reference import reference
from tests.gui.user import LEFT_BUTTON, near, pixels_of
from tests.lab.checking.styles import text_of
from tests.lab.scripts.samples import loop, truth_beside


def until_loaded(user, start):
    old, panel = user.experiment.agent, user.window.learn.agent_panel
    start()
    user.wait(lambda: user.experiment.agent is not old or panel.refusal.text())
    user.focus()
    user.settle()


def test_a_dropped_script_is_stepped_run_rewound_and_run_again(opened, written):
    user, path = opened("four-by-three"), written(loop(episodes=30), "train.py")
    panel, tab = user.window.learn.agent_panel, user.window.learn.side.step.script
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    drop = QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT_BUTTON, Qt.KeyboardModifier.NoModifier)
    until_loaded(user, lambda: user.window.dropEvent(drop))
    assert user.experiment.world.shape == (4, 12)
    assert user.control("script_identity").text().startswith("Q-learning, α = 0.5, γ = 0.9")

    user.click("step")
    user.settle()
    assert "Q[s, a] = Q[s, a] + 0.5" in tab.code.text() and "agrees" in tab.verdict.text() and tab.isVisible()
    assert near(pixels_of(user.canvas), theme.current().updated).any()
    user.press("Up")
    assert "runs as it is written" in user.window.link.notice and user.step_count == 1

    user.window.link.toggle_breakpoint(point := tdsim.Breakpoint("reward_below", value=-50))
    user.train()
    fell = user.step_count
    user.window.link.toggle_breakpoint(point)
    user.train()
    steps = truth_beside(path)["steps"]
    assert fell == 2 + [reward for _, _, reward, _ in steps[1:]].index(-100)
    assert user.step_count == len(steps) and "has finished" in user.window.link.notice and not user.window.link.problem
    user.click("step_back")
    user.settle()
    assert user.snapshot.last_step.next_state == steps[-2][3]

    path.write_text(loop(episodes=2, also="; print('<b>', len(log))"))
    user.wait(lambda: "Run it again?" in panel.state.text())
    until_loaded(user, lambda: user.click("Run Again"))
    user.train()
    assert user.step_count == len(truth_beside(path)["steps"]) <= 100
    user.wait(lambda: panel.output.toPlainText().endswith(f"<b> {user.step_count}"))


def test_a_script_solves_the_open_world_and_follows_its_edits(opened, written, experiment):
    user = opened(written('[world]\nmap = "S..G"'))
    path = written(loop(make='"Taxi-v4"', episodes=60, value="Q[s, b] + random.random() * 1e-9"), "train.py")
    user.answering(user.naming(path))
    until_loaded(user, user.window.findChild(QAction, "script_here").trigger)
    user.train()
    assert user.snapshot.v.round(2).tolist() == [0.81, 0.9, 1, 0]
    user.window.document.edit_world(experiment("G.S.").world, "Draw")
    user.settle()
    assert user.step_count == 0
    user.train()
    assert user.snapshot.v[:3].round(2).tolist() == [0, 1, 0.9]


@pytest.mark.parametrize("learner", [0, 1])
def test_watching_a_script_leaves_the_users_experiment_as_it_was(opened, written, learner):
    """The script evaluates going right, with γ = 0.5. Neither that policy nor that γ belongs in the file."""
    mine = tdsim.load(written('[world]\nmap = "S..G"\ndiscount = 0.99')).replace(episodes=70)
    replace(mine, learners=({"method": "sarsa"},)).save(file := written("", "mine.toml"))
    before, user = file.read_text(), opened(file)
    document, right = user.window.document, mine.world.actions.index("right")
    document.select(learner)
    update = "V[s] += 0.5 * (r + 0.5 * V[s2] - V[s])"
    text = loop("V = np.zeros(S)", "V[{}]", episodes=400, update=update, value="0").replace("step(a)", f"step({right})")
    user.answering(user.naming(written(text, "train.py")))
    user.window.findChild(QAction, "script_here").trigger()
    user.wait(lambda: document.timeline.latest.agent)
    user.focus()
    user.click("step")
    user.settle()
    assert reference(document.timeline.latest).v.tolist() == pytest.approx([0.25, 0.5, 1, 0])
    assert user.control("learn_discount").value() == 0.5
    document.change({"discount": 0.8}, "Change discount")
    assert reference(document.timeline.latest).v[1] == pytest.approx(0.8)
    assert not document.modified and document.experiment.as_texts("mine") == {"mine.toml": before}
    user.press("Ctrl+S")
    assert file.read_text() == before
    document.change({"method": "sarsa"}, "Change method")
    assert (document.timeline.latest.mdp.discount, document.timeline.latest.settings["episodes"]) == (0.99, 70)


def test_a_script_that_fails_or_hangs_costs_nothing(opened, written):
    user, path = opened("four-by-three"), written("import gym", "train.py")
    panel = user.window.learn.agent_panel
    user.answering(user.naming(path))
    until_loaded(user, lambda: user.press("Ctrl+Alt+O"))
    assert "import gymnasium as gym" in panel.refusal.text() and user.experiment.world.shape == (3, 4)

    path.write_text(loop(episodes=10**6, also="\n        while len(log) == 25_000: pass"))
    until_loaded(user, lambda: user.click("Reload"))
    user.set_speed("fastest")
    user.click("run")
    user.wait(lambda: "made no step" in panel.state.text())
    user.click("Stop")
    user.wait(lambda: "while len(log) == 25_000" in user.window.link.problem)
    assert user.step_count == 25_000


def test_the_step_tab_says_which_entry_a_script_should_have_updated(opened, written):
    user = opened("four-by-three")
    path = written(
        text_of("flat", "        state = new_state\n", "", "reward + gamma", "reward - 1 + gamma"), "train.py"
    )
    until_loaded(user, lambda: user.window.learn.agent_panel.load(Path(path)))
    user.keys("S")
    while user.snapshot.last_step.state == 0:
        user.keys("S")
    step, verdict = user.snapshot.last_step, user.window.learn.side.step.script.verdict
    assert verdict.isVisible() and f"rule updates {divmod(step.state, 4)}" in verdict.text()
