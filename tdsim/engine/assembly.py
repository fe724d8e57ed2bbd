"""Puts an agent together from the engine's parts, as its settings say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tdsim.engine.agent import CURSOR, Agent, Explorer, Learner, Ranking, Rule, Schedule
from tdsim.engine.loop import NO_LIMIT
from tdsim.engine.memory import Memory
from tdsim.engine.methods import double_q, planning, trajectory
from tdsim.engine.methods.model import LINK, Model
from tdsim.engine.methods.one_step import QLearning, StateValue
from tdsim.engine.methods.priority_queue import CHANGING, empty_tournament
from tdsim.engine.methods.replay import Replay
from tdsim.engine.methods.traces import Traces
from tdsim.engine.observer import NoObserver
from tdsim.engine.policies import exploration, schedules
from tdsim.engine.policies.greedy import ByModel, ByTable
from tdsim.worlds.mdp import Flags, Floats, Ints, Mdp

# In the order of the engine's numbers for them.
DECAYS = ("power", "exponential", "linear")
CLOCKS = ("visit", "episode", "step")
ORDERS = ("backward", "forward", "random")


@dataclass(frozen=True)
class Resources:
    """What parts are built from."""

    settings: Mapping[str, Any]
    mdp: Mdp
    rule: Rule
    memory: Memory
    rng: np.random.Generator

    @property
    def learns_v(self) -> bool:
        return self.settings.get("table") == "v"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.mdp.terminal), 1 if self.learns_v else self.mdp.offered.shape[1]

    @property
    def values(self) -> Floats:
        return self.memory.made("values", self.first_values)

    def first_values(self) -> Floats:
        values = np.full(self.shape, self.settings["initial_value"])
        if spread := self.settings["initial_spread"]:
            values += spread * self.rng.standard_normal(self.shape)
        return values if self.learns_v else np.where(self.mdp.available, values, -np.inf)

    def counts(self, name: str, *tables: int) -> Ints:
        """For a step size that counts each entry's updates. Otherwise, an array that takes no room."""
        needed = schedule_of(self.settings, "alpha").counts_visits()
        return self.memory.zeros(name, (*tables, *(self.shape if needed else (1, 1))), np.int64)


def schedule_of(settings: Mapping[str, Any], name: str) -> schedules.Constant | schedules.Decaying:
    first, decay = settings.get(name, "average"), settings.get(f"{name}_decay", "none")
    if first == "average":
        return schedules.Decaying(1.0, schedules.POWER, 1.0, schedules.PER_VISIT, 0.0, np.zeros(2))
    if decay == "none":
        return schedules.Constant(first)
    rate, per, floor = (settings[f"{name}_{key}"] for key in ("rate", "per", "min"))
    return schedules.Decaying(first, DECAYS.index(decay), rate, CLOCKS.index(per), floor, np.zeros(2))


def assemble(resources: Resources, make_learner: Callable[[Resources], Learner], policy: Flags | None) -> Agent:
    """With a `policy`, the agent follows it rather than its own values."""
    mdp, memory, learner = resources.mdp, resources.memory, make_learner(resources)
    actions = mdp.offered.shape[1]
    ranked = learner.held if isinstance(learner, trajectory.Rounds) else resources.values
    ranking: Ranking = ByModel(ranked, np.zeros((1, actions))) if resources.learns_v else ByTable(ranked)
    if policy is not None:
        ranking = ByTable(np.where(mdp.available, policy.astype(float), -np.inf))
    alpha: Schedule = schedule_of(resources.settings, "alpha")
    return Agent(
        mdp=mdp,
        values=resources.values,
        updates=resources.counts("updates"),
        visits=memory.zeros("visits", mdp.offered.shape, np.int64),
        cursor=memory.zeros("cursor", len(CURSOR), np.int64),
        scratch=np.zeros(actions),
        openings=np.flatnonzero(mdp.available if resources.settings["exploring_starts"] else []).astype(np.uint32),
        rng=resources.rng,
        alpha=alpha,
        ranking=ranking,
        explorer=_explorer(resources.settings),
        rule=StateValue() if resources.learns_v else resources.rule,
        learner=learner,
        observer=NoObserver(),
    )


