"""Distributions known through draws, or through weighted values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.inference import diagnostics
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI

_BINS_PER_BANDWIDTH = 8


class Draws(Marginal):
    """`chains` has shape (groups, chains, draws)."""

    discrete = True

    def __init__(self, chains: Array, tail_index: ArrayLike = np.inf, known: dict[str, Array] | None = None) -> None:
        self.chains = chains
        self._tail_index = np.broadcast_to(tail_index, len(chains))
        self._known = known
        """The diagnostics, where a sampler has already computed them."""
        self._ordered: Array | None = None

    def __len__(self) -> int:
        return len(self.chains)

    def take(self, index: Array | slice) -> "Draws":
        known = self._known and {name: column[index] for name, column in self._known.items()}
        return Draws(self.chains[index], self._tail_index[index], known)

    def cost(self) -> int:
        return int(self.chains[:1].size // 4 + 1)

    def ordered(self) -> Array:
        if self._ordered is None:
            self._ordered = np.sort(self.chains.reshape(len(self), -1).astype(float, copy=False), axis=1)
        return self._ordered

    def diagnostics(self) -> dict[str, Array]:
        columns = self._known or diagnostics.diagnose(self.chains)
        return columns | {"mcse": np.where(self._tail_index > 2, columns["mcse"], np.nan)}

    def mean(self) -> Array:
        centre = self.ordered()[:, self.ordered().shape[1] // 2]
        centre = np.where(np.isfinite(centre), centre, 0)
        return np.where(self._tail_index > 1, centre + (self.ordered() - centre[:, None]).mean(axis=1), np.nan)

    def sd(self) -> Array:
        deviations = self.ordered() - self.mean()[:, None]
        variance = np.einsum("ij,ij->i", deviations, deviations) / (deviations.shape[1] - 1)
        return np.where(self._tail_index > 2, np.sqrt(variance), np.nan)

    def _tail(self, x: Array, upper: bool) -> Array:
        draws, x = self.ordered(), x[..., None]
        return np.asarray((draws > x if upper else draws <= x).mean(axis=-1))

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        return diagnostics.interpolated_quantile(self.ordered(), 1 - p if upper else p)

    def highest_density(self, level: float) -> dict[str, Array]:
        """The shortest interval that holds this share of the draws."""
        draws = self.ordered()
        count = draws.shape[1]
        inside = min(int(level * count), count - 1)
        start, rows = (draws[:, inside:] - draws[:, : count - inside]).argmin(axis=1), np.arange(len(draws))
        return {"lower": draws[rows, start], "upper": draws[rows, start + inside]}

    def _bandwidth(self) -> Array:
        """Silverman's rule, as in R's `density`."""
        draws = self.ordered()
        spread, quartiles = (
            draws.std(axis=1, ddof=int(draws.shape[1] > 1)),
            (self.quantile(0.75) - self.quantile(0.25)) / 1.34,
        )
        return np.asarray(0.9 * np.where(quartiles > 0, np.fmin(spread, quartiles), spread) * draws.shape[1] ** -0.2)

    @quietly
    def _log_density(self, x: Array) -> Array:
        bandwidth = self._bandwidth()
        points = np.broadcast_to(x, np.broadcast_shapes(x.shape, bandwidth.shape))
        heights = [
            np.exp(-0.5 * ((self.ordered() - row[:, None]) / bandwidth[:, None]) ** 2).mean(axis=1)
            for row in points.reshape(-1, len(self))
        ]
        return np.asarray(np.log(np.reshape(heights, points.shape) / bandwidth) - LOG_ROOT_TWO_PI)

    @quietly
    def mode(self) -> Array:
        """The peak of the kernel density, from finely binned draws."""
        modes = self.quantile(0.5)
        kernel = np.exp(-0.5 * np.linspace(-4, 4, 8 * _BINS_PER_BANDWIDTH + 1) ** 2)
        reach = 500 * _BINS_PER_BANDWIDTH
        for row, (draws, step) in enumerate(zip(self.ordered(), self._bandwidth() / _BINS_PER_BANDWIDTH)):
            if step > 0 and np.isfinite(step):
                first = max(-reach, np.floor((draws[0] - modes[row]) / step))
                last = min(reach, np.ceil((draws[-1] - modes[row]) / step))
                edges = modes[row] + step * (np.arange(first, last + 2) - 0.5)
                heights = np.convolve(np.diff(np.searchsorted(draws, edges)), kernel)
                peak = modes[row] + step * (first + heights.argmax() - len(kernel) // 2)
                modes[row] = min(max(peak, draws[0]), draws[-1])
        return modes


class CountDraws(Draws):
    """Draws of whole numbers, whose quantiles and mode are whole too."""

    counts = True

    def take(self, index: Array | slice) -> "CountDraws":
        return CountDraws(self.chains[index], self._tail_index[index])

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        draws = self.ordered()
        position = np.ceil((1 - p if upper else p) * draws.shape[1] - 1e-9).astype(int) - 1
        return np.asarray(draws[np.arange(len(draws)), np.clip(position, 0, draws.shape[1] - 1)])

    @quietly
    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log((self.ordered() == x[..., None]).mean(axis=-1)))

    @quietly
    def mode(self) -> Array:
        """The commonest count; where counts are too spread out for that to be more than luck, the kernel's peak."""
        draws = self.ordered()
        position = np.arange(draws.shape[1])
        run_start = np.maximum.accumulate(np.where(np.diff(draws, prepend=-1) != 0, position, 0), axis=1)
        modes: Array = draws[np.arange(len(draws)), (position - run_start).argmax(axis=1)]
        if (wide := (position - run_start).max(axis=1) < 0.02 * draws.shape[1]).any():
            modes[wide] = np.round(Draws(self.chains[wide]).mode())
        return modes


