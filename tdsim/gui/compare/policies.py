"""Pictures of the world side by side, and among them the policy that most runs of each arm ended with."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from tdsim.exact.greedy import best_values
from tdsim.gui.compare.digest import Digest
from tdsim.gui.views.layer_choice import LayerChoice
from tdsim.gui.views.layered import LayeredView
from tdsim.gui.views.layouts import state_layout
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.views.overlay import Overlay
from tdsim.gui.views.scale import Scale
from tdsim.gui.views.scene import Marks, Options, Scene
from tdsim.gui.views.world_view import WorldView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import clear, column, holder, label, row
from tdsim.lab.output.route import greedy_route
from tdsim.worlds.grid import Grid
from tdsim.worlds.world import mdp_of

if TYPE_CHECKING:
    from tdsim.lab.comparing.arm import Arm

_AGREEMENT = Scale(0, 1)
_WIDEST_ROW = 1300  # pixels, on paper
_LEAST_SCALE = 0.74  # of a picture in the window, against its size on paper


class Exhibit(NamedTuple):
    name: str
    arm: int
    scene: Callable[[], Scene]


class WorldPictures(QWidget):
    """As many as `most` at a time: those around the chosen arm's. With the `choice` of another, it has no picker."""

    def __init__(self, most: int = 6, choice: LayerChoice | None = None) -> None:
        super().__init__()
        self._most, self._has_picker, self._layer_name = most, choice is None, label()
        self.world_views: list[WorldView] = []
        self._cells: list[QWidget] = []
        self._names: list[str] = []
        self._across = 0
        self._grid, self._note, self.bar = QGridLayout(), label(look="muted"), ColourBar()
        self._grid.setSpacing(4)
        self.choice = choice or LayerChoice(self)
        self._digest: tuple[Digest, int] | None = None
        self.choice.changed.connect(self._show_again)
        self.layered = LayeredView(holder(self._grid), self.choice)
        notes = row(None, self._layer_name, self._note, None)
        layout = column(self.layered, notes, row(None, self.bar, None), spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def exhibits(self, digest: Digest) -> list[Exhibit]:
        raise NotImplementedError

    def with_scale(self, scenes: list[Scene]) -> list[Scene]:
        """Give the scenes one colour scale, and show that on the bar."""
        raise NotImplementedError

    def show_digest(self, digest: Digest, chosen: int = -1) -> None:
        self._digest, every = (digest, chosen), self.exhibits(digest)
        place = next((place for place, each in enumerate(every) if each.arm == chosen), 0)
        first = place // self._most * self._most
        exhibits = every[first : first + self._most]
        if (names := [each.name for each in exhibits]) != self._names:
            self._make_cells(names)
        self._note.setText(f"{first + 1} to {first + len(names)} of {len(every)}. Select a learner to see others.")
        self._note.setVisible(len(names) < len(every))
        for world_view, scene in zip(
            self.world_views, self.with_scale([each.scene() for each in exhibits]), strict=True
        ):
            world_view.show_scene(self.choice.applied(scene))
            for view in (*world_view.views, *world_view.canvases):
                view.setMinimumSize(60, 30)
        if exhibits and (shown := self.world_views[place - first].shown):
            if self._has_picker:
                self.layered.show_scene(shown, len(names))
            elif shown.hides_layers and shown.layout:
                self._layer_name.setText(shown.layout.layer_name(shown.layer)[:200])
        self._layer_name.setVisible(bool(self._layer_name.text()))
        self._arrange(self.size())

    def forget(self) -> None:
        self._digest = None
        self._make_cells([])

    def roomy_size(self, beside: int) -> QSize:
        """The size at which the pictures are easy to read, in a row of this many panels."""
        each, count = self._picture_size(), max(len(self._cells), 1)
        down = math.ceil(count / max(theme.scaled(_WIDEST_ROW) // beside // each.width(), 1))
        return QSize(math.ceil(count / down) * each.width(), down * each.height() + theme.scaled(30))

    def least_height(self, width: int) -> int:
        """That at which the pictures can still be read, in as many rows as this width needs."""
        each, count = self._picture_size(), max(len(self._cells), 1)
        across = min(max(int(width / (_LEAST_SCALE * each.width())), 1), count)
        scale = min(width / across / each.width(), 1 if count > 2 else _LEAST_SCALE)
        return round(math.ceil(count / across) * each.height() * scale) + theme.scaled(50)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(event.size())

    def _picture_size(self) -> QSize:
        scene = self.world_views[0].shown if self.world_views else None
        if scene is None or not (isinstance(scene.world, Grid) or scene.layout):
            return QSize(theme.scaled(560), theme.scaled(400))
        (rows, columns), few = scene.shape, len(self._cells) <= 2
        if isinstance(scene.world, Grid):
            cell = min(68 if few else 46, (620 if few else 360) / max(rows, columns))
            width, height = columns * cell + 30, rows * cell + 46
        else:
            beside = 1 if scene.hides_layers or scene.layout is None else len(scene.layout.layers)
            cell = min(36, (540 if few else 360) / max(rows, columns))
            width, height = beside * (columns * cell + 60), rows * cell + 96
        return QSize(theme.scaled(max(width, 170)), theme.scaled(height))

    def _arrange(self, room: QSize) -> None:
        """In the number of columns that gives the largest pictures."""
        each, count = self._picture_size(), len(self._cells)

        def scale(across: int) -> float:
            return min(room.width() / across / each.width(), room.height() / math.ceil(count / across) / each.height())

        if count and (across := max(range(1, count + 1), key=scale)) != self._across:
            self._across = across
            for place, cell in enumerate(self._cells):
                self._grid.removeWidget(cell)
                self._grid.addWidget(cell, *divmod(place, across))
            for at in range(max(self._grid.rowCount(), self._grid.columnCount())):
                self._grid.setColumnStretch(at, int(at < across))
                self._grid.setRowStretch(at, int(at * across < count))

    def _show_again(self) -> None:
        if self._digest and self._has_picker:
            self.show_digest(*self._digest)

    def _make_cells(self, names: list[str]) -> None:
        clear(self._grid)
        self._names, self._cells, self._across = names, [], 0
        self.world_views = [WorldView(graph=False) for _ in names]
        for text, world_view in zip(names, self.world_views, strict=True):
            name = label(text[:80])
            name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            name.setAlignment(Qt.AlignmentFlag.AlignCenter)
            self._cells.append(holder(column(name, world_view, spacing=0)))
            self._cells[-1].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)


class Policies(WorldPictures):
    def exhibits(self, digest: Digest) -> list[Exhibit]:
        return [Exhibit(arm.label, place, partial(_policy_of, arm)) for place, arm in digest.arms]

    def with_scale(self, scenes: list[Scene]) -> list[Scene]:
        self.bar.show_scale("Runs that agree", _AGREEMENT)
        return scenes


def _policy_of(arm: "Arm") -> Scene:
    world, mdp = arm.last_world, mdp_of(arm.last_world)
    share, on_axes = np.where(mdp.available, arm.greedy_share, np.nan), state_layout(world) is not None
    known, q = (mdp.choices > 0) & arm.finished.any(), None if on_axes else share
    overlay = Overlay("Share", best_values(share), known, q, mdp.available, share, given_scale=_AGREEMENT)
    marks = Marks(route=tuple(greedy_route(mdp, share, 0)) if isinstance(world, Grid) else ())
    return Scene(world, overlay, options=Options(numbers=not on_axes), marks=marks)
