"""Choosing icons in Design."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QComboBox

import tdsim
from tdsim.gui.widgets.theme import LIGHT
from tests.gui.designing import design, keys, solved
from tests.gui.user import near


def test_a_tile_is_given_an_icon_which_is_drawn_saved_and_undone(opened, written):
    path = written('[world]\nmap = """\nS.A\n..G\n"""\ntiles.A = { reward = -2 }')
    user = design(opened(path))
    assert not any(user.window.findChild(QComboBox, name).isVisible() for name in ("tile_icon", "agent_icon"))
    user.click("Map")

    def ink():
        return near(solved(user).cells()[0, 2], LIGHT.bad_ink, 30)

    before = ink()
    user.click("Reward −2")
    user.choose("tile_icon", "Heart")
    after = ink()
    side = len(after)
    assert after[side // 3, side // 2] and not before[: side // 4].any() and after[: side // 4].any()
    user.press("Ctrl+S")
    assert tdsim.load(path).world.legend["A"].icon == "heart"
    user.canvas.setFocus()
    keys(user, "Ctrl+Z")
    assert (ink() == before).all() and user.control("tile_icon").currentText() == "Default"


def test_the_menu_leads_to_the_agents_icon_even_in_a_folded_panel(opened):
    user = design(opened())
    user.window.design.panels.toggle(0)
    user.window.findChild(QAction, "design_agent_icon").trigger()
    box = QApplication.focusWidget()
    assert box is user.control("agent_icon") and box.visibleRegion().boundingRect() == box.rect()
    user.choose(box, "Mouse")
    assert user.experiment.world.agent_icon == "mouse"
    user.press("Ctrl+Z")
    assert user.experiment.world.agent_icon == "" and box.currentText() == "Default"
