"""Work that runs a user's code, done off the window's thread so that it can be given up."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Signal

from tdsim.errors import TdsimError
from tdsim.gui.widgets.task import Task
from tdsim.lab.user_agent.child import Supervisor, time_limit
from tdsim.lab.user_agent.printed import Printed


class AgentTask(QObject):
    """One at a time: starting another drops the one under way."""

    done = Signal(object)
    refused = Signal(str)

    def __init__(self, parent: QObject, printed: Printed, seconds: float) -> None:
        super().__init__(parent)
        self._printed, self._limit = printed, time_limit(seconds)
        self._supervisor = Supervisor(self._limit)
        self._task = Task[object](self, "agent-task", self.done.emit, self._fail)

    @property
    def busy(self) -> bool:
        return self._task.busy

    @property
    def waited(self) -> float:
        return self._supervisor.waited

    def start(self, work: Callable[[], object]) -> None:
        self._task.cancel()
        self._supervisor.close()
        self._supervisor = supervisor = Supervisor(self._limit, self._printed.add)

        def supervised_work() -> Iterator[object]:
            with supervisor.in_charge():
                made = work()
            yield made

        self._task.start(supervised_work)

    def stop(self) -> None:
        """It is refused, with the line that it was at."""
        self._supervisor.why_stop = lambda _: "It was stopped here."

    def close(self) -> None:
        self._supervisor.close()
        self._task.close()

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, TdsimError):
            raise error
        self.refused.emit(str(error))
