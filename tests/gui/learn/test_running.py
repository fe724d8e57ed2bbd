import gc
import threading
import weakref

import numpy as np
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider, QSpinBox

import tdsim
from tdsim.engine.compiling import kernel
from tdsim.engine.compiling.background import BackgroundCompiler
from tdsim.gui.widgets.theme import LIGHT
from tdsim.lab.playback import run_cache
from tests.gui.user import near, pixels_of


def test_the_public_names(opened):
    window = opened().window
    assert all(window.findChild(QAction, name).shortcuts() for name in ("run", "step", "step_back", "episode", "reset"))
    assert window.findChild(QSlider, "speed") and window.findChild(QSpinBox, "episodes").maximum() >= 10**9


def test_step_episode_run_and_reset_agree_with_python(opened):
    user, run = opened(method="sarsa", episodes=30), tdsim.Run(tdsim.load("cliff", method="sarsa"))
    for act, more in (
        (lambda: user.click("step"), {"steps": 1}),
        (lambda: user.press("S"), {"steps": 1}),
        (lambda: user.click("episode"), {"episodes": 1}),
        (user.train, {"episodes": 29}),
        (lambda: user.press("Space"), {"episodes": 30}),  # another budget
    ):
        act()
        user.settle()
        run.advance(**more)
        assert user.step_count == run.steps
        np.testing.assert_array_equal(user.snapshot.q, run.q)
    user.press("Ctrl+R")
    user.settle()
    assert user.step_count == 0 and not np.nan_to_num(user.snapshot.q).any()


def test_step_and_run_work_with_nothing_compiled_and_off_the_gui_thread(opened, monkeypatch):
    threads, advance = set(), tdsim.Run.advance
    monkeypatch.setattr(kernel, "_kernels", {})
    monkeypatch.setattr(BackgroundCompiler, "request", lambda *_: None)
    monkeypatch.setattr(
        tdsim.Run, "advance", lambda run, **how: (threads.add(threading.current_thread()), advance(run, **how))
    )
    user = opened()
    user.click("step")
    user.settle()
    assert user.step_count == 1
    user.train()
    assert user.snapshot.v[36] == -13 and not user.window.link.status.compiled
    assert threads and threading.main_thread() not in threads


def test_alpha_and_epsilon_change_in_mid_run(opened):
    user = opened()
    user.type("episodes", 10**9)
    user.train_until(episodes=1000)
    user.type("epsilon", 0)
    user.type("alpha", 0.75, enter=False)
    before = user.snapshot.episodes
    user.wait(lambda: user.snapshot.episodes > before + 1000)
    assert user.window.transport.run.text() == "Pause"
    user.press("Space")  # takes what was typed, too
    user.press("E")
    user.press("E")
    user.settle()
    assert user.snapshot.last_step.updates[0].alpha == 0.75
    assert user.snapshot.episodes > before and len(user.snapshot.trail) == 13


def test_another_method_starts_afresh(opened):
    user = opened()
    user.click("episode")
    user.choose("method", "SARSA")
    user.click("step")
    user.settle()
    assert user.step_count == 1 and user.snapshot.last_step.next_action is not None


def test_the_explanation_gives_the_sum(opened):
    user = opened()
    user.click("step")
    user.settle()
    explanation = user.window.learn.side.step
    assert explanation.isVisible() and "In (3, 0)" in user.read(explanation.choice)
    assert ("−50<" if user.snapshot.last_step.action == 1 else "−0.5<") in explanation.sums.text()


def test_the_agent_glides_at_the_slowest_speed(opened, written):
    user = opened(written('[world]\nmap = "....S...."\nmoves = "two"'))
    user.click("Trail")
    user.set_speed("slowest")
    user.click("run")
    places = set()

    def seen_in_between():
        places.add(round(np.nonzero(near(pixels_of(user.canvas), LIGHT.accent_fill, 2))[1].mean()))
        return len(places) >= 6 or user.step_count > 2

    user.wait(seen_in_between)
    assert len(places) >= 6  # three steps without gliding would give at most four


def test_crowded_returns_make_an_even_band(opened):
    user = opened("blackjack", episodes=50_000)  # every hundred games have a win and a loss
    user.train()
    pixels = pixels_of(user.window.learn.plots[0].plot)
    height, width, _ = pixels.shape
    band = pixels[height // 8 : height // 4, width // 3 : 2 * width // 3].reshape(-1, 3)
    assert len(np.unique(band, axis=0)) == 1 and band[0, 2] > band[0, 0] + 30


def test_the_runs_of_a_closed_file_are_let_go(opened, monkeypatch):
    monkeypatch.setattr(run_cache, "_WORTH_KEEPING", -1)
    user = opened(episodes=5)
    user.keys("Ctrl+T")
    user.train()
    runs = [weakref.ref(player.run) for player in user.window.link._worker._player.players]
    user.window.document.open(tdsim.load("windy"), "windy")
    user.settle()
    gc.collect()
    assert [run() for run in runs] == [None, None]


def test_the_run_of_a_slide_that_is_set_aside_is_kept(opened, monkeypatch):
    monkeypatch.setattr(run_cache, "_WORTH_KEEPING", -1)
    user = opened(episodes=5)
    user.train()
    players = user.window.link._worker._player
    run = players.players[0].run
    for keys in ("F11", "PgDown", "PgUp Esc"):
        user.keys(keys)
    assert players.players[0].run is run
