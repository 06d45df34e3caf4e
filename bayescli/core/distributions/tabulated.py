"""A density known at the nodes of an axis, and interpolated between them.

The variable is link(u), and u is the axis's value at t = first + position * step. Nodes are at whole positions, and
the log density between them is the polynomial through the eight nearest.
"""

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.outline import Outline, highest_peak, two_humps, two_piece_region
from bayescli.core.numerics.arrays import Array, gauss_panels, log_sum_exp, quietly
from bayescli.core.numerics.axis import Axis, AxisTable
from bayescli.core.numerics.links import Link

_STENCIL = 8
_UNIT_NODES, _UNIT_WEIGHTS = gauss_panels(np.array([0.0, 1.0]), 5)
_TO_POLYNOMIAL = np.linalg.inv(np.vander(np.arange(_STENCIL) - (_STENCIL - 1) / 2))
"""Takes the values at eight neighbouring nodes to the coefficients of the polynomial through them."""
_LEAST_LOG = -700.0
"""Just above where exp() underflows."""
_MOST_OVERSHOOT = 1.0
"""A cliff far down a tail makes the polynomial ring, so it may rise only so far above its cell's ends."""
_EDGE_MASS = 1e-7
"""The density at the quantile this far from an end of the support stands for the density at that end."""
_SAME_HEIGHT = 1e-7


