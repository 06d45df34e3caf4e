"""The median of the rows' known noise, from a tally that can be saved and merged."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array

_BIN_WIDTH = 1 / 32  # in the log, so the median is right to 3%, and exact where no two sizes are as near as that


class NoiseSizes(NamedTuple):
    """For each bin that has rows, in rising order."""

    logs: Array = np.empty(0)
    """The mean of its rows' log noise."""
    counts: Array = np.empty(0)

    def plus(self, logs: Array, counts: Array) -> NoiseSizes:
        logs, counts = np.r_[self.logs, logs], np.r_[self.counts, counts]
        bins = np.rint(logs / _BIN_WIDTH).astype(np.intp)
        bins -= bins.min(initial=0)
        totals, sizes = np.bincount(bins, logs * counts), np.bincount(bins, counts)
        return NoiseSizes(totals[sizes > 0] / sizes[sizes > 0], sizes[sizes > 0])

    def median(self) -> float:
        """1 if no row has a noise of its own."""
        if not self.counts.size:
            return 1.0
        up_to = np.cumsum(self.counts)
        lower, upper = np.searchsorted(up_to, up_to[-1] / 2, "left"), np.searchsorted(up_to, up_to[-1] / 2, "right")
        return float(np.exp((self.logs[lower] + self.logs[upper]) / 2))
