"""Whether a state from a file is one that a run could be in. The compiled loop trusts every index in it."""

from collections.abc import Iterator

import numpy as np

from tdsim.engine.agent import (
    ACTION,
    EPISODES,
    HALTED,
    LARGEST,
    LAST_LENGTH,
    LENGTH,
    NEEDS_ROOM,
    NO_ACTION,
    OVERFLOWED,
    REASON,
    STATE,
    STEPS,
)
from tdsim.engine.memory import all_within
from tdsim.lab.run.checkpoints import Checkpoint
from tdsim.lab.run.drivers.driver import Driver
from tdsim.lab.run.record import REASONS

MOST_STEPS = 10**18
_COUNTS = ("visits", "updates", "trail from")


def restore_if_sound(driver: Driver, state: Checkpoint) -> None:
    """`driver` is a new one of the same experiment. A ValueError names what is wrong."""
    memory = driver.memory
    if strays := state.arrays.keys() ^ memory.arrays.keys():
        raise ValueError(f"state/{min(strays)} is missing, or belongs to another method")
    for name, fresh in memory.arrays.items():
        array, rows = state.arrays[name], int(memory.grows(name))
        alike = (array.dtype, array.shape[rows:]) == (fresh.dtype, fresh.shape[rows:])
        if not (alike and len(array) >= len(fresh)) or (name in _COUNTS and not all_within(array, 0, MOST_STEPS)):
            raise ValueError(f"state/{name} does not fit the experiment")
    driver.restore(state)
    for name, conditions in (
        ("the agent's place", _of_cursor(driver)),
        ("the table", _of_tables(driver)),
        *driver.checks(),
    ):
        if not all(conditions):  # a condition may rely on those before it, since the first false one ends this
            raise ValueError(f"{name} is not one that this experiment can come to")


def _of_cursor(driver: Driver) -> Iterator[object]:
    cursor, mdp = driver.cursor, driver.mdp
    yield 0 <= cursor[STEPS] < MOST_STEPS and all_within(cursor[[EPISODES, LENGTH, LAST_LENGTH]], 0, cursor[STEPS] + 1)
    yield 0 <= cursor[REASON] < len(REASONS) and not cursor[HALTED] & ~(NEEDS_ROOM | OVERFLOWED)
    yield 0 <= cursor[STATE] < len(mdp.choices) and all_within(driver.recent_outcomes, 0, len(mdp.ends))
    if driver.experiment.abilities.acts and not cursor[HALTED] & OVERFLOWED:
        offered = mdp.offered[cursor[STATE], : mdp.choices[cursor[STATE]]].tolist()
        yield bool(offered) and cursor[ACTION] in (NO_ACTION, *offered)


def _of_tables(driver: Driver) -> Iterator[object]:
    acting, available, learns_v = driver.mdp.choices > 0, driver.mdp.available, driver.experiment.learns_v
    for table in driver.memory.tables():
        valued = np.abs(table) <= LARGEST
        yield (valued if learns_v else valued | (table == -np.inf)).all()
        yield learns_v or (valued == available)[..., acting, :].all()
