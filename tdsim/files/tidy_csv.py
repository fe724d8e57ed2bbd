"""Writes tidy CSV: a row for each observation, a column for each variable, and numbers in full."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tdsim.files.disk import write_text
from tdsim.worlds.mdp import Floats

_FORMULA = re.compile(r"(?!-[\d.]+\Z)(\s*[=+@-]|[\t\r])")


def safe_text(name: object) -> object:
    """An apostrophe keeps a spreadsheet from taking a name for a formula."""
    return f"'{name}" if isinstance(name, str) and _FORMULA.match(name) else name


def cells_of(values: Floats | float) -> Any:
    """As nested lists, with None for NaN."""
    return np.where(np.isnan(values), np.array(None), values).tolist()


def csv_text(headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return rows_text(chain([headings], rows))


def rows_text(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def deliver(text: str, path: str | os.PathLike[str] | None) -> str:
    """Return the text, and write it to the file if one is named."""
    if path is not None:
        write_text(Path(path).expanduser(), text)
    return text
