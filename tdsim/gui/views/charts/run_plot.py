"""One measure of a run, as it goes."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple, Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QSizePolicy

from tdsim.engine.loop import DISCOUNTED
from tdsim.gui.views.charts.change_lines import ChangeLines
from tdsim.gui.views.charts.chart import Chart, key, padded
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import Card, column, describe, label, row
from tdsim.gui.widgets.fields import combo_box
from tdsim.lab.experiment.measures import MEASURES, OF_ONE_RUN
from tdsim.lab.output.thinning import PlotLine, thin
from tdsim.lab.playback.commands import Seek, SeekEpisode
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.wording import number, short
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Floats
from tdsim.worlds.world import World, is_bandit

_MARK_SPACING = 5  # pixels
_SMOOTH_POINTS = 125  # of each line, when there are several
_OF_SWEEPS = {"return": "Value of the start"} | {
    name: MEASURES[name].title for name in ("distance", "greedy_value", "optimal_arrows")
}


class _Points(NamedTuple):
    x: Floats
    y: Floats


_NO_POINTS = _Points(np.empty(0), np.empty(0))


class Plotted(Protocol):
    """One of several learners."""

    @property
    def label(self) -> str: ...

    @property
    def snapshot(self) -> Snapshot | None: ...

    @property
    def analysis(self) -> Analysis: ...


class RunPlot(Card):
    chosen = Signal()  # another measure
    sought = Signal(object)  # a command that goes to where the plot was clicked

    def __init__(self, measure: str) -> None:
        super().__init__()
        self._snapshot: Snapshot | None = None
        self._analysis = Analysis()
        self._learners: Sequence[Plotted] = ()  # if there are several
        self._lines: list[pg.PlotCurveItem] = []
        self._drawn: object = None
        self._sweeping: bool | None = None
        self._can_end = True
        self.chooser = combo_box()
        self.chooser.setProperty("look", "title")
        self.chooser.view().setMinimumWidth(250)
        self._offer(False)
        self.chooser.currentIndexChanged.connect(self._rechoose)
        theme.signals.changed.connect(self._fit_title)
        self.legend, self.caption = label(look="small", wrap=True, rich=True), label(look="small")
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.plot = Chart("Plot", "Click to go to that episode. Scroll to zoom, drag to pan, double-click to see all.")
        self.plot.view.setLimits(xMin=0, minXRange=5)
        self.raw, self.smooth, self.exact = (
            pg.PlotCurveItem(),
            pg.PlotCurveItem(antialias=True),
            pg.PlotCurveItem(antialias=True),
        )
        self.marks, self.best = pg.ScatterPlotItem(symbol="x", size=7, pen=None), pg.InfiniteLine(angle=0)
        self.future = pg.LinearRegionItem(movable=False)
        for item in (self.raw, self.best, self.smooth, self.exact, self.marks, self.future):
            self.plot.addItem(item, ignoreBounds=True)
        self.changes = ChangeLines(self.plot)
        self.plot.outdated.connect(self._redraw)
        self.plot.clicked.connect(self._seek)
        bottom = row(self.legend, self.caption)
        bottom.setStretch(0, 1)
        top = row(self.chooser, None)
        top.setStretch(0, 1)
        self.chooser.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        layout = column(top, self.plot, bottom, spacing=2)
        layout.setStretch(1, 1)
        layout.setContentsMargins(10, 8, 12, 6)
        self.setLayout(layout)
        self.choose(measure)
        self._rechoose()

    @property
    def measure(self) -> str:
        return str(self.chooser.currentData())

    def choose(self, measure: str) -> None:
        self.chooser.setCurrentIndex(max(self.chooser.findData(measure), 0))

    def show_runs(self, learners: Sequence[Plotted], selected: int) -> None:
        self._learners = learners if len(learners) > 1 else ()
        self.show_run(learners[selected].snapshot, learners[selected].analysis)

    def show_run(self, snapshot: Snapshot | None, analysis: Analysis) -> None:
        self._snapshot, self._analysis = snapshot, analysis
        if snapshot is None:
            self.plot.following = True
        else:
            self._can_end = bool(snapshot.mdp.terminal.any() or snapshot.mdp.ends.any())  # else all are cut off
            self._offer(not snapshot.experiment.abilities.acts)
        extent = snapshot and (
            snapshot.curves.total.shape,
            snapshot.episodes,
            snapshot.steps < snapshot.furthest,
            snapshot.made,
        )
        others = [(each.label, each.analysis, each.snapshot and each.snapshot.episodes) for each in self._learners]
        if (drawn := (extent, analysis, analysis.by_steps and snapshot, others)) != self._drawn:
            self._drawn = drawn
            self._redraw()

    def for_paper(self, snapshot: Snapshot, analysis: Analysis) -> "RunPlot":
        """Another with the same measure and zoom, and with labelled axes in place of its controls."""
        copy = RunPlot(self.measure)
        copy._learners = self._learners
        for control in (copy.chooser, copy.caption):
            control.hide()
        copy.show_run(snapshot, analysis)
        if not self.plot.following:
            copy.plot.following = False
            copy.plot.view.setXRange(*self.plot.view.viewRange()[0], padding=0)
        copy.plot.label_axes(copy.caption.text(), copy.chooser.currentText())
        copy.legend.setAlignment(Qt.AlignmentFlag.AlignCenter)
        copy.setObjectName("plain")
        return copy

    def _offer(self, sweeping: bool) -> None:
        if sweeping != self._sweeping:
            self._sweeping, measure = sweeping, self.measure
            self.chooser.blockSignals(True)
            self.chooser.clear()
            for name, title in (
                _OF_SWEEPS if sweeping else {name: MEASURES[name].title for name in OF_ONE_RUN}
            ).items():
                self.chooser.addItem(title, name)
            self.choose(measure)
            self.chooser.blockSignals(False)
            self._fit_title()

    def _fit_title(self) -> None:
        self.chooser.setMaximumWidth(
            QFontMetrics(theme.font(14, bold=True)).horizontalAdvance(self.chooser.currentText()) + 40
        )

    def _rechoose(self) -> None:
        self._fit_title()
        describe(self.chooser, "Measure", f"<p>{MEASURES[self.measure].about}</p>")
        self._redraw()
        self.chosen.emit()

    @property
    def _by_steps(self) -> bool:
        return self._analysis.by_steps and MEASURES[self.measure].figure is None

    def _seek(self, x: float, _: float) -> None:
        self.sought.emit((Seek if self._by_steps else SeekEpisode)(max(round(x), 0)))

    def _redraw(self) -> None:
        snapshot, colours, plot, measure = self._snapshot, theme.current(), self.plot, self.measure
        figure, sampled = MEASURES[measure].figure, self._sampled(self._analysis)
        if measure == "greedy_value" and not (self._sweeping or self._by_steps):
            figure = DISCOUNTED  # what exploring earns, beside what the arrows would
        curves = snapshot.curves if snapshot and snapshot.curves.total.shape[1] else None
        empty = snapshot is None or not snapshot.furthest or (len(sampled.x) < 2 and (figure is None or curves is None))
        plot.show_hint(self._hint() if empty else "")
        for item in plot.getPlotItem().items:
            item.setVisible(not empty)
        if empty or snapshot is None:
            self.legend.clear()
            self.caption.clear()
            return
        now, last = (
            (snapshot.steps, snapshot.furthest)
            if self._by_steps
            else (snapshot.episodes, snapshot.curves.total.shape[1] * snapshot.curves.width)
        )
        span, columns = plot.span(last), max(int(plot.view.width()), 50)
        best = self._analysis.best_possible.get(measure)
        ends = [] if best is None else [best]
        ends += {"distance": [0], "regret": [0], "optimal_arrows": [0, 1], "optimal_actions": [0, 1]}.get(measure, [])
        for line in self._lines:
            line.hide()
        if self._learners:
            keys = self._draw_several(span, now, last, ends)
        else:
            trace = thin(curves, figure, *span, columns) if curves and figure is not None else None
            keys = self._draw_one(trace, sampled, span, now, last, ends)
        self.best.setVisible(best is not None)
        if best is not None:
            ink = colours.muted if self._learners else colours.reward  # one of the learners may be green
            self.best.setPos(best)
            self.best.setPen(plot.pen(ink, 1.4, Qt.PenStyle.DashLine))
            keys.insert(len(keys) if self._learners else 1, key("╍", ink, f"best: {number(best, 3)}"))
        keys += self.changes.show_at([each.steps if self._by_steps else each.episodes for each in snapshot.made])
        self.future.setVisible(snapshot.steps < snapshot.furthest)
        self.future.setRegion((now, 3 * max(last, span[1])))
        self.future.setBrush(theme.faded(colours.card, 0.65))
        self.future.lines[0].setPen(plot.pen(colours.muted))
        self.legend.setText(" &nbsp;".join(keys))
        merged = f" (merged: {curves.width:,} each)" if figure is not None and curves and curves.width > 1 else ""
        unit = "Step" if self._by_steps else "Sweep" if self._sweeping else "Episode"
        is_crowded = self._learners and not self.chooser.isHidden() and self.width() < theme.scaled(240)
        self.caption.setText("" if is_crowded else unit + merged)

    def _show_range(self, last: float, ends: list[float]) -> tuple[float, float]:
        """Give the limits to draw within. Far points are put just off the plot, since long lines are slow."""
        self.plot.show_range(last, min(ends, default=0), max(ends, default=1))
        low, high = padded(min(ends, default=0), max(ends, default=1))
        return 2 * low - high, 2 * high - low

    def _draw_several(self, span: tuple[float, float], now: int, last: int, ends: list[float]) -> list[str]:
        """A line for each learner. Give their entries in the legend."""
        for item in (self.raw, self.smooth, self.marks, self.exact):
            item.hide()
        lines, figure, window = list[_Points](), MEASURES[self.measure].figure, 0
        for learner in self._learners:
            curves = learner.snapshot.curves if learner.snapshot else None
            if figure is not None and curves and curves.total.shape[1]:
                trace = thin(curves, figure, *span, _SMOOTH_POINTS)
                lines.append(line := _Points(trace.episode, trace.smooth))
                window = trace.window
            else:
                lines.append(line := self._sampled(learner.analysis))
            if len(inside := line.y[(line.x >= span[0]) & (line.x <= span[1])]):
                settled = inside[len(inside) // 7 :] if figure is not None else inside  # the first episodes are wild
                ends += [settled.min(), settled.max()]
        limits, keys = self._show_range(last, ends), []
        # A small plot has only the colours in its legend. The names are above the worlds, in the same colours.
        names = self.legend.fontMetrics().horizontalAdvance("━  −00.0 ".join(each.label for each in self._learners))
        has_room = self.chooser.isHidden() or names < self.width() * (0.5 if self.height() < theme.scaled(200) else 1.4)
        for place, (learner, line) in enumerate(zip(self._learners, lines, strict=True)):
            if place == len(self._lines):
                self._lines.append(pg.PlotCurveItem(antialias=True))
                self.plot.addItem(self._lines[place], ignoreBounds=True)
            colour = theme.series(place)
            self._lines[place].setData(line.x, line.y.clip(*limits), pen=self.plot.pen(colour, 2))
            self._lines[place].show()
            value = _value_at(line, now)
            keys.append(key("━", colour, f"{escape(learner.label)}: {value}" if has_room else value))
        return [*keys, f"(means&nbsp;of&nbsp;last&nbsp;{short(window, 2)})"] if window and has_room else keys

    def _draw_one(
        self,
        trace: PlotLine | None,
        sampled: _Points,
        span: tuple[float, float],
        now: int,
        last: int,
        ends: list[float],
    ) -> list[str]:
        """Give its entries in the legend."""
        colours, inside = theme.current(), sampled.y[(sampled.x >= span[0]) & (sampled.x <= span[1])]
        ends += _range_of(trace, bool(self._sweeping)) if trace else ()
        if len(inside):  # a policy that never ends earns far less than the rest, and must not flatten them
            ends += [inside.max(), inside[-1]] if trace else [inside.min(), inside.max()]
        limits = self._show_range(last, ends)
        top = limits[1] - (limits[1] - limits[0]) * 1.04 / 3
        keys = self._draw_trace(trace, limits, top, (span[1] - span[0]) / max(self.plot.view.width(), 50), now)
        strong = colours.ahead if trace else colours.accent
        self.exact.setData(sampled.x, sampled.y.clip(*limits), pen=self.plot.pen(strong, 2))
        if not len(sampled.y):
            return keys
        if trace:
            return [key("━", strong, f"greedy {_value_at(sampled, now)}"), key("━", colours.accent, "exploring")]
        return [key("━", strong, f"now {_value_at(sampled, now)}")]

    def _draw_raw(self, trace: PlotLine, sight: tuple[float, float], per_pixel: float) -> None:
        """A line through the least and the greatest of each group. Where episodes crowd, it fills every pixel."""
        colours, x, groups = theme.current(), trace.episode, np.arange(len(trace.episode))
        if crowded := len(x) > 1 and x[1] - x[0] > 1:
            x = np.arange(x[0], x[-1], 0.8 * per_pixel / self.devicePixelRatioF())
            groups = trace.episode.searchsorted(x)
        y = np.column_stack([trace.least[groups], trace.greatest[groups]]).ravel().clip(*sight)
        smoothed = not crowded and len(x) < self.plot.view.width() / 2
        pen = self.plot.pen(theme.mixed(colours.card, colours.accent, 0.36), 1.1 if smoothed else 1)
        self.raw.setData(np.repeat(x, 2), y, antialias=smoothed, pen=pen)

    def _draw_trace(
        self, trace: PlotLine | None, sight: tuple[float, float], top: float, per_pixel: float, now: int
    ) -> list[str]:
        colours, plot = theme.current(), self.plot
        for item in (self.raw, self.smooth, self.marks):
            item.setVisible(trace is not None)
        if trace is None:
            return []
        self._draw_raw(trace, sight, per_pixel)
        if len(trace.episode) == 1:  # a line needs two points
            trace = trace._replace(
                episode=trace.episode + np.array([-0.1, 0.1]),
                smooth=trace.smooth.repeat(2),
                greatest=trace.greatest.repeat(2),
            )
        smooth = trace.greatest if self._sweeping else trace.smooth
        self.smooth.setData(trace.episode, smooth.clip(*sight), pen=plot.pen(colours.accent, 2))
        cut = np.flatnonzero(trace.cut_off & self._can_end)
        _, apart = np.unique(trace.episode[cut] // (per_pixel * _MARK_SPACING), return_index=True)
        self.marks.setData(trace.episode[cut[apart]], np.full(len(apart), top), brush=colours.updated)
        what = "last" if self._sweeping else f"mean of last {short(trace.window, 2)}:"
        mean = key("━", colours.accent, f"{what} {_value_at(_Points(trace.episode, smooth), now)}")
        return [mean, key("✕", colours.updated, "cut off")] if len(cut) else [mean]

    def _sampled(self, analysis: Analysis) -> _Points:
        measures = analysis.measures
        if self.measure not in measures:
            return _NO_POINTS
        known = np.isfinite(measures[self.measure])
        return _Points(measures["steps" if self._by_steps else "episodes"][known], measures[self.measure][known])

    def _hint(self) -> str:
        if self._snapshot is None or not self._snapshot.furthest:
            return "Press Run or Episode."
        if not self._snapshot.curves.total.shape[1] and not self._by_steps:
            return "No episode has stopped yet."
        return "There is no exact answer." if self._analysis.failure else "Nothing to plot yet."


def _value_at(line: _Points, now: int) -> str:
    """At the step on show, which may be before the end of the line."""
    reached = int(np.searchsorted(line.x, now + 0.2, side="right"))
    return number(line.y[reached - 1], 3) if reached else "none yet"


def _range_of(trace: PlotLine, whole: bool) -> tuple[float, float]:
    """Room for all but the wildest few episodes, which would flatten the rest."""
    low, high = float(trace.least.min()), float(trace.greatest.max())
    if len(trace.episode) >= 20 and not whole:
        usual_low, usual_high = np.quantile(trace.least, 0.05), np.quantile(trace.greatest, 0.95)
        if reach := usual_high - usual_low:
            low, high = max(low, usual_low - reach), min(high, usual_high + reach)
        low, high = min(low, trace.smooth[-1]), max(high, trace.smooth[-1])
    return low, high


def usual_measures(world: World) -> tuple[str, str]:
    if is_bandit(world):
        return "regret", "optimal_actions"
    return "length" if isinstance(world, Grid) and _always_pays_the_same(world) else "return", "distance"


def _always_pays_the_same(grid: Grid) -> bool:
    """Whether all that is paid is one reward at the end, so that the returns would be a flat line."""
    if grid.step_reward or grid.bump_reward:
        return False
    kinds = set()
    for tile in map(grid.legend.__getitem__, set("".join(grid.rows))):
        if tile.terminal or tile.noise or tile.reward:
            kinds.add((tile.terminal, tile.noise, tile.reward))
        if len(kinds) > 1:
            return False
    return [kind[:2] for kind in kinds] == [(True, 0)]