class Tabulated(Marginal):
    resolution = 1e-7
    per_group = ("_first", "_step", "_tail_index", "_group")

    @quietly
    def __init__(self, link: Link, table: AxisTable, tail_index: ArrayLike = np.inf) -> None:
        self.link, self._first, self._step = link, table.first, table.step
        count, groups = table.log_masses.shape
        self._tail_index, self._last = np.broadcast_to(tail_index, groups), count - 1
        # The tables stay whole when groups are taken; `_group` points into them.
        self._group, self._axes = np.arange(groups), table.axis
        self._logs = np.maximum(table.log_masses - log_sum_exp(table.log_masses, axis=0), _LEAST_LOG)
        masses = self._mass(np.arange(self._last)[:, None] + np.zeros(groups), np.ones(1))
        total = masses.sum(axis=0)
        self._logs -= np.log(total)
        edge = np.zeros((1, groups))
        self._below = np.vstack([edge, np.cumsum(masses / total, axis=0)])
        self._above = np.vstack([np.cumsum(masses[::-1] / total, axis=0)[::-1], edge])

    def cost(self) -> int:
        return int(self._last)

    def support(self) -> tuple[float, float]:
        return self.link.support

    def spacing(self, u: Array) -> Array:
        """The distance between nodes near u, on the link's scale."""
        return np.asarray(self._step * self._axis().spacing(u))

    def _axis(self) -> Axis:
        return self._axes.take(self._group)

    def _position(self, x: Array) -> Array:
        return np.asarray((self._axis().t_at(self.link.inverse(x)) - self._first) / self._step)

    def _linked(self, position: Array) -> Array:
        return self._axis().u_at(self._first + position * self._step)

    def _value(self, position: Array) -> Array:
        return self.link.forward(self._linked(position))

    def _cell(self, position: Array) -> tuple[Array, Array]:
        position = np.clip(np.nan_to_num(position), 0, self._last)
        cell = np.minimum(np.floor(position), self._last - 1)
        return cell, position - cell

    def _interpolate(self, cell: Array, offsets: Array) -> Array:
        """The log density of the position, at offsets (with one more leading axis) into the cells."""
        start = np.clip(cell.astype(int) - (_STENCIL // 2 - 1), 0, self._last + 1 - _STENCIL)
        known = np.stack([self._logs[start + k, self._group] for k in range(_STENCIL)])
        higher_end = np.maximum(*(self._logs[cell.astype(int) + k, self._group] for k in (0, 1)))
        from_middle, value = cell - start - (_STENCIL - 1) / 2 + offsets, np.zeros(1)
        for coefficient in np.tensordot(_TO_POLYNOMIAL, known, axes=1):
            value = value * from_middle + coefficient
        return np.asarray(np.minimum(value, higher_end + _MOST_OVERSHOOT))

    def _mass(self, cell: Array, end: Array, start: Array | float = 0.0) -> Array:
        nodes = _UNIT_NODES.reshape((-1,) + (1,) * cell.ndim)
        heights = np.exp(self._interpolate(cell, start + (end - start) * nodes))
        return np.asarray(np.tensordot(_UNIT_WEIGHTS, heights, axes=1) * (end - start))

    def _tail_at(self, position: Array, upper: bool) -> Array:
        cell, offset = self._cell(position)
        if upper:
            return np.asarray(self._above[cell.astype(int) + 1, self._group] + self._mass(cell, np.ones(1), offset))
        return np.asarray(self._below[cell.astype(int), self._group] + self._mass(cell, offset))

    def _log_density_at(self, position: Array) -> Array:
        cell, offset = self._cell(position)
        u = self._linked(cell + offset)
        return np.asarray(self._interpolate(cell, offset[None])[0] - self.link.log_slope(u) - np.log(self.spacing(u)))

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._tail_at(self._position(x), upper)

    def _log_density(self, x: Array) -> Array:
        position, (low, high) = self._position(x), self.link.support
        # Between the last node and a finite end of the support, the density stays as it was.
        beyond = ((position < 0) & np.isinf(low)) | ((position > self._last) & np.isinf(high))
        return np.where(beyond, -np.inf, self._log_density_at(position))

    def _rough_position(self, p: Array, upper: bool) -> Array:
        table = -self._above[:, self._group] if upper else self._below[:, self._group]
        target = -p if upper else p
        cell = np.clip((table <= target).sum(axis=0) - 1, 0, self._last - 1)
        before, after = (table[cell + k, np.arange(len(self))] for k in (0, 1))
        return np.asarray(cell + np.nan_to_num((target - before) / (after - before)))

    def _guess(self, p: Array, upper: bool) -> Array:
        return self._value(self._rough_position(p, upper))

    def node_count(self) -> int:
        return int(self._last) + 1

    def linked_at(self, positions: Array) -> Array:
        """For one group; as is the mass between two positions, which must not have a node between them."""
        return self._linked(positions[:, None])[:, 0]

    def mass_between(self, starts: Array, ends: Array) -> Array:
        cells = self._cell((starts + ends)[:, None] / 2)[0]
        return self._mass(cells, ends[:, None] - cells, starts[:, None] - cells)[:, 0]

    def nodes(self) -> tuple[Array, Array]:
        """Values and weights, of shape (nodes, groups), that integrate smooth functions of X."""
        weights = np.exp(self._logs[:, self._group])
        return self._value(np.arange(self._last + 1.0)[:, None]), weights / weights.sum(axis=0)

    def mean(self) -> Array:
        values, weights = self.nodes()
        return np.where(self._tail_index > 1, (values * weights).sum(axis=0), np.nan)

    @quietly
    def sd(self) -> Array:
        values, weights = self.nodes()
        return np.where(self._tail_index > 2, np.sqrt(((values - self.mean()) ** 2 * weights).sum(axis=0)), np.nan)

    def _outline_of_positions(self) -> Outline:
        """Positions tell apart what the variable rounds to an end of its support."""
        low, high = (self._rough_position(np.full(len(self), _EDGE_MASS), upper) for upper in (False, True))
        marks = np.linspace(low, high, self._last // 2)
        return Outline(lambda z, groups: self.take(groups)._log_density_at(z), marks, np.ones(marks.shape), low, high)

    @quietly
    def mode(self) -> Array:
        """An end of the support wins if the density there is as high as anywhere."""
        outline = self._outline_of_positions()
        peak = highest_peak(outline)
        mode, height = self._value(peak), self._log_density_at(peak)
        low, high = self.link.support
        at_low = np.isfinite(low) & (self._log_density_at(outline.low) >= height - _SAME_HEIGHT)
        at_high = np.isfinite(high) & (self._log_density_at(outline.high) >= height - _SAME_HEIGHT)
        return np.select([at_low & at_high, at_low, at_high], [np.nan, low, high], mode)

    def _split_regions(self, level: float) -> tuple[Array, Array]:
        outline = self._outline_of_positions()
        humps = two_humps(outline)
        if not (split := humps.dip > 0).any():
            return split, np.empty((4, 0))
        extent = np.outer([0, self._last], np.ones(split.sum()))
        ends = two_piece_region(outline, humps, lambda z, g: self.take(g)._tail_at(z, False), extent, level)
        values = np.where(np.isnan(ends), np.nan, self.take(split)._value(np.nan_to_num(ends)))
        for end, reached in zip(self.link.support, (ends == 0, ends == self._last)):
            values[reached & np.isfinite(end)] = end
        return split, values
