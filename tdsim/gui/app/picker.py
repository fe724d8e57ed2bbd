"""Names the open experiment, and offers the presets."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from tdsim.files.assets import preset_titles
from tdsim.gui.app.file_commands import FileCommands
from tdsim.gui.document.document import Document
from tdsim.gui.widgets.basic import IconButton, describe, row
from tdsim.gui.widgets.fields import combo_box

_CHOOSING_KEYS = {getattr(Qt.Key, f"Key_{name}") for name in ("Up", "Down", "PageUp", "PageDown", "Home", "End")}


class Picker(QWidget):
    def __init__(self, document: Document, file_commands: FileCommands) -> None:
        super().__init__()
        self._document, self._file_commands = document, file_commands
        self._titles = preset_titles()
        self.box = combo_box()
        self.box.setObjectName("presets")
        describe(self.box, "Experiment", "Open a preset.")
        self.box.installEventFilter(self)
        self.box.activated.connect(self._open)
        gallery = IconButton(
            "view-grid-outline", "Gallery", "Choose a preset by its picture. (Ctrl+G)", file_commands.choose_preset
        )
        self.setLayout(row(self.box, gallery, spacing=4))
        for signal in (document.opened, document.changed, document.saved):
            signal.connect(self._refresh)
        self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A key would open the next preset at once, so it shows the list instead."""
        pressed = event if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress else None
        if pressed and (pressed.key() in _CHOOSING_KEYS or pressed.text().isalnum()):
            self.box.showPopup()
            return True
        return super().eventFilter(watched, event)

    def _open(self) -> None:
        name = self.box.currentData()
        if name and name != self._document.preset:
            self._file_commands.open(name)
        self._refresh()

    def _refresh(self) -> None:
        self.box.clear()
        if self._document.preset not in self._titles:
            self.box.addItem(self._document.name)
        for name, title in self._titles.items():
            self.box.addItem(title, name)
        self.box.setCurrentIndex(max(self.box.findData(self._document.preset or ""), 0))
