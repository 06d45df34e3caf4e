"""Counts with mean exp(eta) and variance mean + mean^2 / size."""

from typing import ClassVar

from bayescli.core.densities.linked import NEGATIVE_BINOMIAL_LOG
from bayescli.core.regression.responses.response import Observed
from bayescli.core.regression.responses.tabled import LogLinked
from bayescli.core.spec import Spec


class NegativeBinomialResponse(LogLinked):
    name, observed, multiplies = "negative-binomial", Observed.COUNT, "expected count"
    density, location = NEGATIVE_BINOMIAL_LOG, "log_mean"
    # From 0.02, for counts that are nearly all zero, to 3,000, for those that are as good as Poisson.
    extra_priors: ClassVar = {"size": Spec("lognormal", (2.0, 3.0))}
    levels_off = ("size",)


RESPONSE = NegativeBinomialResponse
