"""The one update that every method makes: new = old + α · td_error."""

from typing import Any, NamedTuple

from tdsim.engine.agent import HALTED, LARGEST, OVERFLOWED, Agent, Transition, UpdateTarget
from tdsim.engine.compiling.parts import part
from tdsim.worlds.mdp import Floats, Ints


@part
class Target(NamedTuple):
    """The one-step target, r + γ · next_value."""

    step: Transition
    discount: float
    next_value: float

    def total(self) -> float:
        return self.step.reward + self.discount * self.next_value

    def terms(self, agent: Agent) -> dict[str, Any]:
        step, kind = self.step, "replay" if self.step.replayed else "step"
        terms = {"kind": kind, "reward": step.reward, "weight": self.discount, "bootstrap": self.next_value}
        if step.terminated:
            return terms
        return terms | {"bootstrap_state": step.next_state, "bootstrap_actions": agent.rule.actions_read(agent, step)}


@part
def update(agent: Agent, state: int, action: int, td_error: float, target: UpdateTarget) -> None:
    """Move an entry of the agent's table by α · td_error. The target is only passed on to the observer."""
    column = column_of(agent, action)
    update_table(agent, agent.values, state, column, step_size(agent, agent.updates, state, column), td_error, target)


@part
def update_table(
    agent: Agent, table: Floats, state: int, column: int, alpha: float, td_error: float, target: UpdateTarget
) -> None:
    old = table[state, column]
    new = old + alpha * td_error
    if abs(new) <= LARGEST:
        agent.observer.on_update(agent, state, column, old, target, alpha, new)
        table[state, column] = new
        agent.observer.on_change(agent, state)
    else:
        agent.cursor[HALTED] |= OVERFLOWED


@part
def step_size(agent: Agent, updates: Ints, state: int, column: int) -> float:
    """Count an update of this entry, and give its α."""
    if not agent.alpha.counts_visits():
        return agent.alpha.evaluate(agent, 0)
    updates[state, column] += 1
    return agent.alpha.evaluate(agent, updates[state, column])


@part
def column_of(agent: Agent, action: int) -> int:
    """The place of an action's entry in its state's row. A table of V has one entry for all actions."""
    return action if agent.values.shape[1] > 1 else 0
