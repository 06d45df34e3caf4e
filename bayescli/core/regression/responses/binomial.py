"""Successes ~ binomial(trials, expit(eta))."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from bayescli.core.densities.linked import BINOMIAL_LOGIT
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import expit
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.responses.response import HALF_A_COUNT, Observed, ResponseSummary
from bayescli.core.regression.responses.tabled import Canonical
from bayescli.core.spec import AUTO_WIDTH, Spec


class BinomialResponse(Canonical):
    name, observed, multiplies = "binomial", Observed.SUCCESSES, "odds"
    density, location = BINOMIAL_LOGIT, "log_odds"

    @classmethod
    def of(cls, rows: CodedRows, levels: Sequence[str]) -> Self:
        successes, trials = rows.times @ rows.response, rows.times @ rows.trials
        log_odds = np.log((successes + HALF_A_COUNT) / (trials - successes + HALF_A_COUNT))
        return cls(ResponseSummary(float(log_odds - rows.times @ rows.offset / max(rows.times.sum(), 1))))

    def intercept_prior(self, design: Design, unit: float) -> Spec:
        """Around even odds, but wide enough to reach the overall odds: else it would add events to very rare ones."""
        return Spec("normal", (0.0, max(AUTO_WIDTH, abs(self.summary.typical))))

    def arguments(self, rows: CodedRows, eta: Array, extras: Array) -> tuple[Array, ...]:
        return rows.trials, eta

    def rough_predictor(self, rows: CodedRows) -> Array:
        return np.asarray(np.log((rows.response + HALF_A_COUNT) / (rows.trials - rows.response + HALF_A_COUNT)))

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
