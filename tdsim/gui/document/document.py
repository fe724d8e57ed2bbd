"""The open experiment as the window sees it: a workspace, the file that it came from, and signals of its changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from tdsim.files.sources import is_experiment_file, is_gym, is_preset, path_of
from tdsim.gui.document.predictions import Predictions
from tdsim.gui.document.preparing import find_layers
from tdsim.lab.comparing.arms import with_plan_following
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.playback.workspace import Workspace
from tdsim.lab.run.timeline import Edit, Timeline
from tdsim.worlds.grid import Grid
from tdsim.worlds.world import World

COSTLY_SECONDS = 10  # a run or a comparison that takes longer to make again is not dropped without a question

Stamp = tuple[int, int]  # a file's time and size


_OF_ITS_FILE = ("_kept", "_kept_runs", "_recovered", "_imported", "preset", "path", "run_path", "stamp", "_predictions")


class Document(QObject):
    changed = Signal()  # edited, undone or redone, or another learner was selected
    swapped = Signal()  # undone or redone; `changed` follows
    opened = Signal()  # another experiment took its place
    saved = Signal()
    predicted = Signal()  # a question in the notes was answered, or its answer was shown or hidden

    def __init__(self, experiment: Experiment, source: str | None) -> None:
        super().__init__()
        self.workspace = Workspace(experiment)
        self.switching = False  # while `opened` tells of another slide
        self._kept_runs: list[Timeline] = []  # as they were last opened or saved
        self.set_aside: dict[str, Document] = {}  # the other slides of a presentation, by source
        self._note_source(source)

    @property
    def timeline(self) -> Timeline:
        """The selected learner's."""
        return self.workspace.timeline

    @property
    def experiment(self) -> Experiment:
        """With the world and the first learner's settings at the latest step, and the other learners."""
        return self.workspace.experiment

    @property
    def grid(self) -> Grid:
        """The world, for the parts of the window that are shown only for a grid."""
        world = self.experiment.world
        assert isinstance(world, Grid)
        return world

    @property
    def source(self) -> str:
        return self.preset or str(self.file or "")

    @property
    def predictions(self) -> Predictions:
        """Editing the notes begins them again."""
        notes = self.experiment.notes
        return self._predictions if self._predictions.notes == notes else Predictions(notes)

    def predict(self, predictions: Predictions) -> None:
        self._predictions = predictions
        self.predicted.emit()

    def open(self, experiment: Experiment, source: str | None) -> None:
        """`source` is a preset's name or a file; None for a new world. If it was set aside, it goes on from there."""
        key = source if not source or is_preset(source) else str(path_of(source).absolute())
        if key and key in self.set_aside:
            self._take_over(self.set_aside.pop(key))
        else:
            self.workspace.open(experiment)
            self._note_source(source)
        self.opened.emit()

    def switch_to(self, source: str, read: Callable[[], Experiment]) -> None:
        """Set all that is open aside, and open another. `read` is called unless that one was set aside too."""
        if source == self.source:
            return
        experiment = None if source in self.set_aside else read()
        self.set_aside[self.source] = left = Document(self.experiment, None)
        left._take_over(self)
        if experiment is None:
            self._take_over(self.set_aside.pop(source))
        else:
            self.workspace.open(experiment)
            self._note_source(source)
        self.switching = True
        self.opened.emit()
        self.switching = False

    @property
    def unsaved_slides(self) -> list[str]:
        return [
            slide.file.name if slide.file else slide.name
            for slide in self.set_aside.values()
            if slide.modified or slide.has_unsaved_interventions or slide.unsaved_seconds > COSTLY_SECONDS
        ]

    def recover(self, timelines: Sequence[tuple[Timeline, int]], file: Path | None, stamp: Stamp | None) -> None:
        """Open work that was never saved. It was begun from this `file`, which then had this `stamp`."""
        self.workspace.open_timelines(timelines)
        self._note_source(None)
        self.path = file if file and is_experiment_file(file) else None
        self._imported, self.stamp, self._recovered, self._kept_runs = file, stamp, True, []
        self.opened.emit()

    def _take_over(self, other: "Document") -> None:
        self.workspace.take_over(other.workspace)
        for name in _OF_ITS_FILE:
            setattr(self, name, getattr(other, name))

    def _note_source(self, source: str | None) -> None:
        self._kept, self._recovered, self._kept_runs = self.experiment, False, self.timelines
        self._predictions = Predictions()
        self.preset = source if source and is_preset(source) else None
        path = path_of(source).absolute() if source and not self.preset else None
        self.path = path if source and path and is_experiment_file(source) else None
        self.run_path = path if self.timeline.saved else None
        self._imported = path if source and not is_gym(source) else None
        self.stamp = _stamp_of(self.path)

    @property
    def timelines(self) -> list[Timeline]:
        return [learner.timeline for learner in self.workspace.learners]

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

    @property
    def has_unsaved_interventions(self) -> bool:
        kept = {id(each.origin): each.interventions for each in self._kept_runs}
        return any(each.interventions not in ((), kept.get(id(each.origin))) for each in self.timelines)

    @property
    def unsaved_seconds(self) -> float:
        """How long it would take to make again the steps that no saved run holds."""
        kept = {id(each.origin): each.seconds for each in self._kept_runs}
        return sum(each.seconds - kept.get(id(each.origin), 0.0) for each in self.timelines)

    def edit(self, edit: Edit, title: str, continuous: bool = False, learner: int = 0) -> None:
        """`edit` is given that learner's experiment, with the settings of the step on show."""
        whole = edit if learner else lambda old: with_plan_following(old, edit(old))
        if self.workspace.edit(whole, title, continuous, learner):
            self.changed.emit()

    def edit_selected(self, edit: Edit, title: str, continuous: bool = False) -> None:
        self.edit(edit, title, continuous, self.workspace.selected)

    def edit_world(self, world: World, title: str, continuous: bool = False) -> None:
        """A run goes on only if the layers stay the same, so those of the new world are found first."""
        has_run = any(each.length or each.interventions for each in self.timelines)
        if continuous or not has_run or find_layers(world):
            self.edit(lambda experiment: experiment.with_world(world), title, continuous)

    def edit_view(self, changes: Mapping[str, Any], title: str) -> None:
        self.edit(lambda experiment: replace(experiment, view={**experiment.view, **changes}), title)

    def change(self, settings: Mapping[str, Any], title: str, continuous: bool = False) -> None:
        self.edit_selected(lambda experiment: experiment.replace(**settings), title, continuous)

    def select(self, learner: int) -> None:
        """A view that has not been redrawn yet may ask for a learner that has gone."""
        if learner != self.workspace.selected and learner < len(self.workspace.learners):
            self.apply(lambda workspace: workspace.select(learner))

    def apply(self, act: Callable[[Workspace], object]) -> None:
        act(self.workspace)
        self.changed.emit()

    def reset(self) -> None:
        if self.workspace.reset():
            self.changed.emit()

    def undo(self) -> None:
        self._swap(self.workspace.undo)

    def redo(self) -> None:
        self._swap(self.workspace.redo)

    def save(self, path: Path) -> tuple[str, ...]:
        """Give any notices for the user."""
        notices = self.experiment.save(path)
        self._kept, self.path, self.preset = self.experiment, path.absolute(), None
        self.stamp, self._recovered = _stamp_of(self.path), False
        self.workspace.end_gesture()
        self.saved.emit()
        return notices

    def note_run_saved(self, path: Path) -> None:
        """A saved run holds its experiment too, so one that has no file of its own is then safe."""
        self.run_path, self._kept_runs = path.absolute(), self.timelines
        if self.path is None:
            self._kept = replace(self.experiment, world=self.timeline.world_at(self.timeline.length))
            self._recovered = False
        self.workspace.end_gesture()
        self.saved.emit()

    def _swap(self, swap: Callable[[], None]) -> None:
        swap()
        self.swapped.emit()
        self.changed.emit()


def _work_in(experiment: Experiment) -> tuple[object, ...]:
    compared = (experiment.comparison.get(key) or None for key in ("arms", "vary"))
    return experiment.world, experiment.title, experiment.notes, experiment.changes, len(experiment.learners), *compared


def _stamp_of(path: Path | None) -> Stamp | None:
    try:
        return (path.stat().st_mtime_ns, path.stat().st_size) if path else None
    except OSError:
        return None
