"""Double Q-learning."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tdsim.engine.agent import NO_ACTION, NO_LIMIT, Agent, Learner, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.memory import all_within
from tdsim.engine.methods.replay import with_replay
from tdsim.engine.policies.greedy import best_of, break_tie
from tdsim.engine.resources import Resources
from tdsim.engine.update import Target, step_size, update_table
from tdsim.worlds.mdp import Floats, Ints


@part
class DoubleQ(NamedTuple):
    """A(s, a) ← A(s, a) + α [r + γ B(s′, argmax A(s′, ·)) − A(s, a)], where a coin decides which table is A."""

    tables: Floats  # (2, states, actions). The agent acts on their mean.
    updates: Ints

    def learn(self, agent: Agent, step: Transition) -> None:
        coin, state, action = 2 * agent.rng.random(), step.state, step.action
        chosen = int(coin)
        a, b = self.tables[chosen], self.tables[1 - chosen]
        discount, next_value, best = agent.mdp.discount, 0.0, NO_ACTION
        if not step.terminated:
            _, first, ties = best_of(a[step.next_state])
            best = break_tie(a[step.next_state], first, ties, coin - chosen)
            next_value = b[step.next_state, best]
        td_error = step.reward + discount * next_value - a[state, action]
        target = DoubleTarget(Target(step, discount, next_value), chosen, best, b[state, action])
        update_table(agent, a, state, action, step_size(agent, self.updates[chosen], state, action), td_error, target)
        agent.values[state, action] = (self.tables[0, state, action] + self.tables[1, state, action]) / 2
        agent.observer.on_change(agent, state)

    @staticmethod
    def build(resources: Resources) -> Learner:
        memory = resources.memory
        tables = memory.table("halves", lambda: np.stack([resources.initial_values(), resources.initial_values()]))
        memory.table("values", lambda: (tables[0] + tables[1]) / 2)
        return with_replay(resources, DoubleQ(tables, resources.update_counts("halves updates", 2)))

    def check(self, agent: Agent) -> Iterator[object]:
        yield all_within(self.updates, 0, NO_LIMIT)


@part
class DoubleTarget(NamedTuple):
    target: Target
    table: int  # the one that is updated
    best_action: int  # in the next state, by that table
    other_value: float  # the same entry of the other table

    def total(self) -> float:
        return self.target.total()

    def terms(self, agent: Agent) -> dict[str, Any]:
        read = [] if self.best_action == NO_ACTION else [self.best_action]
        return self.target.terms(agent) | {"bootstrap_actions": read, "table": self.table, "other": self.other_value}
