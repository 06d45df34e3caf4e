"""The peaks of a density that may have two humps, and its region of highest density (Hyndman 1996).

That region is where the density is above a threshold, which is chosen to give it the wanted probability.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.roots import bracketed_root, rising_root

_DIFFERENCE = 1e-4
"""The step, in widths, over which a slope is taken."""
_FIRST_STRIDE, _FURTHEST_CLIMB, _CLIMB_TOLERANCE = 0.3, 1e3, 1e-8
_AT_THE_END = 1e-6
"""A peak within so many widths of an end is at that end."""
_LEAST_DIP = 0.01
"""A valley whose log density falls less than this below the lower peak parts nothing."""
_SUBDIVISIONS = np.array([0, 0.05, 0.2, 0.5, 0.8, 0.95])
_SLIGHT_PIECE = 0.01
"""A piece with less than this share of the mass outside the region is dropped: it would only mislead as an end."""
_LOG_TOLERANCE, _SHARE_TOLERANCE = 1e-10, 1e-15
_HUGE = 1e300
"""Stands for an infinite log density, so that differences stay defined."""


class Outline(NamedTuple):
    """A density along a coordinate z that rises with the variable. Functions take points and their groups."""

    log_density: Callable[[Array, Array], Array]
    """Of the variable itself, not of z."""
    marks: Array
    """Shape (marks, groups), in rising order, with one on or near each hump."""
    widths: Array
    """The scale of the density's detail at each mark."""
    low: Array
    high: Array

    def heights(self, z: Array, groups: Array) -> Array:
        return np.nan_to_num(self.log_density(z, groups), nan=-_HUGE, neginf=-_HUGE, posinf=_HUGE)

    def subdivided(self) -> "Outline":
        """With further marks between each two, closest together near them, where a narrow valley may hide."""
        shares = _SUBDIVISIONS[:, None, None]
        gaps = np.diff(self.marks, axis=0)
        marks = self.marks[:-1] + shares * gaps
        widths = np.minimum(self.widths[:-1] + shares * gaps, self.widths[1:] + (1 - shares) * gaps)
        marks, widths = (
            np.vstack([*new.swapaxes(0, 1), old[-1:]]) for new, old in ((marks, self.marks), (widths, self.widths))
        )
        return self._replace(marks=marks, widths=widths)

    def climb(self, marks: Array, groups: Array, sign: int = 1) -> Array:
        """From the mark of this number in each group, up to the nearest peak; or with sign -1, down to a valley."""
        start, width = self.marks[marks, groups], self.widths[marks, groups]
        low, high = self.low[groups], self.high[groups]

        def descent(offset: Array, index: Array) -> Array:
            z = start[index] + offset * width[index]
            step = _DIFFERENCE * np.minimum(width[index], np.minimum(z - low[index], high[index] - z))
            before, after = self.log_density(np.stack([z - step, z + step]), groups[index])
            slope = sign * (before - after) / step * width[index]
            # Beyond an end, or where the density underflows, the way up is the way back.
            return np.where((step > 0) & ~np.isnan(slope), slope, np.where(offset == 0, 0, offset * np.inf))

        offset = rising_root(descent, np.zeros(len(groups)), _FIRST_STRIDE, _FURTHEST_CLIMB, _CLIMB_TOLERANCE)
        z = np.clip(start + offset * width, low, high)
        return np.select([z - low < _AT_THE_END * width, high - z < _AT_THE_END * width], [low, high], z)


class TwoHumps(NamedTuple):
    """The numbers of three marks in each group. `dip` is the valley's depth in log density, or 0 for one hump."""

    top: Array
    second: Array
    valley: Array
    dip: Array


