"""The figures of a run."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QWidget

from tdsim.gui.export.figure import WIDTH, figure, prefer_size, whole_world
from tdsim.gui.views.charts.run_plot import RunPlot
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, label, row
from tdsim.lab.output.captions import caption
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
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
    first = ": ".join(filter(None, [" ".join(name.split())[:80], f"{who} {when}"]))
    settings = caption([each.experiment for each in (snapshot, *others)])
    return f"{first}\n{settings if others else settings.partition(', ')[2]}"


def world_figure(title: str, scene: Scene) -> QWidget:
    return figure(title, whole_world(scene))


def worlds_figure(title: str, scenes: Sequence[tuple[str, Scene]]) -> QWidget:
    """Each learner's world under its label. They have one colour scale."""
    world, layout = scenes[0][1].world, QGridLayout()
    is_wide = isinstance(world, Grid) and world.shape[1] > 2 * world.shape[0]
    columns = 1 if is_wide and len(scenes) < 4 else 3 if len(scenes) == 3 else 2
    for place, (name, scene) in enumerate(scenes):
        heading = label(f"● {name}", look="title")
        heading.setStyleSheet(f"color: {theme.series(place)}")
        picture = whole_world(scene, WIDTH * 4 // (3 + columns), with_scale=place == len(scenes) - 1)
        layout.addLayout(column(heading, picture, None, spacing=2), *divmod(place, columns))
    return figure(title, layout)


def plot_figure(title: str, plot: RunPlot, snapshot: Snapshot, analysis: Analysis) -> QWidget:
    return figure(title, plot.for_paper(snapshot, analysis), size=(680, 400))


def whole_figure(title: str, scene: Scene, plots: Sequence[RunPlot], snapshot: Snapshot, analysis: Analysis) -> QWidget:
    copies = [plot.for_paper(snapshot, analysis) for plot in plots]
    for copy in copies:
        prefer_size(copy, WIDTH // len(copies), theme.scaled(_PLOT_HEIGHT))
    return figure(title, whole_world(scene), row(*copies))
