"""Large samples are kept on disk until they are measured, so that the run does not have to wait for that."""

import tempfile
import weakref
from contextlib import suppress

import numpy as np

from tdsim.lab.run.samples import Samples

_SMALL_BYTES = 2_000_000


class SpilledSamples:
    def __init__(self, samples: Samples) -> None:
        self.size = samples.values.nbytes + samples.visits.nbytes
        self._samples, self.experiment, self.in_memory = samples, samples.experiment, True
        if self.size > _SMALL_BYTES * len(samples.steps):
            with suppress(OSError):  # with no room there, it stays here
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                for table in (samples.values, samples.visits):
                    np.save(self._file, table)
                self._samples, self.in_memory = (
                    samples._replace(values=np.empty(0), visits=np.empty(0, np.int64)),
                    False,
                )

    def fetch(self) -> Samples:
        if self.in_memory:
            return self._samples
        self._file.seek(0)
        return self._samples._replace(values=np.load(self._file), visits=np.load(self._file))
