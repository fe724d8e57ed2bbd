"""A script's update: its lines of code and what they changed, beside what the textbook's rule would have done."""

import math
from html import escape

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QWidget

from tdsim.gui.learn.inspector.equation import Notation, equation, sums, table_of_lines, term
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, label
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.record import Step, Update
from tdsim.lab.scripts.script import Script
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.wording import digits_for, entry_name, number

_LONGEST = 400  # characters of one statement
_ROUNDING = 1e-6  # a table may hold 32-bit numbers


class ScriptUpdate(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._place, self._rule = label(look="muted", wrap=True), label(look="heading", wrap=True)
        self.code, self._equation = (label(look="box", wrap=True, rich=True) for _ in range(2))
        self.change, self.working, self.verdict = (label(wrap=True, rich=True) for _ in range(3))
        self.code.setObjectName("script_code")
        self._textbook = self._rule, self._equation, self.working, self.verdict
        self.setLayout(column(self._place, self.code, self.change, *self._textbook, spacing=6))
        theme.signals.changed.connect(self._restyle)
        self._restyle()
        self.hide()

    def show_step(self, snapshot: Snapshot, analysis: Analysis, notation: Notation) -> bool:
        """Say whether the step is a script's. If it is not, this is hidden."""
        script, step, update = snapshot.experiment.agent, snapshot.last_step, snapshot.update
        self.setVisible(isinstance(script, Script))
        if not isinstance(script, Script) or step is None:
            return False
        for part in (self._place, self.code):
            part.setVisible(bool(step.code))
        if step.code:
            self._place.setText(step.code[-1].place)
            *terms, last = (escape(line.text[:_LONGEST]).replace("\n", "<br>") for line in step.code)
            self.code.setText("<br>".join([*terms, f"<b>{last}</b>"]))
        self.change.setVisible(update is not None)
        if update:
            self.change.setText(table_of_lines(_change(script, update, snapshot, analysis)))
        for part in self._textbook:
            part.setVisible(step.textbook is not None)
        if (textbook := step.textbook) and snapshot.examination:
            method = METHODS[snapshot.examination.method or script.implied["method"]]
            self._rule.setText(f"{method.title} in the textbook".upper())
            self._equation.setText(equation(textbook, step, method, notation))
            self.working.setText(table_of_lines(list(sums(textbook, step, snapshot.mdp.discount, notation).items())))
            self.verdict.setText(_verdict(step, textbook))
        if update and _is_misplaced(update, step, snapshot):
            own = entry_name(snapshot.experiment.world, step.state or 0, None if update.action is None else step.action)
            self.verdict.setText(f"<b>The textbook's rule updates {escape(own[:_LONGEST])} instead.</b>")
            self.verdict.show()
        return True

    def _restyle(self) -> None:
        for part in (self._place, self.change, self._equation, self.working, self.verdict):
            part.setStyleSheet(f"font-size: {theme.pixels(12)}px")
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.code.setStyleSheet(f'font-family: "{family}"; font-size: {theme.pixels(11)}px')


def _change(script: Script, update: Update, snapshot: Snapshot, analysis: Analysis) -> list[tuple[str, str]]:
    state = escape(str(update.state if script.numbered else snapshot.experiment.world.states[update.state]))
    indices = state if update.action is None else f"{state}, {update.action}"
    digits = digits_for(update.old, update.new, update.new)
    old, new = term(number(update.old, digits), "updated"), term(number(update.new, digits), "accent")
    lines = [("Entry", f"{escape(script.tables[update.table or 0][-40:])}[{indices}]"), ("Change", f"{old} → {new}")]
    if solutions := analysis.solutions_for(snapshot):
        exact = solutions[0].v[update.state] if update.action is None else solutions[0].q[update.state, update.action]
        lines.append(("Exact", number(exact)))
    return lines


def _is_misplaced(update: Update, step: Step, snapshot: Snapshot) -> bool:
    """Whether the script is known to update wrong entries, and this step's only update is one."""
    kinds = [each[0] for each in snapshot.examination.mistakes] if snapshot.examination else []
    is_own = update.state == step.state and update.action in (None, step.action)
    return "entry" in kinds and len(step.updates) == 1 and not is_own


def _verdict(step: Step, textbook: Update) -> str:
    entry = textbook.state, textbook.action
    theirs = next((update.new for update in step.updates if (update.state, update.action) == entry), textbook.old)
    if math.isclose(theirs, textbook.new, rel_tol=_ROUNDING, abs_tol=_ROUNDING * abs(textbook.old)):
        return "✓ Your script agrees."
    return f"<b>Your script has {number(theirs, digits_for(theirs, textbook.new, textbook.new))} instead.</b>"
