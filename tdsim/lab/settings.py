"""Each setting, declared once. The panel, the flags, file checking and the reference page come from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tdsim.errors import TdsimError, suggestion
from tdsim.lab.catalogue import METHODS
from tdsim.worlds import checks


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    help: str
    default: Any  # its type is the setting's type
    group: str  # the heading that it stands under in the panel
    low: float = 0
    high: float = 1
    choices: Mapping[str, str] = field(default_factory=dict)  # each value's label
    live: bool = False  # whether a run can take a new value and go on
    zero: str = ""  # what 0 means, if something special

    @property
    def table(self) -> str:
        """The table of the experiment file that holds it."""
        return "run" if self.group == "Run" else "agent"

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def values(self) -> str:
        """What it may be, in words."""
        if self.choices:
            return ", ".join(self.choices)
        return f"{self.low:,} to {self.high:,}" + (f" (0: {self.zero})" if self.zero else "")

    def check(self, value: object, table: checks.Key = ()) -> Any:
        key = (*table, self.name)
        if self.choices:
            return checks.choice(key, value, self.choices)
        if isinstance(self.default, int):
            return checks.whole(key, value, int(self.low), int(self.high))
        return checks.number(key, value, self.low, self.high)


SETTINGS = {
    setting.name: setting
    for setting in (
        Setting(
            "method",
            "Method",
            "How values are learned.",
            "q-learning",
            "Method",
            choices={method.name: method.title for method in METHODS.values()},
        ),
        Setting(
            "alpha",
            "Step size α",
            "How far each update moves a value toward its target.",
            0.1,
            "Method",
            live=True,
        ),
        Setting(
            "exploration",
            "Exploration",
            "How actions are chosen.",
            "epsilon-greedy",
            "Exploration",
            choices={"epsilon-greedy": "ε-greedy"},
        ),
        Setting(
            "epsilon",
            "Random share ε",
            "The chance of picking from all the actions at random, rather than a best one.",
            0.1,
            "Exploration",
            live=True,
        ),
        Setting(
            "episodes",
            "Episodes",
            "The budget: how many episodes to run.",
            500,
            "Run",
            high=2 * 10**9,
            live=True,
            zero="no limit",
        ),
        Setting(
            "max_steps",
            "Step limit",
            "An episode is cut off after this many steps. Its last update still bootstraps.",
            1000,
            "Run",
            high=2 * 10**9,
            live=True,
            zero="no limit",
        ),
        Setting(
            "seed",
            "Seed",
            "Decides every random draw, so that a run can be repeated exactly.",
            0,
            "Run",
            high=2**53,
        ),
    )
}


def find_setting(name: str, table: checks.Key = ()) -> Setting:
    """The setting of this name, which must belong in the file's `table` if one is given."""
    if name not in SETTINGS:
        if name == "discount":
            raise TdsimError("discount belongs in [world]. Move it there.", (*table, name))
        raise TdsimError(f"Unknown setting {name!r}. {suggestion(name, SETTINGS)}", (*table, name))
    setting = SETTINGS[name]
    if table and table[0] != setting.table:
        raise TdsimError(f"{name} belongs in [{setting.table}]. Move it there.", (*table, name))
    return setting
