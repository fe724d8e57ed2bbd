"""The view of a grid: one item for each layer, in a box that zooms and pans."""

import time
from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEasingCurve, QPointF, QRectF, QVariantAnimation
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent

from tdsim.gui.views.grid import actor, ground, marks, values
from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.grid.ground import RULER_LEFT, RULER_TOP
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.lab.playback.snapshot import Snapshot

_LARGEST_FITTED, _LARGEST = 150, 320  # pixels a cell
_MARGIN = 4

Draw = Callable[[QPainter, Frame, Scene], None]


class _Layer(pg.GraphicsObject):
    """Draws in pixels rather than in the map's units, so that lines and text stay sharp at any zoom."""

    def __init__(self, view: "GridView", draw: Draw) -> None:
        super().__init__()
        self._view, self._draw = view, draw

    def boundingRect(self) -> QRectF:
        return QRectF(-1e4, -1e4, 2e4, 2e4)

    def paint(self, painter: QPainter, *_: Any) -> None:
        scene, frame = self._view.shown, self._view.frame()
        if frame.count:
            painter.save()
            try:
                painter.setTransform(self.sceneTransform().inverted()[0], combine=True)
                self._draw(painter, frame, scene)
            finally:
                painter.restore()


def _moves_in(snapshot: Snapshot) -> int:
    return snapshot.steps + (snapshot.pending is not None)


class GridView(pg.GraphicsView):
    def __init__(self, scene: Scene) -> None:
        self.shown = scene
        self._fitted = True
        self._box = pg.ViewBox(invertY=True, enableMouse=False, enableMenu=False)
        super().__init__()
        self.paint_seconds = 0.0
        self.glide_seconds = 0.3
        self._box.disableAutoRange()
        self.setCentralItem(self._box)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setMinimumSize(240, 140)
        self._glide = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._glide.setEasingCurve(QEasingCurve.Type.InOutQuad)
        self._glide.valueChanged.connect(self.redraw)
        for draw in (
            ground.draw_cells,
            values.draw_wedges,
            ground.draw_lines,
            self._draw_trail,
            ground.draw_tiles,
            marks.draw_entries,
            marks.draw_paths,
            values.draw_numbers,
            self._draw_agent,
            values.draw_arrows,
            marks.draw_rewards,
            marks.draw_cell_marks,
            ground.draw_rulers,
        ):
            self.add_layer(draw)
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    def add_layer(self, draw: Draw) -> None:
        self._box.addItem(_Layer(self, draw), ignoreBounds=True)

    def show_scene(self, scene: Scene) -> None:
        old, self.shown = self.shown, scene
        if old.grid.shape != scene.grid.shape:
            self.fit()
        made = _moves_in(scene.snapshot) - _moves_in(old.snapshot) if scene.snapshot and old.snapshot else -1
        if made:
            self._glide.stop()
        if made == 1 and self.glide_seconds >= 0.03:
            self._glide.setDuration(int(self.glide_seconds * 1000))
            self._glide.start()
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    def frame(self) -> Frame:
        view = QRectF(self.viewport().rect())
        (left, right), (top, _) = self._box.viewRange()
        size = max(view.width(), 1) / (right - left)
        return Frame(self.shown.grid.shape, QPointF(-left * size, -top * size), size, view)

    def fit(self) -> None:
        """Show the whole map, and keep doing so until the user zooms or pans."""
        size, (rows, columns), view = self._fitting_size(), self.shown.grid.shape, self.viewport().rect()
        left = (view.width() + RULER_LEFT - _MARGIN - columns * size) / 2
        top = (view.height() + RULER_TOP - _MARGIN - rows * size) / 2
        self._place(QPointF(round(left), round(top)), size)
        self._fitted = True

    def zoom(self, factor: float, about: QPointF | None = None) -> None:
        frame = self.frame()
        about = frame.view.center() if about is None else about
        size = min(frame.size * factor, _LARGEST)
        if size <= self._fitting_size():
            self.fit()
        else:
            self._place(about + (QPointF(frame.left, frame.top) - about) * (size / frame.size), size)

    def pan(self, by: QPointF) -> None:
        frame = self.frame()
        self._place(QPointF(frame.left, frame.top) + by, frame.size)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        before = self.frame() if self.centralWidget is self._box else None
        super().resizeEvent(event)
        if before is not None and self._fitted:
            self.fit()
        elif before is not None:
            self._place(QPointF(before.left, before.top), before.size)

    def paintEvent(self, event: QPaintEvent) -> None:
        began = time.perf_counter()
        super().paintEvent(event)
        self.paint_seconds = time.perf_counter() - began

    def _fitting_size(self) -> float:
        (rows, columns), view = self.shown.grid.shape, self.viewport().rect()
        width, height = view.width() - RULER_LEFT - _MARGIN, view.height() - RULER_TOP - _MARGIN
        size: float = max(min(width / columns, height / rows, _LARGEST_FITTED), 0.05)
        return size // 1 if size >= 12 else size  # whole pixels make all cells alike

    def _place(self, origin: QPointF, size: float) -> None:
        """Put the map's corner here, as far as that leaves some of it in view."""
        (rows, columns), view = self.shown.grid.shape, self.viewport().rect()
        width, height = max(view.width(), 1), max(view.height(), 1)
        left = min(max(origin.x(), min(60, width / 2) - columns * size), max(width - 60, width / 2))
        top = min(max(origin.y(), min(60, height / 2) - rows * size), max(height - 60, height / 2))
        self._box.setRange(QRectF(-left / size, -top / size, width / size, height / size), padding=0)
        self._fitted = False
        self.redraw()

    def _restyle(self) -> None:
        self.setBackground(theme.current().card)

    @property
    def gliding(self) -> bool:
        return self._glide.state() == QVariantAnimation.State.Running

    @property
    def _progress(self) -> float:
        return float(self._glide.currentValue()) if self.gliding else 1.0

    def _draw_trail(self, painter: QPainter, frame: Frame, scene: Scene) -> None:
        actor.draw_trail(painter, frame, scene, self._progress)

    def _draw_agent(self, painter: QPainter, frame: Frame, scene: Scene) -> None:
        if scene.agent is not None:
            actor.draw_agent(painter, *actor.place_of_agent(frame, scene, self._progress))
