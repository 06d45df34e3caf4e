"""A density known at the nodes of an axis, and interpolated between them."""

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, gauss_panels, log_sum_exp, quietly
from bayescli.core.numerics.links import Link

_STENCIL = 8
_STRETCH = 3.0
_UNIT_NODES, _UNIT_WEIGHTS = gauss_panels(np.array([0.0, 1.0]), 5)
# Takes the values at eight neighbouring nodes to the coefficients of the polynomial through them.
_TO_POLYNOMIAL = np.linalg.inv(np.vander(np.arange(_STENCIL) - (_STENCIL - 1) / 2))


def stretched(t: Array) -> Array:
    """Even steps in t are fine near the centre and grow in the tails."""
    return np.asarray(_STRETCH * np.sinh(t / _STRETCH))


def unstretched(z: Array) -> Array:
    return np.asarray(_STRETCH * np.arcsinh(z / _STRETCH))


def log_stretch(t: Array) -> Array:
    return np.asarray(np.log(np.cosh(t / _STRETCH)))


class Tabulated(Marginal):
    """X = link(centre + width * stretched(t)), with the log density of t given at t = first + i * step."""

    per_group = ("centre", "width", "first", "step", "_tail_index", "_group")

    @quietly
    def __init__(
        self,
        link: Link,
        axis: tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike],
        log_masses: Array,
        tail_index: ArrayLike = np.inf,
    ) -> None:
        self.link = link
        count, groups = log_masses.shape
        self.centre, self.width, self.first, self.step = (np.broadcast_to(a, groups) for a in axis)
        self._tail_index, self._group = np.broadcast_to(tail_index, groups), np.arange(groups)
        # The tables stay whole when groups are taken; `_group` points into them.
        self._logs = np.maximum(log_masses - log_sum_exp(log_masses, axis=0), -700)
        self._last = count - 1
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

    def _interpolate(self, cell: Array, offsets: Array) -> Array:
        """The log density per cell, at offsets (with one more leading axis) into the cells."""
        start = np.clip(cell.astype(int) - (_STENCIL // 2 - 1), 0, self._last + 1 - _STENCIL)
        known = np.stack([self._logs[start + k, self._group] for k in range(_STENCIL)])
        # A cliff far down a tail must not make the polynomial ring.
        own = np.maximum(*(self._logs[cell.astype(int) + k, self._group] for k in (0, 1)))
        position, value = cell - start - (_STENCIL - 1) / 2 + offsets, np.zeros(1)
        for coefficient in np.tensordot(_TO_POLYNOMIAL, known, axes=1):
            value = value * position + coefficient
        return np.asarray(np.minimum(value, own + 1))

    def _mass(self, cell: Array, end: Array, start: Array | float = 0.0) -> Array:
        nodes = _UNIT_NODES.reshape((-1,) + (1,) * cell.ndim)
        heights = np.exp(self._interpolate(cell, start + (end - start) * nodes))
        return np.asarray(np.tensordot(_UNIT_WEIGHTS, heights, axes=1) * (end - start))

    def _position(self, x: Array) -> Array:
        return np.asarray((unstretched((self.link.inverse(x) - self.centre) / self.width) - self.first) / self.step)

    def _value(self, position: Array) -> Array:
        return self.link.forward(self.centre + self.width * stretched(self.first + position * self.step))

    def _cell(self, position: Array) -> tuple[Array, Array]:
        position = np.clip(np.nan_to_num(position), 0, self._last)
        cell = np.minimum(np.floor(position), self._last - 1)
        return cell, position - cell

    def _tail(self, x: Array, upper: bool) -> Array:
        cell, offset = self._cell(self._position(x))
        if upper:
            return np.asarray(self._above[cell.astype(int) + 1, self._group] + self._mass(cell, np.ones(1), offset))
        return np.asarray(self._below[cell.astype(int), self._group] + self._mass(cell, offset))

    def _log_density(self, x: Array) -> Array:
        position = self._position(x)
        cell, offset = self._cell(position)
        t = self.first + (cell + offset) * self.step
        u = self.centre + self.width * stretched(t)
        log_slope = self.link.log_slope(u) + np.log(self.width * self.step) + log_stretch(t)
        # Between the last node and a finite end of the support, the density stays as it was.
        beyond = ((position < 0) & np.isinf(self.link.support[0])) | (
            (position > self._last) & np.isinf(self.link.support[1])
        )
        return np.where(beyond, -np.inf, self._interpolate(cell, offset[None])[0] - log_slope)

    def _guess(self, p: Array, upper: bool) -> Array:
        table = -self._above[:, self._group] if upper else self._below[:, self._group]
        target = -p if upper else p
        cell = np.clip((table <= target).sum(axis=0) - 1, 0, self._last - 1)
        before, after = (table[cell + k, np.arange(len(self))] for k in (0, 1))
        return self._value(cell + np.nan_to_num((target - before) / (after - before)))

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

    @quietly
    def mode(self) -> Array:
        """An end of the support wins if the density there is as high as anywhere."""
        mode, probes = super().mode(), self.quantile(np.array([[1e-7], [1 - 1e-7]]))
        for end, height in zip(self.link.support, self.log_density(probes)):
            mode = np.where(np.isfinite(end) & (height >= self.log_density(mode) - 1e-7), end, mode)
        return mode
