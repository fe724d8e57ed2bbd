"""The colour bar, and the key to cells that have no value yet."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tdsim.gui.views.overlay import Overlay
from tdsim.gui.views.scale import LEVELS, Scale, ramp
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import describe
from tdsim.lab.wording import short


class ColourBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown = "", Scale(), ""
        self.setFixedSize(400, 20)
        describe(self, "Colour scale", "Values far from the rest take the colour at the end of the scale.")

    def show_overlay(self, overlay: Overlay) -> None:
        self.show_scale(overlay.name, overlay.scale, overlay.blank)

    def show_scale(self, name: str, scale: Scale, blank: str = "") -> None:
        if (shown := (name, scale, blank)) != self._shown:
            self._shown = shown
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        name, scale, blank = self._shown
        colours, middle = theme.current(), Qt.AlignmentFlag.AlignVCenter
        bar = QRectF(190, 5, 150, 10)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for level, colour in enumerate(ramp(scale.palette).tolist()):
            gradient.setColorAt(level / (LEVELS - 1), QColor.fromRgba(colour))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(gradient)
            painter.drawRoundedRect(bar, 3, 3)
            painter.setPen(QColor(colours.border))
            painter.setBrush(QColor(colours.floor))
            if blank:
                painter.drawRoundedRect(QRectF(0.5, 4.5, 11, 11), 2, 2)
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(17, 0, 80, 20), middle, blank)
            low = f"{name}   {'≤ ' if scale.clips_low else ''}{short(scale.low, 4)}"
            painter.drawText(QRectF(80, 0, 104, 20), middle | Qt.AlignmentFlag.AlignRight, low)
            painter.drawText(QRectF(346, 0, 54, 20), middle, ("≥ " if scale.clips_high else "") + short(scale.high, 4))
