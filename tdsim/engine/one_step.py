"""The update that every method makes, and the learner that makes one for each step."""

from typing import NamedTuple

from tdsim.engine.agent import LARGEST, NO_STATE, OVERFLOWED, Agent, Target, Transition
from tdsim.engine.parts import part


@part
def update(agent: Agent, state: int, action: int, target: Target) -> None:
    """new = old + α (target − old)"""
    old = agent.q[state, action]
    new = old + agent.alpha * (target.reward + target.weight * target.bootstrap - old)
    if abs(new) <= LARGEST:
        agent.witness.see_update(agent, state, action, target, agent.alpha, new)
        agent.q[state, action] = new
    else:
        agent.cursor[OVERFLOWED] = 1


@part
class OneStep(NamedTuple):
    """Nothing flows out of a step that ends the episode. One that is only cut off still bootstraps."""

    unused: None = None

    def learn(self, agent: Agent, step: Transition) -> None:
        ahead = 0.0 if step.terminated else agent.rule.look_ahead(agent, step.next_state, step.next_action)
        source = NO_STATE if step.terminated else step.next_state
        target = Target(step.reward, agent.mdp.discount, ahead, source, step.next_action)
        update(agent, step.state, step.action, target)
