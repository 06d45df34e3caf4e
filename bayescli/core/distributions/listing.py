"""The counts of a prediction, one by one."""

import numpy as np

from bayescli.core.distributions.marginal import Marginal

_MOST_LISTED_WHOLE = 100_000
_UNLISTED = 1e-12
"""The probability that may be left out in each tail of a count that can be larger than that."""


def likely_range(counts: Marginal) -> tuple[float, float]:
    """The first and the last count worth listing, for one group."""
    most = float(np.max(counts.support()[1]))
    if most <= _MOST_LISTED_WHOLE:
        return 0.0, most
    return float(counts.quantile(_UNLISTED)[0]), float(counts.isf(_UNLISTED)[0])
