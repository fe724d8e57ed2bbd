"""The priority queue, against a dictionary."""

import numpy as np
import pytest

from tdsim.engine.memory import Memory
from tdsim.engine.methods.priority_queue import PriorityQueue


@pytest.mark.parametrize("items", [1, 7, 8, 9, 64, 600])
def test_the_lead_always_has_the_highest_priority(items):
    queue, given, rng = PriorityQueue.build(Memory(), items), {}, np.random.default_rng(items)
    assert queue.top()[1] == 0
    for turn in range(6 * items + 20):
        item = queue.top()[0] if turn % 3 == 2 else int(rng.integers(items))
        given[item] = float(rng.integers(items // 4 + 3))  # with ties and zeros
        queue.add(item)
        queue.set_priority(item, given[item])
        lead, priority = queue.top()
        assert priority == max(given.values()) and (not priority or given[lead] == priority)
