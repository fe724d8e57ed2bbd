"""Asks which picture is wanted, and which steps."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QLabel, QWidget

from tdsim.gui.export import pictures
from tdsim.gui.widgets.basic import button, column, describe, label, row
from tdsim.gui.widgets.fields import ChoiceField, NumberField, commit_typing
from tdsim.lab.run.csv_tables import MOST_STEPS

_PREVIEW = 720, 440


def copy_picture(make: pictures.Make) -> None:
    content = QMimeData()
    content.setImageData(pictures.image_of(make))
    QApplication.clipboard().setMimeData(content)


class PictureDialog(QDialog):
    """`save` is given the figure's title and its maker, and says whether it wrote a file."""

    def __init__(
        self, parent: QWidget, figures: Mapping[str, pictures.Make], save: Callable[[str, pictures.Make], bool]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export a picture")
        self._figures, self._save = figures, save
        titles = {title: title for title in figures}
        self._choice = ChoiceField("figure", "View", "What the picture shows.", titles, labelled=False)
        self._choice.edited.connect(self._preview)
        self._choice.setMinimumWidth(280)
        self.picture = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.picture.setFixedSize(*_PREVIEW)
        describe(self.picture, "Preview", "It is always light, as a report is.")
        saving = button("Save…", "As PNG, SVG or PDF.", self._save_and_close)
        buttons = (
            button("Cancel", "Export nothing.", self.reject),
            button("Copy", "Put it on the clipboard.", self._copy),
        )
        layout = column(self.picture, row(self._choice, None, *buttons, saving), spacing=12)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        saving.setDefault(True)
        self._preview()

    @property
    def _title(self) -> str:
        return str(self._choice.box.currentData())

    def _preview(self) -> None:
        ratio = self.devicePixelRatioF()
        image = pictures.image_of(self._figures[self._title], ratio)
        room = (self.picture.size() * ratio).boundedTo(image.size())
        fitted = image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
        self.picture.setPixmap(QPixmap.fromImage(fitted))

    def _copy(self) -> None:
        copy_picture(self._figures[self._title])
        self.accept()

    def _save_and_close(self) -> None:
        if self._save(self._title, self._figures[self._title]):
            self.accept()


def ask_for_steps(parent: QWidget, now: int, furthest: int) -> tuple[int, int] | None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Export a stretch of steps")
    first = NumberField("first_step", "From step", "The first step to write.", 1, furthest, whole=True)
    count = NumberField(
        "step_total", "Steps", f"How many, up to {MOST_STEPS:,}.", 1, min(furthest, MOST_STEPS), whole=True
    )
    first.box.setFixedWidth(130)
    first.show_value(max(now - 999, 1))
    count.show_value(min(max(now, 1), 1000))
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(commit_typing)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = column(
        label("A row for each update: its choice, move and sum.", "muted"), first, count, buttons, spacing=10
    )
    layout.setContentsMargins(14, 14, 14, 14)
    dialog.setLayout(layout)
    agreed, begin = dialog.exec(), int(first.box.value())
    dialog.deleteLater()
    return (begin, min(begin + int(count.box.value()) - 1, furthest)) if agreed else None
