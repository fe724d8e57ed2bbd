"""What to paint with: the usual tiles, and any others that the world defines."""

from dataclasses import replace

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QButtonGroup, QPushButton

from tdsim.engine.agent import LARGEST
from tdsim.gui import theme
from tdsim.gui.actions import action
from tdsim.gui.canvas.hover import effects
from tdsim.gui.canvas.tile_art import look_of, swatch
from tdsim.gui.document import Document
from tdsim.gui.fields import NumberBox, number_box
from tdsim.gui.widgets import Card, by_keyboard, column, describe, heading, label, row, rule, scrolling
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import FLOOR, GOAL, START, WALL, Tile

# The name, the tile with its first reward, and what it is for.
_USUAL = {
    "Wall": (WALL, "Blocks the way."),
    "Start": (START, "Episodes begin here. Several starts are equally likely."),
    "Goal": (GOAL, "Entering it pays its reward and ends the episode."),
    "Pit": (Tile("P", reward=-100, terminal=True, name="Pit"), "A bad way for the episode to end."),
    "Reward": (
        Tile("R", reward=-5),
        "Pays its reward, in place of the step reward, each time that it is entered.",
    ),
    "Erase": (FLOOR, "Back to plain floor. The right button does this too."),
}
_MOST_OWN = 24
_HELP = """Drag to paint, and with the right button to erase. Scroll to zoom; drag with Ctrl to pan.

From the keyboard: the arrows move, Enter paints, Delete erases."""


class BrushPanel(Card):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._group = QButtonGroup(self)
        self.buttons: dict[str, QPushButton] = {}
        self._rewards: dict[str, NumberBox] = {}
        self._own: dict[QPushButton, Tile] = {}
        self._own_heading, self._own_layout = heading("This world's tiles"), column(spacing=3)
        usual = column(spacing=3)
        for key, (name, (tile, tip)) in enumerate(_USUAL.items(), 1):
            self.buttons[name] = button = self._button(name, f"{tip} ({key})")
            self.addAction(action(self, f"brush_{name.lower()}", f"{name} brush", button.click, str(key)))
            line = row(button)
            if tile.reward is not None:
                box = number_box(-LARGEST, LARGEST)
                assert isinstance(box, NumberBox)
                box.setObjectName(f"{name.lower()}_reward")
                box.setValue(tile.reward)
                describe(box, f"{name} reward", "What the cells that you paint next will pay.")
                box.valueChanged.connect(button.click)
                self._rewards[name] = box
                line.addWidget(box)
            usual.addLayout(line)
        top = row(heading("Paint"), None, heading("pays"))
        parts = (
            top,
            usual,
            self._own_heading,
            self._own_layout,
            rule(),
            label(_HELP, "muted", wrap=True),
            None,
        )
        self.setLayout(column(scrolling(column(*parts, spacing=10))))
        self._group.buttonClicked.connect(self.changed)
        document.opened.connect(self._start_over)
        document.changed.connect(self._list_own)
        theme.signals.changed.connect(self._restyle)
        self._start_over()

    @property
    def brush(self) -> Tile:
        button = self._group.checkedButton()
        assert isinstance(button, QPushButton)
        if button in self._own:
            return self._own[button]
        name = button.text().strip()
        tile = _USUAL[name][0]
        if name in self._rewards:
            tile = replace(tile, reward=self._rewards[name].value())
        if name == "Goal" and tile != self._grid.legend[GOAL.symbol]:
            tile = replace(tile, name=name)  # under another symbol, only its name says that it is no pit
        return tile

    @property
    def _grid(self) -> Grid:
        world = self._document.experiment.world
        return world if isinstance(world, Grid) else Grid(("S",))

    def _button(self, name: str, tip: str) -> QPushButton:
        button = QPushButton(" " + name.replace("&", "&&"))
        button.setCheckable(True)
        button.setProperty("look", "brush")
        button.setIconSize(QSize(24, 24))
        describe(button, name, tip)
        by_keyboard(button)
        self._group.addButton(button)
        return button

    def _start_over(self) -> None:
        self._rewards["Goal"].setValue(self._grid.legend[GOAL.symbol].reward or 0)
        self._list_own()
        self._restyle()
        self.buttons["Wall"].click()

    def _list_own(self) -> None:
        tiles = [tile for tile in self._grid.tiles if tile.symbol != GOAL.symbol][:_MOST_OWN]
        self._own_heading.setVisible(bool(tiles))
        if tiles == list(self._own.values()):
            return
        if self._group.checkedButton() in self._own:
            self.buttons["Wall"].click()
        for button in self._own:
            self._group.removeButton(button)
            button.hide()
            button.deleteLater()
        self._own = {}
        for tile in tiles:
            look = look_of(tile)
            button = self._button(f"{look.name[:16]}  {look.amount}", " ".join(effects(tile)) or "Plain floor.")
            self._own[button] = tile
            self._own_layout.addWidget(button)
        self._restyle()

    def _restyle(self) -> None:
        usual = {self.buttons[name]: tile for name, (tile, _) in _USUAL.items()}
        for button, tile in (usual | self._own).items():
            button.setIcon(swatch(tile))
