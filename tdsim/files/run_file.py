"""The saved run: a zip of one JSON file, texts and NumPy arrays. Nothing in it is pickled."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.format import read_array
from numpy.typing import NDArray

from tdsim.errors import TdsimError
from tdsim.files.disk import write_bytes

SUFFIX = ".tdrun"
FORMAT = 2
MAX_BYTES = 4_000_000_000
_FACTS = "run.json"


class Archive(NamedTuple):
    facts: Mapping[str, Any]
    texts: Mapping[str, str]  # by file name
    arrays: Mapping[str, NDArray[Any]]  # by file name, without .npy


def is_run_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write(path: Path, archive: Archive) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr(_FACTS, json.dumps({"format": FORMAT, **archive.facts}, indent=1))
        for name, text in archive.texts.items():
            file.writestr(name, text)
        for name, array in archive.arrays.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    write_bytes(path, content.getvalue())


def read(path: Path) -> Archive:
    try:
        with zipfile.ZipFile(path) as file:
            if sum(member.file_size for member in file.infolist()) > MAX_BYTES:
                raise TdsimError(f"{path}: this unpacks to more than the limit of {MAX_BYTES // 10**9} GB.")
            facts = json.loads(file.read(_FACTS))
            if facts["format"] > FORMAT:
                raise TdsimError(
                    f"{path}: it has format {facts['format']}, and this tdsim reads up to {FORMAT}. Upgrade tdsim."
                )
            names = [name for name in file.namelist() if name != _FACTS]
            texts = {name: file.read(name).decode() for name in names if not name.endswith(".npy")}
            arrays = {name[:-4]: read_array(io.BytesIO(file.read(name))) for name in names if name not in texts}
    except TdsimError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise TdsimError(f"{path}: cannot be read: {error.strerror}.") from None
    except Exception as error:  # each of the three formats, and each compression, has errors of its own
        raise damaged(path, error) from None
    return Archive(facts, texts, arrays)


def damaged(path: Path, error: Exception) -> TdsimError:
    cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
    return TdsimError(f"{path}: this is not a saved run, or it is damaged ({cause:.300}).")
