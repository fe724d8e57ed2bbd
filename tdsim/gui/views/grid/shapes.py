"""Arrows, as points about the origin. They point right, and reach from −1 to 1."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPolygonF

from tdsim.worlds.mdp import Floats

ARROW = np.array([(1, 0), (0.05, 0.8), (0.05, 0.32), (-0.92, 0.32), (-0.92, -0.32), (0.05, -0.32), (0.05, -0.8)])
DART = np.array([(1, 0), (-0.8, 0.85), (-0.4, 0), (-0.8, -0.85)])
TIP = np.array([(1, 0), (-0.6, 0.9), (-0.6, -0.9)])


def turned(points: Floats, vector: tuple[int, int]) -> Floats:
    """A shape that points right, turned to point along (rows down, columns right)."""
    down, right = np.array(vector) / np.hypot(*vector)
    result: Floats = points @ np.array([[right, down], [-down, right]])
    return result


def polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])
