"""The marks on tiles, drawn alone."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter

import tdsim
from tdsim.gui.views.grid.tile_art import draw_face
from tdsim.gui.widgets import theme
from tdsim.worlds.icons import ICONS
from tdsim.worlds.tiles import NOWHERE, Tile

CLIFF = Tile("C", reward=-100, goto="start")
WINDS = [Tile("W", wind=(down, right)) for down in (-12, 0, 1) for right in (-1, 0, 12) if down or right]
OTHERS = [Tile("R", reward=-12345.6), Tile("R", noise=2), Tile("L", goto=NOWHERE), Tile("F"), Tile("K", icon="key")]


class Recorder(QPainter):
    def drawText(self, box, flags, text):
        self.texts[text] = self.font().pixelSize()
        super().drawText(box, flags, text)


def drawn(glyph, size, tile):
    """Which pixels of three cells by three have ink, and the size of each text."""
    image = QImage(3 * size, 3 * size, QImage.Format.Format_RGBA8888)
    image.fill(Qt.GlobalColor.transparent)
    painter = Recorder(image)
    painter.texts = {}
    painter.translate(1.5 * size, 1.5 * size)
    glyph(painter, size, tile)
    painter.end()
    return np.array(image.constBits()).reshape(3 * size, 3 * size, 4)[..., 3] > 40, painter.texts


@pytest.fixture
def presenting(qapp):
    theme.set_text_size(theme.TextSize(1.5, smallest=18))
    yield
    theme.set_text_size(theme.TextSize())


def every_tile():
    return [tile for tile in (*tdsim.load("expedition").world.legend.values(), *WINDS, *OTHERS) if not tile.wall]


def test_a_cliff_drops_its_note_and_then_its_number_but_shrinks_neither(presenting):
    assert set(drawn(draw_face, 120, CLIFF)[1]) == {"−100", "→ start"}
    texts = drawn(draw_face, 60, CLIFF)[1]
    assert list(texts) == ["−100"] and texts["−100"] >= 18
    ink, texts = drawn(draw_face, 36, CLIFF)
    assert not texts and ink.any()


def test_no_text_is_below_the_smallest_size(presenting):
    for size in (12, 28, 34, 45, 60, 100):
        for tile in every_tile():
            assert min(drawn(draw_face, size, tile)[1].values(), default=18) >= 18


@pytest.mark.parametrize("size", [30, 48, 60, 100, 200])
def test_a_face_stays_in_its_cell(qapp, size):
    for tile in every_tile():
        ink = drawn(draw_face, size, tile)[0]
        assert ink.sum() == ink[size : 2 * size + 1, size : 2 * size + 1].sum(), tile


def test_every_icon_has_a_picture_of_its_own(qapp):
    pictures = [drawn(draw_face, 40, Tile("A", icon=name))[0] for name in ICONS]
    assert all(picture.sum() > 30 for picture in pictures)
    assert len({picture.tobytes() for picture in pictures}) == len(ICONS)
