"""Q-learning that also plans with its model. A planned update is an expected update, so its α is 1."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.methods.model import BY, FROM, SAME_DESTINATION, TIMES, Model
from tdsim.engine.methods.priority_queue import PriorityQueue
from tdsim.engine.policies.greedy import max_value, pick
from tdsim.engine.resources import Resources
from tdsim.engine.update import update_table
from tdsim.worlds.mdp import Floats


@part
def plan(agent: Agent, model: Model, state: int, action: int) -> None:
    """Q(s, a) ← r̂(s, a) + γ Σ p̂(s′|s, a) max Q(s′, ·)"""
    target = model.target_of(agent, state, action)
    update_table(agent, agent.values, state, action, 1.0, target.total() - agent.values[state, action], target)


@part
class DynaQ(NamedTuple):
    """Plans for pairs that are drawn uniformly from those that have been tried."""

    model: Model
    plans: int  # after each step

    def learn(self, agent: Agent, step: Transition) -> None:
        model = self.model
        agent.rule.learn(agent, step)
        model.observe(agent, step)
        for _ in range(self.plans):
            link = model.tried[pick(agent.rng.random(), int(model.sizes[1]))]
            plan(agent, model, model.links[link, FROM], model.links[link, BY])

    @staticmethod
    def build(resources: Resources) -> "DynaQ":
        return DynaQ(Model.build(resources), resources.settings["planning"])


@part
class PrioritizedSweeping(NamedTuple):
    """Plans first for the pairs whose values would change most, while any would change by more than the threshold."""

    model: Model
    plans: int
    threshold: float
    queue: PriorityQueue
    pending_change: Floats  # (states, actions): how much planning would now change each value

    def learn(self, agent: Agent, step: Transition) -> None:
        self.model.observe(agent, step)
        state, action = step.state, step.action
        self.queue.add(state * agent.values.shape[1] + action)
        old_best = max_value(agent.values[state])
        agent.rule.learn(agent, step)
        self.on_value_set(agent, state, action, old_best)
        for _ in range(self.plans):
            pair, change = self.queue.top()
            if change <= self.threshold:
                break
            state, action = divmod(pair, agent.values.shape[1])
            old_best = max_value(agent.values[state])
            plan(agent, self.model, state, action)
            # This pair gets its new priority last. Until then it stays on top, which makes the other changes cheaper.
            self.pending_change[state, action] = 0.0
            self.tell_predecessors(agent, state, old_best)
            self.set_pending(state, action, self.pending_change[state, action])

    def on_value_set(self, agent: Agent, state: int, action: int, old_best: float) -> None:
        """Take account of a value that was not set by planning."""
        self.tell_predecessors(agent, state, old_best)
        if agent.visits[state, action]:
            target = self.model.target_of(agent, state, action)
            self.set_pending(state, action, target.total() - agent.values[state, action])

    def tell_predecessors(self, agent: Agent, state: int, old_best: float) -> None:
        """Each pair that leads to the state gets its share of the change in that state's best value."""
        rise = agent.mdp.discount * (max_value(agent.values[state]) - old_best)
        links, link = self.model.links, self.model.first_in[state] if rise != 0 else 0
        while link:
            origin, by = links[link, FROM], links[link, BY]
            share = rise * links[link, TIMES] / agent.visits[origin, by]
            self.set_pending(origin, by, self.pending_change[origin, by] + share)
            link = links[link, SAME_DESTINATION]

    def set_pending(self, state: int, action: int, change: float) -> None:
        self.pending_change[state, action] = change
        self.queue.set_priority(state * self.pending_change.shape[1] + action, abs(change))

    @staticmethod
    def build(resources: Resources) -> "PrioritizedSweeping":
        settings, memory = resources.settings, resources.memory
        queue, pending = PriorityQueue.build(memory, resources.mdp.offered.size), memory.zeros("owed", resources.shape)
        return PrioritizedSweeping(Model.build(resources), settings["planning"], settings["threshold"], queue, pending)
