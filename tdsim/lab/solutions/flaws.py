"""What is wrong with a world, or likely not meant, and where."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tdsim.errors import TdsimError
from tdsim.exact import reach
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.solutions.optimal import solve
from tdsim.lab.wording import counted, number
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Flags, Ints, Mdp
from tdsim.worlds.regions import cells_with
from tdsim.worlds.table import TRANSITIONS, Table
from tdsim.worlds.world import World, mdp_of, reached_by

Kind = Literal[
    "no start", "teleport", "table", "limit", "policy", "no end", "out of reach", "trap", "endless reward", "farming"
]


class Flaw(NamedTuple):
    kind: Kind
    level: Literal["error", "warning", "note"]  # with an error, the world cannot be run
    message: str
    states: tuple[int, ...] = ()  # those concerned; a grid's `cell_of` gives their cells
    rows: tuple[int, ...] = ()  # of a table


def flaws(world: World, solving: bool = True) -> list[Flaw]:
    """The gravest first.

    The world is solved, as `solve` would and sharing its cache, only where a reward lies on a loop or nothing ends
    an episode at γ = 1. Without `solving`, missing values and farming are not looked for.
    """
    found = list(_unfinished_grid(world) if isinstance(world, Grid) else _unfinished_table(world))
    if found:
        return found
    try:
        mdp = mdp_of(world)
        reachable = reach.reachable(mdp)
        if solving:
            found += _paying_loops(world, mdp, reachable)
        of_ends = list(_ends(world, mdp, reachable, solving))
    except TdsimError as error:
        return [Flaw("limit", "error", str(error))]
    try:
        if world.policy:
            world.drawn_actions()
    except TdsimError as error:
        found.append(Flaw("policy", "warning", str(error)))
    return found + of_ends


def _unfinished_grid(grid: Grid) -> Iterator[Flaw]:
    for problem in grid.problems():
        if problem.key[-1] != "goto":
            yield Flaw("no start", "error", str(problem))
            continue
        tile = grid.legend[problem.key[-2]]
        target = [tile.goto] if isinstance(tile.goto, tuple) and grid.contains(tile.goto) else []
        yield Flaw("teleport", "error", str(problem), tuple(map(grid.state_of, cells_with(grid, tile.symbol) + target)))


def _unfinished_table(table: Table) -> Iterator[Flaw]:
    # A problem names the first row of its kind, and they come in this order.
    kinds = iter(rows for rows in (table.unfinished, table.dangling, table.unbalanced) if rows.any())
    for problem in table.problems():
        rows = np.flatnonzero(next(kinds)) if problem.key == TRANSITIONS else np.empty(0, np.int64)
        yield Flaw("table", "error", str(problem), _listed(table.rows.state[rows]), _listed(rows))


def _ends(world: World, mdp: Mdp, reachable: Flags, solving: bool) -> Iterator[Flaw]:
    possible = mdp.ends & reachable[mdp.origins]
    ends = np.flatnonzero(mdp.terminal)
    if isinstance(world, Grid):
        tiles = world.legend.values()
        exits = np.array([tile.terminal for tile in tiles])[world.kinds.ravel()]
        # A pit that nobody can fall into is no loss.
        goals = np.array([tile.goal for tile in tiles])[world.kinds.ravel()]
        ends = np.flatnonzero(exits & goals if possible.any() else exits)
    missed = np.setdiff1d(ends[~reachable[ends]], mdp.next_state[possible])
    if len(missed):
        message = f"No way leads from a start to {_named(world, missed)}. Open one, or move the goal."
        yield Flaw("out of reach", "warning", message, _listed(missed))
    elif not possible.any() and mdp.discount == 1 and solving and np.isnan(solve(Experiment(world)).start_value):
        message = "Nothing ends an episode, and at γ = 1 reward or cost adds up without end. Add a goal or lower γ."
        yield Flaw("no end", "warning", message)
    elif not possible.any():
        yield Flaw(
            "no end",
            "note",
            "Nothing ends an episode, so each runs to the step limit. Add a goal or another end, unless that is meant.",
        )
    if possible.any() and len(trapped := np.flatnonzero(reachable & ~reach.can_end(mdp))):
        message = f"An agent can get to {_named(world, trapped)}, from where no way leads to an end."
        yield Flaw("trap", "warning", message, _listed(trapped))


def _paying_loops(world: World, mdp: Mdp, reachable: Flags) -> Iterator[Flaw]:
    paying = (mdp.reward > 0) & ~mdp.ends & reachable[mdp.origins]
    if not paying.any() or not (paying := paying & reach.on_a_loop(mdp)).any():
        return
    endings = mdp.reward[mdp.ends & reachable[mdp.origins]]
    if mdp.discount < 1 and not (isinstance(world, Grid) and len(endings)):
        return  # a task that goes on for ever is meant to be farmed
    answer = solve(Experiment(world))
    if mdp.discount == 1:
        endless = np.zeros(len(reachable), bool)
        for problem in answer.problems:
            endless[list(problem.states)] |= problem.startswith("A loop that pays")
        if len(payers := _payers(world, mdp, paying & endless[mdp.origins])):
            message = (
                f"The reward at {_named(world, payers)} can be collected for ever, so at γ = 1 there are no values."
            )
            yield Flaw("endless reward", "warning", f"{message} Lower γ, or make it an exit.", _listed(payers))
            return
    # The best policy farms if it means to come round again, as opposed to slipping back by chance.
    pairs = reach.pairs_of(mdp)
    likeliest = np.zeros(mdp.offered.size)
    np.maximum.at(likeliest, pairs, mdp.probability)
    meant = mdp._replace(ends=mdp.ends | (mdp.probability < likeliest[pairs]))
    best = endings.max(initial=0) if len(endings) else np.inf
    farmed = (
        paying & reach.on_a_loop(meant, answer.greedy & mdp.available) & (answer.v[mdp.origins] > best * (1 + 1e-9))
    )
    if len(payers := _payers(world, mdp, farmed)):
        yield Flaw(
            "farming",
            "warning",
            f"Collecting the reward at {_named(world, payers)} again and again is worth "
            f"{number(answer.v[mdp.origins[farmed]].max(), 3)}, and the best end pays {number(endings.max(), 3)}, so "
            "the best policy goes round in circles. Lower that reward, or make it an exit.",
            _listed(payers),
        )


def _payers(world: World, mdp: Mdp, outcomes: Flags) -> Ints:
    """The states that these outcomes' rewards are shown in."""
    origins = mdp.origins[outcomes]
    if not isinstance(world, Grid):
        return np.unique(origins)
    on_leave = np.array([tile.on_leave for tile in world.legend.values()])[world.kinds.ravel()]
    return np.unique(np.where(on_leave[origins], origins, reached_by(world)[outcomes]))


def _named(world: World, states: Ints) -> str:
    named = ", ".join(world.name_of(state) for state in states[:3].tolist())
    return named + f" and {counted(len(states) - 3, 'other')}" * (len(states) > 3)


def _listed(numbers: Ints) -> tuple[int, ...]:
    return tuple(np.unique(numbers).tolist())
