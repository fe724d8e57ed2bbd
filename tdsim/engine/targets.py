"""What each method expects of the future. This is all that tells one from another."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Target
from tdsim.engine.explore import best_of
from tdsim.engine.parts import part


@part
class Sarsa(NamedTuple):
    """r + γ Q(s′, a′), where a′ is the action that is then taken."""

    unused: None = None

    def chooses_first(self) -> bool:
        return True

    def look_ahead(self, agent: Agent, state: int, action: int) -> float:
        value: float = agent.q[state, action]
        return value

    def list_sources(self, agent: Agent, target: Target) -> tuple[int, ...]:
        return (target.action,)


@part
class QLearning(NamedTuple):
    """r + γ max Q(s′, ·), whatever is done next."""

    unused: None = None

    def chooses_first(self) -> bool:
        return False

    def look_ahead(self, agent: Agent, state: int, action: int) -> float:
        return best_of(agent.q, state)[0]

    def list_sources(self, agent: Agent, target: Target) -> tuple[int, ...]:
        return tuple(
            action for action, value in enumerate(agent.q[target.state]) if value == target.bootstrap
        )
