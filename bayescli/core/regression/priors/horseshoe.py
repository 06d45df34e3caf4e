"""Normal slopes, each with a half-Cauchy sd of its own (Carvalho, Polson and Scott 2010).

With that sd integrated out, the density is exp(x) E1(x) / sqrt(2 pi^3), where x = z^2 / 2.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.priors.shrinkage import LocalShrinkage
from bayescli.core.spec import Spec

_SERIES_FROM = 500.0  # exp(x) is about to overflow, and three terms give seven digits
_ROUNDED_POLE = 0.005  # in x: within this of the pole at zero, the force is softened


def _scaled_exponential_integral(x: Array) -> Array:
    near, far = np.clip(x, np.finfo(float).tiny, _SERIES_FROM), np.maximum(x, _SERIES_FROM)
    return np.where(x < _SERIES_FROM, np.exp(near) * special.exp1(near), (1 - (1 - 2 / far) / far) / far)


class Horseshoe(LocalShrinkage):
    name = form = "horseshoe"
    tail_index, has_mode = 1.0, False
    sweeps_per_draw = 8

    def scale_prior(self, unit: float, slopes: int) -> Spec:
        return Spec("halfcauchy", (float(unit / np.sqrt(slopes)),))

    def log_density(self, z: Array) -> Array:
        return np.asarray(np.log(_scaled_exponential_integral(z * z / 2)) - np.log(2 * np.pi**3) / 2)

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return np.asarray(random.standard_cauchy(count) * random.standard_normal(count))

    def force(self, z: Array) -> Array:
        x = z * z / 2 + _ROUNDED_POLE
        return np.asarray(z * np.where(x < _SERIES_FROM, 1 - 1 / (x * _scaled_exponential_integral(x)), -1 / x))

    def redraw_variances(self, z: Array, variances: Array, random: np.random.Generator) -> Array:
        """Twice over, through the auxiliary inverse gammas of Makalic and Schmidt (2016)."""
        for first, second in random.exponential(size=(2, 2, *variances.shape)):
            variances = (first * variances / (1 + variances) + z * z / 2) / second
        return variances

    def variance_log_density(self, variances: Array) -> Array:
        return np.asarray(np.log(np.sqrt(variances) / (1 + variances)))


SHRINKAGE = Horseshoe()
