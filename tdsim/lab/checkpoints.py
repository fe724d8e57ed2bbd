"""Copies of a run's past, from which any step can be reached again. Where they fall changes no result."""

import time
from bisect import insort
from collections import deque
from collections.abc import Callable

import numpy as np

from tdsim.lab.driver import Checkpoint

_SPACING_SECONDS, _COST_SHARE = 0.02, 0.025
_MOST, _MOST_BYTES = 1024, 128_000_000
_MOST_NEARBY, _MOST_NEARBY_BYTES = 4, 64_000_000


class Checkpoints:
    def __init__(self) -> None:
        self.spread: list[Checkpoint] = []  # over the whole run, in order
        self.nearby: deque[Checkpoint] = deque(maxlen=_MOST_NEARBY)  # just before where it was last sought
        self.pinned: Checkpoint | None = None  # where it was opened from a file; never thinned out
        self._owed, self._most = _SPACING_SECONDS, _MOST

    def after_work(self, seconds: float, steps: int, take: Callable[[], Checkpoint]) -> None:
        """Take one if enough work has been done since the last, that doing it again would be slow."""
        self._owed -= seconds
        if self._owed > 0:
            return
        if self.spread and steps <= self.spread[-1].steps and len(self.spread) >= self._most:
            return  # on old ground, and with no room to spare
        began = time.perf_counter()
        taken = take()
        self._owed = max(_SPACING_SECONDS, (time.perf_counter() - began) / _COST_SHARE)
        insort(self.spread, taken, key=lambda checkpoint: checkpoint.steps)
        self._most = most = min(_MOST, max(_MOST_BYTES // _size(taken), 3))
        while len(self.spread) > most:  # drop those that leave the smallest gaps, but never the last
            places = np.array([0, *(checkpoint.steps for checkpoint in self.spread)])
            gaps = places[2:] - places[:-2]
            smallest = np.argsort(gaps[::2], kind="stable")[: 1 + most // 16] * 2 if most > 64 else [gaps.argmin()]
            for place in sorted(smallest, reverse=True):
                del self.spread[place]

    def keep_nearby(self, taken: Checkpoint) -> None:
        """Those after it have been passed on the way back, and would crowd out those still to come."""
        self.nearby = deque([*(each for each in self.nearby if each.steps < taken.steps), taken], _MOST_NEARBY)
        while len(self.nearby) > 1 and sum(map(_size, self.nearby)) > _MOST_NEARBY_BYTES:
            self.nearby.popleft()

    def all(self) -> list[Checkpoint]:
        return [*self.spread, *self.nearby, *filter(None, [self.pinned])]

    def latest(self, steps: int, episodes: int) -> Checkpoint | None:
        """The latest after at most this many steps, and before this many episodes had stopped."""
        early = (each for each in self.all() if each.steps <= steps and each.episodes < episodes)
        return max(early, key=lambda checkpoint: checkpoint.steps, default=None)

    def forget_from(self, steps: int) -> None:
        while self.spread and self.spread[-1].steps >= steps:
            self.spread.pop()
        self.nearby = deque((each for each in self.nearby if each.steps < steps), _MOST_NEARBY)
        self.pinned = self.pinned if self.pinned and self.pinned.steps < steps else None

    def copy(self) -> "Checkpoints":
        twin = Checkpoints()
        twin.spread, twin.nearby, twin.pinned = list(self.spread), self.nearby.copy(), self.pinned
        return twin


def _size(checkpoint: Checkpoint) -> int:
    return sum(array.nbytes for array in checkpoint.arrays.values())
