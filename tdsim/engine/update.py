"""The one update that every method makes: new = old + α (target − old)."""

from tdsim.engine.agent import HALTED, LARGEST, NO_STATE, OVERFLOWED, Agent, Target, Transition
from tdsim.engine.compiling.parts import part
from tdsim.worlds.mdp import Floats, Ints


@part
def column_of(agent: Agent, action: int) -> int:
    """Where an action's entry is in its state's row. V has one entry for them all."""
    return action if agent.values.shape[1] > 1 else 0


@part
def look_ahead(agent: Agent, step: Transition) -> tuple[float, int]:
    """The bootstrap after a step, and its state. Nothing flows out of an ending; a cut-off is no ending."""
    if step.terminated:
        return 0.0, NO_STATE
    return agent.rule.look_ahead(agent, step.next_state, step.next_action), step.next_state


@part
def next_alpha(agent: Agent, updates: Ints, state: int, column: int) -> float:
    """Count an update of this entry, and give its step size."""
    if not agent.alpha.counts_visits():
        return agent.alpha.evaluate(agent, 0)
    updates[state, column] += 1
    return agent.alpha.evaluate(agent, updates[state, column])


@part
def move(agent: Agent, table: Floats, state: int, column: int, target: Target, alpha: float) -> None:
    old = table[state, column]
    new = old + alpha * (target.reward + target.weight * target.bootstrap - old)
    if abs(new) <= LARGEST:
        agent.observer.on_update(agent, state, column, old, target, alpha, new)
        table[state, column] = new
        agent.observer.on_change(agent, state)
    else:
        agent.cursor[HALTED] |= OVERFLOWED


@part
def update(agent: Agent, state: int, action: int, target: Target) -> None:
    column = column_of(agent, action)
    move(agent, agent.values, state, column, target, next_alpha(agent, agent.updates, state, column))
