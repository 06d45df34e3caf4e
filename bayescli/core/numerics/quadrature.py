"""Posteriors of one or two scales, on grids that find their own range and fineness.

The trapezoid rule converges faster than any power of the step for a smooth density whose tails vanish.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.tabulated import Tabulated, log_stretch, stretched, unstretched
from bayescli.core.numerics.arrays import Array, log_sum_exp, nan_as_impossible, quietly
from bayescli.core.numerics.links import Link
from bayescli.core.numerics.optimize import PointFunction, find_peak

_NEGLIGIBLE = 30.0  # the fall in log density at which a tail may be cut
_TOLERANCE = 1e-6
_MOST_NODES = 150_000


class Unknown(NamedTuple):
    """A quantity to integrate over, on the scale of its link."""

    link: Link
    start: float
    tail_index: float = np.inf
    reach: float = 18.0
    """How far above its peak the density can still be computed."""


class Grid(NamedTuple):
    points: Array
    """Shape (nodes, unknowns), on the links' scales."""
    weights: Array
    marginals: list[Tabulated]
    log_integral: float
    settled: bool


@quietly
def narrow(
    log_density: Callable[[Array], Array], low: Array, high: Array, fall: float, count: int = 17
) -> tuple[Array, Array]:
    """Shrink each range, for many functions at once, to where the function is within `fall` of its peak."""
    shares = np.linspace(0, 1, count).reshape((-1,) + (1,) * low.ndim)
    for _ in range(40):
        values = nan_as_impossible(log_density(low + (high - low) * shares))
        inside = values >= values.max(axis=0) - fall
        first = np.maximum(inside.argmax(axis=0) - 1, 0) / (count - 1)
        last = 1 - np.maximum(inside[::-1].argmax(axis=0) - 1, 0) / (count - 1)
        low, high = low + (high - low) * first, low + (high - low) * last
        if (last - first > 0.5).all():
            break
    return low, high


@quietly
def tabulate(
    log_density: Callable[[Array], Array], link: Link, low: Array, high: Array, tail_index: Array | float = np.inf
) -> tuple[Tabulated, Array]:
    """Normalise a density for each of many groups, within `low` and `high` on the link's scale.

    Returns the distributions and the logs of their integrals.
    """
    core_low, core_high = narrow(log_density, low, high, 2.0, count=33)
    centre, width = (core_low + core_high) / 2, np.minimum((core_high - core_low) / 4, 1.0)
    moments = _moments_that_matter(link, tail_index)

    def log_mass(t: Array) -> Array:
        return nan_as_impossible(log_density(centre + width * stretched(t)) + log_stretch(t))

    first, last = narrow(
        lambda t: log_mass(t) + moments * np.maximum(width * stretched(t), 0) * (t > 1),
        unstretched((low - centre) / width),
        unstretched((high - centre) / width),
        _NEGLIGIBLE + 15,
        count=33,
    )
    step = (last - first) / 32
    logs = log_mass(first + step * np.arange(33)[:, None])
    while True:
        step = step / 2
        coarse, logs = logs, np.repeat(logs, 2, axis=0)[:-1]
        logs[1::2] = log_mass(first + step * np.arange(1, len(logs), 2)[:, None])
        change = np.abs(log_sum_exp(logs, axis=0) - log_sum_exp(coarse, axis=0) - np.log(2))
        if len(logs) > 1000 or (change.max() < _TOLERANCE and step.max() < 0.3):
            table = Tabulated(link, (centre, width, first, step), logs, tail_index)
            return table, log_sum_exp(logs, axis=0) + np.log(step * width)


def _moments_that_matter(link: Link, tail_index: Array | float) -> Array:
    """On a log scale, the range must also hold the integrands of the mean and variance, where they exist."""
    return np.asarray(np.clip(np.ceil(tail_index) - 1, 0, 2) * np.isinf(link.support[1]))


@quietly
def integrate(log_density: PointFunction, unknowns: Sequence[Unknown]) -> Grid:
    if len(unknowns) == 2:
        return _integrate_plane(log_density, unknowns)
    (unknown,) = unknowns
    scan = unknown.start + np.linspace(-25, 25, 201)
    peak = scan[[np.nanargmax(log_density(scan[:, None]))]]
    table, log_integral = tabulate(
        lambda u: log_density(u)[:, None], unknown.link, peak - 100, peak + unknown.reach, unknown.tail_index
    )
    values, weights = table.nodes()
    usable = weights[:, 0] > 1e-200
    return Grid(unknown.link.inverse(values[usable]), weights[usable, 0], [table], float(log_integral[0]), True)


