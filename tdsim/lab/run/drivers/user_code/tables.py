"""Reads and writes a user's `q`: an array, a list of rows, or a dict by state or by (state, action)."""

from collections.abc import Mapping
from operator import index
from typing import Any

import numpy as np

from tdsim.engine.agent import LARGEST
from tdsim.errors import TdsimError
from tdsim.worlds.mdp import Flags, Floats


def read(q: object, available: Flags) -> Floats:
    """Return the table as an array. An unavailable action is minus infinity, and an entry that a dict lacks is 0."""
    states, actions = available.shape
    wanted = f"self.q must hold a number for each of {states:,} states and {actions:,} actions"
    if q is None:
        raise TdsimError("The agent has no table. In __init__, write self.q = np.zeros((n_states, n_actions)).")
    try:
        table = _from_dict(q, states, actions) if isinstance(q, Mapping) else np.asarray(q, float)
    except (TypeError, ValueError, IndexError, OverflowError) as error:
        raise TdsimError(f"{wanted}, but it cannot be read as such a table: {error}.") from None
    if table.shape != available.shape:
        raise TdsimError(f"{wanted}, but its shape is {table.shape}.")
    if (unsound := available & ~(np.abs(table) <= LARGEST)).any():
        state, action = np.argwhere(unsound)[0]
        cause = "0 / 0, inf − inf or None" if np.isnan(table[state, action]) else "an update that grows without bound"
        raise TdsimError(f"q[{state}, {action}] has become {table[state, action]:g}. Look for {cause}.")
    return np.where(available, table, -np.inf)


def lacking(q: object, shape: tuple[int, int]) -> Flags:
    """Mark the entries that a dict does not hold yet. tdsim cannot see which value the agent assumes for them."""
    return np.isnan(_from_dict(q, *shape, np.nan)) if isinstance(q, Mapping) else np.zeros(shape, bool)


def _from_dict(q: Mapping[Any, Any], states: int, actions: int, missing: float = 0.0) -> Floats:
    table = np.full((states, actions), missing)
    for key, held in q.items():
        if isinstance(key, tuple):
            state, action = key
            table[index(state), index(action)] = held
        elif isinstance(held, Mapping):
            table[index(key), list(held)] = list(held.values())
        elif len(held) == actions:
            table[index(key)] = held
        else:
            raise ValueError(f"the row of state {key} has {len(held)} entries")
    return table


def write(q: Any, state: int, action: int, value: float) -> None:
    """If the table cannot be written to, this may raise any exception."""
    if isinstance(q, Mapping) and _has_pairs_as_keys(q):
        q[state, action] = value  # type: ignore[index]
    else:
        q[state][action] = value


def _has_pairs_as_keys(q: Mapping[Any, Any]) -> bool:
    if q:
        return isinstance(next(iter(q)), tuple)
    if (make := getattr(q, "default_factory", None)) is None:
        raise LookupError("an empty dict does not show how it is laid out")
    return not hasattr(make(), "__len__")
