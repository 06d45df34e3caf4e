"""Rows are the units: where they differ beyond chance, each arm's counts are divided by a factor in variance.

An arm's own factor is right on average, but too low whenever its few large rows happen to agree. So it is

1. averaged, by degrees of freedom (Smyth 2004), with 1 + rho (row size - 1), where rho is the correlation within
   a row that all the rows show (Williams 1982);
2. raised towards the factor of all the arms, by the share of their rows that it lacks;
3. raised for the doubt that is left, as Student's t is wider than the normal.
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
_MODEL_DF = 2
"""The weight of Williams's factor: small, so that an arm's own rows soon decide. From 2 to 4 gives like wins."""
_MATCHED_QUANTILE = 0.975
"""That of Student's t which the widened posterior matches: the end of the usual interval."""


class Widening(NamedTuple):
    own: Array
    """Each arm's factor by its own rows; NaN where it has only one."""
    factors: Array
    """Those applied."""
    overall: float
    """The factor in the sum of the arms' variances."""
    of_amounts: bool

    @property
    def is_applied(self) -> bool:
        return self.overall != 1


def has_amounts(statistics: Statistics) -> bool:
    return bool(statistics.only([AMOUNT_ROWS]).values.any())


@quietly
def widening(family: CountModel, statistics: Statistics) -> Widening | None:
    """None if no arm has rows that could differ."""
    scatter, of_amounts = row_scatter(statistics, family.variance), has_amounts(statistics)
    if of_amounts and not _pooled(scatter.factor, scatter.df) > 0:
        raise BayesError(messages.RATIO_NEEDS_ROWS)
    if not scatter.df.any():
        return None
    least = 0.0 if of_amounts else 1.0
    modelled = _modelled(scatter, least, of_trials=family.measure == "trials")
    moderated = (scatter.df * scatter.factor + _MODEL_DF * modelled) / (scatter.df + _MODEL_DF)
    if not (of_amounts or _is_beyond_chance(scatter, moderated)):
        return Widening(scatter.factor, np.ones(len(scatter.df)), 1.0, of_amounts)
    factors = _raised_towards_all(scatter, moderated, least) * _doubt(scatter)
    overall = np.average(factors, weights=1 / family.sizes(statistics))
    return Widening(scatter.factor, factors, float(overall), of_amounts)


def _pooled(factors: Array, df: Array) -> float:
    return float(np.nansum(df * factors) / df.sum())


def _modelled(scatter: RowScatter, least: float, of_trials: bool) -> Array:
    """Williams's factor, with the correlation at which Pearson's chi-square would be as it is on average."""
    df = scatter.pearson_df
    # A row of one trial cannot vary more than the model says, and a row of any exposure can.
    lone = 1 if of_trials else 0
    excess = (_pooled(scatter.pearson, df) - least) * df.sum()
    excess_per_correlation = (scatter.size - scatter.row_size - lone * df)[df > 0].sum()
    correlation = np.clip(np.nan_to_num(excess / excess_per_correlation), 0, 1 if of_trials else np.inf)
    return np.asarray(least + correlation * (scatter.row_size - lone))


def _is_beyond_chance(scatter: RowScatter, moderated: Array) -> bool:
    """The factor's test is the sharper where rows are alike in size, and Pearson's where a few are huge."""
    tests = (scatter.factor, scatter.df), (scatter.pearson, scatter.pearson_df)
    in_all = any(chance_of_factor(_pooled(factors, df), df.sum()) < _CHANCE for factors, df in tests)
    in_one = (moderated > _LEAST_FACTOR) & (scatter.chance() < _CHANCE_IN_ONE_ARM / len(scatter.df))
    return bool(in_one.any() or (in_all and _pooled(moderated, scatter.df) > _LEAST_FACTOR))


def _raised_towards_all(scatter: RowScatter, moderated: Array, least: float) -> Array:
    """An arm with fewer rows than its rivals looks too precise if it missed the rare large ones."""
    excess = max(_pooled(moderated, scatter.df) - least, 0)
    # The excess grows with the size of the rows, so an arm of smaller rows takes less of the others'.
    share = np.minimum(scatter.row_size / _pooled(scatter.row_size, scatter.df), 1)
    of_all = least + excess * share
    own = np.where(scatter.factor > 0, np.maximum(moderated, least), of_all)
    lacking = 1 - scatter.rows / scatter.rows.max()
    return np.asarray(own + lacking * np.maximum(of_all - own, 0))


def _doubt(scatter: RowScatter) -> float:
    df = min((scatter.df + _MODEL_DF).sum(), scatter.pearson_df.sum())
    return float(special.stdtrit(max(df, 1), _MATCHED_QUANTILE) / special.ndtri(_MATCHED_QUANTILE)) ** 2
