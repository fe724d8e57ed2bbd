"""The card that holds the world, with the choice of what it shows."""

from html import escape

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSizePolicy

from tdsim.gui.views.gestures import Gestures
from tdsim.gui.views.grid.values import has_room_for_numbers
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.views.overlay import LAYERS, Overlay, overlay_for
from tdsim.gui.views.scene import Marks, Options, Scene
from tdsim.gui.views.world_view import WorldView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import Card, IconButton, Segmented, by_keyboard, column, describe, holder, label, row
from tdsim.lab.output.route import greedy_route
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.solutions.policies import aims_at_optimum
from tdsim.worlds.world import World

_TOGGLES = {
    "arrows": "The greedy actions. All that tie are drawn.",
    "numbers": "The values, when cells are large enough.",
    "trail": "The agent's last few steps.",
    "path": "Where the arrows lead from the start, if nothing slips.",
}


class WorldCard(Card):
    changed = Signal()  # the layer or a toggle

    def __init__(self, gestures: Gestures | None = None) -> None:
        super().__init__()
        self.world_view = WorldView(gestures)
        self.layers = Segmented(LAYERS, tight=True)
        self.layers.chosen.connect(self.changed)
        self.toggles = {name: QCheckBox(name.capitalize()) for name in _TOGGLES}
        for name, toggle in self.toggles.items():
            describe(toggle, toggle.text(), _TOGGLES[name])
            by_keyboard(toggle)
            toggle.setChecked(name != "path")
            toggle.toggled.connect(self.changed)
        self._fit = IconButton("fit-to-screen-outline", "Fit", "Show the whole map.", self.fit)
        self.problem = label(look="problem", wrap=True)
        self.problem.hide()
        self._bar, self.note = ColourBar(), label(look="muted")
        self.note.setFont(theme.font(11))
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.top_row = holder(row(self.layers, None, *self.toggles.values(), self._fit))
        bottom = row(self.note, self._bar)
        bottom.setStretch(0, 1)
        layout = column(self.top_row, self.problem, self.world_view, bottom, spacing=4)
        layout.setStretch(2, 1)
        layout.setContentsMargins(12, 10, 12, 6)
        self.setLayout(layout)

    def fit(self) -> None:
        if canvas := self.world_view.canvas:
            canvas.fit()

    def show_run(
        self, world: World, snapshot: Snapshot | None, analysis: Analysis, marks: Marks, agent: bool = True
    ) -> None:
        """`world` is shown bare if there is no snapshot."""
        options = Options(*(self.toggles[name].isChecked() for name in ("arrows", "numbers", "trail")))
        if snapshot is None:
            self.world_view.show_scene(Scene(world))
            return
        self._offer_layers(snapshot)
        overlay = overlay_for(self.layers.choice, snapshot, analysis)
        if overlay and overlay.ranked is not None and self.toggles["path"].isChecked() and self.world_view.canvas:
            marks = marks._replace(route=tuple(greedy_route(snapshot.mdp, overlay.ranked, overlay.tolerance)))
        self.world_view.show_scene(
            Scene(snapshot.experiment.world, overlay, snapshot if agent else None, options, marks)
        )
        for part in (self._fit, self.toggles["path"]):
            part.setVisible(self.world_view.canvas is not None)
        self._bar.setVisible(bool(overlay and overlay.palette))
        if overlay and overlay.palette:
            self._bar.show_overlay(overlay)
        self.note.setText(self._note_on(overlay, snapshot, analysis))
        self.note.setToolTip(f"<p>{escape(self.note.text())}</p>")

    def show_problem(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _offer_layers(self, snapshot: Snapshot) -> None:
        experiment = snapshot.experiment
        offered = {
            "Visits": experiment.abilities.acts,
            "Q*": not aims_at_optimum(experiment),
            "Policy": snapshot.policy is not None,
        }
        for name, shown in offered.items():
            self.layers.buttons[name].setVisible(shown)
        if not offered.get(self.layers.choice, True):
            self.layers.choose("Exact" if self.layers.choice == "Q*" else "Q")

    def _note_on(self, overlay: Overlay | None, snapshot: Snapshot, analysis: Analysis) -> str:
        layer, canvas, answers = self.layers.choice, self.world_view.canvas, analysis.solutions_for(snapshot)
        if overlay is None:
            return analysis.failure or "Working out the exact answer…"
        if layer == "Policy":
            return (
                "Click a side of a cell or drag to draw arrows. The right button rubs out."
                if canvas
                else "Click an action to take it, or a state to leave it to chance."
            )
        if answers and layer in ("Exact", "Q*", "Error") and (problems := answers[layer == "Q*"].problems):
            return problems[0]
        if overlay.wrong is not None and overlay.wrong.any():
            return "Ringed arrows are not optimal." if canvas else "✕ marks a greedy action that is not optimal."
        if canvas and self.toggles["numbers"].isChecked() and not has_room_for_numbers(canvas.frame(), canvas.shown):
            return "Zoom in to see the numbers."
        if layer == "Q" and snapshot.learns_v:
            return "V is learned. This Q looks one step ahead."
        return "The colours ignore outliers." if overlay.scale.clips_low or overlay.scale.clips_high else ""
