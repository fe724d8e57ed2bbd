"""The rules of a grid, worked out for all its cells at once."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdsim.errors import TdsimError
from tdsim.worlds.grid import MAP, Grid
from tdsim.worlds.mdp import Flags, Floats, Indices, Ints, Mdp, build_mdp
from tdsim.worlds.moves import COMPASS, Move, slipped_moves, weighted_moves
from tdsim.worlds.tiles import Cell, Tile, Tiles

MAX_OUTCOMES = 25_000_000
_NO_GOTO, TO_START = -1, -2


class Dynamics(NamedTuple):
    """A grid's MDP, and what each of its outcomes looks like on the map."""

    mdp: Mdp
    made: NDArray[np.int8]  # the move really made, as an index into COMPASS
    reached: Indices  # the cell where move and wind left the agent, before any goto


class CellRules(NamedTuple):
    """The properties of a cell that decide how many outcomes its actions have."""

    slip: float | None
    wind: Cell
    gusts: bool
    skips_move: bool  # acting here ends the episode or teleports, so no move is made

    @classmethod
    def of(cls, tile: Tile) -> "CellRules":
        return cls(0.0 if tile.on_leave else tile.slip, tile.wind, tile.gusts, tile.terminal or tile.goto is not None)


class _Branch(NamedTuple):
    move: Move
    push: Cell
    probability: float


@lru_cache(maxsize=2)  # not kept on the grid: an undo history holds many grids, and these arrays are large
def dynamics(grid: Grid) -> Dynamics:
    """Build the MDP of a grid. If the grid has problems, raise the first one."""
    for problem in grid.problems():
        raise problem
    cells = CellArrays(grid)
    groups = [
        (states, [list(branches_of(grid, rules, move)) for move in grid.move_set]) for rules, states in cells.by_rules()
    ]
    counts = np.zeros((cells.count, len(grid.move_set)), np.int64)
    for states, by_action in groups:
        counts[states] = [len(branches) for branches in by_action]
    total = _within_limit(counts.sum())
    first = (np.cumsum(counts) - counts.ravel()).reshape(counts.shape)

    probability, reward, noise = np.empty(total), np.empty(total), np.empty(total)
    made, reached, landing = np.empty(total, np.int8), np.empty(total, np.uint32), np.empty(total, np.int32)
    ends = np.empty(total, bool)
    for states, by_action in groups:
        for action, branches in enumerate(by_action):
            for offset, branch in enumerate(branches):
                at = first[states, action] + offset
                there, blocked = cells.move_agent(states, branch)
                probability[at], made[at], reached[at] = branch.probability, COMPASS.index(branch.move), there
                reward[at], noise[at] = cells.rewards(states, there, blocked)
                landing[at], ends[at] = cells.next_states(states, there)

    to_start = landing == TO_START
    if len(cells.starts) > 1 and to_start.any():  # such an outcome splits into one for each start
        copies = np.where(to_start, len(cells.starts), 1)
        _within_limit(copies.sum())
        counts[counts > 0] = np.add.reduceat(copies, first[counts > 0])
        probability, reward, noise = (probability / copies).repeat(copies), reward.repeat(copies), noise.repeat(copies)
        made, reached = made.repeat(copies), reached.repeat(copies)
        landing, ends = landing.repeat(copies), ends.repeat(copies)
    landing[landing == TO_START] = np.tile(cells.starts, np.count_nonzero(to_start))

    mdp = build_mdp(
        discount=grid.discount,
        starts=cells.starts,
        terminal=cells.terminal & ~cells.on_leave,
        counts=counts,
        probability=probability,
        next_state=landing.view(np.uint32),
        reward=reward,
        noise=noise,
        ends=ends,
    )
    return Dynamics(mdp, made, reached)


def _within_limit(outcomes: int) -> int:
    if outcomes > MAX_OUTCOMES:
        raise TdsimError(
            f"This world's moves have {outcomes:,} outcomes in total, but the limit is {MAX_OUTCOMES:,}. "
            "Use a smaller map, or fewer moves, gusts or starts.",
            MAP,
        )
    return int(outcomes)