def two_humps(outline: Outline) -> TwoHumps:
    """The highest mark, and the highest of those that a valley parts from it."""
    groups, marks = np.arange(outline.marks.shape[1]), np.arange(len(outline.marks))[:, None]
    heights = outline.heights(outline.marks, groups)
    top = heights.argmax(axis=0)
    rightwards = np.minimum.accumulate(np.where(marks >= top, heights, np.inf), axis=0)
    leftwards = np.minimum.accumulate(np.where(marks <= top, heights, np.inf)[::-1], axis=0)[::-1]
    dips = heights - np.minimum(rightwards, leftwards)
    parted = dips > _LEAST_DIP
    second = np.where(parted, heights, -np.inf).argmax(axis=0)
    between = (marks > np.minimum(top, second)) & (marks < np.maximum(top, second))
    valley = np.where(between, heights, np.inf).argmin(axis=0)
    return TwoHumps(top, second, valley, np.where(parted.any(axis=0), dips[second, groups], 0))


def highest_peak(outline: Outline) -> Array:
    humps = two_humps(outline)
    peak = outline.climb(humps.top, np.arange(len(humps.top)))
    if (groups := np.flatnonzero(humps.dip)).size:
        rival = outline.climb(humps.second[groups], groups)
        higher = outline.heights(rival, groups) > outline.heights(peak[groups], groups)
        peak[groups[higher]] = rival[higher]
    return peak


def two_piece_region(
    outline: Outline, humps: TwoHumps, cdf: Callable[[Array, Array], Array], extent: Array, level: float
) -> Array:
    """For the groups with two humps: the lower and upper ends, then those of the gap, which are NaN if it has none.

    `extent` has two rows, between which lies all of those groups' mass that matters.
    """
    groups = np.flatnonzero(humps.dip)
    left, right = np.sort([outline.climb(mark[groups], groups) for mark in (humps.top, humps.second)], axis=0)
    valley = np.clip(outline.climb(humps.valley[groups], groups, sign=-1), left, right)
    # Each of the four slopes runs from a peak down to a foot.
    peaks = np.stack([left, left, right, right])
    feet = np.stack([np.minimum(extent[0], left), valley, valley, np.maximum(extent[1], right)])
    at_peaks, at_feet = outline.heights(peaks, groups), outline.heights(feet, groups)

    def crossings(threshold: Array, index: Array) -> Array:
        """Where each slope meets the threshold; or its peak, or its foot, if it is wholly below or above."""
        peak, foot = peaks[:, index].ravel(), feet[:, index].ravel()
        owners, thresholds = np.tile(groups[index], 4), np.tile(threshold, 4)
        over, under = at_peaks[:, index].ravel() - thresholds, at_feet[:, index].ravel() - thresholds

        def excess(share: Array, slopes: Array) -> Array:
            z = peak[slopes] + share * (foot - peak)[slopes]
            return np.asarray(outline.heights(z, owners[slopes]) - thresholds[slopes])

        share = bracketed_root(excess, np.zeros(len(peak)), np.ones(len(peak)), over, under, _SHARE_TOLERANCE)
        return np.select([over <= 0, under >= 0], [peak, foot], peak + share * (foot - peak)).reshape(4, -1)

    def masses(threshold: Array, index: Array) -> Array:
        below = cdf(crossings(threshold, index), groups[index])
        return np.asarray(below[1::2] - below[::2])

    def solve() -> Array:
        start = np.where(at_peaks > -_HUGE, at_peaks, np.inf).min(axis=0)
        return rising_root(lambda height, i: level - masses(height, i).sum(axis=0), start, 1.0, _HUGE, _LOG_TOLERANCE)

    threshold, everyone = solve(), np.arange(len(groups))
    pieces = masses(threshold, everyone)
    if (slight := (pieces > 0) & (pieces < _SLIGHT_PIECE * min(level, 1 - level))).any():
        at_peaks[np.repeat(slight, 2, axis=0)] = -_HUGE
        threshold = solve()
    first, gap_lower, gap_upper, last = crossings(threshold, everyone)
    has_left, has_right = first < gap_lower, gap_upper < last
    gap = np.where(has_left & has_right & (gap_lower < gap_upper), [gap_lower, gap_upper], np.nan)
    return np.stack([np.where(has_left, first, gap_upper), np.where(has_right, last, gap_lower), *gap])