def _integrate_plane(log_density: PointFunction, unknowns: Sequence[Unknown]) -> Grid:
    def on_grid(first: Array, second: Array) -> Array:
        points = np.stack(np.meshgrid(first, second, indexing="ij"), axis=-1)
        return nan_as_impossible(log_density(points.reshape(-1, 2))).reshape(len(first), -1)

    scans = [unknown.start + 2 * np.sinh(np.linspace(-2.5, 2.5, 13)) for unknown in unknowns]
    scanned = on_grid(*scans)
    best = np.unravel_index(scanned.argmax(), scanned.shape)
    centre, covariance = find_peak(log_density, np.array([scan[i] for scan, i in zip(scans, best)]))
    width = np.minimum(np.sqrt(np.diag(covariance)), 1.0)
    moments = [_moments_that_matter(unknown.link, unknown.tail_index) for unknown in unknowns]

    def place(axis: int, t: Array) -> Array:
        return np.asarray(centre[axis] + width[axis] * stretched(t))

    def log_mass(first: Array, second: Array) -> Array:
        values = on_grid(place(0, first), place(1, second))
        return np.asarray(values + log_stretch(first)[:, None] + log_stretch(second))

    # Start wide enough for any second peak that the scan saw, then grow until every edge is negligible.
    seen = scanned > log_density(centre[None])[0] - _NEGLIGIBLE
    axes = []
    for axis, scan in enumerate(scans):
        known = unstretched((scan[seen.any(axis=1 - axis)] - centre[axis]) / width[axis])
        highest = min(known.max(initial=3), unstretched(unknowns[axis].reach / width[axis]))
        axes.append(np.arange(np.floor(known.min(initial=-3)), float(np.ceil(highest)) + 0.5, 0.5))
    logs = log_mass(*axes)

    def extend(axis: int, new: Array) -> None:
        nonlocal logs
        added = log_mass(new, axes[1]) if axis == 0 else log_mass(axes[0], new)
        order = np.argsort(np.r_[axes[axis], new])
        axes[axis], logs = np.r_[axes[axis], new][order], np.concatenate([logs, added], axis).take(order, axis)

    def open_ends(axis: int) -> list[float]:
        t, profile = axes[axis], logs.max(axis=1 - axis) - logs.max()
        offset = place(axis, t) - centre[axis]
        below = profile[0] > -_NEGLIGIBLE and offset[0] > -100
        above = profile[-1] + moments[axis] * offset[-1] > -_NEGLIGIBLE and offset[-1] < unknowns[axis].reach
        return [2 * t[0] - t[1]] * bool(below) + [2 * t[-1] - t[-2]] * bool(above)

    def coarse_error(axis: int) -> float:
        """How much the integral, or the other axis's marginal, changes with every second node left out."""
        masses = np.moveaxis(np.exp(logs - log_sum_exp(logs)), axis, 0)
        return float(np.abs(masses[::2].sum(axis=0) - masses[1::2].sum(axis=0)).sum())

    settled = False
    while not settled and logs.size < _MOST_NODES:
        while ends := [(axis, new) for axis in (0, 1) if (new := open_ends(axis))]:
            for axis, new in ends:
                extend(axis, np.array(new))
        # Halving the step about squares the error, so the finer grid is far better than this test.
        rough = [axis for axis in (0, 1) if axes[axis][1] - axes[axis][0] > 0.3 or coarse_error(axis) > 1e-4]
        for axis in rough:
            extend(axis, (axes[axis][1:] + axes[axis][:-1]) / 2)
        settled = not rough

    steps = [t[1] - t[0] for t in axes]
    marginals = [
        Tabulated(
            unknown.link,
            (centre[axis], width[axis], axes[axis][0], steps[axis]),
            log_sum_exp(logs, axis=1 - axis)[:, None],
            unknown.tail_index,
        )
        for axis, unknown in enumerate(unknowns)
    ]
    log_integral = float(log_sum_exp(logs) + np.log(np.prod(steps) * np.prod(width)))
    points = np.stack(np.meshgrid(place(0, axes[0]), place(1, axes[1]), indexing="ij"), axis=-1).reshape(-1, 2)
    matters = (logs - logs.max()).ravel() + np.maximum(points - centre, 0) @ moments > -_NEGLIGIBLE + 5
    weights = np.exp(logs - logs.max()).ravel()[matters]
    return Grid(points[matters], weights / weights.sum(), marginals, log_integral, settled)
