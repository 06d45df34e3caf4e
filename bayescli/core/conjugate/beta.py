"""A proportion: binomial data under a beta prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.count_model import Pair
from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL
from bayescli.core.conjugate.two_counts import TwoCountFamily
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import Beta
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import beta_binomial_log_probability, binomial_log_probability
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import conjugate as messages

if TYPE_CHECKING:
    from bayescli.core.conjugate.pooling import Pool


class BetaFamily(TwoCountFamily):
    name = prior_form = "beta"
    data, row, predicted, measure = "trials", "theta", "successes", "trials"
    columns = ("successes", "failures")
    keywords: ClassVar = {
        "uniform": Spec("beta", (1.0, 1.0)),
        "jeffreys": Spec("beta", (0.5, 0.5)),
        "empirical": EMPIRICAL,
        "hierarchical": HIERARCHICAL,
    }

    def marginal(self, first: Array, second: Array) -> Marginal:
        return Beta(first, second)

    def likelihood(self, first: Array, second: Array) -> Marginal:
        return Beta(first + 1, second + 1)

    def size(self, first: Array, second: Array) -> Array:
        return np.asarray(first + second)

    def variance(self, rates: Array) -> Array:
        return np.asarray(rates * (1 - rates))

    def counts(self, rates: Array, sizes: Array) -> Pair:
        rates = np.clip(rates, 0, 1)
        return rates * sizes, (1 - rates) * sizes

    def rarer_expected(self, first: Array, second: Array) -> Array:
        return np.asarray((first + second) * min(first.sum(), second.sum()) / (first + second).sum())

    def vague_prior(self, first: Array, second: Array) -> Pair:
        return np.ones(len(first)), np.ones(len(first))

    def pooled_prior(self, first: Array, second: Array) -> Pair:
        # Half of each keeps the pooled rate inside (0, 1).
        totals = np.array([first.sum(), second.sum()]) + 1 / 2
        alpha, beta = totals / totals.min()
        return np.full(len(first), alpha), np.full(len(first), beta)

    def log_evidence(self, first: Array, second: Array, prior: tuple[float, ...] | Pair) -> Array:
        return beta_binomial_log_probability(first, second, *np.array(prior))

    def log_likelihood(self, first: Array, second: Array, point: tuple[float, ...]) -> Array:
        if len(point) != 1 or not 0 <= point[0] <= 1:
            raise BayesError(messages.NULL_PROBABILITY)
        return binomial_log_probability(first, second, np.array(point))

    def predictive(self, first: Array, second: Array, size: float) -> Marginal:
        from bayescli.core.distributions.counts import BetaBinomial

        return BetaBinomial(size, first, second)

    def simulate(self, rates: Array, size: float, random: np.random.Generator) -> Array:
        return np.asarray(random.binomial(int(size), rates))

    def pool(self, statistics: Statistics) -> Pool:
        from bayescli.core.conjugate.pooling import BinomialPool

        return BinomialPool(statistics.only(self.columns).values, self.sizes(statistics))


FAMILY = BetaFamily()
