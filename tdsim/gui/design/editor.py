"""What the Design mode asks of the editor of either kind of world."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QWidget

from tdsim.gui.views.grid.view import GridView

if TYPE_CHECKING:
    from tdsim.lab.solutions.flaws import Flaw


class Editor(QWidget):
    said = Signal(str)  # something for the user to read, until the next edit
    menu_wanted = Signal(QPoint)

    commands: Mapping[str, Callable[[], object]]  # by the names of `Actions`
    grid_view: GridView | None = None

    @property
    def unreadable(self) -> str:
        """A sentence about typed text that is not in the world, and so would not be saved. Empty if there is none."""
        return ""

    def start_over(self) -> None:
        """Another experiment was opened."""

    def refresh(self) -> None:
        """Show the document's world."""

    def show_solution(self) -> None:
        """The solver has a new one."""

    def point_out(self, flaw: "Flaw") -> None:
        """Go to where it is."""

    def finish(self) -> None:
        """Take what is being drawn or typed as done."""
