"""y ~ normal(eta, sigma). Its rows reduce to sums, and much of its posterior has a closed form."""

from bayescli.core.densities.symmetric import NORMAL
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.priors.scales import Scales, weak_scale_prior
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.regression.responses.tabled import IdentityLinked
from bayescli.core.spec import FLAT, LOG_FLAT, Spec


class GaussianResponse(IdentityLinked):
    name, is_normal = "gaussian", True
    density, location = NORMAL, "mean"

    def extras(self, written: WrittenPriors, unit: float, base: Spec) -> Scales:
        default = LOG_FLAT if base == FLAT else weak_scale_prior(unit)
        return Scales({"sigma": written.scale("sigma", default)}, {"sigma": unit / 2})

    def arguments(self, rows: CodedRows, eta: Array, extras: Array) -> tuple[Array, ...]:
        return eta, extras * rows.noise


RESPONSE = GaussianResponse
