"""Where each thing goes inside a cell. Every part has a place of its own, so nothing covers a number."""

from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF

from tdsim.gui.views.grid.frame import Frame
from tdsim.gui.views.number_format import MINUS, NARROW_MINUS, NumberRange, NumberStyle, number_style, smallest_text
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.worlds.moves import Move

_MOST_TABS, _MOST_NUMBERS = 10_000, 1600  # in view
_SMALLEST_NUMBERED = 28  # pixels a cell
SMALLEST_BADGED = 34  # a smaller cell gets a border in its tile's colour
_EDGE = 0.475  # how far tabs reach from the centre, as a share of the cell's side


@dataclass(frozen=True, eq=False)
class CellLayout:
    """In pixels, from the centre of the cell."""

    anchor: QPointF  # the centre of the arrow and of the agent. Paths pass through it.
    radius: float  # of the agent. The arrow fits inside it.
    icon: QRectF  # for the tile's icon
    label: QRectF  # for the tile's reward or wind
    dot: QPointF  # for a breakpoint
    tabs: tuple[QRectF, ...] = ()  # one for each action
    numbers: tuple[QRectF, ...] = ()  # one for each tab, or one for the whole cell
    band: float = 0.0  # if numbered tabs lie all around the anchor, a path is a band of this width under them


def layout_of(frame: Frame, scene: Scene) -> CellLayout:
    numbered = scene.options.numbers and style_of(frame, scene) is not None
    return _layout(_moves_with_tabs(frame, scene), round(frame.size), numbered)


def style_of(frame: Frame, scene: Scene) -> NumberStyle | None:
    """How the overlay's numbers are written, or None if the cells are too small for them."""
    overlay, moves = scene.overlay, _moves_with_tabs(frame, scene)
    if overlay is None or not overlay.palette or (overlay.q is not None and not moves):
        return None
    if frame.size < _SMALLEST_NUMBERED or frame.count * max(len(moves), 1) > _MOST_NUMBERS:
        return None
    return _style(overlay.scale.numbers, moves, round(frame.size), theme.text_size())


def _moves_with_tabs(frame: Frame, scene: Scene) -> tuple[Move, ...]:
    overlay, moves = scene.overlay, scene.grid.move_set
    if overlay is None or overlay.q is None or not overlay.palette or frame.count * len(moves) > _MOST_TABS:
        return ()
    return moves if frame.size >= (18 if len(moves) <= 4 else 26) else ()


@lru_cache(maxsize=32)
def _style(numbers: NumberRange, moves: tuple[Move, ...], size: int, _text: theme.TextSize) -> NumberStyle | None:
    boxes = _layout(moves, size, True).numbers
    width, height = min(box.width() for box in boxes), min(box.height() for box in boxes)
    if height < smallest_text():
        return None
    largest = max(min(height * 0.83, size * (0.2 if moves else 0.3), theme.pixels(28)), smallest_text())
    return number_style(numbers, width, largest, NARROW_MINUS if moves else MINUS)


@lru_cache(maxsize=64)
def _layout(moves: tuple[Move, ...], size: int, numbered: bool) -> CellLayout:
    def box(left: float, top: float, right: float, bottom: float) -> QRectF:
        """On whole pixels, so that edges are sharp."""
        return QRectF(
            QPointF(round(left * size), round(top * size)), QPointF(round(right * size), round(bottom * size))
        )

    anchor, radius, dot = 0.0, min(0.42, 0.17 + 4 / max(size, 1)), (0.38, 0.38)
    icon, label = box(-0.48, -0.48, -0.22, -0.22), box(0.21, -0.48, 0.49, -0.22)
    spans = [_tab(move, len(moves), numbered, size) for move in moves]
    if len(moves) > 4 and (numbered or size >= SMALLEST_BADGED):
        anchor, radius, dot = (0.0, 0.16, (0, -0.2)) if len(moves) == 8 else (-0.13, 0.125, (0.15, -0.2))
        icon, label = box(-_EDGE, -0.24, -0.17, -0.03), box(0.17, -0.24, _EDGE, -0.03)
    elif len(moves) > 4:
        radius, dot, icon = 0.22, (0.2, 0.2), QRectF()  # tabs fill the corners too
    elif len(moves) == 4:
        radius = max(left for left, *_ in spans) - 0.005 if numbered else 0.25
    elif numbered:
        anchor, radius, dot = (-0.26, 0.19, (0.4, -0.12)) if moves else (-0.16, 0.21, (0.38, -0.05))
        label = box(0.19, -0.49, 0.5, -0.25)
    tabs = tuple(box(*span) for span in spans)
    numbers: tuple[QRectF, ...] = ()
    if numbered:
        padding = max(size * 0.04 - 2.2, 0.25)
        numbers = tuple(tab.adjusted(padding, 0, -padding, 0) for tab in tabs) or (box(-0.43, 0.09, 0.43, 0.46),)
    band = size * (0.58 if len(moves) == 4 else 0.42) if len(numbers) > 2 else 0
    centre = QPointF(0, round(anchor * size))
    return CellLayout(centre, radius * size, icon, label, QPointF(*dot) * size, tabs, numbers, band)


def _tab(move: Move, actions: int, numbered: bool, size: int) -> tuple[float, float, float, float]:
    """Its left, top, right and bottom, as shares of the cell's side. It lies at the edge that the move leads to."""
    down, right = move.vector
    if actions > 4 and (numbered or size >= SMALLEST_BADGED):  # three rows, with room for badges under the first
        left, top = (-_EDGE, -0.15, _EDGE - 0.3)[right + 1], (-_EDGE, 0.0, _EDGE - 0.22)[down + 1]
        return left, top, left + 0.3, top + 0.22
    if actions == 2 and numbered:  # side by side, under the arrow
        return (0.012, -0.03, 0.465, _EDGE) if right > 0 else (-0.465, -0.03, -0.012, _EDGE)
    depth, half = 0.2, 0.42 if actions == 2 else 0.22  # into the cell, and along its edge
    if numbered:
        depth, half = (0.24, 0.21) if down else (0.36 if size < 80 else 0.33, 0.2)
    spans = {-1: (-_EDGE, depth - _EDGE), 0: (-half, half), 1: (_EDGE - depth, _EDGE)}
    return spans[right][0], spans[down][0], spans[right][1], spans[down][1]
