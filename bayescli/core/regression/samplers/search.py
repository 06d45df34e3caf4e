"""The humps of a model with groups, a learned prior or many slopes, found by settling stand-ins from both sides.

A joint mode would mislead here, since it lies where a scale is zero or huge. The stand-ins integrate the effects out.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.inference.humps import is_negligible, typical_height
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.gaussian.collapsed import scale_starts
from bayescli.core.regression.gaussian.coordinates import Sites
from bayescli.core.regression.gaussian.stand_ins import Fitting
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.whitened import Whitened

_FAINT = 1e-8  # the share of its precision that a site keeps when the data are given the first word
_PROBES = 33
_APART = 2.0  # in the sum of their sds: two fits whose means differ by more are two humps
_MOST_UNKNOWNS_FOR_ALL_STARTS = 500


class StandInHump(NamedTuple):
    density: Whitened
    log_mass: float = 0.0

    def points(self, count: int, random: np.random.Generator) -> tuple[Array, Array]:
        """Standard normals, and the points that they stand for."""
        standard, scales = random.standard_normal((count, self.density.size)), self.density.stand_ins.scales
        points = standard.copy()
        points[:, : self.density.scale_count] = scales.place(standard[:, : self.density.scale_count])
        return standard, points

    def draws(self, count: int, random: np.random.Generator) -> Array:
        return self.density.quantities(self.points(count, random)[1], random)


def stand_in_humps(plan: Plan, classical: Classical, random: np.random.Generator) -> list[StandInHump]:
    """Those that count, heaviest first."""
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
        humps += [settled(at_priors, starts[[index]], level) for index in (0, 2)]
    return _distinct(humps, random)


def _distinct(humps: list[StandInHump], random: np.random.Generator) -> list[StandInHump]:
    weighed = []
    for hump in humps:
        standard, points = hump.points(_PROBES, random)
        height = typical_height(hump.density.estimate(points)[0], standard)
        tracked = hump.density.quantities(points, random)
        plan = hump.density.plan
        # Effects follow the rest, and the scales are compared by their coordinates.
        kept = np.c_[tracked[:, : plan.layout.scales.start], points[:, : hump.density.scale_count]]
        log_mass = height + hump.density.stand_ins.scales.log_volume
        weighed.append((hump._replace(log_mass=log_mass), kept.mean(axis=0), kept.std(axis=0)))
    weighed.sort(key=lambda entry: -entry[0].log_mass)

    chosen = weighed[:1]
    for hump, mean, sd in weighed[1:]:
        is_new = all((np.abs(mean - other) > _APART * (sd + other_sd)).any() for _, other, other_sd in chosen)
        if is_new and not is_negligible(hump.log_mass, chosen[0][0].log_mass, len(mean)):
            chosen.append((hump, mean, sd))
    return [hump for hump, _, _ in chosen]
