"""A figure is the window's own views, put on a white page under a title."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from tdsim.gui.views.grid.ground import RULER_LEFT, RULER_TOP
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.views.scene import Scene
from tdsim.gui.views.tables.heatmap import Heatmap
from tdsim.gui.views.world_view import WorldView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, holder, label, row
from tdsim.worlds.grid import Grid

WIDTH = 900
_CELL, _LARGEST_MAP, _MOST_ROWS, _MOST_COLUMNS = 74, 1500, 300, 40


def figure(title: str, *parts: QWidget | QLayout, size: tuple[int, int] | None = None) -> QWidget:
    """A second line of the title is in small print. Without a `size`, it is as large as its parts need."""
    first, _, note = title.partition("\n")
    small = f'<br><span style="font-size:11px; font-weight:normal">{escape(note[:300])}</span>' if note else ""
    heading = label(escape(first[:160]) + small, "title", wrap=True, rich=True)
    heading.setVisible(bool(title))
    layout = column(heading, *parts, spacing=6)
    layout.setContentsMargins(14, 10, 14, 10)
    for place in range(1, layout.count()):
        layout.setStretch(place, 1)
    page = holder(layout)
    theme.dress(page)
    page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    width = max(layout.minimumSize().width(), 440)
    wrapped = max(heading.heightForWidth(width - 28) - heading.minimumSizeHint().height(), 0)
    page.resize(*(size or (width, layout.minimumSize().height() + wrapped)))
    return page


def whole_world(scene: Scene, width: int = WIDTH) -> QWidget:
    """All of a world, at a size that can be read, with its colour scale."""
    world_view, world = WorldView(), scene.world
    world_view.show_scene(scene)
    if isinstance(world, Grid):
        rows, columns = world.shape
        roomy = _CELL if len(world.actions) <= 4 else 96
        cell = min(max((width - RULER_LEFT) // max(rows, columns), 14), roomy, _LARGEST_MAP // max(rows, columns))
        world_view.setMinimumSize(columns * cell + RULER_LEFT + 6, max(rows * cell + RULER_TOP + 6, 140))
    elif len(world_view.views) == 1 and isinstance(world_view.views[0], Heatmap):
        columns, rows = min(len(world.actions) + 1, _MOST_COLUMNS), min(world.size, _MOST_ROWS)
        world_view.setMinimumSize(200 + 70 * columns, 44 + 26 * rows)
    else:
        world_view.setMinimumSize(width, 520 if len(world_view.views) > 1 and len(world.actions) > 4 else 400)
    layout = column(world_view, spacing=2)
    if scene.overlay and scene.overlay.palette:
        bar = ColourBar()
        bar.show_overlay(scene.overlay)
        layout.addLayout(row(None, bar, None))
    return holder(layout)
