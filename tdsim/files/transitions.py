"""A table world to and from the `[world]` table of an experiment file."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from tdsim.errors import TdsimError
from tdsim.worlds import checks
from tdsim.worlds.table import TRANSITIONS, Name, Row, Rows, Table
from tdsim.worlds.typed import number_as_text

MAX_INLINE_ROWS = 20_000
_MOST_MATCHED = 2000  # rows; matching more would take long if many have changed, as when probabilities are scaled
_LISTS = ("start", "terminal", "state_order", "action_order")
_KEYS = ("discount", *_LISTS, "transitions", "policy")
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_TOKEN = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\[\]{]""")
_ROW = re.compile(r"""#.*|(\{(?:[^}"']++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*')*+\})""")


def table_from(keys: dict[str, Any], rows: Rows) -> Table:
    checks.table(("world",), keys, _KEYS)
    by_text = {str(name): name for name in rows.states}  # the keys of a TOML table are always text
    policy = tuple(
        (by_text.get(state, state), name(("world", "policy", state), action))
        for state, action in checks.table(("world", "policy"), keys.get("policy", {})).items()
    )
    start, terminal, *orders = (_names(("world", key), keys.get(key, [])) for key in _LISTS)
    if any(orders):
        rows = rows.reordered(*orders)
    return Table(rows, start, terminal, keys.get("discount", Table.discount), policy)


def inline_rows(listed: object) -> Rows:
    if not isinstance(listed, list):
        raise checks.wrong(TRANSITIONS, "a list of rows", listed)
    if len(listed) > MAX_INLINE_ROWS:
        raise too_many_inline()
    return Rows(row_from(row, index) for index, row in enumerate(listed))


def too_many_inline() -> TdsimError:
    return TdsimError(
        f"transitions has more rows than the limit of {MAX_INLINE_ROWS:,}. Put them in a CSV file beside this one, "
        'and write transitions = "model.csv".'
    )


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
    lists = table.start, table.terminal, table.rows.state_order, table.rows.action_order
    policy = {str(state): action for state, action in table.policy}
    optional = {**dict(zip(_LISTS, lists, strict=True)), "transitions": table.rows, "policy": policy}
    return {"discount": table.discount} | {key: value for key, value in optional.items() if value}


def as_toml(value: object) -> str:
    """On one line, many times faster than tomlkit would write it."""
    if isinstance(value, dict):
        pairs = (f"{key if key.isascii() and key.isalpha() else as_toml(key)} = {as_toml(value[key])}" for key in value)
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, tuple):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    return number_as_text(value) if isinstance(value, float) else _as_json(value).replace("\x7f", r"\u007f")


def rows_as_text(rows: Rows, old: Rows | None = None, typed: str = "") -> str:
    """`typed` is the text of the `old` rows. Its comments are kept, and so is the text of each unchanged row."""
    opening, lines, closing = _lines_in(typed) if old and "#" in typed else ("", [], "")
    if old and len(lines) != len(old):
        lines = []
    new, before = list(rows), list(old or ()) if lines else []
    text = [f"[{opening}\n"]
    in_place = len(before) == len(new) > _MOST_MATCHED
    spans = [("", 0, len(new), 0, len(new))] if in_place else SequenceMatcher(None, before, new).get_opcodes()
    for _, begin, end, first, last in spans:
        for line, was, row in zip_longest(lines[begin:end], before[begin:end], new[first:last]):
            above, spelling, beside = line or ("", "", "")
            if row is not None and row != was:
                given = {key: value for key, value in row._asdict().items() if value != Row._field_defaults.get(key)}
                spelling = f"  {as_toml(given)}"
            text.append(above if row is None else f"{above}{spelling},{beside}\n")
    return "".join(text) + closing + "]"


def _lines_in(typed: str) -> tuple[str, list[tuple[str, str, str]], str]:
    """Return the text after the opening bracket, each row as (lines above, row, comment), and the last lines."""
    rows = [found for found in _ROW.finditer(typed) if found[1]]
    edges = [1, *(edge for found in rows for edge in found.span()), len(typed) - 1]
    gaps = [re.sub(r"(#.*)|,", r"\1", typed[begin:end]) for begin, end in zip(edges[::2], edges[1::2], strict=True)]
    beside = [gap.partition("\n")[0].rstrip() for gap in gaps]
    above = [gap[gap.find("\n") + 1 : gap.rfind("\n") + 1] for gap in gaps]
    indents = [gap.rpartition("\n")[2] if "\n" in gap else "  " for gap in gaps]
    return beside[0], [(above[at], indents[at] + row[1], beside[at + 1]) for at, row in enumerate(rows)], above[-1]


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
