"""A priority queue whose priorities can change.

Most changes are to items that are far from the top, and here those cost one comparison. With a binary heap, planning
takes nearly twice as long.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tdsim.engine.agent import Agent
from tdsim.engine.compiling.parts import index, part
from tdsim.engine.memory import Memory, all_within
from tdsim.worlds.mdp import Floats, Indices

_BITS = 3
_CHILDREN = 1 << _BITS


@part
class PriorityQueue(NamedTuple):
    """A tree whose leaves are the items, which are small whole numbers. Each node holds the best of its eight children.

    Leaves are given out in the order that items are added, so the tree is only as deep as those items need.
    """

    levels: Indices  # the node at which each level begins
    extent: Indices  # how many items there are, and the level of the root
    leaves: Indices  # by item, from 1. It is 0 for an item that has not been added.
    items: Indices  # by node
    priorities: Floats  # by node

    def top(self) -> tuple[int, float]:
        """The item of the highest priority, and that priority, which is 0 if there are no items."""
        root = self.levels[self.extent[1]]
        return index(self.items[root]), self.priorities[root]

    def add(self, item: int) -> None:
        if not self.leaves[item]:
            self.extent[0] += 1
            self.leaves[item] = self.extent[0]
            if index(self.extent[0]) >> (_BITS * index(self.extent[1])):
                best, priority = self.top()
                self.extent[1] += 1
                root = self.levels[self.extent[1]]
                self.items[root], self.priorities[root] = best, priority

    def set_priority(self, item: int, priority: float) -> None:
        """The item must have been added."""
        node = place = index(self.leaves[item])
        best = item
        self.items[node], self.priorities[node] = best, priority
        for level in range(index(self.extent[1])):
            first_sibling, place = node & -_CHILDREN, place >> _BITS
            node = index(self.levels[level + 1]) + place
            if priority <= self.priorities[node]:
                if self.items[node] != item:
                    break
                best, priority = self.best_among(first_sibling)
            self.items[node], self.priorities[node] = best, priority

    def best_among(self, first_sibling: int) -> tuple[int, float]:
        best, highest = first_sibling, self.priorities[first_sibling]
        for offset in range(1, _CHILDREN):
            priority = self.priorities[first_sibling + offset]
            best = first_sibling + offset if priority > highest else best
            highest = priority if priority > highest else highest
        return index(self.items[best]), highest

    @staticmethod
    def build(memory: Memory, items: int) -> "PriorityQueue":
        levels, width = [0], items + 1
        while width > 1:
            width = -(-width // _CHILDREN)
            levels.append(levels[-1] + width * _CHILDREN)
        return PriorityQueue(
            np.array(levels, np.uint32),
            memory.zeros("queue extent", 2, np.uint32),
            memory.zeros("queue seats", items, np.uint32),
            memory.zeros("queue entrants", levels[-1] + 1, np.uint32),
            memory.zeros("queue priorities", levels[-1] + 1),
        )

    def check(self, agent: Agent) -> Iterator[object]:
        count, root_level = self.extent
        yield count == np.count_nonzero(self.leaves) and all_within(self.leaves, 0, count + 1)
        yield root_level < len(self.levels) and all_within(self.items, 0, agent.values.size)
