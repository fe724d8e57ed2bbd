"""Lays out the Learn mode, and passes the run's reports to its panels."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.export.of_run import world_figure
from tdsim.gui.learn.changes import ChangeCommands
from tdsim.gui.learn.inspector.side import SidePanel
from tdsim.gui.learn.learners import LearnerCommands
from tdsim.gui.learn.practice.session import PracticeSession
from tdsim.gui.learn.practice.view import PracticeView
from tdsim.gui.learn.timeline import TimelineBar
from tdsim.gui.learn.transport import Transport
from tdsim.gui.learn.user_agent.panel import AgentPanel
from tdsim.gui.learn.world_card import WorldCard
from tdsim.gui.page import Offer, Page, Panels
from tdsim.gui.panels.method import MethodPanel
from tdsim.gui.views.charts.run_plot import RunPlot, usual_measures
from tdsim.gui.views.grid.view import GridView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.actions import action
from tdsim.gui.widgets.basic import GAP, column, holder, row
from tdsim.gui.widgets.splitter import FoldingSplitter
from tdsim.lab.experiment.view import LAYER_KEYS
from tdsim.lab.playback.commands import BackToHit, Cancel, EpisodeBack
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.breakpoints import Breakpoint
from tdsim.lab.settings.declarations import SETTINGS
from tdsim.worlds.grid import Grid
from tdsim.worlds.world import same_layout


class LearnPage(Page):
    rule_wanted = Signal(str)  # one of the world's, which Design has

    def __init__(self, document: Document, link: RunLink, transport: Transport) -> None:
        super().__init__()
        self._document, self._link, self._transport = document, link, transport
        self._turn = 0
        self._focused: Snapshot | None = None  # the table just after one of the last step's updates
        self._kind: object = None
        self._hit: object = None
        self.practice = PracticeSession(self, document, link, transport)
        self.practice_view: PracticeView | None = None  # it is made when it is first needed
        self.learners = LearnerCommands(self, document, link, transport.show_run)
        self.method_panel, self.side = MethodPanel(document.change), SidePanel(document, link)
        self.world_card, self.timeline = WorldCard(document, link, self.learners.add), TimelineBar(link)
        self.learners.action_values_wanted.connect(lambda: self.world_card.layers.choose("Q"))
        self.plots = [RunPlot(measure) for measure in usual_measures(document.experiment.world)]
        self.agent_panel = AgentPanel(document, link)
        self.changes = ChangeCommands(self, document, link, transport.show_run)
        self._lay_out()
        episode_back, hit_back = partial(transport.send, EpisodeBack()), partial(transport.send, BackToHit())
        self.commands = {
            **self.agent_panel.commands,
            **self.learners.commands,
            "View": [action(self, "keep_view", "Store This Vie&w in the Experiment", self._keep_view)],
            "Run": [
                *(transport.run, transport.step, transport.episode, transport.reset, None, transport.back),
                action(self, "episode_back", "Episode Back", episode_back, "Shift+E", "Shift+F8"),
                action(self, "hit_back", "Back to the Previous Hit", hit_back, "Shift+F5"),
                action(self, "latest", "Latest Step", self.timeline.seek_latest, "Ctrl+End"),
                *(None, transport.faster, transport.slower),
                *(None, self.practice.toggle),
                *(None, *self.changes.actions),
            ],
        }
        self.keys = {"Drive the agent": "Arrows or digits", "Move over the grid, pick a cell": "Shift+Arrows, Enter"}
        grid = self.world_card.grid
        grid.picked.connect(self._pick)
        grid.driven.connect(self._explain_drive)
        grid.driven.connect(partial(self.practice.expect_step, driven=True))
        grid.drawn.connect(self._draw_policy)
        grid.menu_wanted.connect(self._offer_menu)
        for plot in self.plots:
            plot.sought.connect(link.send)
            plot.chosen.connect(self._want_measures)
        self.side.step.focused.connect(self._focus_on)
        for panel in (self.side.step, self.side.why):
            panel.pointed.connect(grid.bring_on_show)
        self.side.why.setting_wanted.connect(self._point_at)
        transport.stepped.connect(self._explain)
        changes = self.world_card.changed, self.side.tabs.chosen, self.side.why.changed, link.breakpoints_changed
        for signal in (link.reported, theme.signals.changed, document.predicted, *changes):
            signal.connect(self._refresh)
        document.opened.connect(self._start_over)
        document.changed.connect(self._suit_method)
        self._start_over()

    @property
    def grid_view(self) -> GridView | None:
        return next(iter((self._practice_on_show or self.world_card).world_view.canvases), None)

    @property
    def _practice_on_show(self) -> PracticeView | None:
        return self.practice_view if self.practice.is_on_show else None

    def offer(self) -> Offer | None:
        """In Practice, a picture must not give the answer away either."""
        scene = self._practice_on_show.world_view.shown if self._practice_on_show else None
        return Offer({"The world": partial(world_figure, self._document.name, scene)}) if scene else None

    @property
    def snapshot(self) -> Snapshot | None:
        """The one on show."""
        snapshot, focused = self._link.snapshot, self._focused
        same = (
            focused
            and snapshot
            and focused.last_step is snapshot.last_step
            and focused.interventions == snapshot.interventions
        )
        return focused if same else snapshot

    def showEvent(self, _: QShowEvent) -> None:
        self.enter()

    def enter(self) -> None:
        self._refresh()
        (self._practice_on_show or self.world_card.world_view).setFocus()

    def shut_down(self) -> None:
        self.agent_panel.shut_down()
        self.side.why.cures.close()
        self.changes.shut_down()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(event.key() == Qt.Key.Key_Escape)
        if event.isAccepted() and (self._link.status.busy or self._link.job):
            self._link.send(Cancel())
        elif event.isAccepted():
            self._pick(None)

    def _lay_out(self) -> None:
        for plot in self.plots:
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        above = column(self.world_card, self.agent_panel, self.timeline, spacing=GAP // 2)
        above.setStretch(0, 1)
        parts: list[QWidget] = [holder(above), holder(row(*self.plots, spacing=GAP))]
        self.splitter = FoldingSplitter("learn_plots", Qt.Orientation.Vertical, parts, main=0)
        self.setFocusProxy(self.world_card.grid)
        self._centre = column(self.splitter)
        self.setLayout(row(Panels("learn", self.method_panel, holder(self._centre), self.side)))

    def _make_room_for_practice(self) -> None:
        """It takes the place of the worlds, the timeline, the plots and the inspector, which could all give answers."""
        if (practising := self.practice.is_on_show) == self.splitter.isHidden():
            return
        if self.practice_view is None:
            self.practice_view = PracticeView(self.practice, self._link, self.world_card.grid.choice)
            self._centre.addWidget(self.practice_view)
        for part in (self.splitter, self.side):
            part.setVisible(not practising)
        self.practice_view.setVisible(practising)
        self.setFocusProxy(self._practice_on_show or self.world_card.grid)
        if self.isVisible():
            self.setFocus()

    def _start_over(self) -> None:
        view = self._document.experiment.view
        measures = view.get("plots") or usual_measures(self._document.experiment.world)
        for place, plot in enumerate(self.plots):
            plot.choose(measures[min(place, len(measures) - 1)])
            plot.setVisible(place < len(measures))
        self._kind = None
        self._suit_method()
        self.world_card.show_view(view)
        self._transport.lend_speed(view.get("speed"))
        self._refresh()
        self.world_card.grid.fit()

    def _keep_view(self) -> None:
        speed, plots = self._transport.speed, [plot.measure for plot in self.plots if not plot.isHidden()]
        view = self.world_card.view | {"speed": 0 if speed == math.inf else int(speed), "plots": plots}
        kept = {name: value for name, value in self._document.experiment.view.items() if name not in LAYER_KEYS}
        self._document.edit(lambda experiment: replace(experiment, view=kept | view), "Keep the view")

    def _suit_method(self) -> None:
        """Turn to the layer of the table that is learned, or to the policy when one is about to be drawn."""
        experiment = self._document.timeline.latest
        kind = "v" if experiment.learns_v else "q", experiment.settings.get("policy") == "drawn"
        if self._kind and len(self._document.timelines) > 1 and not kind[1]:  # learners side by side share a layer
            return
        if kind != self._kind and not (kind[1] and self.world_card.layers.choice == "Policy"):
            self.world_card.layers.choose(
                "Policy" if kind[1] and not experiment.world_in_force.policy else kind[0].upper()
            )
        self._kind = kind

    def _refresh(self) -> None:
        self.method_panel.show_settings(self._document.workspace.experiment_here)
        examination = self._link.snapshot and self._link.snapshot.examination
        self.method_panel.show_identity(examination.sentence if examination else "")
        gives_away = self.side.notes.asks  # the verdict may be the answer to their question
        self.method_panel.show_verdict(self._link.analysis.verdict, bool(self._link.status.problem) or gives_away)
        self._make_room_for_practice()
        if not self.isVisible() or self.practice.is_on_show:
            return
        began, link, speed = time.perf_counter(), self._link, self._transport.speed
        if is_new_hit := link.status.hit is not self._hit:
            self._hit = link.status.hit
            if self._hit and self.side.tabs.choice == "Notes":
                self.side.tabs.choose("Step")
        card, snapshot = self.world_card, self.snapshot
        if link.playing and card.layers.choice == "Policy" and snapshot and snapshot.policy is not None:
            card.layers.choose(self._document.timeline.latest.settings.get("table", "q").upper())
        if snapshot:
            card.offer_layers(snapshot)
        details = [partial(plot.show_runs, link.learners, self._document.workspace.selected) for plot in self.plots]
        details.append(partial(self.side.show_run, snapshot))
        self._turn = (self._turn + 1) % len(details)
        for show in details if card.grid.is_readable_at(speed) else [details[self._turn]]:  # all at once would stutter
            show()
        cost = card.grid.refresh(
            *(card.display, speed, snapshot),
            selected=self.side.cell.state,
            flagged=self.side.why.flagged if self.side.tabs.choice == "Why" else (),
            watched=tuple(point.state for point in link.breakpoints if point.state is not None),
        )
        card.show_legend(snapshot)
        if is_new_hit and link.status.hit and link.status.hit.state is not None:
            self.world_card.grid.bring_on_show([link.status.hit.state])
        link.rest_after(cost + time.perf_counter() - began, speed)

    def _want_measures(self) -> None:
        self._link.want(plot.measure for plot in self.plots)

    def _explain(self) -> None:
        if self.side.tabs.choice != "Cell":
            self.side.tabs.choose("Step")

    def _pick(self, state: int | None) -> None:
        self.side.pick(state)
        self._refresh()

    def _explain_drive(self) -> None:
        if self.side.tabs.choice != "Notes":  # which may be saying where to drive
            self._explain()

    def _focus_on(self, index: int) -> None:
        if (snapshot := self._link.snapshot) and snapshot.last_step and index < len(snapshot.last_step.updates):
            self._focused = snapshot.just_after(index)
            self._refresh()
            self.world_card.grid.bring_on_show([snapshot.last_step.updates[index].state])

    def _draw_policy(self, actions: Mapping[int, int | None]) -> None:
        experiment = self._document.timeline.latest
        world, shown = experiment.world, self.world_card.world_view.shown
        if "policy" not in experiment.settings or shown is None or not same_layout(shown.world, world):
            return  # it was drawn on the picture of a run that has just been replaced
        label_of = world.cell_of if isinstance(world, Grid) else world.states.__getitem__
        drawn = {label_of(state): None if taken is None else world.actions[taken] for state, taken in actions.items()}
        self._document.edit_selected(lambda old: old.with_policy(drawn).replace(policy="drawn"), "Draw the policy")

    def _point_at(self, name: str) -> None:
        if name in SETTINGS:
            self.method_panel.point_at(name)
        else:
            self.rule_wanted.emit(name)

    def _offer_menu(self, state: int, taken: int | None, where: QPoint) -> None:
        if (snapshot := self._link.snapshot) is None:
            return
        acts, has_agent = bool(snapshot.mdp.choices[state]), snapshot.experiment.abilities.acts
        points = [Breakpoint("enter", state)] if has_agent else []
        if acts and taken is not None and not snapshot.learns_v:
            points.append(Breakpoint("update", state, taken))
        if acts:
            points += [Breakpoint("update", state), Breakpoint("greedy", state)]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for point in points:
            what = point.describe(snapshot.experiment.world)[:120].replace("&", "&&")
            item = menu.addAction(f"Break on {what[0].lower()}{what[1:]}", partial(self._link.toggle_breakpoint, point))
            item.setCheckable(True)
            item.setChecked(point in self._link.breakpoints)
        if acts and has_agent and snapshot.experiment.abilities.can_be_steered:
            menu.addSeparator()
            menu.addAction("Put the agent here", partial(self._link.move_agent, state))
        menu.popup(where)
