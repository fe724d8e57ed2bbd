"""How each tile looks. Each kind has a mark of its own, so none is known by colour alone."""

import math
from dataclasses import fields
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen

from tdsim.gui.views.grid.stamps import rendered
from tdsim.gui.widgets import theme
from tdsim.lab.wording import number, place, signed
from tdsim.worlds.moves import COMPASS
from tdsim.worlds.tiles import BUILT_IN, FLOOR, NOWHERE, Tile, Tiles

_SMALLEST_TEXT = 8
_BUT_REWARD = attrgetter(*(field.name for field in fields(Tile) if field.name not in ("symbol", "reward")))
_ICONS = {"Cliff": "slope-downhill", "Teleport": "debug-step-over"}  # where a cell has room for words instead


class Look(NamedTuple):
    name: str
    fill: str
    ink: str
    icon: str = ""
    amount: str = ""  # the reward
    note: str = ""
    kind: str = ""  # its name, unless the tile has one of its own


def look_of(tile: Tile) -> Look:
    colours = theme.current()
    reward = tile.reward or 0
    amount = "" if tile.reward is None else signed(reward, 3)
    fill, ink = (colours.bad, colours.bad_ink) if reward < 0 else (colours.good, colours.reward)
    if tile.wall:
        look = Look("Wall", colours.wall, colours.card)
    elif tile.terminal and tile.on_leave:
        fill, ink = (fill, ink) if reward < 0 else (colours.goal, colours.goal_ink)
        look = Look("Exit", fill, ink, "exit-run", amount)
    elif tile.goto == NOWHERE:
        look = Look("Teleport", colours.bad, colours.bad_ink, "link-variant-off", "", "lost")
    elif tile.goal:
        look = Look("Goal", colours.goal, colours.goal_ink, "flag", amount)
    elif tile.terminal:
        look = Look("Pit", colours.bad, colours.bad_ink, "close-octagon", amount)
    elif tile.goto is not None:
        note = f"→ {place(tile.goto)}" if isinstance(tile.goto, tuple) else "→ start"
        cliff = reward < 0 and tile.goto == "start"
        fill, ink = (fill, ink) if cliff else (colours.portal, colours.portal_ink)
        look = Look(
            "Cliff" if cliff else "Teleport",
            fill,
            ink,
            "" if amount else "debug-step-over",
            amount,
            note,
        )
    elif tile.start:
        look = Look("Start", colours.accent_wash, colours.accent, "home", amount, "Start")
    elif tile.wind != (0, 0):
        way = tuple((part > 0) - (part < 0) for part in tile.wind)
        note = next(move.arrow for move in COMPASS if move.vector == way) + str(max(map(abs, tile.wind)))
        look = Look("Wind", colours.ice, colours.accent, "weather-windy", amount, note + " ±1" * tile.gusts)
    elif tile.slip is not None:
        look = Look("Ice", colours.ice, colours.accent, "snowflake", amount, number(100 * tile.slip, 2) + "%")
    elif amount or tile.noise:
        note = f"± {number(tile.noise, 2)}" if tile.noise else "on leaving" * tile.on_leave
        look = Look("Reward", fill, ink, "", amount, note)
    else:
        look = Look("Floor", colours.floor, colours.muted, note="" if tile == FLOOR else tile.symbol)
    return look._replace(name=tile.name or look.name, kind=look.name)


class Likes(NamedTuple):
    """Tiles in groups that differ only in the size of their reward. There may be very many tiles, but few groups."""

    groups: NDArray[np.int32]  # of each tile, in the order of the legend
    firsts: list[Tile]  # of each group


@lru_cache(maxsize=2)
def likes(tiles: Tiles) -> Likes:
    numbers: dict[object, int] = {}
    listed = list(tiles.legend.values())
    keys = (
        (_BUT_REWARD(tile), tile.reward > 0) if tile.reward and tile.symbol not in BUILT_IN else tile.symbol
        for tile in listed
    )
    groups = np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int32)
    return Likes(groups, [listed[first] for first in np.unique(groups, return_index=True)[1].tolist()])


