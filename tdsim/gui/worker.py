"""The thread that owns the run. Commands go in by queue, and one latest report comes out."""

import math
import queue
import threading
from dataclasses import dataclass
from typing import Any, NamedTuple

from tdsim.engine.background import BackgroundCompiler
from tdsim.lab.player import Player, Status


class Command(NamedTuple):
    """A call of one of `Player`'s methods."""

    method: str
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Report:
    commands_done: int
    status: Status


_STOP = Command("stop")


class Worker:
    def __init__(self) -> None:
        self.commands_sent = 0
        self.failures: queue.SimpleQueue[BaseException] = queue.SimpleQueue()
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._report: Report | None = None
        self._read: Report | None = None
        self._stopping = False
        self._compiler = BackgroundCompiler(self.failures.put)
        self._thread = threading.Thread(target=self._work, name="tdsim-worker", daemon=True)
        self._thread.start()

    def send(self, method: str, *arguments: Any) -> None:
        self.commands_sent += 1
        self._commands.put(Command(method, arguments))

    def read(self) -> Report | None:
        """The latest report, if it is new. A playing run makes no other until this one has been read."""
        report = self._report
        if report is self._read:
            return None
        self._read = report
        return report

    def stop(self, seconds: float) -> None:
        self._stopping = True
        self._commands.put(_STOP)
        self._compiler.close()
        self._thread.join(seconds)

    def _work(self) -> None:
        player, done, wait = Player(self._compiler.request), 0, math.inf
        while True:
            commands = self._take(wait)
            done += len(commands)
            last_load = max((at for at, command in enumerate(commands) if command.method == "load"), default=0)
            try:
                for at, command in enumerate(commands):
                    if self._stopping:
                        return
                    if command.method != "load" or at == last_load:  # a large world takes a while to load
                        getattr(player, command.method)(*command.arguments)
                wait = player.work()
            except Exception as error:
                self.failures.put(error)
                player.pause()
                wait = math.inf
            if commands or not player.playing or self._read is self._report or wait > 0.02:
                self._publish(done, player)

    def _publish(self, done: int, player: Player) -> None:
        try:
            self._report = Report(done, player.status())
        except Exception as error:
            self.failures.put(error)
            player.pause()

    def _take(self, wait: float) -> list[Command]:
        commands = []
        try:
            commands.append(self._commands.get(timeout=None if wait == math.inf else wait))
            while True:
                commands.append(self._commands.get_nowait())
        except queue.Empty:
            return commands
