"""The figures of past episodes: every one of them, or within a fixed bound of memory."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from tdsim.engine.loop import FIGURES
from tdsim.worlds.mdp import Floats

_CHUNK = 2**18


class Curves(NamedTuple):
    """Points of `width` episodes each. The arrays are (figures, points), and never change."""

    width: int
    total: Floats
    least: Floats
    greatest: Floats

    def until(self, episodes: int) -> "Curves":
        return Curves(self.width, *(points[:, : episodes // self.width] for points in self[1:]))


class Stored(NamedTuple):
    """All of a history, to be saved."""

    episodes: int
    width: int
    points: Floats  # (1, figures, episodes); if merged, (3, figures, points) of total, least and greatest


class History:
    """Keeps every episode."""

    width = 1  # episodes in each point

    def __init__(self) -> None:
        self.episodes = 0
        self._chunks: list[Floats] = []  # in pieces, so that growing never needs the room twice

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
        """Keep no more than this many. Merged points go whole, so fewer may be left."""
        self.episodes = min(self.episodes, episodes)
        del self._chunks[self.episodes // _CHUNK + 1 :]

    def figure(self, figure: int, episodes: int) -> Floats:
        """Of each of the first episodes; if they are merged, the mean of each point."""
        return np.concatenate([np.empty(0), *(chunk[figure] for chunk in self._chunks)])[:episodes]

    @property
    def curves(self) -> Curves:
        figures = _frozen(np.hstack([np.empty((len(FIGURES), 0)), *self._chunks])[:, : self.episodes])
        return Curves(1, figures, figures, figures)

    def store(self) -> Stored:
        return Stored(self.episodes, 1, self.curves.total[None])

    def taking(self, stored: Stored) -> "History":
        """This empty history with the stored episodes in it or, if it cannot hold them, one that can."""
        if stored.width > 1:
            return BoundedHistory().taking(stored)
        self.extend(stored.points[0])
        return self


class BoundedHistory(History):
    """Keeps every episode up to `room`; past that, merges neighbouring points whenever it is full."""

    _MERGES = (np.add, np.minimum, np.maximum)

    def __init__(self, room: int = 1_000_000) -> None:
        assert room % 2 == 0
        super().__init__()
        self.room = room
        self._points = np.empty((len(self._MERGES), len(FIGURES), room))

    def extend(self, figures: Floats) -> None:
        while figures.shape[1]:
            if self.episodes == self.width * self.room:
                self._halve()
            fits = self.width * self.room - self.episodes
            self._append(figures[:, :fits])
            figures = figures[:, fits:]

    def truncate(self, episodes: int) -> None:
        if episodes < self.episodes:
            kept = episodes // self.width
            self._start_from(Stored(kept * self.width, self.width if kept else 1, self._planes[:, :, :kept]))

    def figure(self, figure: int, episodes: int) -> Floats:
        means: Floats = self.curves.until(episodes).total[figure] / self.width
        return means

    @property
    def curves(self) -> Curves:
        """The points that are complete."""
        points = self._planes[:, :, : self.episodes // self.width]
        return Curves(self.width, *np.broadcast_to(points, (len(self._MERGES), *points.shape[1:])))

    def store(self) -> Stored:
        points = self._planes[:, :, : -(-self.episodes // self.width)]
        return Stored(self.episodes, self.width, points.copy())

    def taking(self, stored: Stored) -> History:
        if stored.width == 1:
            return super().taking(stored)
        self.room = max(self.room, 2 * -(-stored.points.shape[2] // 2))
        self._start_from(stored)
        return self

    def _start_from(self, stored: Stored) -> None:
        self._points = np.empty((len(self._MERGES), len(FIGURES), self.room))  # readers may hold views of the old
        self._points[: len(stored.points), :, : stored.points.shape[2]] = stored.points
        self.episodes, self.width = stored.episodes, stored.width

    @property
    def _planes(self) -> Floats:
        """The points in use. Until any are merged, the total is also the least and the greatest."""
        return self._points[: 1 if self.width == 1 else None]

    def _append(self, figures: Floats) -> None:
        point, filled = divmod(self.episodes, self.width)
        head, rest = np.split(figures, [-filled % self.width], axis=1)  # what the last point still has room for
        point, whole = point + bool(filled), rest.shape[1] // self.width
        body, tail = np.split(rest, [whole * self.width], axis=1)
        for merge, points in zip(self._MERGES, self._planes, strict=False):
            if filled:
                merge(points[:, point - 1], merge.reduce(head, axis=1), out=points[:, point - 1])
            merged = body
            while merged.shape[1] > whole:  # by pairs, which is several times as fast as reducing short stretches
                merged = merge(merged[:, 0::2], merged[:, 1::2])
            points[:, point : point + whole] = merged
            if tail.size:
                points[:, point + whole] = merge.reduce(tail, axis=1)
        self.episodes += figures.shape[1]

    def _halve(self) -> None:
        halved = np.empty_like(self._points)
        for merge, old, new in zip(self._MERGES, cycle(self._planes), halved, strict=False):
            merge(old[:, 0::2], old[:, 1::2], out=new[:, : old.shape[1] // 2])
        self._points, self.width = halved, self.width * 2


def _frozen(view: Floats) -> Floats:
    view.flags.writeable = False
    return view
