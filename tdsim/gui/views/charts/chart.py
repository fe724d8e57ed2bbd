"""An empty plot in the window's style."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QPen

from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, describe, label, row
from tdsim.lab.wording import short

_HALF_LABEL = 7  # pixels


class _Axis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.least_spacing = 0 if side == "left" else 1
        self.enableAutoSIPrefix(False)
        self.setStyle(tickFont=theme.font(11), tickLength=0, maxTickLevel=0, tickTextOffset=6)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """The finest of 1, 2, 5, 10… that leaves each label room."""
        least = max(abs(high - low), 1e-300) * (26 if self.orientation == "left" else 62) / max(size, 1)
        power = 10.0 ** np.floor(np.log10(least))
        spacing = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least)
        return [(max(spacing, self.least_spacing), 0)]

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        """No gridline so near an end that its label would be left out."""
        room = abs(high - low) * _HALF_LABEL / max(size, 1) if self.orientation == "left" else 0
        levels = super().tickValues(low, high, size)
        return [(spacing, [at for at in values if low + room <= at <= high - room]) for spacing, values in levels]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [short(round(value / spacing) * spacing) for value in values]


class Chart(pg.PlotWidget):
    """Its owner sets the range: all of the data while it is `following`, until the user zooms or drags."""

    outdated = Signal()  # it has been resized, zoomed or restyled
    clicked = Signal(float, float)

    def __init__(self, name: str, tip: str) -> None:
        super().__init__(axisItems={side: _Axis(side) for side in ("left", "bottom")}, enableMenu=False)
        self.following = True
        describe(self, name, tip)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(70)
        self.hideButtons()
        self.getAxis("left").setWidth(46)
        self.getAxis("left").setGrid(255)
        self.getAxis("left").setZValue(-1000)
        self.viewport().installEventFilter(self)
        self.view = self.getViewBox()
        self.view.setMouseEnabled(x=True, y=False)
        self.view.disableAutoRange()
        self.view.sigRangeChangedManually.connect(self._stop_following)
        self.view.sigResized.connect(self._resized)
        self.scene().sigMouseClicked.connect(self._click)
        self._hint = label(look="muted")
        self.setLayout(column(None, row(None, self._hint, None), None))
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    def pen(self, colour: str | QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
        """pyqtgraph counts widths in the screen's own pixels. A width of 1 stays so, as it is much the fastest."""
        pen: QPen = pg.mkPen(colour, width=width if width == 1 else width * self.devicePixelRatioF(), style=style)
        return pen

    def label_axes(self, x: str, y: str) -> None:
        for side, text in (("bottom", x), ("left", y)):
            self.getAxis(side).setLabel(escape(text), color=theme.current().text, **{"font-size": "12px"})
        self.getAxis("left").setWidth(68)
        self.getAxis("bottom").setHeight(42)

    def show_hint(self, hint: str) -> None:
        """Show a hint in place of the axes. An empty hint brings the axes back."""
        self._hint.setText(hint)
        self._hint.setVisible(bool(hint))
        for side in ("left", "bottom"):
            self.getAxis(side).setVisible(not hint)

    def show_range(self, last: float, low: float, high: float) -> None:
        """`low` and `high` are those of the data, and get some room around them."""
        self.view.setRange(xRange=self.span(last), yRange=padded(low, high), padding=0)

    def span(self, last: float) -> tuple[float, float]:
        return (0, max(last * 1.03, 10)) if self.following else tuple(self.view.viewRange()[0])

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self.following = True
            self.outdated.emit()
        return False

    def _resized(self, _: Any) -> None:
        self.outdated.emit()

    def _stop_following(self, _: Any) -> None:
        self.following = False
        self.outdated.emit()

    def _click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.double() and not self._hint.text():
            self.clicked.emit(*self.view.mapSceneToView(event.scenePos()).toTuple())

    def _restyle(self) -> None:
        colours = theme.current()
        self.setBackground(colours.card)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(pg.mkPen(None))
            axis.setTickPen(pg.mkPen(colours.sunken))
            axis.setTextPen(colours.muted)
        self.outdated.emit()


def padded(low: float, high: float) -> tuple[float, float]:
    spread = high - low if high - low > 1e-9 * max(abs(low), 1e-200) else max(abs(low), 1)
    return low - spread * 0.1, high + spread * 0.14


def key(mark: str, colour: str, text: str) -> str:
    """An entry of a legend, as HTML."""
    return f'<span style="color:{colour}">{mark}</span>&nbsp;{text.replace(" ", "&nbsp;")}'
