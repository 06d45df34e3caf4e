"""Adjusting each arm by what was measured before the test: CUPED (Deng et al. 2013), with each arm's own slopes.

An arm's rate is r = sum(y) / sum(n), where n is 1 for a mean. Its rows' residuals y - r n have slopes b on x:

    adjusted rate = r - b . (the arm's mean x - all the arms' mean x) / mean n

Its variance is that of a regression line's height there. Own slopes and own spreads keep this right when the
arms differ in size and in spread (Lin 2013).
"""

from itertools import combinations, compress
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import CrossProduct, Rows, Statistics, group_labels
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

_RESPONSE, _SIZE, _COVARIATE = "response", "size", "covariate "
_ROWS = "rows with "
_ROUNDING = 1e-10
"""A sum of squares under this share of the one it came from is zero."""
_IMBALANCE_CHANCE = 1e-3


def covariate_sums(rows: Rows, response: Array, sizes: Array | None, covariates: dict[str, Array]) -> Statistics:
    """The means of the response, the size and the covariates, with the sums of their squares and products."""
    count = rows.size(len(response))
    quantities = {_RESPONSE: response, _SIZE: sizes} | {_COVARIATE + name: x for name, x in sorted(covariates.items())}
    means, deviations = {_SIZE: np.ones(len(count))}, {}
    for name, values in quantities.items():
        if values is not None:
            means[name] = rows.total(values) / np.where(count > 0, count, 1)
            deviations[name] = values - rows.spread(means[name])

    def product(one: str, other: str) -> Array:
        if one not in deviations or other not in deviations:
            return np.zeros(len(count))
        return rows.total(deviations[one] * deviations[other])

    columns: dict[str, Array] = {}
    starts, products = {}, []
    for name in quantities:
        starts[name] = len(columns)
        columns |= {_ROWS + name: count, f"mean {name}": means[name], _product(name, name): product(name, name)}
    for one, other in combinations(quantities, 2):
        products.append(CrossProduct(len(columns), starts[one], starts[other]))
        columns[_product(one, other)] = product(one, other)
    return Statistics(rows.keys, list(columns), np.stack([*columns.values()], axis=1), [*starts.values()], products)


def _product(one: str, other: str) -> str:
    return " by ".join(sorted([one, other]))


def covariates_of(statistics: Statistics) -> list[str]:
    prefix = _ROWS + _COVARIATE
    return [column.removeprefix(prefix) for column in statistics.columns if column.startswith(prefix)]


class Adjustment(NamedTuple):
    """A row for each arm, and where there is a second axis, a column for each covariate."""

    covariates: list[str]
    rates: Array
    slopes: Array
    """Of the rate."""
    gaps: Array
    """The arm's mean covariates, less those of all the arms."""
    factors: Array
    """The adjusted rate's variance, over the plain one's."""
    unbalanced: list[str]
    """The covariates that differ between the arms beyond chance."""

    @property
    def shifts(self) -> Array:
        return np.asarray(-(self.slopes * self.gaps).sum(axis=1))


def check_covered(statistics: Statistics, sizes: Array) -> None:
    """Every covariate must have come with all the data, whose sizes these are."""
    for name in covariates_of(statistics):
        covered = statistics[_ROWS + _COVARIATE + name] * statistics[f"mean {_SIZE}"]
        if not np.allclose(covered, sizes, rtol=_ROUNDING, atol=0):
            raise BayesError(messages.covariate_missing(name))


@quietly
def adjustment(statistics: Statistics) -> Adjustment | None:
    """None without covariates."""
    if not (covariates := covariates_of(statistics)):
        return None
    rows, mean_size = statistics[_ROWS + _RESPONSE], statistics[f"mean {_SIZE}"]
    arms, df = group_labels(statistics.keys), rows - 1 - len(covariates)
    if (df < 1).any():
        raise BayesError(messages.too_few_for_covariates(arms[df.argmin()], len(covariates)))
    names = [_COVARIATE + name for name in covariates]
    rates = statistics[f"mean {_RESPONSE}"] / mean_size
    means = np.stack([statistics[f"mean {name}"] for name in names], axis=1)
    gaps = means - rows @ means / rows.sum()

    def by_residual(name: str) -> Array:
        return np.asarray(statistics[_product(name, _RESPONSE)] - rates * statistics[_product(name, _SIZE)])

    # Each arm's sums of squares and products: of its residuals, of those by the covariates, and of the covariates.
    squares = by_residual(_RESPONSE) - rates * by_residual(_SIZE)
    products = np.stack([by_residual(name) for name in names], axis=1)
    among = np.array([[statistics[_product(one, other)] for one in names] for other in names]).T

    inverse = _inverse(among, rows[:, None] * means**2)
    slopes = np.einsum("aij,aj->ai", inverse, products)
    unexplained = 1 - (slopes * products).sum(axis=1) / squares
    if (unexplained < _ROUNDING).any():
        raise BayesError(messages.covariates_leave_nothing(arms[np.nanargmin(unexplained)]))
    leverage = rows * np.einsum("ai,aij,aj->a", gaps, inverse, gaps)
    factors = np.where(squares > 0, unexplained * (rows - 1) / df * (1 + leverage), 1)
    unbalanced = compress(covariates, _are_unbalanced(rows, gaps, np.einsum("aii->i", among)))
    return Adjustment(covariates, rates, slopes / mean_size[:, None], gaps, factors, list(unbalanced))


def _inverse(sums: Array, sizes: Array) -> Array:
    """A covariate that is constant in an arm, next to its own size, or that repeats others, gets no slope there."""
    squares = np.einsum("aii->ai", sums)
    scales = np.where(squares > _ROUNDING**2 * sizes, squares**-0.5, 0)
    both = scales[:, :, None] * scales[:, None, :]
    return np.asarray(np.linalg.pinv(sums * both, _ROUNDING, hermitian=True) * both)


def _are_unbalanced(rows: Array, gaps: Array, within: Array) -> Array:
    """By the F test of a one-way analysis of variance."""
    between_df, within_df = len(rows) - 1, rows.sum() - len(rows)
    ratio = (rows @ gaps**2 / between_df) / (within / within_df)
    return np.asarray(special.fdtrc(between_df, within_df, ratio) < _IMBALANCE_CHANCE)
