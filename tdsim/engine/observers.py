"""The observers that can be compiled: one that does nothing, and one that tests breakpoints."""

from typing import NamedTuple

from tdsim.engine.agent import HALTED, HIT, STEPS, Agent, Ranking, Transition, UpdateTarget
from tdsim.engine.compiling.parts import index, part
from tdsim.engine.policies.greedy import max_value
from tdsim.worlds.mdp import Flags, Floats, Indices, Ints

ENTER, UPDATE, REWARD_ABOVE, REWARD_BELOW, ERROR_ABOVE, GREEDY_CHANGE, END, CUT_OFF = range(8)

# The columns of a note of a hit. For a transition, OLD is its outcome and NEW is its reward.
AT_STEP, KIND, IN_STATE, COLUMN, OLD, TARGET, NEW = NOTE = range(7)


@part
class NoObserver(NamedTuple):
    unused: None = None

    def on_choice(self, agent: Agent, state: int, action: int, reason: int) -> None:
        pass

    def on_transition(self, agent: Agent, outcome: int, step: Transition) -> None:
        pass

    def on_update(
        self, agent: Agent, state: int, column: int, old: float, target: UpdateTarget, alpha: float, new: float
    ) -> None:
        pass

    def on_change(self, agent: Agent, state: int) -> None:
        pass


@part
class BreakpointObserver(NamedTuple):
    cursor: Ints
    halts: bool  # whether a hit stops the loop, once its step is complete
    outcomes: Flags  # those that enter a watched state
    entries: Flags
    reward_above: float
    reward_below: float
    error_above: float
    ends: bool
    cut_offs: bool
    # A change in state s may change the greedy actions of the watched states near[near_from[s]:near_from[s + 1]].
    near_from: Indices
    near: Indices
    ranking: Ranking
    tokens: Ints  # a large random number for each action, so that a sum of them identifies a set of actions
    greedy: Ints  # that sum, for each state's greedy actions
    noted: Ints  # (1,): how many notes there have been
    notes: Floats  # a ring of the latest

    def on_choice(self, agent: Agent, state: int, action: int, reason: int) -> None:
        pass

    def on_transition(self, agent: Agent, outcome: int, step: Transition) -> None:
        kind = -1
        if self.outcomes[outcome]:
            kind = ENTER
        elif not self.reward_below <= step.reward <= self.reward_above:
            kind = REWARD_ABOVE if step.reward > self.reward_above else REWARD_BELOW
        elif (self.ends and step.terminated) or (self.cut_offs and step.truncated):
            kind = END if step.terminated else CUT_OFF
        if kind >= 0:
            self.note(kind, step.state, step.action, float(outcome), 0.0, step.reward)

    def on_update(
        self, agent: Agent, state: int, column: int, old: float, target: UpdateTarget, alpha: float, new: float
    ) -> None:
        total = target.total()
        if self.entries[state, column] or abs(total - old) > self.error_above:
            self.note(UPDATE if self.entries[state, column] else ERROR_ABOVE, state, column, old, total, new)

    def on_change(self, agent: Agent, state: int) -> None:
        if len(self.near):
            for place in range(index(self.near_from[state]), index(self.near_from[state + 1])):
                other = index(self.near[place])
                row, greedy = self.ranking.rows[self.ranking.row_for(agent, other)], 0
                best = max_value(row)
                for action in range(len(row)):
                    greedy += self.tokens[action] if row[action] == best else 0
                if greedy != self.greedy[other]:
                    self.greedy[other] = greedy
                    self.note(GREEDY_CHANGE, other, 0, 0.0, 0.0, 0.0)

    def note(self, kind: int, state: int, column: int, old: float, target: float, new: float) -> None:
        if not self.cursor[HALTED] & HIT:  # only the first hit of a step is noted
            note = self.notes[self.noted[0] % len(self.notes)]
            note[AT_STEP], note[KIND], note[IN_STATE], note[COLUMN] = self.cursor[STEPS] + 1, kind, state, column
            note[OLD], note[TARGET], note[NEW] = old, target, new
            self.noted[0] += 1
            self.cursor[HALTED] |= HIT if self.halts else 0
