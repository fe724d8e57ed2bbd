"""The figures of a run."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QGridLayout, QWidget

from tdsim.gui.export.figure import FEW_LAYERS, WIDTH, colour_bar, every_layer, figure, prefer_size, whole_world
from tdsim.gui.views.charts.run_plot import RunPlot
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, holder, label, row
from tdsim.lab.output.captions import caption
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.run.interventions import Changed, Edited
from tdsim.lab.wording import counted
from tdsim.worlds.grid import Grid

_PLOT_HEIGHT = 250


def title_of(snapshot: Snapshot, name: str, others: Sequence[Snapshot] = ()) -> str:
    """With `others`, which are the learners beside it, it says only what they all share."""
    method = snapshot.experiment.method
    if not snapshot.steps:
        when = f"before the first {'step' if method.abilities.acts else 'sweep'}"
    elif not method.abilities.acts:
        when = f"after {counted(snapshot.steps, 'sweep')}"
    else:
        counts = (
            (snapshot.episodes, "episode"),
            (snapshot.episode_steps if snapshot.episodes else snapshot.steps, "step"),
        )
        when = "after " + " and ".join(counted(count, noun) for count, noun in counts if count)
    who = counted(len(others) + 1, "learner") if others else method.title
    name = " ".join(name.split())[:80]
    first = f"{name}, {when}" if name.startswith(who) else ": ".join(filter(None, [name, f"{who} {when}"]))
    settings = caption([each.experiment for each in (snapshot, *others)])
    settings = settings if others else settings.partition(", ")[2]
    changes = [change for each in (snapshot, *others) for change in each.interventions if change.steps < each.steps]
    made = [snapshot.experiment.changes[each.place] for each in snapshot.made if each.steps < snapshot.steps]
    if any(isinstance(change, Changed | Edited) for change in changes) or any(
        each.world or each.settings for each in made
    ):
        settings += ". The settings or the world were changed during the run."
    return f"{first}\n{settings}"


def world_figure(title: str, scene: Scene) -> QWidget:
    return figure(title, whole_world(replace(scene, marks=scene.marks._replace(route_colour=""))))


def layers_figure(title: str, scene: Scene) -> QWidget:
    return figure(title, every_layer(replace(scene, marks=scene.marks._replace(route_colour=""))))


def worlds_figure(title: str, scenes: Sequence[tuple[str, Scene]]) -> QWidget:
    """Each learner's world under its label. They have one colour scale."""
    world, layout = scenes[0][1].world, QGridLayout()
    is_wide = isinstance(world, Grid) and world.shape[1] > 2 * world.shape[0]
    columns = {2: 1 if is_wide else 2, 3: 2 if is_wide else 3}.get(len(scenes), 2)
    for place, (name, scene) in enumerate(scenes):
        heading, colour = label(f"● {name}", look="title", wrap=True), theme.series(place)
        heading.setStyleSheet(f"color: {colour}")
        row_of, column_of = divmod(place, columns)
        scene = replace(scene, marks=scene.marks._replace(route_colour=colour))
        layout.addWidget(heading, 2 * row_of, column_of)
        layout.addWidget(whole_world(scene, WIDTH * 4 // (3 + columns), with_scale=False), 2 * row_of + 1, column_of)
        layout.setRowStretch(2 * row_of + 1, 1)
        layout.setColumnStretch(column_of, 1)
    return figure(title, holder(column(layout)), colour_bar(scenes[0][1]))


def plot_figure(title: str, plot: RunPlot, snapshot: Snapshot, analysis: Analysis) -> QWidget:
    return figure(title, plot.for_paper(snapshot, analysis), size=(680, 400))


def whole_figure(title: str, scene: Scene, plots: Sequence[RunPlot], snapshot: Snapshot, analysis: Analysis) -> QWidget:
    copies = [plot.for_paper(snapshot, analysis) for plot in plots]
    for copy in copies:
        prefer_size(copy, WIDTH // len(copies), theme.scaled(_PLOT_HEIGHT))
    return figure(title, every_layer(scene, most=FEW_LAYERS), row(*copies))
