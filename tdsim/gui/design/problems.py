"""What is wrong with the world, and what the last edit did that might not be expected."""

from html import escape
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QScrollArea

from tdsim.gui.widgets.basic import column, holder, label, restyle

if TYPE_CHECKING:
    from tdsim.lab.solutions.flaws import Flaw

_LEVELS = {
    "error": ("This world cannot run.", "problem"),
    "warning": ("Warning:", "caution"),
    "note": ("Note:", "notice"),
}
_MOST = 3


class Problems(QScrollArea):
    """It is only as high as its text, and scrolls if there is less room."""

    wanted = Signal(object, object)  # the states and the table rows of the flaw that the user wants to see

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("problems")
        self._flaws: list[Flaw] = []
        self.message, self.run_note = label(look="notice", wrap=True), label(look="muted", wrap=True)
        self.message.setAccessibleName("Message")
        self.lines = [label(look="good", wrap=True, rich=True) for _ in range(_MOST)]
        for line in self.lines:
            line.setAccessibleName("Problem")
            line.setMinimumWidth(1)  # a very long name must not make the panel wider
            line.setTextInteractionFlags(
                Qt.TextInteractionFlag.LinksAccessibleByMouse | Qt.TextInteractionFlag.LinksAccessibleByKeyboard
            )
            line.linkActivated.connect(self._go)
        layout = column(self.message, *self.lines, self.run_note, spacing=6)
        layout.setContentsMargins(10, 4, 10, 10)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(holder(layout))
        self.viewport().setObjectName("plain")
        for each in (self.message, *self.lines):
            each.hide()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest) and (content := self.widget()):
            # Measured as if there were a scroll bar. Otherwise a bar could wrap the text, and so never go away.
            width = self.width() - self.verticalScrollBar().sizeHint().width()
            self.setMaximumHeight(max(content.heightForWidth(width), 0))
        return super().event(event)

    def show_message(self, message: str) -> None:
        self.message.setText(message)
        self.message.setVisible(bool(message))
        if message:
            self.verticalScrollBar().setValue(0)

    def show_flaws(self, flaws: "list[Flaw]") -> None:
        self._flaws = flaws
        shown = [(self._worded(place), _LEVELS[flaw.level][1]) for place, flaw in enumerate(flaws[:_MOST])]
        shown = shown or [("<b>✓ Ready to run</b>", "good")]
        for line, (text, look) in zip(self.lines, shown, strict=False):
            line.setText(text)
            restyle(line, look)
        for place, line in enumerate(self.lines):
            line.setVisible(place < len(shown))

    def _worded(self, place: int) -> str:
        flaw, unlisted = self._flaws[place], len(self._flaws) - _MOST
        link = f' <a href="{place}">Show</a>' if flaw.states or flaw.rows else ""
        more = f" Problems not shown: {unlisted:,}." if unlisted > 0 and place == _MOST - 1 else ""
        return f"<b>{_LEVELS[flaw.level][0]}</b> {escape(flaw.message[:400])}{link}{more}"

    def _go(self, place: str) -> None:
        flaw = self._flaws[int(place)]
        self.wanted.emit(flaw.states, flaw.rows)
