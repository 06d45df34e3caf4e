"""Very many tiny matrices. Their own two axes come first, so that each operation runs over the long ones."""

from __future__ import annotations

import numpy as np

from bayescli.core.numerics.arrays import Array

_RANK_TOLERANCE = 1e-13


def times(left: Array, right: Array) -> Array:
    return np.asarray(np.einsum("ij...,jk...->ik...", left, right, order="C"))


def inverse_root(reach: Array) -> Array:
    """The inverse of the Cholesky factor of I + reach reach'."""
    size = len(reach)
    lower, inverse = np.empty_like(reach, order="C"), np.zeros_like(reach, order="C")
    for i in range(size):
        for j in range(i + 1):
            entry = np.einsum("k...,k...->...", reach[i], reach[j])
            for k in range(j):
                entry -= lower[i, k] * lower[j, k]
            if j < i:
                np.multiply(entry, inverse[j, j], out=lower[i, j])
            else:
                inverse[i, i] = 1 / np.sqrt(1 + np.maximum(entry, 0))
        for j in range(i):
            inverse[i, j] = -inverse[i, i] * np.einsum("k...,k...->...", lower[i, j:i], inverse[j:i, j])
    return inverse


def level_roots(own: Array) -> tuple[Array, Array]:
    """For each level's cross-products, of shape (levels, slopes, slopes): R with R'R equal to them, and R' inverted.

    Both are zero in the directions that a level's rows do not span.
    """
    lengths = np.sqrt(np.einsum("gii->gi", own).mean(axis=0)) + np.finfo(float).tiny ** 0.25
    strengths, axes = np.linalg.eigh(own / np.outer(lengths, lengths))
    is_spanned = (strengths > _RANK_TOLERANCE * strengths[:, -1:])[..., None]
    sizes, directions = np.sqrt(np.where(is_spanned, strengths[..., None], 1)), is_spanned * axes.transpose(0, 2, 1)
    return sizes * directions * lengths, directions / lengths / sizes
