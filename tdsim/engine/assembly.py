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
from tdsim.engine.policies import exploration, schedules
from tdsim.engine.policies.greedy import ByModel, ByTable
from tdsim.engine.witness import Nobody
from tdsim.worlds.mdp import Flags, Floats, Ints, Mdp

# In the order of the engine's numbers for them.
DECAYS = ("power", "exponential", "linear")
CLOCKS = ("visit", "episode", "step")
ORDERS = ("backward", "forward", "random")


@dataclass(frozen=True)
class Kit:
    """What parts are built from."""

    settings: Mapping[str, Any]
    mdp: Mdp
    rule: Rule
    memory: Memory
    rng: np.random.Generator

    @property
    def on_states(self) -> bool:
        return self.settings.get("table") == "v"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.mdp.terminal), 1 if self.on_states else self.mdp.offered.shape[1]

    @property
    def values(self) -> Floats:
        return self.memory.made("values", self.first_values)

    def first_values(self) -> Floats:
        values = np.full(self.shape, self.settings["initial_value"])
        if spread := self.settings["initial_spread"]:
            values += spread * self.rng.standard_normal(self.shape)
        return values if self.on_states else np.where(self.mdp.available, values, -np.inf)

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


def assemble(kit: Kit, make_learner: Callable[[Kit], Learner], policy: Flags | None) -> Agent:
    """With a `policy`, the agent follows it rather than its own values."""
    mdp, memory, learner = kit.mdp, kit.memory, make_learner(kit)
    actions = mdp.offered.shape[1]
    ranked = learner.held if isinstance(learner, trajectory.Rounds) else kit.values
    ranking: Ranking = ByModel(ranked, np.zeros((1, actions))) if kit.on_states else ByTable(ranked)
    if policy is not None:
        ranking = ByTable(np.where(mdp.available, policy.astype(float), -np.inf))
    alpha: Schedule = schedule_of(kit.settings, "alpha")
    return Agent(
        mdp=mdp,
        values=kit.values,
        updates=kit.counts("updates"),
        visits=memory.zeros("visits", mdp.offered.shape, np.int64),
        cursor=memory.zeros("cursor", len(CURSOR), np.int64),
        scratch=np.zeros(actions),
        openings=np.flatnonzero(mdp.available if kit.settings["exploring_starts"] else []).astype(np.uint32),
        rng=kit.rng,
        alpha=alpha,
        ranking=ranking,
        explorer=_explorer(kit.settings),
        rule=StateValue() if kit.on_states else kit.rule,
        learner=learner,
        witness=Nobody(),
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


def bootstrapping(kit: Kit) -> Learner:
    """One step, n steps or traces, and then any replay."""
    settings, memory, off_policy = kit.settings, kit.memory, isinstance(kit.rule, QLearning)
    if settings.get("n", 1) > 1:
        return trajectory.NStep(_path(kit, settings["n"]))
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
    return _with_replay(kit, double_q.IfGreedy(single) if off_policy and kit.on_states else single)


def double(kit: Kit) -> Learner:
    halves = kit.memory.made("halves", lambda: np.stack([kit.first_values(), kit.first_values()]))
    kit.memory.made("values", lambda: (halves[0] + halves[1]) / 2)
    return _with_replay(kit, double_q.Double(halves, kit.counts("halves updates", 2)))


def monte_carlo(kit: Kit) -> trajectory.MonteCarlo:
    last_seen = kit.memory.zeros("last seen", kit.shape, np.int64)
    return trajectory.MonteCarlo(_path(kit, NO_LIMIT), kit.settings["visits"] == "first", last_seen)


def rounds(kit: Kit) -> Learner:
    memory, states = kit.memory, kit.shape[0]
    return trajectory.Rounds(
        monte_carlo(kit),
        kit.settings["trajectories"],
        memory.made("held", kit.values.copy),
        memory.zeros("round touched", states, bool),
        memory.zeros("round listed", states + 1, np.int64),
    )


def dyna(kit: Kit) -> Learner:
    return planning.Dyna(_model(kit), kit.settings["planning"])


def prioritized(kit: Kit) -> Learner:
    empty = empty_tournament(kit.mdp.offered.size)
    pending = empty._replace(**{name: kit.memory.made(f"queue {name}", getattr(empty, name).copy) for name in CHANGING})
    return planning.PrioritizedSweeping(
        _model(kit), kit.settings["planning"], kit.settings["threshold"], pending, kit.memory.zeros("owed", kit.shape)
    )


def _path(kit: Kit, most: int) -> trajectory.Path:
    return trajectory.Path(
        most,
        kit.memory.zeros("path extent", 2, np.int64),
        kit.memory.growing("path pairs", most, (2,), np.uint32),
        kit.memory.growing("path sums", most, (3,)),
    )


def _with_replay(kit: Kit, learner: Learner) -> Learner:
    if not kit.settings.get("replay"):
        return learner
    capacity = kit.settings["replay_capacity"]
    return Replay(
        learner,
        kit.settings["replay"],
        ORDERS.index(kit.settings["replay_order"]),
        capacity,
        kit.memory.zeros("replay extent", 2, np.int64),
        kit.memory.growing("replay moves", capacity, (5,), np.int64),
        kit.memory.growing("replay rewards", capacity, ()),
    )


def _model(kit: Kit) -> Model:
    memory = kit.memory
    return Model(
        memory.zeros("model sizes", 2, np.int64),
        memory.growing("model links", NO_LIMIT, (len(LINK),), np.int64),
        memory.zeros("model out", kit.shape, np.int64),
        memory.zeros("model in", kit.shape[0], np.int64),
        memory.zeros("model rewards", kit.shape),
        memory.growing("model tried", NO_LIMIT, (), np.int64),
    )
