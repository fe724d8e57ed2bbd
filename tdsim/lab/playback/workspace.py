"""The one owner of an open experiment: its learners' timelines, the steps on show, and the edits that can be undone."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from tdsim.errors import TdsimError
from tdsim.lab.comparing.arms import applied, changes_between
from tdsim.lab.experiment.experiment import MOST_LEARNERS, Experiment
from tdsim.lab.playback.commands import Playhead
from tdsim.lab.playback.driving import along_driven_path, driven
from tdsim.lab.run.checkpoints import MadeChange
from tdsim.lab.run.interventions import Edited, Moved, Typed
from tdsim.lab.run.keeping import kept_changes
from tdsim.lab.run.timeline import DESCRIPTION, Edit, Timeline, saved_run_of
from tdsim.worlds.table import Table

_MERGE_SECONDS = 1.0
_MOST_TABLE_BYTES = 1_000_000_000  # in all the edits that can be undone


class LearnerState(NamedTuple):
    timeline: Timeline
    playhead: Playhead = Playhead()


Learners = tuple[LearnerState, ...]


@dataclass(frozen=True)
class UndoEntry:
    """What Undo or Redo would put back."""

    title: str
    learners: Learners
    selected: int
    changes_run: bool  # if not, the runs are left as they are, however far they have gone since
    is_intervention: bool = False


class Workspace:
    """Every edit is made at the playhead, and is one Undo. Moving the playhead or the selection is no edit.

    Each learner has a timeline of its own. They share the world, the changes, the budget and the description.
    """

    def __init__(self, experiment: Experiment, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.revision = 0  # counts the changes that the players must be told of
        self._gesture_until = -math.inf
        self._here: tuple[Experiment, tuple[int, ...], Experiment] | None = None
        self._whole: tuple[list[Experiment], Experiment] | None = None
        self.open(experiment)

    def open(self, experiment: Experiment) -> None:
        """If it has a saved run, the playhead is where that was saved."""
        if saved := saved_run_of(experiment):
            timeline = saved.timeline
            if experiment != saved.now.experiment:  # it was loaded with other settings
                drawn = experiment.afresh().world
                timeline = timeline.edited(lambda _: replace(experiment, world=drawn, saved=None), saved.now.steps)
            self.open_timelines([(timeline, saved.now.steps), *saved.others])
            return
        experiments = [first := replace(experiment, learners=())]
        for settings in experiment.learners:
            with suppress(TdsimError):  # it contradicts a setting that was given since the file was read
                experiments.append(applied(first, settings)[0])
        self.open_timelines((Timeline.starting_with(each), 0) for each in experiments)

    def open_timelines(self, timelines: Iterable[tuple[Timeline, int]]) -> None:
        """Each comes with the step to show."""
        self.learners: Learners = tuple(
            LearnerState(each, Playhead(min(step, each.length))) for each, step in timelines
        )
        self.selected = 0
        self.pace_setter: int | None = None  # the learner that the others must still catch up with
        self.undoable, self.redoable = list[UndoEntry](), list[UndoEntry]()
        self.revision += 1
        self.end_gesture()

    def take_over(self, other: "Workspace") -> None:
        """Go on with all that another one holds."""
        vars(self).update(vars(other), revision=self.revision + 1)

    @property
    def timeline(self) -> Timeline:
        return self.learners[self.selected].timeline

    @property
    def origins(self) -> list[Experiment]:
        """Those of its runs, and of all that Undo and Redo could bring back."""
        states = self.learners, *(entry.learners for entry in (*self.undoable, *self.redoable))
        return [learner.timeline.origin for learners in states for learner in learners]

    @property
    def playhead(self) -> Playhead:
        return self.learners[self.selected].playhead

    @property
    def experiment(self) -> Experiment:
        """The first learner's latest, with the others as its `learners`. Those with a user's class are left out."""
        first, *others = latest = [learner.timeline.latest for learner in self.learners]
        if not others:
            return first
        if self._whole is None or list(map(id, self._whole[0])) != list(map(id, latest)):
            saved = first.with_agent(None) if first.agent else first
            differences = tuple(
                changes_between(saved, other) for other in map(_without_script, others) if not other.agent
            )
            self._whole = latest, replace(first, learners=differences)
        return self._whole[1]

    @property
    def experiment_here(self) -> Experiment:
        """The selected learner's latest, with the settings that are in force at the playhead."""
        timeline, step = self.timeline, self.playhead.step
        latest, place = timeline.latest, (self.revision, len(timeline.after_step(step)), len(timeline.made_until(step)))
        if self._here is None or self._here[0] is not latest or self._here[1] != place:  # views redraw for a new object
            self._here = latest, place, self.timeline.experiment_at(self.playhead.step)
        return self._here[2]

    @property
    def by_episode(self) -> bool:
        """Whether the learners keep pace by episode, and not by step."""
        return bool(self.timeline.latest.view.get("pace", "episode") == "episode")

    @property
    def restarted(self) -> bool:
        """Whether the last edit put a new run in the place of one that had begun, and nothing has been run since."""
        before = self._before_last_edit.timeline
        return before.origin is not self.timeline.origin and before.length > 0 and not self.timeline.length

    @property
    def carried_drawing(self) -> bool:
        """Whether the last edit dropped a future in which the world was edited, so that world begins here now."""
        timeline, (step, _) = self._before_last_edit
        unmoved = timeline.origin is self.timeline.origin and self.timeline.length <= step + 1 <= timeline.length
        return unmoved and any(isinstance(change, Edited) for change in timeline.after_step(step))

    @property
    def can_withdraw(self) -> bool:
        return bool(self.undoable) and self.undoable[-1].is_intervention

    def edit(self, edit: Edit, title: str, continuous: bool = False, learner: int | None = None) -> bool:
        """Edit the selected learner or another, and say whether anything changed.

        `continuous` edits, with one title and close in time, undo as one.
        """
        place = self.selected if learner is None else learner
        timeline, playhead = self.learners[place]
        if (edited := timeline.edited(edit, playhead.step)) is timeline:
            return False
        timelines = [
            edited if at == place else each.timeline.edited(_sharing(edited.latest), each.playhead.step)
            for at, each in enumerate(self.learners)
        ]
        merges = continuous and self._clock() < self._gesture_until and self.undoable[-1].title == title
        self._replace(timelines, title)
        if merges:
            last, earlier = self.undoable.pop(), self.undoable.pop()
            self.undoable.append(replace(earlier, changes_run=earlier.changes_run or last.changes_run))
        if continuous:
            self._gesture_until = self._clock() + _MERGE_SECONDS
        return True

    def end_gesture(self) -> None:
        """The next edit is an Undo of its own."""
        self._gesture_until = -math.inf

    def reset(self) -> bool:
        timelines = [learner.timeline for learner in self.learners]
        if begun := any(each.length or each.interventions for each in timelines):
            self._replace([Timeline.starting_with(each.latest) for each in timelines], "Reset", inherit_path=False)
        return begun

    def keep_interventions(self) -> None:
        """Put the interventions in the experiment as changes. Each run is made again, and comes to the same step."""
        timelines = [learner.timeline for learner in self.learners]
        if not any(each.interventions for each in timelines):
            raise TdsimError("This run has no interventions. Drive the agent, or change something in mid-run.")
        if self.timeline.latest.world != self.timeline.world_at(self.timeline.length):
            for problem in self.timeline.latest.world.problems():
                raise TdsimError(f"Finish the world first. {problem}")
        changes, before = kept_changes(timelines), self.learners
        kept = [Timeline.starting_with(each.described_origin.with_changes(changes)) for each in timelines]
        self._replace(kept, "Keep the interventions", inherit_path=False)
        self.learners = tuple(
            LearnerState(replace(new, length=old.length), Playhead(playhead.step))
            for new, (old, playhead) in zip(kept, before, strict=True)
        )

    def start_again(self, edit: Edit, title: str) -> None:
        """Edit the selected learner, and put every learner back at step 0. One Undo takes back both."""
        edited = edit(self.timeline.latest)
        latest = [learner.timeline.latest for learner in self.learners]
        changed = [edited if at == self.selected else _sharing(edited)(each) for at, each in enumerate(latest)]
        self._replace([Timeline.starting_with(each) for each in changed], title, inherit_path=False)

    def add_learner(self, experiment: Experiment) -> None:
        """It is selected, and catches up with the others."""
        if len(self.learners) >= MOST_LEARNERS:
            raise TdsimError(f"At most {MOST_LEARNERS} learners fit side by side. Remove one first.")
        timelines = [*(learner.timeline for learner in self.learners), self._new_timeline(experiment)]
        self._replace(timelines, "Add a learner", selected=len(self.learners))

    def remove_learner(self, place: int) -> None:
        kept = [learner.timeline for at, learner in enumerate(self.learners) if at != place]
        if 0 < len(kept) < len(self.learners):
            self._replace(kept, "Remove a learner", selected=max(self.selected - (place <= self.selected), 0))

    def set_learners(self, experiments: Sequence[Experiment], title: str) -> None:
        """They take the place of all that there are, from step 0 or along the path that was driven from there."""
        self._replace([self._new_timeline(each) for each in experiments[:MOST_LEARNERS]], title, selected=0)

    def select(self, place: int) -> None:
        self.selected, self.revision = place, self.revision + 1
        self.end_gesture()

    def set_value(self, state: int, action: int | None, value: float) -> None:
        timelines = [learner.timeline for learner in self.learners]
        timelines[self.selected] = self.timeline.intervened(Typed(self.playhead.step, state, action, value))
        self._replace(timelines, "Type a value", is_intervention=True)

    def move_agent(self, state: int) -> None:
        """That of every learner that has one."""
        self.timeline.intervened(Moved(self.playhead.step, state))  # it says why, if this one has no agent
        timelines = [
            timeline.intervened(Moved(playhead.step, state)) if timeline.latest.abilities.acts else timeline
            for timeline, playhead in self.learners
        ]
        self._replace(timelines, "Move the agent", is_intervention=True)

    def drive(self, action: int, states: Mapping[int, int] | None = None) -> None:
        """Force the next step of every agent. Those that `states` shows to be elsewhere first join the selected one."""
        self._replace(driven(self.learners, self.selected, action, states or {}), "Drive", is_intervention=True)
        self.learners = tuple(
            LearnerState(timeline, playhead._replace(waiting=timeline.latest.chooses_first))
            for timeline, playhead in self.learners
        )

    def undo(self) -> None:
        self._swap(self.undoable, self.redoable)

    def redo(self) -> None:
        self._swap(self.redoable, self.undoable)

    def withdraw_intervention(self) -> None:
        """Undo the last edit for good, since a run cannot make it."""
        self._swap(self.undoable, [])

    def move_playhead(self, place: int, playhead: Playhead, length: int, seconds: float | None = None) -> None:
        """`length` is how far that learner's run has now been."""
        timeline = self.learners[place].timeline
        if length != timeline.length:
            timeline = replace(timeline, length=length, seconds=timeline.seconds if seconds is None else seconds)
        self.learners = (*self.learners[:place], LearnerState(timeline, playhead), *self.learners[place + 1 :])

    def note_changes(self, place: int, made: tuple[MadeChange, ...]) -> None:
        """Note when that learner's run made the experiment's changes."""
        timeline, playhead = self.learners[place]
        if made != timeline.made:
            learner = LearnerState(replace(timeline, made=made), playhead)
            self.learners = (*self.learners[:place], learner, *self.learners[place + 1 :])

    @property
    def _before_last_edit(self) -> LearnerState:
        if self.undoable and (last := self.undoable[-1]).changes_run:
            return last.learners[last.selected]
        return self.learners[self.selected]

    def _new_timeline(self, experiment: Experiment) -> Timeline:
        return Timeline.starting_with(_sharing(self.timeline.latest)(replace(experiment, learners=())))

    def _replace(
        self,
        timelines: Sequence[Timeline],
        title: str,
        selected: int | None = None,
        is_intervention: bool = False,
        inherit_path: bool = True,
    ) -> None:
        """A learner whose run is unchanged keeps its playhead. Any other is at the end of its timeline."""
        before, driver = self.learners, self.timeline
        old = {id(learner.timeline.origin): learner for learner in before}
        going_on = [place for place, each in enumerate(timelines) if id(each.origin) in old]

        def state_of(timeline: Timeline) -> LearnerState:
            known = old.get(id(timeline.origin))
            if known and known.timeline.is_same_run_as(timeline):
                return LearnerState(timeline, known.playhead)
            if known is None and inherit_path and len(timelines) > 1 and not timeline.interventions:
                timeline = along_driven_path(timeline, driver)
            return LearnerState(timeline, Playhead(timeline.length))

        changes_run = len(before) != len(timelines) or not all(
            learner.timeline.is_same_run_as(each) for learner, each in zip(before, timelines, strict=True)
        )
        learners = tuple(map(state_of, timelines))
        self.undoable.append(UndoEntry(title, before, self.selected, changes_run, is_intervention))
        self.redoable.clear()
        if isinstance(driver.latest.world, Table):
            del self.undoable[: -_most_that_fit(self.undoable)]
        self.end_gesture()
        self.learners, self.selected = learners, self.selected if selected is None else selected
        if changes_run:
            self.revision += 1
        if len(going_on) < len(timelines) and not is_intervention:
            self.pace_setter = max(going_on, key=lambda place: learners[place].playhead.step, default=None)
        elif is_intervention or len(before) != len(timelines):
            self.pace_setter = None

    def _swap(self, source: list[UndoEntry], destination: list[UndoEntry]) -> None:
        if not source:
            return
        entry = source.pop()
        destination.append(replace(entry, learners=self.learners, selected=self.selected))
        self.end_gesture()
        if entry.changes_run:
            self.learners, self.selected, self.pace_setter = entry.learners, entry.selected, None
            self.revision += 1
        else:
            self.learners = tuple(
                now._replace(timeline=replace(now.timeline, latest=then.timeline.latest))
                for now, then in zip(self.learners, entry.learners, strict=True)
            )


