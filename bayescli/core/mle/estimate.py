"""What maximum likelihood finds, for many groups at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array

LogLikelihood = Callable[[Array, Array, Array], Array]
"""Takes two coordinates, each of shape (..., n), and the n groups that they belong to."""


class Estimate(NamedTuple):
    """Each array has shape (groups, parameters), but for the last two, which have one value for each group."""

    mle: Array
    se: Array
    lower: Array
    upper: Array
    log_likelihood: Array
    size: Array

    def among(self, groups: Array, sizes: Array) -> Estimate:
        """These are the estimates of some `groups`, out of as many as there are `sizes`. The others' are NaN."""
        columns = [np.full((len(sizes), *column.shape[1:]), np.nan) for column in self]
        for column, known in zip(columns, self):
            column[groups] = known
        return Estimate(*columns)._replace(size=sizes)


def critical_root(level: float) -> float:
    """The square root of the deviance at the ends of an interval (Wilks 1938)."""
    return float(-special.ndtri((1 - level) / 2))
