"""The shapes within a cell, in units of its side, about its centre."""

from functools import cache

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPolygonF

from tdsim.worlds.mdp import Floats
from tdsim.worlds.moves import Move

# These point right.
DART = np.array([(1, 0), (-0.8, 0.85), (-0.4, 0), (-0.8, -0.85)])
TIP = np.array([(1, 0), (-0.6, 0.9), (-0.6, -0.9)])
_QUARTER = np.array([(0, 0), (0.5, -0.5), (0.5, 0), (0.5, 0.5)])
_HALF = np.array([(0, -0.5), (0.5, -0.5), (0.5, 0.5), (0, 0.5)])
_EIGHTH = np.array([(0, 0), (0.5, -0.2), (0.5, 0), (0.5, 0.2)])

_CORNER = np.array([(0, 0), (0.5, 0.2), (0.5, 0.5), (0.2, 0.5)])
_MIDDLE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 0.19


def turned(points: Floats, vector: tuple[int, int]) -> Floats:
    """A shape that points right, turned to point along (rows down, columns right)."""
    down, right = np.array(vector) / np.hypot(*vector)
    result: Floats = points @ np.array([[right, down], [-down, right]])
    return result


@cache
def wedges(moves: tuple[Move, ...]) -> Floats:
    """(actions, 4 corners, x and y). Staying is a square that lies over the others."""

    def wedge(move: Move) -> Floats:
        down, right = move.vector
        if down and right:
            return np.asarray(_CORNER * (right, down))
        return turned({2: _HALF, 4: _QUARTER}.get(len(moves), _EIGHTH), move.vector) if down or right else _MIDDLE

    return np.array([wedge(move) for move in moves])


def polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])
