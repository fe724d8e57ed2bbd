"""The middle of the Compare mode: a view of the results, and their table."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QSplitter, QStackedWidget

from tdsim.gui.compare.digest import Digest, opens_on_sensitivity, swept_settings
from tdsim.gui.compare.heat import ScoreHeatmap
from tdsim.gui.compare.lines import LinePlot
from tdsim.gui.compare.options import OptionsButton
from tdsim.gui.compare.panels import MOST_PICTURES, PanelGrid, ResultView, kind_for
from tdsim.gui.compare.plan import title_of_setting
from tdsim.gui.compare.policies import Policies
from tdsim.gui.compare.table import SummaryTable
from tdsim.gui.compare.values import Values
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import GAP, Card, Segmented, button, column, describe, label, restyle, row, scrolling
from tdsim.gui.widgets.fields import combo_box
from tdsim.lab.experiment.measures import MEASURES
from tdsim.lab.experiment.panels import Panel
from tdsim.lab.experiment.plan import Plan
from tdsim.worlds.mdp import Floats

_VIEWS = {
    "Figure": "Show the panels of this comparison's figure together.",
    "Curves": "Show each learner's mean over the seeds, with its 95% interval.",
    "Sensitivity": "Show how the score depends on a swept setting.",
    "Values": "Show what the first run of each learner had learned.",
    "Policies": "Show the policy that most runs of each learner ended with.",
}
_NO_SWEEP = "This view needs a sweep. Choose a setting to sweep on the right, and press Run."
_BEGIN = "A single run can be lucky. Press Run to run the learners on the right with many seeds."


class ResultsPanel(QSplitter):
    asked = Signal()  # for another measure or sensitivity
    run_wanted = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=GAP, childrenCollapsible=False)
        self.digest: Digest | None = None
        self.views = Segmented(_VIEWS, tight=True)
        self.views.choose("Curves")
        self.options, self._panel = OptionsButton(self._panel_on_show), Panel()
        self.options.chosen.connect(self._choose_options)
        self.measure, self._against = combo_box(), combo_box()
        for name, measure in MEASURES.items():
            self.measure.addItem(measure.title, name)
            self.measure.setItemData(self.measure.count() - 1, measure.about, Qt.ItemDataRole.ToolTipRole)
        for box, name, tip in (
            (self.measure, "measure", "Choose the measure that the runs are compared by."),
            (self._against, "against", "Choose the setting on the horizontal axis, or two settings for a heatmap."),
        ):
            box.setObjectName(name)
            describe(box, name.capitalize(), tip)
            box.activated.connect(self.asked)
        self.notice, self._hint = label(wrap=True), label(look="muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.lines, self.heat, self.policies, self.table = (
            LinePlot(interactive=True),
            ScoreHeatmap(),
            Policies(),
            SummaryTable(),
        )
        self.values, self.figure = Values(MOST_PICTURES), PanelGrid(self.policies.choice)
        self._scrolled = scrolling(around := column(self.figure))
        around.setContentsMargins(0, 0, 0, 0)
        self._scrolled.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._stack = QStackedWidget()
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._sweep: object = None  # the one that the view was chosen for
        for view in (self._hint, self.lines, self.heat, self.policies, self.values, self._scrolled):
            self._stack.addWidget(view)
        self._title = label("Summary", "title", wrap=True)
        self._openers = [self._opener("Lowest", np.nanargmin), self._opener("Highest", np.nanargmax)]
        self._controls = row(self.views, self.options, None, spacing=6)
        self._controls.setStretch(2, 1)
        self._second_line = row(spacing=6)
        above = column(self._controls, self._second_line, self.notice, self._stack, spacing=4)
        heading = row(self._title, *self._openers, spacing=6)
        heading.setStretch(0, 1)
        for layout in (above, column(heading, self.table, spacing=2)):
            layout.setContentsMargins(10, 8, 10, 6)
            card = Card()
            card.setLayout(layout)
            card.setMinimumSize(240, 100)
            self.addWidget(card)
        above.setStretch(3, 1)
        self.table.run_clicked.connect(self.run_wanted)
        for signal in (self.views.chosen, self.table.chosen, theme.signals.changed):
            signal.connect(self._redraw)
        self.show_notice("")
        self._redraw()

    @property
    def against(self) -> tuple[str, ...]:
        return tuple((self._against.currentData() or "").split())

    @property
    def panel(self) -> Panel:
        """The measure and the options that have been chosen, which all views but the figure follow."""
        return self._panel._replace(measure=self.measure.currentData(), against=self.against)

    def show_plan(self, plan: Plan) -> None:
        """Turn to the figure when it gains a panel, and away from it when it has none."""
        gained, self.options.plan = len(plan.panels) > len(self.options.plan.panels), plan
        self.views.buttons["Figure"].setVisible(bool(plan.panels))
        if gained or (self.views.choice == "Figure" and not plan.panels):
            self.views.choose("Figure" if gained else "Curves")

    def start_over(self, plan: Plan) -> None:
        """For another document: forget the results, and the user's choices of view."""
        self._sweep, self._panel, self.options.plan = None, Panel(), Plan()
        self.show_digest(None)
        for view in (self.lines, self.heat, self.policies, self.values, self.figure):
            view.forget()  # a hidden one would keep the old results in memory
        self._against.clear()
        self.lines.logarithmic.clear()
        self.measure.setCurrentIndex(self.measure.findData(plan.measures[0]))
        self.views.choose("Curves")
        self.offer_for(plan)
        share = min(1100 + 600 * math.prod(plan.shape), 2800) if plan.panels else 3300  # a figure needs the room
        self.setSizes([10_000 - share, share])
        self.show_plan(plan)

    def offer_for(self, plan: Plan) -> None:
        """List the plan's sensitivity plots. For a new sweep, also turn to the view that suits it."""
        if (sweep := (swept_settings(plan), opens_on_sensitivity(plan))) != self._sweep:
            self._sweep = sweep
            if opens_on_sensitivity(plan) and self.views.choice != "Figure":
                self.views.choose("Sensitivity")
            elif not sweep[0] and self.views.choice == "Sensitivity":
                self.views.choose("Curves")
        before = self._against.currentData()
        self._against.clear()
        for name in swept_settings(plan):
            self._against.addItem(title_of_setting(name), name)
        for pair in combinations(plan.vary, 2):
            self._against.addItem(f"Heatmap: {' and '.join(pair).replace('_', ' ')}", " ".join(pair))
        self._against.setCurrentIndex(max(self._against.findData(before), 0))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def _arrange(self) -> None:
        """Where the card is narrow, the lists go on a line of their own and the table's title is left out."""
        against = self.views.choice == "Sensitivity" and self._against.count() > 0
        self._against.setVisible(against)
        boxes = [self._against, self.measure] if against else [self.measure]
        room = self.width() - 46 - self.views.sizeHint().width() - self.options.sizeHint().width()
        line = self._controls if room >= theme.scaled(150) * len(boxes) else self._second_line
        for box in (self._against, self.measure):
            box.setMaximumWidth(theme.scaled(220) if line is self._controls else self.width())
            if line.indexOf(box) < 0:
                (self._second_line if line is self._controls else self._controls).removeWidget(box)
                line.addWidget(box, 100)
        buttons = sum(opener.sizeHint().width() for opener in self._openers)
        two_lines = 0.6 * self._title.fontMetrics().horizontalAdvance(self._title.text())
        self._title.setVisible(self.width() - buttons - 40 >= max(theme.scaled(125), two_lines))

    def show_notice(self, text: str, look: str = "notice") -> None:
        self.notice.setText(text)
        restyle(self.notice, look)
        self.notice.setVisible(bool(text))

    def show_digest(self, digest: Digest | None) -> None:
        if digest is not self.digest:
            self.digest = digest
            self.table.show_digest(digest)
            self._redraw()

    def _redraw(self) -> None:
        digest, view, arm = self.digest, self.views.choice, self.table.arm
        drawn = [part.query.panel.view for part in digest.panels] if digest and view == "Figure" else [view.lower()]
        self.table.set_keyed("curves" in drawn)
        self._title.setText(digest.summary.title if digest else "Summary")
        self._arrange()
        for opener in self._openers:
            opener.setEnabled(digest is not None and bool(np.isfinite(self._candidates).any()))
        if digest is None or not digest.done or (view == "Sensitivity" and not digest.sensitivity):
            self._hint.setText(_BEGIN if digest is None else _NO_SWEEP if digest.done else "No run has finished yet.")
            self._stack.setCurrentWidget(self._hint)
        elif view == "Figure":
            if digest.panels:
                self._stack.setCurrentWidget(self._scrolled)
                self.figure.show_digest(digest, arm)
        else:
            digest = digest.seen_as(view.lower())
            views: tuple[ResultView, ...] = self.lines, self.heat, self.policies, self.values
            shown = next(each for each in views if type(each) is kind_for(digest))
            self._stack.setCurrentWidget(shown)
            shown.show_digest(digest, arm)

    def _panel_on_show(self) -> Panel | None:
        if (view := self.views.choice) == "Sensitivity":
            return self.panel._replace(view="sensitivity", log_x=self.lines.logarithmic.get("".join(self.against)))
        return None if view == "Figure" else self.panel._replace(view=view.lower())

    def _choose_options(self, options: dict[str, Any]) -> None:
        self._panel = self._panel._replace(**options)
        self.asked.emit()

    @property
    def _candidates(self) -> Floats:
        """(arms, runs): the scores of the chosen arm, or of all. The others' are NaN."""
        assert self.digest is not None
        scores = np.array(self.digest.scores)
        if self.table.arm >= 0:
            scores[np.arange(len(scores)) != self.table.arm] = np.nan
        return scores

    def _opener(self, which: str, pick: Callable[[Floats], np.intp]) -> QPushButton:
        def open_run() -> None:
            scores = self._candidates
            self.run_wanted.emit(*divmod(int(pick(scores)), scores.shape[1]))

        tip = f"Open the run with the {which.lower()} score in the debugger. Select a learner to search only its runs."
        return button(f"Open {which} Run", tip, open_run)
