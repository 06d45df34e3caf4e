"""With more slopes than rows, factor a matrix of the rows' size instead (Bhattacharya et al., 2016)."""

from __future__ import annotations

import copy

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.gaussian.factor import cholesky, chosen_from
from bayescli.core.regression.gaussian.system import Solved, System

_RANK_TOLERANCE = 1e-13
_WORTHWHILE = 1.7  # the rows and the slopes together, over the slopes: up to here the dual's matrices are the cheaper


def few_rows(system: System) -> Array | None:
    """The data as no more rows than their rank, if the model is simple enough and they are the fewer."""
    if not system.has_plain_slopes():
        return None
    strengths, axes = np.linalg.eigh(system.within)
    kept = strengths > _RANK_TOLERANCE * strengths[-1]
    rows: Array = (axes[:, kept] * np.sqrt(strengths[kept])).T
    return rows if len(rows) + system.size < _WORTHWHILE * len(system.learned) else None


class DualFactor:
    """What the Gibbs sampler needs of a `Factor`, for normal noise and slopes with local scales."""

    def __init__(self, system: System, rows: Array, points: Array, local: Array) -> None:
        self.system, self.rows, self.local = system, rows, np.sqrt(local)
        self.others = np.delete(np.arange(system.size + 1), system.learned)
        self.columns = rows[:, system.learned]
        scaled = self.columns * self.local[:, None]
        self.kernel = scaled @ scaled.transpose(0, 2, 1)
        self._factor(points)

    def at(self, points: Array) -> DualFactor:
        moved = copy.copy(self)
        moved._factor(points)
        return moved

    @quietly
    def _factor(self, points: Array) -> None:
        system, count, others = self.system, len(self.rows), self.rows[:, self.others]
        self.points, self.noise = points, system.plan.noise(points)[:, None]
        self.scale = system.plan.slope_scale(points)[:, None]
        # In units of the noise, the rows' covariance is the identity plus the slopes' share. Bordering it with
        # the other columns whitens those too.
        bordered = np.empty((len(points), count + len(self.others), count + len(self.others)))
        self.covariance = bordered[:, :count, :count]
        np.multiply(self.kernel, (self.scale / self.noise)[..., None] ** 2, out=self.covariance)
        self.covariance += np.eye(count)
        bordered[:, count:, :count], bordered[:, :count, count:] = others.T, others
        bordered[:, count:, count:] = 2 * others.T @ others + np.eye(len(self.others))
        lower, factored = cholesky(bordered)
        whitened = lower[:, count:, :count] / self.noise[..., None]
        gram = whitened @ whitened.transpose(0, 2, 1) + system.prior_gram[self.others[:, None], self.others]
        gram[:, -1, -1] += 1
        self.lower, also = cholesky(gram)
        pivots = np.hstack([np.einsum("bii->bi", lower)[:, :count], np.einsum("bii->bi", self.lower)])
        log_density = system.plan.log_prior(points) - system.count * np.log(self.noise[:, 0])
        log_density -= np.log(pivots[:, :-1]).sum(axis=1) + pivots[:, -1] ** 2 / 2
        self.log_density: Array = np.where(factored & also & np.isfinite(log_density), log_density, -np.inf)

    def where(self, chosen: Array, other: DualFactor) -> DualFactor:
        return chosen_from(self, other, chosen, ("points", "noise", "scale", "covariance", "lower", "log_density"))

    def draw(self, random: np.random.Generator) -> Solved:
        """The other coefficients from their marginal; then slopes from their prior, corrected by the residuals."""
        chains, spreads = len(self.points), self.scale * self.local
        dense = np.full((chains, self.system.size + 1), -1.0)
        normals = random.standard_normal((chains, len(self.others) - 1)) + self.lower[:, -1, :-1]
        upper = self.lower[:, :-1, :-1].transpose(0, 2, 1)
        dense[:, self.others[:-1]] = np.linalg.solve(upper, normals[..., None])[..., 0]
        dense[:, self.system.learned] = spreads * random.standard_normal(spreads.shape)
        residuals = dense @ self.rows.T / self.noise + random.standard_normal((chains, len(self.rows)))
        correction = np.linalg.solve(self.covariance, residuals[..., None])[..., 0] @ self.columns
        dense[:, self.system.learned] -= spreads**2 / self.noise * correction
        return Solved(dense, np.empty((0, chains, 0)))
