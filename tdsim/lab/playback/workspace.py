"""The one owner of an open experiment: its timeline, the step on show, and the edits that can be undone."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from tdsim.lab.experiment.experiment import Experiment
from tdsim.lab.playback.commands import Playhead
from tdsim.lab.run.interventions import Edited, Forced, Moved, Typed
from tdsim.lab.run.timeline import Edit, Timeline, saved_run_of

_MERGE_SECONDS = 1.0


@dataclass(frozen=True)
class UndoEntry:
    """What Undo or Redo would put back."""

    title: str
    timeline: Timeline
    playhead: Playhead
    changes_run: bool  # if not, the run is left as it is, however far it has gone since
    is_intervention: bool = False


class Workspace:
    """Every edit is made at the playhead, and is one Undo. Moving the playhead is no edit."""

    def __init__(self, experiment: Experiment, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.revision = 0  # counts the changes of the timeline that matter to its run
        self._gesture_until = -math.inf
        self._here: tuple[Experiment, tuple[int, int], Experiment] | None = None
        self.open(experiment)

    def open(self, experiment: Experiment) -> None:
        """If it has a saved run, the playhead is where that was saved."""
        if saved := saved_run_of(experiment):
            timeline = saved.timeline
            if experiment != saved.now.experiment:  # it was loaded with other settings
                timeline = timeline.edited(lambda _: experiment.afresh(), saved.now.steps)
            self.open_timeline(timeline, saved.now.steps)
        else:
            self.open_timeline(Timeline.starting_with(experiment), 0)

    def open_timeline(self, timeline: Timeline, step: int) -> None:
        self.timeline, self.playhead = timeline, Playhead(min(step, timeline.length))
        self.undoable, self.redoable = list[UndoEntry](), list[UndoEntry]()
        self.revision += 1
        self.end_gesture()

    @property
    def experiment_here(self) -> Experiment:
        """The latest experiment, with the settings that are in force at the playhead."""
        latest, place = self.timeline.latest, (self.revision, len(self.timeline.after_step(self.playhead.step)))
        if self._here is None or self._here[0] is not latest or self._here[1] != place:  # views redraw for a new object
            self._here = latest, place, self.timeline.experiment_at(self.playhead.step)
        return self._here[2]

    @property
    def restarted(self) -> bool:
        """Whether the last edit put a new run in the place of one that had begun, and nothing has been run since."""
        before = self.undoable[-1].timeline if self.undoable else self.timeline
        return before.origin is not self.timeline.origin and before.length > 0 and not self.timeline.length

    @property
    def carried_drawing(self) -> bool:
        """Whether the last edit dropped a future in which the world was edited, so that world begins here now."""
        if not self.undoable or (last := self.undoable[-1]).timeline.origin is not self.timeline.origin:
            return False
        future = last.timeline.after_step(last.playhead.step)
        unmoved = self.timeline.length <= last.playhead.step + 1
        return last.changes_run and unmoved and any(isinstance(change, Edited) for change in future)

    def edit(self, edit: Edit, title: str, continuous: bool = False) -> bool:
        """Say whether anything changed. `continuous` edits, with one title and close in time, undo as one."""
        timeline = self.timeline.edited(edit, self.playhead.step)
        if timeline is self.timeline:
            return False
        merges = continuous and self._clock() < self._gesture_until and self.undoable[-1].title == title
        self._replace(timeline, title)
        if merges:
            last = self.undoable.pop()
            self.undoable[-1] = replace(
                self.undoable[-1], changes_run=self.undoable[-1].changes_run or last.changes_run
            )
        if continuous:
            self._gesture_until = self._clock() + _MERGE_SECONDS
        return True

    def end_gesture(self) -> None:
        """The next edit is an Undo of its own."""
        self._gesture_until = -math.inf

    def reset(self) -> bool:
        timeline = self.timeline
        if begun := bool(timeline.length or timeline.interventions):
            self._replace(Timeline.starting_with(timeline.latest), "Reset")
        return begun

    def set_value(self, state: int, action: int | None, value: float) -> None:
        timeline = self.timeline.intervened(Typed(self.playhead.step, state, action, value))
        self._replace(timeline, "Type a value", is_intervention=True)

    def move_agent(self, state: int) -> None:
        self._replace(
            self.timeline.intervened(Moved(self.playhead.step, state)), "Move the agent", is_intervention=True
        )

    def drive(self, action: int) -> None:
        """Force the next step. Where the target needs the next action, that is the one that is driven next."""
        timeline, (step, waiting) = self.timeline, self.playhead
        last = timeline.interventions[-1] if timeline.interventions else None
        if waiting and isinstance(last, Forced):
            timeline = timeline.intervened(replace(last, next_action=action))
        self._replace(timeline.intervened(Forced(step, action, None)), "Drive", is_intervention=True)
        self.playhead = Playhead(step + 1, self.timeline.latest.chooses_first)

    def undo(self) -> None:
        self._swap(self.undoable, self.redoable)

    def redo(self) -> None:
        self._swap(self.redoable, self.undoable)

    @property
    def can_withdraw(self) -> bool:
        return bool(self.undoable) and self.undoable[-1].is_intervention

    def withdraw_intervention(self) -> None:
        """Undo the last edit for good, since the run cannot make it."""
        self._swap(self.undoable, [])

    def move_playhead(self, playhead: Playhead, length: int, seconds: float | None = None) -> None:
        """`length` is how far the run has now been."""
        self.playhead, timeline = playhead, self.timeline
        if length != timeline.length:
            self.timeline = replace(timeline, length=length, seconds=timeline.seconds if seconds is None else seconds)

    def _replace(self, timeline: Timeline, title: str, is_intervention: bool = False) -> None:
        changes_run = not timeline.is_same_run_as(self.timeline)
        self.undoable.append(UndoEntry(title, self.timeline, self.playhead, changes_run, is_intervention))
        self.redoable.clear()
        self.end_gesture()
        self.timeline = timeline
        if changes_run:
            self.playhead, self.revision = Playhead(timeline.length), self.revision + 1

    def _swap(self, source: list[UndoEntry], destination: list[UndoEntry]) -> None:
        if not source:
            return
        entry = source.pop()
        destination.append(replace(entry, timeline=self.timeline, playhead=self.playhead))
        self.end_gesture()
        if entry.changes_run:
            self.timeline, self.playhead, self.revision = entry.timeline, entry.playhead, self.revision + 1
        else:
            self.timeline = replace(self.timeline, latest=entry.timeline.latest)
