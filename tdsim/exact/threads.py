"""Makes a long call into compiled code cancellable."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from tdsim.cancelling import check_cancelled

Result = TypeVar("Result")
_POLL_SECONDS = 0.05


def call_cancellably(function: Callable[[], Result]) -> Result:
    """Call it on a daemon thread, and wait. If the caller is cancelled, the thread finishes and its result is dropped.

    The function must release the GIL while it works, and must not change anything that the caller uses.
    """
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    check_cancelled()
    Thread(target=work, name="tdsim-solver", daemon=True).start()
    while not wait([future], _POLL_SECONDS).done:
        check_cancelled()
    return future.result()
