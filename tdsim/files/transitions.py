"""A table world to and from the `[world]` table of an experiment file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tdsim.errors import TdsimError
from tdsim.worlds import checks
from tdsim.worlds.table import TRANSITIONS, Name, Row, Rows, Table

MAX_INLINE_ROWS = 20_000
_KEYS = ("discount", "start", "terminal", "transitions", "policy")
_TOKEN = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\[\]{]""")


def table_from(keys: dict[str, Any]) -> Table:
    checks.table(("world",), keys, _KEYS)
    listed = keys["transitions"]
    if not isinstance(listed, list):
        raise checks.wrong(TRANSITIONS, "a list of rows", listed)
    if len(listed) > MAX_INLINE_ROWS:
        raise TdsimError(f"transitions has {len(listed):,} rows; the limit is {MAX_INLINE_ROWS:,}.", TRANSITIONS)
    rows = Rows(row_from(row, index) for index, row in enumerate(listed))
    by_text = {str(name): name for name in rows.states}  # the keys of a TOML table are always text
    policy = tuple(
        (by_text.get(state, state), name(("world", "policy", state), action))
        for state, action in checks.table(("world", "policy"), keys.get("policy", {})).items()
    )
    start, terminal = (_names(("world", key), keys.get(key, [])) for key in ("start", "terminal"))
    return Table(rows, start, terminal, keys.get("discount", Table.discount), policy)


def row_from(row: object, index: int) -> Row:
    try:
        given = checks.table(TRANSITIONS, row, Row._fields)
        for key in ("state", "action", "next"):
            if key not in given:
                raise TdsimError(f"it has no {key}. Each row needs state, action and next.")
        return Row(
            name(("state",), given["state"]),
            name(("action",), given["action"]),
            name(("next",), given["next"]),
            checks.number(("probability",), given.get("probability", 1), 0, 1),
            checks.number(("reward",), given.get("reward", 0)),
            checks.number(("noise",), given.get("noise", 0), low=0),
            checks.flag(("terminal",), given.get("terminal", False)),
        )
    except TdsimError as error:
        raise TdsimError(f"Row {index + 1} of transitions: {error}", TRANSITIONS, index) from None


def name(key: checks.Key, value: object) -> Name:
    if isinstance(value, str | int) and not isinstance(value, bool):
        return value
    raise checks.wrong(key, "a name in quotes or a whole number", value)


def _names(key: checks.Key, value: object) -> tuple[Name, ...]:
    return tuple(name(key, each) for each in (value if isinstance(value, list) else [value]))


def keys_of(table: Table) -> dict[str, Any]:
    policy = {str(state): action for state, action in table.policy}
    optional = {"start": table.start, "terminal": table.terminal, "transitions": table.rows, "policy": policy}
    return {"discount": table.discount} | {key: value for key, value in optional.items() if value}


def rows_as_text(rows: Rows) -> str:
    def written(value: object) -> str:
        whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
        return json.dumps(int(str(value)[:-2]) if whole else value, ensure_ascii=False).replace("\x7f", r"\u007f")

    def line(row: Row) -> str:
        given = {key: value for key, value in row._asdict().items() if value != Row._field_defaults.get(key)}
        return "  { " + ", ".join(f"{key} = {written(value)}" for key, value in given.items()) + " },\n"

    return "[\n" + "".join(map(line, rows)) + "]"


def find_rows(text: str) -> Iterator[int]:
    """In a file, the place of the list's opening bracket, of each row, and of the end of the list."""
    if opening := re.search(r"(?m)^[ \t]*transitions[ \t]*=[ \t]*(?=\[)", text):
        depth = 0
        for token in _TOKEN.finditer(text, opening.end()):
            depth += {"[": 1, "]": -1}.get(token[0], 0)
            if token[0] == "{" or token.start() == opening.end():
                yield token.start()
            elif not depth:
                yield token.end()
                return
