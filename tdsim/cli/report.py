"""Results as text, JSON and CSV."""

import json
from typing import Any

import numpy as np

from tdsim.exact.greedy import greedy_actions
from tdsim.lab.run import Run
from tdsim.lab.wording import counted, number
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Flags, Floats

_WIDEST_ARROWS, _WIDEST_VALUES = 101, 25
_TIES = {"←→": "↔", "→←": "↔", "↑↓": "↕"}


def as_json(run: Run) -> str:
    tables = {"returns": run.returns.tolist(), "q": _with_nulls(run.q), "v": _with_nulls(run.v)}
    return json.dumps({"steps": run.steps, "episodes": run.episodes, **tables}, allow_nan=False)


def as_csv(run: Run) -> str:
    columns = run.returns.tolist(), run.lengths.tolist(), run.cut_off.tolist()
    rows = (
        f"{n},{earned!r},{length},{cut:d}\n" for n, (earned, length, cut) in enumerate(zip(*columns, strict=True), 1)
    )
    return "episode,return,length,cut_off\n" + "".join(rows)


def as_text(run: Run, source: str) -> str:
    experiment = run.experiment
    title = "".join(letter if letter.isprintable() else " " for letter in experiment.title or source)
    settings = {**experiment.settings, "discount": experiment.world.discount}
    shown = ", ".join(f"{name} {value}" for name, value in settings.items() if name not in ("method", "episodes"))
    return "\n\n".join(
        [
            f"{title}: {experiment.method.title}\n{shown}",
            _arrows(experiment.world, run.q, run.visits.sum(axis=1) > 0),
            _values(experiment.world, run.v),
            _summary(run),
        ]
    )


def _with_nulls(values: Floats) -> Any:
    return np.where(np.isnan(values), np.array(None), values).tolist()


def _arrows(grid: Grid, q: Floats, visited: Flags) -> str:
    if grid.shape[1] > _WIDEST_ARROWS:
        return "The map is too wide to print. Use --plot or --json."
    greedy = greedy_actions(q)

    def mark(state: int) -> str:
        tile = grid.tile_at(grid.cell_of(state))
        if not tile.standable:
            return tile.symbol
        best = "".join(move.arrow for move, is_best in zip(grid.move_set, greedy[state], strict=True) if is_best)
        return "·" if not visited[state] else best if len(best) == 1 else _TIES.get(best, "*")

    return "Greedy actions (↔ ↕ * tied, · never visited)\n" + _table(grid, [mark(state) for state in range(len(q))])


def _values(grid: Grid, v: Floats) -> str:
    if grid.shape[1] > _WIDEST_VALUES:
        return "The values are too wide to print. Use --json."
    cells = [
        symbol if np.isnan(value) else f" {value:.4g}" for symbol, value in zip("".join(grid.rows), v, strict=True)
    ]
    return "Values\n" + _table(grid, cells)


def _table(grid: Grid, cells: list[str]) -> str:
    size, width = max(map(len, cells)), grid.shape[1]
    rows = (cells[first : first + width] for first in range(0, len(cells), width))
    return "\n".join("  " + " ".join(cell.rjust(size) for cell in row) for row in rows)


def _summary(run: Run) -> str:
    lines = [
        f"{counted(run.steps, 'step')}, {counted(run.episodes, 'episode')} ({run.cut_off.sum():,} cut off)",
        f"Value of the start: {number(run.v[run.experiment.mdp.starts].mean())}",
    ]
    if last := min(run.episodes, 100):
        earned, length = number(run.returns[-last:].mean()), number(run.lengths[-last:].mean())
        lines.append(f"Mean of the last {counted(last, 'episode')}: return {earned}, length {length}")
    return "\n".join(lines).replace("−", "-")
