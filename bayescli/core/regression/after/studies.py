"""A meta-analysis: a regression on an intercept alone, of estimates whose errors are known."""

from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.symmetric import Normal
from bayescli.core.fitted_curve import band_chances
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.fit import Regression


class Studies(NamedTuple):
    """Each array holds medians, lower ends and upper ends."""

    labels: list[str]
    observed: Array
    shrunken: Array | None
    """None where all the studies share one effect."""
    pooled: Array


@quietly
def studies_of(fit: Regression, rows: Observations | None, level: float, sampling: SamplerSettings) -> Studies | None:
    """None for any other regression. A study is a level of the grouping, or without one a row."""
    design, chances = fit.plan.design, band_chances(level)[:, None]
    if design.names != ["Intercept"] or design.sums.unweighted is None or not fit.posterior.draws:
        return None
    pooled = fit.posterior.marginal(0).quantile(chances)
    if not design.groups:
        if rows is None or rows.size != design.count:
            return None
        coded = design.code(rows)
        observed = Normal(coded.response - coded.offset, coded.noise).quantile(chances)
        return Studies([f"row {row + 1}" for row in range(rows.size)], observed, None, pooled)
    if [group.cells for group in design.groups] != [[()]]:
        return None
    products = design.products()
    precisions = products.own[0][:, 0, 0]
    means = products.fixed[0][:, 0, -1] / precisions + design.centres[-1]
    draws = fit.posterior.draws(sampling.random())
    shrunken = np.quantile(draws[0] + draws[fit.plan.layout.effects], chances[:, 0], axis=(1, 2))
    (group,) = design.groups
    labels = [f"{group.name} {level}" if level.isdecimal() else level for level in group.levels]
    return Studies(labels, Normal(means, precisions**-0.5).quantile(chances), shrunken, pooled)
