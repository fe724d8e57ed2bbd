"""Saves an experiment file, with the CSV file that holds a long table.

The CSV file is written first, under a new name that holds its digest. Replacing the experiment file then switches
to both new files in one step, and no other file is ever overwritten.

A link to a CSV file stays until the rows are edited in tdsim, whatever another program has done to that file.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tdsim.errors import TdsimError
from tdsim.files import disk
from tdsim.files.experiment_file import SUFFIX, Contents, sheet_named_in
from tdsim.files.sheets import Sheet, digest_of, read_rows, rows_as_csv
from tdsim.files.transitions import MAX_INLINE_ROWS
from tdsim.worlds.rows import Rows
from tdsim.worlds.table import Table
from tdsim.worlds.variables import as_list_state
from tdsim.worlds.world import World

SheetWriter = Callable[[Rows], str]  # it gives the text that stands for the CSV file of these rows

_DIGITS = 8
_OWN_NAME = re.compile(rf"(.*)-([0-9a-f]{{{_DIGITS},}})\.csv")


def long_table(world: World, as_text: SheetWriter = rows_as_csv) -> str:
    """The CSV of a table that is too long for its experiment file, or else nothing."""
    is_long = isinstance(world, Table) and not world.family and len(world.rows) > MAX_INLINE_ROWS
    return as_text(world.rows) if isinstance(world, Table) and is_long else ""


def save(path: Path, world: World, read: Contents | None, render: Callable[[str], str]) -> tuple[str, ...]:
    """Return notices for the user. `read` is what was opened. `render` gets the CSV file's name, if there is one."""
    if path.suffix.lower() != SUFFIX:
        raise TdsimError(f"{path}: an experiment file is TOML, so its name must end in {SUFFIX}.")
    folder, is_new = disk.folder_of(path), not os.path.lexists(path)
    old_name = sheet_named_in(_text_in(folder, Path(os.path.realpath(path)).name))
    sheet = read.sheet if read and read.sheet and read.sheet.folders else None
    unedited = sheet if read and read.world.rows == world.rows else None
    created = None
    if unedited and _stays_linked(unedited, folder, old_name):
        name, digest = unedited.name, unedited.digest
    elif not sheet and old_name and (digest := _digest_if_it_holds(folder, old_name, world)):
        name = old_name  # as when the work was recovered, and so was not read from that file
    elif table := long_table(world):
        digest = digest_of(table)
        name = old_name if _is_named_for(path, old_name, digest) else _free_name(path, digest)
        if not os.path.lexists(folder / name):
            disk.write_text(created := folder / name, table, disk.MAX_SHEET_BYTES)
    else:
        name = digest = ""
    try:
        disk.write_text(path, render(name), disk.MAX_BYTES)
    except BaseException:
        if created:
            created.unlink(missing_ok=True)
        raise

    notices = [_notice_of_link(path, name, digest)] if name and not created else []
    if unedited and name == unedited.name:
        unedited.folders.add(folder)
    elif unedited and old_name != unedited.name and (is_new or _has_changed(unedited)):
        notices.append(_notice_of_no_link(path, unedited.name, name, _has_changed(unedited)))
    if old_name not in ("", name):
        if _is_named_for(path, old_name, digest_of(_text_in(folder, old_name))):
            _remove_if_unused(folder / old_name)
        elif os.path.lexists(folder / old_name):
            changed = sheet is not None and sheet.name == old_name and _has_changed(sheet)
            notices.append(_notice_of_no_link(path, old_name, name, changed))
    return tuple(filter(None, notices))


def _stays_linked(sheet: Sheet, folder: Path, old_name: str) -> bool:
    """No new link is made to a file that is missing, or to another file that only has the same name."""
    if folder in sheet.folders:
        return old_name == sheet.name or os.path.lexists(folder / sheet.name)
    return digest_of(_text_in(folder, sheet.name)) == sheet.digest


def _has_changed(sheet: Sheet) -> bool:
    texts = (_text_in(folder, sheet.name) for folder in sheet.folders)
    return any(text and digest_of(text) != sheet.digest for text in texts)


def _digest_if_it_holds(folder: Path, name: str, world: World) -> str:
    """The digest of a CSV file if it has the world's rows. Files that tdsim made are recognized by name instead."""
    if isinstance(world, Table) and not world.family and not _OWN_NAME.fullmatch(name):
        with suppress(TdsimError):
            rows, sheet, _ = read_rows(_text_in(folder, name))
            rows = rows.renamed(as_list_state) if world.variables else rows
            if rows.reordered(world.rows.state_order, world.rows.action_order) == world.rows:
                return sheet.digest
    return ""


def _is_named_for(path: Path, name: str, digest: str) -> bool:
    """Whether a save to this path gave the name to a CSV file with this digest."""
    found = _OWN_NAME.fullmatch(name)
    return found is not None and found[1] == path.stem and digest.startswith(found[2])


def _free_name(path: Path, digest: str) -> str:
    folder = disk.folder_of(path)
    names = (f"{path.stem}-{digest[:digits]}.csv" for digits in range(_DIGITS, len(digest)))
    return next(
        name for name in names if not os.path.lexists(folder / name) or digest_of(_text_in(folder, name)) == digest
    )


def _remove_if_unused(sheet: Path) -> None:
    with suppress(OSError):  # the save is done, and a file left over does no harm
        others = (each for each in sheet.parent.glob(f"*{SUFFIX}") if each.is_file())
        if not any(sheet.name.encode() in each.read_bytes() for each in others):
            sheet.unlink()


def _notice_of_link(path: Path, name: str, digest: str) -> str:
    try:
        text = disk.read_beside(disk.folder_of(path), name)
    except TdsimError as error:
        return (
            f"{path.name} still names {name}, and will not open until that can be read. "
            f"To keep the rows that are open now, save a copy in another folder. {error}"
        )
    if digest_of(text) == digest:
        return ""
    return f"{name} was changed by another program, and {path.name} still names it. Reopen it to get the changes."


def _notice_of_no_link(path: Path, old_name: str, name: str, changed: bool) -> str:
    notice = (
        f"The rows are now saved in {name or path.name}. {old_name} is left as it is, and {path.name} does not use it."
    )
    if changed:
        notice += f" Another program has changed {old_name} since it was opened, and those changes are only there."
    return notice


def _text_in(folder: Path, name: str) -> str:
    with suppress(TdsimError):
        return disk.read_beside(folder, name)
    return ""
