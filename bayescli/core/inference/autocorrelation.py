"""How many independent draws some chains are worth. They have shape (quantities, chains, draws).

    effective size = draws / (1 + 2 * sum of the autocorrelations)

The sum is Geyer's (1992) initial monotone sequence: it runs over pairs of lags until a pair is not positive, and no
pair counts for more than the one before. The details follow R's posterior package.
"""

import numpy as np

from bayescli.core.numerics.arrays import Array

_DIRECT_LAGS = 40
"""Most chains have forgotten by then, and these cost less than a Fourier transform."""
_SHORTEST = 3
_UNUSED_LAGS = 5
"""The last few rest on too few products."""


def lagged_products(chains: Array, lag: int) -> Array:
    """For each quantity, the sum over its chains of each draw times the one `lag` later."""
    length = chains.shape[2]
    return np.asarray((chains[:, :, None, : length - lag] @ chains[:, :, lag:, None]).sum(axis=(1, 2, 3)))


def _all_lagged_products(chains: Array) -> Array:
    length = chains.shape[2]
    spectrum = np.fft.rfft(chains, 2 ** (2 * length - 1).bit_length())
    return np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=1))[:, :length]


def effective_size(chains: Array) -> Array:
    count, width, length = chains.shape
    if length < _SHORTEST:
        return np.full(count, np.nan)
    size, centred = width * length, chains.astype(float)
    means = centred.mean(axis=2)
    centred -= means[..., None]
    variance = lagged_products(centred, 0) / size
    within, pooled = variance * length / (length - 1), variance + means.var(axis=1, ddof=1)

    # `active` are the quantities whose sums go on; `centred` and `products` hold only theirs.
    active, products = np.arange(count), np.empty((count, 0))

    def correlation(lag: int) -> Array:
        total = lagged_products(centred, lag) if lag < _DIRECT_LAGS else products[:, lag]
        return np.asarray(1 - (within[active] - total / size) / pooled[active])

    times, ceiling = np.full(count, -1.0), np.full(count, np.inf)
    for lag in range(0, length, 2):
        if lag == _DIRECT_LAGS:
            products = _all_lagged_products(centred)
        even = correlation(lag) if lag else np.ones(count)
        pair = even + correlation(lag + 1)
        going = (pair > 0) & (lag < length - _UNUSED_LAGS)
        ceiling[active] = np.minimum(ceiling[active], pair)
        # The pair that ends the sum gives its even lag once, which steadies the size of antithetic chains.
        last = np.where((even > 0) | (pair >= 0), even, 0) if lag else even + 2
        times[active] += np.where(going, 2 * ceiling[active], last)
        if not going.any():
            break
        if not going.all():
            active, products = active[going], products[going]
            centred = centred[going] if lag < _DIRECT_LAGS else centred
    return np.where(pooled > 0, size / np.maximum(times, 1 / np.log10(size)), np.nan)
