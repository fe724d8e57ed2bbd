"""A comparison as lines: each arm's mean with its band, the scores against a setting, or values by state."""

import math
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QPen
from PySide6.QtWidgets import QCheckBox, QGraphicsPathItem, QWidget

from tdsim.gui.compare import axis
from tdsim.gui.compare.digest import MOST_RUNS, Digest
from tdsim.gui.compare.plan import title_of_setting
from tdsim.gui.views.charts.change_lines import ChangeLines
from tdsim.gui.views.charts.chart import Chart, key, padded
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import by_keyboard, column, describe, label, row
from tdsim.lab.experiment.measures import MEASURES
from tdsim.lab.experiment.panels import Panel
from tdsim.lab.experiment.plan import OWN_SWEEPS
from tdsim.lab.wording import counted, number
from tdsim.worlds.mdp import Floats

_MOST_LINES, _MOST_BANDS, _MOST_KEYS = 64, 12, 40
_MOST_MARKED, _MOST_DASHED = 12, 400  # points in a line
_LOG = " (log scale)"
_DASHES = {"━━": Qt.PenStyle.SolidLine, "╍╍": Qt.PenStyle.DashLine, "┅┅": Qt.PenStyle.DotLine}


def look_of_line(place: int) -> tuple[str, str, Qt.PenStyle]:
    """Its colour, its mark in a legend and its dashes, so that colour is not all that tells it from the next."""
    mark = list(_DASHES)[place % len(_DASHES)]
    return theme.series(place), mark, _DASHES[mark]


