"""The measures of a run at its sample points, as they come in."""

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdsim.lab.measures import SAMPLED
from tdsim.lab.samples import Samples
from tdsim.worlds.mdp import Floats

if TYPE_CHECKING:
    from tdsim.lab.judge import Judge

_COLUMNS = ("steps", "episodes", *SAMPLED)
_COSTLY = "greedy_value"


class _Unvalued(NamedTuple):
    first: int
    judge: "Judge"
    greedy: NDArray[np.uint8]  # for each sample from the first on, a bit for each pair


class Series:
    """`columns` is replaced and never changed, so another thread may read it."""

    def __init__(self, saved: Mapping[str, Floats]) -> None:
        count = len(np.ravel(saved.get("steps", ())))
        fitting = {name: np.asarray(values, float) for name, values in saved.items() if np.shape(values) == (count,)}
        self.columns = {name: fitting.get(name, np.full(count, np.nan)) for name in _COLUMNS}
        self._unvalued: deque[_Unvalued] = deque()

    def add(self, judge: "Judge", samples: Samples) -> None:
        """The value of the greedy policy is NaN until `value_a_policy` gets to it."""
        new = judge.measure(samples, [name for name in SAMPLED if name != _COSTLY])
        new |= {"steps": samples.steps.astype(float), "episodes": samples.episodes.astype(float)}
        new[_COSTLY] = np.full(len(samples.steps), np.nan)
        packed = np.packbits(judge.greedy(samples).reshape(len(samples.steps), -1), axis=1)
        self._unvalued.append(_Unvalued(len(self.columns["steps"]), judge, packed))
        self.columns = {name: np.concatenate([old, new[name]]) for name, old in self.columns.items()}

    def forget(self, after_steps: int) -> None:
        kept = int(np.searchsorted(self.columns["steps"], after_steps, side="right"))
        self.columns = {name: values[:kept] for name, values in self.columns.items()}
        early = (each for each in self._unvalued if each.first < kept)
        self._unvalued = deque(each._replace(greedy=each.greedy[: kept - each.first]) for each in early)

    def value_a_policy(self) -> bool:
        """Of the earliest samples that wait for it. Say whether any did."""
        if not self._unvalued:
            return False
        first, judge, packed = self._unvalued.popleft()
        shape = judge.mdp.offered.shape
        greedy = np.unpackbits(packed, axis=1, count=shape[0] * shape[1]).reshape(-1, *shape).astype(bool)
        values = self.columns[_COSTLY].copy()
        values[first : first + len(greedy)] = judge.earned_by(greedy)
        self.columns = self.columns | {_COSTLY: values}
        return True
