"""The Qt end of the run's threads: it tells the worker of the document's changes, and reads its status on a timer."""

import queue
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tdsim.cancelling import Cancelled
from tdsim.engine.compiling.background import BackgroundCompiler
from tdsim.errors import TdsimError
from tdsim.gui.document.collector import Collector
from tdsim.gui.document.document import Document
from tdsim.gui.widgets.progress import wait_until
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.playback.client import PlayerClient
from tdsim.lab.playback.commands import Cancel, Capture, Command, Move, Pause, SetBreakpoints
from tdsim.lab.playback.live_analysis import Analysis, LiveAnalysis, Subject
from tdsim.lab.playback.player import NOTICEABLE, Status
from tdsim.lab.playback.series import columns_of
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.playback.worker import Worker
from tdsim.lab.playback.workspace import Workspace
from tdsim.lab.run.breakpoints import Breakpoint
from tdsim.lab.run.timeline import SavedRun
from tdsim.worlds.world import World

_TICK_MS, _FIRST_PAINT_MS = 15, 100
_MEASURING_SECONDS = 2  # that Save Run gives the analysis, to finish the curves


class RunLink(QObject):
    reported = Signal()  # `status` or `analysis` is new
    playing_changed = Signal()
    breakpoints_changed = Signal()
    failed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.rest = 0.0  # the least time between reports while playing, which a slow view can raise
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self._document = document
        self._following = True
        self._origin: Experiment | None = None  # of the run that the worker was last told of
        self._refusal = ""  # why the last intervention was not made
        self._was_playing = self._is_solving = False
        self._last_read = 0.0
        self._failures: queue.SimpleQueue[Exception] = queue.SimpleQueue()
        self._on_show = threading.Event()  # until then, importing SciPy and numba would hold the launch up
        self._collector = Collector(self)
        self._compiler = BackgroundCompiler(self._failures.put, self._on_show)
        self._worker = Worker(self._compiler.request, self._failures.put)
        self._live_analysis = LiveAnalysis(self._compiler.wait_for)
        self._client = PlayerClient(document.workspace, self._worker.send)
        self.printed = self._worker.printed
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        document.opened.connect(self._open)
        document.swapped.connect(lambda: self._follow(may_play=False))
        document.changed.connect(self._follow)
        self._open()

    @property
    def status(self) -> Status:
        return self._client.status

    @property
    def snapshot(self) -> Snapshot | None:
        return self.status.snapshot

    @property
    def analysis(self) -> Analysis:
        return self._live_analysis.analysis

    @property
    def world(self) -> World:
        """The one on show."""
        return (self.snapshot.experiment if self.snapshot else self._document.experiment).world

    @property
    def playing(self) -> bool:
        return self._client.playing

    @property
    def caught_up(self) -> bool:
        return self._client.caught_up

    @property
    def settled(self) -> bool:
        return self.caught_up and not (self.playing or self.status.busy)

    @property
    def analysed(self) -> bool:
        return self._live_analysis.is_done_with(self._subject)

    @property
    def job(self) -> tuple[str, float] | None:
        """The title and the progress of long work."""
        return self.status.job or (("Solving", 0.0) if self._is_solving else None)

    @property
    def agent_waited(self) -> float:
        """The seconds that a user's agent has spent in the call under way."""
        return self._worker.supervisor.waited

    @property
    def problem(self) -> str:
        """Why the run cannot go on."""
        unfinished = next(self._document.experiment.world.problems(), "")
        return str(unfinished) or (self.status.problem if self._client.is_current else "")

    @property
    def notice(self) -> str:
        return self._refusal or self.status.notice

    def set_following(self, following: bool) -> None:
        """While the run is out of sight it is paused, and the worker is not told of each stroke."""
        self._following = following
        if not following:
            self.send(Pause())
        self._follow()

    def send(self, command: Command) -> None:
        if isinstance(command, Move | Capture):
            self._refusal = ""
            self._update_worker(may_play=False)
        self._client.send(command)
        self._announce_playing()

    def set_value(self, state: int, action: int | None, value: float) -> None:
        self._intervene(lambda workspace: workspace.set_value(state, action, value))

    def move_agent(self, state: int) -> None:
        self._intervene(lambda workspace: workspace.move_agent(state))

    def drive(self, action: int) -> None:
        if self.playing:
            self.send(Pause())
        self._intervene(lambda workspace: workspace.drive(action))

    def set_breakpoints(self, points: Iterable[Breakpoint]) -> None:
        self.breakpoints = tuple(dict.fromkeys(points))
        self.send(SetBreakpoints(self.breakpoints))
        self.breakpoints_changed.emit()

    def toggle_breakpoint(self, point: Breakpoint) -> None:
        others = [each for each in self.breakpoints if each != point]
        self.set_breakpoints(others if point in self.breakpoints else [*others, point])

    def want(self, measures: Iterable[str]) -> None:
        self._live_analysis.want(measures)

    def capture(self, parent: QWidget) -> SavedRun:
        """Pause, and give all that Save Run writes. If that is slow, a dialog offers to raise `Cancelled`."""
        result: Future[SavedRun | None] = Future()
        self.send(Pause())
        self.send(Capture(result))
        try:
            wait_until(parent, "Waiting for the run…", lambda: result.done() and self.caught_up)
        except Cancelled:
            self.send(Cancel())
            raise
        if (saved := result.result()) is None:
            raise TdsimError(f"There is no run. {self.problem}")
        deadline = time.perf_counter() + _MEASURING_SECONDS
        wait_until(parent, "Measuring the run…", lambda: self.analysed or time.perf_counter() > deadline)
        timeline = self._document.timeline
        return replace(saved, origin=timeline.described_origin, measures=columns_of(self.status.shares))

    def close(self) -> None:
        self._timer.stop()
        self._compiler.close()
        self._on_show.set()
        self._worker.stop(seconds=0.3)
        self._live_analysis.close(seconds=0.3)
        self._collector.close()

    @property
    def _subject(self) -> Subject | None:
        status, budget = self.status, self._document.experiment.settings["episodes"]
        return Subject(status.snapshot, status.shares, status.by_steps, budget) if status.snapshot else None

    def _intervene(self, act: Callable[[Workspace], object]) -> None:
        try:
            self._document.intervene(act)
        except TdsimError as error:
            self._refusal = str(error)
            self.reported.emit()

    def _open(self) -> None:
        self.breakpoints = ()
        self._update_worker(may_play=False)
        self.reported.emit()

    def _follow(self, may_play: bool = True) -> None:
        self._refusal = ""
        if self._following:
            self._update_worker(may_play)
        if self.playing and self.problem:
            self.send(Pause())
        self.reported.emit()

    def _update_worker(self, may_play: bool) -> None:
        self._client.update(may_play)
        if (origin := self._document.timeline.origin) is not self._origin:
            self._origin = origin
            self._live_analysis.start_over()
            self.printed.clear()
            self.set_breakpoints(point for point in self.breakpoints if point.fits(origin.world))
        self._announce_playing()

    def _announce_playing(self) -> None:
        if self.playing != self._was_playing:
            self._was_playing = self.playing
            self.playing_changed.emit()

    def _poll(self) -> None:
        while not self._failures.empty():
            self.failed.emit(self._failures.get())
        if self.playing and time.perf_counter() - self._last_read < self.rest:
            return
        before = self.status, self.analysis, self._is_solving
        self._read_status()
        self._is_solving = self._worker.seconds_in_slice > NOTICEABLE and not self._document.experiment.agent
        if self._on_show.is_set():
            try:
                self._live_analysis.update(self._subject, may_rest=self.playing and not self.status.behind)
            except Exception as error:
                self.failed.emit(error)
        if all(old is new for old, new in zip(before, (self.status, self.analysis, self._is_solving), strict=True)):
            return
        if not self._on_show.is_set():
            QTimer.singleShot(_FIRST_PAINT_MS, self, self._on_show.set)
        self._last_read = time.perf_counter()
        self.reported.emit()

    def _read_status(self) -> None:
        status = self._worker.read()
        if status is None or (status.playing and not self.playing):  # drawing this would only hold up the pause
            return
        self._client.receive(status)
        self._announce_playing()
        if (
            status.refused
            and status is self.status
            and self._client.is_current
            and self._document.workspace.can_withdraw
        ):
            self._document.intervene(Workspace.withdraw_intervention)
            self._refusal = status.problem.partition("\n")[0]