def _briefly(look: Look, brief: bool) -> Look:
    return look._replace(amount=look.amount[:1]) if brief else look


def draw_face(painter: QPainter, size: float, tile: Tile, brief: bool = False) -> None:
    """The mark that fills a cell with no values to show. If `brief`, only the sign of its reward is given."""
    look = _briefly(look_of(tile), brief)
    lines = [part for part in (look.icon, look.amount, look.note) if part][: 2 if size >= 34 else 1]
    if look.kind == "Wind" and size < 34:  # its way says more than its icon
        lines = [look.note[0]]
    if not lines:
        return
    painter.setPen(QColor(look.ink))
    unit = min(size, 84)
    if len(lines) == 1:
        boxes = [QRectF(-size / 2, -unit * 0.34, size, unit * 0.68)]
    else:
        boxes = [
            QRectF(-size / 2, -unit * 0.36, size, unit * 0.42),
            QRectF(-size / 2, unit * 0.06, size, unit * 0.28),
        ]
    for text, box in zip(lines, boxes, strict=True):
        if text is look.icon:
            _draw_icon(painter, look, box)
        else:
            _draw_text(painter, text, box, min(box.height() * 0.7, max(unit * 0.24, 11)), text is look.amount)


def draw_badge(painter: QPainter, size: float, tile: Tile, brief: bool = False) -> None:
    """The mark in the corner of a cell that is filled with its values."""
    look = _briefly(look_of(tile), brief)
    if not (look.icon or look.amount):
        return
    if size < 34:  # a badge would hide the arrow
        for colour, width in ((look.fill, size * 0.28), (look.ink, 2.5)):
            painter.setPen(QPen(QColor(colour), width, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(QRectF(-size / 2, -size / 2, size, size))
        if size < 28:
            return
    side = min(max(size * 0.24, 13 if size >= 40 else 10), 20)
    icon, text = look.icon, look.amount if size >= 40 else ""
    if look.kind == "Wind" and not text:  # its way says more than its icon
        icon, text = "", look.note if size >= 40 else look.note[0]
    if not text or look.kind == "Teleport":
        icon = icon or _ICONS.get(look.kind, _sign(look))
    box = QRectF(-size / 2 + 1.5, -size / 2 + 1.5, side * bool(icon), side)
    words = QRectF(box.right(), box.top(), side * max(1, len(text) * 0.46) * bool(text), side)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(look.fill))
    painter.drawRoundedRect(QRectF(box.topLeft(), words.bottomRight()), side / 4, side / 4)
    painter.setPen(QColor(look.ink))
    if text:
        _draw_text(painter, text, words, max(side * 0.62, 9), True)
    if icon:
        _draw_icon(painter, look._replace(icon=icon), box)


def swatch(tile: Tile) -> QIcon:
    return QIcon(rendered(_draw_swatch, 24, 2.0, theme.current(), tile))


def _draw_swatch(painter: QPainter, size: float, tile: Tile) -> None:
    look = look_of(tile)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(look.fill))
    painter.drawRoundedRect(QRectF(-size / 2, -size / 2, size, size), 5, 5)
    usual = _ICONS.get(look.kind, _sign(look))
    if look.kind not in ("Wall", "Floor"):
        _draw_icon(painter, look._replace(icon=look.icon or usual), QRectF(-8, -8, 16, 16))


def _sign(look: Look) -> str:
    return {"−": "minus", "+": "plus"}.get(look.amount[:1], "circle-small")


def _draw_icon(painter: QPainter, look: Look, box: QRectF) -> None:
    side = math.floor(box.height())
    square = QRectF(box.center().x() - side / 2, box.top(), side, side)
    theme.draw_icon(painter, look.icon, look.ink, square)


def _draw_text(painter: QPainter, text: str, box: QRectF, pixels: float, bold: bool) -> None:
    painter.setFont(theme.font(pixels, bold))
    pixels *= min(1, box.width() * 0.9 / max(painter.fontMetrics().horizontalAdvance(text), 1))
    if pixels < _SMALLEST_TEXT - 1:  # too small to read, so at least its sign
        text, pixels = text[0], box.height()
    painter.setFont(theme.font(pixels, bold))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)
