"""What each method expects of the future. This is most of what tells one from another."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Target
from tdsim.engine.compiling.parts import part
from tdsim.engine.policies.greedy import best_of


@part
class Sarsa(NamedTuple):
    """r + γ Q(s′, a′), where a′ is the action that is then taken."""

    unused: None = None

    def chooses_first(self) -> bool:
        return True

    def look_ahead(self, agent: Agent, state: int, action: int) -> float:
        value: float = agent.values[state, action]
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
        return best_of(agent.values[state])[0]

    def list_sources(self, agent: Agent, target: Target) -> tuple[int, ...]:
        row = agent.values[target.state]
        return tuple(action for action, value in enumerate(row) if value == target.bootstrap)


@part
class ExpectedSarsa(NamedTuple):
    """r + γ Σ π(a|s′) Q(s′, a), where π is the exploring policy."""

    unused: None = None

    def chooses_first(self) -> bool:
        return False

    def look_ahead(self, agent: Agent, state: int, action: int) -> float:
        chances, mean = agent.scratch, 0.0
        agent.explorer.write_probabilities(agent, state, chances)
        for other in range(len(chances)):
            mean += chances[other] * (agent.values[state, other] if chances[other] > 0 else 0.0)
        return mean

    def list_sources(self, agent: Agent, target: Target) -> tuple[int, ...]:
        agent.explorer.write_probabilities(agent, target.state, agent.scratch)
        return tuple(action for action, chance in enumerate(agent.scratch) if chance > 0)


@part
class StateValue(NamedTuple):
    """r + γ V(s′)"""

    unused: None = None

    def chooses_first(self) -> bool:
        return False

    def look_ahead(self, agent: Agent, state: int, action: int) -> float:
        value: float = agent.values[state, 0]
        return value

    def list_sources(self, agent: Agent, target: Target) -> tuple[int, ...]:
        return ()
