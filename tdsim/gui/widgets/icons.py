"""Material Design icons, from the font that qtawesome ships.

Importing qtawesome itself would add a fifth to the launch, and its way of drawing an icon as a shape leaks.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPixmap, QRawFont, QTransform

_EM = 96
_SIDES = (16, 20, 32, 40)  # the usual sizes, and twice those


@lru_cache(maxsize=256)
def icon(name: str, colour: str, disabled: str) -> QIcon:
    made = QIcon()
    for ink, mode in ((colour, QIcon.Mode.Normal), (disabled, QIcon.Mode.Disabled)):
        for side in _SIDES:
            picture = QPixmap(side, side)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw(painter, name, ink, QRectF(picture.rect()))
            made.addPixmap(picture, mode)
    return made


def draw(painter: QPainter, name: str, colour: str, box: QRectF) -> None:
    """As a shape, so that an exported picture needs no font."""
    scale = box.height() / _EM
    placed = QTransform(scale, 0, 0, scale, box.center().x(), box.center().y())
    painter.fillPath(placed.map(_shape_of(name)), QColor(colour))


@cache
def _shape_of(name: str) -> QPainterPath:
    font, codes = _font()
    shape = font.pathForGlyph(font.glyphIndexesForString(chr(int(codes[name], 16)))[0])
    return shape.translated(-shape.boundingRect().center())


@cache
def _font() -> tuple[QRawFont, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package is not None and package.origin is not None
    codes, font = sorted(Path(package.origin).parent.glob("fonts/materialdesignicons6-*"), key=lambda path: path.suffix)
    return QRawFont(str(font), _EM), json.loads(codes.read_bytes())
