"""Given its scales, a model with normal priors and noise is one big normal distribution. This lays it out.

The unknowns are a few *dense* ones (coefficients, and the levels of smaller groupings) and one *block* that
falls apart level by level: the largest grouping, or shrunk slopes after a rotation. Every cost is linear in
the block's size. Dense vectors carry a last entry of -1, which stands for the response.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array, Cached, distinct_rows, quietly, spans
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.design.rows import Products
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.design.triangular import triangular, triangular_inverse
from bayescli.core.regression.gaussian.coordinates import Sites, coordinates_of
from bayescli.core.regression.gaussian.small_matrices import level_roots
from bayescli.core.regression.plan import Plan, Unknowns
from bayescli.errors import BayesError
from bayescli.messages.regression import OUT_OF_RANGE

_LOST_IN_ROUNDING = 1e-12  # of the response's sum of squares
_RANK_TOLERANCE = 1e-10
_MOST_DENSE_PRODUCTS, _MOST_SPARSE_PRODUCTS = 20_000_000, 40_000_000
_SPARSE_COST = 20  # how much more an entry of a sparse product costs than one of a dense product
_CACHED_NUMBERS, _SMALLEST_BATCH, _MOST_NUMBERS = 400_000, 4, 2_000_000


class Solved(NamedTuple):
    """The system's own unknowns, at each of a batch of points; or a gradient in them."""

    dense: Array
    """(points, size + 1), ending in -1."""
    block: Array
    """(slopes, points, levels)."""


class Linear(NamedTuple):
    """Linear functions of the coefficients and any prior_mean, a row for each, in the system's unknowns."""

    fixed: Array
    """On the dense unknowns but for the groupings'."""
    rotated: Array | None
    """On the block, where that is rotated slopes."""

    def take(self, rows: Array) -> Linear:
        return Linear(self.fixed[rows], None if self.rotated is None else self.rotated[rows])


