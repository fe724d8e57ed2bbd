"""An open experiment as one immutable value, and the pure functions that edit it.

A run is a pure function of its timeline. Undo and redo swap timelines, so they bring back a run or a dropped future
with no other mechanism.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from tdsim.files.world_keys import edited_alike
from tdsim.lab.experiment.changes import with_their_tiles
from tdsim.lab.experiment.experiment import Experiment, changed_settings, needs_new_run
from tdsim.lab.run.checkpoints import Checkpoint, MadeChange
from tdsim.lab.run.history import Stored
from tdsim.lab.run.interventions import (
    Changed,
    Edited,
    Forced,
    Intervention,
    Moved,
    Reseeded,
    Typed,
    after_all,
    after_own,
    checked,
    made_by,
)
from tdsim.lab.settings.resolving import resolve
from tdsim.worlds.mdp import Floats
from tdsim.worlds.world import World

DESCRIPTION = ("title", "notes", "comparison", "view")  # the parts of an experiment that no run depends on
Edit = Callable[[Experiment], Experiment]


@dataclass(frozen=True, eq=False)
class Timeline:
    """`latest` has the world and the settings that are in force after all the interventions.

    It also holds what a run does not depend on: the title, the notes, the budget, the comparison's plan, and a world
    that is still unfinished. It is what Design edits, Save writes and Compare runs. So it never holds
    what the experiment's own `changes` have done.
    """

    origin: Experiment  # at step 0
    latest: Experiment
    interventions: tuple[Intervention, ...] = ()
    length: int = 0  # how many steps have been made
    seconds: float = 0.0  # how long they took to compute
    saved: "SavedRun | None" = None  # the file that it was opened from, whose past may not be possible to replay
    made: tuple[MadeChange, ...] = ()  # when those steps made the experiment's changes

    @staticmethod
    def of_run(
        origin: Experiment, interventions: tuple[Intervention, ...], length: int, made: tuple[MadeChange, ...]
    ) -> "Timeline":
        return Timeline(origin, after_own(origin, interventions, made), interventions, length, made=made)

    @staticmethod
    def starting_with(experiment: Experiment) -> "Timeline":
        experiment = replace(experiment, saved=None)  # a new object, since a run is known by its origin
        return Timeline(experiment, experiment)

    def is_same_run_as(self, other: "Timeline") -> bool:
        """Whether they differ only in what a run does not depend on."""
        return self.origin is other.origin and (self.interventions, self.length) == (other.interventions, other.length)

    def experiment_at(self, step: int) -> Experiment:
        """Return `latest`, with the settings that applied at this step."""
        if not (self._set_by_changes(step) or any(isinstance(change, Changed) for change in self.after_step(step))):
            return self.latest
        in_force = after_all(self.origin, made_by(self.interventions, step), self.made_until(step))
        return _with_settings_like(self.latest, in_force)

    def made_until(self, step: int) -> tuple[MadeChange, ...]:
        return tuple(each for each in self.made if each.steps <= step)

    def _set_by_changes(self, step: int) -> set[str]:
        return {name for each in self.made_until(step) for name in self.origin.changes[each.place].settings}

    def after_step(self, step: int) -> tuple[Intervention, ...]:
        """The interventions that are still to come."""
        return self.interventions[len(made_by(self.interventions, step)) :]

    def world_at(self, step: int) -> World:
        """The world as it had been drawn by this step."""
        return after_own(self.origin, made_by(self.interventions, step), self.made_until(step)).world

    @property
    def described_origin(self) -> Experiment:
        """`origin`, with the latest title, notes, budget and plan."""
        described = replace(self.origin, **{name: getattr(self.latest, name) for name in DESCRIPTION})
        return with_budget(described, self.latest.settings["episodes"])

    def edited(self, edit: Edit, step: int) -> "Timeline":
        """Return the timeline after an edit of the experiment that is made while this step is shown."""
        before = self.experiment_at(step)
        new = edit(before)
        if new.changes and (kept := with_their_tiles(new.changes, before.world, new.world)) != new.changes:
            new = replace(new, changes=kept)
        if _changes_the_run(before, new):
            return self._going_on_with(new, step)
        if new == before:
            return self
        if before is not self.latest:
            new = _with_settings_like(new, self.latest)
        return replace(self, latest=new)

    def intervened(self, change: Typed | Moved | Reseeded | Forced) -> "Timeline":
        """Return the timeline with a change to the agent itself. Raise a TdsimError if the change is not possible."""
        timeline = self._going_on_with(self.experiment_at(change.steps), change.steps)
        change = checked(change, after_all(timeline.origin, timeline.interventions, timeline.made))
        length = change.steps + 1 if isinstance(change, Forced) else change.steps
        return replace(timeline, interventions=(*timeline.interventions, change), length=length)

    def _going_on_with(self, new: Experiment, step: int) -> "Timeline":
        """Drop the future after this step, and go on from there with the world and the settings of `new`.

        `new` has the latest world, so a drawing that was made in the dropped future is kept, and takes effect here.
        """
        past = list(made_by(self.interventions, step))
        from_file = {id(change) for change in self.saved.interventions} if self.saved else set()
        while past and past[-1].steps == step and isinstance(past[-1], Changed | Edited):
            if id(past[-1]) in from_file:  # the saved state has it, and the state before it may not be known
                break
            past.pop()  # all edits at one step count as one
        made = self.made_until(step)
        old = after_all(self.origin, past, made)
        own = after_own(self.origin, past, made) if made else old
        runnable = new.with_world(self.world_at(step)) if _is_unfinished(new.world) else new
        settings = _settings_between(old, runnable)
        new = new.with_settings_of(own, self._set_by_changes(step) - settings.keys())
        is_beginning = not (step or past or self._set_by_changes(step) & settings.keys())
        if is_beginning or needs_new_run(old, runnable):
            return Timeline.starting_with(new)
        runnable = runnable.with_world(edited_alike(old.world, own.world, runnable.world))
        if needs_new_run(old, runnable):
            return Timeline.starting_with(new)
        if runnable.world != old.world:
            past.append(Edited(step, runnable.world))
        if settings:
            past.append(Changed(step, settings))
        seconds = self.seconds * min(step / self.length, 1) if self.length else 0.0
        return replace(self, latest=new, interventions=tuple(past), length=step, seconds=seconds, made=made)


@dataclass(frozen=True, eq=False)
class SavedRun:
    origin: Experiment
    interventions: tuple[Intervention, ...]
    now: Checkpoint
    furthest: int
    history: Stored
    measures: Mapping[str, Floats] = field(default_factory=dict)  # the window's curves of sampled measures
    others: tuple[tuple[Timeline, int], ...] = ()  # the learners beside it in the window, each with its step on show
    made: tuple[MadeChange, ...] = ()  # the experiment's changes, up to `furthest`

    @property
    def experiment(self) -> Experiment:
        return self.now.experiment

    @property
    def timeline(self) -> Timeline:
        return replace(Timeline.of_run(self.origin, self.interventions, self.furthest, self.made), saved=self)

    def before_changes(self, experiment: Experiment) -> Experiment:
        if not self.now.made:
            return experiment
        now, own = self.now.experiment, after_own(self.origin, self.interventions[: self.now.applied], self.now.made)
        names = changed_settings(own, now).keys() - changed_settings(now, experiment).keys()
        world = edited_alike(own.world, now.world, experiment.world)
        return replace(experiment, world=world).with_settings_of(own, names)


def saved_run_of(experiment: Experiment) -> SavedRun | None:
    return experiment.saved if isinstance(experiment.saved, SavedRun) else None


def _changes_the_run(before: Experiment, new: Experiment) -> bool:
    """An unfinished world is kept only in `latest`. The run uses it when its problems have been fixed."""
    redrawn = new.world != before.world and not _is_unfinished(new.world)
    return redrawn or (new.agent, new.changes) != (before.agent, before.changes) or bool(_settings_between(before, new))


def _is_unfinished(world: World) -> bool:
    return any(world.problems())


def _settings_between(old: Experiment, new: Experiment) -> dict[str, object]:
    """Return the settings that differ. The budget only says where to pause, so it is left out."""
    return {name: value for name, value in changed_settings(old, new).items() if name != "episodes"}


def _with_settings_like(experiment: Experiment, other: Experiment) -> Experiment:
    """Leave out those that do not suit its world, as when a bandit has been edited and is no longer one."""
    settings = _settings_between(experiment, other)
    unusable = resolve({**experiment.settings, **settings}, experiment.world).unusable
    return experiment.replace(**{name: value for name, value in settings.items() if name not in unusable})


def with_budget(experiment: Experiment, episodes: int) -> Experiment:
    """Change only the budget. The length of a linear decay, which normally follows the budget, stays the same."""
    if episodes == experiment.adjustable.get("episodes", episodes):  # a script has no budget
        return experiment
    budgeted = experiment.replace(episodes=episodes)
    return budgeted.replace(**_settings_between(budgeted, experiment))
