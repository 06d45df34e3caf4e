"""Positive amounts with mean exp(eta) and a relative spread of 1 / sqrt(shape)."""

from typing import ClassVar

from bayescli.core.densities.linked import GAMMA_LOG
from bayescli.core.regression.responses.response import Observed
from bayescli.core.regression.responses.tabled import LogLinked
from bayescli.core.spec import Spec


class GammaResponse(LogLinked):
    name, observed, multiplies = "gamma", Observed.POSITIVE, "mean"
    density, location = GAMMA_LOG, "log_mean"
    # Relative spreads from 2% to 700%.
    extra_priors: ClassVar = {"shape": Spec("lognormal", (2.0, 3.0))}


RESPONSE = GammaResponse
