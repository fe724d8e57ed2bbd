"""The last step in three parts: choose, move, update. It shows the loop's record and works out nothing."""

import math
from html import escape

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from tdsim.gui.learn.inspector.choices import Choices
from tdsim.gui.learn.inspector.equation import NOTATIONS, equation, sums, term
from tdsim.gui.learn.inspector.lines import LineList
from tdsim.gui.views.grid.actor import stride_of
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, describe, heading, holder, label, row, rule, scrolling
from tdsim.gui.widgets.fields import combo_box
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.record import Step, Update
from tdsim.lab.wording import action_name, changed, counted, entry_name, number, signed
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Mdp
from tdsim.worlds.world import World

_REASONS = {
    "greedy": "the greedy action",
    "tie": "drawn from those tied for best",
    "explored": "to explore",
    "forced": "as it was told to",
    "start": "drawn for an exploring start",
    "policy": "as its policy says",
}
_KINDS = {"replay": "replay ", "trace": "trace ", "plan": "plan "}
_HINT = "Press Step to see one update explained: the choice, the move and the sum. The arrow keys drive the agent."


class StepPanel(QWidget):
    focused = Signal(int)  # on this one of the step's updates

    def __init__(self) -> None:
        super().__init__()
        self._snapshot: Snapshot | None = None
        self._analysis = Analysis()
        self._listed: object = None
        self._hint, self.notice = label(_HINT, "muted", wrap=True), label(look="notice", wrap=True)
        self._choices = Choices()
        self._row = LineList(
            "Action values", "As the step began. The agent's chances of taking each cannot be seen.", 4
        )
        self.choice, self.move_text, self.sums = (label(wrap=True, rich=True) for _ in range(3))
        self.equation, self.remark = label(look="box", wrap=True, rich=True), label(look="muted", wrap=True)
        for text in (self.choice, self.move_text):  # always two lines tall, so nothing below jumps about
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.setMinimumHeight(2 * text.fontMetrics().lineSpacing() + 2)
        self.notation = combo_box()
        self.notation.setObjectName("notation")
        self.notation.setProperty("look", "small")
        describe(self.notation, "Notation", "The symbols of your course.")
        self.notation.addItems(list(NOTATIONS))
        self.notation.setCurrentText(str(QSettings("tdsim", "tdsim").value("notation", "")))
        self.notation.currentTextChanged.connect(self._renotate)
        self.updates = LineList("Updates", "Pick one to see the table just after it. The arrow keys walk through them.")
        self.held = LineList("Held", "What the learner holds between steps, newest first.", 5)
        self.updates.chosen.connect(self.focused)
        self._updates_heading, self._held_heading = heading(""), heading("")
        choosing = _numbered(1, "Choose"), self.choice, self._choices, self._row
        self._acting = holder(column(*choosing, rule(), _numbered(2, "Move"), self.move_text, rule(), spacing=6))
        updating = _numbered(3, "Update")
        self._third = updating.itemAt(0).widget()  # type: ignore[union-attr]
        updating.addWidget(self.notation)
        lists = self._updates_heading, self.updates, self._held_heading, self.held
        self._parts = holder(column(self._acting, updating, self.equation, self.sums, self.remark, *lists, spacing=6))
        self.setLayout(column(scrolling(column(self.notice, self._hint, self._parts, None))))
        self.show_run(None, self._analysis)

    def show_run(self, snapshot: Snapshot | None, analysis: Analysis, notice: str = "") -> None:
        self._snapshot, self._analysis = snapshot, analysis
        step = snapshot.last_step if snapshot else None
        if snapshot and (pending := snapshot.pending):
            there = snapshot.experiment.world.name_of(pending.next_state or 0)
            notice = f"It has gone on to {there}. That update waits for your next key, which is its a′."
        self.notice.setText(notice)
        self.notice.setVisible(bool(notice))
        self._hint.setVisible(step is None)
        self._parts.setVisible(step is not None)
        if snapshot is not None and step is not None:
            for part in filter(None, (self._acting, self._third)):
                part.setVisible(step.state is not None)
            if step.state is not None:
                self.choice.setText(_choice_in_words(snapshot.experiment.world, step))
                self._show_choices(snapshot.experiment.world, step)
                self.move_text.setText(_move_in_words(snapshot.experiment.world, snapshot.mdp, step))
            self._show_update()
            if self._listed is not step:
                self._listed = step
                self._list(snapshot, step)

    def _show_choices(self, world: World, step: Step) -> None:
        """Of a user's agent there are only the values."""
        self._choices.setVisible(bool(step.chances))
        if step.chances:
            self._choices.show_step(step, world)
        offered = [] if step.chances else [pair for pair in enumerate(step.values) if not math.isnan(pair[1])]
        self._row.show_lines(len(offered), lambda at: (action_name(world, offered[at][0]), number(offered[at][1])))

    def _renotate(self, name: str) -> None:
        QSettings("tdsim", "tdsim").setValue("notation", name)
        self._show_update()

    def _show_update(self) -> None:
        snapshot = self._snapshot
        if snapshot is None or snapshot.last_step is None:
            return
        step, update, notation = snapshot.last_step, snapshot.update, NOTATIONS[self.notation.currentText()]
        self.remark.setText(_remark(snapshot, step, update))
        self.remark.setVisible(bool(self.remark.text()))
        for part in (self.equation, self.sums):
            part.setVisible(update is not None)
        self.notation.setVisible(not snapshot.experiment.agent)
        if update is None:
            return
        if snapshot.experiment.agent:
            name = term(escape(entry_name(snapshot.experiment.world, update.state, update.action)[:80]), "updated")
            self.equation.setText(f"{name} is q[{update.state}, {update.action}]")
            lines = {
                "Old&nbsp;Q": term(number(update.old, 6), "updated"),
                "Change": signed(update.new - update.old, 6),
                "New&nbsp;Q": term(number(update.new, 6), "accent"),
            }
        else:
            self.equation.setText(equation(update, step, snapshot.experiment.method, notation))
            lines = sums(update, step, snapshot.mdp.discount, notation)
        if solutions := self._analysis.solutions_for(snapshot):
            exact = (
                solutions[0].v[update.state] if update.action is None else solutions[0].q[update.state, update.action]
            )
            lines["Exact"] = number(exact)
        muted = theme.current().muted
        rows = (f'<tr><td style="color:{muted}">{name}</td><td>{text}</td></tr>' for name, text in lines.items())
        self.sums.setText(f'<table cellspacing="0" cellpadding="2" style="font-size:12px">{"".join(rows)}</table>')

    def _list(self, snapshot: Snapshot, step: Step) -> None:
        world, held = snapshot.experiment.world, snapshot.contents

        def line(place: int) -> tuple[str, str]:
            update = step.updates[place]
            name = _KINDS.get(update.kind, "") + entry_name(world, update.state, update.action)
            return name, changed(update.old, update.new)

        self._updates_heading.setText(f"{counted(len(step.updates), 'update')} in this step".upper())
        self._updates_heading.setVisible(len(step.updates) > 0)
        self.updates.show_lines(len(step.updates), line)
        lines = [(entry_name(world, each.state, each.action), f"r {number(each.reward)}") for each in held.waiting]
        for each in held.stored:
            transition = f"{entry_name(world, each.state, each.action)} → {world.name_of(each.next_state)}"
            lines.append((transition, f"r {number(each.reward)}"))
        lines += [(entry_name(world, state, action), f"e {number(trace, 3)}") for state, action, trace in held.traces]
        what = "waiting" if held.waiting else "in the replay store" if held.stored else "with a live trace"
        self._held_heading.setText(f"{held.held:,} {what}".upper())
        self._held_heading.setVisible(bool(lines))
        self.held.show_lines(len(lines), lines.__getitem__)


