"""Gibbs steps on the variances of t priors, with a normal likelihood's coefficients integrated out.

A t prior is normal(0, scale^2 exp(u)), with exp(-u) ~ gamma(df / 2, rate df / 2). Where u is near 0 the coefficient is
held in the prior's spike, and where it is large the coefficient is free. Each step redraws one u and may trade it with
another's, as the searches of George and McCulloch (1997) do, since correlated predictors can stand in for each other.
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.regression.gaussian.factor import cholesky

_OUT_OF_THE_SPIKE = 3.0
_LOWEST = -4.0  # of the u that a step reaches
_MOST_LATTICE_POINTS = 96
_SPACING = 1.2  # in the sd of u within a hump
_CHANCE_PAIRING = 0.02  # the weight of two uncorrelated predictors, against 1 for two that are the same


class Quadratic(NamedTuple):
    """For each chain, the log density linear @ q - q @ precision @ q / 2. The last of the q have the t priors."""

    precision: Array
    linear: Array

    def at(self, q: Array) -> Array:
        return np.asarray(((self.linear - (self.precision @ q[..., None])[..., 0] / 2) * q).sum(axis=1))


class SpikeVariances:
    def __init__(self, dfs: Array, scales: Array, information: Array, reach: Array) -> None:
        """`information` is the likelihood's on these coefficients, and none of them goes beyond its `reach`."""
        self._dfs, self._scales, self.size = dfs, scales, len(dfs)
        self.highest = float(2 * np.log(np.maximum(reach / scales, 1)).max()) - _LOWEST
        self._spacing = max(_SPACING * np.sqrt(2 / (dfs.max() + 1)), (self.highest - _LOWEST) / _MOST_LATTICE_POINTS)
        self._lattice = np.arange(_LOWEST, self.highest, self._spacing)[:, None]
        squares = np.nan_to_num(information**2 / np.outer(np.diag(information), np.diag(information)))
        self._pairings = (squares + _CHANCE_PAIRING) * (1 - np.eye(self.size)) if self.size > 1 else np.ones((1, 1))

    def given(self, coefficients: Array, random: np.random.Generator) -> Array:
        squares = self._dfs + (coefficients / self._scales) ** 2
        return np.asarray(np.log(squares / random.chisquare(self._dfs + 1, coefficients.shape)))

    def threshold(self, likelihood: Quadratic) -> Array:
        """The u above which a coefficient is free: out of the spike, and held more by the data than by its prior."""
        information = np.diag(likelihood.precision[0])[-self.size :]
        return np.asarray(np.clip(-np.log(information * self._scales**2), _OUT_OF_THE_SPIKE, self.highest))

    def _precisions(self, u: Array, which: int | slice = slice(None)) -> Array:
        return np.asarray(np.exp(-u) / self._scales[which] ** 2)

    def _with_priors(self, likelihood: Quadratic, u: Array) -> Array:
        precision, last = likelihood.precision.copy(), np.arange(-self.size, 0)
        precision[:, last, last] += self._precisions(u)
        return precision

    def factor(self, likelihood: Quadratic, u: Array) -> tuple[Array, Array]:
        """With upper @ q - centre standard normal; NaN where that cannot be computed."""
        lower, factored = cholesky(self._with_priors(likelihood, u))
        centre = np.linalg.solve(lower, likelihood.linear[..., None])
        return lower.transpose(0, 2, 1), np.where(factored[:, None, None], centre, np.nan)

    def stepped(self, likelihood: Quadratic, u: Array, steps: int, random: np.random.Generator) -> Array:
        """The pairs are drawn at random, which makes the whole reversible."""
        u, weights = u.copy(), self._pairings.ravel()
        for pair in random.choice(len(weights), steps, p=weights / weights.sum()):
            self._redraw(likelihood, u, *divmod(int(pair), self.size), random)
        return u

    def _of_pair(self, likelihood: Quadratic, u: Array, pair: list[int]) -> Array:
        """What the likelihood says of two coefficients alone: (2, 3, chains), the linear terms being last."""
        size = likelihood.linear.shape[1]
        own = [size - self.size + index for index in pair]
        rest = np.delete(np.arange(size), own)
        rows = np.concatenate([likelihood.precision[:, :, own], likelihood.linear[..., None]], axis=2)
        absorbed = np.linalg.solve(self._with_priors(likelihood, u)[:, rest[:, None], rest], rows[:, rest])
        return np.asarray(rows[:, own] - rows[:, rest, :2].transpose(0, 2, 1) @ absorbed).transpose(1, 2, 0)

    def _log_prior(self, u: Array, index: int) -> Array:
        """With the normal's own constant."""
        return np.asarray(-(self._dfs[index] + 1) / 2 * u - self._dfs[index] / 2 * np.exp(-u))

    def _redraw(self, likelihood: Quadratic, u: Array, kept: int, moved: int, random: np.random.Generator) -> None:
        """One u moves on a lattice through its value, and the other's value goes to either of the two."""
        place, offset = np.divmod(u[:, moved] - _LOWEST, self._spacing)
        lattice = self._lattice + offset
        same = np.broadcast_to(u[:, kept], lattice.shape)
        (a, b, g), (_, c, h) = self._of_pair(likelihood, u, [kept, moved])
        if kept == moved:
            of_kept = of_moved = lattice
            total = a + self._precisions(lattice, moved)
            heights = (g**2 / total - np.log(total)) / 2
        else:
            of_kept, of_moved = np.vstack([same, lattice]), np.vstack([lattice, same])
            a, c = a + self._precisions(of_kept, kept), c + self._precisions(of_moved, moved)
            remaining = c - b**2 / a
            heights = (g**2 / a + (h - b * g / a) ** 2 / remaining - np.log(a * remaining)) / 2
            heights += self._log_prior(of_kept, kept)
        heights = nan_as_impossible(heights + self._log_prior(of_moved, moved))
        chosen = (heights + random.gumbel(size=heights.shape)).argmax(axis=0), np.arange(len(u))
        can_move = (place >= 0) & (place < len(lattice)) & np.isfinite(heights[chosen])
        u[can_move, kept], u[can_move, moved] = of_kept[chosen][can_move], of_moved[chosen][can_move]
