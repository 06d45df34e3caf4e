"""The integral of a density of one unknown, for each of many groups at once.

Functions take and give arrays whose last axis is the groups. The search for humps is that of `hump_search`, but
brackets take the place of Newton's method, so that all the groups move in step.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, log_sum_exp, nan_as_impossible, quietly
from bayescli.core.numerics.axis import Axis, AxisTable
from bayescli.core.numerics.hump_search import summits
from bayescli.core.numerics.links import Link
from bayescli.core.numerics.quadrature import LONGEST_STEP, MOST_CUT_OFF, WIDEST_UNIT, moments_that_matter

GroupFunction = Callable[[Array], Array]

_NEGLIGIBLE = 45.0
"""The fall in log density at which a tail or a hump is left out."""
_CORE_FALL, _WIDTHS_IN_CORE = 2.0, 4
"""A normal density is within 2 of its peak's log over four standard deviations."""
_FIRST_WIDTH = 0.35
"""The first scan's step near the start."""
_MOST_HUMPS = 4
_MOST_ZOOMS = 40
_FIRST_STEPS, _MOST_STEPS = 32, 8_192
_SMOOTH_STEPS = 512
"""A density that so many steps do not settle has a cliff or a corner, on which the axis is then made finer."""
_MOST_CLIFFS = 4
_ROUGHNESS_ORDER, _CLIFF_PROBES = 4, 17
"""A cliff is sought by differences of this order, among so many probes at a time."""
_TOLERANCE = 1e-6
_ROUNDING = 4 * np.finfo(float).eps


class GroupIntegrals(NamedTuple):
    table: AxisTable
    log_values: Array
    settled: Array


@quietly
def narrow(log_density: GroupFunction, low: Array, high: Array, fall: float, count: int = 17) -> tuple[Array, Array]:
    """Shrink each range, which holds one hump, to where the function is within `fall` of its peak."""
    shares = np.linspace(0, 1, count).reshape((-1,) + (1,) * low.ndim)
    for _ in range(_MOST_ZOOMS):
        values = nan_as_impossible(log_density(low + (high - low) * shares))
        first, last = (node / (count - 1) for node in _enclosing(values >= values.max(axis=0) - fall))
        low, high = low + (high - low) * first, low + (high - low) * last
        if (last - first > 0.5).all():
            break
    return low, high


def _enclosing(inside: Array) -> tuple[Array, Array]:
    """The nodes just before the first that is inside, and just after the last."""
    before, after = (np.maximum(nodes.argmax(axis=0) - 1, 0) for nodes in (inside, inside[::-1]))
    return before, len(inside) - 1 - after


@quietly
def integrals_by_group(
    log_density: GroupFunction, link: Link, start: Array, low: Array, high: Array, tail_index: Array | float
) -> GroupIntegrals:
    """`start`, `low` and `high` are on the link's scale. The search is finest near the start."""
    moments = moments_that_matter(link, tail_index)

    def scan(axis: Axis) -> tuple[Array, Array, Array]:
        first, last = axis.t_at(low), axis.t_at(high)
        t = np.linspace(first, last, int(np.max(last - first)) + 2)
        u = axis.u_at(t)
        return t, u, nan_as_impossible(log_density(u))

    _, u, values = scan(Axis(start[None], np.full((1, len(start)), _FIRST_WIDTH)))
    axis = _axis_through_humps(log_density, u, values, start, moments)
    t, u, values = scan(axis)
    if (summits(values, 1).sum(axis=0) > 1).any():
        # This scan is fine near the humps that were found, so it parts any that the first saw as one.
        axis = _axis_through_humps(log_density, u, values, start, moments)
        t, u, values = scan(axis)

    log_masses = values + np.log(axis.spacing(u))
    worth = log_masses + moments * np.maximum(u - axis.centres[0], 0)
    first, last = (
        np.take_along_axis(t, node[None], 0)[0] for node in _enclosing(worth >= log_masses.max(0) - _NEGLIGIBLE)
    )
    for _ in range(_MOST_CLIFFS):
        integrals = _refined(log_density, link, axis, first, last, _SMOOTH_STEPS)
        rough = ~integrals.settled & np.isfinite(integrals.log_values)
        if not rough.any():
            return integrals
        ends, (centre, width) = axis.u_at(np.stack([first, last])), _steepest_cliff(log_density, integrals)
        axis = Axis(np.vstack([axis.centres, centre]), np.vstack([axis.widths, np.where(rough, width, np.inf)]))
        first, last = axis.t_at(ends)
    return _refined(log_density, link, axis, first, last, _MOST_STEPS)


