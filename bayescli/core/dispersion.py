"""How much a group's rows of counts differ, against what one shared rate allows.

A row has k events in a size n. With the group's rate r, and the model's variance v for one unit of size:

    Pearson's chi-square = sum of (k - r n)^2 / (n v)
    variance of r        = sum of (k - r n)^2 / N^2 / (1 - sum of (n / N)^2), where the model says v / N

The second is the delta method for a ratio (Deng, Knoblich and Lu 2018), made unbiased for few or unequal rows.
Both sums are spreads of the rows' own rates, weighted by n and by n^2, so they add over batches.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import Rows, Statistics

_BY_SIZE = ("rows' size", "rate by size", "squares by size")
_BY_SQUARE = ("rows' squared size", "rate by squared size", "squares by squared size")
ROW_COLUMNS = ("rows", *_BY_SIZE, *_BY_SQUARE)
_LEAST_DF = 1e-6
"""Under this, one row is the whole group, and what seems a spread is rounding."""


@quietly
def row_spreads(rows: Rows, events: Array, sizes: Array, all_events: Array, size: Array) -> Statistics:
    """`all_events` and `size` are each group's totals. A row of no size has no rate, and is not counted."""
    squared_size, rate, is_empty = rows.total(sizes * sizes), np.nan_to_num(all_events / size), sizes == 0
    excess = events - rows.spread(rate) * sizes
    squares = excess * excess
    shift = np.nan_to_num(rows.total(excess * sizes) / squared_size)
    by_size = size, rate, rows.total(squares / (sizes + is_empty if is_empty.any() else sizes))
    by_square = squared_size, rate + shift, np.maximum(rows.total(squares) - squared_size * shift**2, 0)
    values = np.stack([rows.size(len(sizes)) - rows.count_of(is_empty), *by_size, *by_square], axis=1)
    return Statistics(rows.keys, ROW_COLUMNS, values, moments=(1, 1 + len(_BY_SIZE)))


class RowScatter(NamedTuple):
    """For each group. It covers the rows that came as counts: not single outcomes, nor the first release's totals."""

    rows: Array
    size: Array
    row_size: Array
    """The size of the row that a typical trial is in."""
    pearson: Array
    """Pearson's chi-square over its degrees of freedom."""
    factor: Array
    """The variance of the group's rate, over what the model says."""
    df: Array
    """Of the factor, which is NaN where this is 0. Where a few rows hold most of a group, it is far under `rows`."""

    @property
    def pearson_df(self) -> Array:
        return np.where(self.df > 0, self.rows - 1, 0)

    def chance(self) -> Array:
        return chance_of_factor(self.factor, self.df)


def chance_of_factor(factor: Array | float, df: Array | float) -> Array:
    """How often the model itself gives a factor this large."""
    return np.asarray(special.chdtrc(df, factor * df))


@quietly
def row_scatter(statistics: Statistics, variance_at: Callable[[Array], Array]) -> RowScatter:
    """`variance_at` gives the model's variance for one unit of size, at each rate."""
    spreads = statistics.only(ROW_COLUMNS).values.T
    rows, size, rate, squares, squared_size, heavy_rate, heavy_squares = spreads
    variance, even_rows = variance_at(rate), size**2 / squared_size
    can_differ = (even_rows - 1 > _LEAST_DF) & (rows > 1) & (variance > 0)
    # Two rows make one comparison, however unequal they are.
    df = np.maximum(even_rows, np.minimum(rows, 2)) - 1
    scatter = (heavy_squares + squared_size * (heavy_rate - rate) ** 2) / (1 - 1 / even_rows)
    return RowScatter(
        rows,
        size,
        row_size=np.nan_to_num(squared_size / size),
        pearson=np.where(can_differ, squares / variance / (rows - 1), np.nan),
        factor=np.where(can_differ, scatter / (size * variance), np.nan),
        df=np.where(can_differ, df, 0),
    )
