"""What a class or a script is, its mistakes, and an update that shows each beside the textbook's."""

from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from tdsim.gui.learn.user_agent.task import AgentTask
from tdsim.gui.views.overlay import Overlay, values_overlay
from tdsim.gui.views.scale import Scale, scale_for
from tdsim.gui.views.scene import Entry, Marks, Scene
from tdsim.gui.views.world_view import WorldView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import GAP, Card, button, column, holder, label, restyle, row
from tdsim.gui.widgets.fields import ChoiceField, NumberField, commit_typing
from tdsim.lab.checking.check import check, check_loaded
from tdsim.lab.checking.identifying import CHECKABLE, title_of
from tdsim.lab.checking.mistakes import Mistake
from tdsim.lab.checking.report import TEXTBOOK, Difference, Report, changes_of
from tdsim.lab.scripts.sources import is_script
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.user_agent.agent import UserAgent
from tdsim.lab.user_agent.child import SECONDS
from tdsim.lab.user_agent.loading import load_agent
from tdsim.lab.user_agent.printed import Printed

_ANY = "any"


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
            f"{escape(found.name_of(entry))}: "
            f'<b style="color:{colours.updated}; white-space:nowrap">{changes_of(entry)[side]}</b><br>'
            f'<span style="color:{colours.muted}">{found.workings(entry)[side]}</span>'
            for entry in found.entries
        ]
        self.sums.setText("<br>".join(lines))
        read = [
            Entry(update.bootstrap_state, action, "ahead")
            for update in (() if self._theirs else found.updates[-1:])
            if update.bootstrap_state is not None
            for action in update.bootstrap_actions
        ]
        updated = [Entry(entry.state, entry.action, "updated") for entry in found.entries]
        table, available = (found.yours, found.expected)[side], found.experiment.mdp.available
        if table.shape[1] > 1:
            known = table != found.initial
            for entry in (*read, *updated):
                known[entry.state, entry.action] = True
            overlay = values_overlay(found.experiment.mdp.as_shown(table), available & known, "initial value")
        else:
            overlay, read = Overlay("V", table[:, 0], found.experiment.mdp.choices > 0), []
            updated = [Entry(entry.state, None, "updated") for entry in found.entries]
        marks = Marks(entries=(*read, *updated), selected=step.next_state)
        self.world_view.show_scene(Scene(found.experiment.world, replace(overlay, given_scale=scale), marks=marks))


