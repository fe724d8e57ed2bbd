"""Work that runs a user's code, done on another thread so that it can be cancelled."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QObject, Signal

from tdsim.errors import TdsimError
from tdsim.gui.widgets.task import Task
from tdsim.lab.user_agent.child import Supervisor, time_limit
from tdsim.lab.user_agent.printed import Printed


class AgentTask(QObject):
    """It does one piece of work at a time. Starting another cancels the current one."""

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
        """Stop the user's code. The `refused` signal then says which line it was running."""
        self._supervisor.why_stop = lambda _: "It was stopped here."

    def close(self) -> None:
        self._supervisor.close()
        self._task.close()

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, TdsimError):
            raise error
        self.refused.emit(str(error))
