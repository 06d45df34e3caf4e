"""The normal posterior of a system at each of a batch of scales."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import TypeVar

import numpy as np

from bayescli.core.numerics.arrays import Array, in_parallel, quietly
from bayescli.core.regression.design.triangular import triangular_inverse
from bayescli.core.regression.gaussian.small_matrices import inverse_root, times
from bayescli.core.regression.gaussian.system import Solved, System

_SOLVED_AT_ONCE = 16
_LOST_PIVOT = 1e-14  # of its diagonal entry: what is left is rounding, in which a search would find humps
_Batch = TypeVar("_Batch")


def cholesky(matrices: Array) -> tuple[Array, Array]:
    """Also says which could be factored; scales far out in a tail may be too extreme."""
    try:
        factors = np.linalg.cholesky(matrices)
        if np.isfinite(np.einsum("bii->", factors)):
            return factors, np.ones(len(matrices), dtype=bool)
    except np.linalg.LinAlgError:
        pass
    if len(matrices) > matrices.shape[1]:
        return _cholesky_by_columns(matrices)
    if len(matrices) == 1:
        return np.eye(matrices.shape[1])[None], np.zeros(1, dtype=bool)
    first, second = (cholesky(half) for half in np.array_split(matrices, 2))
    return np.concatenate([first[0], second[0]]), np.r_[first[1], second[1]]


def _cholesky_by_columns(matrices: Array) -> tuple[Array, Array]:
    """LAPACK gives up on a whole batch for one failure. Here a failure is only a NaN."""
    lower = np.zeros_like(matrices)
    for j in range(matrices.shape[1]):
        column = matrices[:, j:, j] - (lower[:, j:, :j] @ lower[:, j, :j, None])[..., 0]
        lower[:, j:, j] = column / np.sqrt(column[:, :1])
    factored = np.asarray(np.isfinite(lower).all(axis=(1, 2)))
    return np.where(factored[:, None, None], lower, np.eye(matrices.shape[1])), factored


def chosen_from(first: _Batch, second: _Batch, chosen: Array, fields: tuple[str, ...]) -> _Batch:
    """A copy of the first whose fields, which have the points first, are the second's where not chosen."""
    merged = copy.copy(first)
    for name in fields:
        mine = getattr(first, name)
        setattr(merged, name, np.where(chosen.reshape(-1, *[1] * (mine.ndim - 1)), mine, getattr(second, name)))
    return merged


