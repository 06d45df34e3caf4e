"""Times to an event, perhaps censored: Weibull with scale exp(eta), the accelerated failure time model."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
from scipy import special

from bayescli.core.densities.linked import WEIBULL_LOG
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.priors.block import Extras
from bayescli.core.regression.responses.response import Observed, ResponseSummary
from bayescli.core.regression.responses.tabled import LogLinked
from bayescli.core.spec import Spec

_INTERCEPT_WIDTH = 10.0  # under heavy censoring, the scale may lie many factors of e beyond the times that were seen


class WeibullResponse(LogLinked):
    name, observed, multiplies = "weibull", Observed.TIME, "time to the event"
    density, location = WEIBULL_LOG, "log_scale"
    # From 0.03 to 80.
    extra_priors: ClassVar = {"shape": Spec("lognormal", (0.5, 2.0))}

    @classmethod
    def of(cls, rows: CodedRows, levels: Sequence[str]) -> Self:
        """The total time for each event, which is the scale if the shape is 1."""
        total = rows.times @ (rows.response * np.exp(-rows.offset))
        return cls(ResponseSummary(float(np.log(total / max(rows.times @ rows.seen, 1)))))

    def intercept_prior(self, design: Design, unit: float) -> Spec:
        return Spec("normal", (self.summary.typical, _INTERCEPT_WIDTH))

    def arguments(self, rows: CodedRows, eta: Array, extras: Array) -> tuple[Array, ...]:
        return extras, eta, rows.seen

    def mean(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return np.asarray(np.exp(eta + special.gammaln(1 + 1 / extras)))

    def tail_index(self, extras: Extras, mean_only: bool) -> float:
        """As the shape nears zero, that gamma function outgrows the fall of any posterior."""
        return np.inf if all(low > 0 for low, _ in extras.supports()) else 0.0


RESPONSE = WeibullResponse
