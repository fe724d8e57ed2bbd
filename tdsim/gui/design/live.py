"""Solves the world that is being drawn, and looks for its flaws, in a thread. Only the latest world is worked on."""

import threading
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Qt, Signal

from tdsim.engine.background import BackgroundCompiler
from tdsim.errors import TdsimError
from tdsim.gui.sheet import Sheet, exact_sheet
from tdsim.lab.experiment import Experiment
from tdsim.worlds.world import World, mdp_of

if TYPE_CHECKING:
    from tdsim.lab.flaws import Flaw


class Solution(NamedTuple):
    world: World
    flaws: "list[Flaw]"
    sheet: Sheet | None = None  # none if it is unfinished, or none was asked for
    start_value: float = 0.0


class _Request(NamedTuple):
    world: World
    values: str  # "V*", "Q*" or nothing


class LiveSolver(QObject):
    solved = Signal()
    failed = Signal(object)
    _found = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.solution: Solution | None = None  # perhaps of an earlier world
        self._wanted: _Request | None = None
        self._answered: _Request | None = None
        self._wake, self._closed = threading.Event(), threading.Event()
        self._compiler = BackgroundCompiler(self._compiler_failed)
        self._compiler_works = True
        self._thread = threading.Thread(target=self._work, name="tdsim-designer", daemon=True)
        self._found.connect(self._take, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._wanted is not None and self._wanted is not self._answered

    def request(self, world: World, values: str) -> None:
        if (world, values) != self._wanted:
            self._wanted = _Request(world, values)
            self._wake.set()
            if self._thread.ident is None:
                self._thread.start()

    def rest(self) -> None:
        """Drop what was asked for, and what was found."""
        self._wanted = self.solution = None

    def close(self) -> None:
        self._closed.set()
        self._wake.set()
        self._compiler.close()
        if self._thread.is_alive():
            self._thread.join(0.2)

    def _take(self, request: _Request, solution: Solution) -> None:
        if self._wanted is not None:
            self._answered, self.solution = request, solution
            self.solved.emit()

    def _work(self) -> None:
        done = None
        while self._wake.wait() and not self._closed.is_set():
            self._wake.clear()
            if (request := self._wanted) is None or request is done:
                continue
            solution: Solution | None = Solution(request.world, [])
            try:
                solution = self._solve(request)
            except Exception as error:
                if not self._closed.is_set():
                    self.failed.emit(error)
            if solution and not self._closed.is_set():
                done = request
                self._found.emit(request, solution)

    def _solve(self, request: _Request) -> Solution | None:
        """None if another world was asked for while the solver was being compiled."""
        from tdsim.exact.optimum import kernel_needed  # these import SciPy, which must not hold up the window
        from tdsim.lab.answers import solve
        from tdsim.lab.flaws import Flaw, flaws

        world = request.world
        try:
            mdp = mdp_of(world)
        except TdsimError:
            return Solution(world, flaws(world, solving=False))
        if (kernel := kernel_needed(mdp)) and not kernel.ready:
            self._found.emit(None, Solution(world, flaws(world, solving=False)))
            self._compiler.request(kernel)
            while self._compiler_works and not kernel.ready:
                if self._closed.wait(0.03) or self._wanted is not request:
                    return None
        if not request.values:
            return Solution(world, flaws(world))
        try:
            answer = solve(Experiment(world))
        except TdsimError as error:
            return Solution(world, [Flaw("limit", "error", str(error))])
        sheet = exact_sheet(answer, mdp, request.values, by_action=request.values == "Q*")
        _ = sheet.scale  # worked out here rather than in a frame
        return Solution(world, flaws(world), sheet, answer.start_value)

    def _compiler_failed(self, error: Exception) -> None:
        self._compiler_works = False
        self.failed.emit(error)
