"""A small table world as states on a ring or in a row, with an arrow for each transition."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QTransform

from tdsim.gui.views.gestures import Gestures
from tdsim.gui.views.grid import shapes
from tdsim.gui.views.grid.actor import draw_agent
from tdsim.gui.views.grid.marks import outlined
from tdsim.gui.views.scene import Scene
from tdsim.gui.views.tables.painted import PaintedView
from tdsim.gui.widgets import theme
from tdsim.gui.widgets.basic import describe, elided
from tdsim.worlds.table import Table

MOST_STATES = 10


class Graph(PaintedView):
    """The greedy actions' transitions are bold and show their probabilities. The last step has the reward's colour."""

    def __init__(self, scene: Scene, gestures: Gestures) -> None:
        super().__init__(scene, gestures)
        self.setObjectName("graph")
        describe(self, "Transitions", "A bold arrow shows where the greedy action leads. Drag the agent to move it.")

    @property
    def radius(self) -> float:
        room = min(self.width(), self.height() * (1.6 if self._in_a_row else 1.25))
        grown = theme.pixels(12) / 12
        return min(max(room / (4 + 1.7 * self.shown.world.size), 15 * grown), 27 * grown)

    @property
    def _in_a_row(self) -> bool:
        return self.width() > 3 * self.height() or self.height() < 220

    def centre_of(self, state: int) -> QPointF:
        if self._in_a_row:
            return QPointF(self.width() * (state + 0.5) / self.shown.world.size, self.height() * 0.55)
        angle, margin = math.pi + 2 * math.pi * state / self.shown.world.size, 2.3 * self.radius + 4
        reach = (self.width() / 2 - margin - 8) * math.cos(angle), max(self.height() / 2 - margin, 20) * math.sin(angle)
        return QRectF(self.rect()).center() + QPointF(*reach)

    def entry_at(self, point: QPointF) -> tuple[int, int | None] | None:
        for state in range(self.shown.world.size):
            if QLineF(self.centre_of(state), point).length() < self.radius + 8:
                return state, None
        return None

    def draw(self, painter: QPainter) -> None:
        scene, colours = self.shown, theme.current()
        assert isinstance(scene.world, Table)
        rows, size = scene.world.rows, scene.world.size
        probabilities = np.zeros((size, len(scene.world.actions), size))
        np.add.at(probabilities, (rows.state, rows.action, rows.next), rows.probability)
        greedy = map(scene.overlay.greedy, range(size)) if scene.overlay and scene.options.arrows else ()
        best = {state: actions[0] for state, actions in enumerate(greedy) if len(actions) == 1}
        last = None
        if scene.snapshot and scene.snapshot.trail and scene.options.trail:
            last = scene.snapshot.mdp.pair_of(scene.snapshot.trail[-1])[0], scene.agent
        labels = []
        for state, to in np.argwhere(probabilities.any(axis=1)).tolist():
            probability = probabilities[state, best[state], to] if state in best else 0
            ink = colours.reward if (state, to) == last else colours.text if probability else colours.border
            path = self._draw_edge(painter, state, to, ink, 1.2 + 2 * probability + ((state, to) == last))
            if 0 < probability < 0.995 and scene.options.numbers:
                labels.append((path, f"{probability:.2f}"))
        self._draw_labels(painter, labels)
        for state in range(size):
            action = str(scene.world.actions[best[state]]) if state in best else ""
            self._draw_state(painter, state, probabilities[state].any(), action)

    def _draw_edge(self, painter: QPainter, state: int, to: int, ink: str, width: float) -> QPainterPath:
        begin, end, radius = self.centre_of(state), self.centre_of(to), self.radius

        def rim(centre: QPointF, toward: QPointF, gap: float = 0) -> QPointF:
            spoke = QLineF(centre, toward)
            spoke.setLength(radius + gap)
            return spoke.p2()

        if state == to:
            outward = 90 if self._in_a_row else QLineF(QRectF(self.rect()).center(), begin).angle()
            first, second = (begin + QLineF.fromPolar(radius * 2.6, outward + turn).p2() for turn in (32, -32))
        else:
            bend = min(QLineF(begin, end).length() * 0.14, 26)
            bend = self.height() * 0.3 + 5 * abs(to - state) if self._in_a_row and abs(to - state) > 1 else bend
            aside = QLineF.fromPolar(bend, QLineF(begin, end).angle() + 90).p2()
            first, second = (begin + (end - begin) * share + aside for share in (0.33, 0.67))
        path = QPainterPath(rim(begin, first))
        path.cubicTo(first, second, rim(end, second, 7))
        painter.strokePath(path, QPen(QColor(ink), width))
        turned = QTransform().translate(*path.pointAtPercent(1).toTuple()).rotate(-QLineF(second, end).angle())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(ink))
        painter.drawPolygon(turned.map(shapes.polygon(shapes.TIP * (4 + width / 2))))
        return path

    def _draw_labels(self, painter: QPainter, labels: list[tuple[QPainterPath, str]]) -> None:
        """Over all the edges. Each label slides along its edge to a free place, or is left out."""
        painter.setFont(theme.font(10))
        corner = QPointF(self.radius, self.radius) * 0.9
        taken = [QRectF(at - corner, at + corner) for at in map(self.centre_of, range(self.shown.world.size))]
        for path, text in labels:
            box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, painter.fontMetrics().height())
            for share in (0.5, 0.35, 0.65, 0.2, 0.8):
                box.moveCenter(path.pointAtPercent(share))
                if QRectF(self.rect()).contains(box) and not any(map(box.intersects, taken)):
                    taken.append(QRectF(box))
                    painter.fillRect(box, QColor(theme.current().card))
                    painter.setPen(QColor(theme.current().muted))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
                    break

    def _draw_state(self, painter: QPainter, state: int, acts: bool, action: str) -> None:
        scene, colours, centre, radius = self.shown, theme.current(), self.centre_of(state), self.radius
        fill, ink = map(QColor, (colours.floor, colours.text) if acts else (colours.goal, colours.goal_ink))
        if scene.overlay and scene.overlay.has_colour(state, None):
            fill, ink = scene.overlay.scale.colours(float(scene.overlay.v[state]))
        box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(box, corner := radius if acts else 5, corner)
        painter.setPen(ink)
        for text, pixels, shift in ((scene.world.name_of(state), 12, -0.5 if action else 0), (action, 10, 0.67)):
            painter.setFont(theme.font(pixels, bold=pixels > 10))
            shown = elided(painter.fontMetrics(), text, int(2 * radius - 4))
            painter.drawText(box.translated(0, shift * theme.pixels(12)), Qt.AlignmentFlag.AlignCenter, shown)
        ring = colours.bad_ink if state in scene.marks.flagged else ""
        if state == scene.marks.selected:
            ring = colours.accent
        for entry in scene.marks.entries:
            if entry.state == state:
                ring = getattr(colours, entry.role)
        for _ in outlined(painter, ring, 3) if ring else ():
            painter.drawEllipse(box)
        if state == scene.agent:
            draw_agent(painter, centre - QPointF(0.85, 0.85) * radius, 7.5)
