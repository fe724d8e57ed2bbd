"""An experiment: a world, an agent and how to run it."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any

from tdsim.errors import TdsimError, suggestion
from tdsim.files import disk, experiment_file
from tdsim.files.assets import presets
from tdsim.files.places import placed
from tdsim.lab.catalogue import METHODS, Method
from tdsim.lab.settings import SETTINGS, find_setting
from tdsim.worlds import checks
from tdsim.worlds.dynamics import dynamics
from tdsim.worlds.grid import Grid
from tdsim.worlds.mdp import Mdp


@dataclass(frozen=True, repr=False)
class Experiment:
    """Immutable. Get one from `load`, and a changed one from `replace`."""

    world: Grid
    title: str = ""
    notes: str = ""
    _given: Mapping[str, Any] = field(default_factory=dict)
    _by_method: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # [agent.sarsa] and the like
    _source: str = field(default="", compare=False)
    _text: str = field(default="", compare=False)  # as it was read, for its comments and line numbers

    def __repr__(self) -> str:
        return f"<Experiment {self.title!r}: {', '.join(f'{k}={v!r}' for k, v in self.settings.items())}>"

    @property
    def method(self) -> Method:
        return METHODS[self._given.get("method", SETTINGS["method"].default)]

    @property
    def settings(self) -> Mapping[str, Any]:
        """The value in force of every setting."""
        defaults = {name: setting.default for name, setting in SETTINGS.items()}
        return MappingProxyType({**defaults, **self._given, **self._by_method.get(self.method.name, {})})

    @property
    def mdp(self) -> Mdp:
        """The world as arrays. An unfinished world raises its first problem."""
        with placed(self._source or "The world", self._text):
            return dynamics(self.world).mdp

    def replace(self, **changes: Any) -> "Experiment":
        """A copy with other settings, or another `discount`."""
        world = self.world
        if "discount" in changes:
            world = dataclasses.replace(world, discount=changes.pop("discount"))
        changes = {name: find_setting(name).check(value) for name, value in changes.items()}
        method = changes.get("method", self.method.name)
        given, by_method = dict(self._given), {name: dict(own) for name, own in self._by_method.items()}
        for name, value in changes.items():
            (by_method[method] if name in by_method.get(method, {}) else given)[name] = value
        return dataclasses.replace(self, world=world, _given=given, _by_method=by_method)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the experiment file. If that fails, a file already there is left whole."""
        tables: dict[str, dict[str, Any]] = {"agent": {}, "run": {}}
        for name, value in self._given.items():
            tables[SETTINGS[name].table][name] = value
        tables["agent"].update(self._by_method)
        contents = experiment_file.Contents(self.title, self.notes, self.world, **tables)
        disk.write_text(Path(path).expanduser(), experiment_file.render(contents, self._text))


def load(source: str | os.PathLike[str], **settings: Any) -> Experiment:
    """The experiment of a preset's name or a file, with any settings or the discount replaced."""
    text = disk.read_text(path_of(source))
    with placed(str(source), text):
        contents = experiment_file.parse(text)
        tables = {name: value for name, value in contents.agent.items() if isinstance(value, dict)}
        common = {name: value for name, value in contents.agent.items() if name not in tables}
        given = _checked(common, ("agent",)) | _checked(contents.run, ("run",))
        by_method = {name: _method_table(name, table) for name, table in tables.items()}
    experiment = Experiment(
        contents.world, contents.title, contents.notes, given, by_method, str(source), text
    )
    return experiment.replace(**settings)


def is_preset(source: str | os.PathLike[str]) -> bool:
    return isinstance(source, str) and source in presets()


def path_of(source: str | os.PathLike[str]) -> Path:
    if is_preset(source):
        return presets()[str(source)]
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on an unknown user)
    if not os.path.lexists(path):
        hint = "" if path.suffix or len(path.parts) > 1 else " " + suggestion(source, presets())
        raise TdsimError(f"{source}: there is no such file or preset.{hint}")
    return path


def new_experiment(world: Grid) -> Experiment:
    """An experiment with a step size at which drawn and generated worlds are learned within the budget."""
    return Experiment(world).replace(method="q-learning", alpha=0.5)


def _checked(table: Mapping[str, Any], key: checks.Key) -> dict[str, Any]:
    return {name: find_setting(name, key).check(value, key) for name, value in table.items()}


def _method_table(name: str, table: Mapping[str, Any]) -> dict[str, Any]:
    key = ("agent", name)
    if name not in METHODS:
        raise TdsimError(f"[agent.{name}] is not named after a method. {suggestion(name, METHODS)}", key)
    if "method" in table:
        raise TdsimError("method belongs in [agent]. Move it there.", (*key, "method"))
    return _checked(table, key)
