"""One path, several learners, side by side."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from tdsim.engine.agent import Visit
from tdsim.gui.document.link import RunLink
from tdsim.gui.export.figure import figure
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.views.overlay import values_overlay
from tdsim.gui.views.scale import scale_for
from tdsim.gui.views.scene import Marks, Scene
from tdsim.gui.views.world_view import WorldView
from tdsim.gui.widgets.basic import GAP, Card, button, column, label, row
from tdsim.gui.widgets.fields import FlagField, NumberField
from tdsim.lab.playback.commands import ContrastLearners
from tdsim.lab.playback.contrast import Contrast, Terms
from tdsim.lab.wording import counted


class _Panel(Card):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.about, self.world_view = label(look="title"), label(look="muted"), WorldView(graph=False)
        layout = column(row(self.title, None, self.about), self.world_view, spacing=2)
        layout.setStretch(1, 1)
        layout.setContentsMargins(10, 8, 10, 6)
        self.setLayout(layout)


class Panels(QWidget):
    """The path, and what each learner made of it."""

    def __init__(self) -> None:
        super().__init__()
        self.panels, self.bar = [_Panel() for _ in range(6)], ColourBar()
        grid = QGridLayout(self)
        grid.setSpacing(GAP)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, panel in enumerate(self.panels):
            grid.addWidget(panel, *divmod(place, 3))
            grid.setColumnStretch(place % 3, 1)
            grid.setRowStretch(place // 3, 1)
        grid.addWidget(self.bar, 2, 0, 1, 3, Qt.AlignmentFlag.AlignCenter)

    def show_contrast(self, contrast: Contrast) -> None:
        world, path = contrast.experiment.world, contrast.path
        visits = tuple(Visit(step.state or 0, step.action or 0, step.reward) for step in path)
        whole = "" if len(path) == contrast.length else f"the last of {contrast.length:,}: "
        self.panels[0].title.setText("The path")
        self.panels[0].about.setText(whole + counted(len(path), "step"))
        self.panels[0].world_view.show_scene(Scene(world, marks=Marks(path=visits, path_end=path[-1].next_state)))
        changed = np.concatenate([lesson.q[lesson.changed] for lesson in contrast.lessons])
        scale = scale_for(changed, changed)
        for panel, lesson in zip(self.panels[1:], contrast.lessons, strict=True):
            overlay = replace(values_overlay(lesson.q, lesson.changed, "unchanged"), given_scale=scale)
            panel.title.setText(lesson.title)
            panel.about.setText(f"{counted(int(lesson.changed.sum()), 'value')} changed")
            panel.world_view.show_scene(Scene(world, overlay))
            self.bar.show_overlay(overlay)


def contrast_figure(contrast: Contrast) -> QWidget:
    panels = Panels()
    panels.show_contrast(contrast)
    return figure("One path, several learners", panels, size=(1300, 760))


class ContrastDialog(QDialog):
    """It follows the run, so the agent can be driven while it is open."""

    def __init__(self, parent: QWidget, link: RunLink) -> None:
        super().__init__(parent)
        self.setWindowTitle("One path, several learners")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._link = link
        self._asked: object = None
        self._shown: Contrast | None = None
        self._alpha = NumberField("contrast_alpha", "Step size α", "Of all five learners.", 0, 1)
        self._n = NumberField("contrast_n", "n", "The rewards in the n-step learner's target.", 2, 1000, whole=True)
        self._afresh = FlagField(
            "contrast_afresh", "From a table of zeros", "Else from the run's table as it stood before the path."
        )
        for field, value in ((self._alpha, 1.0), (self._n, 3), (self._afresh, True)):
            field.show_value(value)
            field.edited.connect(self._refresh)
        self._alpha.setFixedWidth(170)
        self._n.setFixedWidth(90)
        self.problem, self.results = label(look="notice", wrap=True), Panels()
        export = button("Export…", "Save or copy this picture.", self._export)
        layout = column(
            row(self._alpha, self._n, self._afresh, None, export, spacing=24), self.problem, self.results, spacing=GAP
        )
        export.setAutoDefault(False)
        layout.setContentsMargins(GAP, GAP, GAP, GAP)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.resize(parent.window().size() * 0.92)
        link.reported.connect(self._refresh)
        self._refresh()

    def _export(self) -> None:
        for export in self.parentWidget().window().findChildren(QAction, "export_picture"):  # type: ignore[union-attr]
            export.trigger()

    def _refresh(self) -> None:
        link, snapshot = self._link, self._link.snapshot
        usable = snapshot is not None and snapshot.steps > 0 and snapshot.experiment.abilities.acts
        self.problem.setText(
            "There is no path yet. With a method that has an agent, press Episode or drive with the arrow keys."
        )
        self.problem.setVisible(not usable)
        if usable and snapshot and link.settled:
            terms = Terms(self._alpha.box.value(), int(self._n.box.value()), self._afresh.box.isChecked())
            if (wanted := (terms, snapshot.steps, link.status.revision)) != self._asked:
                self._asked = wanted
                link.send(ContrastLearners(terms))
        self.results.setVisible(usable and link.status.contrast is not None)
        if (contrast := link.status.contrast) and contrast is not self._shown:
            self._shown = contrast
            self.results.show_contrast(contrast)
