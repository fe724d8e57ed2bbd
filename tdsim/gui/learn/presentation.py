"""Learn for a projector: the worlds, one plot, the worked update or the notes, and a slim transport."""

import time
from dataclasses import replace

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy

from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.learn.inspector.step import StepPanel
from tdsim.gui.learn.learner_grid import LearnerGrid
from tdsim.gui.learn.page import LearnPage
from tdsim.gui.learn.practice.view import PracticeView
from tdsim.gui.learn.timeline import Scrubber
from tdsim.gui.learn.transport import Transport, button_of
from tdsim.gui.panels.notes import Notes
from tdsim.gui.views.charts.run_plot import RunPlot
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.actions import action
from tdsim.gui.widgets.basic import GAP, Card, IconButton, button, column, label, row
from tdsim.lab.playback.commands import Seek
from tdsim.lab.playback.labels import worded

_SIDES = ("plot", "update", "worlds")
_SHORTEST_TIMELINE = 280  # pixels. The colour bar gives way first
_TO_SIDE = {"plot": "Show Plot", "update": "Show Update", "worlds": "Only Worlds"}


class Presentation(QFrame):
    """It shows the layer and the first plot that Learn does."""

    turned = Signal(int)  # by so many slides
    left = Signal()

    def __init__(self, document: Document, link: RunLink, transport: Transport, learn: LearnPage) -> None:
        super().__init__()
        self.setObjectName("presentation")
        self._document, self._link, self._transport, self._learn = document, link, transport, learn
        self.side = "plot"
        self._plot_gave_way = False  # to the update, until the next run
        self.title, self.facts, self.page_number = label(look="headline"), label(look="muted"), label(look="muted")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.problem = label(look="problem", wrap=True)
        self.message = ""  # about a slide that could not be opened
        self.grid = LearnerGrid(document, link, learn.world_card.grid.choice, presenting=True)
        self.practice = PracticeView(learn.practice, link, self.grid.choice)
        self.practice.hide()
        self.plot = RunPlot(learn.plots[0].measure)
        self.step, self._step_card = StepPanel(brief=True), Card()
        self.step.keep_fitting()
        self._whose = label(look="title", wrap=True)
        self._whose.setContentsMargins(12, 8, 12, 0)
        self._step_card.setLayout(column(self._whose, self.step, spacing=0))
        self.notes, self._notes_card = Notes(document), Card()
        self.notes.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # after a click, the arrow keys still drive
        self._notes_card.setLayout(column(self.notes))
        self._notes_button = button("Notes", "Show or hide the notes. (N) Show an answer. (A)", self._toggle_notes)
        self.scrubber, self._bar = Scrubber(), ColourBar()
        self._side_button = button("", "Show a plot, the worked update, or only the worlds. (U)", self._next_side)
        self._menu = QMenu(self)
        self._more = IconButton("dots-horizontal", "More", "Show the other commands and their keys.", self._show_menu)
        self._lay_out()
        self._add_keys()
        self.scrubber.sought.connect(lambda step: link.send(Seek(step)))
        self.step.pointed.connect(self.grid.bring_on_show)
        self.grid.driven.connect(lambda: learn.practice.expect_step(driven=True))
        self.plot.sought.connect(link.send)
        self.plot.chosen.connect(lambda: learn.plots[0].choose(self.plot.measure))
        for signal in (link.reported, theme.signals.changed, learn.world_card.changed):
            signal.connect(self.refresh)
        document.opened.connect(self._start_over)
        link.playing_changed.connect(self._make_way_for_run)
        transport.step.triggered.connect(self._make_way_for_step)
        self.grid.driven.connect(self._make_way_for_update)

    def showEvent(self, _: QShowEvent) -> None:
        self._start_over()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        began, link = time.perf_counter(), self._link
        self.title.setText(self._document.name[:200])
        self.facts.setText("     ".join(self._facts()))
        self.problem.setText(self.message or link.problem)
        self.problem.setVisible(bool(self.problem.text()))
        practising = self._learn.practice.is_on_show
        if practising:
            self._notes_card.hide()
        side = "practice" if practising else "notes" if self._notes_card.isVisible() else self.side
        self.plot.setVisible(side == "plot")
        self._step_card.setVisible(side == "update")
        self._notes_button.setVisible(bool(self._document.experiment.notes) and not practising)
        if practising == self.practice.isHidden():
            for part in (self.grid, self._bar, self._side_button):
                part.setVisible(not practising)
            self.practice.setVisible(practising)
            (self.practice if practising else self.grid).setFocus()
        self.scrubber.show_run(link.snapshot)
        if practising:
            return
        self._side_button.setText(_TO_SIDE[self._following_side])
        self.grid.shows_selection = side == "update"
        display = self._learn.world_card.display
        options = replace(display.options, cells_are_named=side == "update")
        cost = self.grid.refresh(display._replace(options=options), self._transport.speed)
        if side == "plot":
            self.plot.show_runs(link.learners, self._document.workspace.selected)
        elif side == "update":
            self._whose.setText(link.learners[self._document.workspace.selected].label)
            self.step.show_run(link.snapshot, link.analysis, "")
        self._bar.setVisible(bool((overlay := self.grid.overlay) and overlay.palette))
        if overlay and overlay.palette:
            self._bar.show_overlay(overlay)
        link.rest_after(cost + time.perf_counter() - began, self._transport.speed)

    def _facts(self) -> list[str]:
        """How far it has come, and the settings that all learners share."""
        snapshot, here = self._link.snapshot, self._document.workspace.experiment_here
        steps, episodes = (snapshot.steps, snapshot.episodes) if snapshot else (0, 0)
        count = f"Episode {episodes:,}" if episodes and self.side != "update" else f"Step {steps:,}"
        learners = [learner.timeline.latest for learner in self._document.workspace.learners]
        shared = [
            worded(name, here.settings[name])
            for name in ("alpha", "epsilon")
            if name in here.settings and len({each.settings.get(name) for each in learners}) == 1
        ]
        return [
            count if here.abilities.acts else f"Sweep {steps:,}",
            *shared,
            worded("discount", here.world_in_force.discount),
        ]

    def _start_over(self) -> None:
        if self._document.switching and self.notes.asks and self._learn.practice.toggle.isChecked():
            self._learn.practice.toggle.trigger()  # the new slide's own question comes first
        self._bring_back_plot()
        self.side = self._document.experiment.view.get("presenting", self.side)
        self.plot.choose(self._learn.plots[0].measure)
        self._show_notes(self.notes.asks)
        self.grid.fit()
        (self.grid if self.practice.isHidden() else self.practice).setFocus()

    @property
    def _following_side(self) -> str:
        """The notes cover a side, so that one follows them."""
        return self.side if self._notes_card.isVisible() else _SIDES[(_SIDES.index(self.side) + 1) % len(_SIDES)]

    def _next_side(self) -> None:
        self.side, self._plot_gave_way = self._following_side, False
        self._show_notes(False)

    def _show_notes(self, shown: bool) -> None:
        self._notes_card.setVisible(shown and bool(self._document.experiment.notes))
        self.refresh()

    def _toggle_notes(self) -> None:
        self._show_notes(not self._notes_card.isVisible())

    def _show_answer(self) -> None:
        were_hidden = not self._notes_card.isVisible()
        self._show_notes(True)
        if self._notes_card.isVisible() and (self.notes.asks or not were_hidden):
            self.notes.show_next_answer()

    def _make_way_for_run(self) -> None:
        """The question has been asked, and now the class watches the plot."""
        if self._link.playing and self.isVisible():
            self._bring_back_plot()
            self._show_notes(False)

    def _make_way_for_step(self) -> None:
        """Before the first episode has stopped, the plot is empty."""
        if (snapshot := self._link.snapshot) and not snapshot.curves.total.size:
            self._make_way_for_update()

    def _make_way_for_update(self) -> None:
        if self.isVisible() and self.side == "plot":
            self.side, self._plot_gave_way = "update", True

    def _bring_back_plot(self) -> None:
        if self._plot_gave_way:
            self.side, self._plot_gave_way = "plot", False

    def _next_layer(self) -> None:
        layers = self._learn.world_card.layers
        layers.choose("V" if layers.choice == "Q" else "Q")

    def _add_keys(self) -> None:
        """The menu bar is hidden, and its shortcuts with it."""
        transport, path = self._transport, self._learn.world_card.toggles["path"]
        keys = [
            action(self, "next_slide", "Next Slide", lambda: self.turned.emit(1), "PgDown"),
            action(self, "previous_slide", "Previous Slide", lambda: self.turned.emit(-1), "PgUp"),
            action(self, "next_side", "Plot, Update or Only Worlds", self._next_side, "U"),
            action(self, "toggle_notes", "Notes", self._toggle_notes, "N"),
            action(self, "show_answer", "Show an Answer", self._show_answer, "A"),
            action(self, "next_layer", "Q or V", self._next_layer, "V"),
            action(self, "toggle_path", "Greedy Path", path.toggle, "P"),
            *(self._learn.learners.next, transport.back, transport.reset, transport.faster, transport.slower),
            self._learn.practice.toggle,
            action(self, "leave_presentation", "Stop Presenting", self.left.emit, "Esc"),
        ]
        self.addActions([*keys, transport.run, transport.step, transport.episode])
        self._menu.addActions(keys)

    def _show_menu(self) -> None:
        corner = self._more.mapToGlobal(self._more.rect().bottomRight())
        self._menu.popup(corner - QPoint(self._menu.sizeHint().width(), 0))

    def _lay_out(self) -> None:
        self._notes_button.setStyleSheet("padding: 1px 10px")
        top = row(self.title, self.facts, row(self._notes_button, self._more), spacing=2 * GAP)
        top.setStretch(0, 1)
        middle = row(self.grid, self.plot, self._step_card, self._notes_card, self.practice, spacing=GAP)
        for place, share in enumerate((61, 39, 39, 39, 100)):
            middle.setStretch(place, share)
        for side in (self.plot, self._step_card, self._notes_card):
            side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        moves = [button_of(each) for each in (self._transport.step, self._transport.episode)]
        for move in moves:
            move.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        back = IconButton(
            "chevron-left", "Previous", "Go to the previous slide. (Page Up)", lambda: self.turned.emit(-1)
        )
        on = IconButton("chevron-right", "Next", "Go to the next slide. (Page Down)", lambda: self.turned.emit(1))
        leave = button("Esc", "Stop presenting.", self.left.emit)
        for plain in (leave, self._side_button):
            plain.setProperty("look", "quiet")
        controls = button_of(self._transport.run, primary=True), *moves, self.scrubber, self._bar, self._side_button
        bottom = row(*controls, back, self.page_number, on, leave, spacing=6)
        bottom.setStretchFactor(self.scrubber, 1)
        self.scrubber.setMinimumWidth(_SHORTEST_TIMELINE)
        layout = column(top, self.problem, middle, bottom, spacing=GAP)
        layout.setStretch(2, 1)
        layout.setContentsMargins(16, 10, 16, 10)
        self.setLayout(layout)
