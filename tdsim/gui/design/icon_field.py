"""A list from which the icon of a tile, or of the agent, is chosen."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt

from tdsim.gui.design.wrapping import WrappingChoice
from tdsim.gui.widgets import theme
from tdsim.worlds.icons import ICONS

_NAMES, _ROOT = ("", *ICONS), QModelIndex()


class _IconModel(QAbstractListModel):
    """An icon is drawn only when it is shown, so it costs nothing at the start and follows the theme."""

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(_NAMES)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        name = _NAMES[index.row()]
        if role == Qt.ItemDataRole.DecorationRole and name:
            return theme.icon(ICONS[name])
        if role == Qt.ItemDataRole.DisplayRole:
            return name.capitalize() or "Default"
        return name if role == Qt.ItemDataRole.UserRole else None


class IconField(WrappingChoice):
    def __init__(self, name: str, text: str, tip: str) -> None:
        super().__init__(name, text, tip, {})
        self.box.setModel(_IconModel(self))
        self.box.setMaxVisibleItems(12)
