"""A rate: Poisson counts under a gamma prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.count_model import Pair
from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL
from bayescli.core.conjugate.two_counts import TwoCountFamily
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import Gamma
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import gamma_log_density, gamma_poisson_log_probability
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.conjugate.pooling import Pool

_VAGUE_SHARE = 0.01
"""Jeffreys's prior is made proper by this share of a group's own exposure."""


class GammaFamily(TwoCountFamily):
    name = prior_form = "gamma"
    data, row, predicted, measure = "events", "rate", "events", "exposure"
    columns = ("events", "exposure")
    keywords: ClassVar = {
        "jeffreys": Spec("gamma", (0.5, 0.0)),
        "uniform": Spec("gamma", (1.0, 0.0)),
        "empirical": EMPIRICAL,
        "hierarchical": HIERARCHICAL,
    }

    def marginal(self, first: Array, second: Array) -> Marginal:
        return Gamma(first, second)

    def likelihood(self, first: Array, second: Array) -> Marginal:
        return Gamma(first + 1, second)

    def size(self, first: Array, second: Array) -> Array:
        return second

    def variance(self, rates: Array) -> Array:
        return rates

    def counts(self, rates: Array, sizes: Array) -> Pair:
        return np.maximum(rates, 0) * sizes, sizes

    def rarer_expected(self, first: Array, second: Array) -> Array:
        return np.asarray(second * first.sum() / second.sum())

    def vague_prior(self, first: Array, second: Array) -> Pair:
        return np.full(len(first), 1 / 2), _VAGUE_SHARE * second

    def pooled_prior(self, first: Array, second: Array) -> Pair:
        # Half an event keeps the pooled rate above 0.
        return np.ones(len(first)), np.full(len(first), second.sum() / (first.sum() + 1 / 2))

    def log_evidence(self, first: Array, second: Array, prior: tuple[float, ...] | Pair) -> Array:
        return gamma_poisson_log_probability(first, second, *np.array(prior))

    def log_likelihood(self, first: Array, second: Array, point: tuple[float, ...]) -> Array:
        if len(point) != 1 or point[0] < 0:
            raise BayesError(messages.NULL_RATE)
        # The Poisson probability of k events at the mean m is the density of gamma(k + 1) at m.
        return gamma_log_density(first + 1, second * point[0])

    def predictive(self, first: Array, second: Array, size: float) -> Marginal:
        from bayescli.core.distributions.counts import NegativeBinomial

        return NegativeBinomial(size, first, second)

    def simulate(self, rates: Array, size: float, random: np.random.Generator) -> Array:
        from bayescli.core.densities.linked import poisson_draw

        return poisson_draw(random, None, rates * size)

    def pool(self, statistics: Statistics) -> Pool:
        from bayescli.core.conjugate.pooling import PoissonPool

        return PoissonPool(statistics.only(self.columns).values, self.sizes(statistics))


FAMILY = GammaFamily()
