"""The integral of a density of one or two unknowns, on a grid that finds its own humps, range and fineness.

The rule is the trapezoid's, along one `Axis` for each unknown.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, log_sum_exp, nan_as_impossible, quietly
from bayescli.core.numerics.axis import Axis, AxisTable
from bayescli.core.numerics.hump_search import DEEPEST, find_humps, product_points, widths_of
from bayescli.core.numerics.links import Link
from bayescli.core.numerics.optimize import PointFunction

WIDEST_UNIT = 1.0
"""However broad a hump is, its axis keeps to this width, on which a link's own curvature shows."""
LONGEST_STEP = 0.3
"""In t. Interpolation between the nodes needs this, even where the integral does not."""
_NEGLIGIBLE = 30.0
"""The fall in log density at which a tail or a hump is left out."""
_WEIGHTLESS = 25.0
"""The fall at which a node is left out of averages over the grid."""
_FIRST_STEP, _FIRST_RADIUS = 0.5, 3.0
_SLACK = 0.1
"""Keeps a last tick that rounding would drop."""
_COARSE_TOLERANCE = 1e-4
"""For the grid with every second node left out. Halving the step about squares the error."""
_JUMP_ORDER = 6
_FEWEST_AMONG_STEPS = 20_000
"""Nodes for one unknown. Two steps between neighbouring nodes would not be seen."""
MOST_CUT_OFF = 1e-5
"""The share of the mass that may lie on the lowest nodes, where the density cannot be followed further."""
MOST_NODES = 250_000
"""A larger grid is not refined again."""


class Unknown(NamedTuple):
    """A quantity to integrate over, on the scale of its link."""

    link: Link
    start: float
    tail_index: float = np.inf
    reach: float = 18.0
    """How far above its peak the density can still be computed; and below it."""
    reach_below: float = DEEPEST


class Integral(NamedTuple):
    points: Array
    weights: Array
    tables: list[AxisTable]
    """Each unknown's marginal density."""
    log_value: float
    settled: bool
    lattice: Lattice
    is_odd: Array
    """For each point and unknown: whether it would be left out of a grid that is half as fine."""


def moments_that_matter(link: Link, tail_index: Array | float) -> Array:
    """On a log scale, the range must also hold the integrands of the mean and variance, where they exist."""
    return np.asarray(np.clip(np.ceil(tail_index) - 1, 0, 2) * (np.isinf(link.support[1]) or link.is_exponential_below))


@quietly
def integral_over_humps(log_density: PointFunction, unknowns: Sequence[Unknown]) -> Integral:
    reach = np.array([unknown.reach for unknown in unknowns])
    moments = np.array([moments_that_matter(unknown.link, unknown.tail_index) for unknown in unknowns])
    peaks = find_humps(log_density, np.array([unknown.start for unknown in unknowns]), reach)
    log_masses = peaks.values + np.linalg.slogdet(peaks.frames)[1]
    worth = log_masses - log_masses[0] + np.maximum(peaks.points - peaks.points[0], 0) @ moments
    counts = np.r_[True, worth[1:] > -_NEGLIGIBLE]
    return integral_around(log_density, unknowns, peaks.points[counts], widths_of(peaks)[counts])


@quietly
def integral_around(
    log_density: PointFunction,
    unknowns: Sequence[Unknown],
    centres: Array,
    widths: Array,
    depth: float = _NEGLIGIBLE,
    has_steps: bool = False,
) -> Integral:
    """From humps that are known, the heaviest first, down to where the log density has fallen by `depth`."""
    lattice = Lattice(log_density, unknowns, centres, np.minimum(widths, WIDEST_UNIT), depth)
    if not np.isfinite(lattice.logs.max()):
        return lattice.integral(settled=False)
    while True:
        lattice.widen()
        rough = lattice.rough_unknowns() or (lattice.jumping_unknowns() if has_steps else [])
        if not rough or lattice.logs.size > MOST_NODES:
            return lattice.integral(settled=not rough and not lattice.is_cut_off())
        for unknown in rough:
            lattice.halve_step(unknown)


