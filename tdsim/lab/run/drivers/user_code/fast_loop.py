"""The engine's loop, made cheap to interpret. It is the same code with the same results, on faster data types."""

from functools import cache
from operator import length_hint
from typing import Any

from tdsim.engine import loop
from tdsim.engine.agent import STEPS, Agent
from tdsim.worlds.mdp import Mdp

_LONGEST_LIST = 100_000
_DRAWS = 2  # in a step at most: for its outcome, and for where the next episode begins


class FastLoop:
    """For one world. Lists and memoryviews give plain numbers, which are several times quicker than NumPy's."""

    def __init__(self, mdp: Mdp) -> None:
        self._noisy = bool(mdp.noise.any())
        arrays = {name: array for name, array in mdp._asdict().items() if name != "discount"}
        listed = {name: _listed(array) for name, array in arrays.items()}
        self._mdp = _plain(listed | {"discount": mdp.discount, "offered": _plain({"shape": mdp.offered.shape})})

    def advance(self, agent: Agent, log: loop.Log, request: loop.LoopRequest) -> None:
        rng, random_state = agent.rng, agent.rng.bit_generator.state
        cursor, trail = agent.cursor.data, log.trail.tolist()
        parts = agent._asdict() | {"mdp": self._mdp, "visits": agent.visits.data, "cursor": cursor}
        parts["rule"] = _plain({"chooses_first": agent.rule.chooses_first().__bool__})
        if not self._noisy:  # then all draws are alike, and can be made in bulk
            count = _DRAWS * (request.stop_steps - int(agent.cursor[STEPS]))
            draws = iter(rng.random(count).tolist())
            parts["rng"] = _plain({"random": draws.__next__})
        viewed = {name: array.data for name, array in log._asdict().items()} | {"trail": trail}
        loop.advance(_plain(parts), _plain(viewed), _plain(request._asdict()))
        log.trail[:] = trail
        if not self._noisy:
            rng.bit_generator.state = random_state
            rng.random(count - length_hint(draws))


def _listed(array: Any) -> Any:
    return array.tolist() if array.ndim == 1 and len(array) < _LONGEST_LIST else array.data


def _plain(fields: dict[str, Any]) -> Any:
    """An object whose attributes are read faster than a named tuple's."""
    made = _class_with(tuple(fields))()
    for name, value in fields.items():
        setattr(made, name, value)
    return made


@cache
def _class_with(names: tuple[str, ...]) -> type:
    return type("Plain", (), {"__slots__": names})
