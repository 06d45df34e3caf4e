"""The normal model under a flat or normal prior on mu.

Given sigma, a flat or normal prior on mu is conjugate: precisions add, and so do precisions times means.
Sigma is then known, or has a closed form, or is integrated on a grid.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescli.core.conjugate.family import ImproperError
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.shapes import InverseGamma
from bayescli.core.distributions.symmetric import Normal, StudentT
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.priors.scales import ScalePrior
from bayescli.core.spec import AUTO, AUTO_WIDTH, FLAT, KNOWN, LOG_FLAT, Priors, Spec
from bayescli.core.statistics import Statistics
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.distributions.tabulated import Tabulated


class NormalMarginals(NamedTuple):
    mu: Marginal
    sigma: Marginal | None
    next_value: Marginal
    log_integral: Array
    """Of prior times likelihood, with an improper prior taken as a density of 1."""
    is_proper: bool
    method: str = "exact"


class GivenSigma:
    """For a normal or flat prior on mu, which integrates out given sigma."""

    @quietly
    def __init__(self, priors: Priors, statistics: Statistics, least_spread: float = 0.0) -> None:
        """The default prior on mu is scaled by the values' spread, or by `least_spread` if that is more."""
        self.statistics, (self.count, self.mean, self.squares) = statistics, statistics.values.T
        self.spread = np.sqrt(self.squares / (self.count - 1))
        self.prior = priors[""]
        self.noise = priors.get("sigma", LOG_FLAT if self.prior == FLAT else AUTO)
        self.centre: Array | float = self.mean
        self.width: Array | float = np.inf
        if self.prior.parameters:
            self.centre, self.width = np.array(self.prior.parameters)
        elif self.prior == AUTO:
            self.width = AUTO_WIDTH * np.maximum(self.spread, least_spread)
        self._is_t = self.prior == FLAT and self.noise in (LOG_FLAT, FLAT)
        self._df = self.count - (2 if self.noise == FLAT else 1)

    @quietly
    def check_proper(self) -> None:
        def refuse(improper: Array, cause: str) -> None:
            if improper.any():
                raise ImproperError(self.statistics, improper, cause)

        if AUTO in (self.prior, self.noise) or self.noise in (LOG_FLAT, FLAT):
            refuse(~((self.count > 1) & (self.squares > 0)), messages.NO_SPREAD)
        if self.prior == FLAT:
            refuse(self.count <= 0, messages.NO_DATA)
        if self._is_t:
            refuse(self._df <= 0, messages.FLAT_SIGMA)
        elif self.noise.name != KNOWN:
            prior = self._sigma_prior()
            refuse(self._sigma_tail_index(prior) <= 0, messages.VAGUE_SIGMA)
            refuse((self.squares == 0) & (self.count > 1) & prior.reaches_zero, messages.EQUAL_VALUES)

    def _sigma_prior(self) -> ScalePrior:
        return ScalePrior(Spec("exponential", (1.0,)), self.spread) if self.noise == AUTO else ScalePrior(self.noise)

    def _sigma_tail_index(self, prior: ScalePrior) -> Array:
        """Each value lightens the tail by one power, except one that a flat prior spends on mu."""
        return np.asarray(prior.tail_index + self.count - (1 if self.prior == FLAT else 0))

    def given(self, sigma: Array) -> tuple[Normal, Normal, Array]:
        """Mu, the next value, and the log marginal likelihood."""
        precision = self.count / sigma**2 + 1 / self.width**2
        gap = self.mean - self.centre
        mean = self.mean - gap / self.width**2 / precision
        misfit = self.squares / sigma**2 + gap**2 / (self.width**2 + sigma**2 / self.count)
        volume = np.log(precision) / 2 + (np.log(self.width) if self.prior != FLAT else 0)
        log_likelihood = -self.count * (np.log(sigma) + LOG_ROOT_TWO_PI) - misfit / 2 - volume
        return Normal(mean, precision**-0.5), Normal(mean, np.sqrt(1 / precision + sigma**2)), log_likelihood

    @quietly
    def solve(self) -> NormalMarginals:
        if self.noise.name == KNOWN:
            mu, next_value, evidence = self.given(np.array(self.noise.parameters))
            return NormalMarginals(mu, None, next_value, evidence, self.prior != FLAT)
        if self._is_t:
            scale = np.sqrt(self.squares / self._df)
            return NormalMarginals(
                mu=StudentT(self._df, self.mean, scale / np.sqrt(self.count)),
                sigma=InverseGamma(self._df / 2, self.squares / 2, power=2),
                next_value=StudentT(self._df, self.mean, scale * np.sqrt(1 + 1 / self.count)),
                log_integral=np.full(len(scale), np.nan),
                is_proper=False,
            )
        return self._integrate()

    @quietly
    def log_integral_at(self, mu: float) -> Array:
        """As `solve` gives it, but with mu fixed."""
        squares = self.squares + self.count * (self.mean - mu) ** 2

        def log_likelihood(sigma: Array) -> Array:
            return np.asarray(-self.count * (np.log(sigma) + LOG_ROOT_TWO_PI) - squares / (2 * sigma**2))

        if self.noise.name == KNOWN:
            return log_likelihood(np.array(self.noise.parameters))
        return self._over_sigma(log_likelihood)[1]

    def _over_sigma(self, log_likelihood: Callable[[Array], Array]) -> tuple[Tabulated, Array]:
        from bayescli.core.distributions.integration import tabulate

        prior = self._sigma_prior()
        start = np.log(np.where(self.spread > 0, self.spread, prior.typical(1.0)))
        start = start if prior.link.support[1] == np.inf else np.zeros_like(start)
        return tabulate(
            lambda u: log_likelihood(prior.link.forward(u)) + prior.log_density(u),
            prior.link,
            start,
            self._sigma_tail_index(prior),
        )

    def _integrate(self) -> NormalMarginals:
        prior = self._sigma_prior()
        tail_index = self._sigma_tail_index(prior)
        sigma, evidence = self._over_sigma(lambda sigma: self.given(sigma)[2])
        nodes, weights = sigma.nodes()
        mu, next_value, _ = self.given(nodes)
        return NormalMarginals(
            mu=Mixture(mu, weights, tail_index if self.prior == FLAT else np.inf),
            sigma=sigma,
            next_value=Mixture(next_value, weights, tail_index),
            log_integral=evidence,
            is_proper=self.prior != FLAT and prior.is_proper,
            method="quadrature",
        )
