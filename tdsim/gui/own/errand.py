"""Work that runs a user's code, done off the window's thread so that it can be given up."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from tdsim.errors import TdsimError
from tdsim.gui.own.printed import Printed
from tdsim.lab.own.child import Overseer, time_limit


class Errand(QObject):
    """One at a time: starting another drops the one under way."""

    done = Signal(object)
    refused = Signal(str)

    def __init__(self, parent: QObject, printed: Printed, seconds: float) -> None:
        super().__init__(parent)
        self._printed, self._limit = printed, time_limit(seconds)
        self._result: Future[Any] | None = None
        self._overseer: Overseer | None = None
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._poll)

    @property
    def busy(self) -> bool:
        return self._result is not None

    @property
    def waited(self) -> float:
        return self._overseer.waited if self._overseer else 0.0

    def start(self, work: Callable[[], object]) -> None:
        self.drop()
        self._result = result = Future[Any]()
        self._overseer = overseer = Overseer(self._limit, self._printed.add)

        def carry_out() -> None:
            try:
                with overseer.in_charge():
                    made = work()
                result.set_result(made)
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=carry_out, name="tdsim-errand", daemon=True).start()
        self._timer.start()

    def stop(self) -> None:
        """It is refused, with the line that it was at."""
        if self._overseer:
            self._overseer.why_stop = lambda _: "It was stopped here."

    def drop(self) -> None:
        self.stop()
        if self._overseer:
            self._overseer.close()
        self._result = self._overseer = None
        self._timer.stop()

    def _poll(self) -> None:
        if (result := self._result) and result.done():
            self.drop()
            try:
                made = result.result()
            except TdsimError as error:
                self.refused.emit(str(error))
            else:
                self.done.emit(made)
