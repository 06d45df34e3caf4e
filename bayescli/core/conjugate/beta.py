"""A proportion: binomial data under a beta prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL, Future
from bayescli.core.conjugate.two_counts import Conjugate
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import Beta
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import beta_binomial_log_probability, binomial_log_probability
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.text import counted

if TYPE_CHECKING:
    from bayescli.core.conjugate.pooling import Pool


class BetaFamily(Conjugate):
    name = prior_form = "beta"
    data, row, predicted = "trials", "theta", "successes"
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

    def log_evidence(self, statistics: Array, prior: tuple[float, ...]) -> Array:
        return beta_binomial_log_probability(statistics[:, 0], statistics[:, 1], *np.array(prior))

    def log_likelihood_ratio(self, priors: Priors, statistics: Statistics, null: Spec, evidence: Array) -> Array:
        if len(null.parameters) != 1 or not 0 <= null.parameters[0] <= 1:
            raise BayesError("--null must be one probability, such as 0.5")
        successes, failures = statistics.values.T
        return np.asarray(evidence - binomial_log_probability(successes, failures, np.array(null.parameters)))

    def predictive(self, first: Array, second: Array, future: Future) -> Marginal:
        from bayescli.core.distributions.counts import BetaBinomial

        future.check(self.name, "trials")
        return BetaBinomial(future.trials or 1, first, second)

    def pool(self, statistics: Statistics) -> Pool:
        from bayescli.core.conjugate.pooling import BinomialPool

        return BinomialPool(self, statistics)

    def describe(self, statistics: Statistics) -> str:
        successes, failures = statistics.values.sum(axis=0)
        return f"{counted(successes, 'success', 'successes')} in {counted(successes + failures, 'trial')}"


FAMILY = BetaFamily()
