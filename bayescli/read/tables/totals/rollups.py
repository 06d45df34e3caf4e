"""Totals without a label. SQL's ROLLUP and CUBE leave empty the columns that a row sums over."""

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.read.tables.chunks import Coded

NULLS = frozenset({"", "NULL", "\\N"})
_TELLING_SUM = 100
"""A lone smaller count equals the sum of others too often by chance."""
_ROUNDING = 1e-9
"""The relative error of a sum that was taken in another order."""


def are_telling(sums: Array) -> bool:
    """Whether chance is a poor reason for these numbers to be sums."""
    return bool(np.abs(sums).sum() >= _TELLING_SUM or np.count_nonzero(sums > 1) > 1)


def are_equal(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=_ROUNDING, atol=0)


def rolled_up_rows(labels: list[Coded], numbers: Array) -> list[int]:
    """Rows that lack the same labels make a level. In a rollup, every level sums up the one that lacks the fewest."""
    nulls = np.stack([np.array([v.strip() in NULLS for v in values])[codes] for codes, values in labels], axis=1)
    lacking, level_of = np.unique(nulls, axis=0, return_inverse=True)
    is_data = level_of == lacking.sum(axis=1).argmin()
    data, totals = np.flatnonzero(is_data), np.flatnonzero(~is_data)
    levels = (np.flatnonzero(level_of == level) for level in np.unique(level_of[totals]))
    add_up = len(data) > 1 and all(_sum_up(rows, data, labels, numbers) for rows in levels)
    return list(totals.tolist()) if add_up and are_telling(numbers[totals]) else []


def _sum_up(rows: Array, data: Array, labels: list[Coded], numbers: Array) -> bool:
    """Whether there is one row for each group of the data, with that group's sums."""
    if not are_equal(numbers[rows].sum(axis=0), numbers[data].sum(axis=0)):
        return False
    # An unused column of sums has other values in the totals, and so it groups nothing.
    keys = [codes for codes, _ in labels if set(codes[rows]) == set(codes[data])]
    _, group_of = np.unique(np.stack([np.zeros(len(numbers)), *keys], axis=1), axis=0, return_inverse=True)
    sums = np.zeros_like(numbers)
    np.add.at(sums, group_of[data], numbers[data])
    return len(set(group_of[rows])) == len(rows) and are_equal(sums[group_of[rows]], numbers[rows])
