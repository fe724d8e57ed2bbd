"""The card that gives a cell's exact values."""

from html import escape

from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QLabel, QWidget

from tdsim.exact.greedy import greedy_actions
from tdsim.gui import theme
from tdsim.gui.canvas.scene import Scene
from tdsim.gui.canvas.tile_art import look_of
from tdsim.lab.wording import number, place
from tdsim.worlds.tiles import Cell, Tile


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
    tile, muted = scene.grid.tile_at(cell), theme.current().muted
    name = escape(look_of(tile).name[:60])
    html = "<br>".join([f"<b>{place(cell)}</b> &nbsp;{name}", *effects(tile)])
    if scene.snapshot is None or not tile.standable:
        return html
    q, visits = scene.q[cell], scene.snapshot.visits[scene.grid.state_of(cell)]
    heads = "".join(f'<td align="right">&nbsp;&nbsp;{head}</td>' for head in ("", "Q", "tried"))
    rows = [f'<tr style="color:{muted}">{heads}</tr>']
    for move, value, count, best in zip(scene.grid.move_set, q, visits, greedy_actions(q), strict=True):
        rows.append(
            f'<tr style="font-weight:{"bold" if best else "normal"}"><td>{move.arrow} {move.name}</td>'
            f'<td align="right">&nbsp;&nbsp;{number(value, 10)}</td>'
            f'<td align="right">&nbsp;&nbsp;{count:,}</td></tr>'
        )
    return f'{html}<table cellspacing="2">{"".join(rows)}</table>'
