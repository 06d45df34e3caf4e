"""Positive values whose sd nears their mean are skewed, and a small arm that missed the large ones looks precise.

So its variance is raised to what the relative spread of all the arms implies at its own mean.
"""

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import Statistics

_SKEWED = 1 / 2
"""A variance over this share of the squared mean."""
_SMALL = 1 / 2
"""Of the largest arm. Between arms of like size, the two errors of skew cancel."""


@quietly
def skew_factors(statistics: Statistics) -> Array | None:
    """The factor in each arm's variance, for values that are never negative. None if they would all be 1."""
    count, mean, squares = statistics.only(("count", "mean", "squares")).values.T
    own = squares / mean**2 / (count - 1)
    pooled = np.nansum(own * (count - 1)) / (count - 1).sum()
    is_raised = (count < _SMALL * count.max()) & (own > 0) & (own < pooled)
    return np.where(is_raised, pooled / own, 1.0) if pooled > _SKEWED and is_raised.any() else None
