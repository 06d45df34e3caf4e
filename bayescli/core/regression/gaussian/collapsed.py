"""The posterior of the scales alone, where everything else is normal and integrates out."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.density import LogDensity, Starts
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.gaussian.factor import Factor, log_density
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.plan import Plan, Unknowns
from bayescli.core.regression.priors.scales import Scales

USUAL_START, LARGE_START = 0, 2
"""Their rows in what `scale_starts` gives."""
_SMALL, _LARGE = 0.02, 4.0  # multiples of the data's guess at a scale
_MANY_UNKNOWNS = 500
_STEPS_FOR_MANY, _REPORTS_FOR_MANY, _PILOT_FOR_FEW = 1.2, 1.55, 600  # as `LogDensity` explains them


class Collapsed(LogDensity):
    # It is cheap and has no gradient to follow, and drawing the unknowns that it left out is what takes the time.
    proposal_bar, steps_per_report, least_refits = 1 / 3, 1.7, 2

    def __init__(self, system: System) -> None:
        self.system, self.size = system, len(system.plan.start)
        if system.dimension > _MANY_UNKNOWNS:
            self.steps_per_report, self.reports_per_effective = _STEPS_FOR_MANY, _REPORTS_FOR_MANY
        else:
            self.pilot_per_dimension = _PILOT_FOR_FEW

    def value(self, points: Array) -> Array:
        return log_density(self.system, points)

    def starts(self) -> Starts:
        return Starts(scale_starts(self.system.plan))

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        """One exact draw of everything else at each of these scales."""
        system, lots = self.system, self.system.batches(len(points))
        randoms = random.spawn(len(lots))

        def draw(number: int) -> Unknowns:
            scales = points[lots[number]]
            factor = Factor(system, scales if scales.size else scales[:1])
            normals = randoms[number].standard_normal((len(scales), system.dimension))
            return system.unknowns(scales, factor.transport(normals))

        return system.plan.tracked_in_lots(lots, draw)


def scale_starts(plan: Plan) -> Array:
    """Where priors and data disagree, any one scale may take up the difference while the others are small.

    The usual start comes first, then all scales small, then all large.
    """
    if not plan.may_conflict:
        return plan.start[None].copy()
    blocks = [plan.extras, plan.learned_scale, *(covariance.sds for covariance in plan.covariances)]
    small, large, places = plan.start.copy(), plan.start.copy(), list[int]()
    for block, span in zip(blocks, plan.spans):
        if isinstance(block, Scales):
            own = range(span.start, span.start + block.size)
            small[own], large[own] = block.coordinates(_SMALL), block.coordinates(_LARGE)
            places += own
    alone = np.arange(len(small)) == np.array(places, dtype=int)[:, None]
    return np.vstack([plan.start, small, large, np.where(alone, large, small), np.where(alone, large, plan.start)])
