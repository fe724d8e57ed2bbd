"""The main window: lays out the panels and passes the run's reports to them."""

import time

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QWidget

from tdsim.engine.loop import DURATION, RETURN
from tdsim.gui import theme
from tdsim.gui.document import Document
from tdsim.gui.failures import FailureReporter
from tdsim.gui.filing import Filing
from tdsim.gui.link import RunLink
from tdsim.gui.menus import build_menus
from tdsim.gui.panels.algorithm import AlgorithmPanel
from tdsim.gui.panels.brushes import BrushPanel
from tdsim.gui.panels.picker import Picker
from tdsim.gui.panels.rules import RulesPanel
from tdsim.gui.panels.side import SidePanel
from tdsim.gui.panels.stage import Stage
from tdsim.gui.panels.status import StatusLine
from tdsim.gui.panels.transport import Transport
from tdsim.gui.plots import EpisodePlot
from tdsim.gui.widgets import GAP, Segmented, column, holder, row
from tdsim.lab.experiment import Experiment

_LEFT, _RIGHT = 252, 304
_READABLE_SPEED = 10  # steps a second, up to which each update is marked on the grid
_DETAIL_SECONDS = 0.12  # between redrawings of the plots and the explanation while playing


class MainWindow(QMainWindow):
    def __init__(self, experiment: Experiment, source: str | None = None) -> None:
        super().__init__()
        self._preferences = QSettings("tdsim", "tdsim")
        self._apply_theme()
        self._details_at = 0.0
        self.failures = FailureReporter(self)
        self.document = document = Document(experiment, source)
        self.link = RunLink(document)
        self.filing = Filing(self, document)

        self.modes = Segmented({"Design": "Draw the world. (Ctrl+1)", "Learn": "Watch it learn. (Ctrl+2)"})
        self.modes.choose("Learn")
        self.picker, self.transport = Picker(document, self.filing), Transport(self.link)
        self.algorithm, self.side = AlgorithmPanel(document), SidePanel(document)
        self.brushes, self.rules = BrushPanel(document), RulesPanel(document)
        self.stage = Stage(experiment.world)
        self.plots = [EpisodePlot("Return per episode", RETURN), EpisodePlot("Length per episode", DURATION)]
        self._lay_out()
        self.setStatusBar(StatusLine(self.link))
        build_menus(self)

        self.link.reported.connect(self._show_run)
        self.link.failed.connect(self.failures.report)
        self.modes.chosen.connect(self._show_mode)
        self.transport.used.connect(self._learn)
        self.transport.stepped.connect(self._explain)
        self.brushes.changed.connect(self._show_brush)
        self.stage.canvas.painted.connect(document.edit_world)
        for signal in (document.opened, document.changed, document.saved):
            signal.connect(self._show_title)
        document.opened.connect(self._start_over)
        theme.signals.changed.connect(self._show_run)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self._show_title()
        self._show_mode()
        self._start_over()

    @property
    def theme_choice(self) -> str:
        return str(self._preferences.value("theme", "system"))

    def choose_theme(self, choice: str) -> None:
        self._preferences.setValue("theme", choice)
        self._apply_theme()

    def shut_down(self) -> None:
        self.link.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.filing.may_discard())
        if event.isAccepted():
            self.shut_down()

    @property
    def _designing(self) -> bool:
        return self.modes.choice == "Design"

    def _apply_theme(self) -> None:
        theme.apply(self.theme_choice)

    def _lay_out(self) -> None:
        for width, panels in (
            (_LEFT, (self.picker, self.algorithm, self.brushes)),
            (_RIGHT, (self.side, self.rules)),
        ):
            for panel in panels:
                panel.setFixedWidth(width)
        top = row(self.picker, self.modes, self.transport, spacing=GAP)
        top.setStretch(2, 1)
        top.setContentsMargins(GAP, 8, GAP, 8)
        self._plot_row = holder(row(*self.plots, spacing=GAP))
        middle = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP, childrenCollapsible=False)
        middle.addWidget(self.stage)
        middle.addWidget(self._plot_row)
        middle.setSizes([6800, 3200])
        body = row(self.algorithm, self.brushes, middle, self.side, self.rules, spacing=GAP)
        body.setContentsMargins(GAP, GAP, GAP, 2)
        whole = column(holder(top, "top_bar"), body, spacing=0)
        whole.setStretch(1, 1)
        self.setCentralWidget(holder(whole))
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 860)))

    def _start_over(self) -> None:
        document = self.document
        unfinished = any(document.experiment.world.problems()) or not (document.preset or document.path)
        self.modes.choose("Design" if unfinished else "Learn")
        self.stage.canvas.fit()
        self.stage.canvas.setFocus()

    def _learn(self) -> None:
        self.modes.choose("Learn")

    def _explain(self) -> None:
        self.side.tabs.choose("Step")

    def _show_title(self) -> None:
        name = self.document.path.name if self.document.path else self.document.name
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – tdsim")
        self.setWindowModified(self.document.modified)

    def _show_mode(self) -> None:
        designing = self._designing
        if designing:
            self.link.pause()
        self.stage.canvas.setFocus()
        shown: dict[QWidget, bool] = {self.brushes: designing, self.rules: designing}
        shown |= dict.fromkeys((self.algorithm, self.side, self._plot_row), not designing)
        for panel in sorted(shown, key=shown.__getitem__):  # hide first, or the window would grow to fit both
            panel.setVisible(shown[panel])
        self.stage.set_designing(designing)
        self._show_brush()
        self._show_run()

    def _show_brush(self) -> None:
        self.stage.canvas.set_brush(self.brushes.brush if self._designing else None)

    def _show_run(self) -> None:
        began = time.perf_counter()
        status, speed, canvas = self.link.status, self.transport.speed, self.stage.canvas
        snapshot = None if self._designing else status.snapshot
        readable = not self.link.playing or speed <= _READABLE_SPEED
        canvas.glide_seconds = min(0.7 / speed, 0.6) if self.link.playing else 0.25
        world = self.document.experiment.world
        self.stage.show_run(world, snapshot, explain=readable)
        self.stage.show_problem(status.problem or str(next(world.problems(), "")))
        # A costly picture is drawn less often, which leaves the window time to answer.
        self.link.rest = max(0.025, 3 * (canvas.paint_seconds + time.perf_counter() - began))
        if readable or began - self._details_at >= _DETAIL_SECONDS:
            self._details_at = began
            self.side.explanation.show_snapshot(snapshot)
            for plot in self.plots:
                plot.show_curves(status.snapshot.curves if status.snapshot else None)
