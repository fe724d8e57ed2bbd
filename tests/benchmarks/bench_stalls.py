"""The longest that the window goes without handling events, while it does things that are slow.

Each figure is given by the clock, and as CPU time of the window's thread.
"""

import os
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import tdsim
from tdsim.gui.app.launch import SWITCH_SECONDS
from tdsim.gui.app.window import MainWindow
from tdsim.gui.dialogs.gallery import Gallery
from tdsim.gui.dialogs.legend_dialog import LegendDialog
from tdsim.lab.experiment.experiment import new_experiment
from tdsim.worlds.editing import paint
from tdsim.worlds.generate import empty_room
from tdsim.worlds.tiles import Tile
from tests.benchmarks.bench_window import spin

TARGET_MS = 100


def watch(act, is_done):
    """The seconds until it is done, and the longest gap between events in ms, by the clock and as CPU time."""
    ticks, acted = [], []
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
    timer.start()
    QTimer.singleShot(20, lambda: (act(), acted.append(True)))
    spin(lambda: acted and is_done())
    done_at = time.perf_counter()
    spin(lambda: time.perf_counter() > done_at + 0.3)
    timer.stop()
    return done_at - ticks[0][0], *np.diff(ticks, axis=0).max(axis=0) * 1000


def report(name, act, is_done, target=TARGET_MS):
    total, clock, cpu = watch(act, is_done)
    print(f"{name:46} {clock:5.0f} ms, {cpu:5.0f} of CPU (under {target}); done in {total:.1f} s", flush=True)


def is_shown():
    return window.link.settled


def is_idle():
    return is_shown() and window.link.analysed and not window.design.solver.busy


def answer_dialog():
    dialog = QApplication.activeModalWidget()
    if isinstance(dialog, LegendDialog) and not dialog._task.busy:
        dialog.accept()
    elif isinstance(dialog, Gallery) and dialog.is_complete:
        dialog.reject()


def write_files(folder):
    numbers = np.random.default_rng(0).permutation(250_000).reshape(500, 500).astype(str)
    numbers[0, 0], numbers[-1, -1] = "S", "G"
    (folder / "numbers.txt").write_text("\n".join(map(" ".join, numbers)))
    tdsim.build(
        start=[(0, 0, 0)],
        actions=lambda state: [0, 1, 2],
        outcomes=lambda state, at: [(1, (*state[:at], (state[at] + 1) % 40, *state[at + 1 :]), -1.0, False)],
        variables=["x", "y", "z"],
        discount=0.9,
    ).save(folder / "table.toml")


def stroke_in_a_run():
    grid = paint(replace(empty_room(200, 200), slip=0.2), [(5, 0), (0, 5)], Tile("c", reward=5, once=True))
    grid = paint(paint(grid, [(9, 9)], Tile("K", key="red")), [(20, 20)], Tile("D", door="red"))
    window.document.open(new_experiment(grid), None)
    window.modes.choose("Learn")
    window.transport.run.trigger()
    spin(lambda: window.link.snapshot and window.link.snapshot.steps)
    window.modes.choose("Design")
    window.design.editor.layers.choose("Map")
    spin(is_idle)
    canvas = window.design.editor.canvas
    point = canvas.frame().centre((100, 100)).toPoint()
    click = lambda: QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=point)  # noqa: E731
    report("a stroke on 200 × 200 with 8 layers, in a run", click, is_idle, 33)
    assert len(window.document.timeline.interventions) == 1


if __name__ == "__main__":
    sys.setswitchinterval(SWITCH_SECONDS)
    app, window = QApplication([]), MainWindow(tdsim.load("cliff"), "cliff")
    window.file_commands.may_discard = lambda: True
    window.show()
    answering = QTimer(interval=300, timeout=answer_dialog)
    answering.start()
    spin(is_idle)
    report("opening car-rental", lambda: window.file_commands.open("car-rental"), is_idle)
    report("the gallery", window.file_commands.choose_preset, is_idle)
    stroke_in_a_run()
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for name, file in (("a table of 64,000 states", "table.toml"), ("a map of 250,000 numbers", "numbers.txt")):
            report(f"opening {name}", lambda file=file: window.file_commands.open(f"{folder}/{file}"), is_shown)
    window.shut_down()
    os._exit(0)  # the last world is still being solved
