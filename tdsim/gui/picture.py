"""A run as a picture file, drawn by the window's own views. It needs no display."""

import sys
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from tdsim.files.disk import write_bytes
from tdsim.gui import theme
from tdsim.gui.charts.run_plot import RunPlot
from tdsim.gui.learn.stage import Stage
from tdsim.gui.scene import Marks
from tdsim.gui.widgets import GAP, column, holder, label, row
from tdsim.lab.analyst import Analysis
from tdsim.lab.run import Run
from tdsim.lab.snapshot import snapshot_of
from tdsim.lab.wording import counted
from tdsim.worlds.grid import Grid

_WIDTH, _PLOT_HEIGHT, _SHARPNESS = 1000, 250, 2


def save_picture(run: Run, path: Path) -> None:
    # Only on Linux can there be no display; elsewhere Qt's offscreen platform finds no fonts.
    app = QApplication.instance() or QApplication(["tdsim", *["-platform", "offscreen"] * (sys.platform == "linux")])
    theme.apply("light")
    experiment, snapshot = run.experiment, snapshot_of(run)
    analysis = Analysis()
    stage = Stage()
    stage.layers.choose("V" if snapshot.on_states else "Q")
    stage.show_run(experiment.world, snapshot, analysis, Marks(), agent=False)
    stage.top_row.hide()
    stage.note.clear()
    plots = [RunPlot("return"), RunPlot("length")][: 1 if experiment.method.sweep else 2]
    for plot in plots:
        plot.setFixedHeight(_PLOT_HEIGHT)
        plot.show_run(snapshot, analysis)
    about = f"{experiment.method.title} after {counted(run.episodes, 'episode')}"
    title = label(": ".join(filter(None, [" ".join(experiment.title.split())[:80], about])), "title")
    layout = column(title, stage, row(*plots, spacing=GAP), spacing=GAP)
    layout.setContentsMargins(GAP, GAP, GAP, GAP)
    page = holder(layout, "backdrop")
    rows, columns = experiment.world.shape if isinstance(experiment.world, Grid) else (3, 6)
    page.setFixedSize(_WIDTH, _PLOT_HEIGHT + 130 + min(max(rows * min(920 // columns, 150), 160), 800))
    page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    page.show()
    app.processEvents()
    image = QImage(page.size() * _SHARPNESS, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(_SHARPNESS)
    page.render(image, QPoint())
    page.close()
    encoded = QBuffer()
    image.save(encoded, "PNG")  # type: ignore[call-overload]
    write_bytes(path, bytes(encoded.data().data()))
