"""The list of what the compiler may compile. Keeping the list costs no import of numba."""

from typing import Any, TypeVar

Marked = TypeVar("Marked")

PARTS: list[Any] = []


def part(marked: Marked) -> Marked:
    """Mark a function, or a named tuple with methods, as a part of the step loop. It is not changed."""
    PARTS.append(marked)
    return marked
