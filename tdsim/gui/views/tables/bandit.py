"""A bandit's arms as bars: each estimate, its UCB bonus, the true mean and the count of pulls."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from tdsim.gui.views.gestures import Gestures
from tdsim.gui.views.grid.marks import outlined
from tdsim.gui.views.scene import Scene
from tdsim.gui.views.tables.painted import PaintedView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import describe
from tdsim.lab.wording import number, short

MOST_ARMS = 24
_LEFT, _TOP, _ROW = 62, 24, 18
_MIDDLE = Qt.AlignmentFlag.AlignCenter


class BanditView(PaintedView):
    def __init__(self, scene: Scene, gestures: Gestures) -> None:
        super().__init__(scene, gestures)
        self.setObjectName("arms")
        describe(self, "Arms", "A star marks the greedy arm. The digits pull an arm.")

    def entry_at(self, point: QPointF) -> tuple[int, int | None] | None:
        arm = math.floor((point.x() - _LEFT) / self._slot)
        return (0, arm) if 0 <= arm < len(self.shown.world.actions) else None

    @property
    def _slot(self) -> float:
        return (self.width() - _LEFT) / len(self.shown.world.actions)

    def draw(self, painter: QPainter) -> None:
        scene, colours = self.shown, theme.current()
        overlay, snapshot = scene.overlay, scene.snapshot
        if overlay is None or overlay.ranked is None:
            return
        values = np.nan_to_num((overlay.ranked if overlay.q is None else overlay.q)[0])
        learned = snapshot is not None and overlay.ranked is snapshot.q and overlay.palette == "value"
        means = snapshot.mdp.expected(snapshot.mdp.reward)[0] if snapshot and learned else values[:0]
        bonuses = np.array(snapshot.contents.bonuses if snapshot and learned else ())
        lines = {
            "arm": [str(name) for name in scene.world.actions],
            overlay.name: [overlay.scale.written(value, 5) for value in values.tolist()],
        }
        if snapshot:
            lines["pulls"] = [short(count, 3) if count >= 1e4 else str(count) for count in snapshot.visits[0].tolist()]
        if len(bonuses):
            lines["bonus"] = ["∞" if bonus == math.inf else number(bonus, 2) for bonus in bonuses.tolist()]
        tops = values + bonuses if len(bonuses) else values
        extent = np.concatenate([[0], values, means, tops[np.isfinite(tops)]])
        low, span = extent.min(), np.ptp(extent) or 1.0
        bottom = self.height() - _ROW * len(lines) - 8

        def y(value: float) -> float:
            return float(max(bottom - (value - low) / span * (bottom - _TOP - 14), _TOP))

        painter.setPen(QColor(colours.border))
        painter.drawLine(QLineF(_LEFT, y(0), self.width(), y(0)))
        greedy = overlay.greedy(0)
        for arm, value in enumerate(values.tolist()):
            left, width = _LEFT + (arm + 0.18) * self._slot, 0.64 * self._slot
            bar = QRectF(QPointF(left, y(value)), QPointF(left + width, y(0))).normalized()
            painter.fillRect(bar, overlay.scale.colours(value)[0] if overlay.palette else QColor(colours.accent_fill))
            if len(bonuses):
                painter.setPen(QPen(QColor(colours.accent), 1))
                painter.setBrush(QBrush(theme.faded(colours.accent, 0.6), Qt.BrushStyle.BDiagPattern))
                painter.drawRect(
                    QRectF(QPointF(left + width / 4, y(tops[arm])), QPointF(left + width * 0.75, y(value)))
                )
            for _ in outlined(painter, colours.text, 2) if len(means) else ():
                painter.drawLine(QLineF(left - 4, y(means[arm]), left + width + 4, y(means[arm])))
            for entry in scene.marks.entries:
                for _ in outlined(painter, getattr(colours, entry.role), 2.5) if entry.action == arm else ():
                    painter.drawRoundedRect(
                        QRectF(_LEFT + arm * self._slot + 2, _TOP - 4, self._slot - 4, self.height() - _TOP + 2), 5, 5
                    )
        painter.setFont(theme.font(11))
        painter.setPen(QColor(colours.muted))
        keys = {"▬ true mean": len(means), "▨ UCB bonus": len(bonuses), "★ greedy": True}
        key = "     ".join(text for text, shown in keys.items() if shown)
        painter.drawText(QRectF(0, 0, self.width(), 16), Qt.AlignmentFlag.AlignRight, key)
        for place, (name, texts) in enumerate(lines.items()):
            top = bottom + 6 + place * _ROW
            painter.setFont(theme.font(11))
            painter.setPen(QColor(colours.muted))
            painter.drawText(
                QRectF(0, top, _LEFT - 6, _ROW), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, name
            )
            painter.setPen(QColor(colours.text))
            for arm, text in enumerate(texts):
                painter.setFont(theme.font(12 if self._slot > 44 else 9, bold=arm in greedy))
                starred = f"★ {text}" if arm in greedy and not place and scene.options.arrows else text
                painter.drawText(QRectF(_LEFT + arm * self._slot, top, self._slot, _ROW), _MIDDLE, starred)
