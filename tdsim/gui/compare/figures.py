"""The figures of a comparison."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QVBoxLayout, QWidget

from tdsim.gui.compare.heat import ScoreHeatmap
from tdsim.gui.compare.lines import LinePlot
from tdsim.gui.compare.policies import Policies
from tdsim.gui.compare.runner import Digest, Query, digest_of
from tdsim.gui.compare.table import ROW, SummaryTable
from tdsim.gui.export import pictures
from tdsim.gui.export.figure import figure
from tdsim.gui.widgets.basic import column, label
from tdsim.lab.output.captions import caption
from tdsim.worlds.grid import Grid

if TYPE_CHECKING:
    from tdsim.lab.comparing.result import Comparison

_MOST_ROWS = 64


def figures_of(digest: Digest, name: str, chosen: int = -1) -> dict[str, Callable[[], QWidget]]:
    figures: dict[str, Callable[..., QWidget]]
    figures = {
        "Curves": partial(_plot, False),
        "Sensitivity": partial(_plot, True),
        "Policies": _policies,
        "Summary": _summary,
    }
    if not digest.sensitivity:
        del figures["Sensitivity"]
    return {title: partial(make, digest, name, chosen) for title, make in figures.items()}


def save_comparison(result: "Comparison", path: Path) -> None:
    """Draw the curves and the table. With many arms, draw the scores against the last swept setting instead."""
    pictures.application()
    against = tuple(result.plan.vary)[-1:] if len(result.arms) > 8 else ()
    digest = digest_of(result, Query(result.plan.measures[0], result.plan.over, against))

    def make() -> QWidget:
        lines = LinePlot()
        lines.show_digest(digest, bool(against))
        lines.setMinimumSize(860, 420)
        return figure(_titled(digest, result.experiment.name), lines, *([] if against else [_table(digest)]))

    pictures.save(make, path)


def _titled(digest: Digest, name: str) -> str:
    return " ".join(name.split()) + "\n" + caption([arm.experiment for arm in digest.result.arms])


def _plot(against: bool, digest: Digest, name: str, chosen: int) -> QWidget:
    view: ScoreHeatmap | LinePlot
    if against and len(digest.query.against) == 2:
        view = ScoreHeatmap()
        view.show_digest(digest)
    else:
        view = LinePlot()
        view.show_digest(digest, against, chosen)
    return figure(_titled(digest, name), view, size=(780, 480))


def _policies(digest: Digest, name: str, chosen: int) -> QWidget:
    view = Policies(most=12)
    view.show_digest(digest, chosen)
    world, across = digest.result.experiment.world, math.ceil(math.sqrt(len(view.world_views)))
    rows, columns = world.shape if isinstance(world, Grid) else (3, 5)
    each = min(1100 // across * rows // columns, 440)
    width = min(max(across * (each * columns // rows + 40), 640), 1400)
    height = math.ceil(len(view.world_views) / across) * (max(each, 50) + 50) + 70
    return figure(_titled(digest, f"{name}: the policies that most runs ended with"), view, size=(width, height))


def _summary(digest: Digest, name: str, _: int) -> QWidget:
    return figure(_titled(digest, name), _table(digest))


def _table(digest: Digest) -> QVBoxLayout:
    table = SummaryTable()
    table.show_digest(digest)
    table.setMinimumWidth(900)
    table.setFixedHeight(ROW * (min(len(digest.scores), _MOST_ROWS) + 1) + 4)
    return column(label(digest.summary.title), table, spacing=2)
