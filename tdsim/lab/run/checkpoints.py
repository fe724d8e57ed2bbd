"""Copies of a run's past, from which any step can be reached again. Where they fall changes no result."""

import copy
import time
from bisect import insort
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdsim.engine.agent import NO_LIMIT
from tdsim.lab.experiment.experiment import Experiment

_SPACING_SECONDS, _COST_SHARE = 0.02, 0.025
_MOST, _MOST_BYTES = 1024, 128_000_000
_MOST_NEARBY, _MOST_NEARBY_BYTES = 4, 64_000_000
_MOST_HELD = 3


class Checkpoint(NamedTuple):
    """All of a driver at one moment."""

    experiment: Experiment
    arrays: Mapping[str, NDArray[Any]]
    random_state: Mapping[str, Any]
    steps: int
    episodes: int
    applied: int = 0  # how many of the run's interventions it includes

    @property
    def position(self) -> tuple[int, int]:
        return self.steps, self.applied


class Checkpoints:
    def __init__(self) -> None:
        self.spread: list[Checkpoint] = []  # over the whole run, in order
        self.nearby: deque[Checkpoint] = deque(maxlen=_MOST_NEARBY)  # just before where it was last sought
        self.held: deque[Checkpoint] = deque(maxlen=_MOST_HELD)  # from which an edit or its undo is likely to replay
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
        insort(self.spread, taken, key=lambda checkpoint: checkpoint.position)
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

    def hold(self, checkpoint: Checkpoint | None) -> None:
        """Keep it from being thinned out, until a few others have been held."""
        if checkpoint and not any(each is checkpoint for each in self.held):
            self.held.append(checkpoint)

    def all(self) -> list[Checkpoint]:
        return [*filter(None, [self.pinned]), *self.spread, *self.nearby, *self.held]

    def latest(self, steps: int, episodes: int = NO_LIMIT) -> Checkpoint | None:
        """The latest after at most this many steps, and before this many episodes had stopped."""
        early = (each for each in self.all() if each.steps <= steps and each.episodes < episodes)
        return max(early, key=lambda checkpoint: checkpoint.position, default=None)

    def up_to(self, steps: int = NO_LIMIT, applied: int = NO_LIMIT) -> "Checkpoints":
        """A copy with those that have at most this many steps and interventions behind them."""

        def is_kept(checkpoint: Checkpoint) -> bool:
            return checkpoint.steps <= steps and checkpoint.applied <= applied

        kept = copy.copy(self)
        kept.spread = list(filter(is_kept, self.spread))
        kept.nearby = deque(filter(is_kept, self.nearby), _MOST_NEARBY)
        kept.held = deque(filter(is_kept, self.held), _MOST_HELD)
        kept.pinned = self.pinned if self.pinned and is_kept(self.pinned) else None
        return kept


def _size(checkpoint: Checkpoint) -> int:
    return sum(array.nbytes for array in checkpoint.arrays.values())
