"""What an agent is made of, and the words that its parts share."""

from typing import NamedTuple, Protocol

import numpy as np

from tdsim.worlds.mdp import Floats, Ints, Mdp

NO_ACTION = NO_STATE = -1

# Why an action was taken.
GREEDY, TIE, EXPLORED, FORCED = range(4)

# The places of `Agent.cursor`. ACTION is one already chosen for STATE, if any, and WHY is the reason.
STEPS, EPISODES, STATE, ACTION, WHY, LENGTH, OVERFLOWED = CURSOR = range(7)

# A value past this size counts as overflowed. Its square is still finite, as statistics and plots need.
LARGEST = 1e150


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int
    next_action: int  # NO_ACTION unless the method chooses it before its update
    terminated: bool
    truncated: bool


class Target(NamedTuple):
    """What an update moves toward: `reward + weight * bootstrap`."""

    reward: float
    weight: float
    bootstrap: float
    state: int  # where the bootstrap was read; NO_STATE if the episode ended
    action: int  # NO_ACTION if it came from the state as a whole


class Explorer(Protocol):
    def choose(self, agent: "Agent", state: int) -> tuple[int, int]:
        """An action, and why it was taken."""

    def weigh(self, agent: "Agent", state: int, out: Floats) -> None:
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
        """Make the updates that this step allows."""


class Witness(Protocol):
    """Is told the terms of all that the loop does, and changes none of it."""

    def see_choice(self, agent: "Agent", state: int, action: int, why: int) -> None: ...

    def see_move(self, outcome: int, step: Transition) -> None: ...

    def see_update(
        self, agent: "Agent", state: int, action: int, target: Target, alpha: float, new: float
    ) -> None:
        """Called while the table still holds the old value."""


class Agent(NamedTuple):
    """An agent in its world. Its arrays and its generator change as it learns; nothing else does."""

    mdp: Mdp
    q: Floats  # (states, actions); minus infinity where the state does not offer the action
    visits: Ints  # (states, actions): real steps taken
    cursor: Ints
    rng: np.random.Generator
    alpha: float
    explorer: Explorer
    rule: Rule
    learner: Learner
    witness: Witness
