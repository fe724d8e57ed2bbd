"""A priority queue whose priorities can change.

Most changes are to items that lead nothing, and here those cost one comparison. With a heap, planning
takes nearly twice as long.
"""

from typing import NamedTuple

import numpy as np

from tdsim.engine.compiling.parts import part, whole
from tdsim.worlds.mdp import Floats, Indices

_BITS = 3
_GROUP = 1 << _BITS
CHANGING = ("extent", "seats", "entrants", "priorities")


@part
class PriorityQueue(NamedTuple):
    """Items, which are small whole numbers, meet in groups, and each group sends its winner on to the next round.

    They are seated as they first come, so there are only as many rounds as those need.
    """

    rounds: Indices  # the place at which each begins
    extent: Indices  # how many items are seated, and the round that has the winner of all
    seats: Indices  # by item, from 1; 0 if it has none
    entrants: Indices  # by place
    priorities: Floats  # by place

    def lead(self) -> tuple[int, float]:
        """The item of the highest priority, and that priority, which is 0 if there are no items."""
        top = self.rounds[self.extent[1]]
        return whole(self.entrants[top]), self.priorities[top]

    def admit(self, item: int) -> None:
        if not self.seats[item]:
            self.extent[0] += 1
            self.seats[item] = self.extent[0]
            if whole(self.extent[0]) >> (_BITS * whole(self.extent[1])):
                winner, priority = self.lead()
                self.extent[1] += 1
                top = self.rounds[self.extent[1]]
                self.entrants[top], self.priorities[top] = winner, priority

    def assign(self, item: int, priority: float) -> None:
        """The item must have been admitted."""
        seat, winner = whole(self.seats[item]), item
        place = seat
        self.entrants[place], self.priorities[place] = winner, priority
        for stage in range(whole(self.extent[1])):
            group, seat = place & -_GROUP, seat >> _BITS
            place = whole(self.rounds[stage + 1]) + seat
            if priority <= self.priorities[place]:
                if self.entrants[place] != item:
                    break
                winner, priority = self.play(group)
            self.entrants[place], self.priorities[place] = winner, priority

    def play(self, group: int) -> tuple[int, float]:
        best, highest = group, self.priorities[group]
        for seat in range(1, _GROUP):
            priority = self.priorities[group + seat]
            best = group + seat if priority > highest else best
            highest = priority if priority > highest else highest
        return whole(self.entrants[best]), highest


def empty_tournament(items: int) -> PriorityQueue:
    rounds, entrants = [0], items + 1
    while entrants > 1:
        entrants = -(-entrants // _GROUP)
        rounds.append(rounds[-1] + entrants * _GROUP)
    places = rounds[-1] + 1
    extent, seats, winners = (np.zeros(size, np.uint32) for size in (2, items, places))
    return PriorityQueue(np.array(rounds, np.uint32), extent, seats, winners, np.zeros(places))