class LinePlot(QWidget):
    """With `interactive` it has a switch for the axis, and shortens its legend to leave the plot room."""

    def __init__(self, interactive: bool = False) -> None:
        super().__init__()
        self._digest: Digest | None = None
        self._interactive, self.shortens_legend, self._chosen, self._has_switch = interactive, interactive, -1, False
        self.logarithmic: dict[str, bool] = {}  # the user's choices, by setting
        self.chart = Chart("Comparison", "Each line is the mean over the seeds, with its 95% interval.")
        self.chart.outdated.connect(self._redraw)
        self.legend = label(look="muted", wrap=True, rich=True)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.legend.setMinimumWidth(1)
        self._switch = QCheckBox("Log scale")
        self._switch.setObjectName("logarithmic")
        describe(self._switch, "Log scale", "Make the horizontal axis logarithmic. All values must be above 0.")
        by_keyboard(self._switch)
        self._switch.clicked.connect(self._choose_scale)
        below = row(self.legend, self._switch)
        below.setStretch(0, 1)
        layout = column(self.chart, below, spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_digest(self, digest: Digest, chosen: int = -1) -> None:
        """The curve of the `chosen` learner is highlighted."""
        before = self._digest
        if not (before and before.result is digest.result and before.query.panel.view == digest.query.panel.view):
            self.chart.following = True
        self._digest, self._chosen = digest, chosen
        self._redraw()

    def forget(self) -> None:
        self._digest = None

    def _choose_scale(self, logarithmic: bool) -> None:
        assert self._digest is not None
        self.logarithmic[self._digest.query.against[0]] = logarithmic
        self._redraw()

    def _redraw(self) -> None:
        if (digest := self._digest) is None:
            return
        panel, self._has_switch = digest.query.panel, False
        self.chart.clear()
        self.chart.view.setMouseEnabled(x=False, y=False)
        draw = {"curves": self._draw_curves, "sensitivity": self._draw_sensitivity, "values": self._draw_values}
        names, about = draw[panel.view](digest)
        self._switch.setVisible(self._interactive and self._has_switch)
        if panel.mark is not None and np.isfinite(height := _scaled(np.array([panel.mark]), panel.log_y)[0]):
            pen = self.chart.pen(theme.current().muted, 1, Qt.PenStyle.DashLine)
            self.chart.addItem(pg.InfiniteLine(height, angle=0, pen=pen), ignoreBounds=True)
        if panel.log_y and panel.view != "values" and any((curve.mean <= 0).any() for curve in digest.curves):
            about += " A logarithmic axis cannot show values of 0 or less."
        self.legend.setFont(theme.font(11))
        self.legend.setText(f"{self._keys(names)}<br>{about}")

    def _keys(self, names: dict[int, str]) -> str:
        """`names` has the name of each line by its place."""
        metrics, count = QFontMetrics(theme.font(11)), _MOST_KEYS
        shown = [(place, name[:70]) for place, name in names.items()][:count]
        if self.shortens_legend:
            room = self.width() * max(self.height() // (8 if self._interactive else 4) // metrics.height(), 1)
            widths = np.cumsum([metrics.horizontalAdvance(f"━━ {name}   ") for _, name in shown])
            count = max(int((widths <= room).sum()), 2)
        keys = [key(look_of_line(at)[1], theme.series(at), escape(name)) for at, name in shown[:count]]
        if len(names) > count:
            keys.append(f"and&nbsp;{len(names) - count}&nbsp;more")
        return " &nbsp; ".join(keys)

    def _draw_curves(self, digest: Digest) -> tuple[dict[int, str], str]:
        chart, panel, result = self.chart, digest.query.panel, digest.result
        log_x, log_y = result.plan.spacing == "log" if panel.log_x is None else panel.log_x, panel.log_y
        curves = {place: digest.curves[place] for place, _ in digest.arms[:_MOST_LINES]}
        # Each arm has one line, or one for each run. Their first axis is the lines, and their second the points.
        lines = {at: _scaled(digest.runs[at] if digest.runs else each.mean[None], log_y) for at, each in curves.items()}
        xs = {place: _scaled(curve.x.astype(float), log_x) for place, curve in curves.items()}
        chart.getAxis("bottom").setTicks(None)
        chart.set_logarithmic(log_x, log_y)
        chart.view.setMouseEnabled(x=not log_x, y=False)
        chart.label_axes(result.axis.capitalize() + _LOG * log_x, self._fitting(digest))
        last = max(x[-1] for x in xs.values())
        begin, end = (min(x[0] for x in xs.values()) - 0.05, max(last * 1.03, 0.1)) if log_x else chart.span(last)
        seen = [np.where((xs[at] >= begin) & (xs[at] <= end), y, np.nan) for at, each in lines.items() for y in each]
        margins = [np.zeros(1) if log_y or digest.runs else curve.margin for curve in curves.values()]
        is_whole = bool(log_x or panel.y_range) or MEASURES[panel.measure].is_running_total
        bottom, top = _shown_range(*_range_of(seen, margins, is_whole), panel)
        chart.view.setRange(xRange=(begin, end), yRange=(bottom, top), padding=0)
        limits = 3 * bottom - 2 * top, 3 * top - 2 * bottom
        for place, (_, mean, margin, _) in curves.items():
            x, opacity, known = xs[place], 1 if self._chosen in (-1, place) else 0.25, np.isfinite(mean + margin)
            if known.any() and not digest.runs and (len(curves) <= _MOST_BANDS or place == self._chosen):
                outline_y = _scaled(np.r_[(mean - margin)[known], (mean + margin)[known][::-1]], log_y)
                outline_y = np.nan_to_num(outline_y, nan=limits[0]).clip(*limits)
                item = QGraphicsPathItem(pg.arrayToQPath(np.r_[x[known], x[known][::-1]], outline_y))
                item.setPen(QPen(Qt.PenStyle.NoPen))
                item.setBrush(theme.faded(theme.series(place), 0.2 * opacity))
                chart.addItem(item, ignoreBounds=True)
            for y in lines[place]:
                self._add_line(x, y.clip(*limits), place, opacity * (0.7 if digest.runs else 1), thin=bool(digest.runs))
        about = _about_seeds(digest)
        merged = max(result.arms[place].task.length / len(curve.x) for place, curve in curves.items())
        if merged > 1 and MEASURES[panel.measure].figure is not None and not result.plan.steps:
            stretch = "the episodes since the last" if result.plan.spacing == "log" else f"{number(merged, 3)} episodes"
            about += f" Each point averages {stretch}."
        counts = [each.after for each in result.experiment.changes if each.clock == result.axis]
        if ChangeLines(chart).show_at([math.log10(count) for count in counts if count] if log_x else counts):
            about += " A dotted line marks a change."
        if any(((y < bottom) | (y > top)).any() for y in seen):
            about += " Some points are outside the plot." if is_whole else " The first points are outside the plot."
        return {place: arm.label for place, arm in digest.arms}, about

    def _draw_sensitivity(self, digest: Digest) -> tuple[dict[int, str], str]:
        chart, panel, (name,) = self.chart, digest.query.panel, digest.query.against
        every = {at: digest.sensitivity[at] for at in panel.chooses([line.label for line in digest.sensitivity])}
        lines = dict(list(every.items())[:_MOST_LINES])
        values = list(dict.fromkeys(value for line in lines.values() for value in line.values))
        possible, usual = axis.can_be_logarithmic(values), axis.suits_logarithmic(values)
        logarithmic = possible and self.logarithmic.get(name, usual if panel.log_x is None else panel.log_x)
        self._has_switch = axis.is_numeric(values)
        self._switch.setEnabled(possible)
        self._switch.setChecked(logarithmic)
        chart.set_logarithmic(False, panel.log_y)
        title = title_of_setting(name)
        if name == OWN_SWEEPS:
            title = " / ".join(map(title_of_setting, digest.result.plan.own_sweeps))
        chart.label_axes(title + _LOG * logarithmic, self._fitting(digest))
        ends = {}
        for place, line in lines.items():
            margin = np.nan_to_num(line.margin)
            ends[place] = _scaled(np.column_stack([line.mean - margin, line.mean + margin, line.mean]), panel.log_y)
        # A learner that diverges has a huge interval, which must not stretch a plot that is cut to a range.
        seen = [each[:, 2] if panel.y_range else each.ravel() for each in ends.values()]
        bottom, top = _shown_range(*_range_of(seen, [np.zeros(1)], True), panel)
        positions, about = self._place_values(values, logarithmic, (bottom, top)), _about_seeds(digest)
        limits = bottom - 100 * (top - bottom), top + 100 * (top - bottom)
        for place, line in lines.items():
            x, bars, y = positions[list(map(values.index, line.values))], ends[place][:, :2], ends[place][:, 2]
            drawn, order = np.isfinite(bars.sum(axis=1) + line.margin) & (y >= bottom) & (y <= top), np.argsort(x)
            pairs = np.repeat(x[drawn], 2), bars[drawn].ravel().clip(*limits)
            chart.addItem(pg.PlotCurveItem(*pairs, connect="pairs", pen=chart.pen(theme.series(place), 1.2)))
            self._add_line(x[order], y[order].clip(*limits), place)
        if any(((each[:, 2] < bottom) | (each[:, 2] > top)).any() for each in ends.values()):
            about += " Some points are outside the plot."
        return {place: line.label for place, line in every.items()}, about

    def _draw_values(self, digest: Digest) -> tuple[dict[int, str], str]:
        chart, tables = self.chart, digest.tables[:_MOST_LINES]
        axes = [axis.of_states(table.world) for _, _, table in tables]  # other parameters may give other states
        lines = [table.v[states] for (_, _, table), (_, states, _) in zip(tables, axes, strict=True)]
        if tables and digest.exact is not None:
            lines.append(digest.exact[axes[0][1]])
            axes.append(axes[0])
        chart.set_logarithmic(False, False)
        chart.label_axes(axes[0][0] if axes else "State", "Value")
        values = list(dict.fromkeys(value for _, _, own in axes for value in own)) or [""]
        positions = self._place_values(values, False, padded(*_range_of(lines, [np.zeros(1)], True)))
        position_of = dict(zip(values, positions, strict=True))
        about = "The first run of each learner." if len(digest.arms) > 1 else "The first run."
        for place, (y, (_, _, own)) in enumerate(zip(lines, axes, strict=True)):
            order = np.argsort(x := np.array([position_of[value] for value in own]))
            if place < len(tables):
                self._add_line(x[order], y[order], place)
            else:
                pen = chart.pen(theme.current().text, 1, Qt.PenStyle.DashLine)
                chart.addItem(pg.PlotCurveItem(x[order], y[order], pen=pen, antialias=True, connect="finite"))
                about += " The thin dashed line is the exact answer."
        return {place: name for place, (name, _, _) in enumerate(tables)}, about

    def _place_values(self, values: list[Any], logarithmic: bool, y_range: tuple[float, float]) -> Floats:
        """Label the horizontal axis, and set the range. It gives the position of each value, from 0 to 1."""
        metrics, length = QFontMetrics(theme.font(11)), max(self.chart.view.width(), 1.0)
        x, texts = axis.ticks_for(values, logarithmic)
        widths, order = [(metrics.horizontalAdvance(text) + 8) / length for text in texts], np.argsort(x)
        room = min(max(0.05, 0.7 * widths[order[0]], 0.7 * widths[order[-1]]), 0.3)  # for the labels at its ends
        ticks, beyond = axis.labelled(x * (1 - 2 * room), widths), room / (1 - 2 * room)
        self.chart.getAxis("bottom").setTicks([[(x[at], texts[at]) for at in ticks]])
        self.chart.view.setRange(xRange=(-beyond, 1 + beyond), yRange=y_range, padding=0)
        return axis.positions(values, logarithmic)

    def _fitting(self, digest: Digest) -> str:
        """The fullest title for the vertical axis that there is room for."""
        panel, metrics = digest.query.panel, QFontMetrics(theme.font(12))
        titles = [digest.summary.title] if panel.view == "sensitivity" else []
        titles += [digest.result.title_of(panel.measure), MEASURES[panel.measure].title]
        titles = [title + end for end in (_LOG * panel.log_y, "") for title in titles]
        fitting = [title for title in titles if metrics.horizontalAdvance(title) <= self.chart.view.height()]
        fits_at_all = metrics.horizontalAdvance(titles[-1]) <= self.chart.height() - 20
        return fitting[0] if fitting else titles[-1] if fits_at_all else "Mean"

    def _add_line(self, x: Floats, y: Floats, place: int, opacity: float = 1, thin: bool = False) -> None:
        """Dashes would be lost in a line of very many points."""
        colour, _, dashes = look_of_line(place)
        chart, ink, known = self.chart, theme.faded(colour, opacity), np.isfinite(y)
        pen = chart.pen(ink, 1) if thin or len(x) > _MOST_DASHED else chart.pen(ink, 1.8, dashes)
        chart.addItem(pg.PlotCurveItem(x, y, pen=pen, antialias=True, connect="finite"))
        if len(x) <= _MOST_MARKED:
            chart.addItem(pg.ScatterPlotItem(x[known], y[known], symbol="osdt"[place % 4], size=7, pen=None, brush=ink))


def _about_seeds(digest: Digest) -> str:
    seeds = max(int(arm.finished.sum()) for arm in digest.result.arms)
    if digest.runs and digest.query.panel.view == "curves":
        return "Each line is one run." + f" The first {MOST_RUNS} are shown." * (seeds > MOST_RUNS)
    return f"Mean and 95% interval of {counted(seeds, 'seed')}."


def _scaled(values: Floats, logarithmic: bool) -> Floats:
    return np.log10(np.where(values > 0, values, np.nan)) if logarithmic else values


def _shown_range(low: float, high: float, panel: Panel) -> tuple[float, float]:
    """That of the data and the mark, with room around. It is cut to the panel's range, unless that would hide all."""
    mark, least, most = _scaled(np.array([panel.mark, *(panel.y_range or (None, None))], float), panel.log_y)
    if high < least or low > most:
        least = most = np.nan
    bottom, top = padded(np.fmin(np.fmax(low, least), mark), np.fmax(np.fmin(high, most), mark))
    return np.fmax(bottom, least), np.fmin(top, most)


def _range_of(means: list[Floats], margins: list[Floats], is_whole: bool) -> tuple[float, float]:
    """The first few episodes can be far worse than the rest, and must not flatten them unless it `is_whole`."""
    known = [mean[np.isfinite(mean)] for mean in means if np.isfinite(mean).any()]
    if not known:
        return 0, 1
    later = np.concatenate([mean[len(mean) // 12 :] for mean in known])
    whole, reach = np.concatenate(known), np.inf if is_whole else 1.5 * np.ptp(later) or np.inf
    margin = float(np.median(np.nan_to_num(np.concatenate(margins))))
    return max(whole.min(), later.min() - reach) - margin, min(whole.max(), later.max() + reach) + margin
