"""The last step in three parts: choose, move, update. It shows the loop's record and works out nothing."""

import math
from functools import partial
from html import escape
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QWidget

from tdsim.gui.export.figure import figure
from tdsim.gui.learn.inspector.choices import Choices
from tdsim.gui.learn.inspector.equation import (
    NOTATIONS,
    equation,
    next_values,
    preference_sums,
    successor_sums,
    sums,
    table_of_lines,
    term,
)
from tdsim.gui.learn.inspector.lines import LineList
from tdsim.gui.learn.inspector.script_update import ScriptUpdate
from tdsim.gui.learn.inspector.sentences import (
    action_in_words,
    choice_in_words,
    move_in_words,
    reason_in_words,
    remark_in_words,
    state_in_words,
    subject_in_words,
)
from tdsim.gui.widgets import theme, user_data
from tdsim.gui.widgets.basic import column, describe, holder, label, row, rule, scrolling
from tdsim.gui.widgets.fields import combo_box
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.record import Step
from tdsim.lab.wording import action_name, changed, counted, entry_name, number, signed
from tdsim.worlds.grid import Grid

if TYPE_CHECKING:  # it needs SciPy
    from tdsim.lab.run.drivers.dynamic_programming import Sweep

_KINDS = {"replay": "replay ", "trace": "trace ", "plan": "plan "}
_HINT = "Press Step to see the choice, the move and the update of one step."


