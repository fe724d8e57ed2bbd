"""Checks of single values, worded for the person who typed them."""

import math
import numbers
import reprlib
from collections.abc import Iterable
from contextlib import suppress

from tdsim.errors import TdsimError, suggestion

Key = tuple[str, ...]


def wrong(key: Key, wanted: str, value: object) -> TdsimError:
    shown = str(value).lower() if isinstance(value, bool) else reprlib.repr(value)
    return TdsimError(f"{key[-1]} must be {wanted}, not {shown}.", key)


def number(key: Key, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            if math.isfinite(value) and low <= float(value) <= high:
                return float(value)
    raise wrong(key, number_range(low, high), value)


def number_range(low: float, high: float) -> str:
    if high < math.inf:
        return f"a number from {low:g} to {high:g}"
    return f"a number of {low:g} or more" if low > -math.inf else "a finite number"


def whole(key: Key, value: object, low: int, high: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise wrong(key, f"a whole number from {low:,} to {high:,}", value)


def flag(key: Key, value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise wrong(key, "true or false", value)


def text(key: Key, value: object) -> str:
    if isinstance(value, str):
        return value
    raise wrong(key, "text in quotes", value)


def choice(key: Key, value: object, options: Iterable[str]) -> str:
    options = list(options)
    if isinstance(value, str) and value in options:
        return value
    raise TdsimError(f"{key[-1]} cannot be {reprlib.repr(value)}. {suggestion(value, options)}", key)


def table(key: Key, value: object, known: Iterable[str] | None = None) -> dict[str, object]:
    """A TOML table. If `known` is given, any other key is an error."""
    if not isinstance(value, dict):
        raise wrong(key, "a table of keys and values", value)
    if known is not None:
        known = list(known)
        for name in value:
            if name not in known:
                where = f" in [{'.'.join(key)}]" if key else ""
                raise TdsimError(f"Unknown key {name!r}{where}. {suggestion(name, known)}", (*key, name))
    return value
