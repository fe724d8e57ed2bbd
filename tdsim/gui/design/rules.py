"""The world's size, its rules of moving, and the words that go with it."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from tdsim.engine.agent import LARGEST
from tdsim.gui.document import Document
from tdsim.gui.fields import ChoiceField, NumberField
from tdsim.gui.widgets import Card, column, describe, heading, label, rule, scrolling
from tdsim.worlds.editing import resize
from tdsim.worlds.grid import Grid
from tdsim.worlds.tiles import MAX_SIDE

_MOVES = {"four": "Four ways", "two": "Left, right", "king": "Eight ways", "king-stay": "Eight, or stay"}
_SLIPS = {"sideways": "Sideways", "stay": "Nowhere", "other": "Any other way"}


def size_fields() -> list[NumberField]:
    return [
        NumberField(
            "rows",
            "Rows",
            "The height of the map. It grows and shrinks at the bottom.",
            1,
            MAX_SIDE,
            whole=True,
        ),
        NumberField(
            "columns",
            "Columns",
            "The width of the map. It grows and shrinks at the right.",
            1,
            MAX_SIDE,
            whole=True,
        ),
    ]


class RulesPanel(Card):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        size = size_fields()
        rules = [
            NumberField("step_reward", "Step reward", "Paid by a move that no tile pays for.", -LARGEST, LARGEST),
            NumberField("discount", "Discount γ", "What a reward is worth if it comes one step later.", 0, 1),
            NumberField("slip", "Slip", "The chance that a move goes wrong.", 0, 1),
            ChoiceField("slip_mode", "A slip goes", "Where a move that goes wrong leads.", _SLIPS),
            ChoiceField("moves", "Moves", "The actions on offer.", _MOVES),
        ]
        self._fields = {field.name: field for field in (*size, *rules)}
        for field in self._fields.values():
            field.edited.connect(self._edit)
        self._weights = label(look="muted", wrap=True)
        self._title, self._notes = QLineEdit(placeholderText="Title"), QPlainTextEdit(placeholderText="Notes")
        describe(self._title, "Title", "The name of this experiment.")
        describe(self._notes, "Notes", "Markdown, shown beside the world.")
        self._notes.setTabChangesFocus(True)
        self._title.textEdited.connect(self._edit_title)
        self._notes.textChanged.connect(self._edit_notes)
        parts = (heading("Size"), *size, rule(), heading("Rules"), *rules, self._weights, rule())
        self.setLayout(column(scrolling(column(*parts, heading("About"), self._title, self._notes))))
        document.changed.connect(self._refresh)
        document.opened.connect(self._refresh)
        self._refresh()

    def _edit(self, name: str, value: Any) -> None:
        world = self._document.experiment.world
        assert isinstance(world, Grid)
        if name in ("rows", "columns"):
            shape = (value, world.shape[1]) if name == "rows" else (world.shape[0], value)
            self._document.edit_world(resize(world, *shape), "Resize")
        else:
            changes = {name: value, "slip_weights": None} if name.startswith("slip") else {name: value}
            self._document.edit_world(replace(world, **changes), f"Change {name.replace('_', ' ')}", continuous=True)

    def _edit_title(self, title: str) -> None:
        self._document.edit(replace(self._document.experiment, title=title), "Change title", continuous=True)

    def _edit_notes(self) -> None:
        notes = self._notes.toPlainText()
        self._document.edit(replace(self._document.experiment, notes=notes), "Change notes", continuous=True)

    def _refresh(self) -> None:
        experiment = self._document.experiment
        world = experiment.world
        if not isinstance(world, Grid):
            return
        values = vars(world) | {"rows": world.shape[0], "columns": world.shape[1]}
        for name, field in self._fields.items():
            field.show_value(values[name])
        weights = ", ".join(f"{way} {chance:g}" for way, chance in world.slip_weights or ())
        self._weights.setText(f"This world slips by its own weights ({weights}). Setting the slip replaces them.")
        self._weights.setVisible(bool(weights))
        if self._title.text() != experiment.title:
            self._title.setText(experiment.title)
        if self._notes.toPlainText() != experiment.notes:
            with QSignalBlocker(self._notes):
                self._notes.setPlainText(experiment.notes)