class CheckDialog(QDialog):
    """Each check reads the file again. `known` is the agent that was last loaded, and gives the chosen settings.

    `python` and `table` are for a script.
    """

    def __init__(
        self, parent: QWidget, path: Path, known: UserAgent | None, printed: Printed, python: str = "", table: str = ""
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Check {path.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._path, self._known, self._python, self._table = path, known, python, table
        self.report: Report | None = None
        self._printed, self._chosen = printed, 0  # the second is the number of the finding on show
        self._task = AgentTask(self, printed, SECONDS)
        self._task.done.connect(self._show)
        self._task.refused.connect(self._show_refusal)
        self.finished.connect(self._task.close)
        titles = {_ANY: "Any known method"} | {name: title_of(name) for name in CHECKABLE}
        tip = "Choose the method that your code should be."
        self._method = ChoiceField("check_method", "It should be", tip, titles)
        self._method.show_value(known.meant if known and known.meant in CHECKABLE else _ANY)
        self._n = NumberField("check_n", "Steps n", "The target adds up this many rewards.", 1, 1000, whole=True)
        self._n.show_value(known.settings.get("n", 1) if known and isinstance(known.settings.get("n"), int) else 1)
        for field in (self._method, self._n):
            field.edited.connect(self._start)
        again = button("Check Again", "Read the file again, and check the new version.", self._start)
        again.setDefault(True)
        self.headline, self.move_text = label(look="title", wrap=True), label(wrap=True)
        self.summary = label(wrap=True)
        self.verdict = label(look="box", wrap=True, rich=True)
        self.verdict.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)
        self.verdict.linkActivated.connect(self._choose)
        self.sides = _Side(theirs=True), _Side(theirs=False)
        both = row(*self.sides, spacing=GAP)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        top = row(self._method, self._n, None, again, spacing=20)
        layout = column(top, self.headline, self.summary, self.verdict, self.move_text, holder(both), spacing=8)
        layout.setStretch(5, 1)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.resize(parent.window().size() * 0.84)
        theme.signals.changed.connect(self._restyle)
        self._restyle()
        self._start()

    def _restyle(self) -> None:
        self._method.box.setFixedWidth(theme.scaled(200))
        self._method.setFixedWidth(theme.scaled(294))
        self._n.setFixedWidth(theme.scaled(128))
        if self.report is not None:
            self._show(self.report)

    def _start(self) -> None:
        commit_typing()
        path, name, show = self._path, self._method.box.currentData(), self._printed.add
        method, chosen = None if name == _ANY else name, dict(self._known.chosen) if self._known else {}
        n: dict[str, Any] = {"n": int(self._n.box.value())} if method and METHODS[method].takes("n") else {}
        self._n.setVisible(bool(n))

        def work() -> Report:
            if is_script(path):
                return check(path, method, python=self._python, table=self._table, show=show, **n)
            agent = load_agent(path, apart=True)
            settings = {name: value for name, value in chosen.items() if name in agent.defaults}
            return check_loaded(replace(agent, meant=""), method, settings | n)

        self.report, self._chosen = None, 0
        self._tell(
            f"Checking {path.name}…", _paragraph("Each of its updates is compared with the textbook rule."), "box"
        )
        self._task.start(work)

    def _tell(self, headline: str, html: str, look: str, summary: str = "") -> None:
        self.headline.setText(headline)
        self.summary.setText(summary)
        self.summary.setVisible(bool(summary))
        self.verdict.setText(html)
        restyle(self.verdict, look)
        for part in (self.move_text, *self.sides):
            part.hide()

    def _show_refusal(self, message: str) -> None:
        self._tell(f"{self._path.name} could not be checked.", _paragraph(escape(message)), "problem")

    def _choose(self, link: str) -> None:
        self._chosen = int(link)
        if self.report is not None:
            self._show(self.report)

    def _show(self, report: Report) -> None:
        self.report, findings = report, report.mistakes + report.warnings
        lines = [_finding(each, number, number == self._chosen) for number, each in enumerate(findings)]
        html = "".join(lines) or _paragraph("<b>✓ No difference.</b> Every update that was compared is the textbook's.")
        self._tell(report.headline, html, "good" if report.passed else "problem", report.summary)
        if findings and (found := report.differences.get(findings[self._chosen])):
            self.move_text.setText(f"{found.move}\n{found.code}".strip())
            values = np.concatenate([found.yours, found.expected]).ravel()
            values = values[np.isfinite(values)]
            for part in (self.move_text, *self.sides):
                part.show()
            for side, title in zip(self.sides, (report.agent, TEXTBOOK), strict=True):
                side.show_difference(title, found, scale_for(values, values))


def _finding(finding: Mistake, number: int, is_open: bool) -> str:
    """One finding is shown in full. Each of the others is a link that opens it."""
    if finding.kind == "error" and is_open:
        return _paragraph(escape(finding.text))
    title = escape(f"{'Warning' if finding.is_warning else 'Mistake'}: {finding.title}.")
    if is_open:
        return _paragraph(f"<b>{title}</b> {escape(finding.text)}")
    return _paragraph(f'<a href="{number}" style="color:{theme.current().text}">{title}</a>')


def _paragraph(html: str) -> str:
    return f'<p style="white-space:pre-wrap; margin-top:2px; margin-bottom:2px">{html}</p>'
