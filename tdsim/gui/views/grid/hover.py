"""The card that gives a cell's exact values."""

from html import escape

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QLabel, QWidget

from tdsim.exact.greedy import greedy_actions
from tdsim.gui.views.grid.tile_art import look_of
from tdsim.gui.views.scene import Scene
from tdsim.gui.widgets import theme
from tdsim.lab.wording import action_name, number, place, signed
from tdsim.worlds.outcomes import Outcome, outcomes
from tdsim.worlds.tiles import NOWHERE, Cell, Tile

_MOST_ACTIONS, _MOST_OUTCOMES = 16, 24


class HoverCard(QLabel):
    """Unlike a tooltip, it keeps up with a run while the pointer rests."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("hover")
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def show_cell(self, scene: Scene, cell: Cell, beside: QRectF) -> None:
        self.show_beside(_describe(scene, cell), beside)

    def show_beside(self, html: str, beside: QRectF) -> None:
        self.setText(html)
        self.adjustSize()
        parent = self.parentWidget()
        assert parent is not None
        fits_right = beside.right() + 8 + self.width() <= parent.width()
        x = beside.right() + 8 if fits_right else beside.left() - 8 - self.width()
        self.move(max(int(x), 0), max(min(int(beside.top()), parent.height() - self.height()), 0))
        self.show()


def effects(tile: Tile) -> list[str]:
    """What a tile does, in words."""
    does = []
    if tile.reward is not None or tile.noise:
        noise = f" ± {number(tile.noise, 6)}" if tile.noise else ""
        does.append(f"pays {'the step reward' if tile.reward is None else number(tile.reward, 8)}{noise}")
    if tile.terminal:
        does.append("ends the episode")
    if tile.goto is not None:
        does.append(f"leads to {_target(tile.goto if isinstance(tile.goto, tuple) else None)}")
    lines = [f"{'Acting here' if tile.on_leave else 'Entering'} {' and '.join(does)}."] if does else []
    if tile.wind != (0, 0):
        ways = zip(tile.wind, (("up", "down"), ("left", "right")), strict=True)
        pushes = ", ".join(f"{abs(part)} {names[part > 0]}" for part, names in ways if part)
        lines.append(f"Wind pushes {pushes}{', in gusts' * tile.gusts}.")
    if tile.slip is not None:
        lines.append(f"Moves out of it slip with chance {number(tile.slip)}.")
    return lines + ["Episodes begin here."] * tile.start


def ways_out(scene: Scene, cell: Cell) -> str:
    """Where each action leads, with chances and rewards. The best actions are bold."""
    grid, overlay, muted = scene.grid, scene.overlay, theme.current().muted
    listed, state = outcomes(grid, cell), grid.state_of(cell)
    if not listed:
        return _heading(grid.tile_at(cell), cell)
    values = overlay.ranked[state] if overlay and overlay.ranked is not None and overlay.known_v[state] else None
    best = greedy_actions(values, overlay.tolerance) if overlay and values is not None else [False] * len(listed)
    rows = [f'<tr style="color:{muted}">{_cells("", "to", "chance", "pays", "Q*" * (values is not None))}</tr>']
    most = _MOST_OUTCOMES // len(listed)
    for action, each in enumerate(listed.values()):
        lines = [_outcome(outcome, cell) for outcome in each[: most - (len(each) > most)]]
        if rest := each[len(lines) :]:
            lines.append((f"{len(rest)} others", _percent(sum(outcome.chance for outcome in rest)), ""))
        name, value = action_name(grid, action), "" if values is None else number(values[action])
        for line in lines:
            weight = "bold" if best[action] else "normal"
            rows.append(f'<tr style="font-weight:{weight}">{_cells(name, *line, value)}</tr>')
            name = value = ""
    return f'{_heading(grid.tile_at(cell), cell)}<table cellspacing="2">{"".join(rows)}</table>'


def _outcome(outcome: Outcome, cell: Cell) -> tuple[str, str, str]:
    target = _target(outcome.next if isinstance(outcome.next, tuple) else None)
    where = f"{place(outcome.via)} → {target}" if outcome.via else "stays" if outcome.next == cell else target
    noise = f" ± {number(outcome.noise)}" if outcome.noise else ""
    where = "ends" if outcome.ends and outcome.next == cell else where + ", ends" * outcome.ends
    return where, _percent(outcome.chance), signed(outcome.reward) + noise


def _percent(chance: float) -> str:
    return f"{number(100 * chance, 3)}%"


def _target(cell: Cell | None) -> str:
    return "a start" if cell is None else "a lost target" if cell == NOWHERE else place(cell)


def _heading(tile: Tile, cell: Cell) -> str:
    return "<br>".join([f"<b>{place(cell)}</b> &nbsp;{escape(look_of(tile).name[:60])}", *effects(tile)])


def _describe(scene: Scene, cell: Cell) -> str:
    tile = scene.grid.tile_at(cell)
    html = _heading(tile, cell)
    if scene.overlay is None or not tile.standable:
        return html
    return html + numbers_of(scene, scene.grid.state_of(cell))


def numbers_of(scene: Scene, state: int) -> str:
    """A state's numbers on the sheet, in full."""
    overlay, snapshot = scene.overlay, scene.snapshot
    assert overlay is not None
    head = "" if overlay.q is not None else f"<br>{overlay.name} = <b>{number(overlay.v[state], 10)}</b>"
    if overlay.ranked is None:
        return head
    values, best = (
        (overlay.ranked if overlay.q is None else overlay.q)[state],
        greedy_actions(overlay.ranked[state], overlay.tolerance),
    )
    counted = snapshot is not None and overlay.palette != "count" and snapshot.experiment.abilities.acts
    heads = ("", "Q" if overlay.q is None else overlay.name, "tried" * counted)
    rows = [f'<tr style="color:{theme.current().muted}">{_cells(*heads)}</tr>']
    for action in np.flatnonzero(~np.isnan(overlay.ranked[state]))[:_MOST_ACTIONS].tolist():
        tried = f"{snapshot.visits[state, action]:,}" if snapshot and counted else ""
        cells = _cells(escape(action_name(scene.world, action)), number(values[action], 10), tried)
        rows.append(f'<tr style="font-weight:{"bold" if best[action] else "normal"}">{cells}</tr>')
    return f'{head}<table cellspacing="2">{"".join(rows)}</table>'


def _cells(first: str, *others: str) -> str:
    return f"<td>{first}</td>" + "".join(f'<td align="right">&nbsp;&nbsp;{text}</td>' for text in others)
