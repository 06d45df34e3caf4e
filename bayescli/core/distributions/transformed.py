"""Distributions seen through a monotone function."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.outline import two_humps
from bayescli.core.distributions.symmetric import Normal
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.links import IDENTITY, link_onto


class Scaled(Marginal):
    """X times a positive factor."""

    per_group = ("unit",)

    def __init__(self, unit: Marginal, factor: float) -> None:
        self.unit, self.factor = unit, factor

    def cost(self) -> int:
        return self.unit.cost()

    def support(self) -> tuple[Array | float, Array | float]:
        low, high = self.unit.support()
        return low * self.factor, high * self.factor

    def mean(self) -> Array:
        return self.unit.mean() * self.factor

    def sd(self) -> Array:
        return self.unit.sd() * self.factor

    def mode(self) -> Array:
        return self.unit.mode() * self.factor

    def _tail(self, x: Array, upper: bool) -> Array:
        return self.unit.tail(x / self.factor, upper)

    def _log_density(self, x: Array) -> Array:
        return np.asarray(self.unit.log_density(x / self.factor) - np.log(self.factor))

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        return self.unit.invert(p, upper) * self.factor

    def highest_density(self, level: float) -> dict[str, Array]:
        return {name: end * self.factor for name, end in self.unit.highest_density(level).items()}


class Exponentiated(Marginal):
    """exp(X), such as an odds ratio. The caller derives the moments, since most need not exist."""

    per_group = ("logarithm", "_mean", "_sd")

    def __init__(self, logarithm: Marginal, mean: ArrayLike = np.nan, sd: ArrayLike = np.nan) -> None:
        self.logarithm = logarithm
        self._mean, self._sd = (np.broadcast_to(moment, len(logarithm)) for moment in (mean, sd))

    def cost(self) -> int:
        return self.logarithm.cost()

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self) -> Array:
        return self._mean

    def sd(self) -> Array:
        return self._sd

    def _tail(self, x: Array, upper: bool) -> Array:
        return self.logarithm.tail(np.log(x), upper)

    def _log_density(self, x: Array) -> Array:
        return np.where(x > 0, self.logarithm.log_density(np.log(x)) - np.log(x), -np.inf)

    def _invert(self, p: Array, upper: bool, near: Array | None) -> Array:
        return np.asarray(np.exp(self.logarithm.invert(p, upper)))

    def landmarks(self) -> tuple[Array, Array]:
        marks, widths = self.logarithm.landmarks()
        return np.exp(marks), np.exp(marks) * np.minimum(widths, 1)

    def _split_regions(self, level: float) -> tuple[Array, Array]:
        if two_humps(self.logarithm.outline()).dip.any():
            return self._regions_of_two_humps(level)
        return super()._split_regions(level)


class LogNormal(Exponentiated):
    logarithm: Normal

    @quietly
    def __init__(self, meanlog: ArrayLike, sdlog: ArrayLike) -> None:
        normal = Normal(meanlog, sdlog)
        mean = np.exp(normal.location + normal.scale**2 / 2)
        super().__init__(normal, mean, mean * np.sqrt(np.expm1(normal.scale**2)))

    def mode(self) -> Array:
        return np.asarray(np.exp(self.logarithm.location - self.logarithm.scale**2))

    def sample(self, random: np.random.Generator, count: int) -> Array:
        return np.asarray(np.exp(self.logarithm.sample(random, count)))


class Unbounded(Marginal):
    """X on its logit or log scale, where quadrature meets no singularity and no rounding at the ends."""

    per_group = ("bounded",)
    _DEEPEST = -600.0  # below this exp() underflows, and a beta's or gamma's tail is a pure power
    _ROUNDED = 10.0  # above this logit, one minus the share has lost five digits
    _REPRESENTABLE = -700.0, 36.0  # the logits of shares that round neither to 0 nor to 1

    def __init__(self, bounded: Marginal) -> None:
        self.bounded = bounded
        low, high = bounded.support()
        self.link = link_onto(float(np.min(low)), float(np.max(high)))

    def mean(self) -> Array:
        return np.full(len(self), np.nan)

    sd = mean

    def _sides(self, u: Array, answer: Callable[[Marginal, Array, bool], Array]) -> Array:
        """Ask the mirror image about the upper half of a share."""
        if (mirror := self.bounded.mirrored()) is None:
            return answer(self.bounded, u, False)
        u, groups = np.broadcast_arrays(u, np.arange(len(self)))
        high, values = u > 0, np.empty(u.shape)
        values[~high] = answer(self.bounded.take(groups[~high]), u[~high], False)
        values[high] = answer(mirror.take(groups[high]), -u[high], True)
        return values

    def _power(self, marginal: Marginal) -> tuple[Array, Array]:
        """The lower tail at the deepest point, and the rate at which its log falls below there."""
        x = np.exp(self._DEEPEST)
        tail = marginal.cdf(x)
        return tail, np.nan_to_num(np.exp(marginal.log_density(x) + self._DEEPEST) / tail, nan=1.0, posinf=1.0)

    def is_deep(self, u: Array) -> Array:
        return (u < self._DEEPEST) & (self.link is not IDENTITY)

    def _tail(self, x: Array, upper: bool) -> Array:
        def answer(marginal: Marginal, u: Array, mirrored: bool) -> Array:
            tail = marginal.tail(self.link.forward(u), upper != mirrored)
            if (deep := self.is_deep(u)).any():
                lowest, power = self._power(marginal)
                below = lowest * np.exp(power * (u - self._DEEPEST))
                tail = np.where(deep, 1 - below if upper != mirrored else below, tail)
            return tail

        return self._sides(x, answer)

    def _log_density(self, x: Array) -> Array:
        def answer(marginal: Marginal, u: Array, mirrored: bool) -> Array:
            log_density: Array = marginal.log_density(self.link.forward(u)) + self.link.log_slope(u)
            if (deep := self.is_deep(u)).any():
                lowest, power = self._power(marginal)
                log_density = np.where(deep, np.log(lowest * power) + power * (u - self._DEEPEST), log_density)
            return log_density

        return self._sides(x, answer)

    def _invert(self, p: Array, upper: bool, near: Array | None) -> Array:
        u = self.link.inverse(self.bounded.invert(p, upper))
        # Only a point that rounding has pushed against an end needs more work.
        lost = np.flatnonzero(self.is_deep(u) | ((self.bounded.mirrored() is not None) & (u > self._ROUNDED)))
        if lost.size:
            u[lost] = super(Unbounded, self.take(lost))._invert(p[lost], upper, np.clip(u[lost], *self._REPRESENTABLE))
        return u
