"""The card that holds the canvas, with the choice of what it shows."""

from PySide6.QtWidgets import QCheckBox, QSizePolicy, QToolButton

from tdsim.gui import theme
from tdsim.gui.canvas.legend import ColourBar
from tdsim.gui.canvas.pointer import Canvas
from tdsim.gui.canvas.scene import Options, Scene
from tdsim.gui.widgets import Card, Segmented, by_keyboard, column, describe, holder, label, row
from tdsim.lab.snapshot import Snapshot
from tdsim.worlds.grid import Grid

_LAYERS = {
    "Q": "The value of each action, as a wedge.",
    "V": "The value of each cell: that of its best action.",
}
_TOGGLES = {
    "arrows": "The greedy actions. All that tie are drawn.",
    "numbers": "The values, when cells are large enough.",
    "trail": "The agent's last few steps.",
}


class Stage(Card):
    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self.canvas = Canvas(Scene(grid))
        self.layers = Segmented(_LAYERS)
        self.layers.chosen.connect(self._options_changed)
        self.toggles = {name: QCheckBox(name.capitalize()) for name in _TOGGLES}
        for name, toggle in self.toggles.items():
            describe(toggle, toggle.text(), _TOGGLES[name])
            by_keyboard(toggle)
            toggle.setChecked(True)
            toggle.toggled.connect(self._options_changed)
        self._fit = QToolButton()
        self._fit.setProperty("look", "flat")
        describe(self._fit, "Fit", "Show the whole map.")
        by_keyboard(self._fit)
        self._fit.clicked.connect(self.canvas.fit)
        self.problem = label(look="problem", wrap=True)
        self.problem.hide()
        self._bar, self._note = ColourBar(), label(look="muted")
        self._note.setFont(theme.font(11))
        self._note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

        self._controls = holder(row(self.layers, None, *self.toggles.values(), spacing=12))
        self._designing = label("Editing the world starts its learning afresh.", "muted")
        self.top_row = holder(row(self._controls, self._designing, self._fit))
        bottom = row(self._note, self._bar)
        bottom.setStretch(0, 1)
        layout = column(self.top_row, self.problem, self.canvas, bottom, spacing=6)
        layout.setStretch(2, 1)
        layout.setContentsMargins(12, 12, 12, 8)
        self.setLayout(layout)
        self.set_designing(False)
        theme.signals.changed.connect(self._restyle)
        self._restyle()

    def set_designing(self, designing: bool) -> None:
        self._designing.setVisible(designing)
        for widget in (self._controls, self._bar, self._note):
            widget.setVisible(not designing)

    def show_run(self, grid: Grid, snapshot: Snapshot | None, explain: bool = True) -> None:
        options = Options(self.layers.choice, **{name: box.isChecked() for name, box in self.toggles.items()})
        scene = Scene(grid, snapshot, options, explain)
        self.canvas.show_scene(scene)
        if snapshot is not None:
            self._bar.show_scale(options.layer, scene.scale)
            clipped = scene.scale.clips_low or scene.scale.clips_high
            self._note.setText("The colours ignore outliers." if clipped else "")

    def show_problem(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _options_changed(self) -> None:
        scene = self.canvas.shown
        self.show_run(scene.grid, scene.snapshot, scene.explain)

    def _restyle(self) -> None:
        self._fit.setIcon(theme.icon("fit-to-screen-outline", theme.current().muted))
