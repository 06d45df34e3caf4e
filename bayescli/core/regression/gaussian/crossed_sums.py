"""A normal model with several groupings, one grouping at a time.

Given the others, a grouping's levels are independent. With t = Z'(misfit of all else), a level's effects are

    normal(-M t / noise^2, M),   1 / M = Z'Z / noise^2 + 1 / covariance

Arrays have the chains last. Coefficients are the system's dense ones, and end in -1 for the response.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from bayescli.core.numerics.arrays import Array, distinct_rows, nan_as_impossible
from bayescli.core.numerics.optimize import Objective
from bayescli.core.regression.gaussian.factor import cholesky
from bayescli.core.regression.gaussian.small_matrices import inverse_root, level_roots, times
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.plan import Unknowns

_NUMBERS_PER_EFFECT = 20
"""An effect costs a sweep as much as so many pairs do."""
_LONGEST_REACH = 1e7
"""A prior sd over a level's standard error. The square of a larger one leaves only rounding beside it."""


class GroupingSums:
    def __init__(self, system: System, index: int) -> None:
        plan, own = system.plan, system.products.own[index]
        self.own, (levels, slopes, _) = own.transpose(1, 2, 0)[..., None], own.shape
        self.fixed = (system.products.fixed[index] @ system.centred.fixed).transpose(1, 0, 2).copy()
        """Z'X: (slopes, levels, columns)."""
        self.scales = np.r_[plan.spans[0], plan.spans[2 + index]]
        """The coordinates of the noise and of its own covariance."""

        # Levels with the same cross-products, as those with equally many rows, share M.
        first, self.kinds = distinct_rows(own.reshape(levels, slopes**2))
        self.roots = level_roots(own[first])[0].transpose(2, 1, 0)[..., None]
        self.largest_roots = np.abs(self.roots).max(axis=2, keepdims=True)
        self.repeats = np.bincount(self.kinds)
        self.members = sparse.csr_array((np.ones(levels), (self.kinds, np.arange(levels))))
        by_kind = np.split(self.fixed[:, np.argsort(self.kinds)], np.cumsum(self.repeats)[:-1], axis=1)
        self.outer = np.stack([part.swapaxes(1, 2)[:, None] @ part for part in by_kind], axis=2)
        """X'Z Z'X for each two slopes and each kind."""


class CrossedSums:
    def __init__(self, system: System) -> None:
        self.plan, self.system, products = system.plan, system, system.products
        self.groupings = [GroupingSums(system, index) for index in range(len(products.own))]
        self.data = products.factor @ system.centred.fixed
        self.gram, self.prior_gram = self.data.T @ self.data, system.prior_rows.T @ system.prior_rows
        self.pairs: dict[tuple[int, int], sparse.csr_array] = {}
        """Z'Z between two groupings, whose effects are in order of slope and then of level."""
        for (a, b), (first, second, table) in products.crossed.items():
            (slopes, levels), (other_slopes, other_levels) = (self.groupings[each].fixed.shape[:2] for each in (a, b))
            rows = first[:, None, None] + levels * np.arange(slopes)[:, None]
            columns = second[:, None, None] + other_levels * np.arange(other_slopes)
            values, rows, columns = (array.ravel() for array in np.broadcast_arrays(table, rows, columns))
            self.pairs[a, b] = sparse.csr_array(
                (values, (rows, columns)), (slopes * levels, other_slopes * other_levels)
            )
            self.pairs[b, a] = self.pairs[a, b].T.tocsr()
        self.work = sum(pairs.nnz for pairs in self.pairs.values()) + _NUMBERS_PER_EFFECT * system.dimension