class System:
    """With `rotate`, many slopes may become the block, so that no matrix of their size is factored again."""

    @quietly
    def __init__(self, plan: Plan, products: Products, sites: Sites, rotate: bool = False) -> None:
        self.plan, self.products, self.count, design = plan, products, products.rows, plan.design
        to_centred, to_mean, prior_rows, shrunk, rotate = coordinates_of(plan, sites, rotate and not design.groups)

        # Whiten the other coordinates, so that forming cross-products below squares no bad condition.
        data = products.factor @ to_centred
        settled, whiten = np.flatnonzero(~shrunk), np.eye(len(shrunk))
        factor = triangular(np.vstack([data / plan.noise(plan.start[None])[0], prior_rows.rows])[:, settled].T)
        if not (np.isfinite(factor).all() and np.diag(factor)[:-1].all()):
            raise BayesError(OUT_OF_RANGE)
        whiten[np.ix_(settled[:-1], settled[:-1])] = triangular_inverse(factor[:-1, :-1])
        whiten[settled[:-1], -1] = -np.linalg.solve(factor[:-1, :-1], factor[:-1, -1])
        kept = settled if rotate else np.arange(len(shrunk))
        whiten = whiten[:, kept]
        self.centred, self._to_mean = Linear(to_centred @ whiten, None), to_mean @ whiten
        self.fixed, self.learned = len(kept) - 1, np.flatnonzero(shrunk[kept])
        log_volume = (len(settled) - 1) * LOG_ROOT_TWO_PI - np.log(np.abs(np.diag(factor)[:-1])).sum()
        self.constant = float(products.log_constant + prior_rows.log_constant + log_volume)

        self.block = int(np.argmax([own[..., 0].size for own in products.own])) if design.groups else None
        self.spans, start = {}, self.fixed
        for index, own in enumerate(products.own):
            if index != self.block:
                self.spans[index] = slice(start, start := start + own[..., 0].size)
        self.size = start
        limits.check(self.size - self.fixed, limits.CROSSED_EFFECTS, "group effects outside the largest grouping")
        self.prior_rows = prior_rows.rows @ whiten
        self.prior_gram = self._widened_gram(self.prior_rows)
        whitened = data @ whiten
        if rotate:
            left, strengths, right = np.linalg.svd(data[:, shrunk], full_matrices=False)
            self.centred = self.centred._replace(rotated=to_centred[:, shrunk] @ right.T)
            self.rows = (left.T @ whitened)[None]
            roots, self.within = strengths[:, None, None], self._widened_gram(whitened - left @ self.rows[0])
        else:
            roots = self._add_groupings(products, self._widened_gram(whitened))

        # Levels with the same cross-products, as in a balanced design, are factored once.
        kinds, self.kinds = distinct_rows(roots.reshape(len(roots), roots.shape[1] ** 2))
        self.roots = roots[kinds].transpose(1, 2, 0)[:, :, None].copy()
        self.repeats = np.bincount(self.kinds, minlength=len(kinds))
        self.dimension = self.size + self.rows[..., 0].size

    def _located(self, shear: Shear) -> Linear:
        fixed, rotated = np.vstack([shear.apply(self.centred.fixed)[:-1], self._to_mean]), self.centred.rotated
        if rotated is not None:
            rotated = np.vstack([shear.apply(rotated)[:-1], np.zeros((len(self._to_mean), rotated.shape[1]))])
        return Linear(fixed, rotated)

    @cached_property
    def reported(self) -> Linear:
        return self._located(self.plan.design.reported)

    @cached_property
    def priored(self) -> Linear:
        return self._located(self.plan.priored)

    def _fixed_part(self, solved: Solved) -> Array:
        return np.c_[solved.dense[:, : self.fixed], solved.dense[:, -1]] if self.spans else solved.dense

    def values(self, functions: Linear, solved: Solved) -> Array:
        values: Array = self._fixed_part(solved) @ functions.fixed.T
        return values if functions.rotated is None else values + solved.block[0] @ functions.rotated.T

    def effects(self, solved: Solved) -> list[Array]:
        """For each grouping: (slopes, points, levels)."""

        def of_dense(index: int, slopes: int) -> Array:
            return solved.dense[:, self.spans[index]].reshape(len(solved.dense), slopes, -1).swapaxes(0, 1)

        groups = enumerate(self.plan.design.groups)
        return [solved.block if index == self.block else of_dense(index, len(group.cells)) for index, group in groups]

    def unknowns(self, scales: Array, solved: Solved) -> Unknowns:
        prior_mean = self._fixed_part(solved) @ self._to_mean.T
        return Unknowns(scales, self.values(self.centred, solved), prior_mean, self.effects(solved))

    def pulled_back(self, forces: list[tuple[Linear, Array]], by_effects: list[Array], count: int) -> Solved:
        """Gradients in linear functions and in the effects, at so many points, as one in the system's unknowns."""
        fixed, block = np.zeros((count, self.fixed + 1)), np.zeros((len(self.rows), count, self.rows.shape[1]))
        for functions, force in forces:
            fixed += force @ functions.fixed
            if functions.rotated is not None:
                block += force @ functions.rotated
        dense = self.widened(fixed)
        for index, force in enumerate(by_effects):
            if index == self.block:
                block = force
            else:
                dense[:, self.spans[index]] = np.hstack(list(force))
        return Solved(dense, block)

    def leaves_no_noise(self) -> bool:
        """There are rows to spare, yet what the groups leave unexplained is lost in the sums' rounding."""
        within = self.within
        if self.plan.design.count < self.dimension + 1:
            return False
        if not np.isfinite(within).all():
            raise BayesError(OUT_OF_RANGE)
        explained = within[-1, :-1] @ np.linalg.lstsq(within[:-1, :-1], within[-1, :-1], rcond=_RANK_TOLERANCE)[0]
        return bool(within[-1, -1] - explained < _LOST_IN_ROUNDING * (within[-1, -1] + (self.rows[..., -1] ** 2).sum()))

    def widened(self, matrix: Array) -> Array:
        """Make room, before the last column, for the dense groupings."""
        gap = np.zeros((*matrix.shape[:-1], self.size - self.fixed))
        return np.concatenate([matrix[..., :-1], gap, matrix[..., -1:]], axis=-1)

    def _widened_gram(self, rows: Array) -> Array:
        return self.widened(self.widened(rows.T @ rows).T)

    def _add_groupings(self, products: Products, gram: Array) -> Array:
        """Each level of the block becomes rows `roots @ effects + rows @ dense`; `within` is what remains."""
        self.within, self.rows = gram, np.zeros((0, 0, self.size + 1))
        if self.block is None:
            return np.zeros((0, 0, 0))

        def places(grouping: int, levels: Array) -> Array:
            count, slopes = products.own[grouping].shape[:2]
            return np.asarray(self.spans[grouping].start + levels[:, None] + count * np.arange(slopes))

        limits.check(
            products.own[self.block][..., 0].size * self.size, limits.KEPT_NUMBERS // 2, "pairs of group effects"
        )
        across = self.widened(products.fixed[self.block] @ self.centred.fixed)
        for index in self.spans:
            own = places(index, np.arange(len(products.own[index])))
            gram[own.ravel()] = self.widened(products.fixed[index] @ self.centred.fixed).reshape(-1, self.size + 1)
            gram[:, own.ravel()] = gram[own.ravel()].T
            gram[own[:, :, None], own[:, None]] = products.own[index]
        for (a, b), (first, second, sums) in products.crossed.items():
            if b == self.block:
                a, b, first, second, sums = b, a, second, first, sums.transpose(0, 2, 1)
            if a == self.block:
                across[first[:, None, None], np.arange(sums.shape[1])[:, None], places(b, second)[:, None]] = sums
            else:
                rows, columns = places(a, first)[:, :, None], places(b, second)[:, None]
                gram[rows, columns] = gram[columns, rows] = sums
        roots, inverses = level_roots(products.own[self.block])
        self.rows = np.ascontiguousarray((inverses @ across).transpose(1, 0, 2))
        flat = self.rows.reshape(-1, self.size + 1)
        self.within = gram - flat.T @ flat
        return roots

    @Cached
    def _outer(self) -> Any:
        """Takes a weight for each (slope, slope, kind of level) to the weighted cross-products of `rows`."""
        slopes, levels, width = self.rows.shape
        if levels * (slopes * width) ** 2 <= _MOST_DENSE_PRODUCTS:
            order = np.argsort(self.kinds)
            products = np.einsum("iga,jgb->ijgab", self.rows[:, order], self.rows[:, order])
            sums = np.add.reduceat(products, np.cumsum(self.repeats) - self.repeats, axis=2) if levels else products
            return sums.reshape(-1, width * width)
        filled = (self.rows != 0).any(axis=0)
        if (filled.sum(axis=1) ** 2).sum() * slopes**2 > min(levels * width**2 / _SPARSE_COST, _MOST_SPARSE_PRODUCTS):
            return None
        from scipy import sparse

        kinds, rows = len(self.repeats), [sparse.coo_array(own) for own in self.rows]
        # Each level's entries are moved to its kind's own columns, so that one product sums them kind by kind.
        apart = [
            sparse.csr_array((own.data, (self.kinds[own.row] * width + own.col, own.row)), (kinds * width, levels))
            for own in rows
        ]
        products = [(first @ second).reshape((kinds, width * width)) for first in apart for second in rows]
        return sparse.vstack(products, format="csr")

    def block_gram(self, weights: Array) -> Array:
        """`weights` has shape (slopes, slopes, points, kinds)."""
        count, width = weights.shape[2], self.size + 1
        if self._outer is not None:
            return np.asarray(weights.transpose(2, 0, 1, 3).reshape(count, -1) @ self._outer).reshape(
                count, width, width
            )
        weighted = np.einsum("ijbg,jga->biga", weights[..., self.kinds], self.rows).reshape(count, -1, width)
        return np.asarray(self.rows.reshape(-1, width).T @ weighted)

    def batches(self, count: int, rows: int = 0) -> list[slice]:
        """Pieces of a batch of points that fit in the processor's cache."""
        each = (
            (self.size + 1) * (self.size + 1 if self._outer is not None else self.dimension) + 4 * self.dimension + rows
        )
        return spans(count, max(_CACHED_NUMBERS // each, min(_SMALLEST_BATCH, _MOST_NUMBERS // each)))
