"""Square matrices that are the identity but for a few rows, as every change of a model's origins is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array


class Shear(NamedTuple):
    """Products and the inverse cost in proportion to the rows that differ, which matters with thousands of columns."""

    rows: Array
    block: Array
    """Those rows."""

    @staticmethod
    def of(matrix: Array) -> Shear:
        rows = np.flatnonzero((np.count_nonzero(matrix, axis=1) > 1) | (np.diag(matrix) != 1))
        return Shear(rows, matrix[rows])

    @staticmethod
    def identity(size: int) -> Shear:
        return Shear(np.empty(0, dtype=np.intp), np.empty((0, size)))

    def dense(self, rows: Array) -> Array:
        matrix = np.zeros((len(rows), self.block.shape[1]))
        matrix[np.arange(len(rows)), rows] = 1
        return self.after(matrix)

    def apply(self, matrix: Array) -> Array:
        """self @ matrix"""
        product = matrix.astype(float)
        product[self.rows] = self.block @ matrix
        return product

    def after(self, matrix: Array) -> Array:
        """matrix @ self"""
        product = matrix.astype(float)
        product[..., self.rows] = 0
        return np.asarray(product + matrix[..., self.rows] @ self.block)

    def inverse(self) -> Shear:
        rest = -self.block
        rest[:, self.rows] = np.eye(len(self.rows))
        return Shear(self.rows, np.linalg.solve(self.block[:, self.rows], rest))

    def where(self, chosen: Array, other: Shear | None = None) -> Shear:
        """This shear's chosen rows, and the other's (or the identity's) elsewhere."""
        other = other or Shear.identity(self.block.shape[1])
        mine, theirs = chosen[self.rows], ~chosen[other.rows]
        return Shear(np.r_[self.rows[mine], other.rows[theirs]], np.vstack([self.block[mine], other.block[theirs]]))