class CrossedState:
    """Where some chains are."""

    def __init__(self, sums: CrossedSums, scales: Array) -> None:
        self._sums, self._plan, self.scales = sums, sums.plan, scales.copy()
        self._coefficients = np.zeros((sums.data.shape[1], len(scales)))
        self._coefficients[-1] = -1
        self._effects = [np.zeros((*grouping.fixed.shape[:2], len(scales))) for grouping in sums.groupings]
        self._pulls = {(a, b): np.zeros_like(self._effects[a]) for a, b in sums.pairs}
        """On the first grouping, from the second one's effects."""
        self._on_fixed = [np.zeros_like(self._coefficients) for _ in sums.groupings]

    @staticmethod
    def dealt(states: list[CrossedState]) -> CrossedState:
        """The first, with its chains taken from each in turn."""
        first = states[0]
        for turn, state in enumerate(states[1:], 1):
            for own, other in zip(first._arrays(), state._arrays()):
                own[..., turn :: len(states)] = other[..., turn :: len(states)]
        return first

    def _arrays(self) -> list[Array]:
        return [self.scales.T, self._coefficients, *self._effects, *self._pulls.values(), *self._on_fixed]

    def unknowns(self) -> Unknowns:
        coefficients = self._coefficients.T @ self._sums.system.centred.fixed.T
        effects = [own.swapaxes(1, 2) for own in self._effects]
        return Unknowns(self.scales, coefficients, np.empty((len(self.scales), 0)), effects)

    def _others(self, *indexes: int) -> list[int]:
        return [other for other in range(len(self._effects)) if other not in indexes]

    def _pull_on(self, index: int, sources: list[int]) -> Array | int:
        return sum(self._pulls[index, source] for source in sources)

    def _squares_without(self, index: int) -> Array:
        """The sum of the squared residuals, were this grouping's effects zero."""
        squares = ((self._sums.data @ self._coefficients) ** 2).sum(axis=0)
        for other in self._others(index):
            effects = self._effects[other]
            pull = _applied(self._sums.groupings[other].own, effects) + self._pull_on(other, self._others(index, other))
            squares += np.einsum("slc,slc->c", effects, pull) + 2 * (self._on_fixed[other] * self._coefficients).sum(
                axis=0
            )
        return np.asarray(squares)

    def _spreads(self, index: int, scales: Array) -> tuple[Array, Array]:
        """A root of M for each kind of level; and the log of all levels' volumes over those of their priors."""
        grouping, root = self._sums.groupings[index], self._plan.root(index, scales)[:, :, None]
        relative = root.swapaxes(0, 1) / self._plan.noise(scales)
        whitener = inverse_root(times(relative, grouping.roots))
        log_volume = grouping.repeats @ np.log(np.einsum("ii...->i...", whitener)).sum(axis=0)
        keeps_digits = times(np.abs(relative), grouping.largest_roots).max(axis=(0, 1, 2)) < _LONGEST_REACH
        return times(root, whitener.swapaxes(0, 1)), np.where(keeps_digits, log_volume, -np.inf)

    def scales_density(self, index: int) -> Objective:
        """Of the noise and this grouping's covariance, with its effects integrated out. Each chain is a problem."""
        grouping, squares = self._sums.groupings[index], self._squares_without(index)
        pulls = grouping.fixed @ self._coefficients + self._pull_on(index, self._others(index))
        scatter = np.array([[grouping.members @ (first * second) for second in pulls] for first in pulls])

        def density(own: Array, chains: Array) -> Array:
            scales = self.scales[chains]
            scales[:, grouping.scales] = own
            (spreads, log_volume), variance = self._spreads(index, scales), self._plan.noise(scales) ** 2
            explained = np.einsum("ikgc,jkgc,ijgc->c", spreads, spreads, scatter[..., chains]) / variance
            misfit = (squares[chains] - explained) / variance + self._sums.system.count * np.log(variance)
            return nan_as_impossible(self._plan.log_prior(scales) + log_volume - misfit / 2)

        return density

    def redraw(self, index: int, random: np.random.Generator) -> None:
        """The coefficients with this grouping integrated out, and then its effects."""
        grouping, variance = self._sums.groupings[index], self._plan.noise(self.scales) ** 2
        spreads = self._spreads(index, self.scales)[0]
        shared_gains = times(spreads, spreads.swapaxes(0, 1)) / variance
        gains, spreads = shared_gains.take(grouping.kinds, axis=2), spreads.take(grouping.kinds, axis=2)
        of_others = np.asarray(self._pull_on(index, self._others(index)))

        gram = self._sums.gram - np.tensordot(shared_gains, grouping.outer, ([0, 1, 2], [0, 1, 2]))
        force = _on_fixed(grouping, _applied(gains, of_others)) - sum(
            self._on_fixed[each] for each in self._others(index)
        )
        precision = gram / variance[:, None, None] + self._sums.prior_gram
        lower, _ = cholesky(precision[:, :-1, :-1])
        pushes = (force[:-1] / variance).T + precision[:, :-1, -1]
        standard = np.linalg.solve(lower, pushes[..., None]) + random.standard_normal((*pushes.shape, 1))
        self._coefficients[:-1] = np.linalg.solve(lower.swapaxes(1, 2), standard)[..., 0].T

        pulls = grouping.fixed @ self._coefficients + of_others
        effects = self._effects[index] = _applied(spreads, random.standard_normal(pulls.shape)) - _applied(gains, pulls)
        self._on_fixed[index] = _on_fixed(grouping, effects)
        for other in self._others(index):
            pull = self._sums.pairs[other, index] @ effects.reshape(-1, len(variance))
            self._pulls[other, index] = pull.reshape(self._effects[other].shape)


def _applied(matrices: Array, vectors: Array) -> Array:
    """Each level's matrix times its vector."""
    return np.asarray(sum((matrices[:, j] * vectors[j] for j in range(1, len(vectors))), matrices[:, 0] * vectors[0]))


def _on_fixed(grouping: GroupingSums, effects: Array) -> Array:
    """X'Z times the effects."""
    return np.asarray((grouping.fixed.swapaxes(1, 2) @ effects).sum(axis=0))
