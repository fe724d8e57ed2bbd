"""Rows that become columns when a panel is too narrow for them."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QBoxLayout, QComboBox, QWidget

from tdsim.gui.widgets.basic import column, label
from tdsim.gui.widgets.fields import ChoiceField, Field

_SPACING = 6


class WrappingRow(QWidget):
    """The first widget is at the left. The second is at the right, or below the first if both do not fit."""

    def __init__(self, first: QWidget, second: QWidget, stretch: bool = False) -> None:
        """With `stretch`, the second widget fills its room, and does not keep to the right."""
        super().__init__()
        self._parts = first, second
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(first)
        self._layout.addWidget(second, alignment=Qt.AlignmentFlag(0) if stretch else Qt.AlignmentFlag.AlignRight)

    def minimumSizeHint(self) -> QSize:
        widths = (part.minimumWidth() or part.minimumSizeHint().width() for part in self._parts if not part.isHidden())
        return QSize(max(widths, default=0), self._layout.minimumSize().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            needed = sum(item.sizeHint().width() for item in map(self._layout.itemAt, range(2)) if item)
            fits = needed + _SPACING <= self.width()
            direction = QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom
            if direction != self._layout.direction() or self._layout.spacing() != (_SPACING if fits else 2):
                self._layout.setDirection(direction)
                self._layout.setSpacing(_SPACING if fits else 2)
        return super().event(event)


class WrappingChoice(Field):
    """A labelled list that is always wide enough for its longest choice."""

    def __init__(self, name: str, text: str, tip: str, choices: Mapping[str, str]) -> None:
        super().__init__(name)
        self._choice = ChoiceField(name, text, tip, choices, labelled=False)
        self._choice.edited.connect(self.edited)
        self.box = self._choice.box
        if choices:
            self.box.setMinimumContentsLength(0)
            self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setLayout(column(WrappingRow(label(text), self._choice)))

    def show_value(self, value: Any) -> None:
        self._choice.show_value(value)
