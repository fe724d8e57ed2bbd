"""Work on another thread, whose results are collected without waiting."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, nullcontext, suppress
from typing import Generic, TypeVar

from tdsim.cancelling import Cancelled, cancellable, check_cancelled

Result = TypeVar("Result")
Work = Callable[[], Iterable[Result]]  # gives its results one by one, each more complete than the one before

# Work that has been replaced may run this long in all. Quick work then still gives its result.
GRACE_SECONDS = 0.15


class Background(Generic[Result]):
    """Does one piece of work at a time. It is cancelled through `check_cancelled`, and between its results."""

    def __init__(self, name: str, grace: float = GRACE_SECONDS) -> None:
        self._grace = grace
        self._executor = ThreadPoolExecutor(1, f"tdsim-{name}")
        self._future: Future[None] | None = None
        self._started = self._cancelled = 0  # the numbers of the last work that was started, and cancelled
        self._results: deque[tuple[int, Result]] = deque(maxlen=1)
        self._errors: deque[tuple[int, Exception]] = deque()
        self._closed = False

    @property
    def busy(self) -> bool:
        """Whether work is under way, or has left something for `take`."""
        return bool((self._future and not self._future.done()) or self._results or self._errors)

    def start(self, work: Work[Result]) -> None:
        """It replaces any earlier work."""
        if not self._closed:
            self._started += 1
            self._future = self._executor.submit(self._run, self._started, work)

    def cancel(self) -> None:
        """Stop all work so far, and drop the results that have not been taken."""
        self._cancelled = self._started
        self._results.clear()

    def take(self) -> Result | None:
        """The latest result, if there is a new one. An exception that ended the work is raised here."""
        with suppress(IndexError):
            number, result = self._results.pop()
            if number > self._cancelled and result is not None:
                return result
        while self._errors:
            number, error = self._errors.popleft()
            if number > self._cancelled:
                raise error
        return None

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the work has ended. The window's thread calls this only when it closes."""
        return self._future is None or bool(wait([self._future], seconds).done)

    def close(self, seconds: float | None = 0.0) -> None:
        """Cancel the work, and wait this long for it to stop."""
        self._closed = True
        self.cancel()
        self._executor.shutdown(wait=self.wait(seconds))

    def _run(self, number: int, work: Work[Result]) -> None:
        began = time.perf_counter()

        def is_cancelled() -> bool:
            replaced = number < self._started
            return number <= self._cancelled or (replaced and time.perf_counter() - began > self._grace)

        if number < self._started or is_cancelled():
            return
        try:
            with cancellable(is_cancelled):
                results = iter(work())
                with closing(results) if isinstance(results, Generator) else nullcontext():
                    for result in results:
                        if number > self._cancelled:
                            self._results.append((number, result))
                        check_cancelled()
        except Cancelled:
            pass
        except Exception as error:
            self._errors.append((number, error))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
