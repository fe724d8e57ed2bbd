"""Each action's value as the step began, and its probability as a bar."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tdsim.gui.widgets import theme
from tdsim.lab.run.record import Step
from tdsim.lab.wording import action_name, number, short
from tdsim.worlds.world import World

_ROW, _HEAD, _MOST = 18, 15, 12
_LEFT = Qt.AlignmentFlag.AlignVCenter
_RIGHT = _LEFT | Qt.AlignmentFlag.AlignRight


class Choices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._step: Step | None = None
        self._names: dict[int, str] = {}
        self.setAccessibleName("Each action's value and chance")

    def show_step(self, step: Step, world: World) -> None:
        """Of many actions, the one taken and the likeliest others."""
        offered = [action for action, value in enumerate(step.values) if not math.isnan(value)]
        offered.sort(key=lambda action: (action != step.action, -step.chances[action], -step.values[action]))
        self._step, self._names = step, {action: action_name(world, action) for action in sorted(offered[:_MOST])}
        lines = (f"{name}: {number(step.values[at])}, {step.chances[at]:.1%}" for at, name in self._names.items())
        self.setAccessibleDescription("; ".join(lines))
        self.setFixedHeight(_HEAD + _ROW * len(self._names))
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._step is None:
            return
        colours, step, width = theme.current(), self._step, self.width()
        ends = {"Q": 124, "tried": 170, "bonus": 220} if step.bonuses else {"Q": 146}
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            for head, end in (ends | {"chance": width}).items():
                painter.drawText(QRectF(0, 0, end, _HEAD), _RIGHT, head)
            for place, (action, name) in enumerate(self._names.items()):
                top, taken = _HEAD + place * _ROW, action == step.action
                texts = [number(step.values[action])]
                if step.bonuses:
                    texts += [short(step.counts[action], 3), number(step.bonuses[action], 3).replace("inf", "∞")]
                painter.setFont(theme.font(11))
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(0, top, width, _ROW), _RIGHT, f"{step.chances[action]:.1%}")
                painter.setFont(theme.font(12, bold=taken))
                painter.setPen(QColor(colours.text))
                shown = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, ends["Q"] - 54)
                painter.drawText(QRectF(0, top, width, _ROW), _LEFT, shown)
                for text, end in zip(texts, ends.values(), strict=True):
                    painter.drawText(QRectF(0, top, end, _ROW), _RIGHT, text)
                if not step.bonuses:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(theme.faded(colours.accent, 1 if taken else 0.35))
                    bar = QRectF(ends["Q"] + 10, top + 4, (width - ends["Q"] - 58) * step.chances[action], 10)
                    painter.drawRoundedRect(bar, 2, 2)
