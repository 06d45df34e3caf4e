"""The exact posterior in coordinates that the normal system makes nearly standard.

A point is the scales, then the standard normals that the system turns into all other unknowns. Moving the scales
with those normals held carries every effect along, so there is no funnel at any number of levels (Papaspiliopoulos,
Roberts and Skoeld 2007). The density is the system's times a remainder: what the stand-ins leave out.
"""

from __future__ import annotations

import copy
from collections.abc import Callable

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import standard_log_density
from bayescli.core.inference.proposals import Bent, Blend, Padded
from bayescli.core.numerics.arrays import Array, in_parallel, nan_as_impossible, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.gaussian.stand_ins import StandIns
from bayescli.core.regression.gaussian.system import Linear, Solved
from bayescli.core.regression.likelihood.likelihood import Likelihood, Predictors
from bayescli.core.regression.likelihood.rows import RowLikelihood
from bayescli.core.regression.plan import Unknowns

_CORNER = 0.2  # in posterior sds: a prior's force is a difference this wide, which rounds off a Laplace prior's corner
_MANY_UNKNOWNS, _BAR_FOR_MANY = 500, 2.0  # with so many, a pilot seldom meets the heaviest weights
_NUMBERS_PER_ROW, _MOST_ROWS_COUNTED = 4, 50_000  # in sizing batches


