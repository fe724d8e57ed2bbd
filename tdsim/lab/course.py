"""The course of a run through time: forward through its interventions, and back by way of its checkpoints."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from tdsim.engine.agent import EPISODES, HALTED, LARGEST, OVERFLOWED, STEPS
from tdsim.engine.loop import NO_LIMIT
from tdsim.errors import TdsimError
from tdsim.lab.breakpoints import Hit
from tdsim.lab.checkpoints import Checkpoints
from tdsim.lab.driver import Checkpoint, Compiling, Driver
from tdsim.lab.experiment import Experiment
from tdsim.lab.history import BoundedHistory, History
from tdsim.lab.interventions import Changed, Edited, Forced, Intervention, Moved, Typed, after, checked, moment_of
from tdsim.lab.record import Step
from tdsim.lab.samples import NO_ALBUM, Sampler
from tdsim.lab.sampling import Sampling
from tdsim.worlds.mdp import Floats

Progress = Iterator[float]  # work in pieces, each of which gives the share that is done

_LADDER = (2**18, 2**12, 2**6)  # how far before its goal a journey leaves checkpoints, for the next step back
_QUICK_STEPS = 10**7
_PROOF = ("values", "visits")


class Course:
    """To be at a step is to have made it, and to have had all done there except the forcing of the next."""

    def __init__(
        self, origin: Experiment, compiled: Compiling = None, history: History | None = None, quiet: bool = False
    ) -> None:
        self.origin, self.compiled, self.history = origin, compiled, history
        self.sampler: Sampler | None = None
        self.driver = _driver_for(origin, quiet)
        # A user's agent may not begin the same way twice.
        self._beginning = self.driver.checkpoint() if origin.agent else None
        self.interventions: list[Intervention] = []
        self.checkpoints = Checkpoints()
        self.furthest = 0
        self.hits: list[Hit] = []  # of the latest piece of work
        self.proved = True  # whether replaying is known to lead to the pinned checkpoint

    @property
    def steps(self) -> int:
        return int(self.driver.cursor[STEPS])

    @property
    def episodes(self) -> int:
        return int(self.driver.cursor[EPISODES])

    def twin(self, history: History | None = None) -> "Course":
        """Another at the same place, with the same past and future. It has no breakpoints."""
        twin = Course(self.origin, self.compiled, history, quiet=True)
        twin._beginning = self._beginning
        twin.interventions, twin.checkpoints = list(self.interventions), self.checkpoints.copy()
        twin.furthest, twin.proved = self.furthest, self.proved
        twin.driver.restore(self.driver.checkpoint())
        return twin

    def forward(self, stop_steps: int, stop_episodes: int = NO_LIMIT) -> Iterator[None]:
        """Go on to a stop, a piece at a time. A step that overflows can be reached, but not passed."""
        self._sample()
        while (to_go := min(stop_steps - self.steps, stop_episodes - self.episodes)) > 0:
            upcoming, before = self._upcoming(), (self.steps, self.episodes, time.perf_counter())
            if upcoming and upcoming.steps == self.steps:
                self.step()
            else:
                self.refuse_if_overflowed()
                stop = min(stop_steps, upcoming.steps if upcoming else NO_LIMIT)
                album = self.sampler.album_for(self.driver.values, self.driver.visits) if self.sampler else NO_ALBUM
                self._arrive(self.driver.advance(stop, stop_episodes, album, self.compiled, to_go), *before)
            yield

    def step(self, action: int | None = None, next_action: int | None = None) -> Step:
        self.refuse_if_overflowed()
        self._sample()
        upcoming = self._upcoming()
        if (action, next_action) != (None, None):
            forced = Forced(self.steps, *self.driver.check_forced(action, next_action))
            if forced != upcoming:
                self._branch(self.steps + 1)
                self.interventions.append(upcoming := forced)
        action, next_action = None, None
        if isinstance(upcoming, Forced) and upcoming.steps == self.steps:
            action, next_action = self.driver.check_forced(upcoming.action, upcoming.next_action)
        before = self.steps, self.episodes, time.perf_counter()
        step, figures = self.driver.step(action, next_action)
        self._arrive(figures, *before)
        return step

    def intervene(self, done: Changed | Edited | Typed | Moved) -> None:
        """Begin a new future with this."""
        done = checked(done, self.driver.experiment)
        self._apply(done)
        pinned = self.checkpoints.pinned
        self._branch(self.steps)
        last = self.interventions[-1] if self.interventions else None
        if isinstance(done, Changed) and isinstance(last, Changed) and last.steps == done.steps:
            self.interventions[-1] = Changed(done.steps, {**last.settings, **done.settings})
        else:
            self.interventions.append(done)
        if pinned and pinned.steps == self.steps:
            self.checkpoints.pinned = self.driver.checkpoint()

    def travel(self, steps: int = NO_LIMIT, episodes: int = NO_LIMIT) -> Progress:
        """Go to a step, or to where so many episodes have stopped, past any breakpoints."""
        behind = self.steps <= steps and self.episodes < episodes
        base = self.checkpoints.latest(steps, episodes)
        if not behind and base is None:
            yield from self.prove_past()
            base = self.checkpoints.latest(steps, episodes)
        self.hits = []
        with self.driver.unwatched():
            if not behind or (base and base.steps > self.steps):
                self.return_to(base)
            first = self.steps, self.episodes
            for stop in (*(steps - way for way in _LADDER if steps - way > self.steps + way), steps):
                for _ in self.forward(stop, episodes):
                    yield max(_share(first[0], self.steps, steps), _share(first[1], self.episodes, episodes))
                if self.steps == stop < steps:
                    self.checkpoints.keep_nearby(self.driver.checkpoint())

    def return_to(self, checkpoint: Checkpoint | None) -> None:
        """None is the very beginning."""
        self.driver.restore(checkpoint or self._beginning or _driver_for(self.origin).checkpoint())
        if checkpoint is None:
            self._catch_up()

    def prove_past(self) -> Progress:
        """A saved run's past is found by replaying it, which must be seen to lead where the run was saved."""
        saved = self.checkpoints.pinned
        if self.proved or saved is None:
            return
        twin = self.twin()
        twin.return_to(None)
        try:
            for _ in twin.forward(saved.steps):
                yield twin.steps / saved.steps
        except TdsimError:  # it went another way, and is compared as far as it got
            pass
        if not all(twin.driver.memory.arrays[name].tobytes() == saved.arrays[name].tobytes() for name in _PROOF):
            raise TdsimError(
                f"Replaying this run does not lead to step {saved.steps:,} as it was saved, so its earlier steps "
                "cannot be found again. Another version of tdsim may have made it. It can go on from there."
            )
        self.checkpoints, self.proved = twin.checkpoints, True

    def refuse_if_overflowed(self) -> None:
        if self.driver.cursor[HALTED] & OVERFLOWED:
            raise TdsimError(
                f"A value overflowed (past {LARGEST:g}) at step {self.steps:,}, so the run has stopped. "
                "Use smaller rewards or a smaller α."
            )

    def _upcoming(self) -> Intervention | None:
        place = bisect_right(self.interventions, (self.steps, False), key=moment_of)
        return self.interventions[place] if place < len(self.interventions) else None

    def _arrive(self, figures: Floats, steps: int, episodes: int, began: float) -> None:
        """Take in what a piece of work has made, given how things stood before it."""
        if self.history and self.episodes > self.history.episodes:
            self.history.extend(figures[:, self.history.episodes - episodes :])
        self.hits = self.driver.take_hits()
        self._sample()
        self.furthest = max(self.furthest, self.steps)
        if self.steps > steps:
            self._catch_up()
        self.checkpoints.after_work(time.perf_counter() - began, self.steps, self.driver.checkpoint)

    def _sample(self) -> None:
        if self.sampler:
            self.sampler.drain(self.driver.experiment, self.driver.cursor, self.driver.values, self.driver.visits)

    def _catch_up(self) -> None:
        first = bisect_left(self.interventions, (self.steps, False), key=moment_of)
        for done in self.interventions[first : bisect_right(self.interventions, (self.steps, False), key=moment_of)]:
            self._apply(done)

    def _apply(self, done: Intervention) -> None:
        driver = self.driver
        match done:
            case Changed():
                driver.adopt(after(driver.experiment, done))
            case Edited():
                driver.change_world(after(driver.experiment, done))
            case Typed():
                driver.set_value(done.state, done.action or 0, done.value)
            case Moved():
                driver.move_agent(done.state)

    def _branch(self, outdated: int) -> None:
        """Forget the future, and the checkpoints from the step `outdated` on."""
        del self.interventions[bisect_right(self.interventions, (self.steps, False), key=moment_of) :]
        self.checkpoints.forget_from(outdated)
        if self.furthest == self.steps:
            return
        self.furthest = self.steps
        if self.sampler:
            self.sampler.branch(self.driver.cursor)
        if history := self.history:
            merged = isinstance(history, BoundedHistory) and history.width > 1
            history.truncate(0 if merged and self.steps < _QUICK_STEPS and self.proved else self.episodes)
            if history.episodes < self.episodes:  # merged points cannot be split, so they are made again
                twin = self.twin(history)
                twin.return_to(self.checkpoints.latest(self.steps, history.episodes + 1))
                for _ in twin.forward(NO_LIMIT, self.episodes):
                    pass


def _share(first: int, now: int, last: int) -> float:
    return (now - first) / max(last - first, 1)


def _driver_for(experiment: Experiment, quiet: bool = False) -> Driver:
    if experiment.agent:
        from tdsim.lab.own.driver import OwnDriver  # few runs need what it imports

        return OwnDriver(experiment, quiet)
    if not experiment.method.sweep:
        return Sampling(experiment)
    from tdsim.lab.sweeping import Sweeping  # SciPy is slow to import

    return Sweeping(experiment)
