"""The worker's Qt end: keeps the run in step with the document, and reads its reports on a timer."""

import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tdsim.gui.collector import Collector
from tdsim.gui.document import Document
from tdsim.gui.worker import Worker
from tdsim.lab.analyst import Analysis
from tdsim.lab.breakpoints import Breakpoint
from tdsim.lab.experiment import Experiment, changed_settings, needs_new_run
from tdsim.lab.interventions import Intervention
from tdsim.lab.player import Status
from tdsim.lab.saved_run import SavedRun
from tdsim.lab.snapshot import Snapshot
from tdsim.worlds.mdp import Floats
from tdsim.worlds.world import same_layout

_TICK_MS, _FIRST_PAINT_MS = 15, 100


class _Dropped(NamedTuple):
    """The last run that a new one replaced."""

    edited: Experiment  # the document's, as it then was
    run: "Future[SavedRun | None]"
    measures: Mapping[str, Floats]
    kept: tuple[Intervention, ...]


class RunLink(QObject):
    reported = Signal()  # `status` or `analysis` is new
    playing_changed = Signal()
    breakpoints_changed = Signal()
    held_back = Signal()  # an edit would cost what has been learned, so it has not been passed on
    failed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.status, self.analysis = Status(), Analysis()
        self.playing = False  # as asked for, until the worker has caught up with what was asked
        self.rest = 0.0  # the least time between reports while playing, which a slow view can raise
        self.breakpoints: tuple[Breakpoint, ...] = ()
        self._document = document
        self._following = True
        self.dropped: _Dropped | None = None
        self._kept: tuple[Intervention, ...] = ()  # those that a saved run holds
        self._loaded_at = self._reported_at = 0
        self._last_read = 0.0
        self._collector = Collector(self)
        self._worker = Worker()
        self.printed = self._worker.printed
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        document.opened.connect(self._open)
        document.changed.connect(self._follow)
        self._open()

    @property
    def snapshot(self) -> Snapshot | None:
        return self.status.snapshot

    @property
    def caught_up(self) -> bool:
        """Whether the status is that after all that was asked for."""
        return self._reported_at == self._worker.commands_sent

    @property
    def settled(self) -> bool:
        return self.caught_up and not (self.playing or self.status.busy)

    @property
    def analysed(self) -> bool:
        worker = self._worker
        return not (worker.analyst.wake.is_set() or worker.analysing) and self.analysis is worker.analyst.current

    @property
    def agent_waited(self) -> float:
        """The seconds that a user's agent has spent in the call under way."""
        return self._worker.overseer.waited

    @property
    def in_force(self) -> Experiment:
        """The document's experiment or, after a rewind past a change, the one that the run then had."""
        snapshot, edited = self.snapshot, self._document.experiment
        if snapshot is None or not snapshot.interventions or not self.caught_up or edited is not self._sent:
            return edited
        return snapshot.experiment

    @property
    def behind(self) -> bool:
        """Whether the run, at this step, lacks a change that the document has."""
        return bool(self._settings_apart) or self.in_force.world != self._document.experiment.world

    @property
    def _settings_apart(self) -> dict[str, Any]:
        """Those in force that the document has otherwise. The run is not told of the budget."""
        apart = changed_settings(self._document.experiment, self.in_force)
        return {name: value for name, value in apart.items() if name != "episodes"}

    @property
    def problem(self) -> str:
        """Why the run cannot go on."""
        world = self._document.experiment.world
        return str(next(world.problems(), "")) or (self.status.problem if world is self._sent.world else "")

    @property
    def would_restart(self) -> bool:
        """Whether an edit of the world is about to cost what has been learned."""
        learned = self.snapshot is not None and self.snapshot.furthest > 0
        return learned and not same_layout(self._sent.world, self._document.experiment.world)

    @property
    def unsaved(self) -> bool:
        """Whether the run has interventions that no file holds, and that one could."""
        snapshot = self.snapshot
        return snapshot is not None and not snapshot.experiment.agent and snapshot.interventions not in ((), self._kept)

    def set_following(self, following: bool) -> None:
        """While the world is being drawn, the run waits. All the strokes then reach it as one edit."""
        self._following = following
        if not following:
            self.ask("pause")
        self._follow()

    def reset(self) -> None:
        self._keep_for_later()
        self._load(self._document.experiment)

    def bring_back(self) -> None:
        """The dropped run, with its world and its settings. The present one is dropped in its place."""
        if (dropped := self.dropped) is None or (saved := dropped.run.result(timeout=60)) is None:
            return
        self.dropped, now = None, self._document.experiment
        self._keep_for_later()
        following, self._following = self._following, False
        words = {name: getattr(now, name) for name in ("title", "notes", "comparison")}
        self._document.edit(replace(dropped.edited, **words), "Bring back the last run")
        self._following = following
        self._load(replace(saved.now.experiment, saved=replace(saved, measures=dropped.measures)))
        self._kept = dropped.kept
        self.tell("change", {"episodes": dropped.edited.settings["episodes"]})

    def play(self) -> None:
        self._send(True, "play")

    def ask(self, method: str, *arguments: object) -> None:
        """Send one of `Player`'s commands that pause it."""
        self._send(False, method, *arguments)

    def tell(self, method: str, *arguments: object) -> None:
        """Send one that does not."""
        self._send(self.playing, method, *arguments)

    def change(self, settings: Mapping[str, Any], what: str, continuous: bool = False) -> None:
        """Edit the document's settings. After a rewind the run may need telling what the document says already."""
        document = self._document
        changed = document.experiment.replace(**settings)
        if changed.adjustable == document.experiment.adjustable:
            self.tell("change", changed_settings(self.in_force, self.in_force.replace(**settings)))
        document.edit(changed, what, continuous)

    def set_breakpoints(self, points: Iterable[Breakpoint]) -> None:
        self.breakpoints = tuple(dict.fromkeys(points))
        self.tell("set_breakpoints", self.breakpoints)
        self.breakpoints_changed.emit()

    def toggle_breakpoint(self, point: Breakpoint) -> None:
        others = [each for each in self.breakpoints if each != point]
        self.set_breakpoints(others if point in self.breakpoints else [*others, point])

    def want(self, measures: Iterable[str]) -> None:
        self._worker.analyst.want(measures)

    def capture(self) -> SavedRun | None:
        """Pause, and wait for all that Save Run writes."""
        result: Future[SavedRun | None] = Future()
        self.ask("pause")
        self.ask("capture", result)
        saved, deadline = result.result(timeout=60), time.perf_counter() + 2
        while (self._worker.analyst.wake.is_set() or self._worker.analysing) and time.perf_counter() < deadline:
            time.sleep(0.01)
        return saved and replace(saved, measures=self._worker.analyst.current.measures)

    def note_saved(self, saved: SavedRun) -> None:
        self._kept = saved.interventions

    def close(self) -> None:
        self._timer.stop()
        self._worker.stop(seconds=0.3)
        self._collector.close()

    def _keep_for_later(self) -> None:
        if self.snapshot and (self.snapshot.furthest or self.snapshot.interventions) and not self._sent.agent:
            self.dropped = _Dropped(self._sent, Future(), self.analysis.measures, self._kept)
            self.ask("capture", self.dropped.run)

    def _open(self) -> None:
        self.dropped = None
        self._load(self._document.take_opened(), keep_breakpoints=False)

    def _load(self, experiment: Experiment, keep_breakpoints: bool = True) -> None:
        self._sent = self._document.experiment
        self._kept = experiment.saved.interventions if experiment.saved else ()
        self.status, self.analysis = Status(), Analysis()
        self.ask("load", experiment)
        self._loaded_at = self._worker.commands_sent
        self.set_breakpoints(point for point in self.breakpoints if keep_breakpoints and point.fits(experiment.world))
        self.reported.emit()

    def _follow(self) -> None:
        old, new = self._sent, self._document.experiment
        if not self._following or old is new:
            self.reported.emit()  # the `problem` may be another
        elif self._document.undoing and self.dropped and self.dropped.edited == new and needs_new_run(old, new):
            self.bring_back()
        elif self.would_restart:
            self.held_back.emit()
        elif self.snapshot is not None and any(new.world.problems()):  # the run is kept until the world is mended
            self.ask("pause")
        elif (self.status.problem and self.snapshot is None) or needs_new_run(old, new) or any(old.world.problems()):
            self.reset()
        else:
            self._sent = new
            self.tell("change", changed_settings(old, new), new.world if new.world != old.world else None)

    def _adopt_settings(self) -> None:
        """A change in the past drops the settings of the old future, so the document must drop them too."""
        at_latest = self.snapshot and self.snapshot.steps == self.snapshot.furthest
        if at_latest and (apart := self._settings_apart) and (adopted := self._sent.replace(**apart)) != self._sent:
            self._sent = adopted
            self._document.edit(adopted, "Take the run's settings")

    def _send(self, playing: bool, method: str, *arguments: object) -> None:
        self._worker.send(method, *arguments)
        self._set_playing(playing)

    def _set_playing(self, playing: bool) -> None:
        if playing != self.playing:
            self.playing = playing
            self.playing_changed.emit()

    def _poll(self) -> None:
        worker = self._worker
        while not worker.failures.empty():
            self.failed.emit(worker.failures.get())
        if self.playing and time.perf_counter() - self._last_read < self.rest:
            return
        report = worker.read()
        if report is not None and report.commands_done >= self._loaded_at:
            self.status, self._reported_at = report.status, report.commands_done
            if self.caught_up:
                self._set_playing(report.status.playing)
                self._adopt_settings()
        elif self._reported_at < self._loaded_at or self.analysis is worker.analyst.current:
            return
        if self.status.playing and not self.playing:  # drawing this would only hold up the report of the pause
            return
        if not worker.on_show.is_set():
            QTimer.singleShot(_FIRST_PAINT_MS, self, worker.on_show.set)
        self._last_read, self.analysis = time.perf_counter(), worker.analyst.current
        self.reported.emit()
