"""The worker's Qt end: keeps the run in step with the document, and reads its reports on a timer."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from tdsim.gui.collector import Collector
from tdsim.gui.document import Document
from tdsim.gui.worker import Worker
from tdsim.lab.player import Status
from tdsim.lab.settings import SETTINGS

_TICK_MS = 15
_NOTHING = Status(None, "", False, None, False)


class RunLink(QObject):
    reported = Signal()  # `status` is new
    playing_changed = Signal()
    failed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.status = _NOTHING
        self.playing = False  # as asked for, until the worker has caught up with what was asked
        self.rest = 0.0  # the least time between reports while playing, which a slow view can raise
        self._document = document
        self._loaded_at = self._reported_at = 0
        self._last_read = 0.0
        self._collector = Collector(self)
        self._worker = Worker()
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        document.opened.connect(self.reset)
        document.changed.connect(self._follow_edit)
        self.reset()

    @property
    def settled(self) -> bool:
        """Whether all that was asked for has been done, and reported."""
        return self._reported_at == self._worker.commands_sent and not self.playing

    def reset(self) -> None:
        self._experiment = self._document.experiment
        self._send(False, "load", self._experiment)
        self._loaded_at = self._worker.commands_sent
        self.status = _NOTHING
        self.reported.emit()

    def play(self) -> None:
        self._send(True, "play")

    def pause(self) -> None:
        self._send(False, "pause")

    def step(self) -> None:
        self._send(False, "step")

    def finish_episode(self) -> None:
        self._send(False, "finish_episode")  # mostly over at once, so Run need not flicker to Pause

    def set_speed(self, steps_per_second: float) -> None:
        self._send(self.playing, "set_speed", steps_per_second)

    def close(self) -> None:
        self._timer.stop()
        self._worker.stop(seconds=0.3)
        self._collector.close()

    def _follow_edit(self) -> None:
        old, new = self._experiment, self._document.experiment
        before = old.settings
        changes = {name: value for name, value in new.settings.items() if before.get(name) != value}
        if old.world != new.world or not all(SETTINGS[name].live for name in changes):
            self.reset()
        elif changes:
            self._experiment = new
            self._send(self.playing, "change", changes)

    def _send(self, playing: bool, method: str, *arguments: object) -> None:
        self._worker.send(method, *arguments)
        self._set_playing(playing)

    def _set_playing(self, playing: bool) -> None:
        if playing != self.playing:
            self.playing = playing
            self.playing_changed.emit()

    def _poll(self) -> None:
        while not self._worker.failures.empty():
            self.failed.emit(self._worker.failures.get())
        if self.playing and time.perf_counter() - self._last_read < self.rest:
            return
        report = self._worker.read()
        if report is None or report.commands_done < self._loaded_at:
            return
        self._last_read = time.perf_counter()
        self.status, self._reported_at = report.status, report.commands_done
        if report.commands_done == self._worker.commands_sent:
            self._set_playing(report.status.playing)
        self.reported.emit()
