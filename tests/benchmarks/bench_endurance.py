"""A random user at the real window, and then launches that are closed at random moments.

Usage: python -m tests.benchmarks.bench_endurance [MINUTES [LAUNCHES [SEED]]]
"""

import faulthandler
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import Qt, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

import tdsim
from tdsim.engine.compiling import kernel
from tdsim.gui.app.launch import SWITCH_SECONDS
from tdsim.gui.app.window import MainWindow
from tdsim.gui.widgets.failures import FailureReporter
from tests.gui.user import User
from tests.gui.wanderer import Wanderer
from tests.lab.checking.styles import text_of
from tests.lab.user_agent.files import STARTER

SLOW_SECONDS = 15
CLOSED_AFTER = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMessageBox
from tdsim.cli import main

def window():
    return next(each for each in app.topLevelWidgets() if each.inherits("QMainWindow"))

def begin():
    window().transport.slider.setValue(999)
    window().findChild(QAction, sys.argv[3]).trigger()
    window().transport.run.trigger()
    QTimer.singleShot(int(sys.argv[1]), window().close)

def discard():
    if isinstance(question := app.activeModalWidget(), QMessageBox):
        question.button(QMessageBox.StandardButton.Discard).click()

app = QApplication([])
answering = QTimer(interval=20, timeout=discard)
answering.start()
QTimer.singleShot(0, begin)
sys.exit(main([sys.argv[2]]))
"""


def wander(minutes, seed, folder):
    faults = []

    def fail(text):
        if text not in faults:
            print(text, *wanderer.done[-8:], sep="\n  ", flush=True)
        faults.append(text)

    # Before the window connects its signals to it.
    FailureReporter.report = lambda _, error: fail("".join(traceback.format_exception(error)))
    (folder / "train.py").write_text(text_of("flat"), "utf-8")
    (folder / "agent.py").write_text(STARTER, "utf-8")
    window = MainWindow(tdsim.load("cliff"), "cliff")
    wanderer, memory, began, actions = Wanderer(User(None, window), seed, folder, unhurried=True), [], time.time(), 0

    def report_slow():
        stack = "".join(traceback.format_stack(sys._current_frames()[threading.main_thread().ident]))
        fail(f"One action has taken {SLOW_SECONDS} s:\n{stack}")

    sys.excepthook = lambda _kind, error, _trace: window.failures.report(error)
    qInstallMessageHandler(lambda _kind, _where, text: "plugin does not support" in text or fail(f"Qt: {text}"))
    window.show()
    for part in range(1, 11):
        sizes = []
        while not sizes or time.time() < began + 6 * minutes * part:
            for _ in range(20):
                faulthandler.dump_traceback_later(4 * SLOW_SECONDS, exit=True)  # a hang
                (watchdog := threading.Timer(SLOW_SECONDS, report_slow)).start()
                try:
                    wanderer.wander(1)
                finally:
                    watchdog.cancel()
            actions += 20
            sizes.append(psutil.Process().memory_info().rss / 1e6)
        memory.append(np.percentile(sizes, [0, 50, 100]).round().astype(int))
        print(f"After {actions:,} actions, memory is from {memory[-1][0]} to {memory[-1][2]} MB.", flush=True)
    faulthandler.cancel_dump_traceback_later()
    window.shut_down()
    window.hide()
    print(f"{actions:,} actions, {len(faults)} faults, the longest {wanderer.longest:.1f} s.")
    least, median, greatest = np.transpose(memory)
    print(f"MB in each tenth of the walk:\n  least {least}\n  median {median}\n  greatest {greatest}")
    growth = np.median(least[-3:]) - np.median(least[3:6])  # a large world that is open adds to the others
    print(f"From the middle to the end, memory grows by {growth:.0f} MB (it should level off: under 30).")
    print(f"{sum(each.ready for each in list(kernel._kernels.values()))} compiled loops are loaded.")
    return len(faults)


def launch(count, seed, folder):
    random_state, failed = random.Random(seed), 0
    for number in range(count):
        cold = {"TDSIM_CACHE_DIR": str(folder / f"cache-{number}")} if number % 3 == 0 else {}
        how = [
            str(int(3000 * random_state.random() ** 2)),
            f"lesson-{random_state.randint(1, 17)}",
            random_state.choice(["learn", "design", "compare"]),
        ]
        done = subprocess.run(
            [sys.executable, "-c", CLOSED_AFTER, *how],
            env=os.environ | cold,
            capture_output=True,
            text=True,
            timeout=60,
        )
        if done.returncode or "Traceback" in done.stderr:
            failed += 1
            print(how, done.returncode, done.stderr)
    print(f"{count - failed} of {count} launches exited with 0.")
    return failed


if __name__ == "__main__":
    minutes, launches, seed = [*map(float, sys.argv[1:]), *(20, 100, 0)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(TDSIM_DATA_DIR=f"{folder}/data")
        faulthandler.enable()
        sys.setswitchinterval(SWITCH_SECONDS)
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        app = QApplication([])
        faults = launch(int(launches), int(seed), Path(folder)) + (
            wander(minutes, int(seed), Path(folder)) if minutes else 0
        )
    sys.stdout.flush()
    os._exit(bool(faults))  # a thread may still be reading compiled code
