"""An experiment: a world, an agent and how to run it."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, Protocol

from tdsim.engine.agent import TIE_TOLERANCE
from tdsim.errors import TdsimError
from tdsim.files import experiment_file, saving
from tdsim.files.places import placed
from tdsim.files.rendering import render
from tdsim.files.sheets import Samples, Sheet, rows_as_csv
from tdsim.lab.experiment.changes import Change, changes_from, in_change, in_likely_order
from tdsim.lab.experiment.drawn_means import mdp_with_arms
from tdsim.lab.experiment.plan import without_agents
from tdsim.lab.settings.declarations import SETTINGS
from tdsim.lab.settings.methods import Abilities, Method, method_in
from tdsim.lab.settings.resolving import check_together, find_setting, resolve
from tdsim.lab.user_agent.agent import TOLD, UserAgent
from tdsim.lab.user_agent.loading import GivenAgent, load_agent
from tdsim.worlds import checks
from tdsim.worlds.families.catalogue import PARAMETERS, with_parameters
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Mdp
from tdsim.worlds.world import World, same_layout, with_policy

Given = Mapping[str, Any]
MOST_LEARNERS = 4  # side by side in the window


class SavedState(Protocol):
    """What an experiment needs to know of a saved run."""

    @property
    def experiment(self) -> "Experiment":
        """With the settings and the world that were in force when it was saved."""

    def before_changes(self, experiment: "Experiment") -> "Experiment":
        """Take back what the `[[changes]]` had done by then."""


@dataclass(frozen=True, repr=False, eq=False)
class Experiment:
    """Immutable. Get one from `load`, and a changed one from `replace`."""

    world: World
    title: str = ""
    notes: str = ""
    # Those that the method cannot use are kept too, so trying another method and coming back loses nothing.
    _given: Given = field(default_factory=dict)
    _by_method: Mapping[str, Given] = field(default_factory=dict)  # [agent.sarsa] and the like
    _source: str = ""
    _text: str = ""  # as it was read, for its comments and line numbers
    comparison: Given = field(default_factory=dict)  # the file's [compare], as plain data
    saved: SavedState | None = None  # a run of it that was saved, which `Run` goes on with
    notices: tuple[str, ...] = ()  # these tell the user what was assumed in reading it, such as where it starts
    _read: experiment_file.Contents | None = None  # what the source said
    agent: UserAgent | None = None  # a user's, in place of the method. It is never saved
    learners: tuple[Given, ...] = ()  # the others that the window shows beside it, by the settings that differ
    view: Given = field(default_factory=dict)  # the file's [view]: how the window first shows it
    changes: tuple[Change, ...] = ()  # these are made in every run

    def __repr__(self) -> str:
        return f"<Experiment {self.title!r}: {', '.join(f'{k}={v!r}' for k, v in self.adjustable.items())}>"

    def __eq__(self, other: object) -> bool:
        """Whether they would be saved alike, and have the same agents."""
        if not isinstance(other, Experiment):
            return False
        return self.is_saved_as(other) and (self.agent, self.comparison) == (other.agent, other.comparison)

    def is_saved_as(self, other: "Experiment") -> bool:
        return self._contents == other._contents

    @property
    def name(self) -> str:
        """Its title, or else that of its file."""
        return self.title or Path(self._source).stem

    @property
    def method(self) -> Method:
        return self.agent.method if self.agent else method_in(self.world, self._values["method"])

    @property
    def settings(self) -> Given:
        """The value in force of every setting that the method can use."""
        return MappingProxyType(self._values)

    @property
    def adjustable(self) -> Given:
        """This equals `settings`. With a user's agent, it is the agent, the settings that apply to it, and its own."""
        if self.agent is None:
            return self.settings
        taken = {name: value for name, value in self._values.items() if name in self.agent.taken}
        return {"agent": self.agent, **taken, **self.agent.settings}

    @cached_property
    def _values(self) -> dict[str, Any]:
        if self.agent:  # a setting that does not apply to the agent keeps its default
            taken = {
                name: value for name, value in self._given.items() if name in self.agent.taken and value != "average"
            }
            return resolve({**taken, **self.agent.implied}, self.world).values
        return resolve(self._merged(), self.world).values

    def _merged(self, method: str = "") -> dict[str, Any]:
        method = method or self._given.get("method", SETTINGS["method"].default)
        return {**self._given, **self._by_method.get(method, {}), "method": method}

    @property
    def abilities(self) -> Abilities:
        return self.method.abilities

    @property
    def learns_v(self) -> bool:
        return bool(self._values.get("table", self.method.table) == "v")

    @property
    def tie_tolerance(self) -> float:
        """Learned action values tie only if they are equal. Computed ones tie within this relative distance."""
        return 0.0 if self.abilities.acts and not self.learns_v else TIE_TOLERANCE

    @property
    def chooses_first(self) -> bool:
        """Whether the next action is chosen before the update, as in SARSA."""
        if self.agent:
            return self.agent.chooses_first
        return self.method.rule.chooses_first() and not self.learns_v

    @property
    def arms_seed(self) -> int | None:
        """The seed that draws a bandit's means, if they are drawn."""
        return self._values["seed"] if self._values.get("redraw_means") else None

    @property
    def arms_mean(self) -> float:
        """What those means are drawn around."""
        return float(self._values.get("arms_mean", 0.0))

    @cached_property
    def world_in_force(self) -> World:
        """The world that the exact answer is for. It has a script's own γ and policy, which are never saved."""
        return self.agent.world_in_force(self.world) if self.agent else self.world

    @property
    def mdp(self) -> Mdp:
        """The world as arrays. An unfinished world raises its first problem."""
        with placed(self._source, self._text, self._sheet):
            return mdp_with_arms(self.world_in_force, self.arms_seed, self.arms_mean)

    def replace(self, **changes: Any) -> "Experiment":
        """A copy with other settings, `discount` or parameters of its family. None puts one back to its default."""
        if "agent" in changes or (self.agent and changes.get("method")):
            if (agent := changes.pop("agent", None)) and changes.get("method"):
                raise TdsimError("An agent takes the place of the method. Give one or the other.", ("method",))
            if not (agent is None or isinstance(agent, UserAgent | type)):  # a saved run's changes come this way
                raise TdsimError("replace runs no file. Use with_agent.", ("agent",))
            return self.with_agent(agent).replace(**changes)
        if named := (changes.keys() & PARAMETERS.keys()).difference(self.agent.defaults if self.agent else ()):
            world = with_parameters(self.world, {name: changes.pop(name) for name in sorted(named)})
            return (self if world == self.world else self.with_world(world)).replace(**changes)
        return self._replace_own(self.agent, changes) if self.agent else self._replace(changes)

    def with_agent(self, agent: GivenAgent | None) -> "Experiment":
        """A copy in which a user's class, or the one in a file, takes the method's place. The file is run."""
        loaded = None if agent is None else load_agent(agent)
        return dataclasses.replace(self, agent=loaded)._with_saved_if_it_fits()

    def _replace_own(self, agent: UserAgent, changes: dict[str, Any]) -> "Experiment":
        changes.pop("method", None)
        for name in changes:
            if why := agent.why_unusable(name):
                raise TdsimError(why, (name,))
        if changes.get("alpha") == "average":
            raise checks.wrong(("alpha",), "a number for an agent of your own", "average")
        own = {name: changes.pop(name) for name in agent.own_names if name in changes}
        return dataclasses.replace(self, agent=agent.with_settings(own))._replace(changes)

    def _replace(self, changes: dict[str, Any]) -> "Experiment":
        changed, asked = self._replace_unchecked(changes)
        changed._refuse_unusable(asked)
        return changed._with_saved_if_it_fits()

    def _replace_unchecked(self, changes: dict[str, Any]) -> tuple["Experiment", Given]:
        """Its settings may contradict each other. Also give the values that were asked for."""
        world = self.world
        if "discount" in changes:
            world = dataclasses.replace(world, discount=changes.pop("discount"))
        settings = {name: find_setting(name) for name in changes}
        asked = {name: settings[name].check(value) for name, value in changes.items() if value is not None}
        for name in ("alpha", "epsilon", "temperature"):
            if asked.get(f"{name}_decay", "none") not in ("none", self._values.get(f"{name}_decay")):
                changes.setdefault(f"{name}_rate", None)  # a rate means something else to each kind of decay
                if self._values.get(name) == SETTINGS[name].word:
                    changes.setdefault(name, None)
        method = asked.get("method", self.method.name)
        given, by_method = dict(self._given), {name: dict(own) for name, own in self._by_method.items()}
        for name in changes:
            if name in asked:
                (by_method[method] if name in by_method.get(method, {}) else given)[name] = asked[name]
            else:
                for table in (given, by_method.get(method, {})):
                    table.pop(name, None)
        return dataclasses.replace(self, world=world, _given=given, _by_method=by_method), asked

    def with_world(self, world: World) -> "Experiment":
        changed = dataclasses.replace(self, world=world, _source="")  # its problems are no longer the file's
        return changed._with_saved_if_it_fits()

    def without_settings(self) -> "Experiment":
        return dataclasses.replace(self, _given={}, _by_method={}, saved=None)

    def for_every_method(self, names: Iterable[str]) -> "Experiment":
        """A copy in which no method has values of its own for these settings."""
        shared = set(names)
        kept = {method: {name: own[name] for name in own.keys() - shared} for method, own in self._by_method.items()}
        return dataclasses.replace(self, _by_method=kept)

    @property
    def table_file(self) -> str:
        """The name of the CSV file that its transitions were read from, if there is one."""
        return self._sheet.name if self._sheet else ""

    def afresh(self) -> "Experiment":
        """Return the experiment without its saved run, so that a `Run` of it begins at step 0."""
        return self.saved.before_changes(dataclasses.replace(self, saved=None)) if self.saved else self

    def with_changes(self, changes: Iterable[Change | Given]) -> "Experiment":
        """A copy with these in place of its changes. Each is a dict of the file's keys, or one of `changes`."""
        listed = changes_from(changes if isinstance(changes, Mapping | str) else list(changes))
        changed = dataclasses.replace(self.afresh(), changes=listed, _source="")
        changed.check_changes()
        return changed

    def after_change(self, change: Change) -> "Experiment":
        """With the world and the settings of a change. A setting that the method cannot use is left out."""
        changed = dataclasses.replace(self, world=change.world_after(self.world)) if change.world else self
        if usable := {name: value for name, value in change.settings.items() if name in self.adjustable}:
            changed = changed.replace(**usable)
        if changed is not self and (name := needs_new_run(self, changed)):
            why = " A user's agent is told it only once, when it is made." if self.agent else ""
            raise TdsimError(f"{name} cannot be changed in mid-run with {self.method.title}.{why}", (name,))
        return changed

    def check_changes(self) -> list["Experiment"]:
        """Raise the error of the first change that cannot be made. Return the experiment after each of them."""
        stages = [self]
        with placed(self._source, self._text):
            for place in () if self.changes and any(self.world.problems()) else in_likely_order(self.changes):
                with in_change(place):
                    stages.append(stages[-1].after_change(self.changes[place]))
                    self.changes[place].check_names(stages[-1].world)
        return stages[1:]

    def with_settings_of(self, other: "Experiment", names: Iterable[str]) -> "Experiment":
        """A copy in which these settings are given, or left to their defaults, as they are in another."""
        taken = set(names)

        def mixed(ours: Given, theirs: Given) -> dict[str, Any]:
            both = {**ours, **{name: theirs[name] for name in taken if name in theirs}}
            return {name: value for name, value in both.items() if name in theirs or name not in taken}

        by_method = {method: mixed(own, other._by_method.get(method, {})) for method, own in self._by_method.items()}
        return (
            dataclasses.replace(self, _given=mixed(self._given, other._given), _by_method=by_method) if taken else self
        )

    def _with_saved_if_it_fits(self) -> "Experiment":
        return self.afresh() if self.saved and needs_new_run(self.saved.experiment, self) else self

    def with_policy(self, actions: Mapping[Any, Any]) -> "Experiment":
        """A copy whose drawn policy takes these actions in these states, both given by their labels."""
        return self.with_world(with_policy(self.world, actions))

    def save(self, path: str | os.PathLike[str]) -> tuple[str, ...]:
        """Write the experiment file, and a CSV beside it for a long table. If that fails, nothing is changed.

        It returns notices for the user, such as that another program has changed the CSV file that it names.
        """
        saved = self.afresh()
        try:
            dataclasses.replace(saved, agent=None, _source="").check_changes()
        except TdsimError as error:
            raise TdsimError(f"{error} The file would not open again, so undo the edit or remove the change.") from None
        return saving.save(Path(path).expanduser(), saved.world, self._read, saved._rendered)

    def as_texts(self, stem: str, sheet: saving.SheetWriter = rows_as_csv) -> dict[str, str]:
        """Its file, and any that belong beside it, by name."""
        if table := saving.long_table(self.world, sheet):
            return {f"{stem}.toml": self._rendered(f"{stem}.csv"), f"{stem}.csv": table}
        return {f"{stem}.toml": self._rendered("")}

    def _rendered(self, sheet: str) -> str:
        return render(self._contents, self._text, self._read, sheet)

    @property
    def samples(self) -> Samples:
        """For a model that was estimated from a log, the number of samples of each (state, action)."""
        return (self._sheet and self._sheet.samples) or {}

    @property
    def _sheet(self) -> Sheet | None:
        """The CSV file that its rows were read from, unless they have changed since."""
        return self._read.sheet if self._read and self._read.world.rows == self.world.rows else None

    @cached_property
    def _contents(self) -> experiment_file.Contents:
        if self.agent:
            return dataclasses.replace(self, agent=None)._contents
        tables: dict[str, dict[str, Any]] = {"agent": {}, "run": {}}
        for name, value in self._given.items():
            if name in self._values:
                tables[SETTINGS[name].table][name] = value
        kept = tables["agent"] | tables["run"]
        for method, own in self._by_method.items():
            unusable = resolve({**kept, **own, "method": method}, self.world).unusable
            tables["agent"][method] = {name: value for name, value in own.items() if name not in unusable}
        return experiment_file.Contents(
            *(self.title, self.notes, self.world, tables["agent"], tables["run"], without_agents(self.comparison)),
            learners=[dict(each) for each in self.learners],
            view=dict(self.view),
            changes=[dict(change.table) for change in self.changes],
        )

    def _refuse_unusable(self, asked: Given, method: str = "") -> None:
        values, unusable = resolve(self._merged(method), self.world)
        for name, message in (resolve(asked, self.world).unusable if self.agent else unusable).items():
            if name in asked:
                raise TdsimError(message, (name,))
        if not method:
            check_together(values)


