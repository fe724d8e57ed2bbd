"""A comparison's figure: several of its views together."""

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from tdsim.gui.compare.digest import Digest
from tdsim.gui.compare.heat import ScoreHeatmap
from tdsim.gui.compare.lines import LinePlot
from tdsim.gui.compare.policies import Policies, WorldPictures
from tdsim.gui.compare.values import Values
from tdsim.gui.views.layer_choice import LayerChoice
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import clear, column, holder, label

ResultView = LinePlot | ScoreHeatmap | Policies | Values
MOST_PICTURES = 12


def kind_for(digest: Digest) -> type[ResultView]:
    panel = digest.query.panel
    if panel.view == "policies":
        return Policies
    if panel.view == "values" and panel.draw != "lines":
        return Values
    return ScoreHeatmap if panel.view == "sensitivity" and len(panel.against) == 2 else LinePlot


def view_of(kind: type[ResultView], choice: LayerChoice) -> ResultView:
    """One that is only for looking at."""
    return kind(MOST_PICTURES, choice) if issubclass(kind, WorldPictures) else kind()


def roomy_size(view: ResultView, alone: bool = True, beside: int = 1) -> QSize:
    if isinstance(view, WorldPictures):
        return view.roomy_size(beside)
    return QSize(*map(theme.scaled, (750, 420) if alone else (520, 380)))


class PanelGrid(QWidget):
    def __init__(self, choice: LayerChoice, on_paper: bool = False) -> None:
        super().__init__()
        self.views: list[ResultView] = []
        self._choice, self._on_paper, self._grid = choice, on_paper, QGridLayout()
        self._titles: list[QLabel] = []
        self._shown: object = None
        self._columns = 1
        self.caption = label(look="muted", wrap=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._grid.setSpacing(10)
        layout = column(self._grid, self.caption, spacing=4)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_digest(self, digest: Digest, chosen: int = -1) -> None:
        assert digest.query.plan is not None
        kinds = list(map(kind_for, digest.panels))
        self._columns = min(digest.query.plan.columns, len(kinds))
        if (kinds, self._columns) != self._shown:
            self._shown = kinds, self._columns
            self._make_views(kinds)
        for title, view, part in zip(self._titles, self.views, digest.panels, strict=True):
            title.setText(part.query.panel.title[:120])
            title.setVisible(any(each.query.panel.title for each in digest.panels))
            view.show_digest(part, chosen)
        widths, heights = self._roomy_sizes()
        for at in range(max(self._grid.rowCount(), self._grid.columnCount())):
            self._grid.setColumnStretch(at, sum(widths[at : at + 1]))
            self._grid.setRowStretch(at, sum(heights[at : at + 1]))
        self.caption.setText(digest.query.plan.caption[:500])
        self.caption.setFont(theme.font(11))
        self.caption.setVisible(bool(self.caption.text()))
        self._keep_room()

    def forget(self) -> None:
        self._shown = None
        self._make_views([])

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._keep_room()

    def _keep_room(self) -> None:
        """Pictures of a world cannot be read if they are small. So in the window the figure may have to scroll."""
        if not self._on_paper and self.views:
            widths, across = self._roomy_sizes()[0], self._columns
            heights = [
                view.least_height(self.width() * widths[place % across] // sum(widths))
                if isinstance(view, WorldPictures)
                else theme.scaled(200)
                for place, view in enumerate(self.views)
            ]
            rows = [max(heights[first : first + across]) for first in range(0, len(heights), across)]
            for at, height in enumerate(rows):
                self._grid.setRowStretch(at, height)
            self.setMinimumHeight(sum(rows))

    def hasHeightForWidth(self) -> bool:
        """Otherwise the wrapped text would make it ask for the usual height of every plot in it."""
        return False

    def roomy_size(self) -> QSize:
        widths, heights = self._roomy_sizes()
        return QSize(sum(widths), sum(heights) + theme.scaled(30) * bool(self.caption.text()))

    def _roomy_sizes(self) -> tuple[list[int], list[int]]:
        """The width of each column, and the height of each row."""
        sizes, across = [roomy_size(view, len(self.views) == 1, self._columns) for view in self.views], self._columns
        title = theme.scaled(24) * any(title.text() for title in self._titles)
        rows = (sizes[across * at :][:across] for at in range(math.ceil(len(sizes) / across)))
        widths = [max(size.width() for size in sizes[at::across]) for at in range(across)]
        return widths, [title + max(size.height() for size in each) for each in rows]

    def _make_views(self, kinds: list[type[ResultView]]) -> None:
        clear(self._grid)
        self.views = [view_of(kind, self._choice) for kind in kinds]
        self._titles = [label(look="title") for _ in kinds]
        for place, (title, view) in enumerate(zip(self._titles, self.views, strict=True)):
            if isinstance(view, LinePlot):
                view.shortens_legend = not self._on_paper
            elif isinstance(view, WorldPictures):  # the wheel scrolls the figure, and does not zoom a map
                view.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            title.setAlignment(Qt.AlignmentFlag.AlignCenter)
            title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            cell = holder(column(title, view, spacing=2))
            cell.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._grid.addWidget(cell, *divmod(place, self._columns))
