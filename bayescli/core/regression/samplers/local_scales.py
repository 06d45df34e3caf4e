"""Gibbs steps on the variance that a lasso or a horseshoe gives each slope, and on the scale that they share."""

from __future__ import annotations

import numpy as np

from bayescli.core.numerics.arrays import Array, nan_as_impossible
from bayescli.core.regression.plan import Plan

_LATTICE_POINTS = 9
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
    variances = shrinkage.redraw_variances(slopes / shared, variances, random)
    if not plan.learned_scale.size:
        return scales, variances

    # Trade the shared scale against all the local ones. The slopes' own priors stay, so this needs no data.
    # The trade is chosen among points on a lattice of random offset, by their density: a Gibbs step on that lattice.
    index, prior, chains = plan.spans[1].start, plan.learned_scale.priors[shrinkage.scale_row], len(scales)
    steps = np.arange(_LATTICE_POINTS)[:, None] - random.integers(_LATTICE_POINTS, size=chains)
    lattice = scales[:, index] + steps / np.sqrt(variances.shape[1])
    traded = variances * (shared / prior.link.forward(lattice)[..., None]) ** 2
    heights = nan_as_impossible(prior.log_density(lattice) + shrinkage.variance_log_density(traded).sum(axis=-1))
    chosen = (heights + random.gumbel(size=lattice.shape)).argmax(axis=0), np.arange(chains)
    scales = scales.copy()
    scales[:, index] = lattice[chosen]
    return scales, traded[chosen]
