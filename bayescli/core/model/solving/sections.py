"""A model's density in only some of its coordinates."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.model.compiled.density import ModelDensity
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.optimize import Peaks, maximize

WIDEST = 1e9
"""In units of the prior's spread: no frame is wider."""


def climb(density: LogDensity, starts: Array, units: Array, power: float = 1.0) -> Peaks:
    """To the peaks of the density, raised to a power."""
    return maximize(
        lambda points, _: power * density.value(points),
        starts,
        units,
        gradient=lambda points, _: power * density.gradient(points),
        widest=WIDEST,
    )


class Section(LogDensity):
    """The others are held at a point."""

    has_gradient = True

    def __init__(self, whole: LogDensity, free: Array, point: Array) -> None:
        self._whole, self._free, self._point, self.size = whole, free, point, len(free)

    def filled(self, points: Array) -> Array:
        if self.size == self._whole.size:
            return points
        filled = np.repeat(self._point[None], len(points), axis=0)
        filled[:, self._free] = points
        return filled

    def value(self, points: Array) -> Array:
        return self._whole.value(self.filled(points))

    def gradient(self, points: Array) -> Array:
        return self._whole.gradient(self.filled(points))[:, self._free]


class Leading(LogDensity):
    """The first coordinates, with the rest roughly integrated out.

    It is the mean of the log density one sd each side of their centres: a lower bound, as in variational inference,
    so that a search cannot gain by going where the sites no longer fit. Without sites they stay at their centres.
    """

    has_gradient = True

    def __init__(self, whole: ModelDensity, size: int) -> None:
        self.size = size
        signs = np.r_[np.zeros(size), np.random.default_rng(0).choice([-1, 1], whole.size - size)]
        has_sites = signs.any() and any(np.any(site.precision) for site in whole.layout.sites.values())
        self._sides = np.array([signs, -signs]) if has_sites else np.zeros((1, whole.size))
        self._whole = whole

    def filled(self, points: Array) -> Array:
        return np.hstack([points, np.zeros((len(points), self._whole.size - self.size))])

    def _on_each_side(self, points: Array) -> Array:
        return np.asarray(self.filled(points) + self._sides[:, None]).reshape(-1, self._whole.size)

    def value(self, points: Array) -> Array:
        if self.size == self._whole.size:
            return self._whole.value(points)
        return np.asarray(
            self._whole.value(self._on_each_side(points)).reshape(len(self._sides), len(points)).mean(axis=0)
        )

    def gradient(self, points: Array) -> Array:
        if self.size == self._whole.size:
            return self._whole.gradient(points)
        gradients = self._whole.gradient(self._on_each_side(points))[:, : self.size]
        return np.asarray(gradients.reshape(len(self._sides), *points.shape).mean(axis=0))
