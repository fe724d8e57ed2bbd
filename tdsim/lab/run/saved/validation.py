"""Whether a state from a file is one that a run could be in. The compiled loop trusts every index in it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdsim.engine.agent import (
    ACTION,
    EPISODES,
    HALTED,
    LARGEST,
    LAST_LENGTH,
    LENGTH,
    NEEDS_ROOM,
    NO_ACTION,
    NO_STATE,
    OVERFLOWED,
    REASON,
    STATE,
    STEPS,
    Agent,
)
from tdsim.engine.methods import model
from tdsim.engine.methods.priority_queue import PriorityQueue
from tdsim.engine.methods.replay import Replay
from tdsim.engine.methods.traces import Traces
from tdsim.engine.methods.trajectory import Path, Rounds
from tdsim.lab.run.drivers.driver import Checkpoint, Driver
from tdsim.lab.run.drivers.step_loop import StepLoopDriver
from tdsim.lab.run.record import REASONS, part_of

# Each may rely on those before it, since the first that is false ends the search.
Claims = Iterator[bool | np.bool_]

MOST_STEPS = 10**18
_COUNTS = ("visits", "updates", "halves updates", "last seen", "trail from")


def restore_if_sound(driver: Driver, state: Checkpoint) -> None:
    """`driver` is a fresh one of the same experiment. A ValueError names what is wrong."""
    memory = driver.memory
    if strays := state.arrays.keys() ^ memory.arrays.keys():
        raise ValueError(f"state/{min(strays)} is missing, or belongs to another method")
    for name, fresh in memory.arrays.items():
        array, rows = state.arrays[name], int(memory.grows(name))
        alike = (array.dtype, array.shape[rows:]) == (fresh.dtype, fresh.shape[rows:])
        if not (alike and len(array) >= len(fresh)) or (name in _COUNTS and not _within(array, 0, MOST_STEPS)):
            raise ValueError(f"state/{name} does not fit the experiment")
    driver.restore(state)
    claims = {"the agent's place": _cursor(driver), "the table": _tables(driver)}
    if isinstance(driver, StepLoopDriver):
        for name, kind, claims_of in _PARTS:
            if (found := part_of(driver.agent.learner, kind)) is not None:
                claims[name] = claims_of(found, driver.agent)
    for name, each in claims.items():
        if not all(each):
            raise ValueError(f"{name} is not one that this experiment can come to")


def _within(numbers: NDArray[Any] | list[int], low: Any, beyond: Any) -> bool:
    return bool(np.all(np.greater_equal(numbers, low) & np.less(numbers, beyond)))


def _has_room(agent: Agent, used: int, room: int) -> bool:
    """Whether the next step has a row to write to, if only once the buffers have grown."""
    return bool(0 <= used < room + (agent.cursor[HALTED] & NEEDS_ROOM))


def _cursor(driver: Driver) -> Claims:
    cursor, mdp = driver.cursor, driver.mdp
    yield 0 <= cursor[STEPS] < MOST_STEPS and _within(cursor[[EPISODES, LENGTH, LAST_LENGTH]], 0, cursor[STEPS] + 1)
    yield 0 <= cursor[REASON] < len(REASONS) and not cursor[HALTED] & ~(NEEDS_ROOM | OVERFLOWED)
    yield 0 <= cursor[STATE] < len(mdp.choices) and _within(driver.recent_outcomes, 0, len(mdp.ends))
    if isinstance(driver, StepLoopDriver) and not cursor[HALTED] & OVERFLOWED:
        offered = mdp.offered[cursor[STATE], : mdp.choices[cursor[STATE]]].tolist()
        yield bool(offered) and cursor[ACTION] in (NO_ACTION, *offered)


def _tables(driver: Driver) -> Claims:
    acting, available = driver.mdp.choices > 0, driver.mdp.available
    for table in driver.memory.tables():
        valued = np.abs(table) <= LARGEST
        yield (valued if driver.learns_v else valued | (table == -np.inf)).all()
        yield driver.learns_v or (valued == available)[..., acting, :].all()


def _path(path: Path, agent: Agent) -> Claims:
    (oldest, count), room = path.extent, len(path.pairs)
    yield room == len(path.sums) <= path.most and _within(path.pairs, 0, agent.visits.shape)
    yield count < path.most and _has_room(agent, count, room)
    yield 0 <= oldest < (room if room == path.most else 1)


def _round(rounds: Rounds, agent: Agent) -> Claims:
    touched = np.flatnonzero(rounds.touched)
    yield rounds.listed[0] == len(touched) and np.array_equal(np.sort(rounds.listed[1 : len(touched) + 1]), touched)


def _traces(traces: Traces, agent: Agent) -> Claims:
    yield len(traces.entries) == len(traces.strengths) and _has_room(agent, traces.live[0], len(traces.entries))
    yield _within(traces.entries, 0, agent.values.shape)
    yield not agent.alpha.counts_visits() or agent.updates[tuple(traces.entries[: traces.live[0]].T)].all()


def _replay(replay: Replay, agent: Agent) -> Claims:
    (newest, count), room, (states, actions) = replay.extent, len(replay.moves), agent.visits.shape
    yield room == len(replay.rewards) <= replay.capacity
    yield _within(replay.moves, (0, 0, 0, NO_ACTION, 0), (states, actions, states, actions, 2))
    if count == replay.capacity == room:
        yield 0 <= newest < room
    else:
        yield _has_room(agent, count, room) and newest == max(count - 1, 0)


def _model(learned: model.Model, agent: Agent) -> Claims:
    (count, pairs), links, (states, actions) = learned.sizes, learned.links, agent.visits.shape
    yield len(links) == len(learned.tried) and count >= 0 and _has_room(agent, count + 1, len(links))
    yield pairs == np.count_nonzero(learned.first_out) <= count
    yield all(_within(heads, 0, count + 1) for heads in (learned.first_out, learned.first_in, learned.tried))
    yield _within(links[:, [model.FROM, model.BY, model.TO]], (0, 0, NO_STATE), (states, actions, states))
    # A chain runs toward older links, so it ends.
    yield _within(links[:, [model.SAME_PAIR, model.SAME_DESTINATION]], 0, np.arange(len(links)).clip(1)[:, None])


def _queue(queue: PriorityQueue, agent: Agent) -> Claims:
    seated, last_round = queue.extent
    yield seated == np.count_nonzero(queue.seats) and _within(queue.seats, 0, seated + 1)
    yield last_round < len(queue.rounds) and _within(queue.entrants, 0, agent.values.size)


_PARTS: tuple[tuple[str, type, Any], ...] = (
    ("the list of waiting steps", Path, _path),
    ("the round", Rounds, _round),
    ("the list of traces", Traces, _traces),
    ("the replay store", Replay, _replay),
    ("the model", model.Model, _model),
    ("the planning queue", PriorityQueue, _queue),
)
