"""The Design mode. Its parts are built when it is first entered, and it solves the world only while it is visible."""

from functools import cached_property

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QStackedWidget

from tdsim.errors import TdsimError
from tdsim.gui.design.commands import Actions
from tdsim.gui.design.editor import Editor
from tdsim.gui.design.live import LiveSolver
from tdsim.gui.document.document import Document
from tdsim.gui.document.link import RunLink
from tdsim.gui.page import RIGHT, Page
from tdsim.gui.views.grid.view import GridView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import GAP, Card, column, row
from tdsim.worlds.grid import Grid


class DesignPage(Page):
    def __init__(self, document: Document, link: RunLink) -> None:
        super().__init__()
        self._document = document
        self.editor: Editor | None = None  # None while another mode is shown
        self._editors: dict[type[Editor], Editor] = {}
        self._started: set[Editor] = set()  # those that have seen this experiment
        self.solver = LiveSolver(self)
        self._actions = Actions(self, self._run_command)
        self.commands = self._actions.commands
        self.keys = {
            "Design: click, drag": "Enter, Shift+Arrows",
            "Design: move the selection": "Alt+Arrows",
            "Design: set a reward": "Type a number",
        }
        self.solver.solved.connect(self._show_solution)
        self.solver.failed.connect(link.failed)
        document.changed.connect(self._refresh)
        document.opened.connect(self._start_over)

    @property
    def grid_view(self) -> GridView | None:
        return self.editor.grid_view if self.editor else None

    @property
    def unreadable(self) -> str:
        return next(filter(None, (editor.unreadable for editor in self._editors.values())), "")

    def enter(self) -> None:
        self._show().setFocus()

    def leave(self) -> None:
        if self.editor:
            self.editor.finish()
        self.editor = None
        self.solver.clear()
        self._offer_commands()

    def shut_down(self) -> None:
        self.solver.close()

    @cached_property
    def _stack(self) -> QStackedWidget:
        """Building it lays out the page."""
        from tdsim.gui.design.problems import Problems
        from tdsim.gui.design.rules import RulesPanel

        stack, side = QStackedWidget(), Card()
        self.rules, self.problems = RulesPanel(self._document), Problems()
        self.rules.notified.connect(self.problems.show_message)
        self.problems.wanted.connect(self._show_place)
        layout = column(self.rules, self.problems, spacing=0)
        layout.setStretch(0, 1)
        side.setLayout(layout)
        side.setFixedWidth(RIGHT)
        self.setLayout(row(stack, side, spacing=GAP))
        theme.signals.changed.connect(self._actions.restyle)
        self._actions.restyle()
        for part in (stack, side):
            part.show()
        return stack

    def _start_over(self) -> None:
        self._started.clear()
        self.solver.clear()
        self._refresh()

    def _refresh(self) -> None:
        if self.editor:
            self._show()

    def _show(self) -> Editor:
        from tdsim.gui.design.grid_editor import GridEditor
        from tdsim.gui.design.table_editor import TableEditor

        stack, kind = self._stack, GridEditor if isinstance(self._document.experiment.world, Grid) else TableEditor
        if kind not in self._editors:
            self._editors[kind] = made = kind(self._document, self.solver, self._actions)
            made.notified.connect(self.problems.show_message)
            made.menu_wanted.connect(self._pop_up)
            stack.addWidget(made)
        editor = self._editors[kind]
        if editor is not self.editor:
            self.editor = editor
            stack.setCurrentWidget(editor)
            self._offer_commands()
        if editor not in self._started:
            self._started.add(editor)
            editor.reset_for_new_file()
        self.problems.show_message("")
        editor.refresh()
        self.rules.refresh()
        self._note_run()
        self.setFocusProxy(editor)
        return editor

    def _note_run(self) -> None:
        workspace, note = self._document.workspace, self.problems.run_note
        step, length = workspace.playhead.step, workspace.timeline.length
        if workspace.restarted:
            note.setText(
                "What was learned does not fit this world, so there is a new run. Undo brings the old one back."
            )
        elif step < length:
            note.setText(f"The run is rewound to step {step:,}. An edit starts a new future from there.")
        else:
            note.setText("The agent keeps what it has learned.")
        note.setVisible(workspace.restarted or length > 0)

    def _show_solution(self) -> None:
        if self.editor and (solution := self.solver.solution):
            self.problems.show_flaws(solution.flaws)
            self.editor.show_solution()

    def _show_place(self, states: tuple[int, ...], rows: tuple[int, ...]) -> None:
        if self.editor:
            self.editor.show_place(states, rows)

    def _offer_commands(self) -> None:
        for name, each in self._actions.named.items():
            each.setEnabled(self.editor is not None and name in self.editor.commands)

    def _run_command(self, name: str) -> None:
        if editor := self.editor:
            editor.finish()
            editor.setFocus()
            try:
                editor.commands[name]()
            except TdsimError as error:
                self.problems.show_message(str(error))

    def _pop_up(self, at: QPoint) -> None:
        menu = self._actions.context_menu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(at)
