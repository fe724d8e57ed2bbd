"""The commands that change a run or go back in it. Long ones become a job, which is done a slice at a time."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from tdsim.engine.kernel import Kernel
from tdsim.engine.loop import NO_LIMIT
from tdsim.errors import TdsimError
from tdsim.lab import jobs, saved_run
from tdsim.lab.analyst import Analyst, with_budget
from tdsim.lab.breakpoints import Breakpoint, Hit
from tdsim.lab.contrast import Contrast, Terms, contrast
from tdsim.lab.driver import Checkpoint
from tdsim.lab.experiment import Experiment
from tdsim.lab.history import BoundedHistory
from tdsim.lab.own.agent import AgentError
from tdsim.lab.record import Step
from tdsim.lab.run import Run
from tdsim.lab.searching import CellHistory, Search, cell_history
from tdsim.worlds.world import World, mdp_of

_WORTH_COMPILING = 200  # updates in one go


class Debugger:
    def __init__(self, prepare: Callable[[Kernel], None], analyst: Analyst, clock: Callable[[], float]) -> None:
        self._prepare, self._analyst, self._clock = prepare, analyst, clock
        self._breakpoints: tuple[Breakpoint, ...] = ()
        self._clear()

    def _clear(self) -> None:
        self.run: Run | None = None
        self.playing, self.budget = False, 0
        self.problem = self.notice = ""
        self.last_step: Step | None = None
        self.pending: Step | None = None  # a driven move whose update waits for the next action
        self.hit: Hit | None = None
        self.cell: CellHistory | None = None
        self.contrasted: Contrast | None = None
        self.job: jobs.Job | None = None
        self._home: Checkpoint | None = None  # where it was before the journey under way
        self._bound_for: int | None = None  # and the step where that will end, if it is known

    def load(self, experiment: Experiment) -> None:
        """Begin a new run, or go on with a saved one. It is paused."""
        self._clear()
        self.budget = experiment.settings["episodes"]
        try:
            mdp_of(experiment.world)  # its problems, without the lines of a file that may have been edited since
            self.run = run = Run(experiment, compiled=self._use_compiled, history=BoundedHistory())
        except TdsimError as error:
            self.problem = str(error)
            self._analyst.begin(None)
        else:
            run.course.sampler = self._analyst.begin(run, experiment.saved.measures if experiment.saved else {})
            self.set_breakpoints(self._breakpoints)

    def change(self, settings: Mapping[str, Any], world: World | None = None) -> None:
        """The budget only says where to pause, so a new one is no intervention."""
        settings = dict(settings)
        self.budget = settings.pop("episodes", self.budget)
        if (run := self.run) and (settings or world):
            changed = (run.experiment.with_world(world) if world else run.experiment).replace(**settings)
            if run.course.furthest or run.interventions:
                self._intervene(lambda: run.become(changed))
            else:
                playing, budget = self.playing, self.budget
                self.load(changed)
                self.playing, self.budget = playing and self.run is not None, budget

    def set_value(self, state: int, action: int | None, value: float) -> None:
        if run := self.run:
            self._intervene(lambda: run.set_value(state, action, value))

    def move_to(self, state: int) -> None:
        if run := self.run:
            self._intervene(lambda: run.move_to(state))

    def drive(self, action: int) -> None:
        """Where the next action is part of the target, the update waits for it, and the move is only shown."""
        self.playing, waiting, self.pending = False, self.pending, None
        if run := self._going_on():
            try:
                if waiting:
                    self._force(run, waiting.action, action)
                hit, ahead = self.hit, _preview(run, action) if run.driver.chooses_first else None
                if ahead and not (ahead.terminated or ahead.truncated):
                    self.pending = ahead
                else:
                    self._force(run, action)
                self.hit = self.hit or hit
            except AgentError as error:
                self.problem = str(error)
            except TdsimError as error:
                self.notice, self.pending = str(error), waiting

    def set_breakpoints(self, points: tuple[Breakpoint, ...]) -> None:
        self._breakpoints = points
        if run := self.run:
            self._finish_journey()
            run.breakpoints = [point for point in points if point.fits(run.experiment.world) and run.can_watch(point)]
            if not all(map(run.can_watch, points)):
                self.notice = "The TD errors of your own agent cannot be seen, so that breakpoint is off."
            if run.driver.kernel:
                self._prepare(run.driver.kernel)

    def seek(self, steps: int) -> None:
        if run := self.run:
            self._arrive_at(max(min(steps, run.course.furthest), 0))

    def seek_episode(self, episode: int) -> None:
        if run := self.run:
            self._set_out("Seeking", jobs.explained_end(run.course, episode), self._arrived)

    def go_on_to(self, steps: int = NO_LIMIT, episodes: int = NO_LIMIT) -> None:
        """As `seek`, to the first of these that is reached, though the run has never been so far."""

        def journey(run: Run) -> Search[Step | None]:
            yield from run.course.travel(steps, episodes)
            return (yield from jobs.explained_at(run.course, run.steps))

        if self.run:
            self._set_out("Running", journey(self.run), self._arrived)

    def step_back(self) -> None:
        if self.run and self.pending:
            self.pending = None
        elif self.run:
            self.seek((self.run.steps if self._bound_for is None else self._bound_for) - 1)

    def episode_back(self) -> None:
        """To the end of the episode before this one."""
        self._finish_journey()
        if run := self.run:
            self.seek_episode(run.episodes - (run.episode_steps == 0))

    def back_to_hit(self) -> None:
        def deliver(found: tuple[Step | None, Hit] | None) -> None:
            if found:
                self._arrived(*found)
            else:
                self.notice = "No earlier step hit a breakpoint."

        self._finish_journey()
        if self.run:
            self._set_out("Searching", jobs.explained_hit(self.run), deliver)

    def trace_cell(self, state: int) -> None:
        if self.run and state < self.run.experiment.world.size:
            self._look_back("Tracing the cell", cell_history(self.run.course, state), "cell")

    def contrast(self, terms: Terms) -> None:
        if self.run:
            self._look_back("Learning the path", contrast(self.run.course, terms), "contrasted")

    def cancel(self) -> None:
        """Drop the job, and be where it was before."""
        self._drop_job()
        if self.run and self._home:
            self.run.course.return_to(self._home)
        self._home = self._bound_for = None

    def capture(self, result: "Future[saved_run.SavedRun | None]") -> None:
        """Give all that Save Run writes."""
        try:
            self.cancel()
            if self.run is None:
                return result.set_result(None)
            self._complete_move(self.run)
            saved = saved_run.capture(self.run.course)
            result.set_result(replace(saved, origin=with_budget(saved.origin, self.budget)))
        except Exception as error:
            result.set_exception(error)

    def _going_on(self) -> Run | None:
        """The run, with nothing left half done, if it can go further."""
        self._finish_journey()
        self.notice, self.hit = "", None
        if self.run is None or self.problem:
            return None
        self._complete_move(self.run)
        return self.run

    def _complete_move(self, run: Run) -> None:
        if waiting := self.pending:
            self.pending = None
            self._force(run, waiting.action)

    def _force(self, run: Run, action: int | None, next_action: int | None = None) -> None:
        self.cell = None if run.steps < run.course.furthest else self.cell
        self.last_step, self.hit = run.step(action, next_action), run.hit

    def _intervene(self, act: Callable[[], None]) -> None:
        problem = self.problem
        self.problem, self.cell = "", None
        run = self._going_on()
        try:
            act()
        except TdsimError as error:
            self.notice = str(error)
        self.problem = problem
        if run and run.driver.kernel:
            self._prepare(run.driver.kernel)

    def _arrive_at(self, steps: int, hit: Hit | None = None) -> None:
        assert self.run is not None
        self._set_out("Seeking", jobs.explained_at(self.run.course, steps), lambda step: self._arrived(step, hit))
        self._bound_for = steps

    def _arrived(self, step: Step | None, hit: Hit | None = None) -> None:
        self.last_step, self.hit, self.problem = step, hit, ""

    def _set_out(self, title: str, search: Search[Any], deliver: Callable[[Any], None]) -> None:
        assert self.run is not None
        self._drop_job()
        self.playing, self.pending, self.notice, self._bound_for = False, None, "", None
        self._home = self._home or self.run.driver.checkpoint()
        self.job = jobs.Job(title, search, deliver, True, self._clock())

    def _look_back(self, title: str, search: Search[Any], name: str) -> None:
        self._finish_journey()
        self.job = jobs.Job(title, search, lambda found: setattr(self, name, found), False, self._clock())

    def _finish_journey(self) -> None:
        """A short one is completed, so that keys pressed quickly all count. A long one is given up."""
        if self.job and self.job.moves:
            self._work_on_job(self._clock() + 0.25)
        self.cancel()

    def _drop_job(self) -> None:
        if self.job:
            self.job.search.close()
        self.job = None

    def _work_on_job(self, deadline: float) -> None:
        job = self.job
        assert job is not None
        try:
            while self._clock() <= deadline:
                job.progress = next(job.search)
        except StopIteration as stop:
            self.job = self._home = self._bound_for = None
            job.deliver(stop.value)
        except TdsimError as error:
            self.cancel()
            self.notice = str(error).partition("\n")[0]

    def _use_compiled(self, kernel: Kernel, work: int) -> bool:
        if not kernel.ready and work >= _WORTH_COMPILING:
            self._prepare(kernel)
        return kernel.ready


def _preview(run: Run, action: int) -> Step:
    """The move that this action would make. The run is left as it was."""
    driver = run.driver
    before, driver.quiet = driver.checkpoint(), True
    try:
        return driver.step(*driver.check_forced(action, None))[0]
    finally:
        driver.restore(before)
        driver.quiet = False
