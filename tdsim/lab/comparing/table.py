"""The `[compare]` table of an experiment file."""

from typing import Any

from tdsim.worlds import checks


def checked_table(table: dict[str, Any]) -> dict[str, Any]:
    return checks.table(("compare",), table, ())
