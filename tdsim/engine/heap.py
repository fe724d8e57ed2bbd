"""A priority queue whose priorities can change. `heapq` has none such, and it allocates."""

from typing import NamedTuple

from tdsim.engine.parts import part
from tdsim.worlds.mdp import Floats, Ints


@part
class Heap(NamedTuple):
    """A binary heap, numbered from 1, of items that are small whole numbers."""

    items: Ints  # how many, then the items
    priorities: Floats  # of each of `items`
    places: Ints  # of each item in `items`; 0 if it is not there

    def is_empty(self) -> bool:
        empty: bool = self.items[0] == 0
        return empty

    def peek(self) -> int:
        """The item of the highest priority."""
        return int(self.items[1])

    def assign(self, item: int, priority: float) -> None:
        """Give an item a priority. With 0 it leaves the queue."""
        place, size = int(self.places[item]), int(self.items[0])
        if priority == 0:
            if not place:
                return
            self.places[item], self.items[0] = 0, size - 1
            if place == size:
                return
            item, priority, size = (int(self.items[size]), self.priorities[size], size - 1)  # the last fills the gap
        elif not place:
            place = size = self.items[0] = size + 1
        first = place
        while place > 1 and self.priorities[place >> 1] < priority:
            self.seat(place, int(self.items[place >> 1]), self.priorities[place >> 1])
            place >>= 1
        while place >= first and 2 * place <= size:
            child = 2 * place
            child += int(self.priorities[min(child + 1, size)] > self.priorities[child])
            if self.priorities[child] <= priority:
                break
            self.seat(place, int(self.items[child]), self.priorities[child])
            place = child
        self.seat(place, item, priority)

    def seat(self, place: int, item: int, priority: float) -> None:
        self.items[place], self.priorities[place], self.places[item] = item, priority, place
