"""The error that a user can cause and mend, and help in wording it."""

import difflib
from collections.abc import Iterable


class TdsimError(ValueError):
    """A mistake in a file, flag or argument. The message names the cause and is fit to show as it is.

    `key` is the path of the file's key at fault, such as ("agent", "alpha"), and `row` the row of the
    map. With them, whoever holds the file can add the line.
    """

    def __init__(self, message: str, key: tuple[str, ...] = (), row: int | None = None) -> None:
        super().__init__(message)
        self.key = key
        self.row = row


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word or, if none is near, all of them."""
    known = list(known)
    near = difflib.get_close_matches(str(word).lower(), known, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."
