"""A run: one agent learning in one world."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from tdsim.engine import loop
from tdsim.engine.agent import (
    ACTION,
    CURSOR,
    EPISODES,
    FORCED,
    LARGEST,
    LENGTH,
    NO_ACTION,
    OVERFLOWED,
    STATE,
    STEPS,
    WHY,
    Agent,
)
from tdsim.engine.explore import EpsilonGreedy
from tdsim.engine.kernel import kernel_for
from tdsim.engine.loop import NO_LIMIT, Log, Orders
from tdsim.engine.one_step import OneStep
from tdsim.engine.witness import Nobody
from tdsim.errors import TdsimError
from tdsim.lab.endless import refuse_endless_episodes
from tdsim.lab.experiment import Experiment
from tdsim.lab.greedy import best_values
from tdsim.lab.history import History
from tdsim.lab.interventions import Changed, Forced, Intervention
from tdsim.lab.record import Recorder, Step
from tdsim.lab.settings import SETTINGS
from tdsim.worlds import checks
from tdsim.worlds.mdp import Flags, Floats, Ints

_LOG_ROOM = 2**14
# Steps in one call of the loop: few enough that Ctrl+C is seen, and that compiling is reconsidered.
_COMPILED_BATCH, _INTERPRETED_BATCH = 2**21, 2**12
_LONG = 300_000  # steps that take as long to interpret as the loop takes to compile


class Run:
    """A run is a pure function of its experiment and its `interventions`; looking at it changes nothing.

    `compiled` says how the loop runs: True, False, or None for whichever is sooner done. The results are
    the same, bit for bit, and it may be changed at any time.
    """

    def __init__(
        self, experiment: Experiment, *, compiled: bool | None = None, history: History | None = None
    ) -> None:
        self.experiment = experiment
        self.compiled = compiled
        self.history = history or History()
        self.interventions: list[Intervention] = []
        mdp = experiment.mdp
        rng = np.random.Generator(np.random.SFC64(experiment.settings["seed"]))
        cursor = np.zeros(len(CURSOR), np.int64)
        cursor[STATE], cursor[ACTION] = loop.draw_start(mdp, rng), NO_ACTION
        q = np.where(mdp.available, 0.0, -np.inf)
        self._agent = Agent(mdp, q, np.zeros(q.shape, np.int64), cursor, rng, **self._parts())
        self._log = Log(
            np.zeros(1), np.empty((len(loop.FIGURES), _LOG_ROOM)), np.zeros(loop.TRAIL, np.uint32)
        )
        self._max_steps = experiment.settings["max_steps"]
        self.kernel = kernel_for(loop.advance, self._agent, self._log, self._orders(0, 0))

    def _parts(self) -> dict[str, Any]:
        settings = self.experiment.settings
        return {
            "alpha": settings["alpha"],
            "explorer": EpsilonGreedy(settings["epsilon"]),
            "rule": self.experiment.method.rule,
            "learner": OneStep(),
            "witness": Nobody(),
        }

    @property
    def steps(self) -> int:
        return int(self._agent.cursor[STEPS])

    @property
    def episodes(self) -> int:
        """How many have ended or been cut off."""
        return int(self._agent.cursor[EPISODES])

    @property
    def state(self) -> int:
        """Where the next step begins."""
        return int(self._agent.cursor[STATE])

    @property
    def episode_steps(self) -> int:
        """The steps so far of the episode under way."""
        return int(self._agent.cursor[LENGTH])

    @property
    def q(self) -> Floats:
        """(states, actions): 0 in terminal states, and NaN where the action cannot be taken."""
        q = np.where(self._agent.mdp.available, self._agent.q, np.nan)
        q[self._agent.mdp.terminal] = 0
        return q

    @property
    def v(self) -> Floats:
        """(states,): the best value in each state."""
        return best_values(self.q)

    @property
    def visits(self) -> Ints:
        """(states, actions): how often each action was taken."""
        return self._agent.visits.copy()

    @property
    def returns(self) -> Floats:
        """The undiscounted return of each episode."""
        return self._figure(loop.RETURN).copy()

    @property
    def lengths(self) -> Ints:
        """The steps in each episode."""
        return self._figure(loop.DURATION).astype(np.int64)

    @property
    def cut_off(self) -> Flags:
        """Whether the step limit stopped each episode."""
        return self._figure(loop.CUT_OFF) > 0

    def recent_outcomes(self) -> list[int]:
        """The outcomes of the last few steps of the episode that the last step was in, oldest first."""
        first = self.steps - min(self.episode_steps or self.history.last_length, loop.TRAIL)
        return [int(self._log.trail[step % loop.TRAIL]) for step in range(first, self.steps)]

    def advance(self, *, episodes: int | None = None, steps: int | None = None) -> None:
        """Go on for exactly this many more. Of both, the first reached counts; of neither, the budget."""
        if episodes is None and steps is None:
            episodes = self.experiment.settings["episodes"]
            if not episodes:
                raise TdsimError(
                    "With episodes = 0 this would never stop. Give a number of episodes or steps."
                )
        stop_steps, stop_episodes = (
            _stop("steps", steps, self.steps),
            _stop("episodes", episodes, self.episodes),
        )
        if steps is None and episodes:
            refuse_endless_episodes(self.experiment)
        long = min(stop_steps - self.steps, stop_episodes - self.episodes) >= _LONG
        while self.steps < stop_steps and self.episodes < stop_episodes:
            compiled = self.compiled
            if compiled is None:
                compiled = long or self.kernel.ready or self.kernel.worth_loading
            batch = _COMPILED_BATCH if compiled else _INTERPRETED_BATCH
            orders = self._orders(min(stop_steps, self.steps + batch), stop_episodes)
            (self.kernel.compiled if compiled else self.kernel.interpreted)(self._agent, self._log, orders)
            self._settle()

    def step(self, action: int | None = None, next_action: int | None = None) -> Step:
        """Make one step and explain it. `action` forces its choice, and `next_action` the one after."""
        self._settle()
        last = self._agent.q.shape[1] - 1
        action = None if action is None else checks.whole(("action",), action, 0, last)
        next_action = None if next_action is None else checks.whole(("next_action",), next_action, 0, last)
        cursor = self._agent.cursor
        chosen_earlier = action is None and cursor[ACTION] != NO_ACTION
        if action is not None or next_action is not None:
            self.interventions.append(Forced(self.steps, action, next_action))
        if action is not None:
            cursor[ACTION], cursor[WHY] = action, FORCED
        recorder = Recorder()
        orders = self._orders(self.steps + 1, NO_LIMIT, NO_ACTION if next_action is None else next_action)
        with np.errstate(all="ignore"):
            loop.advance(self._agent._replace(witness=recorder), self._log, orders)
        self._settle()
        return recorder.step(self._agent, self.steps, bool(chosen_earlier))

    def change(self, **settings: Any) -> None:
        """Go on from here with other values of settings, such as `alpha` and `epsilon`."""
        experiment = self.experiment.replace(**settings)
        for name in settings:
            if name not in SETTINGS or not SETTINGS[name].live:
                raise TdsimError(f"{name} cannot be changed in mid-run. Start a new Run with it.")
        self.experiment = experiment
        self._agent = self._agent._replace(**self._parts())
        self._max_steps = experiment.settings["max_steps"]
        self.interventions.append(Changed(self.steps, {name: experiment.settings[name] for name in settings}))

    def replay(self, interventions: Iterable[Intervention]) -> None:
        """Advance to each intervention in turn and repeat it."""
        for done in list(interventions):
            self.advance(steps=done.steps - self.steps)
            if isinstance(done, Changed):
                self.change(**done.settings)
            else:
                self.step(done.action, done.next_action)

    def copy(self) -> "Run":
        """An independent run with the same past and, left alone, the same future."""
        shared = (self.experiment, self._agent.mdp, self.kernel)
        return copy.deepcopy(self, {id(thing): thing for thing in shared})

    def _orders(self, stop_steps: int, stop_episodes: int, next_action: int = NO_ACTION) -> Orders:
        return Orders(
            stop_steps, stop_episodes, self.history.episodes, self._max_steps or NO_LIMIT, next_action
        )

    def _figure(self, figure: int) -> Floats:
        self._drain()
        values: Floats = self.history.curves.total[figure]
        return values

    def _drain(self) -> None:
        if ended := self.episodes - self.history.episodes:
            self.history.extend(self._log.episodes[:, :ended])

    def _settle(self) -> None:
        self._drain()
        if self._agent.cursor[OVERFLOWED]:
            raise TdsimError(
                f"A value overflowed (past {LARGEST:g}) at step {self.steps:,}, so the run has stopped. "
                "Use smaller rewards."
            )


def _stop(name: str, more: int | None, done: int) -> int:
    return NO_LIMIT if more is None else done + checks.whole((name,), more, 0, 10**18)
