"""The posterior of a Dirichlet prior that many groups share: its mean uniform, and flat in strength^-1/2.

A point is the log of the strength, then a standardised log weight for each category; the mean is their softmax.
Each weight is standardised by about what the counts would say of it at that strength, which leaves no funnel.
"""

from __future__ import annotations

import numpy as np

from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool
from bayescli.core.conjugate.pooling import STRENGTHS_TO_TRY
from bayescli.core.inference.density import LogDensity, Starts
from bayescli.core.numerics.arrays import Array, log_sum_exp, nan_as_impossible, quietly

_LARGEST_LOG_STRENGTH = 80.0  # the mass beyond is under 1e-17
_DIFFERENCE = 1e-4


class SharedPriorDensity(LogDensity):
    """Up to a constant, since its prior is improper."""

    has_gradient = True

    def __init__(self, pool: MultinomialPool) -> None:
        self._pool, self.size = pool, 1 + len(pool.totals)
        self._sizes, kinds = np.unique(pool.data.sum(axis=1), return_inverse=True)
        self._totals = np.stack([np.bincount(kinds, column) for column in pool.data.T], axis=1)
        self._groups_seen = (pool.data > 0).sum(axis=0)

    def _weights(self, points: Array) -> tuple[Array, Array, Array]:
        """The log of the mean; each category's effective count; and the log of the weights' sum over those counts'."""
        strength = np.exp(points[:, :1])
        worth = (1 + strength) / (np.maximum(self._sizes, 1) + strength)
        effective = np.maximum(worth @ self._totals, self._groups_seen) + 1
        logs = np.log(effective) + points[:, 1:] / np.sqrt(effective)
        log_sum = log_sum_exp(logs, axis=1)[:, None]
        return logs - log_sum, effective, log_sum - np.log(effective.sum(axis=1, keepdims=True))

    @quietly
    def value(self, points: Array) -> Array:
        log_strength, (log_mean, effective, drift) = points[:, 0], self._weights(points)
        value = self._pool.log_likelihood(np.exp(log_strength[:, None] + log_mean)) - log_strength / 2
        value += (log_mean - np.log(effective) / 2).sum(axis=1)
        # The softmax ignores the weights' sum, so that is held near its centre by a normal density of its own.
        total = effective.sum(axis=1)
        value += np.log(total) / 2 - total * drift[:, 0] ** 2 / 2
        return nan_as_impossible(np.where(np.abs(log_strength) < _LARGEST_LOG_STRENGTH, value, np.nan))

    @quietly
    def gradient(self, points: Array) -> Array:
        log_mean, effective, drift = self._weights(points)
        alpha, total = np.exp(points[:, :1] + log_mean), effective.sum(axis=1)
        slopes = self._pool.slopes(alpha)
        of_categories, of_sizes = slopes[:, :-1], slopes[:, -1:]
        by_strength = (alpha * (of_categories + of_sizes)).sum(axis=1)
        # Through the softmax, a weight raises its own share and lowers each share in proportion.
        by_log_mean = alpha * of_categories + 1
        by_weights = by_log_mean - np.exp(log_mean) * (by_log_mean.sum(axis=1, keepdims=True) + total[:, None] * drift)

        # The strength also moves the effective counts, and with them the weights and their Jacobian.
        nudged = points + _DIFFERENCE * np.eye(1, self.size)
        growth = np.log(self._weights(nudged)[1] / effective) / _DIFFERENCE
        moved = (by_weights * (1 - points[:, 1:] / np.sqrt(effective) / 2) - 1 / 2) * growth
        of_total = (effective * growth).sum(axis=1) * (1 / total / 2 + drift[:, 0] - drift[:, 0] ** 2 / 2)
        return np.column_stack([by_strength - 1 / 2 + moved.sum(axis=1) + of_total, by_weights / np.sqrt(effective)])

    def starts(self) -> Starts:
        points = np.outer(STRENGTHS_TO_TRY, np.eye(1, self.size))
        values = np.r_[-np.inf, self.value(points), -np.inf]
        return Starts(points[(values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:])])

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        """The mean shares and, last, the strength."""
        return np.asarray(np.exp(np.c_[self._weights(points)[0], points[:, 0]]))
