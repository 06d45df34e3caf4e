"""The peak of a smooth function of a few variables, from values alone, taken in batches."""

from collections.abc import Callable

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly

LogDensity = Callable[[Array], Array]
"""Takes points of shape (count, dimensions) to values of shape (count,)."""

_STEP_LENGTHS = np.array([2.0, 1.0, 0.5, 0.2, 0.05, 0.01, 1e-3])


@quietly
def find_peak(function: LogDensity, start: Array, polish: bool = False) -> tuple[Array, Array]:
    """Newton's method with finite differences. Returns the peak, and the inverse of its curvature.

    The variables should be on scales such as logs, where a step of 1 is large but not absurd.
    """
    point, size = start.astype(float), len(start)
    first, second = np.triu_indices(size, 1)
    units = np.vstack([np.eye(size), np.eye(size)[first] + np.eye(size)[second]])
    steps, covariance = np.full(size, 0.02), np.eye(size)
    for _ in range(100):
        values = np.nan_to_num(function(point + np.vstack([0 * point, units, -units]) * steps), nan=-1e300)
        here, (ahead, behind) = values[0], np.split(np.maximum(values[1:], values[0] - 1e12), 2)
        bends = 2 * here - ahead - behind
        curvature = np.diag(bends[:size])
        curvature[first, second] = curvature[second, first] = (bends[size:] - bends[first] - bends[second]) / 2
        sharpness, axes = np.linalg.eigh(curvature / np.outer(steps, steps))
        covariance = axes / np.maximum(np.abs(sharpness), 0.04) @ axes.T
        slope = (ahead - behind)[:size] / (2 * steps)
        move = covariance @ slope
        move /= max(1.0, np.abs(move).max() / 2)
        trials = np.nan_to_num(function(point + _STEP_LENGTHS[:, None] * move), nan=-np.inf)
        finer = np.clip(0.1 / np.sqrt(np.abs(np.diag(curvature)) + 1e-300) * steps, 1e-6, 0.02)
        if trials.max() > here:
            point = point + _STEP_LENGTHS[trials.argmax()] * move
        if trials.max() < here + 1e-4 and (finer > steps / 3).all():
            break
        steps = finer
    for _ in range(3 * polish):
        # Fourth-order differences take the peak to about nine digits.
        offsets = np.array([1, -1, 2, -2])[:, None, None] * np.diag(steps / 2)
        values = function((point + offsets).reshape(-1, size)).reshape(4, size)
        move = covariance @ ((8 * (values[0] - values[1]) - (values[2] - values[3])) / (6 * steps))
        point = point + move if (np.abs(move) < 20 * steps).all() else point
    return point, covariance
