"""The record of one step, as the loop itself reported it. Nothing here is worked out a second time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tdsim.engine.agent import NO_ACTION, NO_STATE, PATH, STATE, Agent, Observer, Target, Transition
from tdsim.engine.loop import NO_LIMIT
from tdsim.engine.methods.double_q import Double
from tdsim.engine.methods.replay import Replay
from tdsim.engine.methods.traces import Traces
from tdsim.engine.methods.trajectory import REWARD, Path
from tdsim.engine.policies.exploration import Ucb
from tdsim.engine.policies.greedy import ByModel, ByTable

# In the order of the engine's numbers for them.
REASONS = ("greedy", "tie", "explored", "forced", "start")
KINDS = ("step", "replay", "path", "trace", "plan")

Part = TypeVar("Part")
_MOST_SHOWN = 200


class Visit(NamedTuple):
    state: int
    action: int
    reward: float


@dataclass(frozen=True)
class Update:
    """`new = old + alpha * (target - old)`, where `target = reward + weight * bootstrap`.

    For a trace, those three are the old value, the trace and the step's error.
    """

    state: int
    action: int | None  # None in a table of state values
    old: float
    target: float
    alpha: float
    new: float
    reward: float
    weight: float
    bootstrap: float
    kind: str  # one of KINDS, or "sweep"
    bootstrap_state: int | None = None  # None if the episode ended, or it was not read in one state
    bootstrap_actions: tuple[int, ...] = ()  # the entries there that it was read from
    place: int = 0  # for a "path", its rewards are those of `Step.path[place:]`
    table: int | None = None  # in Double Q, which of the two was updated
    other: float | None = None  # and the same entry of the other

    def as_shown(self, value: float) -> float:
        """`old` or `new` as it appears in `Run.q`, which in Double Q is the mean of two tables."""
        return value if self.other is None else (value + self.other) / 2


@dataclass(frozen=True)
class Step:
    """In dynamic programming there is no move, and only `number` and `updates` say anything."""

    number: int  # the run's count of steps once this one was made
    updates: Sequence[Update]
    state: int | None = None
    action: int | None = None
    reward: float = 0.0
    next_state: int | None = None
    next_action: int | None = None  # if it was chosen before the update
    terminated: bool = False
    truncated: bool = False
    reason: str = ""  # one of REASONS, or "policy"
    chosen_earlier: bool = False  # in the step before, ahead of that step's update
    overridden: int | None = None  # the action that had been chosen, if another was forced
    values: tuple[float, ...] = ()  # of each action as the step began
    chances: tuple[float, ...] = ()  # that exploration gave each action then
    counts: tuple[int, ...] = ()  # of how often each had been taken
    bonuses: tuple[float, ...] = ()  # that UCB added
    outcome: int | None = None  # its number in the MDP
    chance: float = 1.0  # of that outcome
    path: tuple[Visit, ...] = ()  # the steps that n-step or Monte Carlo updates looked back on


class LearnerContents(NamedTuple):
    """What a learner holds between steps. Each list is newest first, and only its beginning is given."""

    waiting: tuple[Visit, ...] = ()  # for their n-step or Monte Carlo update
    stored: tuple[Transition, ...] = ()  # for replay
    traces: tuple[tuple[int, int | None, float], ...] = ()  # state, action and strength
    held: int = 0  # how many, of whichever there are
    bonuses: tuple[float, ...] = ()  # that UCB gives each action where the agent is


def part_of(part: object, kind: type[Part]) -> Part | None:
    """This part or one within it, if there is one of the kind."""
    if isinstance(part, kind):
        return part
    within = (part_of(inner, kind) for inner in part) if isinstance(part, tuple) else ()
    return next((found for found in within if found is not None), None)


def contents_of(agent: Agent, learns_v: bool) -> LearnerContents:
    found = LearnerContents(bonuses=ucb_bonuses(agent, int(agent.cursor[STATE])))
    if path := part_of(agent.learner, Path):
        return found._replace(waiting=waiting(agent, _MOST_SHOWN)[::-1], held=int(path.extent[1]))
    if replay := part_of(agent.learner, Replay):
        count = int(replay.extent[1])
        return found._replace(stored=tuple(map(replay.recall, range(min(count, _MOST_SHOWN)))), held=count)
    if traces := part_of(agent.learner, Traces):
        count = int(traces.live[0])
        rows = np.arange(count)[::-1][:_MOST_SHOWN]
        live = zip(traces.entries[rows].tolist(), traces.strengths[rows].tolist(), strict=True)
        listed = tuple((state, None if learns_v else column, strength) for (state, column), strength in live)
        return found._replace(traces=listed, held=count)
    return found


def waiting(agent: Agent, most: int = NO_LIMIT) -> tuple[Visit, ...]:
    """The steps whose updates have not yet been made, oldest first."""
    if (path := part_of(agent.learner, Path)) is None:
        return ()
    rows = (path.extent[0] + np.arange(max(path.extent[1] - most, 0), path.extent[1])) % len(path.pairs)
    return tuple(map(Visit, *path.pairs[rows].T.tolist(), path.sums[rows, REWARD].tolist()))


def ucb_bonuses(agent: Agent, state: int) -> tuple[float, ...]:
    if not isinstance(agent.explorer, Ucb):
        return ()
    bonuses = np.empty(len(agent.scratch))
    agent.explorer.score(
        agent,
        state,
        np.where(np.isfinite(agent.ranking.rows[agent.ranking.rank(agent, state)]), 0, -np.inf),
        bonuses,
    )
    return tuple(np.where(bonuses > -np.inf, bonuses, np.nan).tolist())


class Recorder:
    """A witness of one interpreted step. It passes all that it sees on to another."""

    def __init__(self, learns_v: bool, evaluating: bool, other: Observer) -> None:
        self._learns_v, self._evaluating, self._other = learns_v, evaluating, other
        self._updates: list[Update] = []
        self._facts: dict[str, Any] = {}

    def on_choice(self, agent: Agent, state: int, action: int, why: int) -> None:
        chances = np.empty(len(agent.scratch))
        agent.explorer.write_probabilities(agent, state, chances)
        values, reason = agent.ranking.rows[agent.ranking.rank(agent, state)], REASONS[why]
        if self._evaluating:  # the policy's marks say nothing of values
            own = ByModel(agent.values, np.empty((1, len(chances)))) if self._learns_v else ByTable(agent.values)
            values, reason = (
                own.rows[own.rank(agent, state)],
                "policy" if reason in ("greedy", "tie") else reason,
            )
        self._facts |= {
            "reason": reason,
            "values": tuple(np.where(np.isfinite(values), values, np.nan).tolist()),
            "chances": tuple(chances.tolist()),
            "counts": tuple(agent.visits[state].tolist()),
            "bonuses": ucb_bonuses(agent, state),
        }

    def on_transition(self, agent: Agent, outcome: int, step: Transition) -> None:
        self._other.on_transition(agent, outcome, step)
        self._facts |= {"outcome": int(outcome), "chance": float(agent.mdp.probability[outcome])}
        self.see_transition(step)

    def see_transition(self, step: Transition) -> None:
        self._facts |= {
            "state": int(step.state),
            "action": int(step.action),
            "reward": float(step.reward),
            "next_state": int(step.next_state),
            "next_action": None if step.terminated or step.next_action == NO_ACTION else int(step.next_action),
            "terminated": bool(step.terminated),
            "truncated": bool(step.truncated),
        }

    def on_update(
        self, agent: Agent, state: int, column: int, old: float, target: Target, alpha: float, new: float
    ) -> None:
        self._other.on_update(agent, state, column, old, target, alpha, new)
        reward, weight, bootstrap = float(target.reward), float(target.weight), float(target.bootstrap)
        double, read = part_of(agent.learner, Double), target.state != NO_STATE
        sources = () if not read else (target.action,) if double else agent.rule.list_sources(agent, target)
        if target.kind == PATH and "path" not in self._facts:
            self._facts["path"] = waiting(agent)
        self._updates.append(
            Update(
                state=int(state),
                action=None if self._learns_v else int(column),
                old=float(old),
                target=reward + weight * bootstrap,
                alpha=float(alpha),
                new=float(new),
                reward=reward,
                weight=weight,
                bootstrap=bootstrap,
                kind=KINDS[target.kind],
                bootstrap_state=int(target.state) if read else None,
                bootstrap_actions=tuple(map(int, sources)),
                place=0 if double else int(target.place),
                table=int(target.place) if double else None,
                other=float(double.halves[1 - target.place, state, column]) if double else None,
            )
        )

    def on_change(self, agent: Agent, state: int) -> None:
        self._other.on_change(agent, state)

    def step(self, number: int, **facts: Any) -> Step:
        return Step(number, tuple(self._updates), **self._facts, **facts)
