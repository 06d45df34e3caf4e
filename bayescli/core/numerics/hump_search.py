"""Every hump of a density of one or two unknowns, on scales such as logs, where a step of 1 is large but not absurd.

More data make a hump narrower but leave its basin as wide, so a coarse scan sees the basin of a hump that it could
never hit. Each basin is then climbed.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.numerics.axis import Axis
from bayescli.core.numerics.optimize import Peaks, PointFunction, maximize

DEEPEST = 100.0
"""How far below a peak a density is followed."""
_RIPPLE = 0.05
"""A node that stands less than this above its neighbours is rounding, or a hump that any grid resolves."""
_FIRST_SCANS = {1: 3 * np.sinh(np.linspace(-2.8, 2.8, 41)), 2: 2 * np.sinh(np.linspace(-2.5, 2.5, 13))}
"""Offsets from the start, by the number of unknowns: out to 25, or to 12 each way."""
_WIDEST_LINE_STEP = 0.5
_WIDEST_HUMP = 5.0
_SAME_BASIN = 0.6
"""Starts closer than this, which is under a scan's step, are climbed once."""
_CREST_HALVINGS = 4
_MOST_STARTS = 8
_MOST_ROUNDS = 4


def summits(values: Array, dimensions: int) -> Array:
    """A mask of the local maxima over the leading `dimensions` axes. The highest node is always among them."""
    shape, others = values.shape[:dimensions], values.ndim - dimensions
    padded = np.pad(values, [(1, 1)] * dimensions + [(0, 0)] * others, mode="edge")
    highest, lowest = values.copy(), values.copy()
    for corner in itertools.product(range(3), repeat=dimensions):
        neighbours = padded[tuple(slice(start, start + length) for start, length in zip(corner, shape))]
        np.maximum(highest, neighbours, out=highest)
        np.minimum(lowest, neighbours, out=lowest)
    found = ((values == highest) & (values > lowest + _RIPPLE)).reshape(-1, *values.shape[dimensions:])
    np.put_along_axis(found, values.reshape(found.shape).argmax(axis=0, keepdims=True), True, axis=0)
    return np.asarray(found.reshape(values.shape))


def product_points(coordinates: Sequence[Array]) -> Array:
    """Every combination, with shape (nodes, unknowns)."""
    return np.stack(np.meshgrid(*coordinates, indexing="ij"), axis=-1).reshape(-1, len(coordinates))


def widths_of(peaks: Peaks) -> Array:
    """Each unknown's standard deviation at each peak."""
    return np.asarray(np.linalg.norm(peaks.frames, axis=2))


def find_humps(log_density: PointFunction, start: Array, reach: Array) -> Peaks:
    """The highest comes first. `reach` is how far above a peak each unknown may go.

    A scan's nodes may all be far off in an unknown that the data fix sharply, which hides the shape along the other.
    So each unknown's profile is scanned too, and then the lines through each peak, until they show nothing new.
    """

    def climb(starts: Array) -> Peaks:
        return maximize(lambda points, _: log_density(points), starts, widest=_WIDEST_HUMP)

    scans = [centre + _FIRST_SCANS[len(start)] for centre in start]
    points = product_points(scans)
    values = nan_as_impossible(log_density(points)).reshape([len(scan) for scan in scans])
    tops = np.flatnonzero(summits(values, len(start)))
    starts = list(points[tops[np.argsort(-values.ravel()[tops])[:_MOST_STARTS]]])
    if len(start) == 2:
        across = _along_crest(lambda swapped: log_density(swapped[:, ::-1]), scans[::-1], values.T)
        starts = _along_crest(log_density, scans, values) + [top[::-1] for top in across] + starts
    peaks = _distinct(climb(_apart(starts)), known=0)
    scanned = 0
    for _ in range(_MOST_ROUNDS):
        fresh = zip(peaks.points[scanned:], widths_of(peaks)[scanned:])
        starts = [top for point, widths in fresh for top in _along_lines(log_density, point, widths, reach)]
        if not starts:
            break
        scanned = len(peaks.points)
        peaks = _distinct(Peaks(*map(np.concatenate, zip(peaks, climb(np.array(starts))))), known=scanned)
    return _chosen(peaks, np.argsort(-peaks.values))


def _apart(starts: list[Array]) -> Array:
    kept: list[Array] = []
    for start in starts:
        if all(np.abs(start - other).max() > _SAME_BASIN for other in kept):
            kept.append(start)
    return np.array(kept)


def _chosen(peaks: Peaks, index: Array) -> Peaks:
    return Peaks(*(field[index] for field in peaks))


def _distinct(peaks: Peaks, known: int) -> Peaks:
    """Drop each peak, after the `known` ones, that lies within a standard deviation of an earlier one."""
    widths, kept = widths_of(peaks), list(range(known))
    for peak in range(known, len(peaks.points)):
        near = np.abs(peaks.points[kept] - peaks.points[peak]) < np.minimum(widths[kept], widths[peak])
        if not near.all(axis=1).any():
            kept.append(peak)
    return _chosen(peaks, np.array(kept))


def _along_crest(log_density: PointFunction, scans: list[Array], values: Array) -> list[Array]:
    """The local maxima of the profile: the first unknown is scanned, with the second at its best for each value."""
    first, second = scans
    nodes = values.argmax(axis=1)
    gaps = np.diff(second, prepend=second[0], append=second[-1])
    best, heights, stride = second[nodes], values.max(axis=1), np.maximum(gaps[nodes], gaps[nodes + 1])

    # Lines halfway between the scan's start from whichever neighbour's best suits them.
    halfway = (first[1:] + first[:-1]) / 2
    first = np.insert(first, range(1, len(first)), halfway)
    best, heights, stride = (np.repeat(each, 2)[:-1] for each in (best, heights, stride))
    rivals = np.stack([best[:-1:2], best[2::2]])
    best[1::2], heights[1::2] = _best_of(log_density, halfway, rivals)

    for _ in range(_CREST_HALVINGS):
        stride = stride / 2
        trial, height = _best_of(log_density, first, np.stack([best - stride, best + stride]))
        best, heights = np.where(height > heights, trial, best), np.maximum(height, heights)
    return list(np.c_[first, best][summits(heights, 1)])


def _best_of(log_density: PointFunction, first: Array, rivals: Array) -> tuple[Array, Array]:
    """For each value of the first unknown, the best in its column of values of the second, and the height there."""
    points = np.stack(np.broadcast_arrays(first, rivals), axis=-1)
    heights = nan_as_impossible(log_density(points.reshape(-1, 2))).reshape(rivals.shape)
    return rivals[heights.argmax(axis=0), np.arange(len(first))], heights.max(axis=0)


def _along_lines(log_density: PointFunction, peak: Array, widths: Array, reach: Array) -> list[Array]:
    """The other local maxima that are met on moving one unknown at a time away from a peak."""
    starts: list[Array] = []
    for unknown, width in enumerate(np.minimum(widths, _WIDEST_LINE_STEP)):
        axis = Axis(np.zeros((1, 1)), np.full((1, 1), width))
        first, last = axis.t_at(np.array([-DEEPEST, min(reach[unknown], DEEPEST)]))
        offsets = axis.u_at(np.arange(np.ceil(first), last))
        points = peak + np.outer(offsets, np.arange(len(peak)) == unknown)
        tops = summits(nan_as_impossible(log_density(points)), 1)
        starts += list(points[tops & (np.abs(offsets) > widths[unknown])][:_MOST_STARTS])
    return starts
