"""Residuals that follow a predictor, which no statistic of the response alone can show.

The rows are cut into slices along each predictor. A slice's sum of residuals is standardised by the replicates' sums,
and a data set's pattern is the sum of the squares of those, along the predictor where that is largest.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from bayescli.core.numerics.arrays import Array

PATTERNS = ("trend", "fan")
"""Of the residuals, and of their sizes."""
_SLICES = 5
_FARTHEST = 3  # in mean residuals: an outlier makes no pattern


class Slices:
    def __init__(self, predictors: Mapping[str, Array]) -> None:
        """A predictor holds a number or a label for each row."""
        self.names = list(predictors)
        members = [_slice_of_each(column) == own for column in predictors.values() for own in range(_SLICES)]
        self._members = np.array(members, dtype=np.float32).T

    def sums(self, residuals: Array) -> dict[str, Array]:
        """For each pattern: (data sets, predictors, slices). They are free of how far a data set scatters in all."""
        scaled = residuals / np.abs(residuals).mean(axis=1, keepdims=True)
        tamed = np.clip(np.nan_to_num(scaled), -_FARTHEST, _FARTHEST).astype(np.float32)
        return dict(zip(PATTERNS, (self._centred_sums(tamed), self._centred_sums(np.abs(tamed)))))

    def _centred_sums(self, values: Array) -> Array:
        sums = (values - values.mean(axis=1, keepdims=True)) @ self._members
        return np.asarray(sums.reshape(len(values), len(self.names), _SLICES), dtype=float)


def _slice_of_each(column: Array) -> Array:
    """Equal values share a slice, and the slices are of like size."""
    _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(counts) <= _SLICES:
        return codes
    middles = (np.cumsum(counts) - counts / 2) / len(column)
    return np.asarray((middles * _SLICES).astype(int)[codes])


def strengths(sums: Array) -> Array:
    """Of a pattern: (data sets, predictors). The data stand among their replicates, so all are treated alike."""
    standardised = np.nan_to_num((sums - sums.mean(axis=0)) / sums.std(axis=0))
    return np.asarray((standardised * standardised).sum(axis=2))
