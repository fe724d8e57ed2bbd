"""Features through Python, the command line and the window, at their usual size and at ten times that.

Usage: python -m tests.benchmarks.bench_features [TASK ...]
Each is first done once in another process, so that its loops are on disk. A stall is the longest gap between events.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QWidget

import tdsim
from tdsim.gui.app.launch import SWITCH_SECONDS
from tdsim.gui.app.window import MainWindow
from tdsim.gui.dialogs.legend_dialog import LegendDialog
from tdsim.gui.export.dialogs import PictureDialog
from tdsim.gui.export.worksheet_dialog import WorksheetDialog
from tdsim.gui.learn.user_agent.check_dialog import CheckDialog
from tests.benchmarks.bench_stalls import watch
from tests.benchmarks.bench_window import spin
from tests.benchmarks.features import TASKS


class Driver:
    """Each task's method prepares the window, and returns what to do and how to tell that it is done."""

    def __init__(self):
        self.window = window = MainWindow(tdsim.load("cliff"), "cliff")
        self.link, self.files = window.link, window.file_commands
        self.files.may_discard = lambda: True
        self._variants = 1
        self._answering = QTimer(window, interval=50, timeout=lambda: QTimer.singleShot(0, self._answer))
        self._answering.start()
        window.show()
        spin(self.is_idle)

    def is_idle(self):
        return self.link.settled and self.link.analysed and not self.window.design.solver.busy

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if dialog is None or dialog.property("answered"):
            return
        if isinstance(dialog, LegendDialog) and not dialog._task.busy:
            dialog.accept()
        elif isinstance(dialog, WorksheetDialog):
            dialog.setProperty("answered", True)
            dialog.findChild(QWidget, "worksheet_variants").setValue(self._variants)
            dialog._save()
        elif isinstance(dialog, PictureDialog):
            dialog.setProperty("answered", True)
            dialog._save_and_close()

    def _trigger(self, *names):
        return lambda: [self.window.findChild(QAction, name).trigger() for name in names]

    def _open(self, source):
        self.files.open(source)
        self.window.modes.choose("Learn")
        spin(self.is_idle)

    def _train(self, source):
        self.running(source)[0]()
        spin(self.is_idle)

    def opening(self, source):
        return lambda: self.files.open(source), self.is_idle

    def running(self, source):
        self._open(source)
        self.window.transport.slider.setValue(self.window.transport.slider.maximum())
        return self._trigger("run"), self.is_idle

    def comparing(self, source):
        self._open(source)
        page = self.window.compare
        return self.window._run_comparison, lambda: page.settled and not page.runner.running and page.results.digest

    def presenting(self, source):
        self._train(source)
        return self.window.presenter.start, self.is_idle

    def practising(self, source):
        self._train(source)
        self.window.learn.practice.toggle.setChecked(False)
        return self._trigger("practice", "step"), self.is_idle

    def curing(self, source):
        self._train(source)
        side = self.window.learn.side
        return lambda: side.tabs.choose("Why"), lambda: side.why.cures.advice

    def watching(self, path):
        self.window.learn.agent_panel.load(path)
        spin(lambda: self.window.document.experiment.agent and self.is_idle())
        self.window.transport.slider.setValue(self.window.transport.slider.maximum())
        return self._trigger("run"), self.is_idle

    def checking(self, path):
        self.watching(path)
        return self.window.learn.agent_panel.check, lambda: self.window.findChild(CheckDialog).report

    def making_worksheets(self, variants):
        self._variants, self.files.ask_where = variants, lambda *_: Path(f"sheets-{variants}.pdf")
        return self._trigger("export_worksheet"), self.is_idle

    def exporting(self, source, name):
        self._train(source)
        self.files.ask_where = lambda *_: Path(name)
        return self._trigger("export_picture"), self.is_idle


def seconds(work):
    began = time.perf_counter()
    work()
    return f"{time.perf_counter() - began:.2f}"


def command(arguments):
    subprocess.run([sys.executable, "-m", "tdsim", *arguments.split()], check=True, capture_output=True)


def measure(make, scale, way):
    """In a process of its own, so that nothing is remembered from another way."""
    task = make(scale)
    if way == "size":
        return task.size
    if not getattr(task, way):
        return "-"
    if way == "window":
        driver = Driver()
        total, stall, _ = watch(*task.window(driver))
        driver.window.shut_down()
        return f"{total:.2f} {stall:6.0f}"
    return seconds(task.python if way == "python" else lambda: command(task.command))


def in_a_process(name, scale, way):
    arguments = [sys.executable, "-m", __spec__.name, "--one", name, str(scale), way]
    return subprocess.run(arguments, stdout=subprocess.PIPE, encoding="utf-8", timeout=300).stdout.strip() or "failed"


if __name__ == "__main__":
    tasks = {each.__name__: each for each in TASKS}
    if sys.argv[1:2] == ["--one"]:
        sys.setswitchinterval(SWITCH_SECONDS)
        app, (name, scale, way) = QApplication([]), sys.argv[2:]
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ.update(TDSIM_DATA_DIR=f"{folder}/data")
            print(measure(tasks[name], int(scale), way), flush=True)
        os._exit(0)
    print(f"{'seconds':22}{'size':>24}{'Python':>9}{'command':>9}{'window':>9} stall, ms")
    for name in sys.argv[1:] or tasks:
        in_a_process(name, 1, "window")
        for scale in (1, 10):
            size, python, by_command, window = (
                in_a_process(name, scale, way) for way in ("size", "python", "command", "window")
            )
            print(f"{name:22}{size:>24}{python:>9}{by_command:>9}{window:>16}", flush=True)
