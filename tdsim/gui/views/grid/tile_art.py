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
from tdsim.worlds.tiles import BUILT_IN, FLOOR, NOWHERE, Tile, TileKind, Tiles

_SMALLEST_TEXT = 8
_BUT_REWARD = attrgetter(*(field.name for field in fields(Tile) if field.name not in ("symbol", "reward")))
_SMALL_ICONS = {TileKind.CLIFF: "slope-downhill", TileKind.TELEPORT: "debug-step-over"}  # where text does not fit


class Look(NamedTuple):
    name: str
    fill: str
    ink: str
    icon: str = ""
    amount: str = ""  # the reward
    note: str = ""


def look_of(tile: Tile) -> Look:
    kind, colours, reward = tile.kind, theme.current(), tile.reward or 0
    name, amount = tile.name or kind.value, "" if tile.reward is None else signed(reward, 3)
    if tile.goto == NOWHERE:
        return Look(name, colours.bad, colours.bad_ink, "link-variant-off", "", "lost")
    bad, goal = (colours.bad, colours.bad_ink), (colours.goal, colours.goal_ink)
    fill, ink, icon = {
        TileKind.WALL: (colours.wall, colours.card, ""),
        TileKind.FLOOR: (colours.floor, colours.muted, ""),
        TileKind.START: (colours.accent_wash, colours.accent, "home"),
        TileKind.GOAL: (*goal, "flag"),
        TileKind.PIT: (*bad, "close-octagon"),
        TileKind.EXIT: (*(bad if reward < 0 else goal), "exit-run"),
        TileKind.REWARD: (*(bad if reward < 0 else (colours.good, colours.reward)), ""),
        TileKind.CLIFF: (*bad, ""),
        TileKind.TELEPORT: (colours.portal, colours.portal_ink, "" if amount else "debug-step-over"),
        TileKind.WIND: (colours.ice, colours.accent, "weather-windy"),
        TileKind.ICE: (colours.ice, colours.accent, "snowflake"),
    }[kind]
    return Look(name, fill, ink, icon, amount, _note(tile))


def _note(tile: Tile) -> str:
    match tile.kind:
        case TileKind.CLIFF | TileKind.TELEPORT:
            return f"→ {place(tile.goto)}" if isinstance(tile.goto, tuple) else "→ start"
        case TileKind.START:
            return "Start"
        case TileKind.WIND:
            arrow = next(move.arrow for move in COMPASS if move.vector == tuple(np.sign(tile.wind)))
            return f"{arrow}{max(map(abs, tile.wind))}{' ±1' if tile.gusts else ''}"
        case TileKind.ICE:
            return number(100 * (tile.slip or 0), 2) + "%"
        case TileKind.REWARD:
            return f"± {number(tile.noise, 2)}" if tile.noise else "on leaving" if tile.on_leave else ""
    return tile.symbol if tile.kind is TileKind.FLOOR and tile != FLOOR else ""


class TileGroups(NamedTuple):
    """Tiles in groups that differ only in the size of their reward. There may be very many tiles, but few groups."""

    groups: NDArray[np.int32]  # of each tile, in the order of the legend
    firsts: list[Tile]  # of each group


@lru_cache(maxsize=2)
def likes(tiles: Tiles) -> TileGroups:
    numbers: dict[object, int] = {}
    listed = list(tiles.legend.values())
    keys = (
        (_BUT_REWARD(tile), tile.reward > 0) if tile.reward and tile.symbol not in BUILT_IN else tile.symbol
        for tile in listed
    )
    groups = np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int32)
    return TileGroups(groups, [listed[first] for first in np.unique(groups, return_index=True)[1].tolist()])


def _briefly(look: Look, brief: bool) -> Look:
    return look._replace(amount=look.amount[:1]) if brief else look


def draw_face(painter: QPainter, size: float, tile: Tile, brief: bool = False) -> None:
    """The mark that fills a cell with no values to show. If `brief`, only the sign of its reward is given."""
    look = _briefly(look_of(tile), brief)
    lines = [part for part in (look.icon, look.amount, look.note) if part][: 2 if size >= 34 else 1]
    if tile.kind is TileKind.WIND and size < 34:  # the direction says more than the icon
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
    if tile.kind is TileKind.WIND and not text:  # the direction says more than the icon
        icon, text = "", look.note if size >= 40 else look.note[0]
    if not text or tile.kind is TileKind.TELEPORT:
        icon = icon or _SMALL_ICONS.get(tile.kind, _sign(look))
    box = QRectF(-size / 2 + 1.5, -size / 2 + 1.5, side if icon else 0, side)
    words = QRectF(box.right(), box.top(), side * max(1, len(text) * 0.46) if text else 0, side)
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
    usual = _SMALL_ICONS.get(tile.kind, _sign(look))
    if tile.kind not in (TileKind.WALL, TileKind.FLOOR):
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
