"""The program as a whole: how it starts, and how it ends."""

import os
import subprocess
import sys
import time

import pytest

from tdsim.errors import TdsimError
from tdsim.gui import preflight

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or Qt's libraries")

# Runs `tdsim` at full speed, and closes its window as soon as the condition holds.
DRIVER = """
import sys, time
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from tdsim.cli import main
from tdsim.gui.app.window import MainWindow

def watch():
    (window,) = (widget for widget in app.topLevelWidgets() if isinstance(widget, MainWindow))
    status = window.link.status
    if not window.link.playing:
        window.transport.slider.setValue(999)
        window.transport.run.trigger()
    elif status.snapshot and status.snapshot.steps and ({condition}):
        print(time.time())
        timer.stop()
        window.close()

app = QApplication([])
timer = QTimer(interval=20, timeout=watch)
timer.start()
sys.exit(main(["--episodes", "0"]))
"""


def test_closing_at_any_stage_exits_with_0_within_a_second(tmp_path):
    for world_card, condition in (
        ("compiling", "not status.compiled"),
        ("at full speed", "status.compiled and status.snapshot.steps > 10**7"),
        ("reading the cache", "'numba' in sys.modules"),
    ):
        done = subprocess.run(
            [sys.executable, "-c", DRIVER.format(condition=condition)],
            env={**os.environ, "TDSIM_CACHE_DIR": str(tmp_path)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, (world_card, done.stderr)
        assert time.time() - float(done.stdout) < 1, world_card


@linux_only
def test_with_no_display_it_says_so():
    bare = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and key != "QT_QPA_PLATFORM"}
    done = subprocess.run([sys.executable, "-m", "tdsim"], env=bare, capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "no display" in done.stderr and "tdsim run" in done.stderr


@linux_only
def test_a_missing_library_is_named_with_its_package(monkeypatch):
    def failure(library):
        broken = "libqxcb" in library or "cursor" in library
        return "libxcb-cursor.so.0: cannot open shared object file" if broken else ""

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(preflight, "_failure_to_load", failure)
    with pytest.raises(TdsimError, match=r"missing: libxcb-cursor\.so\.0\. .* install libxcb-cursor0$"):
        preflight.check_for_window()
