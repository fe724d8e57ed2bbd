"""New, Open and Save, and the question that is asked before work would be lost."""

import re
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QWidget

from tdsim.errors import TdsimError
from tdsim.gui.document import Document
from tdsim.gui.failures import message_box, tell
from tdsim.gui.fields import commit_typing
from tdsim.gui.new_dialog import NewDialog
from tdsim.lab.experiment import load, new_experiment

_FILTER = "Experiments (*.toml);;All files (*)"
_Button = QMessageBox.StandardButton


class Filing(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document

    def new(self) -> None:
        dialog = NewDialog(self._window)
        if dialog.exec() == QDialog.DialogCode.Accepted and self.may_discard():
            self._document.open(new_experiment(dialog.world()), None)
        dialog.deleteLater()

    def choose_and_open(self) -> None:
        if path := self._ask_for_file("Open", QFileDialog.AcceptMode.AcceptOpen):
            self.open(str(path))

    def open(self, source: str) -> None:
        try:
            load(source)  # a file that cannot be opened should not cost the user a question
            if self.may_discard():
                self._document.open(load(source), source)  # read again: the answer may have been to save it
        except TdsimError as error:
            tell(self._window, "The file could not be opened.", str(error))

    def save(self) -> bool:
        return self._save_to(self._document.path) if self._document.path else self.save_as()

    def save_as(self) -> bool:
        path = self._ask_for_file("Save As", QFileDialog.AcceptMode.AcceptSave)
        return path is not None and self._save_to(path)

    def may_discard(self) -> bool:
        """Whether the open document may be replaced or closed, having asked and saved if need be."""
        commit_typing()
        if not self._document.modified:
            return True
        box = message_box(
            self._window,
            QMessageBox.Icon.Question,
            f"Save the changes to “{self._document.name[:80]}”?",
            "If you don't, they will be lost.",
        )
        box.setStandardButtons(_Button.Save | _Button.Discard | _Button.Cancel)
        box.setDefaultButton(_Button.Save)
        answer = box.exec()
        box.deleteLater()
        return self.save() if answer == _Button.Save else answer == _Button.Discard

    def _save_to(self, path: Path) -> bool:
        try:
            self._document.save(path)
        except TdsimError as error:
            tell(self._window, "The file could not be saved. Your work is still open.", str(error))
            return False
        return True

    def _ask_for_file(self, title: str, mode: QFileDialog.AcceptMode) -> Path | None:
        path = self._document.path
        dialog = QFileDialog(self._window, title, str(path.parent if path else Path.cwd()), _FILTER)
        dialog.setAcceptMode(mode)
        if mode == QFileDialog.AcceptMode.AcceptSave:
            dialog.setDefaultSuffix("toml")  # added by the dialog, so that it asks before replacing that file
            stem = "-".join(re.findall(r"\w+", self._document.name.lower()))[:60] or "world"
            dialog.selectFile(path.name if path else f"{stem}.toml")
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return chosen
