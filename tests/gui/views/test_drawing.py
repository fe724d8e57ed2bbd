"""From an empty map to arrows that find the goal."""

import numpy as np

import tdsim
from tdsim.gui.widgets.theme import LIGHT
from tests.gui.designing import design
from tests.gui.user import RIGHT_BUTTON, arrow_in, near
from tests.helpers import greedy_walk


def new_world(user, rows, columns, kind="Empty room"):
    def fill_in(dialog):
        user.click(kind, dialog)
        user.type(dialog.rows.box, rows, enter=False)
        user.type(dialog.columns.box, columns, enter=False)
        user.click("Create", dialog)

    user.answering(fill_in)
    user.press("Ctrl+N")
    user.focus()
    user.settle()


def test_a_world_drawn_with_the_mouse_is_learned_and_its_arrows_are_in_the_pixels(opened):
    user = design(opened())
    new_world(user, 3, 5)
    user.drag((0, 1), (1, 1))
    user.drag((2, 3), (1, 3))
    user.click("Floor")
    user.drag((2, 4))
    user.click("Goal +1")
    user.drag((1, 4))
    user.click("Pit −100")
    user.drag((2, 4))
    assert user.experiment.world.rows == ("S#...", ".#.#G", "...#P")

    user.train()
    user.click("Numbers")
    user.click("Trail")
    user.click("V")
    cells = user.cells()
    expected = {(0, 0): "↓", (1, 0): "↓", (2, 0): "→", (2, 1): "→", (2, 2): "↑", (1, 2): "↑"}
    expected |= {(0, 2): "→", (0, 3): "→", (0, 4): "↓"}
    assert {cell: arrow_in(cells[cell]) for cell in expected} == expected
    for cell, colour in (((0, 1), LIGHT.wall), ((2, 3), LIGHT.wall), ((1, 4), LIGHT.goal), ((2, 4), LIGHT.bad)):
        assert near(cells[cell], colour).mean() > 0.6
    colours = np.array([cells[cell][-12:-6, -12:-6].mean(axis=(0, 1)) for cell in expected])
    # The values have both signs, so the colours grow lighter up to 0 and then darker, from red to blue.
    places = np.sign(colours[:, 2] - colours[:, 0] + 12) * (255 - colours @ [0.2, 0.7, 0.1])
    assert places.tolist() == sorted(set(places)) and places[0] < 0 < places[-1]  # values rise along the path


def test_a_21_by_21_maze_made_with_new_is_solved_with_no_setting_touched(opened, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda _: 2026)
    user = opened()
    new_world(user, 21, 21, "Maze")
    assert "".join(user.experiment.world.rows).count("#") == 200
    user.train()
    assert user.snapshot.episodes == 500
    assert greedy_walk(user.experiment.world, user.snapshot.q)[-1] == (20, 20)


def test_one_drag_is_one_undo_and_the_right_button_erases(opened):
    user = design(opened())
    user.click("Map")
    user.drag((0, 0), (0, 5), (2, 5))
    drawn = ("######......", ".....#......", ".....#......")
    assert user.experiment.world.rows[:3] == drawn
    user.drag((0, 1), (0, 3), button=RIGHT_BUTTON)
    assert user.experiment.world.rows[0] == "#...##......"
    user.press("Ctrl+Z")
    assert user.experiment.world.rows[:3] == drawn and user.window.isWindowModified()
    user.press("Ctrl+Z")
    assert user.experiment == tdsim.load("cliff") and not user.window.isWindowModified()
    assert near(user.cells()[0, 2], LIGHT.floor).mean() > 0.9
    user.press("Ctrl+Shift+Z")
    assert near(user.cells()[0, 2], LIGHT.wall).mean() > 0.9


def test_rewards_rules_and_size(opened):
    user = opened()
    user.click("Design")
    user.click("Reward −5")
    user.type("tile_reward", "0,125", enter=False)
    user.drag((1, 1))
    user.click("Cliff −100")
    user.drag((1, 2))
    for name, text in (("step_reward", "-0.001"), ("slip", "0.25"), ("discount", "0.9"), ("rows", 6), ("columns", 13)):
        user.type(name, text)
    user.type("discount", "7")  # out of range, so not taken
    world = user.experiment.world
    assert (world.tile_at((1, 1)).reward, world.rows[1][2], world.shape) == (0.125, "C", (6, 13))
    assert (world.step_reward, world.slip, world.discount) == (-0.001, 0.25, 0.9)


def test_passing_through_a_box_does_not_round_its_value(opened):
    user = opened("frozen-lake")
    user.click("Design")
    user.control("slip").setFocus()
    user.press("Return")
    user.press("Tab")
    assert user.experiment.world.slip == 2 / 3


def test_drawing_from_the_keyboard(opened):
    user = opened()
    for key in ("Ctrl+1", "Down", "Down", "Shift+Right", "Return", "Right", "Return", "Del", "N", "N", "Up", "Return"):
        user.press(key)
    assert user.experiment.world.rows[:2] == ("..S.........", "##..........")


def test_a_world_without_a_start_says_so_and_cannot_run(opened):
    user = opened()
    user.click("Design")
    user.drag((3, 0))
    user.click("Learn")
    user.settle()
    assert "no start" in user.window.learn.world_card.problem.text() and not user.window.transport.run.isEnabled()
    user.press("Ctrl+Z")
    user.settle()
    assert not user.window.learn.world_card.problem.isVisible() and user.window.transport.run.isEnabled()


def test_a_world_that_was_opened_unfinished_can_be_run_once_it_is_mended(opened, written):
    user = opened(written('[world]\nmap = "..G"'))
    user.click("Start")
    user.drag((0, 0))
    user.click("step")
    user.settle()
    assert user.step_count == 1
