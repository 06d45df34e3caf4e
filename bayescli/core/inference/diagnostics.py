"""R-hat, effective sample sizes and Monte Carlo error, as R's posterior package defines them.

Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021). Chains have shape (quantities, chains, draws).
What is undefined, as for constant draws, is NaN.
"""

from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import special

from bayescli.core.inference.autocorrelation import effective_size, lagged_products
from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans

COLUMNS = ("mcse", "ess_bulk", "ess_tail", "rhat")
RHAT_LIMIT = 1.01
_TAIL_QUANTILES = np.array([[0.05], [0.5], [0.95]])
"""The tails' effective size is that of falling below the outer two; draws are folded about the middle one."""
_FEWEST_DRAWS = 4
_NUMBERS_AT_ONCE = 200_000
"""Few enough to stay in a processor's cache."""


@quietly
def diagnose(chains: Array) -> dict[str, Array]:
    pieces = spans(len(chains), _NUMBERS_AT_ONCE // max(chains[:1].size, 1))
    parts = in_parallel(lambda span: _diagnose(chains[span]), pieces)
    return dict(zip(COLUMNS, np.hstack(parts) if parts else np.empty((len(COLUMNS), 0))))


def _diagnose(chains: Array) -> Array:
    count = len(chains)
    if chains.shape[2] < _FEWEST_DRAWS:
        return np.full((len(COLUMNS), count), np.nan)
    chains = np.ascontiguousarray(chains, dtype=float)
    halves = _split(chains)
    places, ranked = _sorted(halves.reshape(count, -1))
    # Splitting a chain of odd length drops its middle draw, which still counts for the quantiles and the sd.
    ordered = ranked if halves.size == chains.size else np.sort(chains.reshape(count, -1), axis=1)
    low, median, high = interpolated_quantile(ordered, _TAIL_QUANTILES)[..., None, None]
    scores = _normal_scores(places, ranked).reshape(halves.shape)
    # The distances of sorted draws from their median are two sorted runs, which a stable sort merges in one pass.
    among_ranked, distances = _sorted(np.abs(ranked - median[:, 0]), kind="stable")
    folded_scores = _normal_scores(places.take(among_ranked), distances).reshape(halves.shape)

    columns = [
        ordered.std(axis=1, ddof=1) / np.sqrt(effective_size(halves - median)),
        effective_size(scores),
        np.minimum(effective_size(halves <= low), effective_size(halves <= high)),
        np.maximum(_rhat(scores), _rhat(folded_scores)),
    ]
    extent = ordered[:, -1] - ordered[:, 0]
    return np.where((extent > 0) & np.isfinite(extent), columns, np.nan)


def interpolated_quantile(ordered: Array, p: Array) -> Array:
    """Linear interpolation in each sorted row: R's type 7."""
    position = p * (ordered.shape[1] - 1)
    below, rows = np.floor(position).astype(int), np.arange(len(ordered))
    low, high = ordered[rows, below], ordered[rows, np.ceil(position).astype(int)]
    return np.asarray(np.where(low == high, low, low + (position - below) * (high - low)))


def _split(chains: Array) -> Array:
    """Each chain as two, so that a trend within it shows as a difference between chains."""
    count, width, length = chains.shape
    if length % 2:
        chains = np.delete(chains, length // 2, axis=2)
    return chains.reshape(count, 2 * width, length // 2)


def _sorted(rows: Array, kind: Literal["stable"] | None = None) -> tuple[Array, Array]:
    """Where each row's sorted values stand in the flattened array, and those values."""
    places = np.argsort(rows, axis=1, kind=kind)
    places += rows.shape[1] * np.arange(len(rows))[:, None]
    return places, rows.take(places)


@lru_cache(maxsize=2)
def _score_table(size: int) -> Array:
    """Blom's (1958) normal score of each rank, in half steps, because ties share the mean of their ranks."""
    return np.asarray(special.ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4)))


def _normal_scores(places: Array, ranked: Array) -> Array:
    """The score of each draw's rank, back in the draws' own order, flattened."""
    count, size = ranked.shape
    table = _score_table(size)
    by_rank = np.tile(table[::2], count)

    repeats = np.zeros(ranked.size + 1, dtype=bool)
    repeats[:-1].reshape(count, size)[:, 1:] = ranked[:, 1:] == ranked[:, :-1]
    first, last = np.flatnonzero(repeats[1:] != repeats[:-1]).reshape(-1, 2).T
    by_rank[repeats[1:] | repeats[:-1]] = np.repeat(table[first % size + last % size], last - first + 1)

    scores = np.empty(ranked.size)
    scores[places.ravel()] = by_rank
    return scores


def _rhat(chains: Array) -> Array:
    """The square root of the variance of all the draws over that within a chain."""
    length, means = chains.shape[2], chains.mean(axis=2)
    within = (lagged_products(chains, 0) - length * (means**2).sum(axis=1)) / (chains.shape[1] * (length - 1))
    return np.asarray(np.sqrt(means.var(axis=1, ddof=1) / np.maximum(within, 0) + (length - 1) / length))
