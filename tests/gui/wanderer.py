"""A seeded random user: clicks, keys, edits, undo, changes of mode and method, seeks, opens and saves, in mid-run."""

import random
import time
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QGraphicsView,
    QLineEdit,
    QMenu,
    QMessageBox,
    QScrollBar,
    QSlider,
    QWidget,
)

from tdsim.gui.app.window import MainWindow
from tdsim.lab.experiment.experiment import changed_settings
from tdsim.worlds.tiles import WALL
from tests.gui.user import LEFT_BUTTON, RIGHT_BUTTON

KEYS = "Space Space S S B E Shift+E Up Down Left Right Shift+Right Return Delete Esc 1 3 Tab Ctrl+Z Ctrl+Shift+Z Ctrl+T"
TOOLS = "brush brush thin_wall thin_wall patrol patrol erase fill select select"
DRAWING = "Shift+Right Shift+Down Left Up Return Alt+Right Alt+Down H O Ctrl+C Ctrl+X Ctrl+V Ctrl+I Ctrl+D"
NUMBERS = ["0", "0", "1", "1", "2", "3", "5", "9", "20", "0.5", "0.1", "0.99", "1e-9", "-3", "100", "1e140", "x"]
SLOW = ("theme_", "text_size_", "present")  # these take a second each


class History(NamedTuple):
    timelines: list
    stack: list  # a new one for each experiment that is opened
    entries: list
    mode: str


def timelines_of(workspace_or_entry):
    return [learner.timeline for learner in workspace_or_entry.learners]


def parts(timelines, *names):
    return [attrgetter(*names)(timeline) for timeline in timelines]


