"""Cheap Gibbs sweeps for normal rows and many slopes with local scales, between the turns that draw all at once.

Drawing each slope in turn, given the rest, is one triangular solve in X'X (Goodman and Sokal 1989), so it costs the
square of their number and not the cube. The slopes that their priors hold least are then drawn together, as
correlated columns need.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.inference.metropolis import accepts, metropolis_step, nudging_move
from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.regression.gaussian.factor import cholesky
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.samplers.gibbs.local_scales import redraw_local_scales

_BLOCK = 24
_RESCALING_STRIDE = 1.5


class SlopeState(NamedTuple):
    """For each chain."""

    scales: Array
    dense: Array
    variances: Array
    """Local ones, in units of the shared scale's square."""


class Sweeps:
    """For a system without groups, in which no other prior involves the learned slopes."""

    def __init__(self, system: System, random: np.random.Generator) -> None:
        self._system, self._plan, self._learned, self._random = system, system.plan, system.learned, random
        assert self._plan.local_shrinkage
        self._shrinkage, self._gram = self._plan.local_shrinkage, system.within
        self._others = np.delete(np.arange(system.size), self._learned)
        self._information = self._gram.diagonal()[self._learned]
        self._earlier = np.asfortranarray(np.tril(self._gram[np.ix_(self._learned, self._learned)]))
        self._later = self._gram[:, self._learned]
        self._later[self._learned] -= self._earlier.T

    def next_draw(self, state: SlopeState) -> SlopeState:
        for _ in range(self._shrinkage.sweeps_per_draw):
            state = self._swept(state)
        return state

    def _swept(self, state: SlopeState) -> SlopeState:
        scales, dense, variances = state.scales, state.dense.copy(), state.variances
        noise, shared = self._plan.noise(scales)[:, None], self._plan.slope_scale(scales)[:, None]
        penalties = (noise / shared) ** 2 / variances
        self._draw_in_turn(dense, noise, penalties)
        self._draw_the_freest(dense, noise, penalties)
        scales, variances = redraw_local_scales(self._plan, scales, dense[:, self._learned], variances, self._random)
        state = SlopeState(scales, dense, variances)
        state, squares = self._rescaled(state) if self._plan.learned_scale.size else (state, self._squares(dense))
        return state._replace(scales=self._with_new_noise(state.scales, squares))

    def _squares(self, dense: Array) -> Array:
        return np.asarray(np.einsum("cd,cd->c", dense @ self._gram, dense))

    def _draw_in_turn(self, dense: Array, noise: Array, penalties: Array) -> None:
        from scipy.linalg.blas import dtrsv

        diagonals = self._information + penalties
        pushes = noise * np.sqrt(diagonals) * self._random.standard_normal(diagonals.shape) - dense @ self._later
        for own, diagonal, push in zip(dense, diagonals, pushes):
            np.fill_diagonal(self._earlier, diagonal)
            own[self._learned] = dtrsv(self._earlier, push, lower=True)

    def _draw_the_freest(self, dense: Array, noise: Array, penalties: Array) -> None:
        """With the intercept, and any other coefficient whose prior is not learned."""
        chains, system = np.arange(len(dense))[:, None], self._system
        freest = np.argpartition(penalties / self._information, _BLOCK, axis=1)[:, :_BLOCK]
        block = np.hstack([self._learned[freest], np.tile(self._others, (len(dense), 1))])
        precision = self._gram.take(block[:, :, None] * len(self._gram) + block[:, None])
        precision[:, _BLOCK:, _BLOCK:] += noise[..., None] ** 2 * system.prior_gram[np.ix_(self._others, self._others)]
        precision[:, range(_BLOCK), range(_BLOCK)] += penalties[chains, freest]
        force = -(dense @ self._gram)[chains, block]
        force[:, :_BLOCK] -= penalties[chains, freest] * dense[chains, block[:, :_BLOCK]]
        force[:, _BLOCK:] -= noise**2 * (dense @ system.prior_gram[:, self._others])
        lower, factored = cholesky(precision)
        shaken = force[..., None] + noise[..., None] * lower @ self._random.standard_normal((*block.shape, 1))
        dense[chains[factored], block[factored]] += np.linalg.solve(precision[factored], shaken[factored])[..., 0]

    def _rescaled(self, state: SlopeState) -> tuple[SlopeState, Array]:
        """Multiply the shared scale. Slopes that the prior holds grow with it; the rest keep their own prior sds.

        Each slope is of the first kind with the probability by which it is shrunk, which makes the move partly
        non-centred. Also returns the sums of squared residuals.
        """
        (scales, dense, variances), plan, random = state, self._plan, self._random
        noise, shared = plan.noise(scales), plan.slope_scale(scales)
        freedom = self._information * variances * (shared / noise)[:, None] ** 2
        is_held = random.random(freedom.shape) * (1 + freedom) < 1
        moved = scales.copy()
        moved[:, plan.spans[1].start] += random.normal(0, _RESCALING_STRIDE / np.sqrt((~is_held).sum(axis=1) + 1))
        ratio = (plan.slope_scale(moved) / shared)[:, None]
        grown, traded = dense.copy(), np.where(is_held, variances, variances / ratio**2)
        grown[:, self._learned] *= np.where(is_held, ratio, 1)

        before, after = np.split(self._squares(np.vstack([dense, grown])), 2)
        of_slopes = self._shrinkage.variance_log_density(traded) - self._shrinkage.variance_log_density(variances)
        of_slopes -= is_held * np.log((1 + freedom * ratio**2) / (1 + freedom))
        gain = plan.log_prior(moved) - plan.log_prior(scales) + of_slopes.sum(axis=1) - (after - before) / noise**2 / 2
        taken = accepts(gain, random)
        chosen = (np.where(taken[:, None], new, old) for new, old in zip((moved, grown, traded), state))
        return SlopeState(*chosen), np.where(taken, after, before)

    def _with_new_noise(self, scales: Array, squares: Array) -> Array:
        plan, count = self._plan, self._system.count
        if not plan.extras.size:
            return scales

        def density(points: Array) -> Array:
            noise = plan.noise(points)
            return nan_as_impossible(
                plan.extras.log_prior(points[:, :1]) - count * np.log(noise) - squares / noise**2 / 2
            )

        sds = (np.arange(scales.shape[1]) == 0) / np.sqrt(2 * count)
        move = nudging_move(sds, scales, self._random)
        return metropolis_step(density, scales, density(scales), move, self._random)[0]
