"""Rows are the units: where they differ beyond chance, each arm's counts are divided by a factor in variance.

An arm takes its own factor. But one with fewer rows than its rivals looks too precise if it missed the rare large
ones, so it is raised towards the factor of all the arms, by the share of their rows that it lacks.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.conjugate.count_model import CountModel
from bayescli.core.dispersion import RowScatter, chance_of_factor, row_scatter
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

AMOUNT_ROWS = "rows of amounts"
"""The column that counts rows whose numerator is no count, so that no model says how much it varies."""
_CHANCE, _CHANCE_IN_ONE_ARM = 0.05, 0.01
_LEAST_FACTOR = 1.1
"""Up to this, false wins stay under 6%, and plain counts keep their exact answer."""
_MATCHED_QUANTILE = 0.975
"""A factor from few rows is itself uncertain. It is raised until this quantile is that of Student's t."""
_ROWS_PER_DF = 4
"""Where a few rows hold most of an arm, each of its degrees of freedom stands for at most this many rows."""


class Widening(NamedTuple):
    own: Array
    """Each arm's factor by its own rows; NaN where it has only one."""
    factors: Array
    """Those applied."""
    overall: float
    """The factor in the sum of the arms' variances."""
    of_amounts: bool


def has_amounts(statistics: Statistics) -> bool:
    return bool(statistics.only([AMOUNT_ROWS]).values.any())


@quietly
def widening(family: CountModel, statistics: Statistics) -> Widening | None:
    """None if no arm has rows that could differ."""
    scatter = row_scatter(statistics, family.variance)
    of_amounts, df = has_amounts(statistics), scatter.df.sum()
    pooled = np.nansum(scatter.df * scatter.factor) / df
    if of_amounts and not pooled > 0:
        raise BayesError(messages.RATIO_NEEDS_ROWS)
    if not df:
        return None
    if not (of_amounts or _is_beyond_chance(scatter, pooled)):
        return Widening(scatter.factor, np.ones(len(scatter.df)), 1.0, of_amounts)
    least = 0.0 if of_amounts else 1.0
    # The excess grows with the size of the rows, so an arm of smaller rows takes less of the others'.
    usual_size = scatter.df @ scatter.row_size / df
    borrowed = least + max(pooled - least, 0) * np.minimum(scatter.row_size / usual_size, 1)
    own = np.where(scatter.factor > 0, np.maximum(scatter.factor, least), borrowed)
    lacking = 1 - scatter.rows / scatter.rows.max()
    factors = (own + lacking * np.maximum(borrowed - own, 0)) * _doubt(scatter)
    overall = np.average(factors, weights=1 / family.sizes(statistics))
    return Widening(scatter.factor, factors, float(overall), of_amounts)


def _doubt(scatter: RowScatter) -> float:
    df = min(np.maximum(scatter.rows - 1, 0).sum(), _ROWS_PER_DF * scatter.df[scatter.df > 0].min())
    return float(special.stdtrit(max(df, 1), _MATCHED_QUANTILE) / special.ndtri(_MATCHED_QUANTILE)) ** 2


def _is_beyond_chance(scatter: RowScatter, pooled: float) -> bool:
    in_all = pooled > _LEAST_FACTOR and chance_of_factor(pooled, scatter.df.sum()) < _CHANCE
    in_one = (scatter.factor > _LEAST_FACTOR) & (scatter.chance() < _CHANCE_IN_ONE_ARM / len(scatter.df))
    return bool(in_all or in_one.any())
