"""The figures of past episodes: every one of them, or within a fixed bound of memory."""

from typing import NamedTuple

import numpy as np

from tdsim.engine.loop import DURATION, FIGURES
from tdsim.worlds.mdp import Floats


class Curves(NamedTuple):
    """Points of `width` episodes each. The arrays are (figures, points), and never change."""

    width: int
    total: Floats
    least: Floats
    greatest: Floats


class History:
    """Keeps every episode."""

    def __init__(self) -> None:
        self.episodes = 0
        self.last_length = 0
        self._figures = np.empty((len(FIGURES), 0))

    def extend(self, figures: Floats) -> None:
        """Take in one or more episodes, as (figures, episodes)."""
        self._keep(figures)
        self.last_length = int(figures[DURATION, -1])

    def _keep(self, figures: Floats) -> None:
        end = self.episodes + figures.shape[1]
        if end > self._figures.shape[1]:
            grown = np.empty((len(FIGURES), 2 * end))
            grown[:, : self.episodes] = self._figures[:, : self.episodes]
            self._figures = grown
        self._figures[:, self.episodes : end] = figures
        self.episodes = end

    @property
    def curves(self) -> Curves:
        figures = _frozen(self._figures[:, : self.episodes])
        return Curves(1, figures, figures, figures)


class BoundedHistory(History):
    """Keeps every episode up to `room`; past that, merges neighbouring points whenever it is full."""

    _MERGES = (np.add, np.minimum, np.maximum)

    def __init__(self, room: int = 1_000_000) -> None:
        assert room % 2 == 0
        super().__init__()
        self._width = 1
        self._points = np.empty((len(self._MERGES), len(FIGURES), room))

    def _keep(self, figures: Floats) -> None:
        while figures.shape[1]:
            if self.episodes == self._width * self._points.shape[2]:
                self._halve()
            fits = self._width * self._points.shape[2] - self.episodes
            self._append(figures[:, :fits])
            figures = figures[:, fits:]

    def _append(self, figures: Floats) -> None:
        point, filled = divmod(self.episodes, self._width)
        begins = np.arange(-filled, figures.shape[1], self._width).clip(0)
        for merge, points in zip(self._MERGES, self._points, strict=True):
            merged = merge.reduceat(figures, begins, axis=1) if self._width > 1 else figures
            if filled:
                merged[:, 0] = merge(merged[:, 0], points[:, point])
            points[:, point : point + len(begins)] = merged
        self.episodes += figures.shape[1]

    def _halve(self) -> None:
        halved = np.empty_like(self._points)  # a new array, since readers may hold views of the old
        for merge, old, new in zip(self._MERGES, self._points, halved, strict=True):
            merge(old[:, 0::2], old[:, 1::2], out=new[:, : old.shape[1] // 2])
        self._points, self._width = halved, self._width * 2

    @property
    def curves(self) -> Curves:
        """The points that are complete."""
        return Curves(self._width, *_frozen(self._points[:, :, : self.episodes // self._width]))


def _frozen(view: Floats) -> Floats:
    view.flags.writeable = False
    return view
