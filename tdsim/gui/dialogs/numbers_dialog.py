"""Asks what the numbers in a plain map mean, with a picture of each answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from tdsim.errors import TdsimError
from tdsim.files.maps import AmbiguousMap
from tdsim.gui.dialogs.gallery import Gallery, GalleryItem

Read = TypeVar("Read")


def read_asking(parent: QWidget | None, read: Callable[[str | None], Read]) -> Read | None:
    """Call `read`. If the map's numbers are ambiguous, ask the user and call it again. None if the user cancels."""
    try:
        return read(None)
    except AmbiguousMap as ambiguous:
        items = {}
        for meaning, words in ambiguous.meanings.items():
            with suppress(TdsimError):  # a meaning that makes no world is not offered
                items[meaning] = GalleryItem(meaning.capitalize(), ambiguous.preview(meaning), f"{words.capitalize()}.")
        if not items:
            raise
    numbers = Gallery(parent, "What do the numbers in this map mean?", items, QSize(260, 220)).ask()
    return read(numbers) if numbers else None
