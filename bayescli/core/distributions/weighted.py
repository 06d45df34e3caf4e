"""A distribution known through weighted values: a grid, or importance draws."""

import numpy as np

from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array

_EVEN_SPACING = 0.01
"""Values whose spacing varies by less than this share are a grid, printed with few digits."""
_QUANTILES = 4_000
"""So many evenly spaced quantiles stand for the distribution in a search for its mode or its shortest interval."""
_ROUNDING = 1e-9


class Weighted(Marginal):
    """One distribution on a grid: each value's weight is spread over the cell around it."""

    def __init__(self, values: Array, weights: Array, densities: bool = False) -> None:
        self.values, cell = np.unique(values, return_inverse=True)
        self.edges = np.r_[self.values[0], (self.values[1:] + self.values[:-1]) / 2, self.values[-1]]
        self.widths = np.gradient(self.values) if len(self.values) > 1 else np.ones(1)
        masses = np.bincount(cell, weights) * (self.widths if densities else 1)
        self.masses = masses / masses.sum()
        self.below = np.r_[0, np.cumsum(self.masses)]
        self.is_grid = densities or bool(np.ptp(self.widths) <= _EVEN_SPACING * self.widths.max())

    def __len__(self) -> int:
        return 1

    def support(self) -> tuple[float, float]:
        return self.edges[0], self.edges[-1]

    def mean(self) -> Array:
        return np.array([self.masses @ self.values])

    def sd(self) -> Array:
        return np.sqrt([self.masses @ (self.values - self.mean()) ** 2])

    def mode(self) -> Array:
        if not self.is_grid:
            # Weighted draws: a weight says nothing of the density until its neighbours are counted.
            return Draws(self.quantile((np.arange(_QUANTILES) + 0.5) / _QUANTILES).reshape(1, 1, -1)).mode()
        heights = self.masses / self.widths
        peaks = np.flatnonzero(heights >= heights.max() * (1 - _ROUNDING))
        return np.array([self.values[peaks].mean() if peaks[-1] - peaks[0] < 2 else np.nan])

    def _tail(self, x: Array, upper: bool) -> Array:
        above = np.r_[np.cumsum(self.masses[::-1])[::-1], 0]
        return np.asarray(np.interp(x, self.edges, above if upper else self.below))

    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log(np.interp(x, self.values, self.masses / self.widths)))

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        held = np.flatnonzero(self.masses > 0)
        ends = np.stack([held, held + 1], axis=1).ravel()
        return np.asarray(np.interp(1 - p if upper else p, self.below[ends], self.edges[ends]))

    def highest_density(self, level: float) -> dict[str, Array]:
        starts = np.linspace(0, 1 - level, _QUANTILES // 2 + 1)
        lower, upper = self.quantile(starts), self.quantile(starts + level)
        best = [(upper - lower).argmin()]
        return {"lower": lower[best], "upper": upper[best]}
