"""Saves an experiment file, with the CSV file that holds a long table.

The CSV gets a name of its own, made of its digest, before the experiment file is replaced. So that one step
switches the pair, and no other file is ever written over.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tdsim.errors import TdsimError
from tdsim.files import disk
from tdsim.files.experiment_file import SUFFIX
from tdsim.files.sheets import Sheet, digest_of, rows_as_csv
from tdsim.files.transitions import MAX_INLINE_ROWS
from tdsim.worlds.table import Table
from tdsim.worlds.world import World

_DIGITS = 8


def long_table(world: World) -> str:
    """The CSV of a table that is too long for its experiment file, or else nothing."""
    return rows_as_csv(world.rows) if isinstance(world, Table) and len(world.rows) > MAX_INLINE_ROWS else ""


def save(path: Path, world: World, sheet: Sheet | None, render: Callable[[str], str]) -> None:
    """`sheet` is where the world's rows were read from. `render` is told the CSV's name, if there is one."""
    if path.suffix.lower() != SUFFIX:
        raise TdsimError(f"{path}: an experiment file is TOML, and would not open under this name. End it in {SUFFIX}.")
    folder, stale = folder_of(path), _own_sheet(path)
    name, created = "", None
    if sheet and sheet.name and _digest_at(folder / sheet.name) == sheet.digest:
        name = sheet.name
    elif table := long_table(world):
        digest = digest_of(table)
        names = (folder / f"{path.stem}-{digest[:digits]}.csv" for digits in range(_DIGITS, len(digest)))
        beside = next(each for each in names if not os.path.lexists(each) or _digest_at(each) == digest)
        name = beside.name
        if not beside.exists():
            disk.write_text(created := beside, table, disk.MAX_SHEET_BYTES)
    try:
        disk.write_text(path, render(name), disk.MAX_BYTES)
    except BaseException:
        if created:
            created.unlink(missing_ok=True)
        raise
    if stale:
        with suppress(OSError):  # the save is done, and a file left over does no harm
            if not any(
                stale.name.encode() in each.read_bytes() for each in folder.glob(f"*{SUFFIX}") if each.is_file()
            ):
                stale.unlink()


def folder_of(path: Path) -> Path:
    """Where the files beside this one are. For a link, that is beside the file itself."""
    return Path(os.path.realpath(path)).parent


def _own_sheet(path: Path) -> Path | None:
    """The CSV that an earlier save made for this file, if nobody has changed it since."""
    pattern = rf'(?m)^transitions = "({re.escape(path.stem)}-([0-9a-f]{{{_DIGITS},}})\.csv)"'
    if found := re.search(pattern, _text_at(path)):
        beside = folder_of(path) / found[1]
        return beside if _digest_at(beside).startswith(found[2]) else None
    return None


def _text_at(path: Path) -> str:
    with suppress(TdsimError, OSError):
        if path.is_file():
            return disk.read_text(path, disk.MAX_SHEET_BYTES)
    return ""


def _digest_at(path: Path) -> str:
    return digest_of(_text_at(path))
