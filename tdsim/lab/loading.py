"""An experiment from a name or a file."""

from functools import partial
from typing import Any

from tdsim.errors import TdsimError
from tdsim.files import disk, experiment_file, gym_worlds, run_file, sources
from tdsim.files.places import placed
from tdsim.lab.experiment.experiment import Experiment, needs_new_run
from tdsim.lab.experiment.reading import from_contents, from_text
from tdsim.lab.user_agent.loading import load_agent


def load(source: sources.Source, numbers: str | None = None, **settings: Any) -> Experiment:
    """The experiment of a preset, a lesson, a file or gym:ID, with any settings or the discount replaced.

    `numbers` says what those in a plain map mean: "walls", "rewards" or "exits". `agent` is a user's class, or a
    file that is run to find one.
    """
    if settings.get("agent") is not None:
        settings["agent"] = load_agent(settings["agent"])
    path = sources.path_of(source)
    if not sources.is_gym(source) and not run_file.is_run_file(path):
        text, folder = sources.text_of(path), disk.folder_of(path)
        toml = path.suffix.lower() == experiment_file.SUFFIX or sources.is_toml(text)
        found = from_text(text, str(source), toml, numbers, partial(disk.read_beside, folder))
        if found._sheet and found._sheet.name:
            found._sheet.folders.add(folder)
        return found.replace(**settings)
    with placed(str(source), ""):
        sources.refuse_numbers(numbers)
        made = from_contents(gym_worlds.read(str(source)), str(source), "") if sources.is_gym(source) else None
    if made:
        return made.replace(**settings)

    from tdsim.lab.run.saved import saved_run  # it would slow the commands that make no run

    saved = saved_run.read(path)
    changed = saved.replace(**settings)
    if name := needs_new_run(saved, changed):
        raise TdsimError(f"{source}: {name} cannot be changed in mid-run, and this is a saved run. Leave it as it is.")
    return changed
