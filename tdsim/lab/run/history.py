"""Stores the figures of past episodes. One history keeps them all, and the other has a limit on its memory."""

import copy
from functools import reduce
from itertools import cycle
from typing import NamedTuple

import numpy as np

from tdsim.engine.loop import FIGURES
from tdsim.worlds.mdp import Floats

_CHUNK, _MERGED_ROOM, _FIRST_ROOM = 2**18, 125_000, 1024


class Curves(NamedTuple):
    """Points of `width` episodes each. The arrays are (figures, points), and never change."""

    width: int
    total: Floats
    least: Floats
    greatest: Floats

    def until(self, episodes: int) -> "Curves":
        return Curves(self.width, *(points[:, : episodes // self.width] for points in self[1:]))


class Stored(NamedTuple):
    """A whole history, in the form in which it is saved."""

    episodes: int
    width: int
    points: Floats  # (1, figures, episodes); if merged, (3, figures, points) of total, least and greatest


class History:
    """Keeps every episode."""

    width = 1  # episodes in each point

    def __init__(self) -> None:
        self.episodes = 0
        self._chunks: list[Floats] = []  # it is kept in pieces, so that growing never copies all of it

    def extend(self, figures: Floats) -> None:
        """Take in one or more episodes, as (figures, episodes)."""
        while figures.shape[1]:
            chunk, filled = divmod(self.episodes, _CHUNK)
            count = min(figures.shape[1], _CHUNK - filled)
            if chunk == len(self._chunks):
                self._chunks.append(np.empty((len(FIGURES), _CHUNK if chunk else count)))
            if filled + count > self._chunks[chunk].shape[1]:
                short = self._chunks[chunk]
                self._chunks[chunk] = np.empty((len(FIGURES), min(2 * (filled + count), _CHUNK)))
                self._chunks[chunk][:, :filled] = short[:, :filled]
            self._chunks[chunk][:, filled : filled + count] = figures[:, :count]
            self.episodes, figures = self.episodes + count, figures[:, count:]

    def truncate(self, episodes: int) -> None:
        """Keep no more than this many episodes. A merged point cannot be split, so fewer may be left."""
        self.episodes = min(self.episodes, episodes)
        del self._chunks[self.episodes // _CHUNK + 1 :]

    def figure(self, figure: int, episodes: int) -> Floats:
        """One figure of each of the first episodes. If episodes are merged, it is the mean of each point."""
        return np.concatenate([np.empty(0), *(chunk[figure] for chunk in self._chunks)])[:episodes]

    @property
    def curves(self) -> Curves:
        figures = np.hstack([np.empty((len(FIGURES), 0)), *self._chunks])[:, : self.episodes]
        figures.flags.writeable = False
        return Curves(1, figures, figures, figures)

    def copy(self) -> "History":
        fork = copy.copy(self)
        fork._chunks = [chunk.copy() for chunk in self._chunks]
        return fork

    def store(self) -> Stored:
        return Stored(self.episodes, 1, self.curves.total[None])

    def taking(self, stored: Stored) -> "History":
        """Fill this empty history with the stored episodes. If they are merged, return a history that can hold them."""
        if stored.width > 1:
            return BoundedHistory().taking(stored)
        self.extend(stored.points[0])
        return self


class BoundedHistory(History):
    """Keeps up to `room` episodes separately. After that, it merges neighbouring points whenever it is full."""

    _MERGES = (np.add, np.minimum, np.maximum)

    def __init__(self, room: int = 1_000_000) -> None:
        super().__init__()
        self._room, self._merged_room = room, min(room, _MERGED_ROOM)
        self._start_from(Stored(0, 1, np.empty((1, len(FIGURES), 0))))

    def extend(self, figures: Floats) -> None:
        while figures.shape[1]:
            if not (fits := self.width * self._points.shape[2] - self.episodes):
                self._make_room()
            self._append(figures[:, :fits])
            figures = figures[:, fits:]

    def truncate(self, episodes: int) -> None:
        if episodes < self.episodes:
            kept = episodes // self.width
            points = self._points[: None if kept else 1, :, :kept]
            self._start_from(Stored(kept * self.width, self.width if kept else 1, points))

    def figure(self, figure: int, episodes: int) -> Floats:
        means: Floats = self.curves.until(episodes).total[figure] / self.width
        return means

    @property
    def curves(self) -> Curves:
        """The points that are complete. Until any are merged, the total is also the least and the greatest."""
        points = self._points[:, :, : self.episodes // self.width]
        return Curves(self.width, *np.broadcast_to(points, (len(self._MERGES), *points.shape[1:])))

    def copy(self) -> History:
        fork = copy.copy(self)
        fork._start_from(self.store())
        return fork

    def store(self) -> Stored:
        return Stored(self.episodes, self.width, self._points[:, :, : -(-self.episodes // self.width)].copy())

    def taking(self, stored: Stored) -> History:
        if stored.width == 1:
            return super().taking(stored)
        self._merged_room = max(self._merged_room, 2 * -(-stored.points.shape[2] // 2))
        self._start_from(stored)
        return self

    def _start_from(self, stored: Stored) -> None:
        """This makes a new array, since other threads may hold views of the old one."""
        separate = min(self._room, max(4 * stored.episodes, _FIRST_ROOM))
        planes, room = (1, separate) if stored.width == 1 else (len(self._MERGES), self._merged_room)
        self._points = np.empty((planes, len(FIGURES), room))
        self._points[:, :, : stored.points.shape[2]] = stored.points
        self.episodes, self.width = stored.episodes, stored.width

    def _append(self, figures: Floats) -> None:
        point, filled = divmod(self.episodes, self.width)
        first = min(-filled % self.width, figures.shape[1])  # what the last point still has room for
        point, whole = point + bool(filled), (figures.shape[1] - first) // self.width
        last = first + whole * self.width
        for merge, points in zip(self._MERGES, self._points, strict=False):
            if first:
                merge(points[:, point - 1], merge.reduce(figures[:, :first], axis=1), out=points[:, point - 1])
            points[:, point : point + whole] = _merged(merge, figures[:, first:last], self.width)
            if last < figures.shape[1]:
                points[:, point + whole] = merge.reduce(figures[:, last:], axis=1)
        self.episodes += figures.shape[1]

    def _make_room(self) -> None:
        if self.width == 1 and self.episodes < self._room:
            self._start_from(Stored(self.episodes, 1, self._points))
        else:
            self._merge()

    def _merge(self) -> None:
        count = 2
        while self._points.shape[2] > count * self._merged_room // 2:
            count *= 2
        assert self._points.shape[2] % count == 0
        planes = [_merged(merge, plane, count) for merge, plane in zip(self._MERGES, cycle(self._points), strict=False)]
        self._start_from(Stored(self.episodes, self.width * count, np.array(planes)))


def _merged(merge: np.ufunc, figures: Floats, count: int) -> Floats:
    """Merge each group of `count` neighbouring points into one."""
    stretches = figures.reshape(len(figures), -1, count)
    # `merge.reduce` has a fixed cost for each group, so small groups are merged element by element.
    merged: Floats = merge.reduce(stretches, axis=2) if count > 32 else reduce(merge, np.moveaxis(stretches, 2, 0))
    return merged
