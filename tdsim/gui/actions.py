"""One way to make a command, so that each has a name, its keys and a tooltip that gives them."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from tdsim.gui.fields import commit_typing

Keys = str | QKeySequence.StandardKey


def action(parent: QObject, name: str, text: str, does: Callable[[], object], *keys: Keys, tip: str = "") -> QAction:
    made = QAction(text, parent)
    made.setObjectName(name)
    bindings = [QKeySequence(key) if isinstance(key, str) else QKeySequence.keyBindings(key) for key in keys]
    flat = [each for found in bindings for each in (found if isinstance(found, list) else [found])]
    made.setShortcuts(list({each.toString(): each for each in flat}.values()))  # one given twice would not fire
    if tip:
        made.setToolTip(f"{tip} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")

    def trigger() -> None:
        commit_typing()
        does()

    made.triggered.connect(trigger)
    return made
