"""y ~ Poisson(exp(eta))."""

import numpy as np

from bayescli.core.densities.linked import POISSON_LOG
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.responses.response import Observed
from bayescli.core.regression.responses.tabled import Canonical, LogLinked


class PoissonResponse(LogLinked, Canonical):
    name, observed, multiplies = "poisson", Observed.COUNT, "expected count"
    density, location = POISSON_LOG, "log_mean"
    wider_family = "negative-binomial"

    def variance(self, rows: CodedRows, eta: Array) -> Array:
        return np.asarray(np.exp(eta))

    third_cumulant = variance


RESPONSE = PoissonResponse
