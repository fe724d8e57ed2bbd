"""The base of the graph and the bandit view: tooltips, clicks, and the keys that drive the agent."""

from html import escape

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from tdsim.gui.views.gestures import Gestures, is_drawing
from tdsim.gui.views.grid.hover import numbers_of
from tdsim.gui.views.scene import Scene


def tooltip(scene: Scene, state: int) -> str:
    return f"<b>{escape(scene.world.name_of(state)[:80])}</b>{numbers_of(scene, state)}"


class PaintedView(QWidget):
    def __init__(self, scene: Scene, gestures: Gestures) -> None:
        super().__init__()
        self.shown, self._gestures = scene, gestures
        self._grabbed: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(100, 60)

    def show_scene(self, scene: Scene) -> None:
        self.shown = scene
        self.update()

    def entry_at(self, point: QPointF) -> tuple[int, int | None] | None:
        raise NotImplementedError

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.shown.overlay and (entry := self.entry_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tooltip(self.shown, entry[0]), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        entry = self.entry_at(event.position()) if event.button() == Qt.MouseButton.LeftButton else None
        self._grabbed = entry[0] if entry else None

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        entry, grabbed, self._grabbed = self.entry_at(event.position()), self._grabbed, None
        if entry is None or grabbed is None:
            return
        if grabbed == self.shown.agent != entry[0]:
            self._gestures.moved.emit(entry[0])
        elif is_drawing(self.shown) and entry[1] is not None:
            self._gestures.drawn.emit(dict([entry]))
        else:
            self._gestures.picked.emit(entry[0])

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if entry := self.entry_at(QPointF(event.pos())):
            self._gestures.menu_wanted.emit(*entry, event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._gestures.drive_by_key(event, self.shown))
