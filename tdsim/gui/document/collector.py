"""Collects cyclic garbage on the GUI thread only. On the worker, it could destroy a QObject and crash."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

_TICK_MS, _TICKS_PER_FULL = 250, 80
_MANY_MODULES = 50
_M_ARENA_MAX = -8


class Collector(QObject):
    _modules = 0  # how many had been imported at the last freeze

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._was_enabled = gc.isenabled()
        gc.disable()
        if sys.platform == "linux":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)  # with a heap for each thread, freed memory is seldom used again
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
        if len(sys.modules) > Collector._modules + _MANY_MODULES:
            # Their objects need never be searched. At any other time, this would only make garbage immortal.
            Collector._modules = len(sys.modules)
            gc.freeze()
        full = self._ticks % _TICKS_PER_FULL == 0
        gc.collect(2 if full else 1)
        if full and sys.platform == "linux":
            ctypes.CDLL(None).malloc_trim(0)  # glibc would keep freed memory, hundreds of MB in all
