"""From a log-likelihood to estimates, standard errors and profile intervals, for many groups at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.roots import rising_root

LogLikelihood = Callable[[Array, Array, Array], Array]
"""Takes two coordinates, each of shape (..., n), and the n groups that they belong to."""

_STEP = 3e-3
_SLOPE = np.array([1, -8, 0, 8, -1]) / 12
_BEND = np.array([-1, 16, -30, 16, -1]) / 12
_FAR = 60.0


class Estimate(NamedTuple):
    """Each array has shape (groups, parameters), but for the last two, which have one value for each group."""

    mle: Array
    se: Array
    lower: Array
    upper: Array
    log_likelihood: Array
    size: Array


def critical_root(level: float) -> float:
    """The square root of the deviance at the ends of an interval."""
    return float(-special.ndtri((1 - level) / 2))


@quietly
def maximize(function: LogLikelihood, start: Array, units: Array, size: Array) -> tuple[Array, Array]:
    """The peaks, of shape (2, groups), and the inverse curvatures, (groups, 2, 2).

    `units` are the lengths over which one observation's likelihood changes. The differences are taken along
    axes that are whitened as we go, so correlation and the data's units cost no digits.
    """
    point, groups = start.astype(float), np.arange(len(size))
    axes = np.eye(2) * units.T[:, None, :]
    offsets = _STEP * np.arange(-2, 3)[:, None, None] * np.array([[1, 0], [0, 1], [1, 1]])
    lengths = np.array([1, 2, 0.4, 0.1, 0.01, 1e-3])[:, None]
    covariance, settled = np.empty((len(size), 2, 2)), np.zeros(len(size), dtype=int)
    for _ in range(200):
        if not groups.size:
            break
        here, frame = point[:, groups], axes[groups]
        around = np.einsum("gij,sdj->isdg", frame, offsets) + here[:, None, None]
        values = function(around[0], around[1], groups) / size[groups]
        slope = np.einsum("s,sdg->gd", _SLOPE, values - values[2])[:, :2] / _STEP
        first, second, both = -np.einsum("s,sdg->dg", _BEND, values - values[2]) / _STEP**2
        cross = (both - first - second) / 2
        curvature = np.nan_to_num(np.stack([first, cross, cross, second], axis=1), posinf=0, neginf=0)
        sharpness, directions = np.linalg.eigh(curvature.reshape(-1, 2, 2))
        whitening = directions / np.sqrt(np.clip(np.abs(sharpness), 1e-3, None))[:, None, :]
        move = np.einsum("gji,gj->gi", whitening, slope)
        distance = np.hypot(*move.T)
        axes[groups] = frame @ whitening
        move = np.einsum("gij,gj->ig", axes[groups], move / np.maximum(distance, 1)[:, None])
        trials = np.nan_to_num(function(here[0] + lengths * move[0], here[1] + lengths * move[1], groups), nan=-np.inf)
        point[:, groups] += move * np.where(distance < 1e-3, 1, lengths[trials.argmax(axis=0), 0])
        covariance[groups] = axes[groups] @ axes[groups].transpose(0, 2, 1) / size[groups, None, None]
        settled[groups] += (distance < 1e-6) & (sharpness[:, 0] > 0.5)
        groups = groups[(settled[groups] < 2) & np.isfinite(distance)]
    point[:, settled < 2] = np.nan
    return point, covariance


@quietly
def profile_ends(function: LogLikelihood, peak: Array, covariance: Array, level: float) -> Array:
    """Shape (lower and upper, 2, groups); infinite where the likelihood never falls far enough."""
    count, target = peak.shape[1], critical_root(level)
    side, axis, group = (index.ravel() for index in np.indices((2, 2, count)))
    top = function(peak[0], peak[1], np.arange(count))[group]
    sd = np.sqrt(covariance[group, axis, axis])
    lean = covariance[group, 0, 1] / sd
    width = np.sqrt(
        np.maximum(covariance[group, 1 - axis, 1 - axis] - lean**2, 1e-14 * covariance[group, 1 - axis, 1 - axis])
    )
    sign, wander = 2 * side - 1, np.zeros(len(group))

    def excess(log_distance: Array, index: Array) -> Array:
        distance = sign[index] * np.exp(log_distance)
        fixed = peak[axis[index], group[index]] + distance * sd[index]
        line = peak[1 - axis[index], group[index]] + np.clip(distance, -6, 6) * lean[index]

        def at(offset: Array, chosen: Array) -> Array:
            free, first = line[chosen] + offset * width[index[chosen]], axis[index[chosen]] == 0
            return function(
                np.where(first, fixed[chosen], free), np.where(first, free, fixed[chosen]), group[index[chosen]]
            )

        def descent(offset: Array, chosen: Array) -> Array:
            before, after = at(offset + np.array([[-1e-3], [1e-3]]), chosen)
            return np.where(np.isfinite(before - after), before - after, np.sign(offset - wander[index[chosen]]))

        offset = np.clip(rising_root(descent, wander[index], 0.1, 1e4, tolerance=1e-6), -1e4, 1e4)
        fall = top[index] - at(offset, np.arange(len(index)))
        wander[index] = np.where(fall < 2 * target**2, offset, wander[index])
        return np.asarray(np.log(np.sqrt(2 * np.nan_to_num(np.maximum(fall, 1e-300), nan=1e6, posinf=1e6)) / target))

    distance = np.exp(rising_root(excess, np.full(len(group), np.log(target)), 0.1, np.log(_FAR) + 2, tolerance=1e-10))
    return np.asarray(peak[axis, group] + sign * distance * sd).reshape(2, 2, count)
