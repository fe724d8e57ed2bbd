"""The list of what the compiler may compile. Keeping the list costs no import of numba."""

from collections.abc import Callable
from typing import Any, TypeVar

Marked = TypeVar("Marked")

PARTS: list[Any] = []
STAND_INS: dict[Any, Any] = {}


def part(marked: Marked) -> Marked:
    """Mark a function, or a named tuple with methods, as a part of the step loop. It is not changed."""
    PARTS.append(marked)
    return marked


def compiled_as(stand_in: Callable[..., Any]) -> Callable[[Marked], Marked]:
    """Mark a part whose NumPy call cannot be compiled, and name the plain loop that takes its place."""

    def mark(marked: Marked) -> Marked:
        STAND_INS[marked] = stand_in
        return part(marked)

    return mark


@part
def whole(number: int) -> int:
    """An entry of an array of indices, as a plain integer. numba's `int` would keep its narrow type."""
    return int(number) + 0
