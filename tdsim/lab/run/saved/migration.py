"""Brings the state of a run that was saved in an earlier format up to today's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdsim.engine.methods.priority_queue import CHANGING, empty_tournament

State = dict[str, NDArray[Any]]


def upgraded(state: State, version: int) -> State:
    return _with_tournament(state) if version == 1 and "heap items" in state else state


def _with_tournament(state: State) -> State:
    """Format 1 kept the queue of prioritized sweeping as a heap."""
    owed = state["owed"].ravel()
    queue = empty_tournament(len(owed))
    for pair in np.flatnonzero(state["visits"]).tolist():
        queue.admit(pair)
        queue.assign(pair, abs(owed[pair]))
    kept = {name: array for name, array in state.items() if not name.startswith("heap ")}
    return kept | {f"queue {name}": getattr(queue, name) for name in CHANGING}
