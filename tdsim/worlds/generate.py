"""Grids to begin from."""

import numpy as np

from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import FLOOR, GOAL, START, WALL, Cell


def empty_room(height: int, width: int) -> Grid:
    """Open floor, with a start at the top left and a goal at the bottom right."""
    return _finished([[FLOOR.symbol] * width for _ in range(height)], (height - 1, width - 1))


def maze(height: int, width: int, seed: int) -> Grid:
    """Corridors with one way between any two places, dug by a depth-first walk."""
    rng = np.random.default_rng(seed)
    cells = [[WALL.symbol] * width for _ in range(height)]
    cells[0][0] = FLOOR.symbol
    path = [(0, 0)]
    while path:
        row, column = path[-1]
        near = ((row - 2, column), (row, column + 2), (row + 2, column), (row, column - 2))
        undug = [(r, c) for r, c in near if 0 <= r < height and 0 <= c < width and cells[r][c] == WALL.symbol]
        if undug:
            r, c = undug[rng.integers(len(undug))]
            cells[r][c] = cells[(row + r) // 2][(column + c) // 2] = FLOOR.symbol
            path.append((r, c))
        else:
            path.pop()
    if height % 2 == 0 or width % 2 == 0:  # corridors run along even lines, so the last corner needs a way in
        cells[(height - 1) // 2 * 2][width - 1] = FLOOR.symbol
    return _finished(cells, (height - 1, width - 1))


def _finished(cells: list[list[str]], goal: Cell) -> Grid:
    cells[goal[0]][goal[1]] = GOAL.symbol
    cells[0][0] = START.symbol
    # A cost for each step drives the agent on to what it has not tried; without it, mazes are rarely solved.
    return Grid(tuple(map("".join, cells)), step_reward=-1, discount=0.99)
