"""The colour bar, and the key to entries that have no colour."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tdsim.gui.views.overlay import Overlay
from tdsim.gui.views.scale import INK_DARK, LEVELS, Scale, ramp
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import describe

_USUAL_WIDTH, _SHORTEST_BAR, _LONGEST_BAR, _GAP = 400, 50, 150, 6  # pixels, at the usual text size


class ColourBar(QWidget):
    """The text is always written in full. With less room the bar gets shorter, and then the key is left out."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = "", Scale(), ""
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        describe(self, "Colour scale", "A value that is far from the others gets the colour at the end of the scale.")
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    def show_overlay(self, overlay: Overlay) -> None:
        self.show_scale(overlay.name, overlay.scale, overlay.blank)

    def show_scale(self, name: str, scale: Scale, blank: str = "") -> None:
        if (shown := (name, scale, blank)) != self._shown:
            self._shown = shown
            self.updateGeometry()
            self.update()

    def labels(self) -> tuple[str, str]:
        """The text on the left of the bar, and on its right."""
        name, scale, _ = self._shown
        low, high = scale.ends()
        return f"{name}   {'≤ ' if scale.clips_low else ''}{low}".strip(), f"{'≥ ' if scale.clips_high else ''}{high}"

    def minimumSizeHint(self) -> QSize:
        return QSize(sum(self._label_widths()) + self._grown(_SHORTEST_BAR), self.height())

    def sizeHint(self) -> QSize:
        return QSize(max(self._grown(_USUAL_WIDTH), self.minimumSizeHint().width() + self._key_width()), self.height())

    def paintEvent(self, _: QPaintEvent) -> None:
        (_name, scale, blank), colours, (low, high) = self._shown, theme.current(), self.labels()
        (left, right), gap, height = self._label_widths(), self._grown(_GAP), self.height()
        key = self._key_width() if self.width() >= self.minimumSizeHint().width() + self._key_width() else 0
        length, thickness = min(self.width() - left - right - key, self._grown(_LONGEST_BAR)), self._grown(12)
        bar = QRectF(self.width() - right - length, (height - thickness) // 2, length, thickness)
        gradient = QLinearGradient(bar.topLeft(), bar.topRight())
        for level, colour in enumerate(ramp(scale.palette).tolist()):
            gradient.setColorAt(level / (LEVELS - 1), QColor.fromRgba(colour))
        middle = Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(gradient)
            painter.drawRoundedRect(bar, 3, 3)
            if scale.diverges:
                painter.setPen(QColor(INK_DARK))
                painter.drawText(bar, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, "0")
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(0, 0, bar.left() - gap, height), middle | Qt.AlignmentFlag.AlignRight, low)
            painter.drawText(QRectF(bar.right() + gap, 0, right, height), middle, high)
            if key:
                x = bar.left() - left - key
                painter.drawText(QRectF(x + thickness + gap, 0, key, height), middle, blank)
                painter.setPen(theme.faded(colours.muted, 0.35))
                painter.setBrush(QColor(colours.floor))
                painter.drawRoundedRect(QRectF(x + 0.5, bar.top() + 0.5, thickness - 1, thickness - 1), 2, 2)

    def _label_widths(self) -> tuple[int, int]:
        """In steps, so that the bar does not move with every change of the scale."""
        metrics, step = QFontMetrics(theme.font(11)), self._grown(24)
        left, right = ((metrics.horizontalAdvance(text) + self._grown(_GAP)) // step + 1 for text in self.labels())
        return left * step, max(right, 2) * step

    def _key_width(self) -> int:
        blank = self._shown[2]
        return QFontMetrics(theme.font(11)).horizontalAdvance(blank) + self._grown(30) if blank else 0

    def _grown(self, length: int) -> int:
        return round(length * theme.pixels(11) / 11)

    def _restyle(self) -> None:
        self.setFixedHeight(self._grown(20))
        self.updateGeometry()
