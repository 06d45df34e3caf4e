"""The humps of a model with groups, a learned prior or many slopes, found by settling stand-ins from both sides.

A joint mode would mislead here, since it lies where a scale is zero or huge. The stand-ins integrate the effects out.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from bayescli.core.inference.humps import is_negligible, typical_height
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.gaussian.collapsed import LARGE_START, USUAL_START, scale_starts
from bayescli.core.regression.gaussian.coordinates import Sites
from bayescli.core.regression.gaussian.stand_ins import Fitting
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.whitened import Whitened

_FAINT = 1e-8  # the share of its precision that a site keeps when the data are given the first word
_PROBES = 33
_OUT_OF_REACH = 8.0  # in standard errors
_APART = 2.0  # in the sum of their sds: two fits whose means differ by more are two humps
_MOST_UNKNOWNS_FOR_ALL_STARTS = 500


class StandInHump(NamedTuple):
    density: Whitened
    log_mass: float = 0.0
    centre: Array = np.empty(0)
    """Of its signature, like the sds."""
    sds: Array = np.empty(0)

    def points(self, count: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Standard normals, and the points that they stand for."""
        standard, scales = random.standard_normal((count, self.density.size)), self.density.stand_ins.scales
        points = standard.copy()
        points[:, : self.density.scale_count] = scales.place(standard[:, : self.density.scale_count])
        return standard, points

    def spikes_in_reach(self) -> int:
        """How many heavy-tailed priors are narrower than what the data say, and not ruled out by them."""
        plan, (_, sites, _, scales) = self.density.plan, self.density.stand_ins
        is_heavy = np.isfinite(plan.irregular_priors.tail_indices)
        if not is_heavy.any():
            return 0
        mean, variance = self.density.factor(scales.centre[None]).irregular_moments()
        centres, widths = plan.irregular_priors.centres_and_widths
        # With each prior's own stand-in taken away, what is left is the data's precision and their pull at its centre.
        site_means, site_precisions = sites.means[plan.irregular], sites.precisions[plan.irregular]
        of_data = np.maximum(1 / variance - site_precisions, 0)
        pull = (mean - centres) / variance - site_precisions * (site_means - centres)
        is_narrower, is_ruled_out = of_data * widths**2 < 1, pull**2 > _OUT_OF_REACH**2 * of_data
        return int((is_heavy & is_narrower & ~is_ruled_out).sum())

    def tracked_centre(self, random: np.random.Generator) -> Array:
        point = np.r_[self.density.stand_ins.scales.centre, np.zeros(self.density.system.dimension)]
        return np.asarray(self.density.quantities(point[None], random)[0])

    def draws(self, count: int, random: np.random.Generator) -> Array:
        return self.density.quantities(self.points(count, random)[1], random)


def stand_in_humps(plan: Plan, classical: Classical, random: np.random.Generator) -> list[StandInHump]:
    """Heaviest first."""
    at_priors = Sites.of_all_priors(plan)
    starts = scale_starts(plan)

    def settled(sites: Sites, scales: Array, eta: Array | None) -> StandInHump:
        stand_ins = Fitting(plan, classical.rows, sites, eta).settled(scales)
        return StandInHump(Whitened(stand_ins, classical.rows, classical.shortcut))

    if not plan.may_conflict:
        return [settled(at_priors, starts, classical.predictor())]

    # From the data's side, with small noise and faint sites; and from the priors', with large noise and a level fit.
    faint = at_priors.replaced(
        plan.irregular, at_priors.means[plan.irregular], _FAINT * at_priors.precisions[plan.irregular]
    )
    level = None if classical.rows is None else classical.level_predictor(plan)
    humps = [settled(faint, starts, classical.predictor())]
    if plan.extras.size or plan.irregular.size or plan.size <= _MOST_UNKNOWNS_FOR_ALL_STARTS:
        humps += [settled(at_priors, starts[[index]], level) for index in (USUAL_START, LARGE_START)]
    return _distinct(humps, random)


def _distinct(humps: list[StandInHump], random: np.random.Generator) -> list[StandInHump]:
    weighed = []
    for density, *_ in humps:
        standard, points = StandInHump(density).points(_PROBES, random)
        log_mass = typical_height(density.estimate(points)[0], standard) + density.stand_ins.scales.log_volume
        scales, normals = np.hsplit(points, [density.scale_count])
        signatures = density.signature(scales, density.factor(scales).transport(normals))
        weighed.append(StandInHump(density, log_mass, signatures.mean(axis=0), signatures.std(axis=0)))
    weighed.sort(key=lambda hump: -hump.log_mass)

    chosen = weighed[:1]
    for hump in weighed[1:]:
        is_new = all((np.abs(hump.centre - other.centre) > _APART * (hump.sds + other.sds)).any() for other in chosen)
        if is_new and np.isfinite(hump.log_mass):
            chosen.append(hump)
    return chosen


def worth_sampling(humps: list[StandInHump]) -> list[StandInHump]:
    heaviest = humps[0].log_mass
    return [humps[0], *(hump for hump in humps[1:] if not is_negligible(hump.log_mass, heaviest, len(hump.centre)))]


def territories(humps: list[StandInHump]) -> list[Whitened]:
    """Each hump's density, fenced in to the points that are more typical of it than of any other."""

    def is_owned_by(owner: int, signatures: Array) -> Array:
        distances = [np.nan_to_num((signatures - hump.centre) / hump.sds) for hump in humps]
        heights = [-np.log1p(distance**2).sum(axis=1) for distance in distances]
        return np.asarray(np.argmax(heights, axis=0) == owner)

    return [hump.density.within(partial(is_owned_by, index)) for index, hump in enumerate(humps)]
