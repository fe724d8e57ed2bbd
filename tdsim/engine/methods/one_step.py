"""The one-step temporal-difference methods. They differ only in the value that they expect of the next state."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Learner, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.policies.greedy import is_greedy, max_value
from tdsim.engine.update import Target, update


@part
class QLearning(NamedTuple):
    """Q(s, a) ← Q(s, a) + α [r + γ max Q(s′, ·) − Q(s, a)]"""

    unused: None = None

    def learn(self, agent: Agent, step: Transition) -> None:
        discount, next_value = agent.mdp.discount, self.next_value(agent, step)
        td_error = step.reward + discount * next_value - agent.values[step.state, step.action]
        update(agent, step.state, step.action, td_error, Target(step, discount, next_value))

    def next_value(self, agent: Agent, step: Transition) -> float:
        return 0.0 if step.terminated else max_value(agent.values[step.next_state])

    def chooses_first(self) -> bool:
        return False

    def actions_read(self, agent: Agent, step: Transition) -> list[int]:
        row = agent.values[step.next_state]
        return [action for action, value in enumerate(row) if value == row.max()]


@part
class Sarsa(NamedTuple):
    """Q(s, a) ← Q(s, a) + α [r + γ Q(s′, a′) − Q(s, a)], where a′ is the action that is taken next."""

    unused: None = None

    def learn(self, agent: Agent, step: Transition) -> None:
        discount, next_value = agent.mdp.discount, self.next_value(agent, step)
        td_error = step.reward + discount * next_value - agent.values[step.state, step.action]
        update(agent, step.state, step.action, td_error, Target(step, discount, next_value))

    def next_value(self, agent: Agent, step: Transition) -> float:
        return 0.0 if step.terminated else agent.values[step.next_state, step.next_action]

    def chooses_first(self) -> bool:
        return True

    def actions_read(self, agent: Agent, step: Transition) -> list[int]:
        return [step.next_action]


@part
class ExpectedSarsa(NamedTuple):
    """Q(s, a) ← Q(s, a) + α [r + γ Σ π(a′|s′) Q(s′, a′) − Q(s, a)], where π is the exploring policy."""

    unused: None = None

    def learn(self, agent: Agent, step: Transition) -> None:
        discount, next_value = agent.mdp.discount, self.next_value(agent, step)
        td_error = step.reward + discount * next_value - agent.values[step.state, step.action]
        update(agent, step.state, step.action, td_error, Target(step, discount, next_value))

    def next_value(self, agent: Agent, step: Transition) -> float:
        policy, expected = agent.scratch, 0.0
        if not step.terminated:
            agent.explorer.write_probabilities(agent, step.next_state, policy)
            for action in range(len(policy)):
                expected += policy[action] * (agent.values[step.next_state, action] if policy[action] > 0 else 0.0)
        return expected

    def chooses_first(self) -> bool:
        return False

    def actions_read(self, agent: Agent, step: Transition) -> list[int]:
        agent.explorer.write_probabilities(agent, step.next_state, agent.scratch)
        return [action for action, probability in enumerate(agent.scratch) if probability > 0]


@part
class StateValueTd(NamedTuple):
    """TD(0): V(s) ← V(s) + α [r + γ V(s′) − V(s)]"""

    unused: None = None

    def learn(self, agent: Agent, step: Transition) -> None:
        discount, next_value = agent.mdp.discount, self.next_value(agent, step)
        td_error = step.reward + discount * next_value - agent.values[step.state, 0]
        update(agent, step.state, step.action, td_error, Target(step, discount, next_value))

    def next_value(self, agent: Agent, step: Transition) -> float:
        return 0.0 if step.terminated else agent.values[step.next_state, 0]

    def chooses_first(self) -> bool:
        return False

    def actions_read(self, agent: Agent, step: Transition) -> list[int]:
        return []


@part
class OnlyIfGreedy(NamedTuple):
    """Q-learning on a table of V. Only a greedy step says anything about the value of the greedy policy."""

    learner: Learner

    def learn(self, agent: Agent, step: Transition) -> None:
        if is_greedy(agent, step.state, step.action):
            self.learner.learn(agent, step)
