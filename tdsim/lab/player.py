"""Plays a run at a chosen speed, in slices of a few milliseconds. Whoever owns it supplies the thread."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tdsim.engine.kernel import Kernel
from tdsim.engine.loop import NO_LIMIT
from tdsim.errors import TdsimError
from tdsim.lab.experiment import Experiment
from tdsim.lab.history import BoundedHistory
from tdsim.lab.record import Step
from tdsim.lab.run import Run
from tdsim.lab.snapshot import Snapshot, snapshot_of
from tdsim.worlds.dynamics import dynamics

SLICE = 0.004  # seconds
_SHORTEST_NAP = 0.01
_EXPLAINED_LENGTH = 1000  # the last episode before a stop is recorded step by step, up to this many


@dataclass(frozen=True)
class Status:
    snapshot: Snapshot | None  # None if the world cannot be run
    problem: str  # why not, or why the run has stopped for good
    playing: bool
    budget_end: int | None  # the episode at which it pauses
    compiled: bool


class Player:
    """Its methods are the commands. `prepare` is asked to get a kernel compiled, and must not wait for it."""

    def __init__(self, prepare: Callable[[Kernel], None], clock: Callable[[], float] = time.perf_counter) -> None:
        self._prepare = prepare
        self._clock = clock
        self._run: Run | None = None
        self._last_step: Step | None = None
        self._problem = ""
        self._speed = math.inf
        self._budget_begin = 0
        self._episode_end: int | None = None  # set while finishing an episode, which ignores the speed
        self._due_at = 0.0  # when the next step is due
        self._batch = 16
        self.playing = False

    def load(self, experiment: Experiment) -> None:
        """Begin a new run, paused."""
        self.pause()
        self._run, self._last_step, self._problem, self._budget_begin, self._batch = None, None, "", 0, 16
        try:
            dynamics(experiment.world)  # its problems, without the lines of a file that may have been edited since
            self._run = Run(experiment, compiled=False, history=BoundedHistory())
        except TdsimError as error:
            self._problem = str(error)
        else:
            self._prepare(self._run.driver.kernel)

    def change(self, settings: Mapping[str, Any]) -> None:
        if self._run is not None:
            self._run.change(**settings)
            self._prepare(self._run.driver.kernel)

    def set_speed(self, steps_per_second: float) -> None:
        self._speed = steps_per_second
        self._due_at = min(self._due_at, self._clock() + 1 / steps_per_second)

    def play(self) -> None:
        """Run to the end of the budget or, if that is spent, of another."""
        if run := self._runnable():
            if run.episodes >= (self._budget_end(run) or NO_LIMIT):
                self._budget_begin = run.episodes
            self.playing, self._episode_end, self._due_at = True, None, self._clock()

    def pause(self) -> None:
        self.playing, self._episode_end = False, None

    def step(self) -> None:
        self.pause()
        if run := self._runnable():
            self._advance(run, 1, NO_LIMIT)

    def finish_episode(self) -> None:
        """Asked again before it is done, it goes one episode further."""
        if run := self._runnable():
            self.playing, self._episode_end = True, (self._episode_end or run.episodes) + 1

    def work(self) -> float:
        """Do one slice of what is due, and give the seconds until more is."""
        run = self._run
        if run is None or not self.playing:
            return math.inf
        stop = self._episode_end or self._budget_end(run) or NO_LIMIT
        speed = math.inf if self._episode_end else self._speed
        began, steps_before = self._clock(), run.steps
        self._due_at = max(self._due_at, began - 0.1)  # time lost to a hold-up is not made up for
        due = (began - self._due_at) * speed + 1 if speed < math.inf else math.inf
        if due >= 1 and run.episodes < stop:
            self._advance(run, int(min(due, self._batch)), stop)
            made = run.steps - steps_before
            self._due_at += made / speed
            if made == self._batch:
                fits = made * SLICE / max(self._clock() - began, 1e-6)
                self._batch = int(min(max(fits, 2), 4 * made))
        if run.episodes >= stop:
            self.pause()
            return math.inf
        if due > self._batch:
            return 0 if run.compiled else SLICE / 2  # interpreting holds Python's lock, so others get a turn
        return max(self._due_at - self._clock(), _SHORTEST_NAP)

    def status(self) -> Status:
        run = self._run
        if run is None:
            return Status(None, self._problem, False, None, False)
        snapshot = snapshot_of(run, self._last_step)
        return Status(snapshot, self._problem, self.playing, self._budget_end(run), run.driver.kernel.ready)

    def _runnable(self) -> Run | None:
        return None if self._problem else self._run

    def _budget_end(self, run: Run) -> int | None:
        budget: int = run.experiment.settings["episodes"]
        return self._budget_begin + budget if budget else None

    def _advance(self, run: Run, steps: int, stop_episodes: int) -> None:
        """Make up to `steps` steps, and record the last, so that wherever it pauses can be explained."""
        run.compiled = run.driver.kernel.ready
        until, deadline = run.steps + steps, self._clock() + SLICE
        try:
            if run.episodes + 1 < stop_episodes:
                run.advance(steps=steps - 1, episodes=min(stop_episodes - 1 - run.episodes, steps))
            elif run.episode_steps >= _EXPLAINED_LENGTH:
                run.advance(steps=steps - 1, episodes=1)
            while run.steps < until and run.episodes < stop_episodes:
                self._last_step = run.step()
                if self._clock() > deadline:
                    break
        except TdsimError as error:
            self._problem = str(error)
            self.pause()
