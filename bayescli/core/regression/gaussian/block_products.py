"""The sum over a block's levels of rows' W rows, for a small matrix W that differs with the scales and the level.

Levels of one kind share W, so their products are tabled once where the table is small or sparse. Each point then costs
one product with that table.
"""

from typing import Any

import numpy as np

from bayescli.core.numerics.arrays import Array

_MOST_DENSE_PRODUCTS, _MOST_SPARSE_PRODUCTS = 20_000_000, 40_000_000
_SPARSE_COST = 20  # how much more an entry of a sparse product costs than one of a dense product


class BlockProducts:
    def __init__(self, rows: Array, kinds: Array, repeats: Array) -> None:
        """`rows` is (slopes, levels, width). Each level has a kind, and each kind so many repeats."""
        self._rows, self._kinds, self._repeats = rows, kinds, repeats
        self._table = self._tabled()
        """A row for each (slope, slope, kind), and a column for each entry of the sum."""
        self.are_tabled = self._table is not None

    def _tabled(self) -> Any:
        slopes, levels, width = self._rows.shape
        if levels * (slopes * width) ** 2 <= _MOST_DENSE_PRODUCTS:
            return self._dense_table()
        filled = (self._rows != 0).any(axis=0).sum(axis=1)
        most = min(levels * width**2 / _SPARSE_COST, _MOST_SPARSE_PRODUCTS)
        return self._sparse_table() if (filled**2).sum() * slopes**2 <= most else None

    def _dense_table(self) -> Array:
        by_kind, firsts = self._rows[:, np.argsort(self._kinds)], np.cumsum(self._repeats) - self._repeats
        products = np.einsum("iga,jgb->ijgab", by_kind, by_kind)
        sums = np.add.reduceat(products, firsts, axis=2) if firsts.size else products
        return np.asarray(sums.reshape(-1, self._rows.shape[2] ** 2))

    def _sparse_table(self) -> Any:
        from scipy import sparse

        (_, levels, width), kinds = self._rows.shape, len(self._repeats)
        rows = [sparse.coo_array(own) for own in self._rows]
        # Each level's entries are moved to its kind's own columns, so that one product sums them kind by kind.
        apart = [
            sparse.csr_array((own.data, (self._kinds[own.row] * width + own.col, own.row)), (kinds * width, levels))
            for own in rows
        ]
        products = [(first @ second).reshape((kinds, width * width)) for first in apart for second in rows]
        return sparse.vstack(products, format="csr")

    def weighted(self, weights: Array) -> Array:
        """From W of shape (slopes, slopes, points, kinds) to the sums, of shape (points, width, width)."""
        count, width = weights.shape[2], self._rows.shape[2]
        if self.are_tabled:
            sums = weights.transpose(2, 0, 1, 3).reshape(count, -1) @ self._table
            return np.asarray(sums).reshape(count, width, width)
        weighted = np.einsum("ijbg,jga->biga", weights[..., self._kinds], self._rows).reshape(count, -1, width)
        return np.asarray(self._rows.reshape(-1, width).T @ weighted)
