"""The density of draws at a point, by local likelihood (Loader 1996, "Local likelihood density estimation").

It is fitted to y, the sum of asinh((x - place) / unit) at both ends and in the middle. That is like a log away from
each, so a pole, a steep rise and a long tail all become gentle. With a Gaussian kernel, a parabola fitted to the log
density has a closed form in the kernel-weighted mean m and variance v of the draws' distances, in bandwidths:

    density of y = kernel estimate * exp(-m^2 / (2 v)) / sqrt(v)
"""

import math
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.kernel_density import bandwidths
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI

_WIDENING = 2.0
"""Of Silverman's bandwidth. A parabola has far less bias than a plain kernel, and more noise."""
_KERNEL_REACH = 5.0
_BULK = np.array([0.1, 0.5, 0.9])
"""The middle's place is the median, and its unit is the width between the other two quantiles."""
_LEAST_VARIANCE = 0.05
"""A value that many draws share has none, and would be a spike of any height."""
_NEAR, _FAR, _LEVEL_ERRORS = 0.005, 0.05, 3.0
"""The density is level at an end if it is the same over these two shares of the values, within so many errors."""
_FEWEST_NEAR = 10
"""With fewer values than this near an end, it cannot be told to be level."""
_OUTERMOST = 5
"""Where it is not, y is a log from so many values in."""


class _End(NamedTuple):
    place: float
    unit: float
    """Within this distance of the end, y is straight."""
    is_level: bool
    """Whether the draws stop abruptly, so that their mirror image must make up for what the kernel finds beyond."""
    margin: float
    """How far past the end the density may go on."""

    @staticmethod
    def of(inwards: Array) -> "_End":
        """From distinct values, sorted from this end."""
        distances = np.abs(inwards - inwards[0])
        near = max(int(_NEAR * len(inwards)), _FEWEST_NEAR)
        far = int(near * _FAR / _NEAR)
        if far < len(inwards):
            rise = np.log((far / distances[far]) / (near / distances[near]))
            if abs(rise) < _LEVEL_ERRORS / math.sqrt(near):
                return _End(inwards[0], distances[far], True, distances[_FEWEST_NEAR])
        return _End(inwards[0], distances[min(_OUTERMOST, len(inwards) - 1)], False, np.inf)


@quietly
def local_log_density(ordered: Array, x: Array) -> Array:
    """For one row of sorted draws. NaN unless they take two finite values or more."""
    finite = ordered[np.isfinite(ordered)]
    is_new = np.diff(finite, prepend=-np.inf) > 0
    if is_new.sum() < 2:
        return np.full(len(x), np.nan)
    values = finite[is_new]
    low, high = _End.of(values), _End.of(values[::-1])
    first, median, last = values[(len(values) * _BULK).astype(int)]
    bends = [(low.place, low.unit), (high.place, high.unit), (median, last - first)]

    def stretched(points: Array) -> Array:
        return np.asarray(sum(np.arcsinh((points - place) / unit) for place, unit in bends))

    draws = stretched(finite)
    bandwidth = _WIDENING * bandwidths(draws[None], draws.std(keepdims=True))[0]
    neighbours, places = math.isqrt(len(values)), _mirrored(draws[is_new], low, high)
    draws = _mirrored(draws, low, high)
    logs = [_log_height(draws, y, max(bandwidth, _reach(places, y, neighbours))) for y in stretched(x)]
    slope = sum(1 / np.hypot(unit, x - place) for place, unit in bends)
    is_outside = (x <= low.place - low.margin) | (x >= high.place + high.margin)
    return np.where(is_outside, -np.inf, np.log(slope / len(ordered)) + logs)


def _mirrored(draws: Array, low: _End, high: _End) -> Array:
    below = 2 * draws[0] - draws[:0:-1] if low.is_level else []
    above = 2 * draws[-1] - draws[-2::-1] if high.is_level else []
    return np.concatenate([below, draws, above])


def _reach(values: Array, y: float, count: int) -> float:
    """A bandwidth that takes in the nearest `count` values, for where they are sparse."""
    place = int(values.searchsorted(y))
    distances = np.abs(values[max(place - count, 0) : place + count] - y)
    return float(np.sort(distances)[count - 1] / 2)


def _log_height(draws: Array, y: float, bandwidth: float) -> float:
    """The log of the draws per unit of y."""
    first, last = draws.searchsorted([y - _KERNEL_REACH * bandwidth, y + _KERNEL_REACH * bandwidth])
    distances = (draws[first:last] - y) / bandwidth
    weights = np.exp(-(distances**2) / 2)
    total = weights.sum()
    mean = weights @ distances / total
    variance = max(weights @ (distances - mean) ** 2 / total, _LEAST_VARIANCE)
    return float(np.log(total / bandwidth / np.sqrt(variance)) - mean**2 / (2 * variance) - LOG_ROOT_TWO_PI)
