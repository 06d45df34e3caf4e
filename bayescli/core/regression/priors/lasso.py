"""Laplace slopes, which are normal with exponential variances (Park and Casella 2008)."""

from __future__ import annotations

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.priors.shrinkage import LocalShrinkage

_WALD_MEANS = 1e-7, 1e7  # numpy's inverse Gaussian loses its digits outside these
_LEAST_PRECISION = 1e-30


class Lasso(LocalShrinkage):
    name, form = "lasso", "laplace"
    sweeps_per_draw = 3

    def redraw_variances(self, z: Array, variances: Array, random: np.random.Generator) -> Array:
        precisions = random.wald(np.clip(1 / np.abs(z), *_WALD_MEANS), 1.0)
        return np.asarray(1 / np.maximum(precisions, _LEAST_PRECISION))

    def variance_log_density(self, variances: Array) -> Array:
        return np.asarray(np.log(variances) - variances / 2)

    def rescaled_log_density(self, z: Array, variances: Array, ratios: Array) -> Array:
        """With the variances integrated out, since they are drawn afresh."""
        return np.asarray(-np.abs(z).sum(axis=1) / ratios - z.shape[1] * np.log(ratios))


SHRINKAGE = Lasso()
