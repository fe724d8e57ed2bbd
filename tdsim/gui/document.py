"""The open experiment: its edits, their undoing, and the file that it came from."""

import time
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from tdsim.files.sources import is_experiment_file, is_gym, is_preset, path_of
from tdsim.lab.experiment import Experiment
from tdsim.worlds.world import World

_MERGE_SECONDS = 1.0
Stamp = tuple[int, int]  # a file's time and size


class Document(QObject):
    changed = Signal()  # edited, undone or redone
    opened = Signal()  # another experiment took its place
    saved = Signal()

    def __init__(self, experiment: Experiment, source: str | None) -> None:
        super().__init__()
        self.undo_stack = QUndoStack(self)
        self.undoing = False  # while `changed` tells of an undo
        self.open(experiment, source)

    def open(self, experiment: Experiment, source: str | None) -> None:
        """`source` is a preset's name or a file; None for a new world."""
        self._take(experiment, source)
        self.opened.emit()

    def recover(self, experiment: Experiment, file: Path | None, stamp: Stamp | None) -> None:
        """Open work that was never saved. It was begun from this `file`, which then had this `stamp`."""
        self._take(experiment, None)
        self.path = file if file and is_experiment_file(file) else None
        self._imported, self.stamp, self._recovered = file, stamp, True
        self.opened.emit()

    def _take(self, experiment: Experiment, source: str | None) -> None:
        saved = experiment.saved
        self.experiment = self._kept = (
            saved.latest if saved and experiment == saved.now.experiment else experiment.afresh()
        )
        self._recovered = False
        self._opened = experiment
        self.preset = source if source and is_preset(source) else None
        path = path_of(source).absolute() if source and not self.preset else None
        self.path = path if source and path and is_experiment_file(source) else None
        self.run_path = path if experiment.saved else None
        self._imported = path if source and not is_gym(source) else None
        self.stamp = _stamp_of(self.path)
        self.undo_stack.clear()

    def take_opened(self) -> Experiment:
        """As it was opened, with any saved run. That is large, so it is given only once."""
        opened, self._opened = self._opened, self.experiment
        return opened

    @property
    def changed_outside(self) -> bool:
        """Whether another program has written the file since it was opened or saved here."""
        return _stamp_of(self.path) not in (None, self.stamp)

    @property
    def file(self) -> Path | None:
        """Where it was last saved or was read from. Only `path` may be saved over."""
        return self.path or self.run_path or self._imported

    @property
    def name(self) -> str:
        return " ".join(self.experiment.title.split()) or (self.file.stem if self.file else "Untitled")

    @property
    def modified(self) -> bool:
        """Whether closing would lose work. Trying out settings is not work until a file holds them."""
        now, kept = self.experiment, self._kept
        if self._recovered:
            return True
        if self.path is None:
            return _work_in(now) != _work_in(kept)
        return not now.is_saved_as(kept)

    def edit(self, experiment: Experiment, what: str, continuous: bool = False) -> None:
        """Edits that are `continuous`, of the same thing and close in time, undo as one."""
        if experiment != self.experiment:
            self.undo_stack.push(_Edit(self, experiment, what, continuous))

    def edit_world(self, world: World, what: str, continuous: bool = False) -> None:
        self.edit(self.experiment.with_world(world), what, continuous)

    def save(self, path: Path) -> None:
        self.experiment.save(path)
        self._kept, self.path, self.preset = self.experiment, path.absolute(), None
        self.stamp, self._recovered = _stamp_of(self.path), False
        self.undo_stack.setClean()  # so that the next edit is not merged into one already saved
        self.saved.emit()

    def note_run_saved(self, path: Path, holds: Experiment) -> None:
        """A saved run holds its world too, so a world that has no file of its own is then safe."""
        self.run_path = path.absolute()
        if self.path is None:
            self._kept = replace(self._kept, world=holds.world, title=holds.title, notes=holds.notes)
            self._recovered = False
        self.saved.emit()

    def become(self, experiment: Experiment, undoing: bool = False) -> None:
        self.experiment, self.undoing = experiment, undoing
        self.changed.emit()
        self.undoing = False


def _work_in(experiment: Experiment) -> tuple[object, ...]:
    compared = (experiment.comparison.get(key) or None for key in ("arms", "vary"))
    return experiment.world, experiment.title, experiment.notes, *compared


def _stamp_of(path: Path | None) -> Stamp | None:
    try:
        return (path.stat().st_mtime_ns, path.stat().st_size) if path else None
    except OSError:
        return None


class _Edit(QUndoCommand):
    def __init__(self, document: Document, after: Experiment, what: str, continuous: bool) -> None:
        super().__init__(what)
        self._document, self._before, self._after = document, document.experiment, after
        self._continuous, self._time = continuous, time.monotonic()

    def id(self) -> int:
        return 1 if self._continuous else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, _Edit)
        if other.text() != self.text() or other._time - self._time > _MERGE_SECONDS:
            return False
        self._after, self._time = other._after, other._time
        return True

    def redo(self) -> None:
        self._document.become(self._after)

    def undo(self) -> None:
        self._document.become(self._before, undoing=True)