def _steepest_cliff(log_density: GroupFunction, integrals: GroupIntegrals) -> tuple[Array, Array]:
    """Where each group's density is least like a polynomial, and a width over which that no longer matters."""
    axis, first, step, log_masses = integrals.table

    def roughest(nodes: Array, masses: Array) -> tuple[Array, Array, Array]:
        roughness = np.abs(np.diff(masses, _ROUGHNESS_ORDER, axis=0))
        node = roughness.argmax(axis=0)[None]
        low, high = (np.take_along_axis(nodes, node + offset, 0)[0] for offset in (0, _ROUGHNESS_ORDER))
        return low, high, roughness.max(axis=0)

    nodes = axis.u_at(first + step * np.arange(len(log_masses))[:, None])
    low, high, _ = roughest(nodes, np.exp(log_masses - integrals.log_values))
    for _ in range(_MOST_ZOOMS):
        nodes = np.linspace(low, high, _CLIFF_PROBES)
        masses = np.exp(nan_as_impossible(log_density(nodes)) - integrals.log_values) * (nodes[1] - nodes[0])
        start, end, roughness = roughest(nodes, masses)
        if not (matters := roughness > _TOLERANCE).any():
            break
        low, high = np.where(matters, start, low), np.where(matters, end, high)
    return (low + high) / 2, (high - low) / _WIDTHS_IN_CORE


def _axis_through_humps(log_density: GroupFunction, u: Array, values: Array, start: Array, moments: Array) -> Axis:
    """From a scan of shape (nodes, groups). A group with fewer humps than another repeats its highest."""
    tops = summits(values, 1)
    count = min(int(tops.sum(axis=0).max()), _MOST_HUMPS)
    nodes = np.argsort(np.where(tops, -values, np.inf), axis=0)[:count]
    nodes = np.where(np.take_along_axis(tops, nodes, 0), nodes, nodes[0])
    low, high = (np.take_along_axis(u, _foot(values, nodes, side), 0) for side in (-1, 1))
    low, high = narrow(log_density, low, high, _CORE_FALL)

    # A hump may be a long plateau that ends in a cliff. Its detail is then at the end nearer the start.
    widths = np.minimum((high - low) / _WIDTHS_IN_CORE, WIDEST_UNIT)
    margin = widths * _WIDTHS_IN_CORE / 2
    centres = np.clip(start, low + margin, high - margin)

    log_masses = nan_as_impossible(log_density(centres) + np.log(high - low))
    order = np.argsort(-log_masses, axis=0)
    centres, widths, log_masses = (np.take_along_axis(each, order, 0) for each in (centres, widths, log_masses))
    negligible = log_masses + moments * np.maximum(centres - centres[0], 0) < log_masses[0] - _NEGLIGIBLE
    return Axis.around(centres, np.where(negligible, np.inf, widths))


def _foot(values: Array, summit: Array, side: int) -> Array:
    """From each summit's node, walk to one side until the core is left, or until the next hump begins."""

    def height(nodes: Array) -> Array:
        return np.take_along_axis(values, nodes, 0)

    node, floor = summit, height(summit) - _CORE_FALL
    while True:
        following = np.clip(node + side, 0, len(values) - 1)
        going = (following != node) & (height(node) >= floor) & (height(following) <= height(summit))
        if not going.any():
            return node
        node = np.where(going, following, node)


def _refined(
    log_density: GroupFunction, link: Link, axis: Axis, first: Array, last: Array, most_steps: int
) -> GroupIntegrals:
    """Halve the step until that no longer changes the integrals."""
    bounded = np.isfinite(link.support[1])

    def integrands(t: Array) -> Array:
        """A bounded unknown's moments may come from a sliver of its mass, so they are watched as well."""
        u = axis.u_at(t)
        log_mass = nan_as_impossible(log_density(u) + np.log(axis.spacing(u)))
        return np.stack([log_mass, log_mass + link.log_slope(u)] if bounded else [log_mass], axis=1)

    step = (last - first) / _FIRST_STEPS
    logs = integrands(first + step * np.arange(_FIRST_STEPS + 1)[:, None])
    while True:
        step, coarse = step / 2, log_sum_exp(logs, axis=0)
        logs = np.repeat(logs, 2, axis=0)[:-1]
        logs[1::2] = integrands(first + step * np.arange(1, len(logs), 2)[:, None])
        fine = log_sum_exp(logs, axis=0)
        steady = np.abs(fine - coarse - np.log(2)) < _TOLERANCE + _ROUNDING * np.abs(fine)
        settled = steady.all(axis=0) & (step < LONGEST_STEP)
        if len(logs) > most_steps or (settled | ~np.isfinite(fine[0])).all():
            settled &= logs[0, 0] - fine[0] < np.log(MOST_CUT_OFF * step)
            return GroupIntegrals(AxisTable(axis, first, step, logs[:, 0]), fine[0] + np.log(step), settled)
