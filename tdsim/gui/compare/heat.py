"""The scores against two settings, as a heatmap for each combination of all else."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tdsim.gui.compare.axis import labelled
from tdsim.gui.compare.digest import Digest
from tdsim.gui.compare.plan import title_of_setting
from tdsim.gui.views.legend import ColourBar
from tdsim.gui.views.scale import Scale, scale_for
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import column, describe, elided, row
from tdsim.lab.comparing.arms import as_typed

_MOST = 6
_MIDDLE = Qt.AlignmentFlag.AlignCenter


class ScoreHeatmap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.digest: Digest | None = None
        self.scale, self._bar = Scale(), ColourBar()
        describe(self, "Heatmap", "The mean score for each pair of values. The table below has the intervals.")
        self.setLayout(column(None, row(None, self._bar, None)))

    def show_digest(self, digest: Digest, _chosen: int = -1) -> None:
        means = np.concatenate([scores.mean.ravel() for scores in digest.sensitivity])
        self.digest, self.scale = digest, scale_for(*[means[np.isfinite(means)]] * 2)
        self._bar.show_scale("", self.scale)
        self.update()

    def forget(self) -> None:
        self.digest = None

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
        metrics = QFontMetrics(theme.font(11))
        rows, columns = (list(map(as_typed, vary[name])) for name in (down, along))
        line = theme.pixels(12) + 7  # the height of a line of text
        names_width = min(max(map(metrics.horizontalAdvance, rows)), room.width() / 3)
        box = room.adjusted(line + names_width + 8, line, -8, -2 * line)
        width, height = box.width() / len(columns), box.height() / len(rows)

        def write(where: QRectF, text: str, ink: QColor | str = colours.muted, how: Qt.AlignmentFlag = _MIDDLE) -> None:
            painter.setPen(QColor(ink))
            shown = elided(painter.fontMetrics(), text, int(where.width()) + 1)
            painter.drawText(where, how, shown)

        painter.setFont(theme.font(12 if width > theme.scaled(48) else 9))
        for (y, x), mean in np.ndenumerate(scores.mean):
            cell = QRectF(box.left() + x * width, box.top() + y * height, width - 1, height - 1)
            fill, ink = self.scale.colours(mean) if np.isfinite(mean) else (QColor(colours.floor), QColor())
            painter.fillRect(cell, fill)
            text = self.scale.written(float(mean), 5) if np.isfinite(mean) else ""
            if painter.fontMetrics().horizontalAdvance(text) < cell.width() and height > painter.font().pixelSize():
                write(cell, text, ink)
        painter.setFont(theme.font(11))
        widths = [metrics.horizontalAdvance(text) + 6 for text in columns]
        for x in labelled(width * np.arange(len(columns), dtype=float), widths):
            write(QRectF(box.left() + (x + 0.5) * width - widths[x] / 2, box.bottom(), widths[x], line), columns[x])
        for y in labelled(height * np.arange(len(rows), dtype=float), [metrics.ascent()] * len(rows)):
            where = QRectF(room.left() + line, box.top() + (y + 0.5) * height - line / 2, names_width + 2, line)
            write(where, rows[y], how=Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        painter.setFont(theme.font(12))
        write(
            QRectF(box.left(), room.top(), box.width(), line), f"{scores.label}: {digest.summary.title}", colours.text
        )
        write(QRectF(box.left(), box.bottom() + line, box.width(), line), title_of_setting(along), colours.text)
        painter.save()
        painter.translate(room.left(), box.bottom() + line)
        painter.rotate(-90)
        write(QRectF(0, 0, box.height() + 2 * line, line), title_of_setting(down), colours.text)
        painter.restore()
