"""Given its scales, a model with normal priors and noise is one big normal distribution. This factors it.

The unknowns are a few *dense* ones (coefficients, and the levels of smaller groupings) and one *block* that
falls apart level by level: the largest grouping, or shrunk slopes after a rotation. Every cost is linear in
the block's size. Dense vectors carry a last entry of -1, which stands for the response.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly, spans
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.design.design import Products
from bayescli.core.regression.design.sums import triangular
from bayescli.core.regression.gaussian.least_squares import triangular_inverse
from bayescli.core.regression.plan import Plan

_WORTH_ROTATING = 12
_MOST_CHECKED = 600
_DENSE_OUTER_PRODUCTS = 2_000_000


class Sites(NamedTuple):
    """A normal prior, or a normal stand-in for another, on each of `Plan.located`. Precision 0 is none."""

    means: Array
    precisions: Array

    @staticmethod
    def of_normal_priors(plan: Plan) -> Sites:
        pairs = np.array(
            [spec.parameters if spec.name == "normal" else (0, np.inf) for spec in plan.located()]
        ).reshape(-1, 2)
        return Sites(pairs[:, 0].copy(), pairs[:, 1] ** -2.0)


class System:
    """With `rotate`, many slopes may become the block, so that no matrix of their size is factored again."""

    @quietly
    def __init__(self, plan: Plan, products: Products, sites: Sites, rotate: bool = False) -> None:
        self.plan, design = plan, plan.design
        size, extra = len(design.names), int(plan.prior_mean is not None)
        # Coordinates: slopes with a learned prior are measured from prior_mean, in their own units.
        expand = np.zeros((size + 1, size + extra + 1))
        expand[:size, :size], expand[size, -1] = np.diag(np.where(plan.learned, plan.units, 1)), 1
        if extra:
            expand[:size, size] = plan.learned
        shrunk = np.r_[plan.learned, np.zeros(extra + 1, dtype=bool)]
        rotate &= not design.groups and not (design.intercept and sites.precisions[0] and not plan.centred_intercept)
        precisions = sites.precisions.copy()
        if rotate and not shrunk.any():
            slopes = np.flatnonzero(precisions[int(design.intercept) :]) + design.intercept
            if len(slopes) > 3 * _WORTH_ROTATING:
                expand[slopes, slopes], expand[slopes, -1] = precisions[slopes] ** -0.5, -sites.means[slopes]
                shrunk[slopes], precisions[slopes] = True, 0
        rotate &= shrunk.sum() > _WORTH_ROTATING
        located = np.vstack([design.uncentring() @ expand, np.eye(extra, size + extra + 1, size)])
        priored = located.copy()
        if plan.centred_intercept:
            priored[0] = expand[0] - design.centres[-1] * expand[-1]
        prior_rows = np.sqrt(precisions)[:, None] * (priored + np.outer(sites.means, expand[-1]))

        # Whiten the other coordinates, so that forming cross-products below squares no bad condition.
        settled, whiten = np.flatnonzero(~shrunk), np.eye(len(shrunk))
        noise = plan.scales(plan.start[None]).noise[0]
        factor = triangular(np.vstack([products.factor @ expand / noise, prior_rows])[:, settled].T)
        whiten[np.ix_(settled[:-1], settled[:-1])] = triangular_inverse(factor[:-1, :-1])
        whiten[settled[:-1], -1] = -np.linalg.solve(factor[:-1, :-1], factor[:-1, -1])
        kept = settled if rotate else np.arange(len(shrunk))
        self.to_centred, self.to_located = (matrix @ whiten[:, kept] for matrix in (expand, located))
        self.to_priored = priored @ whiten[:, kept]
        self.fixed, self.learned = len(kept) - 1, np.flatnonzero(shrunk[kept])
        self.constant = float(np.log(precisions[precisions > 0]).sum() / 2 - np.log(np.abs(np.diag(factor)[:-1])).sum())
        self.constant -= design.count * LOG_ROOT_TWO_PI + design.sums.log_noise

        self.block = int(np.argmax([own[..., 0].size for own in products.own])) if design.groups else None
        self.spans, start = {}, self.fixed
        for index, own in enumerate(products.own):
            if index != self.block:
                self.spans[index] = slice(start, start := start + own[..., 0].size)
        self.size = start
        limits.check(self.size - self.fixed, limits.CROSSED_EFFECTS, "group effects outside the largest grouping")
        self.prior_gram = self._widened_gram(prior_rows @ whiten[:, kept])
        data = products.factor @ self.to_centred
        self.rotation: tuple[Array, Array] | None = None
        """Where the block is rotated slopes: the maps from it to the centred and to the located coefficients."""
        if rotate:
            left, strengths, right = np.linalg.svd(products.factor @ expand[:, shrunk], full_matrices=False)
            self.rotation = expand[:, shrunk] @ right.T, located[:, shrunk] @ right.T
            self.rows = (left.T @ data)[None]
            roots, self.within = strengths[:, None, None], self._widened_gram(data - left @ self.rows[0])
        else:
            roots = self._add_groupings(products, self._widened_gram(data))
        kinds, self.kinds = distinct_rows(roots.reshape(len(roots), roots.shape[1] ** 2))
        self.roots, self.repeats = (
            roots[kinds].transpose(1, 2, 0)[:, :, None].copy(),
            np.bincount(self.kinds, minlength=len(kinds)),
        )
        self._outer = self._outer_products()
        self.dimension = self.size + self.rows[..., 0].size

    def leaves_no_noise(self) -> bool:
        """There are rows to spare, yet what the groups leave unexplained is lost in the sums' rounding."""
        design, within = self.plan.design, self.within
        if design.count < self.dimension + 1 or self.size > _MOST_CHECKED:
            return False
        explained = within[-1, :-1] @ np.linalg.lstsq(within[:-1, :-1], within[-1, :-1], rcond=1e-10)[0]
        return bool(within[-1, -1] - explained < 1e-12 * (within[-1, -1] + (self.rows[..., -1] ** 2).sum()))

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
        across = self.widened(products.fixed[self.block] @ self.to_centred)
        for index in self.spans:
            own = places(index, np.arange(len(products.own[index])))
            gram[own.ravel()] = self.widened(products.fixed[index] @ self.to_centred).reshape(-1, self.size + 1)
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
        own = products.own[self.block]
        lengths = np.sqrt(np.einsum("gii->gi", own).mean(axis=0)) + 1e-300
        strengths, axes = np.linalg.eigh(own / np.outer(lengths, lengths))
        strengths = np.sqrt(np.where(strengths > 1e-13 * strengths[:, -1:], strengths, 0))[..., None]
        rows = np.where(strengths > 0, (axes.transpose(0, 2, 1) / lengths) @ across / strengths, 0)
        self.rows = np.ascontiguousarray(rows.transpose(1, 0, 2))
        flat = self.rows.reshape(-1, self.size + 1)
        self.within = gram - flat.T @ flat
        return np.asarray(strengths * axes.transpose(0, 2, 1) * lengths)

    def _outer_products(self) -> Any:
        """Takes a weight for each (slope, slope, kind of level) to the weighted cross-products of `rows`."""
        slopes, levels, width = self.rows.shape
        if levels * (slopes * width) ** 2 <= 10 * _DENSE_OUTER_PRODUCTS:
            order = np.argsort(self.kinds)
            products = np.einsum("iga,jgb->ijgab", self.rows[:, order], self.rows[:, order])
            sums = np.add.reduceat(products, np.cumsum(self.repeats) - self.repeats, axis=2) if levels else products
            return sums.reshape(-1, width * width)
        filled = (self.rows != 0).any(axis=0)
        if (filled.sum(axis=1) ** 2).sum() * slopes**2 > min(levels * width**2 / 20, 20 * _DENSE_OUTER_PRODUCTS):
            return None
        from scipy import sparse

        parts = []
        for level in range(levels):
            used = np.flatnonzero(filled[level])
            values = np.einsum("ia,jb->ijab", self.rows[:, level, used], self.rows[:, level, used]).reshape(
                slopes**2, -1
            )
            where = (
                np.arange(slopes**2)[:, None] * len(self.repeats) + self.kinds[level],
                (used[:, None] * width + used).ravel(),
            )
            parts.append([array.ravel() for array in np.broadcast_arrays(values, *where)])
        values, rows, columns = map(np.concatenate, zip(*parts))
        return sparse.csr_array((values, (rows, columns)), shape=(slopes**2 * len(self.repeats), width * width))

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
        return spans(count, max(400_000 // each, min(4, 4_000_000 // each)))
