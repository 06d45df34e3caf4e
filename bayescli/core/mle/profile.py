"""The peak of a likelihood of two parameters, and its profiles (Venzon and Moolgavkar 1988).

A parameter's profile is the log-likelihood with the other one refitted. Its interval ends where

    sqrt(2 * (peak - profile)) = the normal quantile of the level
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.mle.estimate import LogLikelihood, critical_root
from bayescli.core.numerics.arrays import Array, nan_as_impossible, quietly
from bayescli.core.numerics.optimize import Stencil, maximize
from bayescli.core.numerics.roots import rising_root

_STENCIL = Stencil.fourth_order(3e-3, tolerance=1e-6)
_WIDE_STENCIL = Stencil.fourth_order(0.05, tolerance=1e-3)
"""For a peak so narrow that the rounding of its coordinates shows in finer differences."""
_FIRST_STRIDE, _END_TOLERANCE = 0.1, 1e-10
_FURTHEST_END = np.log(1e3)
"""The log of the factor by which an end may differ from a normal likelihood's; beyond that, it is infinite."""
# The refitted parameter is sought in units of its standard error given the other.
_DIFFERENCE, _FURTHEST_REFIT, _REFIT_TOLERANCE = 1e-3, 1e7, 1e-6
_STRAIGHT = 6.0
"""The ridge of the likelihood is taken to run straight for at most so many standard errors."""
_LEAST_UNEXPLAINED = 1e-14
"""The share of a variance that rounding may leave, where the correlation is nearly perfect."""
_FALL_LIMITS = 1e-300, 1e6


class Summit(NamedTuple):
    """`coordinates` has shape (2, groups), and is NaN where no peak was found; `covariance` has (groups, 2, 2)."""

    coordinates: Array
    covariance: Array


def find_summit(function: LogLikelihood, start: Array, units: Array, events: Array) -> Summit:
    """`units` are the lengths over which one observation's likelihood changes, with the shape of `start`.

    Differences over a standard error of very many events would drown in rounding, and those over one event's would
    meet the likelihood's skew. The likelihood is tempered so that they are taken halfway between, in logs.
    """
    temperature = np.sqrt(events)

    def tempered(points: Array, groups: Array) -> Array:
        return np.asarray(function(points[:, 0], points[:, 1], groups) / temperature[groups])

    starts, lengths = start.T, (units / np.sqrt(temperature)).T
    peaks = maximize(tempered, starts, lengths, _STENCIL)
    if (lost := np.flatnonzero(~peaks.settled)).size:
        again = maximize(lambda points, i: tempered(points, lost[i]), starts[lost], lengths[lost], _WIDE_STENCIL)
        for field, found in zip(peaks, again):
            field[lost] = found
    return Summit(np.where(peaks.settled, peaks.points.T, np.nan), peaks.covariances() / temperature[:, None, None])


class Profiles:
    """Many at once: each is of the parameter numbered `held`, in one of `groups`."""

    def __init__(self, function: LogLikelihood, summit: Summit, held: Array, groups: Array) -> None:
        self.function, self.held, self.groups = function, held, groups
        self.centre, self._other = summit.coordinates[held, groups], summit.coordinates[1 - held, groups]
        self.se = np.sqrt(summit.covariance[groups, held, held])
        self._lean = summit.covariance[groups, 0, 1] / self.se
        variance = summit.covariance[groups, 1 - held, 1 - held]
        self._width = np.sqrt(np.maximum(variance - self._lean**2, _LEAST_UNEXPLAINED * variance))
        self._top = function(summit.coordinates[0, groups], summit.coordinates[1, groups], groups)

    def _height(self, fixed: Array, free: Array, index: Array) -> Array:
        first = self.held[index] == 0
        return self.function(np.where(first, fixed, free), np.where(first, free, fixed), self.groups[index])

    @quietly
    def fall(self, distance: Array, index: Array, bend: Array) -> tuple[Array, Array]:
        """How far the profiles at `index` have fallen, so many standard errors from the peak.

        Also returns how far the refitted parameter has bent away from a straight ridge, of which `bend` is a guess.
        """
        fixed, width = self.centre[index] + distance * self.se[index], self._width[index]
        straight = self._other[index] + np.clip(distance, -_STRAIGHT, _STRAIGHT) * self._lean[index]
        # Beside a curved ridge the likelihood may underflow, where the other parameter's estimate is still possible.
        guesses = np.stack([bend, (self._other[index] - straight) / width])
        heights = nan_as_impossible(self._height(fixed, straight + guesses * width, index))
        start = np.where(heights[1] > heights[0], guesses[1], guesses[0])

        def descent(offset: Array, chosen: Array) -> Array:
            probes = offset + np.array([[-_DIFFERENCE], [_DIFFERENCE]])
            before, after = self._height(fixed[chosen], straight[chosen] + probes * width[chosen], index[chosen])
            # A wall of the likelihood is doubly exponential, which the root finder would take for a jump.
            slope = np.arcsinh(before - after)
            return np.asarray(np.where(np.isfinite(slope), slope, np.sign(offset - start[chosen])))

        bend = rising_root(descent, start, _FIRST_STRIDE, _FURTHEST_REFIT, _REFIT_TOLERANCE)
        bend = np.clip(bend, -_FURTHEST_REFIT, _FURTHEST_REFIT)
        return self._top[index] - nan_as_impossible(self._height(fixed, straight + bend * width, index)), bend


@quietly
def profile_ends(function: LogLikelihood, summit: Summit, level: float) -> Array:
    """Shape (lower and upper, 2, groups); infinite where the likelihood never falls far enough."""
    count, target = summit.coordinates.shape[1], critical_root(level)
    side, held, groups = (index.ravel() for index in np.indices((2, 2, count)))
    profiles, sign, bends = Profiles(function, summit, held, groups), 2 * side - 1, np.zeros(len(groups))

    def excess(log_distance: Array, index: Array) -> Array:
        fall, bend = profiles.fall(sign[index] * np.exp(log_distance), index, bends[index])
        # Only a point within twice the interval's reach is a good start for the next.
        bends[index] = np.where(fall < 2 * target**2, bend, bends[index])
        return np.asarray(np.log(np.sqrt(2 * np.clip(fall, *_FALL_LIMITS)) / target))

    log_distance = rising_root(
        excess, np.full(len(groups), np.log(target)), _FIRST_STRIDE, _FURTHEST_END, _END_TOLERANCE
    )
    return np.asarray(profiles.centre + sign * np.exp(log_distance) * profiles.se).reshape(2, 2, count)
