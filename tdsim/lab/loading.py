"""An experiment from a name, a file or pasted text."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tdsim.errors import TdsimError, suggestion
from tdsim.files import disk, experiment_file, gym_worlds, run_file, sources
from tdsim.files.places import placed
from tdsim.files.sources import path_of
from tdsim.lab.experiment.experiment import Experiment, Given, needs_new_run
from tdsim.lab.experiment.plan import checked_table
from tdsim.lab.settings.declarations import SETTINGS
from tdsim.lab.settings.methods import METHODS
from tdsim.lab.settings.resolving import find_setting
from tdsim.lab.user_agent.loading import load_agent
from tdsim.worlds import checks


def load(source: sources.Source, numbers: str | None = None, **settings: Any) -> Experiment:
    """The experiment of a preset, a lesson, a file or gym:ID, with any settings or the discount replaced.

    `numbers` says what those in a plain map mean: "walls", "rewards" or "exits". `agent` is a user's class, or a
    file that is run to find one.
    """
    if settings.get("agent") is not None:
        settings["agent"] = load_agent(settings["agent"])
    path = path_of(source)
    if not sources.is_gym(source) and not run_file.is_run_file(path):
        text, folder = sources.text_of(path), disk.folder_of(path)
        toml = path.suffix.lower() == experiment_file.SUFFIX or sources.is_toml(text)
        found = _from_text(text, str(source), toml, numbers, partial(disk.read_beside, folder))
        if found._sheet and found._sheet.name:
            found._sheet.folders.add(folder)
        return found.replace(**settings)
    with placed(str(source), ""):
        sources.refuse_numbers(numbers)
        made = _from_contents(gym_worlds.read(str(source)), str(source), "") if sources.is_gym(source) else None
    if made:
        return made.replace(**settings)
    from tdsim.lab.run.saved import saved_run  # which is built on this module

    saved = saved_run.read(path)
    changed = saved.replace(**settings)
    if name := needs_new_run(saved, changed):
        raise TdsimError(f"{source}: {name} cannot be changed in mid-run, and this is a saved run. Leave it as it is.")
    return changed


def from_pasted(text: str, numbers: str | None = None) -> Experiment:
    """The experiment of any text that `load` would take from a file, or of a spreadsheet's range."""
    text = sources.cleaned(text)
    return _from_text(text, sources.PASTED, sources.is_toml(text), numbers, sources.nothing_beside)


def from_texts(text: str, source: str, read_beside: Callable[[str], str]) -> Experiment:
    """What `as_texts` wrote."""
    return _from_text(text, source, True, None, read_beside)


def _from_text(text: str, source: str, toml: bool, numbers: str | None, beside: Callable[[str], str]) -> Experiment:
    kept = text if toml else ""
    with placed(source, kept):
        try:
            contents = sources.read(text, toml, numbers, beside)
        except experiment_file.MisplacedKey as error:
            if setting := SETTINGS.get(error.key[0]):
                cure = f"Move it below a line that says [{setting.table}]."
                raise TdsimError(f"{setting.name} belongs in [{setting.table}]. {cure}", error.key) from None
            raise
        return _from_contents(contents, source, kept)


def _from_contents(contents: experiment_file.Contents, source: str, text: str) -> Experiment:
    tables = {name: value for name, value in contents.agent.items() if isinstance(value, dict)}
    common = {name: value for name, value in contents.agent.items() if name not in tables}
    given = _checked(common, ("agent",)) | _checked(contents.run, ("run",))
    by_method = {name: _method_table(name, table) for name, table in tables.items()}
    experiment = Experiment(
        contents.world,
        contents.title,
        contents.notes,
        given,
        by_method,
        source,
        text,
        checked_table(contents.compare),
        notices=contents.notices,
        _read=contents,
    )
    for method, own in (*by_method.items(), ("", given)):
        try:
            experiment._refuse_unusable(own, method)
        except TdsimError as error:
            table = ("agent", method) if method else (SETTINGS[error.key[0]].table,)
            raise TdsimError(str(error), (*table, *error.key)) from None
    return experiment


def _checked(table: Given, key: checks.Key) -> dict[str, Any]:
    return {name: find_setting(name, key).check(value, key) for name, value in table.items()}


def _method_table(name: str, table: Given) -> dict[str, Any]:
    key = ("agent", name)
    if name not in METHODS:
        raise TdsimError(f"[agent.{name}] is not named after a method. {suggestion(name, METHODS)}", key)
    if "method" in table:
        raise TdsimError("method belongs in [agent]. Move it there.", (*key, "method"))
    return _checked(table, key)
