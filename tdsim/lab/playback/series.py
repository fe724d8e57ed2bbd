"""The measures of a run at its sample points. The run's thread adds samples, and the analysis measures them."""

import copy
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdsim.engine.agent import EPISODES, STEPS
from tdsim.lab.experiment.measures import SAMPLED
from tdsim.lab.playback.spilling import SpilledSamples
from tdsim.lab.run.run import Run
from tdsim.lab.run.samples import Forget, Sampler, Samples, thinning_episodes
from tdsim.worlds.mdp import Floats

if TYPE_CHECKING:
    from tdsim.lab.analysis.evaluator import Evaluator

COSTLY = "greedy_value"
_COLUMNS = ("steps", "episodes", *SAMPLED)
_MOST_WAITING_BYTES = 100_000_000
_ON_DISK = 0.1  # a byte on disk counts as this share of a byte in memory


class Batch:
    """Some samples, and their measures once they have been taken. Runs with a common past share their batches."""

    def __init__(self, columns: Mapping[str, Floats], samples: Samples | None = None) -> None:
        count = len(np.ravel(columns.get("steps", ())))
        fitting = {name: np.asarray(values, float) for name, values in columns.items() if np.shape(values) == (count,)}
        self.columns = {name: fitting.get(name, np.full(count, np.nan)) for name in _COLUMNS}
        self.unmeasured = samples and SpilledSamples(samples)
        # The array has a row for each sample, with one bit for each action that says whether it is greedy.
        self._unvalued: tuple[Evaluator, NDArray[np.uint8]] | None = None

    def measure(self, evaluator: "Evaluator | None") -> None:
        """Take every measure except the value of the greedy policy, which is slow. With no evaluator, they stay NaN."""
        if self.unmeasured and evaluator:
            samples = self.unmeasured.fetch()
            self.columns |= evaluator.measure(samples, [name for name in SAMPLED if name != COSTLY])
            self._unvalued = evaluator, np.packbits(evaluator.greedy(samples).reshape(len(samples.steps), -1), axis=1)
        self.unmeasured = None

    def value_policies(self) -> None:
        if self._unvalued:
            evaluator, packed = self._unvalued
            shape = evaluator.mdp.offered.shape
            greedy = np.unpackbits(packed, axis=1, count=shape[0] * shape[1]).reshape(-1, *shape).astype(bool)
            self.columns[COSTLY], self._unvalued = evaluator.earned_by(greedy), None


class Share(NamedTuple):
    """The first samples of a batch. The others belong to steps that were dropped."""

    batch: Batch
    length: int


class Series:
    """`shares` is replaced and never changed, so another thread may read it."""

    def __init__(self, run: Run, saved: Mapping[str, Floats]) -> None:
        """From now on it takes the run's samples. `saved` are the measures of those that were taken before."""
        first = Batch(saved)
        self.shares: tuple[Share, ...] = (Share(first, len(first.columns["steps"])),)
        self.by_steps = not (run.experiment.settings["max_steps"] or run.driver.mdp.ends.any())  # no episode stops
        self._sample(run)

    def copy_for(self, run: Run) -> "Series":
        fork = copy.copy(self)
        fork._sample(run)
        return fork

    @property
    def behind(self) -> bool:
        """Whether the run should wait, so that samples do not pile up."""
        waiting = list(takewhile(bool, (share.batch.unmeasured for share in reversed(self.shares))))
        sizes = (each.size * (1 if each.in_memory else _ON_DISK) for each in waiting[:-1] if each)
        return sum(sizes) > _MOST_WAITING_BYTES

    def _sample(self, run: Run) -> None:
        moments = thinning_episodes(run.driver.visits.size)
        run.simulation.sampler = sampler = Sampler(moments, self._receive, STEPS if self.by_steps else EPISODES)
        if run.simulation.furthest or any(share.length for share in self.shares):
            cursor = run.driver.cursor.copy()
            cursor[STEPS], cursor[EPISODES] = run.simulation.furthest, run.history.episodes
            sampler.resume(cursor)

    def _receive(self, news: Samples | Forget) -> None:
        if isinstance(news, Samples):
            batch = Batch({"steps": news.steps.astype(float), "episodes": news.episodes.astype(float)}, news)
            self.shares = (*self.shares, Share(batch, len(news.steps)))
            return
        shares = list(self.shares)
        while shares:
            batch, length = shares.pop()
            if kept := int(np.count_nonzero(batch.columns["steps"][:length] <= news.after_steps)):
                shares.append(Share(batch, kept))
                break
        self.shares = tuple(shares)


def columns_of(shares: Sequence[Share]) -> dict[str, Floats]:
    """Each measure, with the "steps" and "episodes" of each sample, as far as they have been measured."""
    measured = list(takewhile(lambda share: not share.batch.unmeasured, shares))
    return {
        name: np.concatenate([np.empty(0), *(batch.columns[name][:length] for batch, length in measured)])
        for name in _COLUMNS
    }
