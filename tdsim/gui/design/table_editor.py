"""A table world as a spreadsheet, with its optimal values below."""

from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from PySide6.QtCore import QAbstractItemModel, QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QHeaderView,
    QLineEdit,
    QSplitter,
    QTableView,
    QWidget,
)

from tdsim.errors import TdsimError
from tdsim.files.clipboard import block_from_text, block_to_text
from tdsim.gui.board import Board
from tdsim.gui.design.commands import Actions
from tdsim.gui.design.editor import Editor
from tdsim.gui.design.live import LiveSolver
from tdsim.gui.design.table_models import RowsModel, StatesModel
from tdsim.gui.document import Document
from tdsim.gui.page import LEFT
from tdsim.gui.scene import Scene
from tdsim.gui.widgets import GAP, Card, column, describe, heading, label, row
from tdsim.lab.wording import counted, number
from tdsim.worlds import table_editing
from tdsim.worlds.regions import Box
from tdsim.worlds.table import BLANK, Table, check_row_count
from tdsim.worlds.table_editing import COLUMNS

if TYPE_CHECKING:
    from tdsim.lab.flaws import Flaw

_MOST_CELLS = 1_000_000  # that are copied or cleared at once


class _Sheet(QTableView):
    """Keeps letters and Space from the window's shortcuts. Enter edits a cell, and then goes down."""

    def __init__(self, model: QAbstractItemModel, name: str, tip: str) -> None:
        super().__init__()
        self.setObjectName(name.lower())
        self.setAccessibleName(name)
        self.setAccessibleDescription(tip)
        self.setModel(model)
        self.setProperty("look", "sheet")
        self.setWordWrap(False)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().setDefaultSectionSize(25)
        self.setTabKeyNavigation(False)  # Tab still goes to the next cell from one that is being typed in

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            plain = not event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
            if plain and event.text() and event.text().isprintable():
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.state() != QTableView.State.EditingState and self.currentIndex().flags() & Qt.ItemFlag.ItemIsEditable:
            self.edit(self.currentIndex())

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, hint)
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache:  # by Enter
            self.step(1, 0)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Along the row, as in a spreadsheet. Past its end, the focus leaves the table."""
        return (self.hasFocus() and self.step(0, 1 if forward else -1)) or super().focusNextPrevChild(forward)

    def step(self, down: int, right: int) -> bool:
        here = self.currentIndex()
        if (there := here.sibling(here.row() + down, here.column() + right)).isValid():
            self.setCurrentIndex(there)
        return there.isValid()

    def finish(self) -> None:
        if isinstance(box := self.indexWidget(self.currentIndex()), QLineEdit):
            self.commitData(box)
            self.closeEditor(box, QAbstractItemDelegate.EndEditHint.NoHint)


class TableEditor(Editor):
    def __init__(self, document: Document, solver: LiveSolver, actions: Actions) -> None:
        super().__init__()
        self._document, self._solver = document, solver
        self._rows, self._states = RowsModel(self._table), StatesModel(self._table)
        self.sheet = _Sheet(self._rows, "Transitions", "One row for each outcome of an action. Type to edit a cell.")
        self.states = _Sheet(self._states, "States", "Space ticks a state as a start or as an end.")
        self._board, self._count, self._value = Board(), label(look="muted"), label(look="muted")
        self._value.setObjectName("best_return")
        self._lay_out(actions)
        self.commands = {
            "cut": self._cut,
            "copy": self._copy,
            "paste": self._paste,
            "delete": partial(self._clear, "Clear"),
            "select_all": self.sheet.selectAll,
            "insert_rows": partial(self._insert_rows, after=False),
            "insert_rows_after": partial(self._insert_rows, after=True),
            "delete_rows": self._delete_rows,
            "balance": lambda: self._edit(table_editing.balance(self._table), "Make chances add up"),
        }
        for model in (self._rows, self._states):
            model.edited.connect(self._edit)
        self._rows.said.connect(self.said)
        self.sheet.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.sheet.customContextMenuRequested.connect(
            lambda at: self.menu_wanted.emit(self.sheet.viewport().mapToGlobal(at))
        )
        self.setFocusProxy(self.sheet)

    @property
    def _table(self) -> Table:
        world = self._document.experiment.world
        assert isinstance(world, Table)
        return world

    @property
    def _box(self) -> Box:
        ranges, here = self.sheet.selectionModel().selection(), self.sheet.currentIndex()
        if ranges.isEmpty():
            return Box(max(here.row(), 0), max(here.column(), 0), 1, 1)
        parts = [ranges.at(place) for place in range(ranges.count())]
        first = min(part.top() for part in parts), min(part.left() for part in parts)
        return Box.between(first, (max(part.bottom() for part in parts), max(part.right() for part in parts)))

    def start_over(self) -> None:
        self._rows.unread = {}
        self.sheet.reset()
        self._rows.show_table(self._table)
        self.sheet.setCurrentIndex(self._rows.index(0, 0))

    def refresh(self) -> None:
        table = self._table
        self._rows.show_table(table)
        self._states.show_table(table)
        self._count.setText(f"{counted(len(table.rows), 'row')}, {counted(table.size, 'state')}")
        self._solver.request(table, "Q*")
        for (row_, column_), (_, fault) in list(self._rows.unread.items())[:1]:
            self.said.emit(f"Row {row_ + 1}, {COLUMNS[column_]}: {fault} Until then, the cell keeps its old value.")
        if self._solver.solution is None:
            self.show_solution()

    def show_solution(self) -> None:
        solution = self._solver.solution
        solved = solution is not None and solution.sheet is not None and isinstance(solution.world, Table)
        self._board.setVisible(solved)
        if solution and solved:
            self._board.show_scene(Scene(solution.world, solution.sheet))
            self._value.setText(f"Best return from the start: {number(solution.start_value)}")
        else:
            self._value.setText("Working them out…" if self._solver.busy else "None until the table is mended.")

    def point_out(self, flaw: "Flaw") -> None:
        own = (self._table.rows.state == flaw.states[0]) | (self._table.rows.next == flaw.states[0])
        self.sheet.setCurrentIndex(self._rows.index(flaw.rows[0] if flaw.rows else int(own.argmax()), 0))
        self.sheet.setFocus()

    def finish(self) -> None:
        self.sheet.finish()

    def _edit(self, table: Table, what: str) -> None:
        before = self._document.experiment
        self._document.edit_world(table, what)
        if self._document.experiment is before:  # only what cannot be read has changed
            self.said.emit("")
            self.refresh()

    def _places(self) -> tuple[range, range]:
        """The selected rows, without the empty one at the end, and columns."""
        box = self._box
        if box.height * box.width > _MOST_CELLS:
            raise TdsimError(f"That is more than {_MOST_CELLS:,} cells. Select fewer, or save and use the CSV file.")
        last = max([len(self._table.rows), *(row + 1 for row, _ in self._rows.unread)])
        return range(box.top, min(box.top + box.height, last)), range(box.left, box.left + box.width)

    def _copy(self) -> None:
        rows, columns = self._places()
        QApplication.clipboard().setText(block_to_text([self._rows.text_at(r, c) for c in columns] for r in rows))

    def _cut(self) -> None:
        self._copy()
        self._clear("Cut")

    def _clear(self, what: str) -> None:
        self._rows.type(dict.fromkeys(product(*self._places()), ""), what)

    def _paste(self) -> None:
        block, box = block_from_text(QApplication.clipboard().text()), self._box
        if not block:
            raise TdsimError("There is no text on the clipboard. Copy some cells first.")
        if len(block) == len(block[0]) == 1:  # one value fills the selection
            block = [block[0] * box.width] * max(len(self._places()[0]), 1)
        check_row_count(box.top + len(block))
        left = 0 if len(block[0]) == len(COLUMNS) else box.left
        typed = {(box.top + r, left + c): text for r, line in enumerate(block) for c, text in enumerate(line)}
        self._rows.type(typed, "Paste")

    def _insert_rows(self, after: bool) -> None:
        box = self._box
        at = min(box.top + box.height * after, len(self._table.rows))
        table = table_editing.insert_rows(self._table, at, [BLANK] * box.height)
        self._rows.unread = {(r + box.height * (r >= at), c): kept for (r, c), kept in self._rows.unread.items()}
        self._edit(table, "Insert rows")
        self.sheet.setCurrentIndex(self._rows.index(at, 0))

    def _delete_rows(self) -> None:
        box = self._box
        gone, unread = range(box.top, box.top + box.height), self._rows.unread
        self._rows.unread = {(r - len(gone) * (r > box.top), c): unread[r, c] for r, c in unread if r not in gone}
        self._edit(table_editing.delete_rows(self._table, gone), "Delete rows")
        self.sheet.setCurrentIndex(self._rows.index(min(box.top, len(self._table.rows)), box.left))

    def _lay_out(self, actions: Actions) -> None:
        self.states.verticalHeader().hide()
        self.states.setShowGrid(False)
        for place in (1, 2):
            self.states.horizontalHeader().setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
            self.states.setColumnWidth(place, 44)
        about = label("Episodes begin in any ticked start. A state without rows must be an end.", "muted", wrap=True)
        describe(about, "States", self.states.accessibleDescription())
        buttons = [actions.button(name) for name in ("insert_rows", "insert_rows_after", "delete_rows", "balance")]
        buttons[-1].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        side, upper, lower = Card(), Card(), Card()
        for card, layout in (
            (side, column(heading("States"), about, self.states)),
            (upper, column(row(heading("Transitions"), self._count, None, row(*buttons, spacing=0)), self.sheet)),
            (lower, column(row(heading("Optimal values"), self._value, None), self._board, None)),
        ):
            layout.setContentsMargins(12, 10, 12, 8)
            layout.setStretch(2 if card is side else 1, 1)
            card.setLayout(layout)
        side.setFixedWidth(LEFT)
        splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP, childrenCollapsible=False)
        splitter.addWidget(upper)
        splitter.addWidget(lower)
        splitter.setSizes([390, 240])
        self.setLayout(row(side, splitter, spacing=GAP))
