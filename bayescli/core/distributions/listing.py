"""The counts of a prediction, one by one."""

import numpy as np

from bayescli import limits
from bayescli.core.distributions.few_values import FewValues
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array
from bayescli.text import exact

_MOST_LISTED_WHOLE = 100_000
_UNLISTED = 1e-12
"""The probability that may be left out in each tail of a count that can be larger than that."""


def likely_values(counts: Marginal, listed: int) -> tuple[Array, list[str]]:
    """Those worth listing for one group, and their names, when so many have been listed already."""
    if isinstance(counts, FewValues):
        return counts.values, list(counts.labels or map(exact, counts.values))
    low, high = 0.0, float(np.max(counts.support()[1]))
    if high > _MOST_LISTED_WHOLE:
        low, high = float(counts.quantile(_UNLISTED)[0]), float(counts.isf(_UNLISTED)[0])
    limits.check(listed + high - low, limits.RESULT_ROWS, "counts to list")
    values = np.arange(low, high + 1)
    return values, list(map(str, values.astype(int).tolist()))