class StepPanel(QWidget):
    """A `brief` one is for an audience. It has only the sentence of the move, the equation and the working."""

    focused = Signal(int)  # on this one of the step's updates
    pointed = Signal(object)  # at some states

    def __init__(self, brief: bool = False) -> None:
        super().__init__()
        self._brief = brief
        self._shrunk = 0  # by so many pixels, so that a brief one fits
        self._snapshot: Snapshot | None = None
        self._analysis = Analysis()
        self._listed: object = None
        self._hint, self.notice = label(_HINT, "muted", wrap=True), label(look="notice", wrap=True)
        self._choices = Choices()
        self._row = LineList("Action values", "These are the values at the start of the step.", 4)
        self.choice, self.move_text, self.sums = (label(wrap=True, rich=True) for _ in range(3))
        self.equation, self.remark = label(look="box", wrap=True, rich=True), label(look="muted", wrap=True)
        for text in (self.choice, self.move_text):
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
        for text in (self.choice, self.move_text, self.sums):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.LinksAccessibleByMouse)
            text.linkActivated.connect(lambda state: self.pointed.emit([int(state)]))
        self.subject, self.script = label(wrap=True), ScriptUpdate()
        self.notation = combo_box()
        self.notation.setObjectName("notation")
        self.notation.setProperty("look", "small")
        self.notation.setMinimumWidth(1)
        describe(self.notation, "Notation", "Choose the symbols that your course uses.")
        self.notation.addItems(list(NOTATIONS))
        self._recall_notation()
        self.notation.currentTextChanged.connect(self._choose_notation)
        self.updates = LineList("Updates", "Select an update to see the table just after it.")
        self.held = LineList("Held", "The learner keeps these between steps. The newest is first.", 5)
        self.updates.chosen.connect(self.focused)
        self._updates_heading, self._held_heading = (label(look="heading", wrap=True) for _ in range(2))
        self._badges = [label(str(count), "badge") for count in (1, 2, 3)]
        self._lay_out()
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    def show_run(self, snapshot: Snapshot | None, analysis: Analysis, notice: str = "") -> None:
        before, self._snapshot, self._analysis = self._snapshot, snapshot, analysis
        step = snapshot.last_step if snapshot else None
        if snapshot and (pending := snapshot.pending):
            there = snapshot.experiment.world.name_of(pending.next_state or 0)
            notice = (
                f"The agent has moved to {there}. The update needs the next action a′, so it waits for your next key."
            )
        self.notice.setText(notice)
        self.notice.setVisible(bool(notice))
        steered = snapshot is None or snapshot.experiment.abilities.can_be_steered
        self._hint.setText(f"{_HINT} The arrow keys drive the agent." if steered else _HINT)
        self._hint.setVisible(step is None)
        self.explanation.setVisible(step is not None)
        if snapshot is None or step is None:
            return
        self._acting.setVisible(step.state is not None)
        self._badges[2].setVisible(step.state is not None and not self._brief)
        if step.state is not None:
            self._show_move(snapshot, step)
        self._show_update(snapshot, step)
        if self._listed is not step and not self._brief:
            self._listed = step
            self._list(snapshot, step)
        if before is None or before.experiment.method is not snapshot.experiment.method:
            self._unshrink()

    def showEvent(self, _: QShowEvent) -> None:
        self._recall_notation()  # another panel may have changed it

    def keep_fitting(self) -> None:
        """From now on, text that is too long is made smaller, as far as the smallest size for presenting."""
        self._area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._area.verticalScrollBar().rangeChanged.connect(self._shrink, Qt.ConnectionType.QueuedConnection)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._unshrink()

    def _shrink(self) -> None:
        """An audience cannot scroll, so the text shrinks. It does not grow again from one step to the next."""
        overflows, smallest = self._area.verticalScrollBar().maximum() > 0, theme.text_size().smallest
        can_shrink = self._shrunk < theme.pixels(14) - smallest
        if overflows and can_shrink:
            self._size_text(self._shrunk + 1)
        policy = Qt.ScrollBarPolicy  # the bar takes room from the text, so it is the last resort
        self._area.setVerticalScrollBarPolicy(
            policy.ScrollBarAlwaysOn if overflows and not can_shrink else policy.ScrollBarAlwaysOff
        )

    def _unshrink(self) -> None:
        if self._shrunk:
            self._size_text(0)

    def _lay_out(self) -> None:
        choose, move, update = map(_numbered, self._badges, ("Choose", "Move", "Update"))
        update.addWidget(self.notation)
        choosing = choose, self.choice, self._choices, self._row, rule(), move
        lists = self._updates_heading, self.updates, self._held_heading, self.held
        working = self.subject, self.equation, self.sums, self.script, self.remark
        if self._brief:
            self._acting = holder(column(self.move_text))
            self.explanation = holder(column(self._acting, *working, spacing=10))
            self._unused = holder(column(*choosing, update, *lists))  # it is never shown
        else:
            self._acting = holder(column(*choosing, self.move_text, rule(), spacing=6))
            self.explanation = holder(column(self._acting, update, *working, *lists, spacing=6))
        self._area = scrolling(column(self.notice, self._hint, self.explanation, None))
        self.setLayout(column(self._area))

    def _restyle(self) -> None:
        self._size_text(0)
        for badge in self._badges:
            badge.setFixedSize(theme.pixels(11) + 9, theme.pixels(11) + 9)
        self._refresh()

    def _size_text(self, shrunk: int) -> None:
        self._shrunk, size = shrunk, theme.pixels(14 if self._brief else 12) - shrunk
        for text in (self._hint, self.notice, self.choice, self.move_text, self.subject, self.sums, self.remark):
            text.setStyleSheet(f"font-size: {size}px")  # Qt would drop a plain font when the label gets a new parent
        for text in (self.choice, self.move_text):  # at least two lines tall, so that what is below seldom moves
            text.setMinimumHeight(2 * QFontMetrics(theme.exact_font(size)).lineSpacing() + 2)
        size = max(theme.pixels(16) - shrunk if self._brief else size, _smallest_with_indices())
        self.equation.setStyleSheet(f"font-size: {size}px")

    def _refresh(self) -> None:
        self.show_run(self._snapshot, self._analysis, self.notice.text())

    def _recall_notation(self) -> None:
        self.notation.setCurrentText(str(user_data.preferences().value("notation", "")))

    def _choose_notation(self, name: str) -> None:
        user_data.preferences().setValue("notation", name)
        self._refresh()

    def _show_move(self, snapshot: Snapshot, step: Step) -> None:
        world = snapshot.experiment.world
        choice, move = choice_in_words(world, step), move_in_words(world, snapshot.mdp, step)
        if self._brief:
            if step.next_action is not None and snapshot.experiment.chooses_first and not step.terminated:
                move += f" As its next action it chose <b>{action_in_words(world, step.next_action)}</b>."
            self.move_text.setText(f"{choice} {move}")
            return
        self.choice.setText(f"{choice} {reason_in_words(world, step)}")
        self.move_text.setText(move)
        self._choices.setVisible(bool(step.chances))
        if step.chances:
            self._choices.show_step(step, world, "Q" if snapshot.preferences is None else "H")
        # A user's agent does not give its probabilities, so only its values are listed.
        offered = [] if step.chances else [pair for pair in enumerate(step.values) if not math.isnan(pair[1])]
        self._row.show_lines(len(offered), lambda at: (action_name(world, offered[at][0]), number(offered[at][1])))

    def _show_update(self, snapshot: Snapshot, step: Step) -> None:
        update, notation, world = snapshot.update, NOTATIONS[self.notation.currentText()], snapshot.experiment.world
        for part, text in (
            (self.subject, subject_in_words(world, step, update)),
            (self.remark, remark_in_words(snapshot, step, update)),
        ):
            part.setText(text)
            part.setVisible(bool(text))
        self.notation.setVisible(not snapshot.experiment.agent)
        is_script = self.script.show_step(snapshot, self._analysis, notation)
        for part in (self.equation, self.sums):
            part.setVisible(update is not None and not is_script)
        if update is None or is_script:
            return
        if snapshot.experiment.agent:
            name = term(escape(entry_name(world, update.state, update.action)[:200]), "updated")
            self.equation.setText(f"{name} is q[{update.state}, {update.action}]")
            lines = [
                ("Old&nbsp;Q", term(number(update.old, 6), "updated")),
                ("Change", signed(update.new - update.old, 6)),
                ("New&nbsp;Q", term(number(update.new, 6), "accent")),
            ]
        else:
            self.equation.setText(equation(update, step, snapshot.experiment.method, notation))
            lines = list(sums(update, step, snapshot.mdp.discount, notation).items())
        if self._brief and update.kind == "step" and len(step.updates) == 1:  # cells are too small for numbers
            lines[:0] = next_values(update, snapshot.q, world)
        if update.kind == "sweep":
            lines[:0] = successor_sums(
                update, cast("Sweep", step.updates).successors_of(update), partial(state_in_words, world)
            )
        if solutions := self._analysis.solutions_for(snapshot):
            exact = (
                solutions[0].v[update.state] if update.action is None else solutions[0].q[update.state, update.action]
            )
            lines.append(("Exact", number(exact)))
        lines += preference_sums(update, partial(action_in_words, world))
        rows = table_of_lines(lines)
        if _smallest_with_indices() > theme.pixels(14):
            rows = rows.replace("<sup>", f'<sup style="font-size:{_smallest_with_indices()}px">')
        self.sums.setText(rows)

    def _list(self, snapshot: Snapshot, step: Step) -> None:
        world, held = snapshot.experiment.world, snapshot.contents

        long_names = len(world.layers) > 1 if isinstance(world, Grid) else len(world.variables) > 1
        self.updates.stacked = self.held.stacked = long_names

        def entry(state: int, action: int | None, right: str) -> tuple[str, str]:
            """A long name may be cut short, so its action goes in the second line."""
            if long_names and action is not None:
                return world.name_of(state), f"{world.actions[action]}:  {right}"
            return entry_name(world, state, action), right

        def line(place: int) -> tuple[str, str]:
            update = step.updates[place]
            name, change = entry(update.state, update.action, changed(update.old, update.new))
            return _KINDS.get(update.kind, "") + name, change

        self._updates_heading.setText(f"{counted(len(step.updates), 'update')} in this step".upper())
        self._updates_heading.setVisible(len(step.updates) > 0)
        self.updates.show_lines(len(step.updates), line)
        lines = [entry(each.state, each.action, f"r {number(each.reward)}") for each in held.waiting]
        for each in held.stored:
            transition = f"{entry_name(world, each.state, each.action)} → {world.name_of(each.next_state)}"
            lines.append((transition, f"r {number(each.reward)}"))
        lines += [entry(state, action, f"e {number(trace, 3)}") for state, action, trace in held.traces]
        what = "waiting for an update" if held.waiting else "in the replay buffer" if held.stored else "with a trace"
        self._held_heading.setText(f"{held.held:,} {what}".upper())
        self._held_heading.setVisible(bool(lines))
        self.held.show_lines(len(lines), lines.__getitem__)


def worked_update(title: str, snapshot: Snapshot, analysis: Analysis) -> QWidget:
    """The update that is being explained, as a figure."""
    panel = StepPanel(brief=True)
    panel.show_run(snapshot, analysis)
    panel.move_text.setMinimumHeight(0)
    page = figure(title, column(panel.explanation, None), size=(620, 0))
    panel.deleteLater()
    return page


def _smallest_with_indices() -> int:
    """The smallest size of text whose subscripts are large enough. Qt draws those at two thirds of the size."""
    return math.ceil(1.5 * theme.text_size().smallest)


def _numbered(badge: QLabel, title: str) -> QHBoxLayout:
    badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return row(badge, label(title, "title"), None, spacing=5)
