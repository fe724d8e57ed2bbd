"""A curve of any length, thinned to what a plot has pixels for."""

import math
from typing import NamedTuple

import numpy as np

from tdsim.engine.loop import CUT_OFF
from tdsim.lab.run.history import Curves
from tdsim.worlds.mdp import Flags, Floats


class PlotLine(NamedTuple):
    """One entry for each group of neighbouring episodes."""

    episode: Floats  # the middle of the group, counting from 1
    least: Floats
    greatest: Floats
    smooth: Floats  # the mean of the `window` episodes up to the group's last
    cut_off: Flags  # whether any was
    window: int


def thin(curves: Curves, figure: int, first: float, last: float, columns: int) -> PlotLine:
    """The episodes from `first` to `last`, in at most about `columns` groups. There must be at least one."""
    points = curves.total.shape[1]
    begin = min(max(math.floor((first - 1) / curves.width), 0), points - 1)
    end = min(max(math.ceil(last / curves.width), begin + 1), points)
    # A group's size is a power of two and its edges are fixed, so the plot does not flicker as episodes are added.
    size = 2 ** max(0, math.ceil(math.log2((end - begin) / columns)))
    span = max(10, round((end - begin) / size / 250) * 10)
    begins = np.arange(max(begin // size - span, 0) * size, end, size)
    ends = np.minimum(begins + size, end)

    def grouped(merge: np.ufunc, values: Floats) -> Floats:
        merged: Floats = merge.reduceat(values[:end], begins)
        return merged

    def trailing(values: Floats) -> Floats:
        return np.convolve(values, np.ones(span))[: len(values)]

    return PlotLine(
        episode=((begins + ends) * curves.width + 1) / 2,
        least=grouped(np.minimum, curves.least[figure]),
        greatest=grouped(np.maximum, curves.greatest[figure]),
        smooth=trailing(grouped(np.add, curves.total[figure])) / trailing((ends - begins) * float(curves.width)),
        cut_off=grouped(np.add, curves.total[CUT_OFF]) > 0,
        window=span * size * curves.width,
    )
