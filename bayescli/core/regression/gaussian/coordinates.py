"""The coordinates in which the normal system holds a model's coefficients, and their normal priors as rows of data."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.plan import Plan

_WORTH_ROTATING = 12  # slopes with a learned prior
_WORTH_ROTATING_FIXED = 36  # slopes with fixed ones, which must first be standardised


class Sites(NamedTuple):
    """A normal prior, or a normal stand-in for another, on each of `Plan.located`. Precision 0 is none."""

    means: Array
    precisions: Array

    @staticmethod
    def of_normal_priors(plan: Plan) -> Sites:
        pairs = [spec.parameters if spec.name == "normal" else (0, np.inf) for spec in plan.located]
        means, sds = np.reshape(pairs, (-1, 2)).T
        return Sites(means.astype(float), sds**-2.0)

    @staticmethod
    def of_all_priors(plan: Plan) -> Sites:
        """Each other prior as the normal one of the same central spread."""
        centres, widths = plan.irregular_priors.centres_and_widths
        return Sites.of_normal_priors(plan).replaced(plan.irregular, centres, widths**-2.0)

    def replaced(self, positions: Array, means: Array, precisions: Array) -> Sites:
        sites = Sites(self.means.copy(), self.precisions.copy())
        sites.means[positions], sites.precisions[positions] = means, precisions
        return sites


class PriorRows(NamedTuple):
    """The sites' log density is log_constant - |rows @ coordinates|^2 / 2."""

    rows: Array
    log_constant: float


class Coordinates(NamedTuple):
    """One for each unknown coefficient, then any prior_mean, then -1."""

    to_centred: Array
    to_mean: Array
    prior_rows: PriorRows
    shrunk: Array
    """Which have a prior that is normal around 0, with the learned scale (or else 1) as its sd."""
    can_rotate: bool


def coordinates_of(plan: Plan, sites: Sites, rotate: bool) -> Coordinates:
    """Shrunk coordinates can be rotated if they are many, and no other prior involves them."""
    size = len(plan.specs)
    fixed_normal = (sites.precisions[:size] > 0) & (np.arange(size) >= plan.design.intercept)
    if rotate and not plan.shrinkage and fixed_normal.sum() > _WORTH_ROTATING_FIXED:
        standardised = _coordinates(plan, sites, fixed_normal)
        if standardised.can_rotate:
            return standardised
    coordinates = _coordinates(plan, sites, np.zeros(size, dtype=bool))
    return coordinates._replace(can_rotate=rotate and coordinates.can_rotate)


def _coordinates(plan: Plan, sites: Sites, standardised: Array) -> Coordinates:
    size, extra = len(plan.specs), int(plan.prior_mean is not None)
    shrunk, diagonal = plan.learned | standardised, np.arange(size)

    # Each coordinate gives its own prior's quantity if that is shrunk or known, and else a centred coefficient.
    own = np.zeros((size + 1, size + extra + 1))
    widths = np.where(standardised, sites.precisions[:size] ** -0.5, np.where(plan.learned, plan.units, 1))
    own[diagonal, diagonal], own[size, -1] = widths, 1
    own[:size, size : size + extra] = plan.learned[:, None]
    own[:size, -1] = -np.where(standardised, sites.means[:size], 0) - plan.known_values
    free = np.r_[~plan.known, np.ones(extra + 1, dtype=bool)]
    own = own[:, free] if plan.known.any() else own
    to_centred = plan.priored.where(np.r_[shrunk | plan.known, False]).inverse().apply(own)
    to_mean = np.eye(extra, own.shape[1], own.shape[1] - 2)

    held = np.flatnonzero((sites.precisions > 0) & ~np.r_[standardised, np.zeros(extra, dtype=bool)])
    rows = np.vstack([plan.priored.apply(to_centred)[:-1], to_mean])[held]
    rows[:, -1] += sites.means[held]
    rows *= np.sqrt(sites.precisions[held])[:, None]
    log_constant = float((np.log(sites.precisions[held]) / 2 - LOG_ROOT_TWO_PI).sum())

    shrunk = np.r_[shrunk, np.zeros(extra + 1, dtype=bool)][free]
    can_rotate = shrunk.sum() > _WORTH_ROTATING and not rows[:, shrunk].any()
    return Coordinates(to_centred, to_mean, PriorRows(rows, log_constant), shrunk, bool(can_rotate))
