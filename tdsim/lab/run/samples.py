"""A run's tables at moments that depend on the run alone, for whoever measures its progress."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdsim.engine.agent import EPISODES, STEPS
from tdsim.engine.sample_buffer import FILLED, NEXT, SampleBuffer
from tdsim.lab.experiment.experiment import Experiment
from tdsim.worlds.mdp import Floats, Ints

_NEVER = 2**63 - 1
_PAGE_ENTRIES = 2**17

NO_SAMPLES = SampleBuffer(
    EPISODES,
    np.array([_NEVER]),
    np.zeros(2, np.int64),
    np.zeros((0, 2), np.int64),
    np.zeros((0, 1)),
    np.zeros((0, 1), np.int64),
)


class Samples(NamedTuple):
    """Each array has an entry for each sample."""

    experiment: Experiment
    steps: Ints
    episodes: Ints
    values: Floats  # the engine's table: Q, or V in one column
    visits: Ints


class Forget(NamedTuple):
    """The run has taken a new course, and samples of later steps no longer hold."""

    after_steps: int


def thinning_episodes(pairs: int) -> Ints:
    """Each of the first episodes, then a fixed number for each doubling. A large table gets fewer."""
    each, stride = 64 if pairs <= 2000 else 16 if pairs <= 50_000 else 4, 1 + pairs // 20_000
    later = np.arange(each, 2 * each)[None, :] << np.arange(42)[:, None]
    return stride * np.concatenate([np.arange(each), later.ravel()])


class Sampler:
    """Hands a run's album to `receive` whenever it has pages."""

    def __init__(self, moments: Ints, receive: Callable[[Samples | Forget], object], clock: int = EPISODES) -> None:
        self._receive = receive
        self.sample_buffer = NO_SAMPLES._replace(
            clock=clock, moments=np.append(moments, _NEVER), extent=np.zeros(2, np.int64)
        )

    def buffer_for(self, values: Floats, visits: Ints) -> SampleBuffer:
        if not len(self.sample_buffer.counts):
            pages = min(1 + _PAGE_ENTRIES // visits.size, len(self.sample_buffer.moments))
            self.sample_buffer = self.sample_buffer._replace(
                counts=np.empty((pages, 2), np.int64),
                values=np.empty((pages, values.size)),
                visits=np.empty((pages, visits.size), np.int64),
            )
        return self.sample_buffer

    def drain(self, experiment: Experiment, cursor: Ints, values: Floats, visits: Ints) -> None:
        """Take a sample now if one is due, and pass on all that there are."""
        sample_buffer, states = self.buffer_for(values, visits), len(values)
        while (
            sample_buffer.take_if_due(cursor, values, visits) or sample_buffer.extent[FILLED]
        ):  # twice, if the album was full
            filled, sample_buffer.extent[FILLED] = int(sample_buffer.extent[FILLED]), 0
            steps, episodes = sample_buffer.counts[:filled].T.copy()
            shape = filled, states, -1
            tables = (
                sample_buffer.values[:filled].reshape(shape).copy(),
                sample_buffer.visits[:filled].reshape(shape).copy(),
            )
            self._receive(Samples(experiment, steps, episodes, *tables))

    def resume(self, cursor: Ints) -> None:
        """Go on with the moments after this one."""
        self.sample_buffer.extent[NEXT] = np.searchsorted(
            self.sample_buffer.moments, cursor[self.sample_buffer.clock], side="right"
        )

    def branch(self, cursor: Ints) -> None:
        self.resume(cursor)
        self._receive(Forget(int(cursor[STEPS])))
