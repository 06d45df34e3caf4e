"""Amounts whose sd nears their mean are skewed, and a small arm that missed the large ones looks poor and precise.

So its variance is raised to what the relative spread of all the arms implies. As in a score test, that is taken
at the mean of all the arms, but no further than one standard error from the arm's own.
Summaries do not show whether their values can be negative, so theirs is raised at most to the pooled variance.
"""

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import Statistics

_SKEWED = 1 / 2
"""A variance over this share of the squared mean."""
_SMALL = 1 / 2
"""Of the largest arm. Between arms of like size, the two errors of skew cancel."""


@quietly
def skew_factors(statistics: Statistics, are_summaries: bool) -> Array | None:
    """The factor in each arm's variance, for values that are seldom negative. None if they would all be 1."""
    count, mean, squares = statistics.only(("count", "mean", "squares")).values.T
    variance, is_positive = squares / (count - 1), mean > 0
    relative_variance = (squares / mean**2)[is_positive].sum() / (count - 1)[is_positive].sum()
    reach = np.exp(np.sqrt(relative_variance / count))
    overall = count @ mean / count.sum()
    centre = np.where(is_positive, np.clip(overall, mean / reach, mean * reach), overall)
    implied = relative_variance * centre**2
    if are_summaries:
        implied = np.minimum(implied, squares.sum() / (count - 1).sum())
    is_raised = (count < _SMALL * count.max()) & (variance > 0) & (variance < implied)
    if relative_variance > _SKEWED and is_raised.any():
        return np.where(is_raised, implied / variance, 1.0)
    return None
