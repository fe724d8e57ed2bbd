"""Colours, light and dark, and the style that the whole window takes from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontInfo, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from tdsim.files.assets import ASSETS
from tdsim.gui.widgets import icons, user_data


@dataclass(frozen=True)
class Theme:
    window: str
    card: str
    sunken: str
    border: str
    text: str
    muted: str
    accent: str
    accent_fill: str  # behind white text
    accent_wash: str
    # The terms of an update, in the equation and on the grid.
    updated: str
    ahead: str
    reward: str
    # Cells.
    floor: str
    wall: str
    goal: str
    goal_ink: str
    bad: str
    bad_ink: str
    good: str
    portal: str
    portal_ink: str
    ice: str
    trail: str


LIGHT = Theme(
    window="#eef0f4",
    card="#ffffff",
    sunken="#e7eaf0",
    border="#d9dde6",
    text="#1b2233",
    muted="#626c82",
    accent="#2c5fdb",
    accent_fill="#2c5fdb",
    accent_wash="#e6edfd",
    updated="#d14a10",
    ahead="#b32b9b",
    reward="#12794f",
    floor="#e9ecf2",
    wall="#2e3547",
    goal="#ffe7a3",
    goal_ink="#7d5800",
    bad="#f7d9d6",
    bad_ink="#a62318",
    good="#d3f0df",
    portal="#e7defb",
    portal_ink="#5b3bb0",
    ice="#d3ebf8",
    trail="#9dbaff",
)
DARK = Theme(
    window="#12151c",
    card="#1c212c",
    sunken="#2a3140",
    border="#343c4e",
    text="#e6e9f0",
    muted="#9aa4b9",
    accent="#7ba2ff",
    accent_fill="#3b6ce6",
    accent_wash="#243252",
    updated="#ff8f55",
    ahead="#f27ddc",
    reward="#55d39c",
    floor="#39425a",
    wall="#07090d",
    goal="#5e4a14",
    goal_ink="#ffd766",
    bad="#50262a",
    bad_ink="#ffa69e",
    good="#1d4634",
    portal="#3a2f60",
    portal_ink="#c8b5ff",
    ice="#22435a",
    trail="#b9ceff",
)
STOP = "#e0242c"  # of a breakpoint
# Light, then dark. They differ in lightness as well as in hue.
_SERIES = (
    ("#2c5fdb", "#d9660b", "#0b8a66", "#b8379b", "#6b4a14", "#2a9bc9", "#c22a2a", "#59627a"),
    ("#7ba2ff", "#ffa04d", "#4fd6a9", "#f58ad9", "#e3d36b", "#7fdcf5", "#ff7b7b", "#b9c0d0"),
)
TEXT_PERCENTS = (100, 125, 150, 200)
CHOICES = ("system", "light", "dark")


class _Signals(QObject):
    changed = Signal()


signals = _Signals()
_current = LIGHT


class TextSize(NamedTuple):
    scale: float = 1.0
    smallest: int = 0  # in pixels. Text in a cell that would be smaller is left out, and other text is made this large.


_text = TextSize()
_system_font: QFont | None = None


def text_size() -> TextSize:
    return _text


def pixels(usual: float) -> int:
    """The size of text that is `usual` pixels high at the usual text size."""
    return max(round(usual * _text.scale), _text.smallest, 1)


def scaled(length: float) -> int:
    """A width or a height that must grow with the text."""
    return round(length * _text.scale)


def current() -> Theme:
    return _current


def choose(choice: str) -> None:
    """Settle the colours, and style nothing yet: widgets are put together much faster before there is a style sheet."""
    global _current
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = DARK if choice == "dark" or (choice != "light" and system_is_dark) else LIGHT


def apply(choice: str) -> None:
    """Style the application. Fusion with a palette of our own looks the same on every platform."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    choose(choice)
    styled, style = app.styleSheet(), _style_sheet(_current)
    if style == styled:
        return
    if not styled:
        app.setStyle("Fusion")
    app.setPalette(_palette(_current))
    app.setFont(_base_font())
    app.setStyleSheet(style)
    if styled:
        signals.changed.emit()


def set_text_size(size: TextSize) -> None:
    """It takes effect at the next `apply`."""
    global _text
    _text = size


@contextmanager
def on_paper(text_scale: float = 1.0) -> Iterator[None]:
    """What is made and drawn within is light, whatever the window is. No events may be handled meanwhile."""
    global _current, _text
    usual, (_current, _text) = (_current, _text), (LIGHT, TextSize(text_scale))
    try:
        yield
    finally:
        _current, _text = usual


def dress(widget: QWidget) -> None:
    """Give a widget the current theme, in place of the application's."""
    widget.setPalette(_palette(_current))
    widget.setFont(_base_font())
    widget.setStyleSheet(_style_sheet(_current) + f"QWidget {{ color: {_current.text}; }}")


def _style_sheet(theme: Theme) -> str:
    style = Template((ASSETS / "style.qss").read_text(encoding="utf-8"))
    sizes = {f"text_{usual}": f"{pixels(usual)}px" for usual in (11, 12, 14, 16, 17)}
    return style.substitute(asdict(theme) | sizes, icons=(ASSETS / "icons").as_posix())


def _base_font() -> QFont:
    global _system_font
    _system_font = _system_font or QFont(QApplication.font())
    sized = QFont(_system_font)
    if _text != TextSize():
        sized.setPixelSize(pixels(QFontInfo(_system_font).pixelSize()))
    return sized


def icon(name: str, colour: str = "") -> QIcon:
    return icons.icon(name, colour or _current.text, _current.muted)


def draw_icon(painter: QPainter, name: str, colour: str, box: QRectF) -> None:
    icons.draw(painter, name, colour, box)


def series(place: int) -> str:
    """The colour of one of several lines."""
    colours = _SERIES[_current is DARK]
    return colours[place % len(colours)]


def font(usual: float, bold: bool = False) -> QFont:
    """For text that is `usual` pixels high at the usual text size."""
    return exact_font(pixels(usual), bold)


def exact_font(height: float, bold: bool = False) -> QFont:
    """For text that is fitted to a cell, whatever the text size is."""
    sized = QFont(QApplication.font())
    sized.setPixelSize(max(1, round(height)))
    sized.setBold(bold)
    return sized


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def mixed(ground: str, colour: str, share: float) -> QColor:
    """How the faded colour looks on that ground. It is opaque, so it is no darker where it is drawn twice."""
    below, above = QColor(ground), QColor(colour)
    pairs = (below.red(), above.red()), (below.green(), above.green()), (below.blue(), above.blue())
    return QColor(*(round(low + share * (high - low)) for low, high in pairs))


def _palette(theme: Theme) -> QPalette:
    palette, role = QPalette(QColor(theme.card), QColor(theme.window)), QPalette.ColorRole
    for colour, roles in (
        (theme.card, (role.Base, role.ToolTipBase)),
        (theme.sunken, (role.AlternateBase,)),
        (theme.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Link,)),
        (theme.accent_fill, (role.Highlight, role.Accent)),
        ("#ffffff", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded(theme.muted, 0.7))
    return palette


def remembered() -> str:
    return str(user_data.preferences().value("theme", "system"))


def remember(choice: str) -> None:
    user_data.preferences().setValue("theme", choice)
    apply(choice)


def remembered_text_size() -> TextSize:
    percent = str(user_data.preferences().value("text_size", 100))
    return TextSize(int(percent) / 100 if percent in map(str, TEXT_PERCENTS) else 1.0)


def remember_text_size(percent: int) -> None:
    user_data.preferences().setValue("text_size", percent)
    set_text_size(remembered_text_size())
    apply(remembered())
