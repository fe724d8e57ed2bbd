from dataclasses import replace

import numpy as np
import pytest

import tdsim
from tdsim.worlds.arranging import (
    Turn,
    copy,
    move,
    paste,
    splice,
    turn,
    turned_box,
)
from tdsim.worlds.grid import Grid
from tdsim.worlds.regions import Box
from tdsim.worlds.tiles import Tile

GRID = Grid(
    ("ST..", "W#..", "...U"),
    (Tile("T", goto=(1, 0)), Tile("U", goto=(0, 0)), Tile("W", wind=(-1, 2))),
    policy=(">...", "....", "v..."),
)
CORNER = Box(0, 0, 2, 2)


def targets(grid):
    return {cell: goto for cell in grid.states if (goto := grid.tile_at(cell).goto)}


def test_moving_takes_targets_and_arrows_along():
    moved = move(GRID, CORNER, 1, 1)
    assert moved.rows == ("....", ".ST.", ".W#U")
    assert moved.policy == ("....", ".→..", "↓...")
    assert targets(moved) == {(1, 2): (2, 1), (2, 3): (1, 1)}


def test_a_copy_has_its_own_targets_inside_and_shares_those_outside():
    pasted = paste(GRID, copy(GRID, CORNER), (0, 2))
    assert targets(pasted) == {(0, 1): (1, 0), (0, 3): (1, 2), (2, 3): (0, 0)}
    assert targets(paste(GRID, copy(GRID, Box(2, 3, 1, 1)), (2, 2)))[2, 2] == (0, 0)


def test_pasting_into_another_world_merges_tiles_by_meaning():
    source = Grid(("ABG",), (Tile("A", reward=1), Tile("B", reward=2)))
    other = Grid(("SAG..",), (Tile("A", reward=2), Tile("G", reward=9, terminal=True)))
    pasted = paste(other, copy(source, Box(0, 0, 5, 5)), (0, 2))
    assert [pasted.tile_at((0, column)).reward for column in range(5)] == [None, 2, 1, 2, 1]
    assert pasted.rows[0][3] == "A" and len(pasted.tiles) == 4


def test_what_falls_off_the_map_is_left_out():
    assert paste(GRID, copy(GRID, CORNER), (-1, 3)).rows[0] == "ST.W"
    assert paste(GRID, copy(GRID, CORNER), (9, 9)) == GRID
    assert "lost its target" in str(list(move(GRID, Box(1, 0, 1, 1), 0, -1).problems()))


def test_turning_a_selection():
    turned = turn(GRID, Turn.CLOCKWISE, CORNER)
    assert [row[1] for row in turned.rows] == ["S", "T", "."] and turned.rows[1][0] == "#"
    assert turned.tile_at((0, 0)).wind == (2, 1)
    assert turned.policy == (".↓..", "....", "↓...")
    assert targets(turned) == {(1, 1): (0, 0), (2, 3): (0, 1)}
    assert turn(turned, Turn.ANTICLOCKWISE, CORNER) == GRID


def test_a_turned_selection_stays_on_the_map():
    assert turned_box(GRID, Turn.CLOCKWISE, Box(2, 1, 1, 3)) == Box(0, 1, 3, 1)
    with pytest.raises(tdsim.TdsimError, match="4 × 1 and does not fit"):
        turn(GRID, Turn.CLOCKWISE, Box(0, 0, 1, 4))


@pytest.mark.parametrize(
    ("how", "alike"),
    [
        (Turn.CLOCKWISE, lambda v: np.rot90(v, -1)),
        (Turn.ANTICLOCKWISE, np.rot90),
        (Turn.HALF, lambda v: np.rot90(v, 2)),
        (Turn.FLIP_LEFT_RIGHT, np.fliplr),
        (Turn.FLIP_UP_DOWN, np.flipud),
    ],
)
def test_a_turned_world_has_the_turned_values(how, alike):
    exp = tdsim.load("expedition", method="td-evaluation", policy="drawn").with_policy({(0, 0): "right", (4, 4): "up"})
    exp = exp.with_world(replace(exp.world, slip_weights=(("forward", 0.8), ("left", 0.2))))
    turned = exp.with_world(turn(exp.world, how))
    expected = alike(tdsim.reference(exp).v.reshape(exp.world.shape))
    np.testing.assert_allclose(tdsim.reference(turned).v.reshape(turned.world.shape), expected)


def test_inserting_and_deleting():
    grown = splice(splice(GRID, 0, 1, added=2), 1, 0, added=1)
    assert grown.rows == (".ST..", ".....", ".....", ".W#..", "....U")
    assert targets(grown) == {(0, 2): (3, 1), (4, 4): (0, 1)}
    assert grown.policy[4] == ".↓..."
    assert splice(splice(grown, 1, 0, removed=1), 0, 1, removed=2) == GRID
    assert splice(GRID, 0, 3, added=1).rows[2:] == ("...U", "....")
    assert "'T' has lost its target" in str(next(splice(GRID, 0, 1, removed=1).problems()))
    with pytest.raises(tdsim.TdsimError, match="at least one column"):
        splice(GRID, 1, 0, removed=4)
    with pytest.raises(tdsim.TdsimError, match="limit is 500"):
        splice(GRID, 0, 0, added=498)