def changed_settings(old: Experiment, new: Experiment) -> dict[str, Any]:
    before = old.settings
    return {name: value for name, value in new.settings.items() if before.get(name) != value}


def needs_new_run(old: Experiment, new: Experiment) -> str:
    """The first thing that differs and that cannot be changed in mid-run, if any."""
    if not same_layout(old.world, new.world):
        return "The world's size, moves or layers"
    if old.changes != new.changes:
        return "The list of changes"
    if (old.agent or new.agent) and (told := _told_otherwise(old, new)):
        return told
    if new.settings.get("policy") == "drawn" and old.world.policy != new.world.policy:
        return "The policy"
    for name, value in changed_settings(old, new).items():
        if not SETTINGS[name].can_change(old.settings.get(name), value):
            return name
    return "redraw_means" if old.arms_seed != new.arms_seed else ""


def _told_otherwise(old: Experiment, new: Experiment) -> str:
    """A user's agent is told its settings, and a table's actions, once."""
    if old.agent != new.agent:
        return "The agent, or a setting of its own,"
    if old.world.discount != new.world.discount:
        return "discount"
    if not (isinstance(new.world, Grid) and new.abilities.can_be_steered) and old.world != new.world:
        return "The world"
    if not new.abilities.can_be_steered and "max_steps" in changed_settings(old, new):
        return "max_steps"
    return next((name for name in TOLD if name in changed_settings(old, new)), "")


def new_experiment(world: World) -> Experiment:
    """An experiment with a step size at which drawn and generated worlds are learned within the budget."""
    return Experiment(world).replace(method="q-learning", alpha=0.5)


def refuse_script(experiment: Experiment, done: str) -> None:
    if not experiment.abilities.can_be_steered:
        raise TdsimError(
            f"{experiment.method.title} cannot be {done}, since a script chooses its own random numbers. "
            "For that, write the agent as a class: Agent → New Agent."
        )


def required(experiment: object) -> Experiment:
    if not isinstance(experiment, Experiment):
        raise TdsimError(f"An experiment is needed, not {experiment!r:.60}. Get one from tdsim.load.")
    return experiment
