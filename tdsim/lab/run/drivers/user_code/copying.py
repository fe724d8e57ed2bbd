"""Copies a user's agent to bytes, which are kept even if its process ends. They are never written to a file."""

import io
import pickle
import random
from collections import deque
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
import numpy as np

from tdsim.lab.user_agent.agent import AgentError
from tdsim.lab.user_agent.code import MODULE, Code

# Variables of these types in the agent's module or class are rewound along with the agent.
_DATA = (int, float, list, dict, set, deque, np.ndarray, np.generic, np.random.Generator, random.Random, type(None))

_classes: WeakValueDictionary[int, type] = WeakValueDictionary()


class _Copier(cloudpickle.Pickler):
    """A class that was given from Python stays where it is. Unpickling a copy of it would write over it."""

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, type) and (thing.__module__ == "__main__" or "<locals>" in thing.__qualname__):
            _classes[id(thing)] = thing
            return _class_numbered, (id(thing),)
        return super().reducer_override(thing)


def _class_numbered(number: int) -> type:
    return _classes[number]


def packed(code: Code, agent: object) -> bytes:
    owners = [each for each in vars(code.module).values() if isinstance(each, type) and each.__module__ == MODULE]
    outside = [(owner, _data_in(owner)) for owner in owners], _data_in(code.module)
    random_state = code.random_state
    with code.running():
        try:
            return _dumped((agent, outside, random_state))
        except Exception as error:
            parts = {f"self.{name}": part for name, part in getattr(agent, "__dict__", {}).items()} | outside[1]
            name = next((name for name, part in parts.items() if not _can_copy(part)), "the agent")
            raise AgentError(
                f"{code.source.name}: {name} cannot be copied ({error}). tdsim needs copies to rewind the run. "
                "Keep an open file, or a similar object, in its own global variable."
            ) from None


def unpacked(code: Code, copy: bytes) -> Any:
    with code.running():
        agent, (classes, names), random_state = pickle.loads(copy)
    for owner, data in (*classes, (code.module, names)):
        for name, value in data.items():
            setattr(owner, name, value)
    code.random_state = random_state
    return agent


def _data_in(owner: object) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if isinstance(value, _DATA) and name[0] != "_"}


def _dumped(thing: object) -> bytes:
    with io.BytesIO() as file:
        _Copier(file).dump(thing)
        return file.getvalue()


def _can_copy(thing: object) -> bool:
    try:
        _dumped(thing)
    except Exception:
        return False
    return True
