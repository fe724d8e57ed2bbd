"""The middle of the Compare mode: a view of the results, and their table."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QSplitter, QStackedWidget

from tdsim.gui.compare.heat import ScoreHeatmap
from tdsim.gui.compare.lines import LinePlot
from tdsim.gui.compare.plan import title_of_setting
from tdsim.gui.compare.policies import Policies
from tdsim.gui.compare.runner import Digest
from tdsim.gui.compare.table import SummaryTable
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import GAP, Card, Segmented, button, column, describe, label, restyle, row
from tdsim.gui.widgets.fields import combo_box
from tdsim.lab.experiment.measures import MEASURES
from tdsim.lab.experiment.plan import Plan
from tdsim.worlds.mdp import Floats

_VIEWS = {
    "Curves": "Each arm's mean over the seeds, with its 95% band.",
    "Sensitivity": "The score against a setting that is swept.",
    "Policies": "The policy that most runs of each arm ended with.",
}
_NO_SWEEP = "Sweep a setting on the right, and press Run."
_BEGIN = "One run proves nothing. Press Run to try the plan on the right with many seeds."


class ResultsPanel(QSplitter):
    asked = Signal()  # for another measure or sensitivity
    run_wanted = Signal(int, int)

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=GAP, childrenCollapsible=False)
        self.digest: Digest | None = None
        self.views = Segmented(_VIEWS)
        self.measure, self._against = combo_box(), combo_box()
        for name, measure in MEASURES.items():
            self.measure.addItem(measure.title, name)
        for box, name, tip in (
            (self.measure, "measure", "What the runs are judged by."),
            (self._against, "against", "The setting along the bottom, or two for a heatmap."),
        ):
            box.setObjectName(name)
            box.setFixedWidth(220)
            describe(box, name.capitalize(), tip)
            box.activated.connect(self.asked)
        self.notice, self._hint = label(wrap=True), label(look="muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.lines, self.heat, self.policies, self.table = LinePlot(), ScoreHeatmap(), Policies(), SummaryTable()
        self._stack = QStackedWidget()
        for view in (self._hint, self.lines, self.heat, self.policies):
            self._stack.addWidget(view)
        self._title = label("Summary", "title")
        self._openers = [self._opener("Lowest", np.nanargmin), self._opener("Highest", np.nanargmax)]
        above = column(row(self.views, None, self._against, self.measure), self.notice, self._stack)
        for layout in (above, column(row(self._title, None, *self._openers), self.table, spacing=4)):
            layout.setContentsMargins(12, 10, 12, 8)
            card = Card()
            card.setLayout(layout)
            self.addWidget(card)
        above.setStretch(2, 1)
        self.setSizes([6900, 3100])
        self.table.run_clicked.connect(self.run_wanted)
        for signal in (self.views.chosen, self.table.chosen, theme.signals.changed):
            signal.connect(self._redraw)
        self.show_notice("")
        self._redraw()

    @property
    def against(self) -> tuple[str, ...]:
        return tuple((self._against.currentData() or "").split())

    def offer_for(self, plan: Plan) -> None:
        """The sensitivity plots that its sweeps allow."""
        before = self._against.currentData()
        self._against.clear()
        for name in reversed(plan.vary):
            self._against.addItem(title_of_setting(name), name)
        for pair in combinations(plan.vary, 2):
            self._against.addItem(f"Heatmap: {' and '.join(pair).replace('_', ' ')}", " ".join(pair))
        self._against.setCurrentIndex(max(self._against.findData(before), 0))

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
        self._against.setVisible(view == "Sensitivity" and self._against.count() > 0)
        self.table.set_keyed(view == "Curves")
        self._title.setText(digest.summary.title if digest else "Summary")
        for opener in self._openers:
            opener.setEnabled(digest is not None and bool(np.isfinite(self._candidates).any()))
        if digest is None or not digest.done or (view == "Sensitivity" and not digest.sensitivity):
            self._hint.setText(_BEGIN if digest is None else _NO_SWEEP if digest.done else "No run has finished yet.")
            self._stack.setCurrentWidget(self._hint)
        elif view == "Policies":
            self.policies.show_digest(digest, arm)
            self._stack.setCurrentWidget(self.policies)
        elif view == "Sensitivity" and len(digest.query.against) == 2:
            self.heat.show_digest(digest)
            self._stack.setCurrentWidget(self.heat)
        else:
            self._stack.setCurrentWidget(self.lines)
            self.lines.show_digest(digest, view == "Sensitivity", arm)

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

        tip = f"In the debugger: the run with the {which.lower()} score, of the chosen arm or else of all."
        return button(f"Open {which} Run", tip, open_run)
