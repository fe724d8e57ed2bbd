"""One way to make a command, so that each has a name, its keys and a tooltip that gives them."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from tdsim.gui.widgets.fields import commit_typing

Keys = str | QKeySequence.StandardKey
Commands = Mapping[str, Sequence[QAction | QMenu | None]]  # by the menu that they belong in; None is a separator


def action(parent: QObject, name: str, text: str, does: Callable[[], object], *keys: Keys, tip: str = "") -> QAction:
    made = QAction(text, parent)
    made.setObjectName(name)
    bindings = [QKeySequence(key) if isinstance(key, str) else QKeySequence.keyBindings(key) for key in keys]
    flat = [each for found in bindings for each in (found if isinstance(found, list) else [found])]
    made.setShortcuts(list({each.toString(): each for each in flat}.values()))  # one given twice would not fire
    if tip:
        shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        made.setToolTip(f"{tip} ({shortcut})" if shortcut else tip)

    def trigger() -> None:
        commit_typing()
        does()

    made.triggered.connect(trigger)
    return made
