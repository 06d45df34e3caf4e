"""Successes ~ binomial(trials, expit(eta))."""

import numpy as np

from bayescli.core.densities.linked import BINOMIAL_LOGIT, expit
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.responses.response import Observed
from bayescli.core.regression.responses.tabled import Canonical


class BinomialResponse(Canonical):
    name, observed, multiplies = "binomial", Observed.SUCCESSES, "odds"
    density, location = BINOMIAL_LOGIT, "log_odds"

    def arguments(self, rows: CodedRows, eta: Array, extras: Array) -> tuple[Array, ...]:
        return rows.trials, eta

    def rough_predictor(self, rows: CodedRows) -> Array:
        return np.asarray(np.log((rows.response + 0.5) / (rows.trials - rows.response + 0.5)))

    def mean(self, rows: CodedRows, eta: Array, extras: Array) -> Array:
        return np.asarray(rows.trials * expit(eta))

    def variance(self, rows: CodedRows, eta: Array) -> Array:
        return np.asarray(rows.trials / 2 / (1 + np.cosh(eta)))

    def third_cumulant(self, rows: CodedRows, eta: Array) -> Array:
        return np.asarray(-self.variance(rows, eta) * np.tanh(eta / 2))

    def has_few_values(self, rows: CodedRows) -> bool:
        return bool((rows.trials == 1).all())

    def chances(self, eta: Array, extras: Array) -> tuple[Array, Array]:
        return np.array([0.0, 1.0]), np.stack([expit(-eta).mean(axis=0), expit(eta).mean(axis=0)])

    def support(self, rows: CodedRows) -> tuple[float, Array]:
        return 0.0, rows.trials


RESPONSE = BinomialResponse
