"""What a user did to a run, each after so many `steps`. With the experiment, these decide the run entirely."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tdsim.lab.experiment import Experiment
from tdsim.lab.wording import entry_name, number
from tdsim.worlds.world import World


@dataclass(frozen=True)
class Changed:
    steps: int
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Edited:
    steps: int
    world: World


@dataclass(frozen=True)
class Typed:
    """An entry of the table was given a value."""

    steps: int
    state: int
    action: int | None
    value: float


@dataclass(frozen=True)
class Moved:
    """The agent was put elsewhere."""

    steps: int
    state: int


@dataclass(frozen=True)
class Forced:
    """The step that followed had its action, or the next one, chosen for it."""

    steps: int
    action: int | None
    next_action: int | None


Intervention = Changed | Edited | Typed | Moved | Forced


def after(experiment: Experiment, done: Intervention) -> Experiment:
    if isinstance(done, Changed):
        return experiment.replace(**done.settings)
    return experiment.with_world(done.world) if isinstance(done, Edited) else experiment


def describe(done: Intervention, world: World) -> str:
    match done:
        case Changed():
            return ", ".join(f"{name} = {value}" for name, value in done.settings.items())
        case Edited():
            return "the world was edited"
        case Typed():
            return f"{entry_name(world, done.state, done.action)} was set to {number(done.value)}"
        case Moved():
            return f"the agent was moved to {world.name_of(done.state)}"
    return "the agent was driven"
