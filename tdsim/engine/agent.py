"""What an agent is made of, and the words that its parts share."""

from typing import NamedTuple, Protocol

import numpy as np

from tdsim.worlds.mdp import Floats, Indices, Ints, Mdp

NO_ACTION = NO_STATE = -1

# Why an action was taken.
GREEDY, TIE, EXPLORED, FORCED, START = range(5)

# What an update learned from: this step, a stored one, a path of them, a trace, or a model.
STEP, REPLAY, PATH, TRACE, PLAN = range(5)

# The places of `Agent.cursor`. ACTION is one already chosen for STATE, if any, and WHY is the reason.
STEPS, EPISODES, STATE, ACTION, REASON, LENGTH, LAST_LENGTH, HALTED = CURSOR = range(8)

# The bits that say why the loop has HALTED, if it has. HIT is a breakpoint.
NEEDS_ROOM, OVERFLOWED, HIT = 1, 2, 4

# A value past this size counts as overflowed. Its square is still finite, as statistics and plots need.
LARGEST = 1e150

# Computed values tie when they are this close, relative to their size.
TIE_TOLERANCE = 1e-9


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int  # NO_ACTION unless the method chooses it before its update
    terminated: bool
    truncated: bool
    kind: int  # STEP or REPLAY


class Target(NamedTuple):
    """What an update moves toward: `reward + weight * bootstrap`."""

    reward: float
    weight: float
    bootstrap: float
    state: int  # where the bootstrap was read; NO_STATE if the episode ended, or if it was not one state
    action: int  # the one chosen there, or NO_ACTION
    kind: int
    place: int  # in a PATH, how far along it the entry is; with two tables, which is updated


class Schedule(Protocol):
    def counts_visits(self) -> bool: ...

    def evaluate(self, agent: "Agent", visit: int) -> float:
        """The value now, where this is the `visit`th visit to the state or update of the entry."""


class Ranking(Protocol):
    @property
    def rows(self) -> Floats:
        """What each action is judged by; minus infinity if it is not on offer."""

    def rank(self, agent: "Agent", state: int) -> int:
        """Which of `rows` is now this state's. (A part cannot return an array.)"""


class Explorer(Protocol):
    def choose(self, agent: "Agent", state: int) -> tuple[int, int]:
        """An action, and why it was taken."""

    def write_probabilities(self, agent: "Agent", state: int, out: Floats) -> None:
        """Write the chance that `choose` gives each action."""


class Rule(Protocol):
    def chooses_first(self) -> bool:
        """Whether the next action is chosen before the update."""

    def look_ahead(self, agent: "Agent", state: int, action: int) -> float:
        """The estimate of all that follows `state`, where `action` is the one chosen there, if any."""

    def list_sources(self, agent: "Agent", target: Target) -> tuple[int, ...]:
        """The actions whose values `look_ahead` read. Only a record asks, so this is never compiled."""


class Learner(Protocol):
    def learn(self, agent: "Agent", step: Transition) -> None:
        """Make the updates that this step allows. One whose buffers are now full halts with NEEDS_ROOM."""


class Observer(Protocol):
    """Is told the terms of all that the loop does, and changes none of it."""

    def on_choice(self, agent: "Agent", state: int, action: int, why: int) -> None: ...

    def on_transition(self, agent: "Agent", outcome: int, step: Transition) -> None: ...

    def on_update(
        self, agent: "Agent", state: int, column: int, old: float, target: Target, alpha: float, new: float
    ) -> None:
        """Called while the table still holds the old value."""

    def on_change(self, agent: "Agent", state: int) -> None:
        """Called once it holds the new one."""


class Agent(NamedTuple):
    """An agent in its world. Its arrays and its generator change as it learns; nothing else does."""

    mdp: Mdp
    # Q is (states, actions), with minus infinity where an action is not offered. V is (states, 1).
    values: Floats
    updates: Ints  # of each entry of `values`, counted only if α depends on it
    visits: Ints  # (states, actions): real steps taken
    cursor: Ints
    scratch: Floats  # (actions,)
    openings: Indices  # with exploring starts, the pairs that an episode may begin with
    rng: np.random.Generator
    alpha: Schedule
    ranking: Ranking
    explorer: Explorer
    rule: Rule
    learner: Learner
    observer: Observer