class Factor:
    """`local` multiplies the prior variance of each slope whose prior is learned."""

    @quietly
    def __init__(self, system: System, points: Array, local: Array | None = None) -> None:
        self.system, self.points, self.local, plan = system, points, local, system.plan
        self.noise, slope_scale = plan.noise(points), plan.slope_scale(points)
        gram = system.within / self.noise[:, None, None] ** 2
        gram += system.prior_gram
        log_density = system.constant + plan.log_prior(points) - system.count * np.log(self.noise)
        if system.learned.size:
            variances = slope_scale[:, None] ** 2 * (np.ones(len(system.learned)) if local is None else local)
            gram[:, system.learned, system.learned] += 1 / variances
            log_density -= np.log(variances).sum(axis=1) / 2
        for index, span in system.spans.items():
            whitener, log_determinant = plan.whitener(index, points)
            places = np.arange(span.start, span.stop).reshape(len(whitener), -1)
            gram[:, places[:, None], places] += np.einsum("kib,kjb->bij", whitener, whitener)[..., None]
            log_density += places.shape[1] * log_determinant
        self.root = (slope_scale[None, None] if system.block is None else plan.root(system.block, points))[..., None]
        if system.rows.size:
            whitener = inverse_root(self._reach())
            gram += system.block_products.weighted(times(whitener.swapaxes(0, 1), whitener) / self.noise[:, None] ** 2)
            log_density += np.log(np.einsum("ii...->i...", whitener)).sum(axis=0) @ system.repeats
        # The last pivot is the misfit; the 1 keeps it positive when the fit is exact.
        gram[:, -1, -1] += 1
        self.lower, factored = cholesky(gram)
        pivots = np.einsum("bii->bi", self.lower)
        factored &= (pivots**2 > _LOST_PIVOT * np.einsum("bii->bi", gram)).all(axis=1)
        log_density -= np.log(pivots[:, :-1]).sum(axis=1) + (pivots[:, -1] ** 2 - 1) / 2
        self.log_density: Array = np.where(factored & np.isfinite(log_density), log_density, -np.inf)
        """The log of the prior of the scales times the marginal likelihood."""

    def at(self, points: Array) -> Factor:
        return Factor(self.system, points, self.local)

    def _reach(self) -> Array:
        return times(self.system.roots, self.root / self.noise[:, None])

    def where(self, chosen: Array, other: Factor) -> Factor:
        """This factor at the chosen points, and the other elsewhere."""
        merged = chosen_from(self, other, chosen, ("points", "noise", "lower", "log_density"))
        merged.root = np.where(chosen[:, None], self.root, other.root)
        for name in ("inverse", "block_maps"):
            merged.__dict__.pop(name, None)
        return merged

    @cached_property
    def inverse(self) -> Array:
        """The dense unknowns are this times (standard normals + `centre`)."""
        return triangular_inverse(self.lower[:, :-1, :-1].transpose(0, 2, 1))

    @property
    def centre(self) -> Array:
        return self.lower[:, -1, :-1]

    @cached_property
    def block_maps(self) -> tuple[Array, Array]:
        """A level's effects are spread @ (standard normals) - gain @ rows @ dense; (slopes, slopes, points, levels)."""
        reach = self._reach()
        whitener = inverse_root(reach.swapaxes(0, 1))
        spread = times(self.root, whitener.swapaxes(0, 1))
        gain = times(spread, times(whitener, reach.swapaxes(0, 1))) / self.noise[:, None]
        return spread.take(self.system.kinds, axis=-1), gain.take(self.system.kinds, axis=-1)

    def _solve(self, values: Array) -> Array:
        if len(self.lower) == 1:
            return np.asarray(values @ self.inverse[0].T)
        if "inverse" in self.__dict__ or values.shape[1] <= _SOLVED_AT_ONCE:
            return np.asarray((self.inverse @ values[..., None])[..., 0])
        solution = values[..., None].copy()
        for end in range(values.shape[1], 0, -_SOLVED_AT_ONCE):
            part = slice(max(end - _SOLVED_AT_ONCE, 0), end)
            upper = self.lower[:, part, :end].transpose(0, 2, 1)
            solution[:, part] = np.linalg.solve(upper[:, part], solution[:, part])
            solution[:, : part.start] -= upper[:, : part.start] @ solution[:, part]
        return solution[..., 0]

    def transport(self, normals: Array) -> Solved:
        """Standard normals, of shape (points, dimension), become draws; zeros become the mean."""
        system = self.system
        dense = np.full((len(normals), system.size + 1), -1.0)
        dense[:, :-1] = self._solve(normals[:, : system.size] + self.centre)
        slopes, levels, _ = system.rows.shape
        block = normals[:, system.size :].reshape(len(normals), slopes, levels).swapaxes(0, 1)
        if system.rows.size:
            spread, gain = self.block_maps
            block = (spread * block).sum(axis=1) - (gain * (dense @ system.rows.swapaxes(1, 2))).sum(axis=1)
        return Solved(dense, block)

    def draw(self, random: np.random.Generator) -> Solved:
        return self.transport(random.standard_normal((len(self.points), self.system.dimension)))

    def pull_back(self, gradient: Solved) -> Array:
        """A gradient in the unknowns, as one in the standard normals."""
        dense, block = gradient
        if self.system.rows.size:
            spread, gain = self.block_maps
            dense = dense - ((gain * block[:, None]).sum(axis=0) @ self.system.rows).sum(axis=0)
            block = (spread * block[:, None]).sum(axis=0)
        if len(self.lower) == 1:
            return np.hstack([dense[:, :-1] @ self.inverse[0], *block])
        return np.hstack([(dense[:, None, :-1] @ self.inverse)[:, 0], *block])

    def whiten(self, dense: Array) -> Array:
        return np.asarray((dense[:, None, :-1] @ self.lower[:, :-1, :-1])[:, 0] - self.centre)

    def moments(
        self, dense: Array, mixing: Array | None = None, levels: Array | None = None, weights: Array | None = None
    ) -> tuple[Array, Array]:
        """Means and variances, each (points, n), of n linear functions, when the block has one slope.

        Their coefficients are `dense`, and on the block either the rows of `mixing` or `weights` at `levels`.
        """
        loading, variance = dense[None], np.zeros(1)
        if mixing is not None:
            spread, gain = (part[0, 0] for part in self.block_maps)
            moved = np.tensordot(gain[:, None] * self.system.rows[0].T, mixing, axes=(2, 1)).swapaxes(1, 2)
            loading, variance = dense - moved, spread**2 @ (mixing**2).T
        elif levels is not None and weights is not None:
            spread, gain = (part[0, 0][:, levels] * weights for part in self.block_maps)
            loading, variance = dense - gain[..., None] * self.system.rows[0, levels], spread**2
        whitened = loading[..., :-1] @ self.inverse
        mean = (whitened @ self.centre[..., None])[..., 0] - loading[..., -1]
        return mean, variance + np.einsum("bnm,bnm->bn", whitened, whitened)

    def irregular_moments(self) -> tuple[Array, Array]:
        """At the first point: the means and variances of the quantities whose priors are not normal."""
        functions = self.system.priored.take(self.system.plan.irregular)
        means, variances = self.moments(self.system.widened(functions.fixed), functions.rotated)
        return means[0], variances[0]


def log_density(system: System, points: Array) -> Array:
    return np.concatenate(
        in_parallel(lambda span: Factor(system, points[span]).log_density, system.batches(len(points)))
    )
