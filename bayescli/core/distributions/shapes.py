"""The beta and gamma distributions and their relatives, right for shapes from 1e-3 to 1e12."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayescli.core.densities.bounded import BETA
from bayescli.core.densities.positive import GAMMA, INVERSE_GAMMA
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.parametric import Parametric
from bayescli.core.numerics.arrays import Array, quietly

_LEAST_NEAR_NORMAL_SHAPE = 3.0  # from here on, a normal approximation is a good first guess at a central quantile
_ROUNDED_TO_ONE = 1 - 1e-6  # above this, 1 - x has under ten digits
_SERIES_SHAPE = 40.0  # from here on, three terms of a series beat a difference of logs


class Beta(Parametric):
    density = BETA
    per_group = ("alpha", "beta")
    alpha: Array
    beta: Array

    def __init__(self, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._set(alpha, beta)

    def mean(self) -> Array:
        return np.asarray(self.alpha / (self.alpha + self.beta))

    def sd(self) -> Array:
        total = self.alpha + self.beta
        return np.asarray(np.sqrt(self.alpha / total) * np.sqrt(self.beta / total / (total + 1)))

    @quietly
    def mode(self) -> Array:
        a, b, edge = self.alpha, self.beta, self._edge_of_highest_density()
        inner = np.where((a > 1) & (b > 1), (a - 1) / ((a - 1) + (b - 1)), np.nan)
        return np.where(np.isinf(edge), edge > 0, inner)

    def matching(self, mean: Array, sd: Array) -> Beta:
        strength = mean * (1 - mean) / sd**2 - 1
        return Beta(mean * strength, (1 - mean) * strength)

    def mirrored(self) -> Beta:
        return Beta(self.beta, self.alpha)

    def u_shaped(self) -> Array:
        return (self.alpha < 1) & (self.beta < 1)

    def _edge_of_highest_density(self) -> Array:
        a, b = self.alpha, self.beta
        falls, rises = (a <= 1) & (b >= 1) & (a != b), (a >= 1) & (b <= 1) & (a != b)
        return np.select([falls, rises], [-np.inf, np.inf], 0.0)

    def _heights(self, ends: Array, tails: Array) -> Array:
        """An end that rounding has pushed against 1 keeps its digits in the mirror image."""
        heights = self.log_density(ends)
        for side, rounded in enumerate(ends > _ROUNDED_TO_ONE):
            if rounded.any():
                mirror = Beta(self.beta[rounded], self.alpha[rounded])
                heights[side, rounded] = mirror.log_density(mirror.invert(tails[side, rounded], upper=not side))
        return heights

    def _score(self, x: Array) -> Array:
        return BETA.slope("x", x, self.alpha, self.beta)

    def _guess(self, p: Array, upper: bool) -> Array:
        a, b = self.alpha, self.beta
        # Abramowitz and Stegun 26.5.22, for shapes that are not small.
        z, harmonic = special.ndtri(p) * (1 if upper else -1), 2 / (1 / (2 * a - 1) + 1 / (2 * b - 1))
        bend = (z * z - 3) / 6
        skew = (1 / (2 * b - 1) - 1 / (2 * a - 1)) * (bend + 5 / 6 - 2 / (3 * harmonic))
        guess: Array = a / (a + b * np.exp(2 * (z * np.sqrt(harmonic + bend) / harmonic - skew)))
        small = np.minimum(a, b) < _LEAST_NEAR_NORMAL_SHAPE + z * z
        guess[small] = (special.betainccinv if upper else special.betaincinv)(a[small], b[small], p[small])
        return guess

    def _invert(self, p: Array, upper: bool, near: Array | None) -> Array:
        return np.where((p == 0.5) & (self.alpha == self.beta), 0.5, super()._invert(p, upper, near))


class Gamma(Parametric):
    density = GAMMA
    per_group = ("shape", "rate")
    shape: Array
    rate: Array

    def __init__(self, shape: ArrayLike, rate: ArrayLike) -> None:
        self._set(shape, rate)

    def mean(self) -> Array:
        return np.asarray(self.shape / self.rate)

    def sd(self) -> Array:
        return np.asarray(np.sqrt(self.shape) / self.rate)

    def mode(self) -> Array:
        return np.asarray(np.maximum(self.shape - 1, 0) / self.rate)

    def matching(self, mean: Array, sd: Array) -> Gamma:
        return Gamma((mean / sd) ** 2, mean / sd**2)

    def _edge_of_highest_density(self) -> Array:
        return np.where(self.shape <= 1, -np.inf, 0.0)

    def _score(self, x: Array) -> Array:
        return GAMMA.slope("x", x, self.shape, self.rate)

    def _guess(self, p: Array, upper: bool) -> Array:
        # Wilson and Hilferty's cube, for shapes that are not small.
        z, ninth = special.ndtri(p) * (-1 if upper else 1), 1 / (9 * self.shape)
        guess = self.shape * (1 - ninth + z * np.sqrt(ninth)) ** 3
        small = self.shape < _LEAST_NEAR_NORMAL_SHAPE + z * z
        guess[small] = (special.gammainccinv if upper else special.gammaincinv)(self.shape[small], p[small])
        return np.asarray(guess / self.rate)


class InverseGamma(Marginal):
    """X whose `power`-th power is inverse gamma: with power 2, the posterior of a standard deviation."""

    per_group = ("shape", "scale")
    shape: Array
    scale: Array

    def __init__(self, shape: ArrayLike, scale: ArrayLike, power: int = 1) -> None:
        self._set(shape, scale)
        self.power = power

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def tail_index(self) -> float:
        return float(self.shape.min() * self.power)

    @quietly
    def mean(self) -> Array:
        order = 1 / self.power
        mean = self.scale**order / special.poch(self.shape - order, order)
        return np.where(self.shape > order, mean, np.nan)

    @quietly
    def sd(self) -> Array:
        a = self.shape
        if self.power == 1:
            return np.where(a > 2, self.mean() / np.sqrt(a - 2), np.nan)
        # E[X^2] / E[X]^2 = z (Gamma(z) / Gamma(z + 1/2))^2; for large z, by the series of its log.
        z = a - 1
        series = 1 / (4 * z) - 1 / (96 * z**3) + 1 / (320 * z**5)
        log_ratio = np.where(z > _SERIES_SHAPE, series, np.log(z) - 2 * np.log(special.poch(z, 0.5)))
        return np.where(a > 1, self.mean() * np.sqrt(np.expm1(log_ratio)), np.nan)

    def mode(self) -> Array:
        return np.asarray((self.scale / (self.shape + 1 / self.power)) ** (1 / self.power))

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.asarray(INVERSE_GAMMA.tail(x**self.power, self.shape, self.scale, upper=upper))

    def _log_density(self, x: Array) -> Array:
        of_power = INVERSE_GAMMA.log_density(x**self.power, self.shape, self.scale)
        return np.where(of_power > -np.inf, of_power + np.log(self.power * x ** (self.power - 1)), -np.inf)

    def _invert(self, p: Array, upper: bool, near: Array | None) -> Array:
        return np.asarray((self.scale / Gamma(self.shape, 1).invert(p, not upper)) ** (1 / self.power))

    def sample(self, random: np.random.Generator, count: int) -> Array:
        return np.asarray((self.scale / Gamma(self.shape, 1).sample(random, count)) ** (1 / self.power))
