"""The buttons above the grid, and the hint for the current tool."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from tdsim.gui.design.commands import Actions
from tdsim.gui.design.tools import TOOLS
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import IconButton, column, holder, label, row

_ARRANGING = ("flip_across", "flip_down", "rotate", "insert_rows", "delete_rows", "insert_columns", "delete_columns")
_HINTS = {name: f"{tool.title}: {tool.hint}" for name, tool in TOOLS.items()}
_SPACING = 6


class GridToolbar(QWidget):
    """When it is narrow, the buttons that flip, insert and delete go into a menu."""

    def __init__(self, actions: Actions, fit: IconButton) -> None:
        super().__init__()
        tools = row(*(actions.button(f"tool_{name}") for name in TOOLS), spacing=0)
        tools.setContentsMargins(2, 2, 2, 2)
        self._tools, self._fit = holder(tools, "segmented"), fit
        self._arranging = holder(row(*map(actions.button, _ARRANGING), spacing=0))
        self._menu = QMenu(self)
        self._menu.addActions([actions.named[name] for name in _ARRANGING])
        self._more = IconButton("dots-horizontal", "More", "Flip, rotate, insert or delete cells.", self._open_menu)
        self.hint = label(look="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        buttons = row(self._tools, self._arranging, self._more, None, fit, spacing=_SPACING)
        self.setLayout(column(buttons, self.hint, spacing=4))
        theme.signals.changed.connect(self._arrange)

    def show_hint(self, tool: str) -> None:
        self.hint.setText(_HINTS[tool])

    def minimumSizeHint(self) -> QSize:
        return QSize(self._width_with(self._more), super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _width_with(self, middle: QWidget) -> int:
        return sum(part.sizeHint().width() + _SPACING for part in (self._tools, middle, self._fit))

    def _arrange(self) -> None:
        wide = self._width_with(self._arranging) <= self.width()
        self._arranging.setVisible(wide)
        self._more.setVisible(not wide)
        # The hint is as high as the longest one, so that the map does not move when the tool changes.
        self.hint.setFont(theme.font(11))
        room, metrics = QRect(0, 0, self.width(), 0), self.hint.fontMetrics()
        heights = (metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, hint).height() for hint in _HINTS.values())
        self.hint.setFixedHeight(max(heights))

    def _open_menu(self) -> None:
        self._menu.popup(self._more.mapToGlobal(self._more.rect().bottomLeft()))
