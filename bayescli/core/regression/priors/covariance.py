"""The covariance of a group term's effects: an sd for each slope, and a uniform correlation matrix.

The correlations are built from partial ones, tanh(angle), each of which is a symmetric beta (Lewandowski, Kurowicka
and Joe 2009). Matrices have shape (slopes, slopes, points).
"""

from __future__ import annotations

import itertools

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import GroupTerm
from bayescli.core.regression.priors.block import Block
from bayescli.core.regression.priors.scales import Scales
from bayescli.core.spec import KNOWN, Spec

UNIFORM = Spec("uniform")


class Covariance(Block):
    """If `is_centred`, the sds and correlations that have priors are those at the predictors' means."""

    def __init__(self, term: GroupTerm, sds: Scales, known: dict[str, float], is_centred: bool) -> None:
        self.sds, self.is_centred, self._count = sds, is_centred, len(term.cells)
        self._pairs = list(itertools.combinations(range(self._count), 2))
        correlations = term.correlation_names()
        self._free = np.array([name not in known for name in correlations], dtype=bool)
        self._known_angles = np.arctanh([known[name] for name in correlations if name in known])
        self.correlations = [name for name in correlations if name not in known]
        self.names, self.is_proper = [*sds.names, *self.correlations], sds.is_proper
        self.start = np.r_[sds.start, np.zeros(len(self.correlations))]
        self.specs = sds.specs | dict.fromkeys(correlations, UNIFORM)
        self.specs |= {name: Spec(KNOWN, (value,)) for name, value in known.items()}

        self._shapes = np.array([(self._count - first) / 2 for first, _ in self._pairs])[self._free]
        self._shown_sds = [name in sds.names for name in term.sd_names()]
        self.moves_with_origin = is_centred and not np.array_equal(term.uncentring, np.eye(self._count))
        self._uncentring, self._centring = term.uncentring, np.linalg.inv(term.uncentring)

    def log_prior(self, u: Array) -> Array:
        log_prior = self.sds.log_prior(u[:, : self.sds.size])
        if not self.correlations:
            return log_prior
        log_heights = -2 * np.log(np.cosh(u[:, self.sds.size :])) @ self._shapes
        return np.asarray(log_prior + log_heights - special.betaln(self._shapes, 0.5).sum())

    def draw(self, random: np.random.Generator, count: int) -> Array:
        shares = random.beta(self._shapes, self._shapes, (count, len(self._shapes)))
        return np.hstack([self.sds.draw(random, count), special.logit(shares) / 2])

    def _lower(self, u: Array) -> Array:
        """The Cholesky factor of the covariance that the priors are on."""
        left = self.sds.values(u[:, : self.sds.size]).T.copy()
        if self._count == 1:
            return np.asarray(left[None])
        angles = np.empty((len(self._pairs), len(u)))
        angles[self._free], angles[~self._free] = u[:, self.sds.size :].T, self._known_angles[:, None]
        lower = np.zeros((self._count, self._count, len(u)))
        for (column, row), angle in zip(self._pairs, angles):
            lower[row, column], left[row] = left[row] * np.tanh(angle), left[row] / np.cosh(angle)
        lower[np.diag_indices(self._count)] = left
        return lower

    def root(self, u: Array) -> Array:
        """Of the covariance of the effects on the centred slopes."""
        lower = self._lower(u)
        return lower if self.is_centred else np.tensordot(self._centring, lower, axes=1)

    def whitener(self, u: Array) -> tuple[Array, Array]:
        """The inverse of `root`, by substitution, which gives infinities and no exception; and its log determinant."""
        lower = self._lower(u)
        target = np.eye(self._count) if self.is_centred else self._uncentring
        inverse = np.empty_like(lower)
        for row in range(self._count):
            earlier = (lower[row, :row, None] * inverse[:row]).sum(axis=0)
            inverse[row] = (target[row, :, None] - earlier) / lower[row, row]
        return inverse, -np.log(np.einsum("iip->ip", lower)).sum(axis=0)

    def rows(self, u: Array) -> Array:
        lower = self._lower(u)
        root = np.tensordot(self._uncentring, lower, axes=1) if self.is_centred else lower
        sds = np.linalg.norm(root, axis=1)
        unit = root / sds[:, None]
        correlations = [(unit[i] * unit[j]).sum(axis=0) for (i, j), free in zip(self._pairs, self._free) if free]
        return np.vstack([sds[self._shown_sds], np.clip(correlations, -1, 1).reshape(-1, len(u))]).T

    def supports(self) -> list[tuple[float, float]]:
        return [*self.sds.supports(), *[(-1.0, 1.0)] * len(self.correlations)]
