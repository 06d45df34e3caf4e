"""Given its scales, a model with normal priors and noise is one big normal distribution. This lays it out.

The unknowns are a few *dense* ones (coefficients, and the levels of smaller groupings) and one *block* that
falls apart level by level: the largest grouping, or shrunk slopes after a rotation. Every cost is linear in
the block's size. Dense vectors carry a last entry of -1, which stands for the response.

    squared residuals = dense' within dense + the sum over the levels of |root @ effects + rows @ dense|^2
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array, Cached, consecutive, distinct_rows, quietly, spans
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.design.rows import Products
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.design.triangular import triangular, triangular_inverse
from bayescli.core.regression.gaussian.block_products import BlockProducts
from bayescli.core.regression.gaussian.coordinates import Coordinates, Sites, coordinates_of
from bayescli.core.regression.gaussian.small_matrices import level_roots
from bayescli.core.regression.plan import Plan, Unknowns
from bayescli.errors import BayesError
from bayescli.messages.regression import OUT_OF_RANGE

_LOST_IN_ROUNDING = 1e-12  # of the response's sum of squares
_RANK_TOLERANCE = 1e-10
_VECTORS_PER_POINT = 4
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


class _Squares(NamedTuple):
    """The terms of the equation above."""

    roots: Array
    """(levels, slopes, slopes)"""
    rows: Array
    """(slopes, levels, size + 1)"""
    within: Array


class System:
    """With `rotate`, many slopes may become the block, so that no matrix of their size is factored again."""

    @quietly
    def __init__(self, plan: Plan, products: Products, sites: Sites, rotate: bool = False) -> None:
        self.plan, self.products, self.count = plan, products, products.rows
        coordinates = coordinates_of(plan, sites, rotate and not plan.design.groups)
        data = products.factor @ coordinates.to_centred
        whitener, log_volume = _whitener(coordinates, data / plan.noise(plan.start[None])[0])
        self.constant = float(products.log_constant + coordinates.prior_rows.log_constant + log_volume)
        """The part of the log density that no scale changes."""

        kept = np.flatnonzero(~coordinates.shrunk) if coordinates.can_rotate else np.arange(len(whitener))
        whitener = whitener[:, kept]
        self.fixed = len(kept) - 1
        """How many of the dense unknowns are coefficients. They come first."""
        self.learned = np.flatnonzero(coordinates.shrunk[kept])
        """Which of those have the learned scale as their prior sd."""
        self.centred, self._to_mean = Linear(coordinates.to_centred @ whitener, None), coordinates.to_mean @ whitener

        sizes = [own[..., 0].size for own in products.own]
        self.block = int(np.argmax(sizes)) if sizes else None
        """The grouping that is the block."""
        smaller = {index: size for index, size in enumerate(sizes) if index != self.block}
        self.spans = dict(zip(smaller, consecutive(list(smaller.values()), self.fixed)))
        """Where each other grouping's effects are among the dense unknowns."""
        self.size = self.fixed + sum(smaller.values())
        limits.check(self.size - self.fixed, limits.CROSSED_EFFECTS, "group effects outside the largest grouping")
        self.prior_rows = coordinates.prior_rows.rows @ whitener
        self.prior_gram = self._widened_gram(self.prior_rows)

        if coordinates.can_rotate:
            roots, self.rows, self.within = self._rotated_block(coordinates, data, data @ whitener)
        else:
            roots, self.rows, self.within = self._grouped_block(self._widened_gram(data @ whitener))
        self.dimension = self.size + self.rows[..., 0].size

        # Levels with the same cross-products, as in a balanced design, are of one kind, which is factored once.
        examples, self.kinds = distinct_rows(roots.reshape(len(roots), roots.shape[1] ** 2))
        self.roots = roots[examples].transpose(1, 2, 0)[:, :, None].copy()
        self.repeats = np.bincount(self.kinds, minlength=len(examples))

    def _rotated_block(self, coordinates: Coordinates, data: Array, of_dense: Array) -> _Squares:
        """Along the shrunk columns' singular vectors, each slope is a level by itself."""
        left, strengths, right = np.linalg.svd(data[:, coordinates.shrunk], full_matrices=False)
        self.centred = self.centred._replace(rotated=coordinates.to_centred[:, coordinates.shrunk] @ right.T)
        rows = left.T @ of_dense
        return _Squares(strengths[:, None, None], rows[None], self._widened_gram(of_dense - left @ rows))

    def _grouped_block(self, gram: Array) -> _Squares:
        """`gram` has the coefficients' cross-products, and gets those of the dense groupings in place."""
        products = self.products
        if self.block is None:
            return _Squares(np.zeros((0, 0, 0)), np.zeros((0, 0, self.size + 1)), gram)
        of_block = products.own[self.block]
        limits.check(of_block[..., 0].size * self.size, limits.KEPT_NUMBERS // 2, "pairs of group effects")
        for index in self.spans:
            own = self._places(index, np.arange(len(products.own[index])))
            gram[own.ravel()] = self._with_coefficients(index).reshape(-1, self.size + 1)
            gram[:, own.ravel()] = gram[own.ravel()].T
            gram[own[:, :, None], own[:, None]] = products.own[index]

        block_with_dense, slopes = self._with_coefficients(self.block), np.arange(of_block.shape[1])[:, None]
        for (a, b), (first, second, sums) in products.crossed.items():
            if b == self.block:
                a, b, first, second, sums = b, a, second, first, sums.transpose(0, 2, 1)
            columns = self._places(b, second)[:, None]
            if a == self.block:
                block_with_dense[first[:, None, None], slopes, columns] = sums
            else:
                places = self._places(a, first)[:, :, None]
                gram[places, columns] = gram[columns, places] = sums

        # Complete the square in each level's effects.
        roots, inverses = level_roots(of_block)
        rows = np.ascontiguousarray((inverses @ block_with_dense).transpose(1, 0, 2))
        flat = rows.reshape(-1, self.size + 1)
        return _Squares(roots, rows, gram - flat.T @ flat)

    def _places(self, grouping: int, levels: Array) -> Array:
        """Of these levels' effects among the dense unknowns: (levels, slopes)."""
        count, slopes = self.products.own[grouping].shape[:2]
        return np.asarray(self.spans[grouping].start + levels[:, None] + count * np.arange(slopes))

    def _with_coefficients(self, grouping: int) -> Array:
        """Its effects' cross-products with them: (levels, slopes, size + 1)."""
        return self.widened(self.products.fixed[grouping] @ self.centred.fixed)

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

    def has_plain_slopes(self) -> bool:
        """Whether the learned slopes meet only the rows and their own priors."""
        return not (self.plan.design.groups or self.prior_gram[self.learned].any())

    def leaves_no_noise(self) -> bool:
        """There are rows to spare, yet what the groups leave unexplained is lost in the sums' rounding."""
        within = self.within
        if self.plan.design.count < self.dimension + 1:
            return False
        if not np.isfinite(within).all():
            raise BayesError(OUT_OF_RANGE)
        explained = within[-1, :-1] @ np.linalg.lstsq(within[:-1, :-1], within[-1, :-1], rcond=_RANK_TOLERANCE)[0]
        total = within[-1, -1] + (self.rows[..., -1] ** 2).sum()
        return bool(within[-1, -1] - explained < _LOST_IN_ROUNDING * total)

    def widened(self, matrix: Array) -> Array:
        """Make room, before the last column, for the dense groupings."""
        gap = np.zeros((*matrix.shape[:-1], self.size - self.fixed))
        return np.concatenate([matrix[..., :-1], gap, matrix[..., -1:]], axis=-1)

    def _widened_gram(self, rows: Array) -> Array:
        return self.widened(self.widened(rows.T @ rows).T)

    @Cached
    def block_products(self) -> BlockProducts:
        return BlockProducts(self.rows, self.kinds, self.repeats)

    def batches(self, count: int, rows: int = 0) -> list[slice]:
        """Pieces of a batch of points that fit in the processor's cache. Each point needs `rows` further numbers."""
        width = self.size + 1
        of_matrices = width * (width if self.block_products.are_tabled else self.dimension)
        each = of_matrices + _VECTORS_PER_POINT * self.dimension + rows
        return spans(count, max(_CACHED_NUMBERS // each, min(_SMALLEST_BATCH, _MOST_NUMBERS // each)))


def _whitener(coordinates: Coordinates, data: Array) -> tuple[Array, float]:
    """From new coordinates to these, and its log volume with a normal's constant for each that is not shrunk.

    Those become about standard normal, so that forming their cross-products squares no bad condition.
    """
    plain, whitener = np.flatnonzero(~coordinates.shrunk), np.eye(len(coordinates.shrunk))
    factor = triangular(np.vstack([data, coordinates.prior_rows.rows])[:, plain].T)
    unknown, pivots = plain[:-1], np.diag(factor)[:-1]
    if not (np.isfinite(factor).all() and pivots.all()):
        raise BayesError(OUT_OF_RANGE)
    whitener[np.ix_(unknown, unknown)] = triangular_inverse(factor[:-1, :-1])
    whitener[unknown, -1] = -np.linalg.solve(factor[:-1, :-1], factor[:-1, -1])
    return whitener, len(unknown) * LOG_ROOT_TWO_PI - np.log(np.abs(pivots)).sum()
