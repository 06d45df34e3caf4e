"""R-hat, effective sample sizes and Monte Carlo error, as R's posterior package defines them.

Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021). Chains have shape (quantities, chains, draws).
What is undefined, as for constant draws, is NaN.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans

COLUMNS = ("mcse", "ess_bulk", "ess_tail", "rhat")
RHAT_LIMIT = 1.01
_DIRECT_LAGS = 24  # most chains have forgotten by then, and these cost less than a Fourier transform


@quietly
def diagnose(chains: Array) -> dict[str, Array]:
    parts = in_parallel(lambda span: _diagnose(chains[span]), spans(len(chains), 200_000 // max(chains[:1].size, 1)))
    return dict(zip(COLUMNS, np.hstack(parts) if parts else np.empty((4, 0))))


def _diagnose(chains: Array) -> Array:
    count = len(chains)
    if chains.shape[2] < 4:
        return np.full((4, count), np.nan)
    chains = chains.astype(float, copy=False)
    ordered = np.sort(chains.reshape(count, -1), axis=1)
    low, median, high = interpolated_quantile(ordered, np.array([[0.05], [0.5], [0.95]]))[..., None, None]
    halves = _split(chains)
    scores = _normal_scores(halves)
    columns = np.stack(
        [
            ordered.std(axis=1, ddof=1) / np.sqrt(_effective_size(halves - median)),
            _effective_size(scores),
            np.minimum(*(_effective_size((halves <= bound).astype(float)) for bound in (low, high))),
            np.maximum(_rhat(scores), _rhat(_normal_scores(np.abs(halves - median)))),
        ]
    )
    return np.where((ordered[:, 0] < ordered[:, -1]) & np.isfinite(ordered[:, -1] - ordered[:, 0]), columns, np.nan)


def interpolated_quantile(ordered: Array, p: Array) -> Array:
    """Linear interpolation in each sorted row: R's type 7."""
    position = p * (ordered.shape[1] - 1)
    below, rows = np.floor(position).astype(int), np.arange(len(ordered))
    low, high = ordered[rows, below], ordered[rows, np.ceil(position).astype(int)]
    return np.asarray(np.where(low == high, low, low + (position - below) * (high - low)))


def _split(chains: Array) -> Array:
    half = chains.shape[2] // 2
    return np.concatenate([chains[:, :, :half], chains[:, :, -half:]], axis=1)


@lru_cache(maxsize=2)
def _score_table(size: int) -> Array:
    """The normal score of each rank, in half steps, because ties share the mean of their ranks."""
    return np.asarray(special.ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4)))


def _normal_scores(chains: Array) -> Array:
    flat = chains.reshape(len(chains), -1)
    size, table = flat.shape[1], _score_table(flat.shape[1])
    order = (np.argsort(flat, axis=1) + size * np.arange(len(flat))[:, None]).ravel()
    ordered = flat.ravel()[order]
    starts = np.ones(len(order), dtype=bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    starts[::size] = True
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=len(order))
    scores = np.empty(len(order))
    scores[order] = np.repeat(table[2 * (first % size) + lengths - 1], lengths)
    return scores.reshape(chains.shape)


def _rhat(chains: Array) -> Array:
    length = chains.shape[2]
    means = chains.mean(axis=2)
    within = (np.einsum("qcd,qcd->qc", chains, chains) - length * means**2).mean(axis=1) / (length - 1)
    return np.asarray(np.sqrt(means.var(axis=1, ddof=1) / np.maximum(within, 0) + (length - 1) / length))


def _effective_size(chains: Array) -> Array:
    count, width, length = chains.shape
    if length < 3:
        return np.full(count, np.nan)
    means = chains.mean(axis=2, keepdims=True)
    centred = chains - means
    variance = np.einsum("qcd,qcd->q", centred, centred) / (width * length)
    within, pooled = variance * length / (length - 1), variance + means[..., 0].var(axis=1, ddof=1)

    # Geyer's initial positive sequence: sum pairs of autocorrelations until one is not positive.
    times, ceiling = np.full(count, -1.0), np.full(count, np.inf)
    index, spectrum = np.arange(count), None
    for lag in range(0, length, 2):
        if lag == _DIRECT_LAGS:
            power = np.abs(np.fft.rfft(centred[index], 2 ** int(np.log2(2 * length) + 1))) ** 2
            spectrum = np.zeros((count, length))
            spectrum[index] = np.fft.irfft(power.sum(axis=1))[:, :length]
        if spectrum is None:
            active = centred if len(index) == count else centred[index]
            sums = [np.einsum("qcd,qcd->q", active[..., : length - k], active[..., k:]) for k in (lag, lag + 1)]
        else:
            sums = [spectrum[index, lag], spectrum[index, lag + 1]]
        even, odd = (1 - (within[index] - total / (width * length)) / pooled[index] for total in sums)
        even = np.ones(len(index)) if lag == 0 else even
        going = (even + odd > 0) & (lag < length - 5)
        ceiling[index] = np.minimum(ceiling[index], even + odd)
        last = np.where((even > 0) | (even + odd >= 0), even, 0) + 2 * (lag == 0)
        times[index] += np.where(going, 2 * ceiling[index], last)
        index = index[going]
        if not index.size:
            break
    size = width * length
    return np.where(pooled > 0, size / np.maximum(times, 1 / np.log10(size)), np.nan)
