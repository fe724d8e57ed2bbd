"""The `[view]` table of an experiment file, which says how the window first shows it."""

from collections.abc import Mapping
from typing import Any

from tdsim.lab.experiment.measures import MEASURES
from tdsim.worlds import checks

TOGGLES = ("arrows", "numbers", "trail", "path")
_CHOICES = {
    "layer": ("Q", "V", "Visits", "Error", "Exact", "Q*", "Policy"),
    "pace": ("episode", "step"),
    "presenting": ("plot", "update", "worlds"),
}


def checked_view(table: Mapping[str, Any]) -> dict[str, Any]:
    checks.table(("view",), table, (*_CHOICES, *TOGGLES, "speed", "plots"))
    return {name: _checked(("view", name), value) for name, value in table.items()}


def _checked(key: tuple[str, str], value: Any) -> Any:
    name = key[1]
    if name in _CHOICES:
        return checks.choice(key, value, _CHOICES[name])
    if name in TOGGLES:
        return checks.flag(key, value)
    if name == "speed":
        return checks.whole(key, value, 0, 10**9)
    if not isinstance(value, list) or not 1 <= len(value) <= 2:
        raise checks.wrong(key, 'a list of one or two measures, such as ["return", "distance"]', value)
    return [checks.choice(key, each, MEASURES) for each in value]
