"""Changes to a table world, as in a spreadsheet. Each gives a new one, which may be unfinished.

Rows count from 0, and columns are those of `COLUMNS`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tdsim.errors import TdsimError
from tdsim.worlds import checks
from tdsim.worlds.dynamics import dynamics
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Floats
from tdsim.worlds.table import BLANK, RANGES, Name, Row, Rows, Table, check_row_count, numbered
from tdsim.worlds.typed import flag_from, name_as_text, name_from, number_as_text, number_from

COLUMNS = Row._fields


def new_table() -> Table:
    """A small world to begin from."""
    rows = (Row("A", "stay", "A"), Row("A", "go", "B"), Row("B", "go", "end", 0.8, 1), Row("B", "go", "A", 0.2))
    return Table(Rows(rows), start=("A",), terminal=("end",))


def cell_text(table: Table, row: int, column: int) -> str:
    """As `set_cells` reads it back."""
    value: Any = table.rows[row][column]
    if COLUMNS[column] == "terminal":
        return str(value).lower()
    return number_as_text(value) if COLUMNS[column] in RANGES else name_as_text(value)


def set_cells(table: Table, typed: Mapping[tuple[int, int], str]) -> Table:
    """Type into cells, by (row, column). Rows are added as needed, and an empty number is its default.

    What cannot be read changes nothing, and raises an error with its `row` and its column's name as `key`.
    """
    changed: dict[int, Row] = {}
    for (row, column), text in typed.items():
        if row < 0 or not 0 <= column < len(COLUMNS):
            raise TdsimError(f"That does not fit: the table has {len(COLUMNS)} columns. Begin further to the left.")
        name = COLUMNS[column]
        old = changed.get(row) or (table.rows[row] if row < len(table.rows) else BLANK)
        try:
            changed[row] = old._replace(**{name: _value(name, text)})
        except TdsimError as error:
            raise TdsimError(f"Row {row + 1}, {name}: {error}", (name,), row) from None
    draft = _Draft(table)
    draft.insert(len(table.rows), [BLANK] * (max(changed, default=0) + 1 - len(table.rows)))
    draft.columns[:, list(changed)] = draft.numbered(changed.values())
    return draft.finished()


def unreadable(typed: Mapping[tuple[int, int], str]) -> dict[tuple[int, int], str]:
    """The cells whose text `set_cells` would refuse, each with the reason."""
    faults = {}
    for (row, column), text in typed.items():
        try:
            if 0 <= column < len(COLUMNS):
                _value(COLUMNS[column], text)
        except TdsimError as error:
            faults[row, column] = str(error)
    return faults


def paste_cells(table: Table, row: int, column: int, block: Sequence[Sequence[str]]) -> Table:
    """Type a block of cells, with its top left one here."""
    check_row_count(row + len(block))
    cells = {(row + r, column + c): text for r, line in enumerate(block) for c, text in enumerate(line)}
    return set_cells(table, cells)


def insert_rows(table: Table, before: int, rows: Iterable[Row] = (BLANK,)) -> Table:
    draft = _Draft(table)
    draft.insert(min(max(before, 0), len(table.rows)), rows)
    return draft.finished()


def delete_rows(table: Table, rows: Iterable[int]) -> Table:
    """If none is left, a blank one takes their place."""
    draft = _Draft(table)
    draft.columns = draft.columns[:, ~np.isin(np.arange(len(table.rows)), list(rows))]
    if not draft.columns.size:
        draft.insert(0, [BLANK])
    return draft.finished()


def balance(table: Table) -> Table:
    """Scale the chances that do not add up to 1 so that they do, unless all are 0."""
    draft, totals = _Draft(table), table.totals[table.rows.state, table.rows.action]
    draft.columns[COLUMNS.index("probability")] /= np.where(table.unbalanced & (totals > 0), totals, 1)
    return draft.finished()


def set_starts(table: Table, states: Iterable[Name]) -> Table:
    """With none, episodes begin in the first row's state."""
    return replace(table, start=tuple(dict.fromkeys(states)))


def set_terminals(table: Table, states: Iterable[Name]) -> Table:
    return replace(table, terminal=tuple(dict.fromkeys(states)))


def as_table(grid: Grid) -> Table:
    """A table with the grid's dynamics. States are named like "(0, 1)"; walls and teleports are left out."""
    mdp = dynamics(grid).mdp
    check_row_count(len(mdp.chance))
    state, action = np.divmod(np.repeat(np.arange(mdp.offered.size), np.diff(mdp.first)), len(grid.actions))
    exits = mdp.ends & ~mdp.terminal[mdp.next_state]  # cells that pay on leaving have rows, so the row must end it
    columns = np.array([state, action, mdp.next_state, mdp.chance, mdp.reward, mdp.noise, exits], float)
    names = [str(cell) for cell in grid.states]
    ends = np.intersect1d(np.flatnonzero(mdp.terminal), mdp.next_state)
    drawn = grid.drawn_actions()
    return Table(
        Rows.from_columns(columns, names, grid.actions, names),
        start=tuple(names[state] for state in mdp.starts),
        terminal=tuple(names[state] for state in ends),
        discount=grid.discount,
        policy=tuple((names[s], grid.actions[drawn[s]]) for s in np.flatnonzero((drawn >= 0) & (mdp.choices > 0))),
    )


def _value(column: str, text: str) -> Any:
    if column == "terminal":
        return flag_from(text)
    if column not in RANGES:
        return name_from(text)
    if not text.strip():
        return Row._field_defaults[column]
    return checks.number((column,), number_from(text), *RANGES[column])


class _Draft:
    """A table's columns while they are being changed."""

    def __init__(self, table: Table) -> None:
        self._table, self.columns = table, table.rows.columns.copy()
        self._states = dict(table.numbers)
        self._actions = {name: number for number, name in enumerate(table.actions)}

    def numbered(self, rows: Iterable[Row]) -> Floats:
        return numbered(rows, self._states, self._actions)

    def insert(self, before: int, rows: Iterable[Row]) -> None:
        self.columns = np.hstack([self.columns[:, :before], self.numbered(rows), self.columns[:, before:]])

    def finished(self) -> Table:
        old = self._table.rows
        rows = Rows.from_columns(self.columns, [*self._states], [*self._actions], old.state_order, old.action_order)
        states = set(rows.states)
        return replace(self._table, rows=rows, policy=tuple(each for each in self._table.policy if each[0] in states))
