"""Asks what the numbers in a plain map mean, with a picture of each answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from tdsim.errors import TdsimError
from tdsim.files.maps import AmbiguousMap
from tdsim.gui.dialogs.gallery import Exhibit, Gallery

Read = TypeVar("Read")


def read_asking(parent: QWidget | None, read: Callable[[str | None], Read]) -> Read | None:
    """`read` is told what numbers mean, if it turns out to need that. None if the user would not say."""
    try:
        return read(None)
    except AmbiguousMap as ambiguous:
        exhibits = {}
        for meaning, words in ambiguous.meanings.items():
            with suppress(TdsimError):  # a meaning that makes no world is not offered
                exhibits[meaning] = Exhibit(meaning.capitalize(), ambiguous.preview(meaning), f"{words.capitalize()}.")
        if not exhibits:
            raise
    numbers = Gallery(parent, "What are the numbers in this map?", exhibits, QSize(260, 220)).ask()
    return read(numbers) if numbers else None
