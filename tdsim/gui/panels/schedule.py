"""The fold that holds a schedule's settings, with a curve that shows how the value changes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tdsim.engine.policies.schedules import Decaying, schedule_of
from tdsim.gui.views.grid.shapes import polygon
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import Fold, column, describe
from tdsim.gui.widgets.fields import Field
from tdsim.lab.wording import number, short

_POINTS = 80


class _Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._values, self._ticks = np.zeros(1), ""
        self.setFixedHeight(58)
        describe(self, "Preview", "This shows how the value decays.")

    def show_schedule(self, schedule: Decaying, ticks: float, unit: str) -> None:
        self._values = np.array([schedule.value_at(float(tick)) for tick in np.linspace(1, ticks, _POINTS)])
        self._ticks = f"{number(self._values[-1], 2)} after {short(ticks, 3)} {unit}s"
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        colours, whole = theme.current(), QRectF(self.rect())
        box = whole.adjusted(7, 7, -7, -6)
        heights = box.height() * self._values / max(self._values.max(), 1e-300)
        points = np.column_stack([np.linspace(box.left(), box.right(), len(heights)), box.bottom() - heights])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.window))
            painter.drawRoundedRect(whole, 6, 6)
            painter.setPen(QPen(QColor(colours.accent), 1.8))
            painter.drawPolyline(polygon(points))
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            free_edge = Qt.AlignmentFlag.AlignBottom if heights[-1] > box.height() / 2 else Qt.AlignmentFlag.AlignTop
            painter.drawText(box, Qt.AlignmentFlag.AlignRight | free_edge, self._ticks)


class ScheduleFold(Fold):
    def __init__(self, name: str, fields: Sequence[Field]) -> None:
        self._name, self.preview = name, _Preview()
        body = column(*fields, self.preview, spacing=4)
        super().__init__(f"Schedule of {name}", "Make this value decrease during the run.", body)
        self.preview.hide()
        self.toggle.setObjectName(f"{name}_schedule")

    def show_settings(self, settings: Mapping[str, Any]) -> None:
        decay = settings.get(f"{self._name}_decay")
        self.setVisible(decay is not None)
        decays = decay not in (None, "none")
        if decays and self.preview.isHidden():
            self.toggle.setChecked(True)
        self.preview.setVisible(decays)
        self.set_text("Schedule: constant")
        if decay and isinstance(schedule := schedule_of(settings, self._name), Decaying):
            per, episodes = settings[f"{self._name}_per"], settings["episodes"] or 500
            self.set_text(f"Schedule: {decay}, per {per}")
            usual = {"episode": episodes, "visit": 100, "step": 20 * episodes}[per]
            ticks = round(1.2 * schedule.rate) if decay == "linear" else usual
            self.preview.show_schedule(schedule, max(ticks, 2), per)
