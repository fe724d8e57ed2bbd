"""What an agent is made of, and the types that its parts share."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from tdsim.worlds.mdp import Floats, Indices, Ints, Mdp

NO_ACTION = NO_STATE = -1
NO_LIMIT = 2**62
# The reasons for taking an action.
GREEDY, TIE, EXPLORED, FORCED, START = range(5)
# The places of `Agent.cursor`. ACTION is one that has already been chosen for STATE, if any, and REASON says why.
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
    replayed: bool = False


class Schedule(Protocol):
    def counts_visits(self) -> bool: ...

    def evaluate(self, agent: "Agent", visit: int) -> float:
        """The value now. `visit` counts the visits to the state, or the updates of the entry, with this one."""


class Ranking(Protocol):
    @property
    def rows(self) -> Floats:
        """The value by which each action is ranked. It is minus infinity for an action that is not on offer."""

    def row_for(self, agent: "Agent", state: int) -> int:
        """The index in `rows` that now holds this state's values. Compiled code cannot return the array itself."""


class Explorer(Protocol):
    """The behaviour policy."""

    def choose(self, agent: "Agent", state: int) -> tuple[int, int]:
        """An action, and the reason for it."""

    def write_probabilities(self, agent: "Agent", state: int, out: Floats) -> None:
        """The probability with which `choose` gives each action."""


class Learner(Protocol):
    """Makes the updates. It, or any part inside it, may also have these methods, which are never compiled.

    - `check(agent)` yields conditions that its buffers must meet. The loop checks no index, so a saved run is
      refused unless all are true.
    - `contents(agent)` gives the `LearnerContents` that the inspector lists.
    - `before_growing(agent, max_steps)` may refuse to make its buffers larger.
    - `on_agent_moved()`, `on_action_overridden(action)` and `on_value_set(agent, state, column, old_best)` tell it of
      an intervention.
    """

    def learn(self, agent: "Agent", step: Transition) -> None:
        """Make the updates that this step allows. If a buffer is now full, halt with NEEDS_ROOM."""


class Rule(Learner, Protocol):
    """A one-step method. n-step returns, traces and Monte Carlo use its `next_value` too."""

    def chooses_first(self) -> bool:
        """Whether the next action is chosen before the update."""

    def next_value(self, agent: "Agent", step: Transition) -> float:
        """The estimate of all that follows the step. It is 0 if the episode terminated, but not if it was cut off."""

    def actions_read(self, agent: "Agent", step: Transition) -> list[int]:
        """The actions whose values `next_value` reads. Only the inspector asks, so this is never compiled."""


class UpdateTarget(Protocol):
    """What an update moves a value toward, with the terms that it is made of."""

    def total(self) -> float: ...

    def terms(self, agent: "Agent") -> dict[str, Any]:
        """The fields of `tdsim.Update` that explain it. This is never compiled."""


class Observer(Protocol):
    """Is told all that the loop does, and changes none of it."""

    def on_choice(self, agent: "Agent", state: int, action: int, reason: int) -> None: ...

    def on_transition(self, agent: "Agent", outcome: int, step: Transition) -> None: ...

    def on_update(
        self, agent: "Agent", state: int, column: int, old: float, target: UpdateTarget, alpha: float, new: float
    ) -> None:
        """Called while the table still holds the old value."""

    def on_change(self, agent: "Agent", state: int) -> None:
        """Called when it holds the new one."""


class Agent(NamedTuple):
    """An agent in its world. Only its arrays and its random generator change as it learns."""

    mdp: Mdp
    values: Floats  # Q is (states, actions), with minus infinity where an action is not offered. V is (states, 1).
    updates: Ints  # of each entry of `values`, counted only if α depends on it
    visits: Ints  # (states, actions): how often each action was taken
    cursor: Ints
    scratch: Floats  # (actions,)
    exploring_starts: Indices  # the pairs that an episode may begin with, or none
    rng: np.random.Generator
    alpha: Schedule
    ranking: Ranking
    explorer: Explorer
    rule: Rule
    learner: Learner
    observer: Observer


class Visit(NamedTuple):
    state: int
    action: int
    reward: float


MOST_LISTED = 200


class LearnerContents(NamedTuple):
    """What a learner holds between steps. Each list is newest first, and has at most MOST_LISTED items."""

    waiting: tuple[Visit, ...] = ()  # for their n-step or Monte Carlo update
    stored: tuple[Transition, ...] = ()  # for replay
    traces: tuple[tuple[int, int | None, float], ...] = ()  # state, action and trace
    held: int = 0  # how many there are in all
    bonuses: tuple[float, ...] = ()  # that UCB gives each action where the agent is


def parts_with(name: str, part: object) -> Iterator[Any]:
    """This part and those inside it, as far as they have an attribute of this name."""
    if isinstance(part, tuple):
        if hasattr(part, name):
            yield part
        for inner in part:
            yield from parts_with(name, inner)
