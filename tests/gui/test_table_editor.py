import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import tdsim
from tdsim.gui.theme import LIGHT
from tdsim.worlds.table import Row, Table
from tests.gui.designing import design, keys, message, problems, solved, undos
from tests.gui.user import LEFT_BUTTON, near, pixels_of

TABLE = """[world]
discount = 0.5
terminal = ["end"]
transitions = [
  { state = "A", action = "go", next = "B" },
  { state = "B", action = "go", next = "end", probability = 0.5, reward = 6 },
  { state = "B", action = "go", next = "end", probability = 0.5, reward = 2 },
]
"""


@pytest.fixture
def user(opened, written):
    return design(opened(written(TABLE)))


def type_in(user, text):
    for letter in text:
        QTest.keyClicks(QApplication.focusWidget(), letter)


def marked(user):
    """The cells that are drawn as wrong."""
    sheet = user.control("transitions")
    pixels, model = pixels_of(sheet.viewport()), sheet.model()
    boxes = {(r, c): sheet.visualRect(model.index(r, c)) for r in range(model.rowCount()) for c in range(7)}
    return {cell for cell, box in boxes.items() if near(pixels[box.top() + 2, box.left() + 3], LIGHT.bad, 3)}


def test_chances_that_do_not_add_up_are_marked_and_mended(user):
    assert user.read("best_return").endswith(": 2")  # 0.5 × the mean of 6 and 2
    user.click_in("transitions", 1, 3)
    type_in(user, "1/6")
    keys(user, "Return Left")
    assert marked(user) == {(1, 3), (2, 3)} and "add up to 0.6666667" in problems(user)
    user.click("design_balance")
    assert not marked(user) and solved(user).read("best_return").endswith(": 1.5")  # 0.5 × (6/4 + 2 × 3/4)
    keys(user, "Ctrl+Z Ctrl+Z")
    assert not user.window.isWindowModified()


def test_a_row_is_typed_with_letters_that_are_shortcuts_elsewhere(user, tmp_path):
    user.click_in("transitions", 3, 0)
    for word in ("B", "sell it", "end", None, "-3"):
        type_in(user, word or "")
        user.press("Ctrl+S" if word == "-3" else "Tab")
    assert tdsim.load(tmp_path / "world.toml").world.rows[3] == Row("B", "sell it", "end", reward=-3)
    assert user.window.modes.choice == "Design" and user.step_count == 0
    user.press("Ctrl+I")
    assert "Row 4 has no state" in problems(user)
    keys(user, "Shift+Down Ctrl+D")
    assert len(user.experiment.world.rows) == 3


def test_text_that_cannot_be_read_stays_in_its_cell(user):
    user.click_in("transitions", 0, 4)
    QApplication.clipboard().setText("1\r\n12o\r\n−3,5\r\n")
    user.press("Ctrl+V")
    assert user.experiment.world.rows.reward.tolist() == [1, 6, -3.5] and undos(user) == 1
    assert marked(user) == {(1, 4)} and "Row 2, reward: '12o'" in message(user)
    keys(user, "Down Return End Backspace Return")
    assert user.experiment.world.rows.reward.tolist() == [1, 12, -3.5] and not marked(user) and not message(user)
    keys(user, "Shift+Up Shift+Left Ctrl+C")
    assert QApplication.clipboard().text() == "0.5\t12\n0.5\t-3.5\n"


def test_starts_and_ends_are_ticked(user):
    states = user.control("states")
    box = states.visualRect(states.model().index(1, 1))
    QTest.mouseClick(states.viewport(), LEFT_BUTTON, pos=QPoint(box.left() + 9, box.center().y()))
    assert user.experiment.world.start == ("A", "B")
    user.click_in(states, 2)
    keys(user, "Right Right")
    QTest.keyClick(states, Qt.Key.Key_Space)
    assert user.experiment.world.terminal == () and marked(user) == {(1, 2), (2, 2)}


def test_a_grid_converts_to_a_table_and_back_by_undo(opened):
    user = design(opened())
    keys(user, "Alt+E")
    QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_V)
    user.focus()
    assert isinstance(user.experiment.world, Table) and solved(user).read("best_return").endswith("−13")
    user.press("Ctrl+Z")
    assert user.experiment == tdsim.load("cliff") and user.canvas.isVisible()
