"""Converts the state of a run that was saved in an earlier format to the current format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdsim.engine.memory import Memory
from tdsim.engine.methods.priority_queue import PriorityQueue

State = dict[str, NDArray[Any]]


def upgraded(state: State, version: int) -> State:
    """Format 1 kept the queue of prioritized sweeping as a heap."""
    if version != 1 or "heap items" not in state:
        return state
    pending, memory = state["owed"].ravel(), Memory()
    queue = PriorityQueue.build(memory, len(pending))
    for pair in np.flatnonzero(state["visits"]).tolist():
        queue.add(pair)
        queue.set_priority(pair, abs(pending[pair]))
    return {name: array for name, array in state.items() if not name.startswith("heap ")} | memory.arrays
