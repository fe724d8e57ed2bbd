from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import label

import tdsim
from tdsim.worlds import palette
from tdsim.worlds.editing import clear, paint, resize, set_reward, set_target
from tdsim.worlds.generate import lake, maze, rooms
from tdsim.worlds.grid import Grid
from tdsim.worlds.regions import Box, flood, line, outline
from tdsim.worlds.tiles import FLOOR, WALL, Tile, TileKind

cells = st.tuples(st.integers(-20, 20), st.integers(-20, 20))


def test_painting_ignores_cells_off_the_map():
    grid = paint(Grid(("S..", "..G")), [(0, 1), (-1, 0), (1, 3)], WALL)
    assert grid.rows == ("S#.", "..G")
    assert paint(grid, [(0, 1)], FLOOR).rows == ("S..", "..G")


def test_each_reward_gets_one_symbol_however_many_there_are():
    grid = Grid(("." * 200,) * 2)
    for row in range(2):
        for column in range(200):
            grid = paint(grid, [(row, column)], Tile("R", reward=column))
    assert [grid.tile_at((1, column)).reward for column in range(200)] == list(range(200))
    assert len(grid.tiles) == 200


def test_a_new_goal_reward_leaves_old_goals_alone():
    grid = paint(Grid(("S.G",)), [(0, 1)], Tile("G", reward=5, terminal=True))
    assert [grid.tile_at((0, column)).reward for column in (1, 2)] == [5, 1]


def test_resizing_keeps_the_top_left():
    assert resize(Grid(("S#.", "..G")), 3, 2).rows == ("S#", "..", "..")
    assert resize(Grid(("S#.", "..G")), 1, 5).rows == ("S#...",)


@given(cells, cells)
def test_a_line_has_no_gaps(begin, end):
    drawn = line(begin, end)
    assert (drawn[0], drawn[-1]) == (begin, end)
    assert all(abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1 for a, b in pairwise(drawn))


@pytest.mark.parametrize("shape", [(21, 21), (6, 9), (7, 4), (8, 8), (1, 2), (2, 1), (2, 2)])
def test_a_maze_is_all_connected(shape):
    grid = maze(*shape, seed=3)
    assert grid.shape == shape
    assert (grid.rows[0][0], grid.rows[-1][-1]) == ("S", "G")
    assert label(np.array([list(row) for row in grid.rows]) != "#")[1] == 1


@given(st.sampled_from([rooms, lake]), st.integers(1, 30), st.integers(2, 30), st.integers(0, 99))
def test_generated_worlds_can_be_solved_and_repeat(generate, height, width, seed):
    grid = generate(height, width, seed)
    groups, count = label(np.isin([list(row) for row in grid.rows], list("S.G")))
    assert (grid.shape, grid.rows[0][0], grid.rows[-1][-1]) == ((height, width), "S", "G")
    assert groups[0, 0] == groups[-1, -1] and (count == 1 or generate is lake)
    assert grid == generate(height, width, seed)


def test_generated_worlds_are_not_bare():
    assert rooms(15, 15, 0) != rooms(15, 15, 1) and "".join(rooms(15, 15, 0).rows).count("#") > 20
    assert "".join(lake(9, 9, 0, holes=1).rows).count("H") == 81 - 17


def test_shapes():
    grid, box = Grid(("....",) * 4), Box.between((3, 0), (1, 2))
    assert paint(grid, box.shifted(1, 2), WALL).rows == ("....", "....", "..##", "..##")
    ring = paint(grid, outline(box), WALL)
    assert ring.rows == ("....", "###.", "#.#.", "###.")
    assert flood(ring, (2, 1)) == [(2, 1)] and len(flood(ring, (0, 0))) == 7
    assert flood(Grid((".#", "#.")), (0, 0)) == [(0, 0)]


def test_a_reward_changes_nothing_else_about_a_cell():
    grid = Grid(("S.#GW",), (Tile("W", wind=(1, 0)),))
    start, floor, wall, goal, wind = map(set_reward(grid, Box.around(grid), -3).tile_at, grid.states)
    assert {tile.reward for tile in (start, floor, goal, wind)} == {-3}
    assert (start.start, wall, goal.terminal, wind.wind) == (True, WALL, True, (1, 0))
    assert set_reward(set_reward(grid, [(0, 0), (0, 1)], 2), [(0, 0), (0, 1)], None) == grid


def test_only_automatic_tiles_go_with_their_last_cell():
    grid = palette.add_tile(Grid(("SA.",), (Tile("A", reward=1),)), Tile("B", reward=2))
    for reward in (2, 3, 4):
        grid = set_reward(grid, [(0, 1), (0, 2)], reward)
    assert [tile.reward for tile in grid.tiles] == [1, 2, 4]
    assert [symbol for symbol in grid.legend if symbol not in grid.automatic] == list(".#SGAB")
    assert [tile.symbol for tile in clear(grid, Box.around(grid)).tiles] == ["A", "B"]
    named = palette.edit_tile(grid, grid.rows[0][1], Tile("M", reward=4))
    assert named.rows == ("SMM",) and len(clear(named, Box.around(grid)).tiles) == 3
    assert [tile.symbol for tile in palette.remove_unused_tiles(named).tiles] == ["M"]


def test_a_label_never_decides_what_a_tile_is():
    assert Tile("A", reward=0, terminal=True, name="Goal").kind is TileKind.PIT
    assert Tile("A", reward=1, terminal=True, name="Pit").kind is TileKind.GOAL
    assert Tile("A", reward=1, terminal=True, role="pit").kind is TileKind.PIT
    grid = Grid(("SAG",), (Tile("A", reward=5, terminal=True, name="Can"),))
    costly = set_reward(grid, [(0, 1), (0, 2)], -1)
    assert [(costly.tile_at((0, at)).goal, costly.tile_at((0, at)).name) for at in (1, 2)] == [
        (True, "Can"),
        (True, ""),
    ]


def test_editing_the_palette():
    grid = Grid(("SAAG",), (Tile("A", reward=1),))
    assert palette.edit_tile(grid, "A", Tile("A", slip=0.5)).tile_at((0, 2)).slip == 0.5
    assert palette.edit_tile(grid, "G", Tile("G", reward=5)).tile_at((0, 3)).reward == 5
    assert palette.remove_tile(grid, "A") == Grid(("S..G",))
    assert palette.free_symbol(grid, "mud") == "M"
    with pytest.raises(tdsim.TdsimError, match="Another tile has the symbol 'G'"):
        palette.edit_tile(grid, "A", Tile("G", reward=1))
    with pytest.raises(tdsim.TdsimError, match="built in"):
        palette.remove_tile(grid, "#")


def test_one_teleport_is_aimed_at_a_time():
    grid = set_target(Grid(("STT..",), (Tile("T", reward=2, goto=(0, 0)),)), (0, 1), (0, 3))
    grid = set_target(set_target(grid, (0, 2), (0, 4)), (0, 3), "start")
    assert [grid.tile_at((0, column)).goto for column in (1, 2, 3)] == [(0, 3), (0, 4), "start"]
    assert grid.rows[0][2] == "T" and grid.tile_at((0, 1)).reward == 2
