"""Families whose likelihood is an entry of the table of densities, and what those of each link share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from bayescli.core.densities.density import Density
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.priors.scales import Scales
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.regression.responses.response import HALF_A_COUNT, Observed, Response, ResponseSummary
from bayescli.core.spec import AUTO_WIDTH, Priors, Spec


class TabledResponse(Response):
    density: ClassVar[Density]
    location: ClassVar[str]
    """The density's parameter that eta is."""
    extra_priors: ClassVar[Priors] = {}
    """The default prior of each further row, which is named as the density's parameter is."""

    def extras(self, written: WrittenPriors, unit: float, base: Spec) -> Scales:
        specs = {name: written.scale(name, default) for name, default in self.extra_priors.items()}
        return Scales(specs, dict.fromkeys(specs, 1.0))

    def arguments(self, rows: CodedRows, eta: Array, extras: Array) -> tuple[Array, ...]:
        """The density's parameters."""
        return (*extras.T[..., None], eta)

    def kernel(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return np.asarray(self.density.kernel(rows.response, *self.arguments(rows, eta, extras)))

    def normaliser(self, rows: CodedRows, extras: Array) -> Array | float:
        parameters = self.arguments(rows, np.zeros(1), extras)
        return np.asarray(self.density.normaliser(rows.response, *parameters[:-1]))

    def slope(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return self.density.slope(self.location, rows.response, *self.arguments(rows, eta, extras))

    def extra_slopes(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        slopes = self.density.slopes(rows.response, *self.arguments(rows, eta, extras))
        return np.reshape([slopes[name]() @ rows.times for name in self.extra_priors], (-1, len(eta))).T

    def draw(self, rows: CodedRows, eta: Array, extras: Array, random: np.random.Generator) -> Array:
        parameters = self.arguments(rows, eta, extras)[: len(self.density.parameters)]
        return np.asarray(self.density.draw(random, eta.shape, *parameters))


class IdentityLinked(TabledResponse):
    observed = Observed.NUMBER

    def unit(self, design: Design, known_noise: float) -> float:
        """Without an intercept, the slopes must carry the response's size too.

        Responses that agree better than their known noise allows do so by chance, which must not narrow the priors.
        """
        mean, spread = float(design.means[-1]), float(design.spreads[-1])
        size = spread if design.intercept else float(np.hypot(spread, mean))
        return max(size, known_noise) or abs(mean) or 1.0

    def intercept_prior(self, design: Design, unit: float) -> Spec:
        return Spec("normal", (float(design.means[-1]), AUTO_WIDTH * unit))

    def rough_predictor(self, rows: CodedRows) -> Array:
        return rows.response

    def mean(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return eta


class LogLinked(TabledResponse):
    @classmethod
    def of(cls, rows: CodedRows, levels: Sequence[str]) -> Self:
        total = rows.times @ rows.response + cls._padding()
        return cls(ResponseSummary(float(np.log(total / (rows.times @ np.exp(rows.offset))))))

    @classmethod
    def _padding(cls) -> float:
        return HALF_A_COUNT if cls.observed is Observed.COUNT else 0.0

    def rough_predictor(self, rows: CodedRows) -> Array:
        return np.asarray(np.log(rows.response + self._padding()))

    def mean(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return np.asarray(np.exp(eta))


class Canonical(TabledResponse):
    """Counts whose log-likelihood is y * eta - cumulant(eta), and whose variance therefore follows from their mean.

    The fourth cumulant must be no larger than the variance.
    """

    wider_family: ClassVar[str] = ""
    """The family to use when the counts vary more than this one allows."""

    @abstractmethod
    def variance(self, rows: CodedRows, eta: Array) -> Array: ...

    @abstractmethod
    def third_cumulant(self, rows: CodedRows, eta: Array) -> Array: ...

    def curvature(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return self.variance(rows, eta)
