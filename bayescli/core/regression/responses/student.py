"""y ~ t(nu, eta, sigma): a line that outliers cannot drag (Lange, Little and Taylor 1989)."""

import numpy as np

from bayescli.core.densities.symmetric import STUDENT
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.priors.block import Extras
from bayescli.core.regression.priors.scales import Scales, weak_scale_prior
from bayescli.core.regression.priors.written import WrittenPriors
from bayescli.core.regression.responses.tabled import IdentityLinked
from bayescli.core.spec import Spec

_NU_PRIOR = Spec("gamma", (2.0, 0.1))  # Juarez and Steel (2010)
_USUAL_NU = 4.0


class StudentResponse(IdentityLinked):
    name, is_log_concave, levels_off = "student", False, ("nu",)
    density, location = STUDENT, "location"

    def extras(self, written: WrittenPriors, unit: float, base: Spec) -> Scales:
        specs = {"sigma": written.scale("sigma", weak_scale_prior(unit)), "nu": written.scale("nu", _NU_PRIOR)}
        return Scales(specs, {"sigma": unit / 2, "nu": _USUAL_NU})

    def arguments(self, rows: CodedRows, eta: Array, extras: Array) -> tuple[Array, ...]:
        sigma, nu = extras[:, :1], extras[:, 1:]
        return nu, eta, sigma if (rows.noise == 1).all() else sigma * rows.noise

    def extra_slopes(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        slopes = STUDENT.slopes(rows.response, *self.arguments(rows, eta, extras))
        return np.column_stack([slopes["scale"]() @ (rows.noise * rows.times), slopes["df"]() @ rows.times])

    def curvature(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        nu, _, scale = self.arguments(rows, eta, extras)
        squares, spread = (rows.response - eta) ** 2, nu * scale**2
        return np.asarray((nu + 1) * (spread - squares) / (spread + squares) ** 2)

    def tail_index(self, extras: Extras, mean_only: bool) -> float:
        """The least that nu can be."""
        return np.inf if mean_only else extras.supports()[-1][0]


RESPONSE = StudentResponse
