"""Eligibility traces. Only those above 0 are listed, so the cost of a step does not depend on the table's size."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tdsim.engine.agent import HALTED, MOST_LISTED, NEEDS_ROOM, NO_LIMIT, Agent, LearnerContents, Transition
from tdsim.engine.compiling.parts import index, part
from tdsim.engine.memory import all_within, has_room
from tdsim.engine.policies.greedy import is_greedy
from tdsim.engine.resources import Resources
from tdsim.engine.update import Target, column_of, step_size, update_table
from tdsim.worlds.mdp import Floats, Indices, Ints

SMALLEST_TRACE = 1e-12  # a smaller one is dropped


@part
class Traces(NamedTuple):
    """δ = r + γ · next_value − Q(s, a). Then for every entry with a trace e: Q ← Q + α e δ, and e ← γ λ e."""

    trace_decay: float  # λ
    accumulating: bool  # whether a visit adds 1 to the trace. If not, it sets the trace to 1.
    off_policy: bool  # Watkins's Q(λ): an action that is not greedy sets all traces to 0
    listed: Ints  # (1,): how many entries have a trace
    entries: Indices  # (room, 2): state and column, oldest first
    traces: Floats

    def learn(self, agent: Agent, step: Transition) -> None:
        if self.off_policy and not is_greedy(agent, step.state, step.action):
            self.listed[0] = 0
            if agent.values.shape[1] < agent.visits.shape[1]:  # such a step says nothing about V
                return
        state, column, discount = step.state, column_of(agent, step.action), agent.mdp.discount
        next_value = agent.rule.next_value(agent, step)
        td_error = step.reward + discount * next_value - agent.values[state, column]

        earlier_trace, alpha = self.take_out(state, column), step_size(agent, agent.updates, state, column)
        trace = 1.0 + earlier_trace if self.accumulating else 1.0
        if trace == 1:
            update_table(agent, agent.values, state, column, alpha, td_error, Target(step, discount, next_value))
        else:
            update_by_trace(agent, state, column, alpha, trace, td_error)
        for place in range(self.listed[0] - 1, -1, -1):
            self.update_earlier(agent, place, td_error)

        self.put(int(self.listed[0]), state, column, trace)
        self.decay(int(self.listed[0]) + 1, 0.0 if step.terminated or step.truncated else discount * self.trace_decay)
        if self.listed[0] == len(self.traces):
            agent.cursor[HALTED] |= NEEDS_ROOM

    def take_out(self, state: int, column: int) -> float:
        """Give an entry's trace, and set it to 0 in the list."""
        for place in range(self.listed[0]):
            if self.entries[place, 0] == state and self.entries[place, 1] == column:
                trace: float = self.traces[place]
                self.traces[place] = 0.0
                return trace
        return 0.0

    def update_earlier(self, agent: Agent, place: int, td_error: float) -> None:
        state, column, trace = index(self.entries[place, 0]), index(self.entries[place, 1]), self.traces[place]
        if trace > 0:
            # This is not a visit, so an α that decays with visits stays as it is.
            alpha = agent.alpha.evaluate(agent, agent.updates[state, column] if agent.alpha.counts_visits() else 0)
            update_by_trace(agent, state, column, alpha, trace, td_error)

    def put(self, place: int, state: int, column: int, trace: float) -> None:
        self.entries[place, 0], self.entries[place, 1], self.traces[place] = state, column, trace

    def decay(self, count: int, factor: float) -> None:
        kept = 0
        for place in range(count):
            trace = self.traces[place] * factor
            if trace >= SMALLEST_TRACE:
                self.put(kept, index(self.entries[place, 0]), index(self.entries[place, 1]), trace)
                kept += 1
        self.listed[0] = kept

    @staticmethod
    def build(resources: Resources, off_policy: bool) -> "Traces":
        settings, memory = resources.settings, resources.memory
        return Traces(
            settings["trace_decay"],
            settings["traces"] == "accumulating",
            off_policy,
            memory.zeros("traces live", 1, np.int64),
            memory.growing("traces entries", NO_LIMIT, (2,), np.uint32),
            memory.growing("traces strengths", NO_LIMIT, ()),
        )

    def check(self, agent: Agent) -> Iterator[object]:
        yield len(self.entries) == len(self.traces) and has_room(agent, self.listed[0], len(self.entries))
        yield all_within(self.entries, 0, agent.values.shape)
        yield not agent.alpha.counts_visits() or agent.updates[tuple(self.entries[: self.listed[0]].T)].all()

    def contents(self, agent: Agent) -> LearnerContents:
        rows, learns_v = np.arange(self.listed[0])[::-1][:MOST_LISTED], agent.values.shape != agent.visits.shape
        listed = zip(self.entries[rows].tolist(), self.traces[rows].tolist(), strict=True)
        traces = tuple((state, None if learns_v else column, trace) for (state, column), trace in listed)
        return LearnerContents(traces=traces, held=int(self.listed[0]))

    def on_agent_moved(self) -> None:
        self.listed[0] = 0


@part
class TraceTarget(NamedTuple):
    """An entry's own value, plus its share of the step's TD error."""

    old_value: float
    trace: float
    td_error: float

    def total(self) -> float:
        return self.old_value + self.trace * self.td_error

    def terms(self, agent: Agent) -> dict[str, Any]:
        return {"kind": "trace", "reward": self.old_value, "weight": self.trace, "bootstrap": self.td_error}


@part
def update_by_trace(agent: Agent, state: int, column: int, alpha: float, trace: float, td_error: float) -> None:
    target = TraceTarget(agent.values[state, column], trace, td_error)
    update_table(agent, agent.values, state, column, alpha, target.total() - target.old_value, target)