def _numbered(count: int, title: str) -> QHBoxLayout:
    badge = label(str(count), "badge")
    badge.setFixedSize(20, 20)
    badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return row(badge, label(title, "title"), None)


def _name(world: World, state: int | None) -> str:
    name = escape(world.name_of(state or 0)[:40])
    return name if isinstance(world, Grid) else f"“{name}”"


def _choice_in_words(world: World, step: Step) -> str:
    action, why = escape(str(world.actions[step.action or 0])[:40]), _REASONS.get(step.reason, "")
    if step.reason == "own":
        greedy = step.values[step.action or 0] == max(value for value in step.values if not math.isnan(value))
        why = "" if step.chosen_earlier else "a greedy action" if greedy else "not a greedy action"
    if step.overridden is not None:
        why += f", in place of {escape(str(world.actions[step.overridden])[:40])}, which it had chosen"
    elif step.bonuses and step.reason in ("greedy", "tie", "explored"):
        why = "the largest Q + bonus, and not the greedy one" if step.reason == "explored" else "the largest Q + bonus"
    when = " (a step ago)" if step.chosen_earlier else ""
    return f"In {_name(world, step.state)} it chose <b>{action}</b>{when}{f': {why}' if why else ''}."


def _move_in_words(world: World, mdp: Mdp, step: Step) -> str:
    assert step.outcome is not None and step.action is not None
    reached, words = step.next_state, ""
    if isinstance(world, Grid):
        stride, meant = stride_of(world, step.outcome), world.move_set[step.action]
        reached, tile = stride.reached, world.tile_at(world.cell_of(stride.state))
        if stride.made != meant and not tile.on_leave:
            words = f"It slipped: {stride.made.name}, not {meant.name}. "
        if tile.wind != (0, 0):
            words += "The wind blew. "
    words += f"{'Stayed in' if reached == step.state else 'Reached'} {_name(world, reached)}"
    if reached != step.next_state:
        words += f", sent to {_name(world, step.next_state)}"
    words += " for certain" if step.chance == 1 else f" with chance {number(100 * step.chance, 3)}%"
    words += f", reward {term(number(step.reward), 'reward')}"
    noise = mdp.noise[step.outcome]
    words += f", drawn from {number(mdp.reward[step.outcome])} ± {number(noise)}." if noise else "."
    if step.terminated:
        words += " <b>The episode ended.</b>"
    return f"{words} <b>Cut off by the step limit.</b>" if step.truncated else words


