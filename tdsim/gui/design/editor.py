"""The interface that the grid editor and the table editor give to the Design mode."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QWidget

from tdsim.gui.views.grid.view import GridView


class Editor(QWidget):
    notified = Signal(str)  # something for the user to read, until the next edit
    menu_wanted = Signal(QPoint)
    side_wanted = Signal()  # the left panel must be unfolded

    side: QWidget  # what the page shows in its left panel
    commands: Mapping[str, Callable[[], object]]  # by the names of `Actions`
    grid_view: GridView | None = None

    @property
    def unreadable(self) -> str:
        """A sentence about typed text that is not in the world, and so would not be saved. Empty if there is none."""
        return ""

    def reset_for_new_file(self) -> None:
        """Another experiment was opened."""

    def refresh(self) -> None:
        """Show the document's world."""

    def show_solution(self) -> None:
        """Show the solver's latest solution."""

    def show_place(self, states: tuple[int, ...], rows: tuple[int, ...]) -> None:
        """Select the first of these rows or states, which have a problem."""

    def finish(self) -> None:
        """Commit what is being drawn or typed."""
