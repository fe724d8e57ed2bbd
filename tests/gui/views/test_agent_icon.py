import numpy as np
from scipy import ndimage

from tdsim.gui.widgets.theme import LIGHT
from tests.gui.user import near


def test_the_agents_icon_is_drawn_inside_its_dot(opened, written):
    def white_in_the_dot(icon):
        user = opened(written(f'[world]\nmap = ".S.G"\nagent_icon = "{icon}"'))
        user.settle()
        cell = user.cells()[0, 1]
        dot = ndimage.binary_fill_holes(near(cell, LIGHT.accent_fill, 2))
        parts = ndimage.label(dot)[0]  # the dot is larger than the badge of the start, which has the same colour
        y, x = map(round, ndimage.center_of_mass(parts == np.bincount(parts[dot]).argmax()))
        return near(cell[y - 4 : y + 5, x - 4 : x + 5], "#ffffff").mean()

    assert white_in_the_dot("heart") > 0.9 > white_in_the_dot("")  # a heart is solid in the middle
