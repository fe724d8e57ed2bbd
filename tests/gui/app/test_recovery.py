"""Work outlives a killed process, and is never taken from a living one."""

import json
import os
import subprocess
import sys

import pytest

import tdsim
from tdsim.gui.app import autosave
from tests.files.test_tables import chain
from tests.gui.designing import design, rows

# Runs `tdsim FILE`, answers any question about its numbers, draws a wall and waits to be killed.
DRIVER = """
import sys
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from tdsim.cli import main

def watch():
    if dialog := app.activeModalWidget():
        QTest.keyClick(dialog, Qt.Key_Return)
    for window in app.topLevelWidgets():
        if hasattr(window, "design") and window.isVisible():
            timer.stop()
            window.modes.choose("Design")
            view = window.page.grid_view
            QTest.mouseClick(view.viewport(), Qt.LeftButton, pos=view.frame().centre((0, 1)).toPoint())

app = QApplication([])
timer = QTimer(interval=20, timeout=watch)
timer.start()
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    state = tmp_path / "state"
    monkeypatch.setenv("TDSIM_DATA_DIR", str(state))
    return state / "autosave"


@pytest.fixture
def elsewhere(folder):
    """Start another tdsim on a file."""
    started = []

    def start(path):
        paths = os.pathsep.join(sys.path)
        command = [sys.executable, "-c", DRIVER, str(path)]
        started.append(subprocess.Popen(command, env={**os.environ, "PYTHONPATH": paths}))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def copies(folder):
    return {json.loads(each.read_text())["name"] for each in folder.glob("*.json")}


def test_only_the_work_of_a_killed_process_is_recovered(opened, written, folder, elsewhere):
    path = written('# Mine.\n[world]\nmap = "S..G"\n', "mine.toml")
    killed, _ = elsewhere(path), elsewhere(written("0 0 0\n0 1 0", "living.txt"))
    user = opened()
    user.wait(lambda: copies(folder) == {"mine", "living"})
    assert not user.window.autosave.offer()
    killed.kill()
    killed.wait()

    user.answering("Cancel")
    assert user.window.autosave.offer() and copies(folder) == {"mine", "living"}
    user.answering("Recover")
    user.window.autosave.offer()
    user.focus()
    assert rows(user) == "S#.G" and user.window.isWindowModified() and user.window.document.path == path
    assert len(list(folder.glob("*.json"))) == 2 and not user.window.autosave.offer()
    assert tdsim.load(path).world.rows == ("S..G",)
    user.press("Ctrl+S")
    assert tdsim.load(path).world.rows == ("S#.G",) and "# Mine." in path.read_text()
    user.wait(lambda: copies(folder) == {"living"})


def test_a_second_window_leaves_the_copy_alone_and_a_clean_exit_leaves_none(opened, folder):
    user = design(opened())
    user.drag((0, 0))
    user.wait(lambda: copies(folder) == {"Cliff walking"})
    other = user.window.open_another(tdsim.load("maze"))
    assert not other.autosave.offer() and other.close() and copies(folder) == {"Cliff walking"}
    user.answering("Discard")
    assert user.window.close() and not list(folder.iterdir())


def test_a_damaged_copy_is_kept_unless_discarded_and_a_failing_autosave_says_so(opened, folder):
    folder.mkdir(parents=True)
    (damaged := folder / "old.json").write_text('{"name": "cut sho')
    user = design(opened())
    for answer in ("Keep", "Discard"):
        assert damaged.exists()
        user.answering(answer)
        user.window.autosave.offer()
    folder.rmdir()
    folder.write_text("in the way")
    user.drag((0, 0))
    user.wait(lambda: "Autosave is not working" in user.window.banner.words.text())


def test_recovery_brings_the_run_back_with_its_interventions(opened, folder):
    user = opened()
    user.keys("Up Up E")
    user.type("alpha", 0.25)
    user.keys("E B")
    before = user.snapshot
    user.wait(
        lambda: any(json.loads(each.read_text())["runs"][0]["step"] == before.steps for each in folder.glob("*.json"))
    )
    (folder / "killed.json").write_bytes(next(folder.glob("*.json")).read_bytes())

    other = opened("maze")
    other.answering("Recover")
    other.window.autosave.offer()
    other.settle()
    after = other.snapshot
    assert (after.steps, after.furthest, after.interventions) == (before.steps, before.furthest, before.interventions)
    assert after.q.tobytes() == before.q.tobytes() and other.window.modes.choice == "Learn"
    assert other.window.document.has_unsaved_interventions and not (folder / "killed.json").exists()


def test_a_long_table_is_written_once_and_recovered_whole(opened, folder, monkeypatch):
    written, as_csv = [], autosave.rows_as_csv
    monkeypatch.setattr(autosave, "rows_as_csv", lambda rows: written.append(rows) or as_csv(rows))
    user, long = opened(), chain(20_001, reward=2.0)
    user.window.document.open(long, None)
    user.window.modes.choose("Learn")
    user.settle()
    user.keys("S")
    user.type("alpha", 0.25)
    for steps in (2, 3):
        user.keys("S")
        wanted = f'"step": {steps}'
        user.wait(lambda: any(wanted in each.read_text() for each in folder.glob("*.json")))  # noqa: B023
    assert len(written) == 1
    (copy,), (sheet,) = folder.glob("*.json"), folder.glob("*.csv")
    token = copy.stem.partition("-")[0]
    for each in (copy, sheet):
        each.with_name(each.name.replace(token, "killed")).write_text(each.read_text().replace(token, "killed"))

    other = opened("maze")
    other.answering("Recover")
    other.window.autosave.offer()
    other.settle()
    assert other.experiment.world == long.world and other.snapshot.steps == 3
    assert not list(folder.glob("killed*"))
    for each in (user, other):
        each.window.shut_down()
    assert not list(folder.glob("*.csv"))


def test_a_slide_that_was_left_keeps_its_copy(opened, folder):
    user = opened("lesson-5")
    user.keys("Up Up F11")
    user.focus()
    name = user.window.document.name
    user.keys("PgDown Up")
    user.wait(lambda: copies(folder) == {name, user.window.document.name} and len(copies(folder)) == 2)
    user.keys("Ctrl+Z")
    user.wait(lambda: copies(folder) == {name})
    user.keys("Esc")
