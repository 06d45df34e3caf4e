"""Leave-one-out scores of a normal model, with all but its scales integrated out.

Given the scales, a row with noise s, whose fitted mean has posterior variance v, has a leverage of v / s^2. The other
rows then predict it with variance s^2 / (1 - leverage), and miss it by its residual / (1 - leverage).
"""

import numpy as np

from bayescli.core.inference.pareto import FEWEST_EFFECTIVE_WEIGHTS
from bayescli.core.numerics.arrays import Array, log_sum_exp
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.gaussian.coordinates import Sites
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.plan import Plan

_LEAST_SPARE = 1e-13  # one minus a leverage, below which it is mostly rounding


class IntegratedScores:
    """For a plan that `is_integrable`, and draws of its rows."""

    def __init__(self, plan: Plan, chains: Array) -> None:
        self._system = System(plan, plan.design.products(), Sites.of_normal_priors(plan))
        points = np.empty((chains[0].size, len(plan.start)))
        for column, (name, prior) in enumerate(plan.scale_priors.items()):
            points[:, column] = prior.link.inverse(chains[plan.layout.names.index(name)].ravel())
        self._points, self._repeats = np.unique(points, axis=0, return_counts=True)

    def of(self, rows: CodedRows) -> Array:
        """NaN where too few draws of the scales suit the other rows."""
        pieces = self._system.batches(len(self._points), rows.size * (self._system.size + 1))
        log_weights = -np.vstack([self._given_scales(self._points[piece], rows) for piece in pieces])
        log_repeats = np.log(self._repeats)[:, None]
        log_total, log_squares = (log_sum_exp(log_repeats + power * log_weights, axis=0) for power in (1, 2))
        is_reliable = np.exp(2 * log_total - log_squares) >= FEWEST_EFFECTIVE_WEIGHTS
        return np.where(is_reliable, np.log(self._repeats.sum()) - log_total, np.nan)

    def _given_scales(self, points: Array, rows: CodedRows) -> Array:
        """Log densities, of shape (points, rows)."""
        system, factor = self._system, Factor(self._system, points)
        misses = rows.fixed.T @ system.centred.fixed[:-1]
        misses[:, -1] += rows.response - rows.offset - system.plan.design.centres[-1]
        levels, weights = (rows.levels[0], rows.slopes[0][0]) if rows.levels else (None, None)
        miss, variance = factor.moments(misses, None, levels, weights)
        noise = np.outer(factor.noise, rows.noise)
        spare = 1 - variance / noise**2
        spare[spare < _LEAST_SPARE] = np.nan
        return np.asarray(-((miss / noise) ** 2) / spare / 2 - np.log(noise / np.sqrt(spare)) - LOG_ROOT_TWO_PI)
