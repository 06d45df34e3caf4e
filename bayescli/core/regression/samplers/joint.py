"""Any regression as one log density, for the general engine. A point is the scales, the coefficients, the effects.

A level's effects are its coordinates times a root of the covariance that they would have, given the scales and its own
rows. That is centred where the rows say much and non-centred where they say little (Gorinova, Moore and Hoffman 2020),
and it has no funnel where an sd nears 0 or a correlation nears 1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.inference.density import LogDensity, Starts
from bayescli.core.numerics.arrays import Array, consecutive, nan_as_impossible, quietly
from bayescli.core.numerics.optimize import maximize
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.design.rows import CodedRows, Products
from bayescli.core.regression.gaussian.small_matrices import inverse_root, level_roots, times
from bayescli.core.regression.likelihood.likelihood import Likelihood, Predictors
from bayescli.core.regression.likelihood.outliers import resistant_fits
from bayescli.core.regression.plan import Plan, Unknowns
from bayescli.core.regression.priors.scales import WIDEST_SCALE
from bayescli.core.regression.samplers.coefficients import CoefficientCoordinates

_DIFFERENCE = 1e-6  # in the scales' coordinates
_DATA_WEIGHTS = np.logspace(6, -6, 13)
"""Between the likelihood's maximum and the priors' centres, humps lie where the data have some weight like these."""
_FIRST_UNIT = 0.3


class RoughFit(NamedTuple):
    """A normal likelihood that is near the true one where the data are fitted best."""

    products: Products
    """At a noise of 1."""
    noise: float
    widest_noise: float
    """What the noise would be if the predictors explained nothing."""
    rows: CodedRows | None = None
    """Where the response can have outliers."""


class _Placed(NamedTuple):
    unknowns: Unknowns
    located: Array
    log_prior: Array
    spreads: list[Array]
    """From each level's coordinates to its effects: (slopes, slopes, points, levels)."""
    prior_forces: list[Array]
    """The gradient of the effects' prior, in their coordinates."""


