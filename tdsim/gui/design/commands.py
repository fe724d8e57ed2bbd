"""The designer's commands: their names, keys and icons, and the buttons that carry them out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from tdsim.gui.design.tools import TOOLS
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.actions import Commands, action
from tdsim.gui.widgets.basic import by_keyboard


class DesignCommand(NamedTuple):
    text: str
    key: str = ""
    icon: str = ""


_CLIPBOARD = {
    "cut": DesignCommand("Cu&t", "Ctrl+X"),
    "copy": DesignCommand("&Copy", "Ctrl+C"),
    "paste": DesignCommand("&Paste", "Ctrl+V"),
    "delete": DesignCommand("C&lear", "Del"),
    "select_all": DesignCommand("Select &All", "Ctrl+A"),
    "set_reward": DesignCommand("Set Re&ward…", "="),
}
_TURNS = {
    "flip_across": DesignCommand("Flip &Left to Right", "H", "flip-horizontal"),
    "flip_down": DesignCommand("Flip &Top to Bottom", "V", "flip-vertical"),
    "rotate": DesignCommand("Rotate &Clockwise", "O", "rotate-right"),
    "rotate_back": DesignCommand("Rotate &Anticlockwise", "Shift+O", "rotate-left"),
}
_LINES = {
    "insert_rows": DesignCommand("Insert Rows &Above", "Ctrl+I", "table-row-plus-before"),
    "insert_rows_after": DesignCommand("Insert Rows &Below", "", "table-row-plus-after"),
    "delete_rows": DesignCommand("&Delete Rows", "Ctrl+D", "table-row-remove"),
    "insert_columns": DesignCommand("Insert Columns to the &Left", "Ctrl+Shift+I", "table-column-plus-before"),
    "insert_columns_after": DesignCommand("Insert Columns to the &Right", "", "table-column-plus-after"),
    "delete_columns": DesignCommand("Delete &Columns", "Ctrl+Shift+D", "table-column-remove"),
}
_TILES = {"next_tile": DesignCommand("&Next Tile", "N"), "previous_tile": DesignCommand("&Previous Tile", "Shift+N")}
_WORLD = {
    "agent_icon": DesignCommand("A&gent Icon…"),
    "prune": DesignCommand("Remove U&nused Tiles"),
    "convert": DesignCommand("Con&vert to a Table"),
    "balance": DesignCommand("Ma&ke Probabilities Sum to 1", "", "scale-balance"),
}
_TOOLS = {f"tool_{name}": DesignCommand(tool.title, tool.key, tool.icon) for name, tool in TOOLS.items()}
_ALL = _CLIPBOARD | _TURNS | _LINES | _TOOLS | _TILES | _WORLD


class Actions(QObject):
    """The actions are made with the window, for its menus. The current editor says which it offers, and runs them."""

    def __init__(self, page: QWidget, run_command: Callable[[str], None]) -> None:
        super().__init__(page)
        self._page = page
        self.named: dict[str, QAction] = {}
        for name, (text, key, _) in _ALL.items():
            tip = text.replace("&", "").capitalize()
            made = action(page, f"design_{name}", text, partial(run_command, name), *filter(None, [key]), tip=tip)
            made.setEnabled(False)
            made.setIconVisibleInMenu(False)
            self.named[name] = made
        self.named["delete"].setShortcuts(["Del", "Backspace"])  # type: ignore[list-item]
        tools = QActionGroup(page)
        for name in _TOOLS:
            tools.addAction(self.named[name]).setCheckable(True)
        self._on_selection: list[QAction | QMenu] = [
            *map(self.named.__getitem__, _CLIPBOARD),
            self._menu("&Flip and Rotate", _TURNS),
            self._menu("Rows an&d Columns", _LINES),
        ]
        world = map(self.named.__getitem__, _WORLD)
        self.commands: Commands = {"Edit": [*self._on_selection, None, self._menu("T&ools", _TOOLS | _TILES), *world]}

    def context_menu(self) -> QMenu:
        menu = QMenu(self._page)
        for each in self._on_selection:
            menu.addMenu(each) if isinstance(each, QMenu) else menu.addAction(each)
        return menu

    def button(self, name: str) -> QToolButton:
        made = QToolButton()
        made.setDefaultAction(self.named[name])
        made.setAccessibleName(self.named[name].iconText())
        made.setProperty("look", "tool")
        made.setIconSize(QSize(20, 20))
        made.setMinimumWidth(28)
        by_keyboard(made)
        return made

    def restyle(self) -> None:
        for name, command in _ALL.items():
            if command.icon:
                self.named[name].setIcon(theme.icon(command.icon))

    def _menu(self, title: str, names: dict[str, DesignCommand]) -> QMenu:
        menu = QMenu(title, self._page)
        menu.addActions([self.named[name] for name in names])
        return menu
