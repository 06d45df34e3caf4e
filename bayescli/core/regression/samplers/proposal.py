"""Proposals for a model's scales. The log of a scale that may be zero has a long lower tail and a cliff above."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.inference.run import HeavyTailed
from bayescli.core.numerics.arrays import Array

_SCORES = np.array([-2.2, -1.3, -0.6, 0.0, 0.6, 1.3, 2.2])
_DF = 10.0


def _broken_line(x: Array, knots: Array, values: Array) -> tuple[Array, Array]:
    """Column by column, continued straight past the ends; and its slopes."""
    piece = np.clip((x[:, None] > knots).sum(axis=1) - 1, 0, len(knots) - 2), np.arange(x.shape[1])
    slopes = (np.diff(values, axis=0) / np.diff(knots, axis=0))[piece]
    return values[piece] + slopes * (x - knots[piece]), slopes


class Skewed(NamedTuple):
    """Correlated t scores, each bent to pass through its scale's quantiles."""

    quantiles: Array
    scores: HeavyTailed

    @staticmethod
    def around(peak: Array, covariance: Array) -> Skewed:
        sd = np.sqrt(np.diag(covariance))
        root = np.linalg.cholesky(covariance / np.outer(sd, sd))
        return Skewed(peak + 1.1 * _SCORES[:, None] * sd, HeavyTailed(0 * peak, root, _DF))

    @property
    def centre(self) -> Array:
        return np.asarray(self.quantiles[len(_SCORES) // 2])

    def _marks(self) -> Array:
        return np.broadcast_to(_SCORES[:, None], self.quantiles.shape)

    def fitted(self, points: Array, weights: Array) -> Skewed:
        """Leans on the present shape where the weighted points are effectively few."""
        weights = weights / weights.sum()
        quantiles = np.empty_like(self.quantiles)
        for axis, order in enumerate(np.argsort(points, axis=0).T):
            below = np.cumsum(weights[order]) - weights[order] / 2
            quantiles[:, axis] = np.interp(special.ndtr(_SCORES), below, points[order, axis])
        trust = 1 / (1.05 + 10 * (weights @ weights))
        bent = self._replace(quantiles=trust * quantiles + (1 - trust) * self.quantiles)
        return bent._replace(scores=HeavyTailed.fitted(bent._scores_of(points)[0], weights, self.scores))

    def _scores_of(self, points: Array) -> tuple[Array, Array]:
        return _broken_line(points, self.quantiles, self._marks())

    def draw(self, random: np.random.Generator, count: int) -> Array:
        return _broken_line(self.scores.draw(random, count), self._marks(), self.quantiles)[0]

    def log_density(self, points: Array) -> Array:
        scores, slopes = self._scores_of(points)
        return np.asarray(self.scores.log_density(scores) + np.log(slopes).sum(axis=1))

    def walk(self, random: np.random.Generator, points: Array, stride: float) -> tuple[Array, Array]:
        """A symmetric step in the scores; and the log of the Jacobian that Metropolis-Hastings needs for it."""
        scores, before = self._scores_of(points)
        steps = stride * (self.scores.draw(random, len(points)) - self.scores.centre)
        moved, after = _broken_line(scores + steps, self._marks(), self.quantiles)
        return moved, np.log(before * after).sum(axis=1)
