"""Collects cyclic garbage on the GUI thread only. On the worker, it could destroy a QObject and crash."""

import gc
import time

from PySide6.QtCore import QObject, QTimer

_TICK_MS, _TICKS_PER_FULL = 250, 80
_NOTICEABLE_SECONDS = 0.015


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._was_enabled = gc.isenabled()
        gc.disable()
        self._ticks = 0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        if self._was_enabled:
            gc.enable()

    def _collect(self) -> None:
        self._ticks += 1
        began = time.perf_counter()
        gc.collect(1 if self._ticks % _TICKS_PER_FULL else 2)
        if time.perf_counter() - began > _NOTICEABLE_SECONDS:
            gc.freeze()  # so many survivors are imported modules, which need not be searched again
