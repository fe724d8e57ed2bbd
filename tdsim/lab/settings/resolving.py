"""From the settings that were given to those in force."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tdsim.errors import TdsimError, suggestion
from tdsim.files.grid_table import RULE_NAMES
from tdsim.lab.settings.declarations import SCHEDULED, SETTINGS, SPEEDUPS
from tdsim.lab.settings.setting import Context, Setting
from tdsim.worlds import checks
from tdsim.worlds.world import World

# What textbooks call them.
OTHER_NAMES = {
    "gamma": "discount",
    "lambda": "trace_decay",
    "lr": "alpha",
    "learning_rate": "alpha",
    "tau": "temperature",
}
RATE_RANGES = {"power": (0, 10), "exponential": (0, 1), "linear": (1, 1e18)}


class Resolved(NamedTuple):
    values: dict[str, Any]  # of each setting that the method can use
    unusable: dict[str, str]  # a message for each setting that was given, but cannot be used


def find_setting(name: str, table: checks.Key = ()) -> Setting:
    """The setting of this name, which must belong in the file's `table` if one is given."""
    key = (*table, name)
    if name in RULE_NAMES:
        raise TdsimError(f"{name} is a rule of the world, and belongs in the file's [world].", key)
    if name not in SETTINGS:
        hint = suggestion(OTHER_NAMES.get(name, name), [*SETTINGS, "discount"])
        raise TdsimError(f"Unknown setting {name!r}. {hint}", key)
    if table and table[0] != SETTINGS[name].table:
        raise TdsimError(f"{name} belongs in [{SETTINGS[name].table}]. Move it there.", key)
    return SETTINGS[name]


def resolve(given: Mapping[str, Any], world: World | None) -> Resolved:
    context, unusable = Context({}, given, world), {}
    for name, setting in SETTINGS.items():
        reason = setting.why_unusable(context)
        if not reason:
            context.values[name] = setting.value_in(context)
        elif name in given:
            unusable[name] = f"{name} cannot be used with {reason}."
    return Resolved(context.values, unusable)


def check_together(values: Mapping[str, Any]) -> None:
    """Refuse settings that are each valid, but contradict each other."""
    if len(both := [name for name, off in SPEEDUPS.items() if values.get(name, off) != off]) > 1:
        advice = f"Set {both[0]} to {SPEEDUPS[both[0]]} or {both[1]} to {SPEEDUPS[both[1]]}."
        raise TdsimError(f"{both[0]} and {both[1]} cannot be combined. {advice}", (both[1],))
    for name in SCHEDULED:
        if (decay := values.get(f"{name}_decay", "none")) != "none":
            (low, high), rate = RATE_RANGES[decay], f"{name}_rate"
            if not low <= values[rate] <= high:
                raise checks.wrong((rate,), f"from {low:g} to {high:g} when the decay is {decay}", values[rate])
            if values[f"{name}_min"] > values[name]:
                message = f"{name}_min is greater than {name}, so {name} cannot decay. Lower {name}_min."
                raise TdsimError(message, (f"{name}_min",))
