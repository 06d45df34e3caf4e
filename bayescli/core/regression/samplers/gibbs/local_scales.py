"""Gibbs steps on the variance that a lasso or a horseshoe gives each slope, and on the scale that they share."""

from __future__ import annotations

import numpy as np

from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.regression.plan import Plan

_LATTICE_POINTS = 9
_LATTICE_STEPS = 0.7, 1.3  # over the root of the number of slopes
_FREE = 10.0  # in the response's units: a prior this wide leaves a slope to the data


def first_variances(plan: Plan, scales: Array) -> Array | None:
    """Where a written prior may hold the slopes down, every second chain starts with them free, so R-hat will tell."""
    if not plan.local_shrinkage:
        return None
    variances = np.ones((len(scales), int(plan.learned.sum())))
    if plan.may_conflict:
        variances[::2] = np.maximum(_FREE * plan.unit / plan.slope_scale(scales[::2])[:, None], 1) ** 2
    return variances


def redraw_local_scales(
    plan: Plan, scales: Array, slopes: Array, variances: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Returns the new scales and variances. The slopes are in their own units."""
    shrinkage, shared = plan.local_shrinkage, plan.slope_scale(scales)[:, None]
    assert shrinkage
    if plan.learned_scale.size:
        # The shared scale moves while the slopes stay, so this needs no data. It is chosen among points on a lattice
        # of random offset, by their density: a Gibbs step on that lattice.
        index, prior, chains = plan.spans[1].start, plan.learned_scale.priors[shrinkage.scale_row], len(scales)
        steps = np.arange(_LATTICE_POINTS)[:, None] - random.integers(_LATTICE_POINTS, size=chains)
        lattice = scales[:, index] + steps * random.uniform(*_LATTICE_STEPS) / np.sqrt(variances.shape[1])
        ratios = prior.link.forward(lattice) / shared[:, 0]
        heights = prior.log_density(lattice) + shrinkage.rescaled_log_density(slopes / shared, variances, ratios)
        chosen = (nan_as_impossible(heights) + random.gumbel(size=lattice.shape)).argmax(axis=0), np.arange(chains)
        scales, ratio = scales.copy(), ratios[chosen][:, None]
        scales[:, index], shared, variances = lattice[chosen], shared * ratio, variances / ratio**2
    return scales, shrinkage.redraw_variances(slopes / shared, variances, random)