def _explorer(settings: Mapping[str, Any]) -> Explorer:
    match settings.get("exploration"):
        case "softmax":
            return exploration.Softmax(schedule_of(settings, "temperature"))
        case "ucb":
            return exploration.Ucb(settings["c"])
        case "uniform":
            return exploration.EpsilonGreedy(schedules.Constant(1.0))
    return exploration.EpsilonGreedy(schedule_of(settings, "epsilon"))


def bootstrapping(resources: Resources) -> Learner:
    """One step, n steps or traces, and then any replay."""
    settings, memory, off_policy = resources.settings, resources.memory, isinstance(resources.rule, QLearning)
    if settings.get("n", 1) > 1:
        return trajectory.NStep(_path(resources, settings["n"]))
    if settings.get("trace_decay"):
        return Traces(
            settings["trace_decay"],
            settings["traces"] == "accumulating",
            off_policy,
            memory.zeros("traces live", 1, np.int64),
            memory.growing("traces entries", NO_LIMIT, (2,), np.uint32),
            memory.growing("traces strengths", NO_LIMIT, ()),
        )
    single = double_q.OneStep()
    return _with_replay(resources, double_q.IfGreedy(single) if off_policy and resources.learns_v else single)


def double(resources: Resources) -> Learner:
    halves = resources.memory.made("halves", lambda: np.stack([resources.first_values(), resources.first_values()]))
    resources.memory.made("values", lambda: (halves[0] + halves[1]) / 2)
    return _with_replay(resources, double_q.Double(halves, resources.counts("halves updates", 2)))


def monte_carlo(resources: Resources) -> trajectory.MonteCarlo:
    last_seen = resources.memory.zeros("last seen", resources.shape, np.int64)
    return trajectory.MonteCarlo(_path(resources, NO_LIMIT), resources.settings["visits"] == "first", last_seen)


def rounds(resources: Resources) -> Learner:
    memory, states = resources.memory, resources.shape[0]
    return trajectory.Rounds(
        monte_carlo(resources),
        resources.settings["trajectories"],
        memory.made("held", resources.values.copy),
        memory.zeros("round touched", states, bool),
        memory.zeros("round listed", states + 1, np.int64),
    )


def dyna(resources: Resources) -> Learner:
    return planning.Dyna(_model(resources), resources.settings["planning"])


def prioritized(resources: Resources) -> Learner:
    empty = empty_tournament(resources.mdp.offered.size)
    pending = empty._replace(
        **{name: resources.memory.made(f"queue {name}", getattr(empty, name).copy) for name in CHANGING}
    )
    return planning.PrioritizedSweeping(
        _model(resources),
        resources.settings["planning"],
        resources.settings["threshold"],
        pending,
        resources.memory.zeros("owed", resources.shape),
    )


def _path(resources: Resources, most: int) -> trajectory.Path:
    return trajectory.Path(
        most,
        resources.memory.zeros("path extent", 2, np.int64),
        resources.memory.growing("path pairs", most, (2,), np.uint32),
        resources.memory.growing("path sums", most, (3,)),
    )


def _with_replay(resources: Resources, learner: Learner) -> Learner:
    if not resources.settings.get("replay"):
        return learner
    capacity = resources.settings["replay_capacity"]
    return Replay(
        learner,
        resources.settings["replay"],
        ORDERS.index(resources.settings["replay_order"]),
        capacity,
        resources.memory.zeros("replay extent", 2, np.int64),
        resources.memory.growing("replay moves", capacity, (5,), np.int64),
        resources.memory.growing("replay rewards", capacity, ()),
    )


def _model(resources: Resources) -> Model:
    memory = resources.memory
    return Model(
        memory.zeros("model sizes", 2, np.int64),
        memory.growing("model links", NO_LIMIT, (len(LINK),), np.int64),
        memory.zeros("model out", resources.shape, np.int64),
        memory.zeros("model in", resources.shape[0], np.int64),
        memory.zeros("model rewards", resources.shape),
        memory.growing("model tried", NO_LIMIT, (), np.int64),
    )
