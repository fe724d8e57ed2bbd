"""Values of settings as people type them, after a flag or in a box."""

from contextlib import suppress


def value_from(word: str) -> object:
    """A number or a yes or no, if it reads as one. Whoever takes it checks it."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(word.replace("−", "-"))
    return {"true": True, "false": False}.get(word.lower(), word)


def values_from(text: str) -> list[object]:
    """With commas or spaces between, or with semicolons if the commas are decimal."""
    parts = text.replace(",", ".").replace(";", " ") if ";" in text else text.replace(",", " ")
    return [value_from(word) for word in parts.split()]
