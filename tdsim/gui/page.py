"""What the window asks of each of its modes."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from tdsim.gui.views.grid.view import GridView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.actions import Commands
from tdsim.gui.widgets.splitter import FoldingSplitter

LEFT, RIGHT = 252, 304  # the usual widths of the panels at the sides
_ROOM_FOR_BOTH, _NARROW = 850, 215


class Panels(FoldingSplitter):
    """A page's three columns. On a narrow screen the sides give way first. View has commands that fold them."""

    def __init__(self, name: str, left: QWidget, centre: QWidget, right: QWidget) -> None:
        super().__init__(name, Qt.Orientation.Horizontal, [left, centre, right], main=1)

    def usual_size(self, place: int, room: int) -> int:
        if room < theme.scaled(_ROOM_FOR_BOTH):  # the right panel starts folded
            return 0 if place else min(theme.scaled(_NARROW), round(room * 0.38))
        return min(theme.scaled(RIGHT if place else LEFT), round(room * (0.27 if place else 0.24)))


class Offer(NamedTuple):
    """What can be exported now, by title. Each is made only when it is asked for."""

    figures: Mapping[str, Callable[[], QWidget]] = MappingProxyType({})
    tables: Mapping[str, Callable[[], str]] = MappingProxyType({})  # as CSV
    python: Callable[[], str] | None = None
    command: Callable[[], str] | None = None


class Page(QWidget):
    """Fills the window below the top bar. A command with a shortcut works in every mode unless it is disabled."""

    commands: Commands = MappingProxyType({})
    keys: Mapping[str, str] = MappingProxyType({})  # for Help: what else the keyboard does here
    run_action: QAction | None = None  # what Run does here, if it does not run the run
    bar: QWidget | None = None  # what the top bar shows in place of the run's transport

    @property
    def grid_view(self) -> GridView | None:
        """The one that the View menu zooms."""
        return None

    @property
    def unreadable(self) -> str:
        """A sentence about typed text that Save would leave out, if there is any."""
        return ""

    @property
    def costly_work(self) -> str:
        """A sentence about results that no file holds and that are slow to make again, if there are any."""
        return ""

    def offer(self) -> Offer | None:
        """None leaves it to the world and its run."""
        return None

    def enter(self) -> None:
        pass

    def leave(self) -> None:
        pass

    def shut_down(self) -> None:
        """Stop any thread or timer."""
