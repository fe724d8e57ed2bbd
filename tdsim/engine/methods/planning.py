"""Q-learning that also plans with its model. A planned update is an expected one, so its α is 1."""

from typing import NamedTuple

from tdsim.engine.agent import Agent, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.methods.double_q import one_step_target
from tdsim.engine.methods.model import BY, FROM, SAME_DESTINATION, TIMES, Model
from tdsim.engine.methods.priority_queue import PriorityQueue
from tdsim.engine.policies.greedy import best_of, pick
from tdsim.engine.update import move, update
from tdsim.worlds.mdp import Floats


@part
class Dyna(NamedTuple):
    """Plans for pairs drawn uniformly from those tried."""

    model: Model
    plans: int

    def learn(self, agent: Agent, step: Transition) -> None:
        model = self.model
        update(agent, step.state, step.action, one_step_target(agent, step))
        model.observe(agent, step)
        for _ in range(self.plans):
            link = model.tried[pick(agent.rng.random(), int(model.sizes[1]))]
            state, action = model.links[link, FROM], model.links[link, BY]
            move(agent, agent.values, state, action, model.expect(agent, state, action), 1.0)


@part
class PrioritizedSweeping(NamedTuple):
    """Plans for the pairs that would change most, while any would change by more than the threshold."""

    model: Model
    plans: int
    threshold: float
    pending: PriorityQueue
    owed: Floats  # (states, actions): how much planning would now change each

    def learn(self, agent: Agent, step: Transition) -> None:
        self.model.observe(agent, step)
        state, action = step.state, step.action
        self.pending.admit(state * agent.values.shape[1] + action)
        before = best_of(agent.values[state])[0]
        update(agent, state, action, one_step_target(agent, step))
        self.notice(agent, state, action, before)
        for _ in range(self.plans):
            pair, change = self.pending.lead()
            if change <= self.threshold:
                break
            state, action = divmod(pair, agent.values.shape[1])
            before = best_of(agent.values[state])[0]
            move(agent, agent.values, state, action, self.model.expect(agent, state, action), 1.0)
            # It leaves the head of the queue last, which spares the others contending for that place.
            self.owed[state, action] = 0.0
            self.pass_back(agent, state, before)
            self.owe(state, action, self.owed[state, action])

    def notice(self, agent: Agent, state: int, action: int, before: float) -> None:
        """Take account of an entry that planning did not set. `before` is what the state was worth."""
        self.pass_back(agent, state, before)
        if agent.visits[state, action]:
            target = self.model.expect(agent, state, action)
            self.owe(state, action, target.reward + target.weight * target.bootstrap - agent.values[state, action])

    def pass_back(self, agent: Agent, state: int, before: float) -> None:
        """Each pair that leads to a state is owed its share of the rise in that state's value since `before`."""
        rise = agent.mdp.discount * (best_of(agent.values[state])[0] - before)
        links, link = self.model.links, self.model.first_in[state] if rise != 0 else 0
        while link:
            origin, by = links[link, FROM], links[link, BY]
            self.owe(origin, by, self.owed[origin, by] + rise * links[link, TIMES] / agent.visits[origin, by])
            link = links[link, SAME_DESTINATION]

    def owe(self, state: int, action: int, change: float) -> None:
        self.owed[state, action] = change
        self.pending.assign(state * self.owed.shape[1] + action, abs(change))