class Lattice:
    """The log mass at every combination of evenly spaced values of t, one list of them for each unknown."""

    def __init__(
        self, log_density: PointFunction, unknowns: Sequence[Unknown], centres: Array, widths: Array, depth: float
    ) -> None:
        self.log_density, self._unknowns, self.centres, self._depth = log_density, unknowns, centres, depth
        self.moments = np.array([moments_that_matter(unknown.link, unknown.tail_index) for unknown in unknowns])
        self.axes = [Axis.around(centre[:, None], width[:, None]) for centre, width in zip(centres.T, widths.T)]
        self.ticks = []
        for axis, centre in zip(self.axes, centres.T):
            humps = axis.t_at(centre)
            self.ticks.append(np.arange(humps.min() - _FIRST_RADIUS, humps.max() + _FIRST_RADIUS + _SLACK, _FIRST_STEP))
        self.logs = self._log_masses(self.ticks)

    def _log_masses(self, ticks: list[Array]) -> Array:
        places = [axis.u_at(t) for axis, t in zip(self.axes, ticks)]
        stretch = product_points([np.log(axis.spacing(u)) for axis, u in zip(self.axes, places)]).sum(axis=1)
        logs = nan_as_impossible(self.log_density(product_points(places))) + stretch
        return np.asarray(logs.reshape([len(t) for t in ticks]))

    def _add(self, unknown: int, new: Array) -> None:
        added = self._log_masses([*self.ticks[:unknown], new, *self.ticks[unknown + 1 :]])
        ticks = np.r_[self.ticks[unknown], new]
        order = np.argsort(ticks)
        self.ticks[unknown] = ticks[order]
        self.logs = np.concatenate([self.logs, added], unknown).take(order, unknown)

    def _slices(self, unknown: int) -> Array:
        """A row of log masses for each of the unknown's ticks."""
        return np.moveaxis(self.logs, unknown, 0).reshape(len(self.ticks[unknown]), -1)

    def _step(self, unknown: int) -> float:
        return float(np.ptp(self.ticks[unknown]) / (len(self.ticks[unknown]) - 1))

    def widen(self) -> None:
        """Add ticks until every edge is negligible, or as far out as the density can be computed."""
        while ends := {unknown: new for unknown in range(len(self.axes)) if (new := self._open_ends(unknown))}:
            for unknown, new in ends.items():
                self._add(unknown, np.array(new))

    def _open_ends(self, unknown: int) -> list[float]:
        ticks, centres, own = self.ticks[unknown], self.centres[:, unknown], self._unknowns[unknown]
        lowest, highest = self.axes[unknown].u_at(ticks[[0, -1]])
        first, last = self._slices(unknown)[[0, -1]].max(axis=1) - self.logs.max()
        new = []
        if own.link.is_exponential_below:
            first += self.moments[unknown] * (centres[0] - lowest)
        if first > -self._depth and lowest > centres.min() - own.reach_below:
            new.append(ticks[0] - self._step(unknown))
        if np.isinf(own.link.support[1]):
            last += self.moments[unknown] * (highest - centres[0])
        if last > -self._depth and highest < centres.max() + own.reach:
            new.append(ticks[-1] + self._step(unknown))
        return new

    def rough_unknowns(self) -> list[int]:
        return [
            unknown
            for unknown in range(len(self.axes))
            if self._step(unknown) > LONGEST_STEP or self._coarse_error(unknown) > _COARSE_TOLERANCE
        ]

    def jumping_unknowns(self) -> list[int]:
        """The errors at two steps may cancel in the coarser grid's integral, but not in the sizes of differences."""
        if len(self.axes) == 1 and self.logs.size < _FEWEST_AMONG_STEPS:
            return [0]
        total = log_sum_exp(self.logs)
        jumps = [
            np.diff(np.exp(self._slices(unknown) - total), _JUMP_ORDER, axis=0) for unknown in range(len(self.axes))
        ]
        return [unknown for unknown, own in enumerate(jumps) if np.abs(own).sum() / 2**_JUMP_ORDER > _COARSE_TOLERANCE]

    def halve_step(self, unknown: int) -> None:
        self._add(unknown, (self.ticks[unknown][1:] + self.ticks[unknown][:-1]) / 2)

    def _coarse_error(self, unknown: int) -> float:
        """How much the integral, or the other unknown's marginal, changes with every second tick left out."""
        masses = np.exp(self._slices(unknown) - log_sum_exp(self.logs))
        return float(np.abs(masses[::2].sum(axis=0) - masses[1::2].sum(axis=0)).sum())

    def is_cut_off(self) -> bool:
        lowest = max(float(log_sum_exp(self._slices(unknown)[0])) for unknown in range(len(self.axes)))
        return bool(lowest - log_sum_exp(self.logs) > np.log(MOST_CUT_OFF))

    def integral(self, settled: bool) -> Integral:
        steps = np.array([self._step(unknown) for unknown in range(len(self.axes))])
        tables = [
            AxisTable(axis, ticks[:1], steps[[unknown]], log_sum_exp(self._slices(unknown), axis=1)[:, None])
            for unknown, (axis, ticks) in enumerate(zip(self.axes, self.ticks))
        ]
        points = product_points([axis.u_at(ticks) for axis, ticks in zip(self.axes, self.ticks)])
        relative = (self.logs - self.logs.max()).ravel()
        matters = relative + np.maximum(points - self.centres[0], 0) @ self.moments > -_WEIGHTLESS
        weights = np.exp(relative[matters])
        log_value = float(log_sum_exp(self.logs) + np.log(steps).sum())
        is_odd = product_points([np.arange(len(ticks)) % 2 for ticks in self.ticks])[matters]
        return Integral(points[matters], weights / weights.sum(), tables, log_value, settled, self, is_odd)

    def draw(self, random: np.random.Generator, count: int) -> Array:
        """From the density that is level in t around each node."""
        masses = np.exp(self.logs - self.logs.max()).ravel()
        nodes = np.unravel_index(random.choice(len(masses), count, p=masses / masses.sum()), self.logs.shape)
        places = [
            ticks[node] + self._step(i) * (random.random(count) - 0.5)
            for i, (ticks, node) in enumerate(zip(self.ticks, nodes))
        ]
        return np.stack([axis.u_at(t) for axis, t in zip(self.axes, places)], axis=1)

    def level_log_density(self, points: Array) -> Array:
        """Of those draws."""
        nodes, log_volumes = [], np.zeros(len(points))
        for unknown, (axis, ticks, u) in enumerate(zip(self.axes, self.ticks, points.T)):
            step = self._step(unknown)
            nodes.append(np.clip(np.round((axis.t_at(u) - ticks[0]) / step), 0, len(ticks) - 1).astype(int))
            log_volumes += np.log(step * axis.spacing(u))
        return np.asarray(self.logs[tuple(nodes)] - log_sum_exp(self.logs) - log_volumes)
