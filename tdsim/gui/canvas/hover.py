"""The card that gives a cell's exact values."""

from html import escape

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QLabel, QWidget

from tdsim.exact.greedy import greedy_actions
from tdsim.gui import theme
from tdsim.gui.canvas.tile_art import look_of
from tdsim.gui.scene import Scene
from tdsim.lab.wording import action_name, number, place
from tdsim.worlds.tiles import Cell, Tile

_MOST_ACTIONS = 16


class HoverCard(QLabel):
    """Unlike a tooltip, it keeps up with a run while the pointer rests."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("hover")
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def show_cell(self, scene: Scene, cell: Cell, beside: QRectF) -> None:
        self.setText(_describe(scene, cell))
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
        does.append(f"leads to {place(tile.goto) if isinstance(tile.goto, tuple) else 'a start'}")
    lines = [f"{'Acting here' if tile.on_leave else 'Entering'} {' and '.join(does)}."] if does else []
    if tile.wind != (0, 0):
        ways = zip(tile.wind, (("up", "down"), ("left", "right")), strict=True)
        pushes = ", ".join(f"{abs(part)} {names[part > 0]}" for part, names in ways if part)
        lines.append(f"Wind pushes {pushes}{', in gusts' * tile.gusts}.")
    if tile.slip is not None:
        lines.append(f"Moves out of it slip with chance {number(tile.slip)}.")
    return lines + ["Episodes begin here."] * tile.start


def _describe(scene: Scene, cell: Cell) -> str:
    tile = scene.grid.tile_at(cell)
    name = escape(look_of(tile).name[:60])
    html = "<br>".join([f"<b>{place(cell)}</b> &nbsp;{name}", *effects(tile)])
    if scene.sheet is None or not tile.standable:
        return html
    return html + numbers_of(scene, scene.grid.state_of(cell))


def numbers_of(scene: Scene, state: int) -> str:
    """A state's numbers on the sheet, in full."""
    sheet, snapshot = scene.sheet, scene.snapshot
    assert sheet is not None
    head = "" if sheet.q is not None else f"<br>{sheet.name} = <b>{number(sheet.v[state], 10)}</b>"
    if sheet.ranked is None:
        return head
    values, best = (
        (sheet.ranked if sheet.q is None else sheet.q)[state],
        greedy_actions(sheet.ranked[state], sheet.tolerance),
    )
    counted = snapshot is not None and sheet.palette != "count" and not snapshot.experiment.method.sweep
    heads = ("", "Q" if sheet.q is None else sheet.name, "tried" * counted)
    rows = [f'<tr style="color:{theme.current().muted}">{_cells(*heads)}</tr>']
    for action in np.flatnonzero(~np.isnan(sheet.ranked[state]))[:_MOST_ACTIONS].tolist():
        tried = f"{snapshot.visits[state, action]:,}" if snapshot and counted else ""
        cells = _cells(escape(action_name(scene.world, action)), number(values[action], 10), tried)
        rows.append(f'<tr style="font-weight:{"bold" if best[action] else "normal"}">{cells}</tr>')
    return f'{head}<table cellspacing="2">{"".join(rows)}</table>'


def _cells(first: str, *others: str) -> str:
    return f"<td>{first}</td>" + "".join(f'<td align="right">&nbsp;&nbsp;{text}</td>' for text in others)
