"""The last step in three parts: choose, move, update. It shows the loop's record and works out nothing."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from tdsim.gui import theme
from tdsim.gui.widgets import column, holder, label, row, rule, scrolling
from tdsim.lab.record import Step, Update
from tdsim.lab.snapshot import Snapshot
from tdsim.lab.wording import number, place
from tdsim.worlds.moves import Move

_REASONS = {
    "greedy": "the greedy action",
    "tie": "drawn from those tied for best",
    "explored": "drawn at random, to explore",
    "forced": "as it was told to",
}
_ROW = 20


class _Choices(QWidget):
    """Each action's value, and its chance as a bar."""

    def __init__(self) -> None:
        super().__init__()
        self._step: Step | None = None
        self._moves: tuple[Move, ...] = ()

    def show_step(self, step: Step, moves: tuple[Move, ...]) -> None:
        self._step, self._moves = step, moves
        self.setFixedHeight(_ROW * (len(moves) + 1) - 4)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._step is None:
            return
        colours, step = theme.current(), self._step
        left = Qt.AlignmentFlag.AlignVCenter
        right = left | Qt.AlignmentFlag.AlignRight
        value_end = 140 if len(self._moves) <= 4 else 160
        bar_room = self.width() - value_end - 10 - 48
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(0, 0, value_end, 16), right, "Q")
            painter.drawText(QRectF(value_end + 10, 0, 80, 16), left, "chance")
            for action, move in enumerate(self._moves):
                line, taken = QRectF(0, 16 + action * _ROW, self.width(), _ROW), action == step.action
                painter.setFont(theme.font(11))
                painter.setPen(QColor(colours.muted))
                painter.drawText(line, right, f"{100 * step.chances[action]:.1f}%")
                painter.setFont(theme.font(12, bold=taken))
                painter.setPen(QColor(colours.text))
                painter.drawText(line, left, f"{move.arrow} {move.name}")
                painter.drawText(QRectF(0, line.top(), value_end, _ROW), right, number(step.values[action]))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.faded(colours.accent, 1 if taken else 0.35))
                bar = QRectF(value_end + 10, line.top() + 5, bar_room * step.chances[action], 10)
                painter.drawRoundedRect(bar, 2, 2)


class Explanation(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._hint = label(
            "Press Step to see one update explained: the choice, the move and the sum.", "muted", wrap=True
        )
        self._choices = _Choices()
        self.choice, self.move_text, self.sums = (label(wrap=True, rich=True) for _ in range(3))
        self._equation = label(look="box", rich=True)
        for text in (self.choice, self.move_text):  # always two lines tall, so nothing below jumps about
            text.setAlignment(Qt.AlignmentFlag.AlignTop)
            text.setMinimumHeight(2 * text.fontMetrics().lineSpacing() + 4)
        self._parts = holder(
            column(
                *(_numbered(1, "Choose"), self.choice, self._choices, rule()),
                *(_numbered(2, "Move"), self.move_text, rule()),
                *(_numbered(3, "Update"), self._equation, self.sums),
            )
        )
        self.setLayout(column(scrolling(column(self._hint, self._parts, None))))
        self.show_snapshot(None)

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        step = snapshot.last_step if snapshot else None
        self._hint.setVisible(step is None)
        self._parts.setVisible(step is not None)
        if snapshot is None or step is None:
            return
        grid, colours = snapshot.experiment.world, theme.current()
        earlier = " (a step ago)" * step.chosen_earlier
        self.choice.setText(
            f"In {place(grid.cell_of(step.state))} it chose <b>{grid.actions[step.action]}</b>{earlier}: "
            f"{_REASONS[step.reason]}."
        )
        self._choices.show_step(step, grid.move_set)
        self.move_text.setText(_move_in_words(snapshot, step))
        entry, reward = _term("Q(s,a)", colours.updated), _term("r", colours.reward)
        ahead = "" if step.terminated else f"+ γ {_term(snapshot.experiment.method.bootstrap, colours.ahead)} "
        self._equation.setText(f"Q(s,a) ← {entry} + α [ {reward}<br>{'&nbsp;' * 6}{ahead}− {entry} ]")
        self.sums.setText(_sums(step.updates[0]))


def _numbered(count: int, title: str) -> QHBoxLayout:
    badge = label(str(count), "badge")
    badge.setFixedSize(20, 20)
    badge.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return row(badge, label(title, "title"), None)


def _term(text: str, colour: str) -> str:
    return f'<b style="color:{colour}">{text}</b>'


def _operand(value: float, colour: str = "") -> str:
    text = _term(number(value), colour) if colour else number(value)
    return f"({text})" if value < 0 else text


def _move_in_words(snapshot: Snapshot, step: Step) -> str:
    grid, stride = snapshot.experiment.world, snapshot.trail[-1]
    tile = grid.tile_at(grid.cell_of(step.state))
    slipped = stride.made != grid.move_set[step.action] and not tile.on_leave
    words = f"Slipped ({stride.made.name}). " if slipped else ""
    words += f"{'Stayed in' if stride.reached == step.state else 'Reached'} {place(grid.cell_of(stride.reached))}"
    if stride.reached != step.next_state:
        words += f", sent to {place(grid.cell_of(step.next_state))}"
    words += f", reward {_term(number(step.reward), theme.current().reward)}."
    return words + " The episode ended." * step.terminated + " Cut off by the step limit." * step.truncated


def _sums(update: Update) -> str:
    colours = theme.current()
    target, error = _term(number(update.reward), colours.reward), update.target - update.old
    if update.bootstrap_state is not None:
        ahead = _operand(update.bootstrap, colours.ahead)
        target += f" + {number(update.weight)} × {ahead} =&nbsp;{number(update.target)}"
    old, new = _term(number(update.old), colours.updated), _term(number(update.new), colours.accent)
    lines = {
        "Target": target,
        "Error": f"{number(update.target)} − {_operand(update.old, colours.updated)} =&nbsp;{number(error)}",
        "New&nbsp;Q": f"{old} + {number(update.alpha)} × {_operand(error)} =&nbsp;{new}",
    }
    rows = (f'<tr><td style="color:{colours.muted}">{name}</td><td>{text}</td></tr>' for name, text in lines.items())
    return f'<table cellspacing="0" cellpadding="3" style="font-size:12px">{"".join(rows)}</table>'