def _remark(snapshot: Snapshot, step: Step, update: Update | None) -> str:
    method = snapshot.experiment.method
    if snapshot.experiment.agent:
        called = (step.state, step.action, number(step.reward), step.next_state, step.terminated, step.truncated)
        names = "state", "action", "reward", "next_state", "terminated", "truncated"
        given = [f"{name}={value}" for name, value in zip(names, called, strict=True)]
        if snapshot.experiment.agent.chooses_first:
            given.append(f"next_action={step.next_action or 0}")
        return f"{'' if update else 'No entry changed. '}learn was given {', '.join(given)}."
    if update is None and snapshot.contents.waiting:
        return f"None yet: it waits for {'the episode to stop' if method.takes('visits') else 'more rewards'}."
    if update is None and snapshot.learns_v:
        return "None: a step that is not greedy says nothing of the greedy policy's V."
    if update is None:
        return "None."
    if update.kind == "path" and step.truncated and method.takes("visits"):
        return "This return is not a complete one. The episode was cut off, so it ends in an estimate."
    if update.other is not None:
        return f"The grid shows the mean of the two tables: {number(update.as_shown(update.new))}."
    if update.kind == "sweep":
        entry = entry_name(snapshot.experiment.world, update.state, update.action)
        return f"This is {entry}. All read the table as it was before the sweep."
    if update.kind == "plan":
        return "Planned, with chances and a mean reward estimated from counts."
    return "A cut-off is no ending, so it still bootstraps." if step.truncated and update.kind != "replay" else ""
