"""The open experiment as the window sees it: a workspace, the file that it came from, and signals of its changes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from tdsim.files.sources import is_experiment_file, is_gym, is_preset, path_of
from tdsim.lab.comparing.arms import with_plan_following
from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.playback.workspace import Workspace
from tdsim.lab.run.timeline import Edit, Timeline
from tdsim.worlds.world import World

COSTLY_SECONDS = 10  # a run or a comparison that takes longer to make again is not dropped without a question

Stamp = tuple[int, int]  # a file's time and size


class Document(QObject):
    changed = Signal()  # edited, undone or redone
    swapped = Signal()  # undone or redone; `changed` follows
    opened = Signal()  # another experiment took its place
    saved = Signal()

    def __init__(self, experiment: Experiment, source: str | None) -> None:
        super().__init__()
        self.workspace = Workspace(experiment)
        self._kept_run: Timeline | None = None  # as it was last opened or saved
        self._note_source(source)

    @property
    def timeline(self) -> Timeline:
        return self.workspace.timeline

    @property
    def experiment(self) -> Experiment:
        """With the world and the settings of the latest step."""
        return self.timeline.latest

    def open(self, experiment: Experiment, source: str | None) -> None:
        """`source` is a preset's name or a file; None for a new world."""
        self.workspace.open(experiment)
        self._note_source(source)
        self.opened.emit()

    def recover(self, timeline: Timeline, step: int, file: Path | None, stamp: Stamp | None) -> None:
        """Open work that was never saved. It was begun from this `file`, which then had this `stamp`."""
        self.workspace.open_timeline(timeline, step)
        self._note_source(None)
        self.path = file if file and is_experiment_file(file) else None
        self._imported, self.stamp, self._recovered, self._kept_run = file, stamp, True, None
        self.opened.emit()

    def _note_source(self, source: str | None) -> None:
        self._kept, self._recovered = self.experiment, False
        self._kept_run = self.timeline
        self.preset = source if source and is_preset(source) else None
        path = path_of(source).absolute() if source and not self.preset else None
        self.path = path if source and path and is_experiment_file(source) else None
        self.run_path = path if self.timeline.saved else None
        self._imported = path if source and not is_gym(source) else None
        self.stamp = _stamp_of(self.path)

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
        now, kept = self.timeline, self._kept_run
        saved = kept is not None and kept.origin is now.origin and kept.interventions == now.interventions
        return bool(now.interventions) and not saved

    @property
    def unsaved_seconds(self) -> float:
        """How long it would take to make again the steps that no saved run holds."""
        now, kept = self.timeline, self._kept_run
        return now.seconds - (kept.seconds if kept and kept.origin is now.origin else 0.0)

    def edit(self, edit: Edit, title: str, continuous: bool = False) -> None:
        """`edit` is given the experiment, with the settings of the step on show."""
        if self.workspace.edit(lambda old: with_plan_following(old, edit(old)), title, continuous):
            self.changed.emit()

    def edit_world(self, world: World, title: str, continuous: bool = False) -> None:
        self.edit(lambda experiment: experiment.with_world(world), title, continuous)

    def change(self, settings: Mapping[str, Any], title: str, continuous: bool = False) -> None:
        self.edit(lambda experiment: experiment.replace(**settings), title, continuous)

    def intervene(self, act: Callable[[Workspace], object]) -> None:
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

    def note_run_saved(self, path: Path, timeline: Timeline) -> None:
        """A saved run holds its experiment too, so one that has no file of its own is then safe."""
        self.run_path, self._kept_run = path.absolute(), timeline
        if self.path is None:
            self._kept, self._recovered = replace(timeline.latest, world=timeline.world_at(timeline.length)), False
        self.workspace.end_gesture()
        self.saved.emit()

    def _swap(self, swap: Callable[[], None]) -> None:
        swap()
        self.swapped.emit()
        self.changed.emit()


def _work_in(experiment: Experiment) -> tuple[object, ...]:
    compared = (experiment.comparison.get(key) or None for key in ("arms", "vary"))
    return experiment.world, experiment.title, experiment.notes, *compared


def _stamp_of(path: Path | None) -> Stamp | None:
    try:
        return (path.stat().st_mtime_ns, path.stat().st_size) if path else None
    except OSError:
        return None
