"""The figures of a run."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tdsim.gui.export.figure import WIDTH, figure, prefer_size, whole_world
from tdsim.gui.views.charts.run_plot import RunPlot
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import row
from tdsim.lab.output.captions import caption
from tdsim.lab.playback.live_analysis import Analysis
from tdsim.lab.playback.snapshot import Snapshot
from tdsim.lab.wording import counted

_PLOT_HEIGHT = 250


def title_of(snapshot: Snapshot, name: str) -> str:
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
    first = ": ".join(filter(None, [" ".join(name.split())[:80], f"{method.title} {when}"]))
    return f"{first}\n{caption([snapshot.experiment]).partition(', ')[2]}"


def world_figure(title: str, scene: Scene) -> QWidget:
    return figure(title, whole_world(scene))


def plot_figure(title: str, plot: RunPlot, snapshot: Snapshot, analysis: Analysis) -> QWidget:
    return figure(title, plot.for_paper(snapshot, analysis), size=(680, 400))


def whole_figure(title: str, scene: Scene, plots: Sequence[RunPlot], snapshot: Snapshot, analysis: Analysis) -> QWidget:
    copies = [plot.for_paper(snapshot, analysis) for plot in plots]
    for copy in copies:
        prefer_size(copy, WIDTH // len(copies), theme.scaled(_PLOT_HEIGHT))
    return figure(title, whole_world(scene), row(*copies))