class Deferred(Marginal):
    """Groups whose draws are simulated only when some are taken, because all together would not fit."""

    def __init__(self, size: int, build: Callable[[Array], Marginal]) -> None:
        self.size, self.build = size, build

    def __len__(self) -> int:
        return self.size

    def cost(self) -> int:
        return 500

    def take(self, index: Array | slice) -> Any:
        return self.build(np.arange(*index.indices(self.size)) if isinstance(index, slice) else index)

    def mean(self) -> Array:
        return np.asarray(self.take(slice(None)).mean())

    def sd(self) -> Array:
        return np.asarray(self.take(slice(None)).sd())

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.asarray(self.take(slice(None)).tail(x, upper))

    def _log_density(self, x: Array) -> Array:
        return np.asarray(self.take(slice(None)).log_density(x))


class Weighted(Marginal):
    """One distribution on a grid: each value's weight is spread over the cell around it."""

    def __init__(self, values: Array, weights: Array, densities: bool = False) -> None:
        self.values, cell = np.unique(values, return_inverse=True)
        self.edges = np.r_[self.values[0], (self.values[1:] + self.values[:-1]) / 2, self.values[-1]]
        self.widths = np.gradient(self.values) if len(self.values) > 1 else np.ones(1)
        masses = np.bincount(cell, weights) * (self.widths if densities else 1)
        self.masses = masses / masses.sum()
        self.below = np.r_[0, np.cumsum(self.masses)]
        self.is_grid = densities or bool(np.ptp(self.widths) <= 1e-2 * self.widths.max())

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
            return Draws(self.quantile((np.arange(4000) + 0.5) / 4000).reshape(1, 1, -1)).mode()
        heights = self.masses / self.widths
        peaks = np.flatnonzero(heights >= heights.max() * (1 - 1e-9))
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
        starts = np.linspace(0, 1 - level, 2001)
        lower, upper = self.quantile(starts), self.quantile(starts + level)
        best = [(upper - lower).argmin()]
        return {"lower": lower[best], "upper": upper[best]}
