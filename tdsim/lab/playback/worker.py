"""The thread that owns the run. Commands go in by a queue, and one latest status comes out."""

import math
import queue
import threading
import time
from collections.abc import Callable

from tdsim.cancelling import cancellable
from tdsim.engine.compiling.kernel import Kernel
from tdsim.lab.background import GRACE_SECONDS
from tdsim.lab.playback import commands
from tdsim.lab.playback.commands import Command
from tdsim.lab.playback.group import GroupStatus, PlayerGroup
from tdsim.lab.user_agent.child import Supervisor
from tdsim.lab.user_agent.printed import Printed

STUCK_SECONDS = 1.5  # in one call of a user's agent, after which a command that interrupts stops it


class Worker:
    def __init__(self, prepare: Callable[[Kernel], None], on_failure: Callable[[Exception], object]) -> None:
        self.printed = Printed()
        self.supervisor = Supervisor(self._why_stop, self.printed.add)
        self._player, self._on_failure = PlayerGroup(prepare), on_failure
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._sent = self._taken = self._last_interrupting = 0  # the numbers of commands
        self._status: GroupStatus | None = None
        self._read: GroupStatus | None = None
        self._slice_began = math.inf
        self._stopping = False
        self._thread = threading.Thread(target=self._work, name="tdsim-worker", daemon=True)
        self._thread.start()

    @property
    def seconds_in_slice(self) -> float:
        """How long the work under way has taken. A slice is a few milliseconds, unless it is a solve."""
        return max(time.perf_counter() - self._slice_began, 0.0)

    def send(self, command: Command) -> None:
        self._sent += 1
        self._commands.put(command)
        if isinstance(command, commands.Interrupting):
            self._last_interrupting = self._sent

    def read(self) -> GroupStatus | None:
        """The latest status, if it is new. A playing run makes no other until this one has been read."""
        status = self._status
        if status is self._read:
            return None
        self._read = status
        return status

    def stop(self, seconds: float) -> None:
        self._stopping = True
        self.send(commands.Pause())
        self.supervisor.close()
        self._thread.join(seconds)

    def _work(self) -> None:
        player, wait, due = self._player, math.inf, False
        with self.supervisor.in_charge():
            while not self._stopping:
                due |= self._receive(wait)
                self._slice_began = time.perf_counter()
                try:
                    with cancellable(lambda: self._is_interrupted and self.seconds_in_slice > GRACE_SECONDS):
                        wait = math.inf if self._stopping else player.work()
                except Exception as error:
                    self._give_up(error)
                    wait = 0
                if due or self._read is self._status or wait > 0.02:
                    due = not self._publish()
                self._slice_began = math.inf

    def _publish(self) -> bool:
        """Say whether there was a status to publish."""
        try:
            status = self._player.status()
        except Exception as error:
            self._give_up(error)
            return True
        self._status = status or self._status
        return status is not None

    def _give_up(self, error: Exception) -> None:
        self._on_failure(error)
        self._player.abandon()

    def _receive(self, wait: float) -> bool:
        """Pass on the commands that have come, waiting this long for the first. Say whether any had."""
        before = self._taken
        try:
            command = self._commands.get(timeout=None if wait == math.inf else wait)
            while True:
                self._taken += 1
                self._player.receive(command)
                command = self._commands.get_nowait()
        except queue.Empty:
            return self._taken > before

    @property
    def _is_interrupted(self) -> bool:
        return self._last_interrupting > self._taken

    def _why_stop(self, waited: float) -> str:
        return "It was stopped here." if self._stopping or (self._is_interrupted and waited > STUCK_SECONDS) else ""
