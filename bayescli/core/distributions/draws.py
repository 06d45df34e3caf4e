"""Distributions known through draws, which say no more than the draws can support."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.distributions.heavy_tails import Unpinned, unpinned_moments
from bayescli.core.distributions.kernel_density import kernel_modes
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.inference import diagnostics
from bayescli.core.numerics.arrays import Array, Cached, quietly

DRAWS_PER_COST = 4
"""Summarising so many draws costs about as much as summarising one component of a mixture."""
_ROUNDING = 1e-9
_COMMON_SHARE = 0.02
"""The commonest count is the mode if it has this share of the draws; with less, it is the commonest by luck."""


def resolvable(probability: ArrayLike, effective_size: ArrayLike, certain: ArrayLike = False) -> Array:
    """A share of draws, kept one effective draw away from 0 and 1 unless the event is known to be certain."""
    floor = np.where(certain, 0, np.minimum(1 / np.asarray(effective_size), 0.5))
    return np.asarray(np.clip(probability, floor, 1 - floor))


class _Moments(NamedTuple):
    mean: Array
    sd: Array


class Draws(Marginal):
    """`chains` has shape (groups, chains, draws).

    Moments of an order below `tail_index` exist. `known` holds the diagnostics, where a sampler has computed them
    already. `support` is the bounds that the quantity cannot pass. Indices and bounds are for all rows, or for each.
    Moments from the order `pinned` up may exist, but the caller knows that these draws do not tell them.
    """

    discrete = True

    def __init__(
        self,
        chains: Array,
        tail_index: ArrayLike = np.inf,
        known: dict[str, Array] | None = None,
        support: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
        pinned: ArrayLike = np.inf,
    ) -> None:
        self.chains = chains
        self._tail_index = np.broadcast_to(tail_index, len(chains))
        self._known, self._pinned = known, np.broadcast_to(pinned, len(chains))
        self._support = np.array([np.broadcast_to(end, len(chains)) for end in support], dtype=float)
        if self.counts:
            self._support[0] = np.nan_to_num(self._support[0], neginf=0)

    def __len__(self) -> int:
        return len(self.chains)

    def take(self, index: Array | slice) -> Self:
        known = self._known and {name: column[index] for name, column in self._known.items()}
        low, high = self._support[:, index]
        return type(self)(self.chains[index], self._tail_index[index], known, (low, high), self._pinned[index])

    def scaled(self, factor: float) -> Draws:
        """Times a positive factor."""
        known = self._known and self._known | {"mcse": self._known["mcse"] * factor}
        low, high = self._support * factor
        return Draws(self.chains * factor, self._tail_index, known, (low, high), self._pinned)

    def cost(self) -> int:
        return int(self.chains[:1].size // DRAWS_PER_COST + 1)

    def support(self) -> tuple[Array, Array]:
        return self._support[0], self._support[1]

    @Cached
    def _ordered(self) -> Array:
        return np.sort(self.chains.reshape(len(self), -1).astype(float, copy=False), axis=1)

    @Cached
    @quietly
    def _moments(self) -> _Moments:
        """Taken about the median, so that draws far from zero keep their digits."""
        count = self._ordered.shape[1]
        centre = np.nan_to_num(self._ordered[:, count // 2], posinf=0, neginf=0)
        deviations = self._ordered - centre[:, None]
        shift = deviations.mean(axis=1)
        deviations -= shift[:, None]
        return _Moments(centre + shift, np.sqrt(np.einsum("ij,ij->i", deviations, deviations) / (count - 1)))

    @Cached
    def _diagnostics(self) -> dict[str, Array]:
        return self._known or diagnostics.diagnose(self.chains)

    @Cached
    def _unpinned(self) -> Unpinned:
        mean, sd = unpinned_moments(self._ordered, *self._moments, self.effective_size(), self._support)
        return Unpinned(mean | (self._pinned <= 1), sd | (self._pinned <= 2))

    def effective_size(self) -> Array:
        """The smaller of the bulk's and the tails', and at most the number of draws."""
        smaller = np.fmin(self._diagnostics["ess_bulk"], self._diagnostics["ess_tail"])
        return np.asarray(np.fmin(smaller, self.chains[:1].size))

    def diagnostics(self) -> dict[str, Array]:
        return self._diagnostics | {"mcse": np.where(np.isnan(self.sd()), np.nan, self._diagnostics["mcse"])}

    def mean(self) -> Array:
        return np.where((self._tail_index > 1) & ~self._unpinned.mean, self._moments.mean, np.nan)

    def sd(self) -> Array:
        return np.where((self._tail_index > 2) & ~self._unpinned.sd, self._moments.sd, np.nan)

    def withheld(self) -> dict[str, Array]:
        return {"mean": self._unpinned.mean & (self._tail_index > 1), "sd": self._unpinned.sd & (self._tail_index > 2)}

    def reportable(self, probability: Array, low: float, high: float) -> Array:
        return resolvable(probability, self.effective_size(), self._is_certain(low, high))

    def _is_certain(self, low: float, high: float) -> Array:
        """Whether low < X <= high is known to be true, or known to be false. Draws that never vary are a constant."""
        floor, ceiling = self._support
        always = (low <= floor) & (np.nextafter(high, np.inf) >= ceiling)
        never = (high <= floor) | (np.nextafter(low, np.inf) >= ceiling)
        constant = (self._ordered[:, 0] == self._ordered[:, -1]) & (self._ordered.shape[1] > 1)
        return np.asarray(always | never | constant)

    def _tail(self, x: Array, upper: bool) -> Array:
        draws, x = self._ordered, x[..., None]
        return np.asarray((draws > x if upper else draws <= x).mean(axis=-1))

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        return diagnostics.interpolated_quantile(self._ordered, 1 - p if upper else p)

    def highest_density(self, level: float) -> dict[str, Array]:
        """The shortest interval that holds this share of the draws."""
        draws = self._ordered
        count = draws.shape[1]
        inside = min(int(level * count), count - 1)
        start, rows = (draws[:, inside:] - draws[:, : count - inside]).argmin(axis=1), np.arange(len(draws))
        return {"lower": draws[rows, start], "upper": draws[rows, start + inside]}

    def _log_density(self, x: Array) -> Array:
        from bayescli.core.distributions.local_density import local_log_density

        points = np.broadcast_to(x, np.broadcast_shapes(x.shape, (len(self),)))
        columns = map(local_log_density, self._ordered, points.reshape(-1, len(self)).T)
        return np.stack(list(columns), axis=1).reshape(points.shape)

    def mode(self) -> Array:
        return kernel_modes(self._ordered, self._moments.sd)


class LumpyDraws(Draws):
    """Draws of which many may be one exact value."""

    @quietly
    def mode(self) -> Array:
        """The commonest value, or the kernel's peak where none is common."""
        draws = self._ordered
        position = np.arange(draws.shape[1])
        run_start = np.maximum.accumulate(np.where(np.diff(draws, prepend=np.nan) != 0, position, 0), axis=1)
        repeats = position - run_start
        modes: Array = draws[np.arange(len(draws)), repeats.argmax(axis=1)]
        if (wide := repeats.max(axis=1) < _COMMON_SHARE * draws.shape[1]).any():
            modes[wide] = kernel_modes(draws[wide], self._moments.sd[wide])
        return modes


class CountDraws(LumpyDraws):
    """Draws of whole numbers, from zero up unless a lower bound is given, whose quantiles and mode are whole too."""

    counts = True

    def _is_certain(self, low: float, high: float) -> Array:
        floor, ceiling = self._support
        first, last = np.floor(low) + 1, np.floor(high)
        always = (first <= floor) & (last >= ceiling)
        never = np.maximum(first, floor) > np.minimum(last, ceiling)
        return np.asarray(always | never)

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        draws = self._ordered
        position = np.ceil((1 - p if upper else p) * draws.shape[1] - _ROUNDING).astype(int) - 1
        return np.asarray(draws[np.arange(len(draws)), np.clip(position, 0, draws.shape[1] - 1)])

    @quietly
    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log((self._ordered == x[..., None]).mean(axis=-1)))

    def mode(self) -> Array:
        return np.round(super().mode())


class TruthDraws(CountDraws):
    """Draws of 0 or 1, whose mean is a probability."""

    def mean(self) -> Array:
        return resolvable(super().mean(), self.effective_size())
