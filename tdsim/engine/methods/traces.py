"""Eligibility traces. Only the live ones are listed, so a step's cost does not depend on the table's size."""

from typing import NamedTuple

from tdsim.engine.agent import HALTED, NEEDS_ROOM, NO_ACTION, NO_STATE, TRACE, Agent, Target, Transition
from tdsim.engine.compiling.parts import part, whole
from tdsim.engine.methods.double_q import one_step_target, was_greedy
from tdsim.engine.update import column_of, move, next_alpha
from tdsim.worlds.mdp import Floats, Indices, Ints

FAINTEST = 1e-12  # a weaker trace is dropped


@part
class Traces(NamedTuple):
    """Each entry with a trace e moves by α e δ, where δ is this step's error."""

    decay: float
    accumulating: bool
    off_policy: bool  # Watkins: a step that is not greedy cuts the traces
    live: Ints  # (1,): how many
    entries: Indices  # (room, 2): state and column, oldest first
    strengths: Floats

    def learn(self, agent: Agent, step: Transition) -> None:
        if self.off_policy and not was_greedy(agent, step):
            self.live[0] = 0
            if agent.values.shape[1] < agent.visits.shape[1]:  # and V learns nothing from it
                return
        state, column = step.state, column_of(agent, step.action)
        strength = 1.0 + self.take_out(state, column) * self.accumulating
        target = one_step_target(agent, step)
        old = agent.values[state, column]
        error = target.reward + target.weight * target.bootstrap - old
        if strength != 1:
            target = Target(old, strength, error, NO_STATE, NO_ACTION, TRACE, 0)
        move(agent, agent.values, state, column, target, next_alpha(agent, agent.updates, state, column))
        for place in range(self.live[0] - 1, -1, -1):
            self.pass_back(agent, place, error)

        self.keep(int(self.live[0]), state, column, strength)
        self.fade(int(self.live[0]) + 1, 0.0 if step.terminated or step.truncated else agent.mdp.discount * self.decay)
        if self.live[0] == len(self.strengths):
            agent.cursor[HALTED] |= NEEDS_ROOM

    def take_out(self, state: int, column: int) -> float:
        """An entry's trace, which is set to 0 in the list."""
        for place in range(self.live[0]):
            if self.entries[place, 0] == state and self.entries[place, 1] == column:
                strength: float = self.strengths[place]
                self.strengths[place] = 0.0
                return strength
        return 0.0

    def pass_back(self, agent: Agent, place: int, error: float) -> None:
        state, column, strength = (whole(self.entries[place, 0]), whole(self.entries[place, 1]), self.strengths[place])
        if strength > 0:
            # This is no visit, so a step size that decays by visits stays as it is.
            alpha = agent.alpha.evaluate(agent, agent.updates[state, column] if agent.alpha.counts_visits() else 0)
            target = Target(agent.values[state, column], strength, error, NO_STATE, NO_ACTION, TRACE, 0)
            move(agent, agent.values, state, column, target, alpha)

    def keep(self, place: int, state: int, column: int, strength: float) -> None:
        self.entries[place, 0], self.entries[place, 1], self.strengths[place] = state, column, strength

    def fade(self, count: int, factor: float) -> None:
        kept = 0
        for place in range(count):
            strength = self.strengths[place] * factor
            if strength >= FAINTEST:
                self.keep(kept, whole(self.entries[place, 0]), whole(self.entries[place, 1]), strength)
                kept += 1
        self.live[0] = kept
