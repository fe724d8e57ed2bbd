"""What the mouse and the keys do on the canvas: point, paint, zoom and pan."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QWheelEvent

from tdsim.gui import theme
from tdsim.gui.canvas.hover import HoverCard
from tdsim.gui.canvas.scene import Frame, Scene
from tdsim.gui.canvas.tile_art import look_of
from tdsim.gui.canvas.view import GridView
from tdsim.gui.fields import commit_typing
from tdsim.worlds.editing import line, paint
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import FLOOR, Cell, Tile

_ARROWS = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
}


@dataclass
class _Stroke:
    before: Grid
    tile: Tile
    last: Cell


class Canvas(GridView):
    """With a `brush`, the left button paints and the right erases. A stroke is reported when it ends."""

    painted = Signal(object, str)  # the new grid, and what was done

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.brush: Tile | None = None
        self._pointed: Cell | None = None
        self._stroke: _Stroke | None = None
        self._panning_from: QPointF | None = None
        self.hover = HoverCard(self)
        self.setObjectName("canvas")
        self.setAccessibleName("Grid")
        self.setAccessibleDescription("The arrow keys move between cells. In Design, Enter paints and Delete erases.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.add_layer(self._draw_pointed)

    def set_brush(self, brush: Tile | None) -> None:
        self.brush = brush
        self.viewport().setCursor(Qt.CursorShape.CrossCursor if brush else Qt.CursorShape.ArrowCursor)

    def show_scene(self, scene: Scene) -> None:
        if self._stroke is not None:
            if self.brush and scene.grid == self._stroke.before:
                return
            self._stroke = None  # the world changed under it, by an undo for example
        super().show_scene(scene)
        self._point_at(self._pointed)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        commit_typing()
        if self._stroke is not None:
            return
        tile = {Qt.MouseButton.LeftButton: self.brush, Qt.MouseButton.RightButton: FLOOR}.get(event.button())
        if self.brush and tile and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._begin_stroke(tile, self.frame().cell_at(event.position()))
        else:
            self._panning_from = event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.brush:
            self.mousePressEvent(event)
        else:
            self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is not None:
            self.pan(event.position() - self._panning_from)
            self._panning_from = event.position()
        cell = self.frame().cell_at(event.position())
        if self._stroke is not None and cell != self._stroke.last:
            self._extend_stroke(cell)
        if cell != self._pointed or self._panning_from is not None:
            self._point_at(cell)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not event.buttons():
            self._panning_from = None
            self._end_stroke()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.0018 ** event.angleDelta().y(), event.position())
        self._point_at(self.frame().cell_at(event.position()))

    def leaveEvent(self, _: QEvent) -> None:
        self._point_at(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._point_at((0, 0))

    def focusOutEvent(self, _: QFocusEvent) -> None:
        self._end_stroke()
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            stroke, self._stroke = self._stroke, None
            self._pointed = None
            self.show_scene(replace(self.shown, grid=stroke.before) if stroke else self.shown)
        elif key in _ARROWS:
            begin = self._pointed
            cell = (begin[0] + _ARROWS[key][0], begin[1] + _ARROWS[key][1]) if begin else (0, 0)
            if self.shown.grid.contains(cell):
                self._bring_into_view(cell)
                self._point_at(cell)
                if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                    self._dab(self.brush)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._dab(self.brush)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._dab(FLOOR)
        else:
            event.ignore()

    def _dab(self, tile: Tile | None) -> None:
        if self.brush and tile and self._pointed and self._stroke is None:
            self._begin_stroke(tile, self._pointed)
            self._end_stroke()

    def _begin_stroke(self, tile: Tile, cell: Cell) -> None:
        self._stroke = _Stroke(self.shown.grid, tile, cell)
        self._extend_stroke(cell)
        self.hover.hide()

    def _extend_stroke(self, cell: Cell) -> None:
        assert self._stroke is not None
        grid = paint(self.shown.grid, line(self._stroke.last, cell), self._stroke.tile)
        self._stroke.last = cell
        super().show_scene(replace(self.shown, grid=grid))

    def _end_stroke(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke is not None:
            what = "Erase" if stroke.tile == FLOOR else f"Paint {look_of(stroke.tile).name[:30].lower()}"
            self.painted.emit(self.shown.grid, what)

    def _bring_into_view(self, cell: Cell) -> None:
        frame = self.frame()
        if not frame.view.contains(frame.rect(cell)):
            self.pan(frame.view.center() - frame.centre(cell))

    def _point_at(self, cell: Cell | None) -> None:
        self._pointed = cell if cell and self.shown.grid.contains(cell) else None
        busy = self._stroke is not None or self._panning_from is not None
        if self._pointed is None or busy or (self.brush and self._is_plain(self._pointed)):
            self.hover.hide()
        else:
            self.hover.show_cell(self.shown, self._pointed, self.frame().rect(self._pointed))
        self.redraw()

    def _is_plain(self, cell: Cell) -> bool:
        tile = self.shown.grid.tile_at(cell)
        return tile.wall or tile == FLOOR

    def _draw_pointed(self, painter: QPainter, frame: Frame, _: Scene) -> None:
        if self._pointed is not None:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.current().accent if self.brush else theme.current().text), 2))
            painter.drawRoundedRect(frame.rect(self._pointed), 2, 2)
