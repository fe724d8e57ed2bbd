"""The scores against two settings, as a heatmap for each combination of all else."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tdsim.gui.compare.plan import title_of_setting
from tdsim.gui.compare.runner import Digest
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.views.scale import Scale, scale_for
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, describe, row
from tdsim.lab.comparing.arms import as_typed

_MOST, _LEFT, _BELOW, _ABOVE = 6, 92, 40, 20
_MIDDLE = Qt.AlignmentFlag.AlignCenter


class ScoreHeatmap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.digest: Digest | None = None
        self.scale, self._bar = Scale(), ColourBar()
        describe(self, "Heatmap", "The mean score for each pair of values. The table below has the intervals.")
        self.setLayout(column(None, row(None, self._bar, None)))

    def show_digest(self, digest: Digest) -> None:
        means = np.concatenate([scores.mean.ravel() for scores in digest.sensitivity])
        self.digest, self.scale = digest, scale_for(*[means[np.isfinite(means)]] * 2)
        self._bar.show_scale("", self.scale)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.digest is None:
            return
        count = min(len(self.digest.sensitivity), _MOST)
        across = math.ceil(math.sqrt(count))
        width, height = self.width() / across, self._bar.y() / math.ceil(count / across)
        with QPainter(self) as painter:
            for place in range(count):
                room = QRectF(place % across * width, place // across * height, width, height)
                self._draw(painter, self.digest, place, room)

    def _draw(self, painter: QPainter, digest: Digest, place: int, room: QRectF) -> None:
        scores, colours = digest.sensitivity[place], theme.current()
        (down, along), vary = digest.query.against, digest.result.plan.vary
        box = room.adjusted(_LEFT, _ABOVE, -8, -_BELOW)
        width, height = box.width() / len(vary[along]), box.height() / len(vary[down])

        def write(where: QRectF, text: str, ink: QColor | str = colours.muted, how: Qt.AlignmentFlag = _MIDDLE) -> None:
            painter.setPen(QColor(ink))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(where.width()))
            painter.drawText(where, how, shown)

        painter.setFont(theme.font(12 if width > 48 else 9))
        for (line, at), mean in np.ndenumerate(scores.mean):
            cell = QRectF(box.left() + at * width, box.top() + line * height, width - 1, height - 1)
            fill, ink = self.scale.colours(mean) if np.isfinite(mean) else (QColor(colours.floor), QColor())
            painter.fillRect(cell, fill)
            if np.isfinite(mean) and width > 28 and height > 12:
                write(cell, self.scale.written(float(mean), 5), ink)
        painter.setFont(theme.font(11))
        for at, value in enumerate(vary[along]):
            write(QRectF(box.left() + at * width, box.bottom(), width, 18), as_typed(value))
        for line, value in enumerate(vary[down]):
            where = QRectF(room.left() + 20, box.top() + line * height, _LEFT - 26, height)
            write(where, as_typed(value), how=Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        painter.setFont(theme.font(12))
        title = f"{scores.label}: {digest.summary.title}"
        write(QRectF(box.left(), room.top(), box.width(), _ABOVE), title, colours.text)
        write(QRectF(box.left(), box.bottom() + 18, box.width(), 20), title_of_setting(along), colours.text)
        painter.save()
        painter.translate(room.left(), box.bottom())
        painter.rotate(-90)
        write(QRectF(0, 0, box.height(), 18), title_of_setting(down), colours.text)
        painter.restore()
