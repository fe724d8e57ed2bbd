"""A model of the world, estimated from counts."""

from typing import NamedTuple

from tdsim.engine.agent import HALTED, NEEDS_ROOM, NO_ACTION, NO_STATE, PLAN, Agent, Target, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.policies.greedy import best_of
from tdsim.worlds.mdp import Floats, Ints

# The columns of a link, which is one way that an action has been seen to go. It is in two chains: that of
# its own pair, and that of the state that it leads to. Row 0 ends a chain.
FROM, BY, TO, TIMES, SAME_PAIR, SAME_DESTINATION = LINK = range(6)


@part
class Model(NamedTuple):
    sizes: Ints  # how many links there are, and how many pairs have been tried
    links: Ints  # (room, 6)
    first_out: Ints  # (states, actions)
    first_in: Ints  # (states,)
    mean_reward: Floats  # (states, actions)
    tried: Ints  # (room,): a link of each pair that has been tried

    def observe(self, agent: Agent, step: Transition) -> None:
        state, action, links = step.state, step.action, self.links
        to = NO_STATE if step.terminated else step.next_state
        self.mean_reward[state, action] += (step.reward - self.mean_reward[state, action]) / agent.visits[state, action]
        link = self.first_out[state, action]
        while link and links[link, TO] != to:
            link = links[link, SAME_PAIR]
        if not link:
            link = self.add_link(agent, state, action, to)
        links[link, TIMES] += 1

    def add_link(self, agent: Agent, state: int, action: int, to: int) -> int:
        self.sizes[0] += 1
        link, links = int(self.sizes[0]), self.links
        if not self.first_out[state, action]:
            self.tried[self.sizes[1]] = link
            self.sizes[1] += 1
        links[link, FROM], links[link, BY], links[link, TO] = state, action, to
        links[link, SAME_PAIR], self.first_out[state, action] = self.first_out[state, action], link
        if to != NO_STATE:
            links[link, SAME_DESTINATION], self.first_in[to] = self.first_in[to], link
        if link + 1 == len(links):
            agent.cursor[HALTED] |= NEEDS_ROOM
        return link

    def expect(self, agent: Agent, state: int, action: int) -> Target:
        """The mean reward + γ Σ chance(s′) max Q(s′, ·)."""
        total, link = 0.0, self.first_out[state, action]
        while link:
            if self.links[link, TO] != NO_STATE:
                total += self.links[link, TIMES] * best_of(agent.values[self.links[link, TO]])[0]
            link = self.links[link, SAME_PAIR]
        ahead = total / agent.visits[state, action]
        return Target(self.mean_reward[state, action], agent.mdp.discount, ahead, NO_STATE, NO_ACTION, PLAN, 0)
