"""The experiment file: TOML with a world, an agent and how to run it."""

import tomllib
from collections.abc import MutableMapping
from typing import Any, NamedTuple

from tdsim.errors import TdsimError
from tdsim.files.grid_table import grid_from, table_of
from tdsim.files.transitions import find_rows, keys_of, rows_as_text, table_from
from tdsim.worlds import checks
from tdsim.worlds.grid import Grid
from tdsim.worlds.table import Rows, Table
from tdsim.worlds.world import World

FORMAT = 1
_ROWS = "tdsim puts the rows here"


class Contents(NamedTuple):
    """What a file says. Its `agent`, `run` and `compare` tables are as yet unchecked."""

    title: str
    notes: str
    world: World
    agent: dict[str, Any]
    run: dict[str, Any]
    compare: dict[str, Any]


def parse(text: str) -> Contents:
    try:
        top = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = " Write a minus sign as a plain hyphen." if "= −" in text or "= –" in text else ""
        hint += ' Write quotes as plain ones: ".' if "= “" in text else ""
        raise TdsimError(f"this is not valid TOML: {error}.{hint}") from None
    version = checks.whole(("format",), top.get("format", FORMAT), 1, 10**9)
    if version > FORMAT:
        raise TdsimError(
            f"this file has format {version}, and this tdsim reads up to {FORMAT}. Upgrade tdsim.", ("format",)
        )
    checks.table((), top, ["format", *Contents._fields])
    if "world" not in top:
        raise TdsimError('there is no [world] table. The least that will do is [world] and map = "S..G".')
    return Contents(
        title=checks.text(("title",), top.get("title", "")),
        notes=checks.text(("notes",), top.get("notes", "")),
        world=_world_from(checks.table(("world",), top["world"])),
        agent=checks.table(("agent",), top.get("agent", {})),
        run=checks.table(("run",), top.get("run", {})),
        compare=checks.table(("compare",), top.get("compare", {})),
    )


def title_of(text: str) -> str:
    """Of one of tdsim's own files, without the cost of parsing its world."""
    return str(tomllib.loads(text.partition("\n[world]")[0])["title"])


def _world_from(keys: dict[str, Any]) -> World:
    if "transitions" in keys and "map" in keys:
        raise TdsimError("[world] has both a map and transitions. Keep one of them.", ("world", "transitions"))
    return table_from(keys) if "transitions" in keys else grid_from(keys)


def render(contents: Contents, original: str = "") -> str:
    """The text of a file. What has not changed since `original` stays as it was typed, comments too."""
    import tomlkit  # only saving needs it

    wanted, had = _plain(contents), _plain(parse(original)) if original else {}
    # tomlkit would take seconds over a long list of rows, so that is set aside meanwhile.
    begin, *_, end = list(find_rows(original)) or (0, 0)
    document = tomlkit.parse(original[:begin] + f'"{_ROWS}"' * (end > 0) + original[end:])
    document.setdefault("format", FORMAT)
    _revise(document, had, wanted, ())
    text = tomlkit.dumps(document)
    if isinstance(contents.world, Table):
        same = had.get("world", {}).get("transitions") == contents.world.rows
        text = text.replace(f'"{_ROWS}"', original[begin:end] if same else rows_as_text(contents.world.rows))
    if original and not _says(text, wanted):  # a layout that tomlkit cannot edit must not cost any content
        comments = [line + "\n" for line in original.splitlines() if line.lstrip().startswith("# ")]
        return "".join(comments) + render(contents)
    return text


def _plain(contents: Contents) -> dict[str, Any]:
    world = contents.world
    plain = contents._asdict() | {"world": table_of(world) if isinstance(world, Grid) else keys_of(world)}
    return {key: value for key, value in plain.items() if value}


def _says(text: str, wanted: dict[str, Any]) -> bool:
    try:
        return _plain(parse(text)) == wanted
    except TdsimError:
        return False


def _revise(table: MutableMapping[str, Any], old: dict[str, Any], new: dict[str, Any], key: checks.Key) -> None:
    import tomlkit

    for name in old.keys() - new.keys():
        table.pop(name, None)
    for name, value in new.items():
        if name in old and old[name] == value:
            continue
        if isinstance(value, dict):
            if name not in table:
                inline = key == ("world", "tiles") or name == "slip_weights"
                nested = isinstance(table, tomlkit.items.InlineTable)
                table[name] = tomlkit.inline_table() if inline or nested else tomlkit.table()
            _revise(table[name], old.get(name, {}), value, (*key, name))
        elif isinstance(value, Rows):
            table[name] = _ROWS
        elif isinstance(value, str) and "\n" in value and "\r" not in value:
            escaped = tomlkit.string(value, multiline=True).as_string()[3:-3].removeprefix("\n")
            table[name] = tomlkit.value(f'"""\n{escaped}"""')
        elif isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            table[name] = int(value)
        else:
            table[name] = list(value) if isinstance(value, tuple) else value
