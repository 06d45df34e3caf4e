"""Triangular factors, which hold cross-products without squaring their condition."""

import numpy as np

from bayescli.core.numerics.arrays import Array

_TALL_RATIO, _TALL_ROWS = 4, 500  # from these on, Cholesky is worth trying
_WELL_CONDITIONED = 1e-3  # the least eigenvalue of the scaled cross-products at which Cholesky loses no digit we show
_INVERTED_WHOLE = 32


def triangular(columns: Array) -> Array:
    """The square R of the QR factorisation, for an array of shape (columns, rows)."""
    width, height = columns.shape
    if height > max(_TALL_RATIO * width, _TALL_ROWS):
        # Where the columns are far from dependent, Cholesky is as exact and several times faster.
        gram = columns @ columns.T
        lengths = np.sqrt(np.diag(gram))
        scalable = lengths.all() and np.isfinite(lengths).all()
        if scalable and np.linalg.eigvalsh(gram / np.outer(lengths, lengths))[0] > _WELL_CONDITIONED:
            return np.asarray(np.linalg.cholesky(gram).T)
    factor = np.linalg.qr(columns.T, mode="r")
    return np.vstack([factor, np.zeros((width - len(factor), width))])


def best_fit(factor: Array) -> Array:
    """The least-squares coefficients of the last column on the others; the shortest, if several fit alike."""
    if np.diag(factor)[:-1].all():
        return np.asarray(np.linalg.solve(factor[:-1, :-1], factor[:-1, -1]))
    return np.asarray(np.linalg.lstsq(np.nan_to_num(factor[:, :-1]), np.nan_to_num(factor[:, -1]))[0])


def triangular_inverse(upper: Array) -> Array:
    """For any number of leading axes; by halves, so that the work is in matrix products."""
    size = upper.shape[-1]
    if size <= _INVERTED_WHOLE:
        return np.asarray(np.linalg.inv(upper))
    half, inverse = size // 2, np.zeros_like(upper)
    first = inverse[..., :half, :half] = triangular_inverse(upper[..., :half, :half])
    second = inverse[..., half:, half:] = triangular_inverse(upper[..., half:, half:])
    inverse[..., :half, half:] = -first @ upper[..., :half, half:] @ second
    return inverse