class Whitened(LogDensity):
    def __init__(self, stand_ins: StandIns, rows: RowLikelihood | None, shortcut: Likelihood | None = None) -> None:
        """`shortcut` estimates the likelihood without going through the rows."""
        self.system, self.plan, self.stand_ins = stand_ins.system, stand_ins.system.plan, stand_ins
        self.rows, self._shortcut = rows, None if shortcut is rows else shortcut
        self._territory: Callable[[Array], Array] | None = None
        self.scale_count = len(self.plan.start)
        self.size = self.scale_count + self.system.dimension
        if self.size > _MANY_UNKNOWNS:
            self.proposal_bar = _BAR_FOR_MANY
        self._peak = Factor(self.system, stand_ins.scales.centre[None])
        if self._shortcut and rows and stand_ins.working:
            self._working_factor = rows.products(stand_ins.working).factor

        positions = self.plan.irregular
        self._priors = self.plan.irregular_priors
        self._centres, self._precisions = stand_ins.sites.means[positions], stand_ins.sites.precisions[positions]
        if positions.size:
            self._priored = self.system.priored.take(positions)
            self._corner = _CORNER * np.sqrt(self._peak.irregular_moments()[1])

    def proposal(self) -> Padded:
        leading = Blend([Bent.around(self.stand_ins.scales)], np.ones(1))
        return Padded(leading, self.scale_count, self.system.dimension)

    def factor(self, scales: Array) -> Factor:
        return Factor(self.system, scales) if self.scale_count else self._peak

    def _batches(self, points: Array, with_rows: bool) -> list[Array]:
        rows = min(_NUMBERS_PER_ROW * self.rows.rows.size, _MOST_ROWS_COUNTED) if self.rows and with_rows else 0
        return [points[span] for span in self.system.batches(len(points), rows)]

    def value(self, points: Array) -> Array:
        return np.concatenate(in_parallel(lambda part: self._weigh(part, False)[0], self._batches(points, True)))

    def estimate(self, points: Array) -> tuple[Array, Array]:
        parts = in_parallel(lambda part: self._weigh(part, True), self._batches(points, self._shortcut is None))
        values, margins = map(np.concatenate, zip(*parts))
        return values, margins

    @quietly
    def _weigh(self, points: Array, roughly: bool) -> tuple[Array, Array]:
        scales, normals = np.hsplit(points, [self.scale_count])
        factor, margins = self.factor(scales), np.zeros(len(points))
        solved = factor.transport(normals)
        if roughly and self._shortcut:
            at = self._predictors(scales, solved)
            remainder, margins = self._shortcut.estimate(at)
            remainder += ((at.coefficients @ self._working_factor.T) ** 2).sum(axis=1) / 2
            remainder += self._beyond_sites(solved) + self._fence(scales, solved)
        else:
            remainder = self.remainder(scales, solved)
        return nan_as_impossible(factor.log_density + standard_log_density(normals) + remainder), margins

    def quantities(self, points: Array, random: np.random.Generator) -> Array:
        lots = self.system.batches(len(points))

        def unknowns_at(number: int) -> Unknowns:
            scales, normals = np.hsplit(points[lots[number]], [self.scale_count])
            return self.system.unknowns(scales, self.factor(scales).transport(normals))

        return self.plan.tracked_in_lots(lots, unknowns_at)

    def _predictors(self, scales: Array, solved: Solved) -> Predictors:
        coefficients = self.system.values(self.system.centred, solved)
        return Predictors(coefficients, self.system.effects(solved), self.plan.extra_values(scales))

    def remainder(self, scales: Array, solved: Solved) -> Array:
        """The exact log density less the system's."""
        of_rows = self.row_remainders(scales, solved).sum(axis=1) if self.rows else 0
        return nan_as_impossible(self.shared_remainder(scales, solved) + of_rows)

    def row_remainders(self, scales: Array, solved: Solved) -> Array:
        """The part of it that each row's predictor decides."""
        assert self.rows
        assert self.stand_ins.working
        (target, weights), at = self.stand_ins.working, self._predictors(scales, solved)
        eta = self.rows.predictor(at)
        logs = self.plan.response.kernel(self.rows.rows, eta, at.extras)
        if not self.rows.are_single:
            logs *= self.rows.rows.times
        eta -= target
        eta *= eta
        eta *= weights / 2
        return np.asarray(np.add(logs, eta, out=eta))

    def shared_remainder(self, scales: Array, solved: Solved) -> Array:
        """The rest, which no group's effect changes."""
        value = np.zeros(len(solved.dense)) + self._beyond_sites(solved) + self._fence(scales, solved)
        if self.rows:
            at = self._predictors(scales, solved)
            value += self.rows.normaliser(at.extras)
            if self.plan.extras.absorbs_intercept:
                value += self.plan.intercept_log_prior(scales, at.coefficients)
        return value

    def signature(self, scales: Array, solved: Solved) -> Array:
        """What tells humps apart: the coefficients and the scales' coordinates. The effects follow those."""
        return np.hstack([self.system.values(self.system.reported, solved), scales])

    def within(self, territory: Callable[[Array], Array]) -> Whitened:
        """The same density, but zero wherever the signature is outside the territory."""
        fenced = copy.copy(self)
        fenced._territory = territory
        return fenced

    def _fence(self, scales: Array, solved: Solved) -> Array | float:
        return np.where(self._territory(self.signature(scales, solved)), 0, -np.inf) if self._territory else 0.0

    def _beyond_sites(self, solved: Solved) -> Array | float:
        if not self.plan.irregular.size:
            return 0.0
        values = self.system.values(self._priored, solved)
        sites = (np.log(self._precisions) - self._precisions * (values - self._centres) ** 2) / 2 - LOG_ROOT_TWO_PI
        return np.asarray((self._priors.log_density(values) - sites).sum(axis=1))

    def remainder_gradient(self, scales: Array, solved: Solved) -> Solved:
        forces: list[tuple[Linear, Array]] = []
        by_effects: list[Array] = []
        if self.rows and (working := self.stand_ins.working):
            at = self._predictors(scales, solved)
            eta = self.rows.predictor(at)
            slopes = self.rows.slopes_at(eta, at.extras)
            slopes += working.weights * (eta - working.target)
            by_coefficients, by_effects = self.rows.pulled_back(slopes)
            if self.plan.extras.absorbs_intercept:
                by_coefficients += self.plan.intercept_force(scales, at.coefficients)
            forces.append((self.system.centred, by_coefficients))
        if self.plan.irregular.size:
            values = self.system.values(self._priored, solved)
            ahead, behind = self._priors.log_density(values + self._corner * np.array([[[1]], [[-1]]]))
            force = (ahead - behind) / (2 * self._corner) + self._precisions * (values - self._centres)
            forces.append((self._priored, np.nan_to_num(force, posinf=0, neginf=0)))
        return self.system.pulled_back(forces, by_effects, len(solved.dense))
