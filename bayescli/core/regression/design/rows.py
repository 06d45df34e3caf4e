"""Rows as a model's columns see them, and the cross-products that they add up to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array

EVENT = " event"
"""Among a batch's numbers: 1 where the response was seen, and 0 where it is censored."""


class CodedRows(NamedTuple):
    """Arrays have rows last."""

    fixed: Array
    """Centred like the products."""
    offset: Array
    response: Array
    trials: Array
    seen: Array
    slopes: list[Array]
    levels: list[Array]
    """Positions among each grouping's levels; negative for one that the fit has not seen."""
    times: Array
    noise: Array

    @property
    def size(self) -> int:
        return len(self.offset)

    @staticmethod
    def joined(parts: list[CodedRows]) -> CodedRows:
        def join(values: tuple[Array, ...]) -> Array:
            return values[0] if len(values) == 1 else np.concatenate(values, axis=-1)

        fields = [
            [join(group) for group in zip(*field)] if isinstance(field[0], list) else join(field)
            for field in zip(*parts)
        ]
        return CodedRows._make(fields)

    def take(self, rows: Array | slice) -> CodedRows:
        return CodedRows._make([part[..., rows] for part in f] if isinstance(f, list) else f[..., rows] for f in self)

    def predictor(self, coefficients: Array, effects: list[Array]) -> Array:
        """Shape (points, rows), from coefficients (points, columns) and effects (slopes, points, levels)."""
        eta: Array = coefficients @ self.fixed
        if self.offset.any():
            eta += self.offset
        for group, slopes, levels in zip(effects, self.slopes, self.levels):
            for effect, slope in zip(group, slopes):
                eta += effect.take(levels, axis=1) * slope
        return eta


class Products(NamedTuple):
    """A normal likelihood: exp(log_constant - squares / (2 noise^2)) / noise^rows.

    The squares are weighted cross-products. X is centred if there is an intercept, and the response is its last column.
    """

    factor: Array
    """The triangular root of X'X."""
    own: list[Array]
    """Z'Z for each level of each grouping: (levels, slopes, slopes)."""
    fixed: list[Array]
    """Z'X: (levels, slopes, columns)."""
    crossed: dict[tuple[int, int], tuple[Array, Array, Array]]
    """For two groupings: the levels of each pair that occurs, and its (pairs, slopes, slopes)."""
    rows: float = 0.0
    log_constant: float = 0.0


def level_sums(values: Array, levels: Array, count: int) -> Array:
    """Add up (points, rows) within each level, to (points, levels)."""
    cells = (levels + count * np.arange(len(values))[:, None]).ravel()
    return np.bincount(cells, values.ravel(), count * len(values)).reshape(len(values), count)
