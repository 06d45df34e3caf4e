"""Whether draws can pin down their own mean and sd.

They cannot when a single draw holds much of the variance and the tail on its side falls like a low power, for the
next draw might then outweigh all the others. The first test costs nothing, so few rows need the second.
"""

import math
from typing import NamedTuple

import numpy as np

from bayescli.core.inference import pareto
from bayescli.core.numerics.arrays import Array, quietly

_FEWEST_DRAWS = 100
"""Fewer have no tail to judge."""
# The share of the variance that the furthest draw must hold. Among 4,000 normal draws it holds 0.004, among
# exponential ones 0.015, and among Cauchy ones almost never under 0.1.
_SHARE_FOR_SD, _SHARE_FOR_MEAN = 0.05, 0.1
_SHAPE_WITHOUT_VARIANCE = 0.5
_BROAD_TAIL = 4
"""A tail this many times the usual length halves the error of the shape."""
_ERRORS_FROM_EXPONENTIAL = 4
"""A shape counts only if it is so many standard errors above an exponential tail's, which matters for few draws."""
_ERRORS_OF_FAR_TAIL = 2
"""The ceiling is so many standard errors above the far tail's shape."""


class Unpinned(NamedTuple):
    """A mask of rows for each moment."""

    mean: Array
    sd: Array


@quietly
def unpinned_moments(ordered: Array, mean: Array, sd: Array, effective_size: Array, support: Array) -> Unpinned:
    """`ordered` has a sorted row for each quantity; `support` is their lower bounds, then their upper bounds."""
    unpinned = Unpinned(np.zeros(len(ordered), dtype=bool), np.zeros(len(ordered), dtype=bool))
    if ordered.shape[1] < _FEWEST_DRAWS:
        return unpinned
    for outwards, bound in ((ordered[:, ::-1], support[0]), (ordered, support[1])):
        # A chain repeats itself, so its furthest draw stands for several.
        share = np.where(np.isinf(sd), 1, ((outwards[:, -1] - mean) / sd) ** 2 / effective_size)
        rows = np.flatnonzero((share > _SHARE_FOR_SD) & np.isinf(bound))
        if rows.size:
            shape = _tail_shape(outwards[rows])
            unpinned.sd[rows] |= shape > _SHAPE_WITHOUT_VARIANCE
            unpinned.mean[rows] |= (shape > pareto.UNRELIABLE_SHAPE) & (share[rows] > _SHARE_FOR_MEAN)
    return unpinned


@quietly
def assured_tail_index(chains: Array) -> Array:
    """For rows that are likely to have heavy tails: the order below which their draws show that moments exist."""
    ordered = np.sort(chains.reshape(len(chains), -1), axis=1)
    length = pareto.tail_length(ordered.shape[1])
    shape = np.fmax(_fitted(ordered, length), _fitted(ordered[:, ::-1], length))
    ceiling = shape + _ERRORS_OF_FAR_TAIL * (1 + shape) / math.sqrt(length)
    return np.where(ceiling > 0, 1 / ceiling, np.inf)


def _fitted(outwards: Array, length: int) -> Array:
    return pareto.fit_tail(np.abs(outwards[:, -length:] - outwards[:, [-length - 1]])).shape


def _tail_shape(outwards: Array) -> Array:
    """The Pareto shape at the end of each row, or 0 where it cannot be told from a light tail.

    A broad tail gives a steady estimate, but mistakes the shoulder of a sharp peak for a heavy tail. So the far
    tail, which is noisier, sets a ceiling.
    """
    count = outwards.shape[1]
    far = max(math.isqrt(count), _FEWEST_DRAWS // 5)
    broad = min(_BROAD_TAIL * pareto.tail_length(count), count // 5)
    shape = _fitted(outwards, far)
    shape += _ERRORS_OF_FAR_TAIL * (1 + shape) / math.sqrt(far)
    heavy = shape > _SHAPE_WITHOUT_VARIANCE
    shape[heavy] = np.minimum(shape[heavy], _fitted(outwards[heavy], broad))
    return np.where(shape > _ERRORS_FROM_EXPONENTIAL / math.sqrt(broad), shape, 0)
