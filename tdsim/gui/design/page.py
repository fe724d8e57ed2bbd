"""Lays out the Design mode."""

from tdsim.gui.canvas.view import GridView
from tdsim.gui.design.brushes import BrushPanel
from tdsim.gui.design.canvas import DesignCanvas
from tdsim.gui.design.rules import RulesPanel
from tdsim.gui.document import Document
from tdsim.gui.link import RunLink
from tdsim.gui.page import LEFT, RIGHT, Page
from tdsim.gui.scene import Scene
from tdsim.gui.widgets import GAP, Card, column, label, row
from tdsim.worlds.grid import Grid


class DesignPage(Page):
    def __init__(self, document: Document, link: RunLink) -> None:
        super().__init__()
        self._document, self._link = document, link
        self.brushes, self.rules = BrushPanel(document), RulesPanel(document)
        self.brushes.setFixedWidth(LEFT)
        self.rules.setFixedWidth(RIGHT)
        self.canvas = DesignCanvas(Scene(Grid(("S",))))
        self.problem, self._hint = label(look="problem", wrap=True), label(look="muted")
        middle = Card()
        layout = column(self._hint, self.problem, self.canvas)
        layout.setContentsMargins(12, 12, 12, 8)
        middle.setLayout(layout)
        self.setLayout(row(self.brushes, middle, self.rules, spacing=GAP))
        self.brushes.changed.connect(self._refresh)
        self.canvas.painted.connect(document.edit_world)
        document.changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    @property
    def grid_view(self) -> GridView:
        return self.canvas

    def enter(self) -> None:
        self._refresh()
        self.canvas.setFocus()

    def _refresh(self) -> None:
        world = self._document.experiment.world
        for part in (self.brushes, self.rules, self.canvas):
            part.setVisible(isinstance(world, Grid))
        if isinstance(world, Grid):
            self.canvas.brush = self.brushes.brush
            self.canvas.show_scene(Scene(world))
        restarts = self._link.would_restart
        self._hint.setText(
            "With another size or other moves, learning starts afresh."
            if restarts
            else "The agent keeps what it has learned."
        )
        self.problem.setText(str(next(world.problems(), "")))
        self.problem.setVisible(bool(self.problem.text()))
