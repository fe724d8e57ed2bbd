from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import label

from tdsim.worlds.editing import line, paint, resize
from tdsim.worlds.generate import maze
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import FLOOR, WALL, Tile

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