def branches_of(grid: Grid, rules: CellRules, move: Move) -> Iterator[_Branch]:
    """Each possible result of an action: the move made, the wind's push and their joint probability."""
    if rules.skips_move:
        yield _Branch(COMPASS[-1], (0, 0), 1.0)
        return
    if rules.slip is None and grid.slip_weights is not None:
        moves = weighted_moves(move, dict(grid.slip_weights))
    else:
        slip = grid.slip if rules.slip is None else rules.slip
        moves = slipped_moves(move, slip, grid.slip_mode, grid.move_set)
    down, right = ((part - 1, part, part + 1) if part and rules.gusts else (part,) for part in rules.wind)
    for (made, probability), push in product(moves.items(), product(down, right)):
        yield _Branch(made, push, probability / (len(down) * len(right)))


class CellArrays:
    """A grid's tiles as arrays by state."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.kinds = grid.kinds.ravel()
        self.count = len(self.kinds)
        each = Tiles(grid.tiles).each
        self.open = np.pad(~each("wall")[self.kinds].reshape(grid.shape), 1)
        self.starts = np.flatnonzero(each("start")[self.kinds])
        self.on_leave: Flags = each("on_leave")[self.kinds]
        self.terminal: Flags = each("terminal")[self.kinds]
        reward = each("reward", float)[self.kinds]
        self.has_reward, self.reward = ~np.isnan(reward), np.nan_to_num(reward) + 0.0
        self.noise = each("noise", float)[self.kinds]
        targets = np.array([_NO_GOTO if tile.goto is None else self._target(tile) for tile in grid.legend.values()])
        self.goto = targets[self.kinds]

    def _target(self, tile: Tile) -> int:
        return self.grid.state_of(tile.goto) if isinstance(tile.goto, tuple) else TO_START

    def by_rules(self) -> Iterator[tuple[CellRules, Ints]]:
        """The states where an agent can act, in groups that have the same rules."""
        groups: dict[CellRules, list[int]] = {}
        for kind, tile in enumerate(self.grid.legend.values()):
            if tile.standable:
                groups.setdefault(CellRules.of(tile), []).append(kind)
        for rules, kinds in groups.items():
            yield rules, np.flatnonzero(np.isin(self.kinds, kinds))

    def move_agent(self, states: Ints, branch: _Branch) -> tuple[Ints, Flags]:
        """Where the move and then the wind leave the agent, and whether the move was blocked."""
        row, column = np.divmod(states, self.grid.shape[1])

        def shift(down: int, right: int, moving: Flags) -> Flags:
            going: Flags = moving & self.open[row + 1 + down, column + 1 + right]
            row[...] += down * going
            column[...] += right * going
            return going

        blown = np.ones(len(states), bool)
        blocked = ~shift(*branch.move.vector, blown)
        for gone in range(max(map(abs, branch.push))):
            down, right = (int(np.sign(part)) * (abs(part) > gone) for part in branch.push)
            blown = shift(down, right, blown)
        return row * self.grid.shape[1] + column, blocked

    def rewards(self, here: Ints, there: Ints, blocked: Flags) -> tuple[Floats, Floats]:
        """The mean reward and its noise. A reward for leaving and one for entering add up."""
        grid = self.grid
        leaving, entering = self.on_leave[here], (there != here) & ~self.on_leave[there]
        bump = grid.step_reward if grid.bump_reward is None else grid.bump_reward
        reward = np.where(
            (leaving & self.has_reward[here]) | (entering & self.has_reward[there]),
            leaving * self.reward[here] + entering * self.reward[there],
            np.where(blocked & (there == here), bump, grid.step_reward),
        )
        return reward, np.hypot(leaving * self.noise[here], entering * self.noise[there])

    def next_states(self, here: Ints, there: Ints) -> tuple[Ints, Flags]:
        """The next state after any goto, and whether the episode ends."""
        applies = (there == here) == self.on_leave[there]  # on entering the cell, or on acting in an "on leave" cell
        teleports = applies & (self.goto[there] != _NO_GOTO)
        return np.where(teleports, self.goto[there], there), applies & self.terminal[there]
