"""Shows a scene in whichever views suit its world."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from tdsim.gui.views.gestures import Gestures
from tdsim.gui.views.grid.pointer import Canvas
from tdsim.gui.views.grid.run_canvas import RunCanvas
from tdsim.gui.views.scene import Scene
from tdsim.gui.views.tables.bandit import MOST_ARMS, BanditView
from tdsim.gui.views.tables.graph import MOST_STATES, Graph
from tdsim.gui.views.tables.heatmap import Heatmap
from tdsim.gui.views.tables.painted import PaintedView
from tdsim.worlds.grid import Grid

View = Canvas | Heatmap | PaintedView


class WorldView(QWidget):
    """Without `gestures` it is only for looking at, and without `graph` a table world has only its heatmap."""

    def __init__(self, gestures: Gestures | None = None, graph: bool = True) -> None:
        super().__init__()
        self.views: list[View] = []
        self.shown: Scene | None = None
        self._gestures, self._graph = gestures, graph
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._layout.setContentsMargins(0, 0, 0, 0)

    @property
    def canvas(self) -> Canvas | None:
        return next((view for view in self.views if isinstance(view, Canvas)), None)

    def show_scene(self, scene: Scene) -> None:
        self.shown, kinds = scene, self._kinds_for(scene)
        if kinds != [type(view) for view in self.views]:
            focused = any(view.hasFocus() for view in self.views)
            for view in self.views:
                view.hide()
                view.deleteLater()
            gestures = self._gestures or Gestures(self)
            self.views = [Canvas(scene) if kind is Canvas else kind(scene, gestures) for kind in kinds]  # type: ignore[call-arg]
            for view in self.views:
                self._layout.addWidget(view, 1)
            self.setFocusProxy(self.views[0])
            if focused:
                self.setFocus()
        wide = len(scene.world.actions) > 4
        self._layout.setDirection(QBoxLayout.Direction.BottomToTop if wide else QBoxLayout.Direction.LeftToRight)
        for view in self.views:
            view.show_scene(scene)

    def _kinds_for(self, scene: Scene) -> list[type[View]]:
        world = scene.world
        if isinstance(world, Grid):
            return [RunCanvas if self._gestures else Canvas]
        if world.is_bandit and len(world.actions) <= MOST_ARMS and scene.overlay is not None:
            return [BanditView]
        return [Heatmap, Graph] if self._graph and 1 < world.size <= MOST_STATES else [Heatmap]
