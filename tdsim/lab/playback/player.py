"""Carries out commands on a run, in slices of a few milliseconds. Whoever owns it supplies the thread."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from tdsim.cancelling import Cancelled
from tdsim.engine.agent import NO_LIMIT
from tdsim.engine.compiling.kernel import Kernel
from tdsim.errors import TdsimError
from tdsim.lab.playback import commands, jobs
from tdsim.lab.playback.commands import Command, Position
from tdsim.lab.playback.inbox import Inbox
from tdsim.lab.playback.jobs import Job
from tdsim.lab.playback.pacing import SLICE, Pace
from tdsim.lab.playback.run_cache import RunCache
from tdsim.lab.playback.snapshot import Snapshot, snapshot_of
from tdsim.lab.playback.status import NOTICEABLE, Status
from tdsim.lab.run.breakpoints import Breakpoint, Hit
from tdsim.lab.run.checkpoints import Checkpoint
from tdsim.lab.run.record import Step
from tdsim.lab.run.run import Run
from tdsim.lab.run.saved import saved_run
from tdsim.lab.run.searching import Search, cell_history
from tdsim.lab.run.timeline import Timeline
from tdsim.lab.user_agent.agent import AgentError
from tdsim.worlds.world import mdp_of

_WORTH_COMPILING = 200  # updates in one go


class Player:
    """Commands are obeyed in order, so their result does not depend on how long each takes.

    `prepare` is asked to get a kernel compiled, and must not wait for it.
    """

    def __init__(self, prepare: Callable[[Kernel], None], clock: Callable[[], float] = time.perf_counter) -> None:
        self._prepare, self._clock = prepare, clock
        self._cache, self._pace = RunCache(self._use_compiled), Pace(clock)
        self._inbox = Inbox()
        self._shown: commands.Show | None = None
        self._following = False  # whether the run has that timeline yet
        self._breakpoints: tuple[Breakpoint, ...] = ()
        self._budget = self._played_from = 0  # the second is the count of episodes when Run was last pressed
        self._episode_end: int | None = None  # set when an episode is to be finished, which ignores the speed
        self._job: Job | None = None
        self._home: Checkpoint | None = None  # where it was before the seek under way
        self._snapshot: Snapshot | None = None
        self._outdated = True  # whether the run has changed since that was taken
        self._last_step: Step | None = None
        self.playing = self._keeping_pace = False
        self._news = Status()  # the parts of the status that commands set: problem, notice, hit and cell

    @property
    def run(self) -> Run | None:
        return self._cache.current and self._cache.current.run

    @property
    def busy(self) -> bool:
        return bool(self._job or self._inbox)

    @property
    def has_commands(self) -> bool:
        return bool(self._inbox)

    @property
    def is_moving(self) -> bool:
        return bool(self._inbox or (self._job and self._job.moves))

    @property
    def is_interpreted(self) -> bool:
        return bool(self.run and self.run.driver.kernel and not self.run.driver.kernel.ready)

    @property
    def progress(self) -> float:
        return self._job.progress if self._job else 0.0

    @property
    def position(self) -> Position | None:
        return Position(run.steps, run.episodes, run.episode_steps) if (run := self.run) else None

    def knows(self, timeline: Timeline) -> bool:
        return self._shown is not None and self._shown.timeline.origin is timeline.origin

    def take_over_from(self, other: "Player") -> None:
        """If it goes on playing, it pauses where that one would have."""
        self._played_from, self._episode_end = other._played_from, other._episode_end

    def slow_down(self, factor: float) -> None:
        """Play in shorter slices, since learners that keep pace with it are slower by this factor."""
        self._pace.slowness = max(factor, 1.0)

    def receive(self, command: Command) -> None:
        """Put it in line, and drop the job that it makes pointless. This is quick: `work` does the rest."""
        match command:
            case commands.SetSpeed():
                self._pace.set_speed(command.steps_per_second)
            case commands.SetBudget():
                self._budget = command.episodes
            case commands.Pause():
                self.playing = False
                self._inbox.take(command)
            case _:
                self._inbox.take(command)
                if isinstance(command, commands.Show):
                    self._pace.slowness = 1.0
                replaces_seek = isinstance(command, commands.Jump) and self._home and len(self._inbox) == 1
                is_urgent = replaces_seek or isinstance(command, commands.Show | commands.Cancel)
                if self._job and (is_urgent or not self._job.moves):
                    self._drop_job()

    def work(self) -> float:
        """Do one slice of what is due, and give the seconds until more is."""
        deadline = self._clock() + SLICE
        try:
            while self.busy and self._clock() <= deadline:
                if self._job:
                    self._work_on(self._job)
                else:
                    self._obey(self._inbox.popleft())
            if self.playing and not self.busy:
                return self._play_a_slice()
        except Cancelled:  # a command that interrupts is about to be received
            if self._job:
                self._job.restart()
            return 0
        return 0 if self.busy else math.inf

    def abandon(self) -> None:
        """After an unexpected exception: stop what raised it. The commands behind it are still obeyed."""
        self.playing, self._home, self._outdated = False, None, True
        self._drop_job()

    def forget_runs(self, spared: Collection[int]) -> None:
        """`spared` are the identities of the origins whose runs may still be wanted."""
        self._cache.forget(spared)
        if self._shown and id(self._shown.timeline.origin) not in spared:
            self.abandon()
            self._shown, self._snapshot, self._last_step, self._following = None, None, None, False

    def status(self) -> Status:
        current, job = self._cache.current, self._job
        moving = bool(job and job.moves)
        status = replace(
            self._news,
            playing=self.playing,
            busy=self.busy,
            moving=self.is_moving,
            job=(job.title, job.progress) if job and self._clock() - job.began > NOTICEABLE else None,
        )
        if current is None or not (self._following or self._snapshot):
            return status
        run, series = current
        if self._snapshot is None or (self._outdated and not moving):  # the stages of a seek are not worth seeing
            self._snapshot, self._outdated = self._take_snapshot(run), moving
            if self.playing or self._keeping_pace:  # an edit is made at the step on show, which the run then has passed
                run.simulation.checkpoints.hold(run.simulation.checkpoints.latest(run.steps))
        return replace(
            status,
            snapshot=self._snapshot,
            shares=series.shares,
            by_steps=series.by_steps,
            behind=series.behind,
            seconds=run.simulation.seconds,
            notice=status.notice or run.driver.doubt,
            budget_end=self._budget_end,
            compiled=not self.is_interpreted,
        )

    def _obey(self, command: Command) -> None:
        run, unfinished = self.run, None if self._following or self._news.problem else self._shown
        match command:
            case commands.Show():
                self._show(command)
            case commands.Cancel() if unfinished:
                self.playing = False
                self._cache.put_aside()
                self._tell(notice="It was cancelled before the run was ready. Run or Step begins again.")
            case _ if unfinished and isinstance(command, commands.Move | commands.Capture):
                self._inbox.appendleft(command)
                self._show(replace(unfinished, playing=False))
            case commands.SetBreakpoints():
                self._breakpoints = command.breakpoints
                self._watch()
            case commands.Capture():
                self.playing = False
                try:
                    command.result.set_result(saved_run.capture(run.simulation) if run else None)
                except Exception as error:
                    command.result.set_exception(error)
            case commands.Cancel() if run:
                self.playing, home, self._home = False, self._home, None
                if home:
                    run.simulation.return_to(home)
            case commands.TraceCell() if run and command.state < run.experiment.world.size:
                trace = partial(cell_history, run.simulation, command.state)
                self._job = Job("Tracing the cell", trace, lambda found: self._tell(cell=found), False, self._clock())
            case commands.KeepPace() if run and self._following and (command.explained or not self._news.problem):
                self._keeping_pace, self._outdated = not command.explained, True
                search = partial(self._keep_pace, run, command)
                self._job = Job("Catching up", search, lambda _: None, True, self._clock())
            case _ if run and isinstance(command, commands.Move):
                self._move(run, command)

    def _move(self, run: Run, command: commands.Move) -> None:
        waiting, finishing = self._is_waiting, self._episode_end if self.playing else None
        self.playing, self._episode_end, self._outdated = False, None, True
        self._tell(notice="", hit=None)
        match command:
            case commands.Play() if not self._news.problem:
                self.playing, self._played_from = True, run.episodes
                self._pace.start()
            case commands.FinishEpisode() if not self._news.problem:
                self.playing, self._episode_end = True, (finishing or run.episodes) + 1
            case commands.StepForward() if not (waiting or self._news.problem):  # showing a waiting update is a step
                self._advance(run, 1, NO_LIMIT)
            case commands.StepBack():
                self._seek(run, run.steps - 1)
            case commands.Seek():
                self._seek(run, command.step)
            case commands.SeekEpisode():
                self._start_seek("Seeking", partial(jobs.explained_end, run.simulation, command.episode))
            case commands.EpisodeBack():
                episode = run.episodes - (run.episode_steps == 0)
                self._start_seek("Seeking", partial(jobs.explained_end, run.simulation, episode))
            case commands.RunTo():
                self._start_seek(
                    "Running", partial(jobs.explained_stop, run.simulation, command.steps, command.episodes)
                )
            case commands.BackToHit():
                self._start_seek("Searching", partial(jobs.explained_hit, run))

    def _show(self, show: commands.Show) -> None:
        timeline, before = show.timeline, self._shown
        if before is None or before.timeline.origin is not timeline.origin:
            self._snapshot, self._last_step, self._played_from, self._episode_end = None, None, 0, None
            self._pace.forget_cost()
        self._shown, self._following, self._home, self._news = show, False, None, Status()
        self.playing = show.playing
        self._job = Job("Seeking", partial(self._reach, show), lambda _: None, True, self._clock())

    def _reach(self, show: commands.Show) -> Search[None]:
        timeline, (step, waiting) = show.timeline, show.playhead
        mdp_of(timeline.origin.world)  # its problems, without the lines of a file that may have been edited since
        before, last_step, self._last_step = self.run, self._last_step, None
        if before and before.simulation.origin is timeline.origin and before.simulation.common_past(timeline)[0] < step:
            last_step = None
        yield from self._cache.switch_to(timeline)
        run, self._following, self._outdated = self.run, True, True
        assert run is not None
        self._watch()
        if step < timeline.length > run.simulation.furthest:  # the curves show the future too
            yield from run.simulation.seek(timeline.length)
        if show.playing or (run is before and last_step and last_step.number == step and not waiting):
            yield from run.simulation.seek(step)
            self._last_step = last_step
        elif waiting:
            self._arrived((yield from jobs.explained_at(run.simulation, step - 1)))
            snapshot = self._take_snapshot(run)
            run.simulation.checkpoints.hold(run.simulation.checkpoint())  # the next key makes this step again
            self._last_step = made = run.step()
            if made.terminated or made.truncated:
                self._tell(hit=self._news.hit or run.hit)
            else:
                self._snapshot, self._outdated = snapshot.with_pending(made), False
        else:
            self._arrived((yield from jobs.explained_at(run.simulation, step)))
        self._pace.start()

    def _keep_pace(self, run: Run, command: commands.KeepPace) -> Search[None]:
        try:
            self._arrived((yield from jobs.kept_pace(run.simulation, command, self._last_step)))
        except TdsimError as error:
            self._tell(problem=str(error))

    def _seek(self, run: Run, step: int, hit: Hit | None = None) -> None:
        step = max(min(step, self._length(run)), 0)
        self._start_seek("Seeking", partial(jobs.explained_at, run.simulation, step, hit))

    def _start_seek(self, title: str, search: Callable[[], Search[jobs.Arrival | None]]) -> None:
        assert self.run is not None
        self.playing, self._home = False, self._home or self.run.simulation.checkpoint()
        self._job = Job(title, search, self._arrived, True, self._clock())

    def _arrived(self, arrival: jobs.Arrival | None) -> None:
        if arrival is None:
            self._tell(notice="No earlier step hit a breakpoint.")
        else:
            self._last_step = arrival.step
            self._tell(hit=arrival.hit, problem="", refused=False)

    def _work_on(self, job: Job) -> None:
        try:
            job.progress = next(job.search)
        except StopIteration as stop:
            self._job = self._home = None
            job.deliver(stop.value)
        except TdsimError as error:
            self._job = None
            if self._home or not job.moves:
                self._inbox.appendleft(commands.Cancel())
                self._tell(notice=str(error).partition("\n")[0])
            else:
                self._fail_to_show(error)

    def _fail_to_show(self, error: TdsimError) -> None:
        self.playing, self._outdated = False, True
        self._tell(problem=str(error), refused=not isinstance(error, AgentError))
        assert self._shown is not None
        simulation, timeline = self.run and self.run.simulation, self._shown.timeline
        self._following = bool(
            simulation and simulation.origin is timeline.origin and simulation.interventions is timeline.interventions
        )
        if not self._following:
            self._cache.put_aside()

    def _play_a_slice(self) -> float:
        current = self._cache.current
        if current is None or self._news.problem:
            self.playing = False
            return math.inf
        run, series = current
        if series.behind:
            return self._pace.nap
        stop = self._episode_end or self._budget_end or NO_LIMIT
        advance = partial(self._advance, run, stop_episodes=stop)
        wait = self._pace.play(run, advance, unlimited=bool(self._episode_end)) if run.episodes < stop else 0
        if run.simulation.settled:
            self._tell(notice=run.driver.why_settled)
        self.playing &= run.episodes < stop and not run.simulation.settled
        return wait if self.playing else 0 if self.busy else math.inf

    def _advance(self, run: Run, steps: int, stop_episodes: int) -> None:
        """Make up to `steps` steps, and record the last, so that wherever it pauses can be explained."""
        run.hit, self._outdated = None, True
        try:
            if steps > 1:
                run.advance(steps=steps - 1, episodes=min(stop_episodes - run.episodes, steps))
            if run.hit or run.episodes >= stop_episodes or run.driver.finished:
                self._seek(run, run.steps, run.hit)
            else:
                self._last_step = run.step()
                self._tell(hit=run.hit)
            self.playing &= run.hit is None
        except TdsimError as error:
            self._tell(problem=str(error))
            self.playing = False

    def _watch(self) -> None:
        if run := self.run:
            points, world = self._breakpoints, run.experiment.world
            run.breakpoints = [point for point in points if point.fits(world) and run.can_watch(point)]
            if not all(map(run.can_watch, points)):
                self._tell(notice="The TD errors of your own agent cannot be seen, so that breakpoint is off.")
            if run.driver.kernel:
                self._prepare(run.driver.kernel)

    def _tell(self, **parts: Any) -> None:
        self._news = replace(self._news, **parts)

    def _drop_job(self) -> None:
        if self._job:
            self._job.search.close()
        self._job = None

    def _take_snapshot(self, run: Run) -> Snapshot:
        return replace(snapshot_of(run, self._last_step), furthest=self._length(run))

    def _length(self, run: Run) -> int:
        return max(run.simulation.furthest, self._shown.timeline.length if self._shown else 0)

    @property
    def _is_waiting(self) -> bool:
        return not self._outdated and self._snapshot is not None and self._snapshot.pending is not None

    @property
    def _budget_end(self) -> int | None:
        if not (self._budget and self.run):
            return None
        begun = self._played_from if self.playing and not self._episode_end else max(self.run.episodes - 1, 0)
        return (begun // self._budget + 1) * self._budget

    def _use_compiled(self, kernel: Kernel, work: int) -> bool:
        if not kernel.ready and work >= _WORTH_COMPILING:
            self._prepare(kernel)
        return kernel.ready
