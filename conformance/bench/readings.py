"""What one worker measured of one workload, call by call."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.bench import statistics

#: The worker's columns, in seconds: see `Staged.measure`.
OWN, HOST, OUTSIDE, WAITED = range(4)


@dataclass(frozen=True)
class Readings:
    #: By sample, call and column.
    sampled: NDArray[np.float64]
    #: By call and column: the calls that woke the worker, which are in no sample.
    lead_ins: NDArray[np.float64]

    def samples(self, *columns: int) -> NDArray[np.float64]:
        """Of the sum of these columns."""
        return statistics.middle(self.sampled[..., list(columns)].sum(axis=-1))

    def every_call(self) -> NDArray[np.float64]:
        """All the time that each call took, less what other processes took from it."""
        calls = np.concatenate([self.sampled.reshape(-1, 4), self.lead_ins])
        return np.asarray(np.maximum(calls[:, :WAITED].sum(axis=1) - calls[:, WAITED], 1e-9))