class Wanderer:
    def __init__(self, user, seed, folder, unhurried=False):
        """An `unhurried` one also presents, changes the theme and the text size, and opens the folder's code."""
        self._unhurried = unhurried
        self.user, self.random, self.folder = user, random.Random(seed), folder
        self.done, self.longest = [], 0.0
        self._patience = self._stays = 0
        self._timer = QTimer(user.window, interval=15)
        self._timer.timeout.connect(lambda: QTimer.singleShot(0, self._deal_with_dialog))

    def wander(self, actions):
        self._timer.start()
        for _ in range(actions):
            began = time.perf_counter()
            before, was_loading = self._history(), self._is_loading_code
            acts = {self._use_a_control: 10, self._press: 4}
            self._stays = max(self._stays - 1, 0)
            if not self._stays:
                acts |= {self._command: 2, self._keep_running: 1, self._draw: 1}
                acts[self._do_something_slow] = 0.1 * self._unhurried
            (act,) = self.random.choices(list(acts), list(acts.values()))
            act()
            QTest.qWait(self.random.choice((0, 0, 5, 30)))
            while QApplication.activeModalWidget() or QApplication.activePopupWidget():
                QTest.qWait(15)
            self._close_others()
            if not was_loading:  # that makes an edit of its own, whenever it ends
                self._check_the_rules(before)
            self.longest = max(self.longest, time.perf_counter() - began)
        self._timer.stop()

    @property
    def _is_loading_code(self):
        return self.user.window.learn.agent_panel._loading.busy

    def _history(self):
        window = self.user.window
        workspace = window.document.workspace
        return History(timelines_of(workspace), workspace.undoable, list(workspace.undoable), window.modes.choice)

    def _check_the_rules(self, before):
        window, now = self.user.window, self._history()
        workspace, link, old, new = window.document.workspace, window.link, before.timelines, now.timelines
        same_runs = len(old) == len(new) and all(
            a.origin is b.origin and a.interventions == b.interventions for a, b in zip(old, new, strict=True)
        )
        if now.stack is before.stack:  # nothing else has been opened
            added, undone = now.entries[len(before.entries) :], before.entries[len(now.entries) :]
            if added:  # Undo would bring back what was there
                assert parts(timelines_of(added[0]), "latest", "interventions") == parts(old, "latest", "interventions")
            elif undone and not link.notice:
                assert parts(new, "latest") == parts(timelines_of(undone[0]), "latest"), self.done
                assert workspace.redoable, self.done
            elif not undone and not (now.entries and now.entries[-1].title.startswith("Change")):  # those may merge
                assert same_runs, self.done
                assert all(b.latest is a.latest and b.length >= a.length - 1 for a, b in zip(old, new, strict=True))
            used_a_control = self.done[-1][0] == "control" or len(self.done[-1]) == 1
            if added and used_a_control and before.mode == now.mode == "Compare" and self.done[-1] != ("run",):
                assert same_runs and parts(new, "latest.adjustable") == parts(old, "latest.adjustable"), self.done
            if added and before.mode == now.mode == "Learn" and all(each.title.startswith("Change") for each in added):
                same_map = new[0].latest.world == replace(old[0].latest.world, discount=new[0].latest.world.discount)
                is_family = getattr(new[0].latest.world, "family", None)  # Design may still be making it
                assert same_map or is_family or workspace.redoable or "Ctrl+Shift+Z" in self.done[-1]
        assert all(each.latest.world == new[0].latest.world for each in new), self.done
        if link.settled and window.page is window.learn and not link.problem:
            for timeline, learner in zip(new, link.learners, strict=True):
                if snapshot := learner.snapshot:
                    assert snapshot.interventions == timeline.interventions, self.done
                if snapshot and snapshot.steps == snapshot.furthest and not timeline.latest.changes:  # all modes agree
                    assert snapshot.experiment.world == timeline.latest.world, self.done
                    assert changed_settings(snapshot.experiment, timeline.latest).keys() <= {"episodes"}, self.done

    def _note(self, *what):
        self.done = [*self.done[-30:], what]

    def _press(self):
        self._note("key", keys := self.random.choice(KEYS.split()))
        self.user.press(keys)

    def _command(self):
        named = [each for each in self.user.window.findChildren(QAction) if each.objectName() and each.isEnabled()]
        (action,) = self.random.choices(named, [self._weight_of(each.objectName()) for each in named])
        self._note("command", action.objectName())
        action.trigger()

    def _weight_of(self, command):
        if command == "quit" or (command.startswith(SLOW) and not self._unhurried):
            return 0
        return 0.15 if "lesson" in command or command.startswith(("theme_", "text_size_")) else 1

    def _do_something_slow(self):
        """It presents, or opens some code, and stays with that for a while."""
        window = self.user.window
        if self.random.random() < 0.5:
            self._note("code", path := self.random.choice(sorted(self.folder.glob("*.py"))))
            window.file_commands.code_picked.emit(path)
        else:
            self._note("command", "present")
            window.presenter.present.trigger()
        self._stays = 15

    def _keep_running(self):
        if not self.user.window.link.playing and self.user.window.transport.run.isEnabled():
            self._note("run")
            self.user.window.modes.choose("Learn")
            self.user.window.transport.run.trigger()

    def _draw(self):
        """A tool, perhaps with a coin, a key or a door, is dragged along a winding way. Then some keys follow."""
        window, name = self.user.window, self.random.choice(TOOLS.split())
        self._note("draw", name)
        window.modes.choose("Design")
        if (canvas := window.design.grid_view) is None:
            return
        if name == "brush":  # they are the last in the palette
            window.design.editor.tiles.choose(WALL)
            for _ in range(self.random.randint(1, 3)):
                window.findChild(QAction, "design_previous_tile").trigger()
        window.findChild(QAction, f"design_tool_{name}").trigger()
        place = [self.random.uniform(-0.5, side - 0.5) for side in canvas.shown.grid.shape]
        way = [tuple(place)]
        for _ in range(self.random.randrange(4)):
            place[self.random.randrange(2)] += self.random.choice((-2, -1, 1, 2))
            way.append(tuple(place))
        self.user.drag(*way, button=self.random.choice([LEFT_BUTTON] * 4 + [RIGHT_BUTTON]))
        keys = self.random.sample(DRAWING.split(), self.random.randrange(3))
        self._note("draw", name, way, keys)
        for key in keys if not QApplication.activePopupWidget() else ():
            self.user.press(key)
        canvas.finish()

    def _use_a_control(self, within=None):
        kinds = QAbstractButton, QComboBox, QAbstractSpinBox, QSlider, QGraphicsView, QAbstractItemView
        controls = [
            each
            for each in (within or self.user.window).findChildren(QWidget)
            if each.isVisible() and each.isEnabled() and not isinstance(each, QScrollBar)
            if isinstance(each, kinds) or each.objectName() in ("timeline", "graph", "arms")
        ]
        if not controls:
            return
        weights = [
            8 if "canvas" in each.objectName() or each.objectName() in ("timeline", "method") else 1
            for each in controls
        ]
        (control,) = self.random.choices(controls, weights)
        self._note("control", type(control).__name__, control.objectName() or control.accessibleName())
        if isinstance(control, QComboBox) and control.count():
            control.setCurrentIndex(index := self.random.randrange(control.count()))
            control.activated.emit(index)
        elif isinstance(control, QAbstractSpinBox):
            self._note(text := self.random.choice(NUMBERS))
            self.user.type(control, text, enter=within is None)
        else:
            self._use_the_mouse(control.viewport() if hasattr(control, "viewport") else control)

    def _use_the_mouse(self, target):
        def anywhere():
            return QPoint(self.random.randrange(max(target.width(), 1)), self.random.randrange(max(target.height(), 1)))

        point, button = anywhere(), self.random.choice([LEFT_BUTTON] * 5 + [RIGHT_BUTTON])
        if isinstance(target.parent(), QGraphicsView) and self.random.random() < 0.1:
            self.user.scroll(target, point, self.random.choice((-2, 2)))
        elif isinstance(target, QAbstractButton) or self.random.random() < 0.6:
            QTest.mouseClick(target, button, pos=point)
        else:
            QTest.mousePress(target, button, pos=point)
            QTest.mouseMove(target, point := anywhere())
            QTest.mouseRelease(target, button, pos=point)

    def _deal_with_dialog(self):
        popup, dialog = QApplication.activePopupWidget(), QApplication.activeModalWidget()
        if isinstance(popup, QMenu) and popup.actions():
            action = self.random.choice(popup.actions())
            popup.close()
            action.trigger()
        elif popup is not None:
            popup.close()
        elif isinstance(dialog, QFileDialog):
            self._name_a_file(dialog)
        elif isinstance(dialog, QMessageBox):
            self._note("answer", (button := self.random.choice(dialog.buttons())).text())
            button.click()
        elif dialog is not None:
            self._patience = (self._patience + 1) % 6
            if self._patience:
                self._use_a_control(dialog)
            else:
                dialog.reject()

    def _name_a_file(self, dialog):
        there = sorted(path for path in self.folder.iterdir() if path.suffix in (".toml", ".tdrun"))
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            path = self.folder / f"file-{self.random.randrange(3)}.{dialog.defaultSuffix() or 'toml'}"
        else:
            path = self.random.choice(there) if there else None
        self._note("file", path)
        if path is None or path.suffix == ".py" or dialog.property("named"):
            dialog.reject()
        else:
            dialog.setProperty("named", True)
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            QTest.keyClick(dialog, Qt.Key.Key_Return)

    def _close_others(self):
        for other in self.user.window.findChildren(QWidget):
            if isinstance(other, MainWindow | QDialog) and other.isVisible() and self.random.random() < 0.3:
                other.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # or their commands could still be found
        if not self.user.window.isActiveWindow():
            self.user.window.activateWindow()
