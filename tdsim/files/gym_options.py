"""The options in gym:ID,key=value. Each is read as the type that the environment declares for it.

An environment seldom checks its arguments, and would take the text "no" for true.
"""

import inspect
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tdsim.errors import TdsimError, suggestion
from tdsim.worlds import checks
from tdsim.worlds.typed import TRUTHS, number_from


def types_of(creator: Any, registered: dict[str, Any]) -> dict[str, str]:
    """The name of each option's type, or "" if that is not known. `registered` has the values that the ID sets."""
    types = {"max_episode_steps": "int"}
    for each in creator.__mro__[:-1] if isinstance(creator, type) else [creator]:
        parameters = inspect.signature(each).parameters.values()
        for parameter in parameters:
            if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                default = registered.get(parameter.name, parameter.default)
                types.setdefault(parameter.name, _annotated_type(parameter) or _type_of(default))
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
            break  # it passes nothing on to its base class
    return {name: _type_of(value) for name, value in registered.items()} | types


def read(texts: Iterable[str], types: dict[str, str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for text in texts:
        key, _, word = (part.strip() for part in text.partition("="))
        if not word:
            raise TdsimError(f"{text!r} is not a valid option. Write one like gym:FrozenLake-v1,is_slippery=false.")
        if key not in types:
            raise TdsimError(f"this environment has no option {key!r}. {suggestion(key, types)}")
        if key in options:
            raise TdsimError(f"{key} is given twice. Keep one of them.")
        options[key] = _value(key, word, types[key])
    return options


def _annotated_type(parameter: inspect.Parameter) -> str:
    """The annotation is read as text, since it may name things that were not imported."""
    text = re.sub(r"typing\.|Optional\[|None \| | \| None|['\]]", "", inspect.formatannotation(parameter.annotation))
    return text if text in ("bool", "int", "float", "str") else ""


def _type_of(default: object) -> str:
    return "" if default is None or default is inspect.Parameter.empty else type(default).__name__


def _value(key: str, word: str, type_name: str) -> object:
    value = _literal(word)
    if type_name == "bool":
        return checks.flag((key,), TRUTHS.get(word.lower(), value))
    if type_name in ("int", "float"):
        number = checks.number((key,), value)
        return int(number) if type_name == "int" and number.is_integer() else number
    if type_name == "str":
        return value if isinstance(value, str) else word
    if type_name in ("list", "tuple") and not isinstance(value, list):
        raise checks.wrong((key,), "a list", value)
    if value == word and word.lower() in (*TRUTHS, "none"):
        raise TdsimError(
            f"this environment does not declare the type of {key}, so {word} could be misread. "
            "Write true, false, a number, or text in quotes."
        )
    return value


def _literal(word: str) -> object:
    if word.lower() in ("true", "false"):
        return TRUTHS[word.lower()]
    if word.startswith(('"', "'", "[", "{")):
        with suppress(ValueError):
            return tomllib.loads(f"value = {word}")["value"]
    for parse in (int, number_from):
        with suppress(ValueError):
            return parse(word)
    return word
