"""n-step temporal-difference methods."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.methods.trajectory import Trajectory
from tdsim.engine.resources import Resources
from tdsim.engine.update import column_of, update


@part
class NStep(NamedTuple):
    """Q(s, a) ← Q(s, a) + α [G − Q(s, a)], where G = r₁ + γ r₂ + … + γⁿ⁻¹ rₙ + γⁿ · next_value.

    Each step is updated n steps later, or when the episode stops. `next_value` is read when the update is made.
    """

    trajectory: Trajectory  # its capacity is n

    def learn(self, agent: Agent, step: Transition) -> None:
        trajectory, discount = self.trajectory, agent.mdp.discount
        waiting = trajectory.append(agent, step)
        stopped = step.terminated or step.truncated
        if stopped or waiting == trajectory.capacity:
            due = waiting if stopped else 1
            trajectory.add_up_rewards(discount)
            for place in range(due):
                state, action = trajectory.pair_at(place)
                n_step_return = trajectory.return_from(place, agent.rule.next_value(agent, step), step)
                td_error = n_step_return.total() - agent.values[state, column_of(agent, action)]
                update(agent, state, action, td_error, n_step_return)
            trajectory.drop_oldest(due)

    @staticmethod
    def build(resources: Resources) -> "NStep":
        return NStep(Trajectory.build(resources.memory, resources.settings["n"]))
