"""The Qt end of the run's threads: it tells the worker of the document's changes, and reads its status on a timer."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tdsim.cancelling import Cancelled
from tdsim.engine.compiling.background import BackgroundCompiler
from tdsim.errors import TdsimError
from tdsim.gui.document.collector import Collector
from tdsim.gui.document.document import Document
from tdsim.gui.widgets.progress import wait_until
from tdsim.lab.experiment.experiment import MOST_LEARNERS, Experiment
from tdsim.lab.playback.client import PlayerClient
from tdsim.lab.playback.commands import Cancel, Capture, Command, FinishEpisode, Move, Pause, SetBreakpoints, Start
from tdsim.lab.playback.labels import learner_labels
from tdsim.lab.playback.live_analysis import Analysis, LiveAnalysis, Subject
from tdsim.lab.playback.series import columns_of
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.playback.status import NOTICEABLE, Status
from tdsim.lab.playback.worker import Worker
from tdsim.lab.playback.workspace import Workspace
from tdsim.lab.run.breakpoints import Breakpoint
from tdsim.lab.run.timeline import SavedRun
from tdsim.worlds.world import World

_TICK_MS, _FIRST_PAINT_MS = 15, 100
_MEASURING_SECONDS = 2  # that Save Run gives the analysis, to finish the curves


class LearnerRun(NamedTuple):
    """All that is shown of one learner."""

    label: str
    snapshot: Snapshot | None
    analysis: Analysis
    problem: str = ""  # why it cannot go on, unless it is the selected one


class RunLink(QObject):
    reported = Signal()  # `status` or `analysis` is new
    playing_changed = Signal()
    breakpoints_changed = Signal()
    failed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._rest = 0.0  # the least time between reports while playing
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self.practising = False  # whether Practice is on show, so that nothing may tell an update's result
        self.is_finishing_episode = False  # whether it was last started by Episode, and not by Run
        self._document = document
        self._following = True
        self._origins: list[Experiment] = []  # of the runs that the worker was last told of
        self._labels: tuple[list[Experiment], list[str]] = [], []
        self._refusal = ""  # why the last intervention was not made
        self._was_playing = self._is_solving = False
        self._last_read = 0.0
        self._failures: queue.SimpleQueue[Exception] = queue.SimpleQueue()
        self._on_show = threading.Event()  # until then, importing SciPy and numba would hold the launch up
        self._collector = Collector(self)
        self._compiler = BackgroundCompiler(self._failures.put, self._on_show)
        self._worker = Worker(self._compiler.request, self._failures.put)
        self.wait_for_kernel = self._compiler.wait_for
        self._analyses = [LiveAnalysis(self.wait_for_kernel) for _ in range(MOST_LEARNERS)]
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
        return self._analyses[self._document.workspace.selected].analysis

    @property
    def learners(self) -> list[LearnerRun]:
        latest, selected = [each.latest for each in self._document.timelines], self._document.workspace.selected
        if list(map(id, latest)) != list(map(id, self._labels[0])):
            self._labels = latest, learner_labels(latest, [each.origin for each in self._document.timelines])
        statuses = map(self._client.status_of, range(len(latest)))
        return [
            LearnerRun(
                label, status.snapshot, self._analyses[place].analysis, "" if place == selected else status.problem
            )
            for place, (label, status) in enumerate(zip(self._labels[1], statuses, strict=True))
        ]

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
        return self.caught_up and not (self.playing or any(status.busy for status in self._client.report.learners))

    @property
    def analysed(self) -> bool:
        return all(analysis.is_done_with(subject) for analysis, subject in self._subjects)

    @property
    def job(self) -> tuple[str, float] | None:
        """The title and the progress of long work."""
        jobs = filter(None, (status.job for status in self._client.report.learners))
        return next(jobs, None) or (("Solving", 0.0) if self._is_solving else None)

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
        if isinstance(command, Start):
            self.is_finishing_episode = isinstance(command, FinishEpisode)
        self._client.send(command)
        self._announce_playing()

    def set_value(self, state: int, action: int | None, value: float) -> None:
        self.apply(lambda workspace: workspace.set_value(state, action, value))

    def move_agent(self, state: int) -> None:
        self.apply(lambda workspace: workspace.move_agent(state))

    def drive(self, action: int) -> None:
        if self.playing:
            self.send(Pause())
        # After quick keys the snapshots are out of date, but then the agents are already together.
        snapshots = enumerate(each.snapshot for each in self.learners if self.caught_up)
        states = {at: each.pending.next_state or 0 if each.pending else each.state for at, each in snapshots if each}
        self.apply(lambda workspace: workspace.drive(action, states))

    def set_breakpoints(self, points: Iterable[Breakpoint]) -> None:
        self.breakpoints = tuple(dict.fromkeys(points))
        self.send(SetBreakpoints(self.breakpoints))
        self.breakpoints_changed.emit()

    def toggle_breakpoint(self, point: Breakpoint) -> None:
        others = [each for each in self.breakpoints if each != point]
        self.set_breakpoints(others if point in self.breakpoints else [*others, point])

    def want(self, measures: Iterable[str]) -> None:
        wanted = list(measures)
        for analysis in self._analyses:
            analysis.want(wanted)

    def rest_after(self, cost: float, speed: float) -> None:
        """A costly picture is drawn less often, which leaves the window time to answer, and the run its speed."""
        self._rest = max(0.025, 3 * cost) if speed < math.inf else max(0.05, 8 * cost)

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
        for analysis in self._analyses:
            analysis.close(seconds=0.3)
        self._collector.close()

    @property
    def _subjects(self) -> list[tuple[LiveAnalysis, Subject | None]]:
        workspace, subjects = self._document.workspace, list[Subject | None]()
        budget = workspace.timeline.latest.settings["episodes"]
        for place, status in enumerate(map(self._client.status_of, range(len(workspace.learners)))):
            selected = place == workspace.selected
            subjects.append(
                Subject(status.snapshot, status.shares, status.by_steps, budget, selected) if status.snapshot else None
            )
        return list(zip(self._analyses, subjects, strict=False))

    def apply(self, act: Callable[[Workspace], object]) -> None:
        """Make an edit that may be refused. The status line then says why."""
        try:
            self._document.apply(act)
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
        self._client.update(may_play, (slide.workspace for slide in self._document.set_aside.values()))
        old, self._origins = self._origins, [timeline.origin for timeline in self._document.timelines]
        renewed = [place for place, each in enumerate(self._origins) if place >= len(old) or old[place] is not each]
        for place in renewed:
            self._analyses[place].start_over()
        if renewed:
            self.printed.clear()
            self.set_breakpoints(point for point in self.breakpoints if point.fits(self._origins[0].world))
        self._announce_playing()

    def _announce_playing(self) -> None:
        if self.playing != self._was_playing:
            self._was_playing = self.playing
            self.playing_changed.emit()

    def _poll(self) -> None:
        while not self._failures.empty():
            self.failed.emit(self._failures.get())
        if self.playing and time.perf_counter() - self._last_read < self._rest:
            return
        before = self._news
        self._read_status()
        self._is_solving = self._worker.seconds_in_slice > NOTICEABLE and not self.agent_waited
        for place, (analysis, subject) in enumerate(self._subjects if self._on_show.is_set() else ()):
            try:
                analysis.update(subject, may_rest=self.playing and not self._client.status_of(place).behind)
            except Exception as error:
                self.failed.emit(error)
        if all(old is new for old, new in zip(before, self._news, strict=True)):
            return
        if not self._on_show.is_set():
            QTimer.singleShot(_FIRST_PAINT_MS, self, self._on_show.set)
        self._last_read = time.perf_counter()
        self.reported.emit()

    @property
    def _news(self) -> list[object]:
        return [self._client.report, self._is_solving, *(each.analysis for each in self._analyses)]

    def _read_status(self) -> None:
        report = self._worker.read()
        if report is None or (any(status.playing for status in report.learners) and not self.playing):
            return  # drawing a run that is being paused would only hold up the pause
        self._client.receive(report)
        self._announce_playing()
        refusals = [status.problem for status in report.learners if status.refused]
        if (
            refusals
            and report is self._client.report
            and self._client.is_current
            and self._document.workspace.can_withdraw
        ):
            self._document.apply(Workspace.withdraw_intervention)
            self._refusal = refusals[0].partition("\n")[0]
