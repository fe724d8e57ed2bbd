"""A figure of each episode, raw and smoothed."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QSizePolicy

from tdsim.gui import theme
from tdsim.gui.widgets import Card, column, describe, label, row
from tdsim.lab.history import Curves
from tdsim.lab.thinning import Trace, thin
from tdsim.lab.wording import number, short

_MARK_SPACING = 5  # pixels


class _Axis(pg.AxisItem):
    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickFont=theme.font(11), tickLength=0, maxTickLevel=0, tickTextOffset=6)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        """The finest of 1, 2, 5, 10… that leaves each label room."""
        least = max(abs(high - low), 1e-300) * (26 if self.orientation == "left" else 62) / max(size, 1)
        power = 10.0 ** np.floor(np.log10(least))
        spacing = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        return [(spacing if self.orientation == "left" else max(spacing, 1), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [short(round(value / spacing) * spacing) for value in values]


class EpisodePlot(Card):
    """Follows the run until the user zooms or drags; a double click makes it follow again."""

    def __init__(self, title: str, figure: int) -> None:
        super().__init__()
        self._figure = figure
        self._curves: Curves | None = None
        self._following = True
        self._legend = label(look="muted", rich=True)
        self._legend.setFont(theme.font(11))
        self._legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._legend.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.caption = label(look="muted")
        self.caption.setFont(theme.font(11))
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)

        self.plot = pg.PlotWidget(axisItems={side: _Axis(side) for side in ("left", "bottom")}, enableMenu=False)
        describe(self.plot, title, "Scroll to zoom, drag to pan, double-click to see every episode.")
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.setMinimumHeight(70)
        self.plot.hideButtons()
        self.plot.getAxis("left").setWidth(46)
        self.plot.getAxis("left").setGrid(255)
        self.plot.getAxis("left").setZValue(-1000)
        self.plot.viewport().installEventFilter(self)
        self._view = self.plot.getViewBox()
        self._view.setMouseEnabled(x=True, y=False)
        self._view.disableAutoRange()
        self._view.setLimits(xMin=0, minXRange=5)
        self._view.sigRangeChangedManually.connect(self._stop_following)
        self._view.sigResized.connect(self._redraw)
        self.raw, self.smooth = pg.PlotCurveItem(), pg.PlotCurveItem(antialias=True)
        self.marks = pg.ScatterPlotItem(symbol="x", size=7, pen=None)
        for item in (self.raw, self.smooth, self.marks):
            self.plot.addItem(item)
        self._hint = label("Press Run or Episode.", "muted")
        self.plot.setLayout(column(None, row(None, self._hint, None), None))

        top = row(label(title, "title"), self._legend)
        top.setStretch(1, 1)
        layout = column(top, self.plot, self.caption, spacing=2)
        layout.setContentsMargins(12, 10, 12, 6)
        self.setLayout(layout)
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    def show_curves(self, curves: Curves | None) -> None:
        if curves is not None and not curves.total.shape[1]:
            curves = None
        old, self._curves = self._curves, curves
        if curves is None:
            self._following = True
        if (curves and _extent(curves)) != (old and _extent(old)):
            self._redraw()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self._following = True
            self._redraw()
        return False

    def _stop_following(self, _: Any) -> None:
        self._following = False
        self._redraw()

    def _restyle(self) -> None:
        colours = theme.current()
        self.plot.setBackground(colours.card)
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(pg.mkPen(None))
            axis.setTickPen(pg.mkPen(colours.sunken))
            axis.setTextPen(colours.muted)
        self.raw.setPen(pg.mkPen(theme.faded(colours.accent, 0.32)))
        self.smooth.setPen(pg.mkPen(colours.accent, width=2))
        self.marks.setBrush(colours.updated)
        self._redraw()

    def _redraw(self) -> None:
        curves = self._curves
        self._hint.setVisible(curves is None)
        self.plot.getAxis("left").setVisible(curves is not None)
        self.plot.getAxis("bottom").setVisible(curves is not None)
        merged = f" (points merged: {curves.width:,} each)" if curves and curves.width > 1 else ""
        self.caption.setText("Episode" + merged if curves else "")
        if curves is None:
            for item in (self.raw, self.smooth, self.marks):
                item.setData([], [])
            self._legend.clear()
            return
        first, last = (0, max(_extent(curves) * 1.03, 10)) if self._following else self._view.viewRange()[0]
        columns = max(int(self._view.width()), 50)
        trace = thin(curves, self._figure, first, last, columns)
        low, high = _range_of(trace)
        self._view.setRange(xRange=(first, last), yRange=(low, high), padding=0)
        # Far-off points are drawn just out of sight, since Qt is slow to draw very long lines.
        raw = np.column_stack([trace.least, trace.greatest]).ravel().clip(2 * low - high, 2 * high - low)
        self.raw.setData(np.repeat(trace.episode, 2), raw, antialias=len(trace.episode) < columns / 2)
        self.smooth.setData(trace.episode, trace.smooth.clip(2 * low - high, 2 * high - low))

        cut = np.flatnonzero(trace.cut_off)
        _, apart = np.unique(trace.episode[cut] // ((last - first) * _MARK_SPACING / columns), return_index=True)
        margin = (high - low) * 0.04
        self.marks.setData(trace.episode[cut[apart]], np.full(len(apart), high - margin))
        self._write_legend(trace)

    def _write_legend(self, trace: Trace) -> None:
        colours = theme.current()
        cut = f'<span style="color:{colours.updated}">✕</span> cut off &nbsp;' if trace.cut_off.any() else ""
        mean = f'<span style="color:{colours.accent}">━</span> mean of {short(trace.window, 2)}'
        self._legend.setText(cut + (mean if cut else f"{mean}: {number(trace.smooth[-1], 3)}"))


def _extent(curves: Curves) -> int:
    return int(curves.total.shape[1] * curves.width)


def _range_of(trace: Trace) -> tuple[float, float]:
    """Room for all but the wildest few episodes, which would flatten the rest."""
    low, high = float(trace.least.min()), float(trace.greatest.max())
    if len(trace.episode) >= 20:
        usual_low, usual_high = np.quantile(trace.least, 0.05), np.quantile(trace.greatest, 0.95)
        if reach := usual_high - usual_low:
            low, high = max(low, usual_low - reach), min(high, usual_high + reach)
        low, high = min(low, trace.smooth[-1]), max(high, trace.smooth[-1])
    spread = high - low if high - low > 1e-9 * max(abs(low), 1e-200) else max(abs(low), 1)
    return low - spread * 0.1, high + spread * 0.14
