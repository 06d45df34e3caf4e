"""What the samplers ask of a likelihood, and the normal one, which needs only cross-products."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import Products, level_sums


class Predictors(NamedTuple):
    """What a likelihood depends on, at a batch of points; or its gradient in each of those."""

    coefficients: Array
    """With a last entry of -1, whose slope is meaningless."""
    effects: list[Array]
    extras: Array

    def take(self, points: slice) -> "Predictors":
        return Predictors(self.coefficients[points], [group[:, points] for group in self.effects], self.extras[points])


class Likelihood(ABC):
    @abstractmethod
    def value(self, at: Predictors) -> Array:
        """Its log, with every constant."""

    @abstractmethod
    def gradient(self, at: Predictors) -> Predictors: ...

    def estimate(self, at: Predictors) -> tuple[Array, Array]:
        """The value, by a shortcut if there is one, and a bound on the shortcut's error."""
        return self.value(at), np.zeros(len(at.coefficients))


class NormalLikelihood(Likelihood):
    """The one extra is the noise; without it, the noise is 1."""

    def __init__(self, products: Products) -> None:
        self.products = products

    def _squares(self, at: Predictors) -> tuple[Array, Array, list[Array]]:
        """The weighted sum of squared residuals, and half its gradient in the coefficients and in the effects."""
        products, residuals = self.products, at.coefficients @ self.products.factor.T
        squares, by_coefficients, by_effects = (residuals**2).sum(axis=1), residuals @ products.factor, []
        for effects, own, fixed in zip(at.effects, products.own, products.fixed):
            of_fixed, of_own = at.coefficients @ fixed.transpose(1, 2, 0), np.einsum("gij,jpg->ipg", own, effects)
            squares += (effects * (2 * of_fixed + of_own)).sum(axis=(0, 2))
            by_coefficients += (effects @ fixed.swapaxes(0, 1)).sum(axis=0)
            by_effects.append(of_fixed + of_own)
        for (a, b), (first, second, sums) in products.crossed.items():
            left, right = at.effects[a][..., first], at.effects[b][..., second]
            on_left, on_right = np.einsum("nij,jpn->ipn", sums, right), np.einsum("nij,ipn->jpn", sums, left)
            squares += 2 * (left * on_left).sum(axis=(0, 2))
            for grouping, levels, pulls in ((a, first, on_left), (b, second, on_right)):
                by_effects[grouping] += [level_sums(pull, levels, len(products.own[grouping])) for pull in pulls]
        return squares, by_coefficients, by_effects

    def value(self, at: Predictors) -> Array:
        noise, squares = at.extras.prod(axis=1), self._squares(at)[0]
        return np.asarray(self.products.log_constant - self.products.rows * np.log(noise) - squares / (2 * noise**2))

    def gradient(self, at: Predictors) -> Predictors:
        squares, by_coefficients, by_effects = self._squares(at)
        variance = at.extras.prod(axis=1, keepdims=True) ** 2
        by_noise = (squares[:, None] / variance - self.products.rows) / at.extras
        return Predictors(-by_coefficients / variance, [-group / variance for group in by_effects], by_noise)
