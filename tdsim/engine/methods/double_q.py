"""Learners that make one update for each step."""

from typing import NamedTuple

from tdsim.engine.agent import NO_ACTION, NO_STATE, Agent, Learner, Target, Transition
from tdsim.engine.compiling.parts import part
from tdsim.engine.policies.greedy import best_of, break_tie
from tdsim.engine.update import look_ahead, move, next_alpha, update
from tdsim.worlds.mdp import Floats, Ints


@part
def one_step_target(agent: Agent, step: Transition) -> Target:
    ahead, source = look_ahead(agent, step)
    return Target(step.reward, agent.mdp.discount, ahead, source, step.next_action, step.kind, 0)


@part
def was_greedy(agent: Agent, step: Transition) -> bool:
    row = agent.ranking.rows[agent.ranking.rank(agent, step.state)]
    greedy: bool = row[step.action] == best_of(row)[0]
    return greedy


@part
class OneStep(NamedTuple):
    unused: None = None

    def learn(self, agent: Agent, step: Transition) -> None:
        update(agent, step.state, step.action, one_step_target(agent, step))


@part
class IfGreedy(NamedTuple):
    """Q-learning on V: only a greedy step says anything of the greedy policy's value."""

    learner: Learner

    def learn(self, agent: Agent, step: Transition) -> None:
        if was_greedy(agent, step):
            self.learner.learn(agent, step)


@part
class Double(NamedTuple):
    """A coin picks one of two tables. It names the best next action, and the other says what that is worth."""

    halves: Floats  # (2, states, actions); the agent's own table is their mean
    updates: Ints

    def learn(self, agent: Agent, step: Transition) -> None:
        draw = 2 * agent.rng.random()
        mine, state, action = int(draw), step.state, step.action
        ahead, source, best = 0.0, NO_STATE, NO_ACTION
        if not step.terminated:
            source, row = step.next_state, self.halves[mine, step.next_state]
            _, first, ties = best_of(row)
            best = break_tie(row, first, ties, draw - mine)
            ahead = self.halves[1 - mine, source, best]
        target = Target(step.reward, agent.mdp.discount, ahead, source, best, step.kind, mine)
        move(agent, self.halves[mine], state, action, target, next_alpha(agent, self.updates[mine], state, action))
        agent.values[state, action] = (self.halves[0, state, action] + self.halves[1, state, action]) / 2
        agent.observer.on_change(agent, state)
