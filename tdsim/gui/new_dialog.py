"""Asks what a new world should begin as."""

import secrets

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from tdsim.gui.design.rules import size_fields
from tdsim.gui.fields import commit_typing
from tdsim.gui.widgets import Segmented, column
from tdsim.worlds.generate import empty_room, maze
from tdsim.worlds.grid import Grid


class NewDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("New world")
        self.kind = Segmented({"Empty room": "Open floor, with a start and a goal.", "Maze": "A random maze."})
        self.rows, self.columns = size_fields()
        self.rows.show_value(7)
        self.columns.show_value(11)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setText("Create")
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        for button in self.kind.buttons.values():
            button.setAutoDefault(False)
        layout = column(self.kind, self.rows, self.columns, self.buttons, spacing=12)
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
        self.setMinimumWidth(300)
        self.rows.box.setFocus()
        self.rows.box.selectAll()

    def accept(self) -> None:
        commit_typing()
        super().accept()

    def world(self) -> Grid:
        shape = int(self.rows.box.value()), int(self.columns.box.value())
        return maze(*shape, seed=secrets.randbits(32)) if self.kind.choice == "Maze" else empty_room(*shape)
