"""The grid while it is being drawn."""

from dataclasses import dataclass, replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent

from tdsim.gui.canvas.pointer import ARROW_KEYS, Canvas
from tdsim.gui.canvas.tile_art import look_of
from tdsim.gui.fields import commit_typing
from tdsim.gui.scene import Scene
from tdsim.worlds.editing import line, paint
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import FLOOR, WALL, Cell, Tile


@dataclass
class _Stroke:
    before: Grid
    tile: Tile
    last: Cell


class DesignCanvas(Canvas):
    """The left button paints and the right erases. A stroke is reported when it ends."""

    painted = Signal(object, str)  # the new grid, and what was done

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.brush = WALL
        self._stroke: _Stroke | None = None
        self.setObjectName("design_canvas")
        self.setAccessibleDescription("The arrow keys move between cells. Enter paints and Delete erases.")
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)

    def show_scene(self, scene: Scene) -> None:
        if self._stroke is None or scene.grid != self._stroke.before:
            self._stroke = None  # the world changed under it, by an undo for example
            super().show_scene(scene)

    def wants_hover(self, cell: Cell) -> bool:
        return super().wants_hover(cell) and self._stroke is None and self.shown.grid.tile_at(cell) not in (WALL, FLOOR)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        commit_typing()
        if self._stroke is not None:
            return
        tile = {Qt.MouseButton.LeftButton: self.brush, Qt.MouseButton.RightButton: FLOOR}.get(event.button())
        if tile and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._begin_stroke(tile, self.cell_under(event))
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._stroke is not None and self.cell_under(event) != self._stroke.last:
            self._extend_stroke(self.cell_under(event))
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if not event.buttons():
            self._end_stroke()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._end_stroke()
        super().focusOutEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key == Qt.Key.Key_Escape:
            stroke, self._stroke, self.pointed = self._stroke, None, None
            self.show_scene(replace(self.shown, world=stroke.before) if stroke else self.shown)
        elif key in ARROW_KEYS:
            if self.point_toward(ARROW_KEYS[key]) and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._dab(self.brush)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._dab(self.brush)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._dab(FLOOR)
        else:
            event.ignore()

    def _dab(self, tile: Tile) -> None:
        if self.pointed and self._stroke is None:
            self._begin_stroke(tile, self.pointed)
            self._end_stroke()

    def _begin_stroke(self, tile: Tile, cell: Cell) -> None:
        self._stroke = _Stroke(self.shown.grid, tile, cell)
        self._extend_stroke(cell)

    def _extend_stroke(self, cell: Cell) -> None:
        assert self._stroke is not None
        grid = paint(self.shown.grid, line(self._stroke.last, cell), self._stroke.tile)
        self._stroke.last = cell
        super().show_scene(replace(self.shown, world=grid))

    def _end_stroke(self) -> None:
        stroke, self._stroke = self._stroke, None
        if stroke is not None:
            what = "Erase" if stroke.tile == FLOOR else f"Paint {look_of(stroke.tile).name[:30].lower()}"
            self.painted.emit(self.shown.grid, what)
