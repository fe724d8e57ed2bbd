"""Plays a run at a chosen speed, in slices of a few milliseconds. Whoever owns it supplies the thread."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from tdsim.engine.kernel import Kernel
from tdsim.engine.loop import NO_LIMIT
from tdsim.errors import TdsimError
from tdsim.lab.analyst import Analyst
from tdsim.lab.breakpoints import Hit
from tdsim.lab.contrast import Contrast
from tdsim.lab.debugger import Debugger
from tdsim.lab.experiment import Experiment
from tdsim.lab.run import Run
from tdsim.lab.searching import CellHistory
from tdsim.lab.snapshot import Snapshot, snapshot_of

SLICE = 0.004  # seconds
_COMPILED_SLICE = 0.01  # which holds no one up, and costs half a millisecond to begin and end
_SHORTEST_NAP = 0.01
_NOTICEABLE = 0.25  # seconds after which a job's progress is shown


@dataclass(frozen=True)
class Status:
    snapshot: Snapshot | None = None  # None if the world cannot be run
    problem: str = ""  # why not, or why the run can go no further
    notice: str = ""  # what came of the last command, if it was not the obvious
    playing: bool = False
    busy: bool = False  # with a job
    job: tuple[str, float] | None = None  # the title and the progress of a long one
    budget_end: int | None = None  # the episode at which it pauses
    compiled: bool = False
    hit: Hit | None = None
    cell: CellHistory | None = None
    contrast: Contrast | None = None


class Player(Debugger):
    """Its methods are the commands. `prepare` is asked to get a kernel compiled, and must not wait for it."""

    def __init__(
        self, prepare: Callable[[Kernel], None], analyst: Analyst, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        super().__init__(prepare, analyst, clock)
        self._speed = math.inf
        self._played_from = 0  # the count of episodes when Run was last pressed
        self._episode_end: int | None = None  # set while finishing an episode, which ignores the speed
        self._due_at = 0.0  # when the next step is due
        self._batch = 16
        self._snapshot: Snapshot | None = None

    def load(self, experiment: Experiment) -> None:
        super().load(experiment)
        self._played_from, self._batch, self._snapshot = 0, 16, None

    def set_speed(self, steps_per_second: float) -> None:
        self._speed = steps_per_second
        self._due_at = min(self._due_at, self._clock() + 1 / steps_per_second)

    def play(self) -> None:
        """Run to the end of the budget or, if that is spent, of another."""
        if run := self._going_on():
            self._played_from = run.episodes
            self.playing, self._episode_end, self._due_at = True, None, self._clock()

    def pause(self) -> None:
        self.playing, self._episode_end = False, None

    def step(self) -> None:
        self.pause()
        driven = self.pending is not None  # then completing that is the step
        if (run := self._going_on()) and not driven:
            self._advance(run, 1, NO_LIMIT)

    def finish_episode(self) -> None:
        """Asked again before it is done, it goes one episode further."""
        end = self._episode_end if self.playing else None
        if run := self._going_on():
            self.playing, self._episode_end = True, (end or run.episodes) + 1

    def work(self) -> float:
        """Do one slice of what is due, and give the seconds until more is."""
        run = self.run
        if run is None or not (self.playing or self.job):
            return math.inf
        if self.job:
            self._work_on_job(self._clock() + SLICE)
            return 0
        if self._analyst.behind:
            return _SHORTEST_NAP
        stop = self._episode_end or self._budget_end or NO_LIMIT
        speed = math.inf if self._episode_end else self._speed
        began, steps_before = self._clock(), run.steps
        self._due_at = max(self._due_at, began - 0.1)  # time lost to a hold-up is not made up for
        due = (began - self._due_at) * speed + 1 if speed < math.inf else math.inf
        if due >= 1 and run.episodes < stop:
            self._advance(run, 1 if run.experiment.method.sweep else int(min(due, self._batch)), stop)
            made = run.steps - steps_before
            self._due_at += made / speed
            if made == self._batch:
                fits = made * _slice_for(run) / max(self._clock() - began, 1e-6)
                self._batch = int(min(max(fits, 2), 4 * made))
        if run.driver.settled:
            self.notice = "The last sweep changed nothing, so this is the answer."
        if run.episodes >= stop or run.driver.settled:
            self.pause()
        if not self.playing:
            return 0 if self.job else math.inf
        if due > self._batch:
            return 0 if self._is_compiled(run) else SLICE / 2  # interpreting holds Python's lock, so others get a turn
        return max(self._due_at - self._clock(), _SHORTEST_NAP)

    def status(self) -> Status:
        run, job = self.run, self.job
        if run is None:
            return Status(problem=self.problem)
        if self._snapshot is None or not job:  # a journey's stages are not worth seeing
            self._snapshot = snapshot_of(run, self.last_step, self.pending)
            self._analyst.look_at(self._snapshot, self.budget)
        return Status(
            snapshot=self._snapshot,
            problem=self.problem,
            notice=self.notice or run.driver.doubt,
            playing=self.playing,
            busy=job is not None,
            job=(job.title, job.progress) if job and self._clock() - job.began > _NOTICEABLE else None,
            budget_end=self._budget_end,
            compiled=self._is_compiled(run),
            hit=self.hit,
            cell=self.cell,
            contrast=self.contrasted,
        )

    @property
    def _budget_end(self) -> int | None:
        if not (self.budget and self.run):
            return None
        begun = self._played_from if self.playing and not self._episode_end else max(self.run.episodes - 1, 0)
        return (begun // self.budget + 1) * self.budget

    def _is_compiled(self, run: Run) -> bool:
        return run.driver.kernel is None or run.driver.kernel.ready

    def _advance(self, run: Run, steps: int, stop_episodes: int) -> None:
        """Make up to `steps` steps, and record the last, so that wherever it pauses can be explained."""
        try:
            run.hit = None
            if steps > 1:
                run.advance(steps=steps - 1, episodes=min(stop_episodes - run.episodes, steps))
            if run.hit or run.episodes >= stop_episodes:
                self._arrive_at(run.steps, run.hit)
            else:
                self.last_step, self.hit = run.step(), run.hit
            if run.hit:
                self.pause()
        except TdsimError as error:
            self.problem = str(error)
            self.pause()


def _slice_for(run: Run) -> float:
    """A user's agent works in another process, and each slice brings its whole table from there."""
    if run.experiment.agent:
        return 0.02 + 2e-7 * run.driver.visits.size
    return _COMPILED_SLICE if run.driver.kernel and run.driver.kernel.ready else SLICE
