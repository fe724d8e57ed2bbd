"""Lays out the Compare mode, and runs its plan."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QToolButton

from tdsim.engine.loop import NO_LIMIT
from tdsim.errors import TdsimError
from tdsim.gui import theme
from tdsim.gui.actions import action
from tdsim.gui.compare.runner import Question, Runner
from tdsim.gui.learn.algorithm import AlgorithmPanel
from tdsim.gui.learn.status import StatusLine
from tdsim.gui.notes import Notes
from tdsim.gui.page import LEFT, RIGHT, Offer, Page
from tdsim.gui.widgets import GAP, Card, Segmented, by_keyboard, column, describe, holder, label, row
from tdsim.lab import recipes, tidy
from tdsim.lab.comparing.table import Plan
from tdsim.lab.experiment import Experiment

if TYPE_CHECKING:
    from tdsim.gui.window import MainWindow

_TICK_MS = 50
_OPEN_ONE = "Click a dot in the table to open that run in the debugger."
_STALE = "The plan, the settings or the world have changed since these runs. Press Run."


class ComparePage(Page):
    """Its panels are made when it is first entered, which keeps them out of the launch."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__()
        self._window, self._document = window, window.document
        self.runner: Runner | None = None
        self._running = False
        self.run = action(
            self, "compare_run", "Run", self._toggle, tip="Run every arm with every seed, or cancel. (Space)"
        )
        self.run.setEnabled(False)
        run = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        run.setDefaultAction(self.run)
        run.setProperty("look", "primary")
        run.setFixedWidth(112)
        by_keyboard(run)
        self.progress, self.state = QProgressBar(maximum=1000, textVisible=False), label(look="muted")
        self.progress.setFixedWidth(200)
        self.state.setFixedWidth(230)
        describe(self.progress, "Progress", "The share of the runs that have finished.")
        self.bar = holder(row(None, run, self.progress, self.state, None, spacing=14))
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._refresh)

    @property
    def settled(self) -> bool:
        return not self._timer.isActive()

    @property
    def _status(self) -> StatusLine:
        status = self._window.statusBar()
        assert isinstance(status, StatusLine)
        return status

    def enter(self) -> None:
        if self.layout() is None:
            self._lay_out()
        self.run.setEnabled(True)
        self._window.transport.stand_in = self.run.trigger
        self.results.table.setFocus()
        self._refresh()

    def leave(self) -> None:
        self._window.transport.stand_in = None
        self.run.setEnabled(False)
        self._status.show_instead("")

    def shut_down(self) -> None:
        self._timer.stop()
        if self.runner:
            self.runner.close(0.3)

    def offer(self) -> Offer:
        from tdsim.gui.compare.figures import figures_of

        document, digest = self._document, self.results.digest
        experiment, plan = (
            (self.runner.experiment, self.runner.plan) if self.runner else (document.experiment, self.plan.plan)
        )
        source = document.preset or str(document.path or "")
        written = (
            partial(write, experiment, plan, source)
            for write in (recipes.comparison_as_python, recipes.comparison_as_command)
        )
        if digest is None or not digest.done:
            return Offer({}, {}, *written)
        figures = figures_of(digest, document.name, self.results.table.arm)
        shown = {title: make for title, make in figures.items() if title == self.results.views.choice}
        writers = {"Every Run": tidy.comparison_csv, "Curves": tidy.curves_csv, "Summary": tidy.summary_csv}
        return Offer(
            shown | figures, {title: partial(write, digest.result) for title, write in writers.items()}, *written
        )

    def _lay_out(self) -> None:
        from tdsim.gui.compare.plan import PlanPanel
        from tdsim.gui.compare.results import Results

        document = self._document
        self.algorithm = AlgorithmPanel(document, self._window.link, of_run=False)
        self.plan, self.results, side = PlanPanel(document), Results(), Card()
        self.tabs = Segmented({"Plan": "What to compare.", "Notes": "What this experiment is about."})
        pages = QStackedWidget()
        pages.addWidget(self.plan)
        pages.addWidget(Notes(document))
        self.tabs.chosen.connect(lambda name: pages.setCurrentIndex(name == "Notes"))
        top = row(self.tabs)
        top.setContentsMargins(10, 10, 10, 0)
        side.setLayout(column(top, pages, spacing=0))
        self.algorithm.setFixedWidth(LEFT)
        side.setFixedWidth(RIGHT)
        self.setFocusProxy(self.results.table)
        self.setLayout(row(self.algorithm, self.results, side, spacing=GAP))
        self.results.asked.connect(self._choose_measure)
        self.results.run_wanted.connect(self._open_run)
        document.changed.connect(self._ask)
        document.opened.connect(self._start_over)
        theme.signals.changed.connect(self._restyle)
        self._start_over()
        self._restyle()

    @property
    def _question(self) -> Question:
        return Question(self.results.measure.currentData(), self.plan.plan.over, self.results.against)

    def _start_over(self) -> None:
        self._drop_runner()
        self.results.measure.setCurrentIndex(self.results.measure.findData(self.plan.plan.measures[0]))
        self.results.offer_for(self.plan.plan)
        self._refresh()

    def _drop_runner(self) -> None:
        if self.runner:
            self.runner.close()
        self.runner = None

    def _toggle(self) -> None:
        if self.runner and self.runner.running:
            self.runner.cancel()
        elif self.plan.commit():
            self._drop_runner()
            self.results.offer_for(self.plan.plan)
            self.runner = Runner(self._document.experiment, self.plan.plan, self._question)
            self._ask()
        else:
            self.tabs.choose("Plan")

    def _choose_measure(self) -> None:
        """One that the runs did not take is added to the plan, and they are made again."""
        measure, plan = self.results.measure.currentData(), self.plan.plan
        if measure not in ("return", "length", *plan.measures):
            self.plan.edit("Add a measure", measures=[*plan.measures, measure])
        if self.runner and measure not in ("return", "length", *self.runner.plan.measures):
            self._drop_runner()
            self._toggle()
        self._ask()

    def _ask(self) -> None:
        if self.runner:
            self.runner.ask(self._question)
            self._timer.start()
        self._refresh()

    def _refresh(self) -> None:
        runner, results = self.runner, self.results
        if runner is None or runner.idle:
            self._timer.stop()
        running, study = bool(runner and runner.running), runner and runner.study
        if running != self._running:
            self._running = running
            self._restyle()
        results.show_digest(runner.digest if runner else None)
        self.progress.setValue(1000 * study.done // study.total if study else 0)
        done = f"{study.done:,} of {study.total:,} runs" if study else ""
        self.state.setText("Getting the fast loop ready…" if study and study.compiling else done)
        if self.run.isEnabled():  # it is on show
            self._status.show_instead(_OPEN_ONE if results.digest and results.digest.done else "No runs yet")
        now = _essence(self._document.experiment, self.plan.plan)
        if runner and _essence(runner.experiment, runner.plan) != now and isinstance(runner.error, TdsimError | None):
            results.show_notice(_STALE if runner.study else "")
        elif runner and runner.error:
            results.show_notice(str(runner.error), "problem")
            if not isinstance(runner.error, TdsimError):
                self._window.failures.report(runner.error)
        else:
            results.show_notice(study.result.problems[0] if study and study.result.problems else "", "problem")

    def _restyle(self) -> None:
        self.run.setText("Cancel" if self._running else "Run")
        self.run.setIcon(theme.icon("stop" if self._running else "play", "white"))

    def _open_run(self, place: int, run: int) -> None:
        """In a window of its own, so that the comparison and any work here stay as they are."""
        assert self.results.digest is not None
        arm = self.results.digest.result.arms[place]
        experiment = replace(arm.experiment_of(run), title=f"{arm.label}, seed {arm.seeds[run]}", comparison={})
        other = self._window.open_another(experiment)
        other.modes.choose("Learn")
        other.link.ask("go_on_to", *((arm.task.steps, NO_LIMIT) if arm.task.steps else (NO_LIMIT, arm.task.length)))


def _essence(experiment: Experiment, plan: Plan) -> object:
    """All that the runs depend on."""
    return experiment.world, dict(experiment.adjustable), plan.seeds, plan.steps, plan.arms, plan.vary
