"""Quantiles from tails: Newton's method on the log of the tail, or Halley's where the density's slope is known.

Each point stays inside a shrinking bracket, and bisection takes over from a step that would leave it
(Press et al. 2007, "Numerical recipes", section 9.4).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.roots import midpoint

# The error left after Newton's step is about the square of the one before it; after Halley's, the cube.
_LAST_NEWTON_ERROR, _LAST_HALLEY_ERROR = 1e-6, 1e-4
_HALLEY_LIMITS = 0.5, 2.0
"""Far from the root, Halley's correction may only halve or double Newton's step."""
_PATIENT_TURNS = 30
"""After so many, every second turn bisects, which ends within 64 bisections."""
_MOST_TURNS = 200
_EPSILON = np.finfo(float).eps


class TailPoint(NamedTuple):
    tail: Array
    log_density: Array
    score: Array | None
    """The slope of the log density, if it is cheap."""


def invert_tail(
    evaluate: Callable[[Array, Array], TailPoint], p: Array, upper: bool, guess: Array, floor: Array, ceiling: Array
) -> Array:
    """The point between `floor` and `ceiling` whose tail is p. `evaluate` takes points and their problems."""
    points = np.where(p > 0, np.nan, ceiling if upper else floor)
    index, sign = np.flatnonzero(p > 0), -1 if upper else 1
    low, high, x = floor[index], ceiling[index], guess[index]
    x = np.where((x > low) & (x < high), x, midpoint(low, high))
    for turn in range(_MOST_TURNS):
        if not index.size:
            break
        here = evaluate(x, index)
        error = sign * np.log(here.tail / p[index])
        tail_length = np.exp(np.log(here.tail) - here.log_density)
        step, last_error = error * tail_length, _LAST_NEWTON_ERROR
        if here.score is not None:
            step /= np.clip(1 - step * (here.score - sign / tail_length) / 2, *_HALLEY_LIMITS)
            last_error = _LAST_HALLEY_ERROR
        low, high = np.where(error < 0, x, low), np.where(error > 0, x, high)

        room = np.minimum(x - floor[index], ceiling[index] - x)
        close = (np.abs(error) < last_error) & (np.abs(step) <= last_error * room)
        close |= (np.abs(error) < 1) & (np.abs(step) < _EPSILON * np.abs(x))
        middle, stepped = midpoint(low, high), x - step
        if here.score is None:
            # Near a floor a tail is about a power, so a long step is taken in the log of the height above it.
            height = x - floor[index]
            stepped = np.where(np.abs(step) > height / 2, floor[index] + height * np.exp(-step / height), stepped)
        cornered, failed = (middle == low) | (middle == high), np.isnan(error)
        corner = np.where(low == floor[index], low, high)
        points[index] = np.where(close, stepped, np.where(failed, np.nan, corner))

        trusted = (stepped > low) & (stepped < high) & (turn < _PATIENT_TURNS or turn % 2 == 0)
        going = ~(close | cornered | failed)
        index, x, low, high = index[going], np.where(trusted, stepped, middle)[going], low[going], high[going]
    return points
