"""A rate: Poisson counts under a gamma prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL, Future
from bayescli.core.conjugate.two_counts import Conjugate
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.shapes import Gamma
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import gamma_log_density, gamma_poisson_log_probability
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.text import counted

if TYPE_CHECKING:
    from bayescli.core.conjugate.pooling import Pool


class GammaFamily(Conjugate):
    name = prior_form = "gamma"
    data, row, predicted = "events", "rate", "events"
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

    def log_evidence(self, statistics: Array, prior: tuple[float, ...]) -> Array:
        return gamma_poisson_log_probability(statistics[:, 0], statistics[:, 1], *np.array(prior))

    def log_likelihood_ratio(self, priors: Priors, statistics: Statistics, null: Spec, evidence: Array) -> Array:
        if len(null.parameters) != 1 or null.parameters[0] < 0:
            raise BayesError("--null must be one rate, of 0 or more")
        events, exposure = statistics.values.T
        return np.asarray(evidence - gamma_log_density(events + 1, exposure * null.parameters[0]))

    def predictive(self, first: Array, second: Array, future: Future) -> Marginal:
        from bayescli.core.distributions.counts import NegativeBinomial

        future.check(self.name, "exposure")
        return NegativeBinomial(future.exposure or 1, first, second)

    def pool(self, statistics: Statistics) -> Pool:
        from bayescli.core.conjugate.pooling import PoissonPool

        return PoissonPool(self, statistics)

    def describe(self, statistics: Statistics) -> str:
        events, exposure = statistics.values.sum(axis=0)
        return f"{counted(events, 'event')} in {counted(exposure, 'unit')} of exposure"


FAMILY = GammaFamily()
