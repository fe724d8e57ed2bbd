"""What the canvas shows, and which part of it is in view."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF

from tdsim.gui.canvas.scale import Scale, scale_for
from tdsim.lab.snapshot import Snapshot
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Flags, Floats
from tdsim.worlds.tiles import Cell


@dataclass(frozen=True)
class Options:
    layer: str = "Q"
    arrows: bool = True
    numbers: bool = True
    trail: bool = True


@dataclass(frozen=True, eq=False)
class Scene:
    """A grid, with a run on it or bare. Its tables are shaped like the map."""

    grid: Grid
    snapshot: Snapshot | None = None
    options: Options = Options()
    explain: bool = True  # whether to mark the last update; at speed it would only flicker

    @property
    def kinds(self) -> NDArray[np.int32]:
        return _layout(self.grid)[0]

    @property
    def standable(self) -> Flags:
        return _layout(self.grid)[1]

    @cached_property
    def q(self) -> Floats:
        assert self.snapshot is not None
        return self.snapshot.q.reshape(*self.grid.shape, -1)

    @cached_property
    def v(self) -> Floats:
        assert self.snapshot is not None
        return self.snapshot.v.reshape(self.grid.shape)

    @cached_property
    def tried(self) -> Flags:
        assert self.snapshot is not None
        return self.snapshot.visits.reshape(self.q.shape) > 0

    @cached_property
    def visited(self) -> Flags:
        visited: Flags = reduce(np.logical_or, np.moveaxis(self.tried, -1, 0))
        return visited

    @cached_property
    def scale(self) -> Scale:
        best = self.v[self.visited]
        return scale_for(best, self.q[self.tried] if self.options.layer == "Q" else best)


@lru_cache(maxsize=2)
def _layout(grid: Grid) -> tuple[NDArray[np.int32], Flags]:
    kinds = grid.kinds
    return kinds, np.array([tile.standable for tile in grid.legend.values()])[kinds]


class Frame:
    """Where the cells fall, in pixels. Layers draw only the `rows` and `columns` in view."""

    def __init__(self, shape: Cell, origin: QPointF, size: float, view: QRectF) -> None:
        self.left, self.top, self.size, self.view = origin.x(), origin.y(), size, view
        self.rows = self._span(view.top() - self.top, view.bottom() - self.top, shape[0])
        self.columns = self._span(view.left() - self.left, view.right() - self.left, shape[1])
        self.window = slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)
        self.count = len(self.rows) * len(self.columns)

    def _span(self, begin: float, end: float, count: int) -> range:
        return range(max(math.floor(begin / self.size), 0), max(min(math.ceil(end / self.size), count), 0))

    def centre(self, cell: tuple[float, float]) -> QPointF:
        return QPointF(self.left + (cell[1] + 0.5) * self.size, self.top + (cell[0] + 0.5) * self.size)

    def centres(self, chosen: Flags) -> tuple[Floats, Floats]:
        """The x and y of the chosen cells, given for the window in view."""
        rows, columns = np.nonzero(chosen)
        first = self.centre((self.rows.start, self.columns.start))
        return first.x() + columns * self.size, first.y() + rows * self.size

    def rect(self, cell: Cell, height: int = 1, width: int = 1) -> QRectF:
        return QRectF(
            self.left + cell[1] * self.size,
            self.top + cell[0] * self.size,
            width * self.size,
            height * self.size,
        )

    @property
    def bounds(self) -> QRectF:
        """Around the cells in view."""
        return self.rect((self.rows.start, self.columns.start), len(self.rows), len(self.columns))

    def cell_at(self, point: QPointF) -> Cell:
        return math.floor((point.y() - self.top) / self.size), math.floor((point.x() - self.left) / self.size)
