"""The threads that own the run and its analysis. Commands go in by queue, and one latest report comes out."""

import math
import queue
import threading
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from tdsim.engine.background import BackgroundCompiler
from tdsim.engine.kernel import Kernel
from tdsim.errors import TdsimError
from tdsim.gui.own.printed import Printed
from tdsim.lab.analyst import Analyst
from tdsim.lab.own.child import Overseer
from tdsim.lab.player import Player, Status

_SUPERSEDED = ("load", "seek")  # a later one of these makes the one just before it pointless
STUCK_SECONDS = 1.5  # in one call of a user's agent, after which the commands below stop it
_STOPPING = ("pause", "load")
_ANALYSIS_SECONDS = 0.25  # between assessments of a playing run


class Command(NamedTuple):
    """A call of one of `Player`'s methods."""

    method: str
    arguments: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Report:
    commands_done: int
    status: Status


class Worker:
    def __init__(self) -> None:
        self.commands_sent = 0
        self.failures: queue.SimpleQueue[BaseException] = queue.SimpleQueue()
        self.analyst = Analyst(self._still_compiling)
        self.analysing = False
        self.printed = Printed()
        self.overseer = Overseer(self._why_stop, self.printed.add)
        self._last_stop = self._begun = 0  # the numbers of the last command that stops an agent, and of the last begun
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._report: Report | None = None
        self._read: Report | None = None
        self._stopping = threading.Event()
        self.on_show = threading.Event()  # until then, importing SciPy and numba would hold the launch up
        self._compiler = BackgroundCompiler(self._compiler_failed, self.on_show)
        self._compiler_works = True
        self._threads = [
            threading.Thread(target=work, name=f"tdsim-{name}", daemon=True)
            for name, work in (("worker", self.overseer.in_charge()(self._work)), ("analyst", self._analyse))
        ]
        for thread in self._threads:
            thread.start()

    def send(self, method: str, *arguments: Any) -> None:
        self.commands_sent += 1
        self._last_stop = self.commands_sent if method in _STOPPING else self._last_stop
        self._commands.put(Command(method, arguments))

    def read(self) -> Report | None:
        """The latest report, if it is new. A playing run makes no other until this one has been read."""
        report = self._report
        if report is self._read:
            return None
        self._read = report
        return report

    def stop(self, seconds: float) -> None:
        self._stopping.set()
        self._commands.put(Command("pause"))
        self.analyst.wake.set()
        self._compiler.close()
        self.on_show.set()
        self.overseer.close()
        deadline = time.perf_counter() + seconds
        for thread in self._threads:
            thread.join(max(deadline - time.perf_counter(), 0))

    def _work(self) -> None:
        player, done, wait = Player(self._compiler.request, self.analyst), 0, math.inf
        while True:
            commands = self._take(wait)
            self._begun, done = done, done + len(commands)
            for command, following in zip(commands, [*commands[1:], None], strict=False):
                if self._stopping.is_set():
                    return
                self._begun += 1
                if command.method == "load":
                    self.printed.clear()
                if not (following and following.method == command.method and command.method in _SUPERSEDED):
                    try:
                        _obey(player, command)
                    except Exception as error:  # the window may be waiting for one of those that follow
                        self._give_up(player, error)
            try:
                wait = player.work()
            except Exception as error:
                self._give_up(player, error)
                wait = math.inf
            if commands or not (player.playing or player.job) or self._read is self._report or wait > 0.02:
                self._publish(done, player)

    def _give_up(self, player: Player, error: Exception) -> None:
        self.failures.put(error)
        player.pause()
        player.job = None

    def _why_stop(self, waited: float) -> str:
        wanted = self._stopping.is_set() or (self._last_stop > self._begun and waited > STUCK_SECONDS)
        return "It was stopped here." * wanted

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

    def _analyse(self) -> None:
        self.on_show.wait()
        while self.analyst.wake.wait() and not self._stopping.is_set():
            self.analysing, began = True, time.perf_counter()
            self.analyst.wake.clear()
            try:
                for _ in self.analyst.work():
                    if self._stopping.is_set():
                        return
            except Exception as error:
                self.failures.put(error)
            self.analysing = False
            # It shares Python's lock with the window and a core with the run, so it mostly rests while that plays.
            rest_until = time.perf_counter() + max(_ANALYSIS_SECONDS, 4 * (time.perf_counter() - began))
            while self._playing and time.perf_counter() < rest_until and not self.analyst.behind:
                if self._stopping.wait(0.03):
                    return
            if self._stopping.is_set():
                return

    @property
    def _playing(self) -> bool:
        return self._report is not None and self._report.status.playing

    def _still_compiling(self, kernel: Kernel) -> bool:
        self._compiler.request(kernel)
        return self._compiler_works and not kernel.ready

    def _compiler_failed(self, error: Exception) -> None:
        self._compiler_works = False
        self.failures.put(error)


def _obey(player: Player, command: Command) -> None:
    try:
        getattr(player, command.method)(*command.arguments)
    except TdsimError as error:
        player.notice = str(error).partition("\n")[0]
