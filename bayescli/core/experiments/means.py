"""Arms that are compared on a mean or a rate, under a family of `update`.

Dispersion and covariates change an arm's statistics into those that would give its estimate and its variance.
The family then updates them as usual, under any prior.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.count_model import CountModel
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.experiments.covariates import Adjustment, adjustment, check_covered
from bayescli.core.experiments.metric import Arms, Metric
from bayescli.core.experiments.skew import skew_factors
from bayescli.core.experiments.split import Units, assigned_units
from bayescli.core.experiments.widening import Widening, has_amounts, widening
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

SIGN_COLUMNS = ("zeros", "positives")
"""Kept beside the moments of values, so that all the data so far, and not the first batch, choose the model."""
_OFTEN_ZERO = 1 / 5
_FEW_REFUNDS = 1 / 20
"""Amounts are still skewed with so many below zero. Normal values with as wide a spread have more."""
_ROUNDING = 1e-12


class Mean(Metric):
    def __init__(self, fit: ConjugateFit, pool_rows: bool = False, stated_model: bool = False) -> None:
        self.fit, self._pool_rows = fit, pool_rows
        self._are_summaries = _may_be_amounts(fit) and _are_positive_summaries(fit.statistics)
        self._heeds_skew = not stated_model and (self._are_summaries or _negative_share(fit) < _FEW_REFUNDS)
        self.model, self.keys, self.sizes = fit.family.name, fit.statistics.keys, fit.family.sizes(fit.statistics)
        check_covered(fit.statistics, self.sizes)
        if pool_rows and has_amounts(fit.statistics):
            raise BayesError(messages.RATIO_CANNOT_POOL)

    def arms(self, rows: Array, names: list[str], sampling: SamplerSettings) -> Arms:
        fit, family, sizes = self.fit, self.fit.family, self.sizes[rows]
        statistics = fit.statistics.with_values(names, fit.statistics.values[rows])
        widened = self._widening(statistics)
        skewed = skew_factors(statistics, self._are_summaries) if self._heeds_skew else None
        adjusted = adjustment(statistics)
        effective = self._effective(statistics, widened, skewed, adjusted)
        updated = family.compared(fit.priors, effective, sampling, fit.has_default_prior())

        def posterior() -> Posterior:
            expected = updated.expected()
            return expected.with_group_values("n", sizes) if "n" in expected.columns else expected

        units = assigned_units(statistics, Units(sizes, are_counts=family.measure != "exposure"))
        return Arms(posterior, updated.arms(), units, updated, widened, adjusted, skewed)

    def _widening(self, statistics: Statistics) -> Widening | None:
        if self._pool_rows or not isinstance(self.fit.family, CountModel):
            return None
        return widening(self.fit.family, statistics)

    def _effective(
        self, statistics: Statistics, widened: Widening | None, skewed: Array | None, adjusted: Adjustment | None
    ) -> Statistics:
        family, unshifted = self.fit.family, np.zeros(len(statistics.keys))
        effective = statistics.only(family.no_data(self.fit.priors).columns)
        if widened and widened.is_applied:
            effective = family.adjusted(effective, unshifted, widened.factors)
        if skewed is not None:
            effective = family.adjusted(effective, unshifted, skewed)
        if adjusted:
            if "sigma" in self.fit.priors:
                raise BayesError(messages.COVARIATE_WITH_SIGMA)
            effective = family.adjusted(effective, adjusted.shifts, adjusted.factors, len(adjusted.covariates))
        return effective


def _may_be_amounts(fit: ConjugateFit) -> bool:
    return fit.family.name == "normal" and fit.has_default_prior()


def _are_positive_summaries(statistics: Statistics) -> bool:
    """Means that are all positive, of values whose signs were not seen."""
    return not statistics.only(SIGN_COLUMNS).values.any() and bool((statistics["mean"] >= 0).all())


def _negative_share(fit: ConjugateFit) -> float:
    """Of the values that are not zero, those that may be negative. It is 1 for other data, and under a stated prior."""
    if not _may_be_amounts(fit):
        return 1.0
    count, zeros, positives = fit.statistics.only(("count", *SIGN_COLUMNS)).values.sum(axis=0)
    negatives = count - zeros - positives
    if not positives:
        return 1.0
    return float(negatives / (negatives + positives)) if negatives > _ROUNDING * count else 0.0


@quietly
def as_revenue(fit: ConjugateFit) -> ConjugateFit | None:
    """Values that are never negative and often zero, as the share that are not and their amounts."""
    statistics = fit.statistics
    count, mean, squares, zeros, positives = statistics.only(("count", "mean", "squares", *SIGN_COLUMNS)).values.T
    if _negative_share(fit) > 0 or zeros.sum() < _OFTEN_ZERO * count.sum():
        return None
    amount = np.where(positives > 0, mean * count / positives, 0)
    amounts = {"count": positives, "mean": amount, "squares": np.maximum(squares - zeros * mean * amount, 0)}
    statistics = statistics.copy()
    for column, values in amounts.items():
        statistics[column][:] = values
    return replace(ConjugateFit.start(family_named("revenue")), statistics=statistics)
