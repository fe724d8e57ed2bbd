"""The fold that holds a schedule's settings, and a curve of what they make of the value."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QWidget

from tdsim.engine.schedules import Decaying
from tdsim.gui import theme
from tdsim.gui.canvas.shapes import polygon
from tdsim.gui.fields import Field
from tdsim.gui.widgets import by_keyboard, column, describe, holder
from tdsim.lab.assembly import schedule_of
from tdsim.lab.wording import number, short

_POINTS = 80


class _Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._values, self._ticks = np.zeros(1), ""
        self.setFixedHeight(58)
        describe(self, "Preview", "The value, tick by tick.")

    def show_schedule(self, schedule: Decaying, ticks: float, unit: str) -> None:
        self._values = np.array([schedule.value_at(float(tick)) for tick in np.linspace(1, ticks, _POINTS)])
        self._ticks = f"{number(self._values[-1], 2)} after {short(ticks, 3)} {unit}s"
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        colours, whole = theme.current(), QRectF(self.rect())
        box = whole.adjusted(7, 7, -7, -6)
        heights = box.height() * self._values / max(self._values.max(), 1e-300)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.window))
            painter.drawRoundedRect(whole, 6, 6)
            painter.setPen(QPen(QColor(colours.accent), 1.8))
            painter.drawPolyline(
                polygon(np.column_stack([np.linspace(box.left(), box.right(), len(heights)), box.bottom() - heights]))
            )
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            high_end = heights[-1] > box.height() / 2
            painter.drawText(
                box,
                Qt.AlignmentFlag.AlignRight | (Qt.AlignmentFlag.AlignBottom if high_end else Qt.AlignmentFlag.AlignTop),
                self._ticks,
            )


class ScheduleFold(QWidget):
    def __init__(self, name: str, fields: Sequence[Field]) -> None:
        super().__init__()
        self._name, self._summary = name, ""
        self.toggle, self.preview = QPushButton(), _Preview()
        self.toggle.setObjectName(f"{name}_schedule")
        self.toggle.setProperty("look", "fold")
        self.toggle.setCheckable(True)
        describe(self.toggle, f"Schedule of {name}", "Make it fall as the run goes on.")
        by_keyboard(self.toggle)
        self.toggle.toggled.connect(self._fold)
        self._body = holder(column(*fields, spacing=4))
        self.setLayout(column(self.toggle, self._body, self.preview, spacing=4))
        self._fold()

    def show_settings(self, settings: Mapping[str, Any]) -> None:
        decay = settings.get(f"{self._name}_decay")
        self.setVisible(decay is not None)
        self.preview.setVisible(decay not in (None, "none"))
        self._summary = "constant"
        if decay and isinstance(schedule := schedule_of(settings, self._name), Decaying):
            per, episodes = settings[f"{self._name}_per"], settings["episodes"] or 500
            self._summary = f"{decay}, per {per}"
            ticks = (
                1.2 * schedule.rate
                if decay == "linear"
                else {"episode": episodes, "visit": 100}.get(per, 20 * episodes)
            )
            self.preview.show_schedule(schedule, max(round(ticks), 2), per)
        self._fold()

    def _fold(self) -> None:
        self._body.setVisible(self.toggle.isChecked())
        self.toggle.setText(f"{'▾' if self.toggle.isChecked() else '▸'} Schedule: {self._summary}")