def _most_that_fit(entries: Sequence[UndoEntry]) -> int:
    """How many of the latest entries to keep. Each edit of a table's rows makes a copy of all of them."""
    sizes: dict[int, int] = {}
    total = 0
    for newer, entry in enumerate(reversed(entries)):
        world = entry.learners[0].timeline.latest.world
        if isinstance(world, Table) and id(world.rows) not in sizes:
            total += sizes.setdefault(id(world.rows), world.rows.nbytes)
        if total > _MOST_TABLE_BYTES and newer >= 2:  # a gesture merges the last two
            return newer
    return len(entries)


def _sharing(source: Experiment) -> Edit:
    """An edit that gives another learner all that learners share."""

    def share(experiment: Experiment) -> Experiment:
        experiment = replace(experiment, **{name: getattr(source, name) for name in (*DESCRIPTION, "changes")})
        if experiment.world != source.world:
            experiment = experiment.with_world(source.world)
        budget, own = _without_script(source).settings["episodes"], _without_script(experiment)
        if own.settings["episodes"] == budget:
            return experiment
        return replace(own.replace(episodes=budget), agent=experiment.agent)

    return share


def _without_script(experiment: Experiment) -> Experiment:
    """A learner keeps its method and its settings while a script is watched in its place."""
    return experiment if experiment.abilities.can_be_steered else experiment.with_agent(None)
