"""Gets kernels ready without holding anyone up.

Compiling in a thread would stall the window, so a child process, which is this module, fills the disk
cache. The thread only reads the result.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from tdsim.cancelling import check_cancelled
from tdsim.engine.compiling.kernel import Kernel, kernel_for


class BackgroundCompiler:
    """Prepares one kernel at a time, the one last asked for first."""

    def __init__(self, on_failure: Callable[[Exception], object], gate: threading.Event | None = None) -> None:
        """It does nothing until the `gate`, if there is one, is set."""
        self._on_failure, self._gate = on_failure, gate
        self._lock = threading.Lock()
        self._waiting: list[Kernel] = []
        self._failed: set[Kernel] = set()
        self._thread: threading.Thread | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = False

    def request(self, kernel: Kernel) -> None:
        with self._lock:
            if kernel.ready or kernel in self._failed or self._closed:
                return
            self._waiting = [other for other in self._waiting if other is not kernel] + [kernel]
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="tdsim-compiler", daemon=True)
                self._thread.start()

    def wait_for(self, kernel: Kernel) -> None:
        """Return when it is ready, or has failed. The wait can be cancelled."""
        self.request(kernel)
        while not (kernel.ready or kernel in self._failed or self._closed):
            check_cancelled()
            time.sleep(0.03)
        check_cancelled()

    def close(self) -> None:
        """Cancel what can be. A thread that is reading the cache ends only after that."""
        with self._lock:
            self._closed = True
            if self._child is not None:
                self._child.kill()

    def _work(self) -> None:
        if self._gate:
            self._gate.wait()
        while True:
            with self._lock:
                if self._closed or not self._waiting:
                    self._thread = None
                    return
                kernel = self._waiting.pop()
            try:
                if not kernel.ready and not kernel.cached:
                    self._fill_cache(kernel)
                if not self._closed:
                    kernel.load()
            except Exception as error:
                self._failed.add(kernel)
                self._on_failure(error)

    def _fill_cache(self, kernel: Kernel) -> None:
        # -P keeps the working folder, where a student may well have a random.py, off the child's path.
        paths = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
        with self._lock:
            if self._closed:
                return
            self._child = child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
            )
        child.communicate(pickle.dumps((kernel.function, kernel.sample), protocol=5))


if __name__ == "__main__":
    function, sample = pickle.load(sys.stdin.buffer)
    kernel_for(function, *sample).load()
