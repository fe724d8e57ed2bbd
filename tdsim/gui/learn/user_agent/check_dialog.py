"""An agent beside a built-in method, at the first step where they differ."""

from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from tdsim.gui.learn.user_agent.task import AgentTask
from tdsim.gui.views.overlay import values_overlay
from tdsim.gui.views.scale import Scale, scale_for
from tdsim.gui.views.scene import Entry, Marks, Scene
from tdsim.gui.views.world_view import WorldView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import GAP, Card, button, column, holder, label, restyle, row
from tdsim.gui.widgets.fields import ChoiceField, NumberField, commit_typing
from tdsim.lab.checking.check import CHECKABLE, check_loaded
from tdsim.lab.checking.report import Difference, Report, changes_of
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.user_agent.agent import UserAgent
from tdsim.lab.user_agent.child import SECONDS
from tdsim.lab.user_agent.loading import load_agent
from tdsim.lab.user_agent.printed import Printed

_MOST_ENTRIES = 4


class _Side(Card):
    def __init__(self, theirs: bool) -> None:
        super().__init__()
        self._theirs = theirs
        self.title, self.sums = label(look="title"), label(wrap=True, rich=True)
        self.world_view = WorldView(graph=False)
        layout = column(self.title, self.world_view, self.sums, spacing=6)
        layout.setStretch(1, 1)
        layout.setContentsMargins(12, 10, 12, 10)
        self.setLayout(layout)

    def show_difference(self, title: str, found: Difference, scale: Scale) -> None:
        side, step, colours = int(not self._theirs), found.step, theme.current()
        self.title.setText(title)
        lines = [
            f'{escape(found.name_of(entry))}: <b style="color:{colours.updated}">{changes_of(entry)[side]}</b><br>'
            f'<span style="color:{colours.muted}">{found.workings(entry)[side]}</span>'
            for entry in found.entries[:_MOST_ENTRIES]
        ]
        if len(found.entries) > _MOST_ENTRIES:
            lines.append(f"and {len(found.entries) - _MOST_ENTRIES} more")
        self.sums.setText("<br>".join(lines))
        read = [
            Entry(update.bootstrap_state, action, "ahead")
            for update in (() if self._theirs else found.updates[-1:])
            if update.bootstrap_state is not None
            for action in update.bootstrap_actions
        ]
        marks = Marks(
            entries=(*read, *(Entry(entry.state, entry.action, "updated") for entry in found.entries)),
            selected=step.next_state,
        )
        overlay = values_overlay((found.yours, found.expected)[side], found.experiment.mdp.available)
        self.world_view.show_scene(Scene(found.experiment.world, replace(overlay, given_scale=scale), marks=marks))


class CheckDialog(QDialog):
    """Each check reads the file again. `known` is the agent that was last loaded, and gives the chosen settings."""

    def __init__(self, parent: QWidget, path: Path, known: UserAgent | None, printed: Printed) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Check {path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._path, self._known = path, known
        self.report: Report | None = None
        self._task = AgentTask(self, printed, SECONDS)
        self._task.done.connect(self._show)
        self._task.refused.connect(self._show_refusal)
        self.finished.connect(self._task.close)
        titles = {name: METHODS[name].title for name in CHECKABLE}
        tip = "Choose the built-in method that your agent should match."
        self._method = ChoiceField("check_method", "Compare with", tip, titles)
        self._method.show_value(known.meant if known and known.meant in CHECKABLE else CHECKABLE[0])
        self._n = NumberField("check_n", "Steps n", "The target adds up this many rewards.", 1, 1000, whole=True)
        self._n.show_value(known.settings.get("n", 1) if known and isinstance(known.settings.get("n"), int) else 1)
        for field in (self._method, self._n):
            field.edited.connect(self._start)
        again = button("Check Again", "Read the file again, and check the new version.", self._start)
        again.setDefault(True)
        self.headline, self.move_text = label(look="title", wrap=True), label(wrap=True)
        self.verdict = label(look="box", wrap=True, rich=True)
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.sides = _Side(theirs=True), _Side(theirs=False)
        both = row(*self.sides, spacing=GAP)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        top = row(self._method, self._n, None, again, spacing=20)
        layout = column(top, self.headline, self.verdict, self.move_text, holder(both), spacing=GAP)
        layout.setStretch(4, 1)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.resize(parent.window().size() * 0.84)
        theme.signals.changed.connect(self._restyle)
        self._restyle()
        self._start()

    def _restyle(self) -> None:
        self._method.box.setFixedWidth(theme.scaled(170))
        self._method.setFixedWidth(theme.scaled(274))
        self._n.setFixedWidth(theme.scaled(128))
        if self.report is not None:
            self._show(self.report)

    def _start(self) -> None:
        commit_typing()
        path, method, n = self._path, self._method.box.currentData(), int(self._n.box.value())
        chosen = dict(self._known.chosen) if self._known else {}
        self._n.setVisible(METHODS[method].takes("n"))

        def work() -> Report:
            agent = load_agent(path, apart=True)
            settings = {name: value for name, value in chosen.items() if name in agent.defaults}
            return check_loaded(agent, method, settings | ({"n": n} if METHODS[method].takes("n") else {}))

        self.report = None
        about = "The built-in method learns from the same transitions as your agent."
        self._tell(f"Checking {path.name}…", "", about, "box")
        self._task.start(work)

    def _tell(self, headline: str, title: str, text: str, look: str) -> None:
        self.headline.setText(headline)
        lead = f"<b>{escape(title)}.</b> " if title else ""
        self.verdict.setText(f'<p style="white-space:pre-wrap">{lead}{escape(text)}</p>')
        restyle(self.verdict, look)
        for part in (self.move_text, *self.sides):
            part.hide()

    def _show_refusal(self, message: str) -> None:
        self._tell(f"{self._path.name} could not be checked.", "", message, "problem")

    def _show(self, report: Report) -> None:
        self.report, found = report, report.difference
        if report.mistake is None:
            done = "Your agent makes the same updates, explores, and breaks ties at random."
            self._tell(report.headline, "✓ No difference", done, "good")
        else:
            self._tell(report.headline, report.mistake.title if found else "", report.mistake.text, "problem")
        if found and found.entries:
            self.move_text.setText(found.move)
            values = np.concatenate([table[found.experiment.mdp.available] for table in (found.yours, found.expected)])
            for side, title in zip(self.sides, (report.agent, report.method), strict=True):
                side.show()
                side.show_difference(title, found, scale_for(values, values))
            self.move_text.show()
