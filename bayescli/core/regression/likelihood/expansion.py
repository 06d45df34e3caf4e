"""With many rows, a cubic stands in for a canonical likelihood, with a rigorous bound on its error.

The sampler goes back to the rows only for the few decisions that the bound cannot settle, so its chain is the one
that the exact likelihood would give (as in Bardenet, Doucet and Holmes 2017, but with no subsampling).
"""

import numpy as np

from bayescli.core.numerics.arrays import Array, in_parallel, spans
from bayescli.core.regression.design.rows import CodedRows, Products
from bayescli.core.regression.likelihood.likelihood import Likelihood, NormalLikelihood, Predictors
from bayescli.core.regression.likelihood.maximum import Maximum
from bayescli.core.regression.likelihood.rows import RowLikelihood
from bayescli.core.regression.responses.tabled import Canonical

_FEWEST_ROWS, _MOST_COLUMNS = 2_000, 60
_USEFUL_BOUND = 0.1  # on the error in the log-likelihood, at a typical point of the posterior
_ROWS_AT_ONCE, _ROWS_IN_A_LOT = 4_000, 400_000
_ROUNDING = 1e-6


class Expansion(Likelihood):
    """Around the maximum, in coordinates in which the curvature there is nearly the identity."""

    def __init__(self, exact: RowLikelihood, response: Canonical, peak: Maximum, leverage: float) -> None:
        self._exact, self._response, self._peak, self._leverage = exact, response, peak, leverage
        self._whitener, size = np.linalg.inv(peak.root), len(peak.coefficients)
        terms = np.zeros((size + 2, size, size))
        for lot in spans(exact.rows.size, _ROWS_IN_A_LOT):
            rows = exact.rows.take(lot)
            terms += sum(in_parallel(self._derivatives, [rows.take(s) for s in spans(rows.size, _ROWS_AT_ONCE)]))
        self._slope, self._curvature, self._cube = terms[0, 0], terms[1], terms[2:]
        # Each product of three was taken once, for j and k from i on; this is how often it occurs.
        i, j, k = np.ix_(range(size), range(size), range(size))
        self._cube *= 3 / (1 + (j == i) + 1.0 * (k == i))
        self._height = float(exact.value(Predictors(np.r_[peak.coefficients, -1][None], [], np.empty((1, 0))))[0])

    def _derivatives(self, rows: CodedRows) -> Array:
        """The first, minus the second and minus the third, stacked."""
        columns, eta = self._peak.root.T @ rows.fixed, self._peak.coefficients @ rows.fixed + rows.offset
        size, counted = len(columns), columns * rows.times
        terms, skewed = np.zeros((size + 2, size, size)), counted * self._response.third_cumulant(rows, eta)
        terms[0, 0] = counted @ self._response.slope(rows, eta, np.empty((1, 0)))
        terms[1] = counted * self._response.variance(rows, eta) @ columns.T
        for i in range(size):
            terms[2 + i, i:, i:] = (skewed[i] * columns[i:]) @ columns[i:].T
        return terms

    def value(self, at: Predictors) -> Array:
        return self._exact.value(at)

    def gradient(self, at: Predictors) -> Predictors:
        return self._exact.gradient(at)

    def estimate(self, at: Predictors) -> tuple[Array, Array]:
        """The fourth cumulant is at most the variance, which a shift r in eta changes by at most e^r."""
        offsets = (at.coefficients[:, :-1] - self._peak.coefficients) @ self._whitener.T
        size, squares = offsets.shape[1], ((offsets @ self._curvature) * offsets).sum(axis=1)
        products = (offsets @ self._cube.reshape(size, -1)).reshape(-1, size, size)
        cubic = np.einsum("bjk,bj,bk->b", products, offsets, offsets)
        reach = np.sqrt((offsets**2).sum(axis=1) * self._leverage)
        value = self._height + offsets @ self._slope - squares / 2 - cubic / 6
        return value, _ROUNDING + squares * reach**2 * np.exp(reach) / 24

    def quadratic(self) -> NormalLikelihood:
        """Good enough to search for humps, wherever the bound is small."""
        factor = np.c_[self._whitener, self._whitener @ self._peak.coefficients]
        return NormalLikelihood(Products(factor, [], [], {}, log_constant=self._height))


def expanded(likelihood: RowLikelihood, peak: Maximum | None) -> Likelihood:
    """The likelihood itself, where an expansion would not pay."""
    response, rows = likelihood.response, likelihood.rows
    size, is_plain = len(rows.fixed), not likelihood.design.groups
    if not (peak and isinstance(response, Canonical) and is_plain and rows.size >= _FEWEST_ROWS):
        return likelihood
    if size > _MOST_COLUMNS:
        return likelihood
    pieces = (peak.root.T @ rows.fixed[:, span] for span in spans(rows.size, _ROWS_AT_ONCE))
    leverage = max(float((piece**2).sum(axis=0).max()) for piece in pieces)
    return Expansion(likelihood, response, peak, leverage) if size**2 * leverage / 24 < _USEFUL_BOUND else likelihood