class Joint(LogDensity):
    has_gradient = True

    @quietly
    def __init__(self, plan: Plan, likelihood: Likelihood, rough: RoughFit) -> None:
        self.plan, self.likelihood, self._rough, self.size = plan, likelihood, rough, plan.size
        # Rows within a level say little more than one of them does about what is constant within it.
        levels = min((len(group.levels) for group in plan.design.groups), default=plan.design.count)
        widest = rough.widest_noise * np.sqrt(max(plan.design.count / levels, 1))
        self.coordinates = CoefficientCoordinates(plan, rough.products.factor / widest)
        self.data_rows = self.coordinates.information * widest / rough.noise
        self._data_roots = [level_roots(own)[0].transpose(1, 2, 0)[:, :, None] for own in rough.products.own]
        sizes = [len(plan.start), self.coordinates.size, *(group.size for group in plan.design.groups)]
        self._scales, self._coefficients, *self._effects = consecutive(sizes)

    def _without_mean(self, located: Array) -> Array:
        return np.delete(located, len(self.plan.specs), axis=1) if self.plan.prior_mean else located

    def _with_mean(self, force: Array) -> Array:
        """The likelihood does not pull on a prior_mean."""
        return np.insert(force, len(self.plan.specs), 0, axis=1) if self.plan.prior_mean else force

    def _roots(self, grouping: int, scales: Array) -> tuple[Array, Array]:
        """Of the prior covariance; and for each level, the upper triangle by which its rows narrow that."""
        root = self.plan.root(grouping, scales)[..., None]
        reach = times(self._data_roots[grouping], root / self.plan.noise(scales)[:, None])
        return root, inverse_root(reach.swapaxes(0, 1)).swapaxes(0, 1)

    def _coordinates_of(self, grouping: int, scales: Array, effects: Array) -> Array:
        narrowing = self._roots(grouping, scales)[1]
        own = np.einsum("ijp,jpg->ipg", self.plan.whitener(grouping, scales)[0], effects)
        for row in reversed(range(len(own))):
            own[row] = (own[row] - (narrowing[row, row + 1 :] * own[row + 1 :]).sum(axis=0)) / narrowing[row, row]
        return np.asarray(own)

    def _place(self, points: Array) -> _Placed:
        plan, scales, size = self.plan, points[:, self._scales], len(self.plan.specs)
        located, log_prior = self.coordinates.place(points[:, self._coefficients], scales)
        coefficients = self._without_mean(located)
        log_prior += plan.log_prior(scales)
        if plan.extras.absorbs_intercept:
            log_prior += plan.intercept_log_prior(scales, coefficients)
        effects, spreads, forces = [], [], []
        for grouping, span in enumerate(self._effects):
            root, narrowing = self._roots(grouping, scales)
            own = points[:, span].reshape(len(points), len(root), -1).swapaxes(0, 1)
            standard = (narrowing * own).sum(axis=1)
            log_slopes = np.log(np.einsum("ii...->i...", narrowing))
            log_prior += (log_slopes - standard**2 / 2 - LOG_ROOT_TWO_PI).sum(axis=(0, 2))
            effects.append((root * standard).sum(axis=1))
            spreads.append(times(root, narrowing))
            forces.append(-(narrowing * standard[:, None]).sum(axis=0))
        unknowns = Unknowns(scales, coefficients, located[:, size:-1], effects)
        return _Placed(unknowns, located, log_prior, spreads, forces)

    def _predictors(self, unknowns: Unknowns) -> Predictors:
        return Predictors(unknowns.coefficients, unknowns.effects, self.plan.extra_values(unknowns.scales))

    @quietly
    def value(self, points: Array) -> Array:
        placed = self._place(points)
        return _possible(placed.log_prior + self.likelihood.value(self._predictors(placed.unknowns)))

    @quietly
    def estimate(self, points: Array) -> tuple[Array, Array]:
        placed = self._place(points)
        values, margins = self.likelihood.estimate(self._predictors(placed.unknowns))
        return _possible(placed.log_prior + values), np.nan_to_num(margins)

    @quietly
    def gradient(self, points: Array) -> Array:
        """The scales enter the likelihood only through cheap maps, which are differenced; the rest is exact."""
        plan, count, nudged = self.plan, len(points), len(self.plan.start)
        copies = points + _DIFFERENCE * np.eye(nudged + 1, self.size, -1)[:, None]
        placed = self._place(copies.reshape(-1, self.size))
        everywhere, scales = self._predictors(placed.unknowns), points[:, self._scales]
        at = everywhere.take(slice(count))
        forces = self.likelihood.gradient(at)
        forces.coefficients[:, -1] = 0

        def along(force: Array, values: Array) -> Array:
            """The likelihood's change, to first order, from each point to each of its nudged copies."""
            values = values.reshape(nudged + 1, *force.shape)
            return np.asarray(((values[1:] - values[0]) * force).reshape(nudged, count, force[0].size).sum(axis=2))

        gradient, log_priors = np.empty_like(points), placed.log_prior.reshape(-1, count)
        change = log_priors[1:] - log_priors[0] + along(forces.extras, everywhere.extras)
        if plan.shrinkage:
            change += along(forces.coefficients, everywhere.coefficients)
        for grouping, span in enumerate(self._effects):
            change += along(forces.effects[grouping].swapaxes(0, 1), everywhere.effects[grouping].swapaxes(0, 1))
            force = (placed.spreads[grouping][:, :, :count] * forces.effects[grouping][:, None]).sum(axis=0)
            gradient[:, span] = np.hstack(list(force + placed.prior_forces[grouping][:, :count]))
        gradient[:, self._scales] = change.T / _DIFFERENCE

        force = forces.coefficients
        if plan.extras.absorbs_intercept:
            force = force + plan.intercept_force(scales, at.coefficients)
        force = self._with_mean(force)
        own = points[:, self._coefficients]
        gradient[:, self._coefficients] = self.coordinates.gradient(own, scales, placed.located[:count], force)
        return gradient

    @quietly
    def unknowns(self, points: Array) -> Unknowns:
        return self._place(points).unknowns

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        return self.plan.tracked(self.unknowns(points))

    @quietly
    def points_of(self, unknowns: Unknowns) -> Array:
        located = np.hstack([unknowns.coefficients[:, :-1], unknowns.prior_mean, unknowns.coefficients[:, -1:]])
        effects = [
            self._coordinates_of(grouping, unknowns.scales, own) for grouping, own in enumerate(unknowns.effects)
        ]
        coefficients = self.coordinates.inverse(located, unknowns.scales)
        return np.hstack([unknowns.scales, coefficients, *(slope for group in effects for slope in group)])

    def located(self, points: Array) -> Array:
        """(Centred coefficients, any prior_mean, -1)."""
        return self.coordinates.place(points[:, self._coefficients], points[:, self._scales])[0]

    def relocated(self, points: Array, located: Array) -> Array:
        """With other coefficients, of which the bounded and the learned must be as they were."""
        moved, own = points.copy(), self.coordinates.unbounded
        moved[:, self._coefficients.start + own] = self.coordinates.inverse(located, points[:, self._scales])[:, own]
        return moved

    def log_stretch(self, points: Array) -> Array:
        """The part of the log Jacobian that relocating can change."""
        return np.asarray(np.log(np.cosh(points[:, self._coefficients.start + self.coordinates.spiked])).sum(axis=1))

    def likelihood_force(self, points: Array, located: Array) -> Array:
        """The likelihood's gradient at other coefficients, with these points' scales and effects."""
        at = self._predictors(self.unknowns(points)._replace(coefficients=self._without_mean(located)))
        return self._with_mean(self.likelihood.gradient(at).coefficients)

    def relative_noise(self, points: Array) -> Array:
        """As a multiple of that in `data_rows`."""
        return self.plan.noise(points[:, self._scales]) / self._rough.noise

    def estimate_from_data(self) -> Array:
        return self._compromise(_DATA_WEIGHTS[0])

    def _compromise(self, weight: float) -> Array:
        """The mode if the likelihood and the priors were normal, and the data's rows were multiplied by the weight."""
        return self.coordinates.least_squares(np.vstack([weight * self.data_rows, self.coordinates.prior_rows()]))

    def _guesses(self) -> Array:
        guesses = [self._compromise(1.0)]
        for weight in _DATA_WEIGHTS if self.plan.may_conflict else ():
            guess = self._compromise(weight)
            if min(np.linalg.norm(self.data_rows @ (guess - other)) for other in guesses) > 1:
                guesses.append(guess)
        if rows := self._rough.rows:
            mean = guesses[0][len(rows.fixed) :]
            guesses += [np.r_[fit, mean] for fit in resistant_fits(rows, rows.fixed)]
        return np.array(guesses)

    @quietly
    def starts(self) -> Starts:
        guesses = self._guesses()
        points = np.zeros((len(guesses), self.size))
        points[:, self._scales] = self.plan.start
        points[:, self._coefficients] = self.coordinates.inverse(guesses, points[:, self._scales])
        return Starts(self.with_suitable_extras(points) if len(points) > 1 else points, _FIRST_UNIT)

    def with_suitable_extras(self, points: Array) -> Array:
        """Without them, a search's first step would lead back to the best fit."""
        extras, suited = self.plan.spans[0], points.copy()

        def given_the_rest(own: Array, which: Array) -> Array:
            return self.value(np.hstack([own, points[which, extras.stop :]]))

        if points[:, extras].size:
            suited[:, extras] = maximize(given_the_rest, points[:, extras], widest=WIDEST_SCALE).points
        return suited


def _possible(values: Array) -> Array:
    """A pole is met only through rounding, so it counts as a point that cannot be computed."""
    return nan_as_impossible(np.where(values == np.inf, np.nan, values))
