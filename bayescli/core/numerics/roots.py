"""Many one-dimensional roots at once. scipy.optimize would double the time of a one-liner."""

from collections.abc import Callable

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly

Elementwise = Callable[[Array, Array], Array]
"""Takes points, and the positions of the problems that they belong to."""

_MAGNITUDE = np.int64(2**63 - 1)
"""All the bits of a double but its sign. As an integer, they count the doubles between it and zero."""
_ROUNDING = 2 * np.finfo(float).eps
_FIRST_SHARES = 0.05, 0.95
"""The first point is the secant's, kept away from the ends of the bracket."""
_BITS = 64
_MOST_TURNS = 200
_GROWTH = 3
"""Of each stride in the search for a bracket."""


def midpoint(low: Array, high: Array) -> Array:
    """The double that is halfway by count, so that bisection ends in 64 steps at any scale."""
    ranks = [np.where(x < 0, -1, 1) * (np.ascontiguousarray(x).view(np.int64) & _MAGNITUDE) for x in (low, high)]
    middle: Array = (ranks[0] >> 1) + (ranks[1] >> 1) + (ranks[0] & ranks[1] & 1)
    point: Array = np.sign(middle) * np.abs(middle).view(np.float64)
    return point


@quietly
def bracketed_root(
    function: Elementwise, a: Array, b: Array, at_a: Array, at_b: Array, tolerance: float = 1e-12
) -> Array:
    """Chandrupatla's method (1997), given values of opposite sign at `a` and `b`; else the end nearer to zero.

    Each turn puts a point at some share of the way from a to b: by inverse quadratic interpolation through the last
    three points where that is monotone, and otherwise halfway.
    """
    roots = np.where(np.abs(at_a) < np.abs(at_b), a, b).astype(float)
    index = np.flatnonzero(np.sign(at_a) * np.sign(at_b) < 0)
    a, b, at_a, at_b = a[index], b[index], at_a[index], at_b[index]
    share = np.clip(np.nan_to_num(at_a / (at_a - at_b), nan=0.5), *_FIRST_SHARES)
    for _ in range(_MOST_TURNS):
        if not index.size:
            break
        point = a + share * (b - a)
        value = function(point, index)
        # The new point becomes a, the end across the root from it is b, and the end that it replaces is c.
        same = np.sign(value) == np.sign(at_a)
        c, at_c = np.where(same, a, b), np.where(same, at_a, at_b)
        b, at_b = np.where(same, b, a), np.where(same, at_b, at_a)
        a, at_a = point, value
        roots[index] = np.where(np.abs(at_a) < np.abs(at_b), a, b)

        margin = (tolerance + _ROUNDING * np.abs(roots[index])) / np.abs(b - a)
        along, risen = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
        quadratic = at_a / (at_b - at_a) * at_c / (at_b - at_c)
        quadratic += (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
        smooth = (risen**2 < along) & ((1 - risen) ** 2 < 1 - along)
        settled = smooth & (np.abs(quadratic) < margin)
        share = np.clip(np.where(smooth, quadratic, 0.5), margin, 1 - margin)
        going = (margin < 0.5) & (value != 0) & ~settled
        index, a, b, at_a, at_b, share = (x[going] for x in (index, a, b, at_a, at_b, share))
    return roots


@quietly
def rising_root(
    function: Elementwise, start: Array, step: Array | float, reach: float, tolerance: float = 1e-12
) -> Array:
    """The root of an increasing function; plus or minus infinity where none is within `reach` of `start`."""
    near = start.astype(float)
    at_near = function(near, np.arange(len(near)))
    direction = np.where(at_near > 0, -1.0, 1.0)
    distance = np.broadcast_to(step, near.shape).astype(float)
    far, at_far = near.copy(), at_near.copy()
    index = np.flatnonzero(np.abs(at_near) > 0)
    while index.size:
        near[index], at_near[index] = far[index], at_far[index]
        far[index] = start[index] + direction[index] * np.minimum(distance[index], reach)
        at_far[index] = function(far[index], index)
        index = index[(at_far[index] * direction[index] < 0) & (distance[index] < reach)]
        distance *= _GROWTH
    roots = bracketed_root(function, near, far, at_near, at_far, tolerance)
    return np.where(at_far * direction >= 0, roots, direction * np.inf)


def first_double(is_reached: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
    """The least double at which each test holds. Steps in the function behind it are no obstacle."""
    low, high = np.full(shape, -np.finfo(float).max), np.full(shape, np.finfo(float).max)
    for _ in range(_BITS):
        middle = midpoint(low, high)
        reached = is_reached(middle)
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high
