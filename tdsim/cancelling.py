"""The one rule for cancelling long work.

The thread that does the work says, with `cancellable`, how to tell that it is no longer wanted. Long computations call
`check_cancelled` several times a second, at points where stopping leaves nothing half changed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


class Cancelled(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, it passes through `except Exception`."""


@contextmanager
def cancellable(is_cancelled: Callable[[], bool]) -> Iterator[None]:
    """Within this block, `check_cancelled` raises on this thread as soon as `is_cancelled()` is true."""
    token = _is_cancelled.set(is_cancelled)
    try:
        yield
    finally:
        _is_cancelled.reset(token)


def check_cancelled() -> None:
    if _is_cancelled.get()():
        raise Cancelled
