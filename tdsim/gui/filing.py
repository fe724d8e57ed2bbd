"""New, Open and Save, and the questions that are asked before work would be lost."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from tdsim.errors import TdsimError
from tdsim.gui.actions import Commands, action
from tdsim.gui.document import Document
from tdsim.gui.failures import ask, tell
from tdsim.gui.fields import commit_typing
from tdsim.gui.link import RunLink
from tdsim.gui.new_dialog import NewDialog
from tdsim.lab import saved_run
from tdsim.lab.experiment import load, new_experiment

_FILTER = "Experiments and saved runs (*.toml *.tdrun);;All files (*)"
_Button, _Key = QMessageBox.StandardButton, QKeySequence.StandardKey


class Filing(QObject):
    def __init__(self, window: QWidget, document: Document, link: RunLink) -> None:
        super().__init__(window)
        self._window, self._document, self._link = window, document, link
        self.commands: Commands = {
            "File": [
                action(self, "new", "&New…", self.new, _Key.New),
                action(self, "open", "&Open…", self.choose_and_open, _Key.Open),
                None,
                action(self, "save", "&Save", self.save, _Key.Save),
                action(self, "save_as", "Save &As…", self.save_as, "Ctrl+Shift+S"),
                action(self, "save_run", "Save &Run…", self.save_run, "Ctrl+Alt+S"),
            ]
        }

    def new(self) -> None:
        dialog = NewDialog(self._window)
        if dialog.exec() == QDialog.DialogCode.Accepted and self.may_discard():
            self._document.open(new_experiment(dialog.world()), None)
        dialog.deleteLater()

    def choose_and_open(self) -> None:
        dialog = QFileDialog(self._window, "Open", str(self._folder), _FILTER)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        if path := _chosen(dialog):
            self.open(str(path))

    def open(self, source: str) -> None:
        try:
            load(source)  # a file that cannot be opened should not cost the user a question
            if self.may_discard():
                self._document.open(load(source), source)  # read again: the answer may have been to save it
        except TdsimError as error:
            tell(self._window, "The file could not be opened.", str(error))

    def save(self) -> bool:
        path = self._document.path
        if path and self._document.changed_outside:
            answer = ask(
                self._window,
                f"{path.name} has been changed by another program.",
                "Saving over it would lose those changes.",
                {"Save As…": _Button.Save, "Overwrite": _Button.Discard},
            )
            if answer != _Button.Discard:
                return answer == _Button.Save and self.save_as()
        return self._save_to(path) if path else self.save_as()

    def save_as(self) -> bool:
        path = self.ask_where("Save As", {"toml": "Experiments"})
        return path is not None and self._save_to(path)

    def save_run(self) -> bool:
        path = self.ask_where("Save Run", {"tdrun": "Saved runs"})
        if path is None:
            return False
        try:
            if (saved := self._link.capture()) is None:
                raise TdsimError("There is no run, since the world is unfinished. Save keeps the world.")
            words = {name: getattr(self._document.experiment, name) for name in ("title", "notes")}
            saved_run.write(path, replace(saved, origin=replace(saved.origin, **words)))
        except TdsimError as error:
            tell(self._window, "The run could not be saved. It is still open.", str(error))
            return False
        self._link.note_saved(saved)
        self._document.note_run_saved(path, replace(saved.now.experiment, **words))
        return True

    def may_discard(self) -> bool:
        """Whether the open document and its run may be replaced or closed, having asked and saved if need be."""
        commit_typing()
        name = self._document.name[:80]
        if self._link.unsaved:
            answer = ask(
                self._window,
                f"Save this run of “{name}”?",
                "You have intervened in it. If you don't save it, what you did and what it learned will be lost.",
                {"Save Run…": _Button.Save, "Discard": _Button.Discard},
            )
            if not (self.save_run() if answer == _Button.Save else answer == _Button.Discard):
                return False
        if not self._document.modified:
            return True
        choices = {"Save": _Button.Save, "Discard": _Button.Discard}
        answer = ask(self._window, f"Save the changes to “{name}”?", "If you don't, they will be lost.", choices)
        return self.save() if answer == _Button.Save else answer == _Button.Discard

    def ask_where(self, title: str, kinds: Mapping[str, str], what: str = "") -> Path | None:
        """A file to write. `kinds` names each suffix, the usual one first, and `what` is added to the name offered."""
        filters = {f"{name} (*.{suffix})": suffix for suffix, name in kinds.items()}
        dialog = QFileDialog(self._window, title, str(self._folder), ";;".join(filters))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(next(iter(kinds)))  # added by the dialog, so that it asks before replacing that file
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
        known = self._document.path or self._document.run_path
        stem = known.stem if known else "-".join(re.findall(r"\w+", self._document.name.lower()))[:60] or "world"
        dialog.selectFile("-".join(filter(None, [stem, what])) + f".{dialog.defaultSuffix()}")
        return _chosen(dialog)

    @property
    def _folder(self) -> Path:
        known = self._document.path or self._document.run_path
        return known.parent if known else Path.cwd()

    def _save_to(self, path: Path) -> bool:
        try:
            self._document.save(path)
        except TdsimError as error:
            tell(self._window, "The file could not be saved. Your work is still open.", str(error))
            return False
        return True


def _chosen(dialog: QFileDialog) -> Path | None:
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
