"""A normal system that stands in for a model whose likelihood or priors are not normal.

The stand-ins only shape the samplers' proposals: every step is accepted or rejected on the exact density.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.inference.frame import Frame
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.optimize import PointFunction, maximize
from bayescli.core.regression.gaussian.coordinates import Sites
from bayescli.core.regression.gaussian.factor import Factor, log_density
from bayescli.core.regression.gaussian.propagation import matched
from bayescli.core.regression.gaussian.system import System
from bayescli.core.regression.likelihood.likelihood import Predictors
from bayescli.core.regression.likelihood.rows import RowLikelihood, Working
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.priors.scales import WIDEST_SCALE

_MOST_TURNS = 60
_SETTLED, _SETTLED_AT_FIRST, _FIRST_TURNS = 0.1, 0.01, 2
"""How little the stand-ins move in a turn, in posterior sds, when they are done."""
_PROBES = 24  # directions from which each row's variance is estimated
_LONGEST_STEP = 2.0  # in eta, in the response's units
_WIDE = 2.0  # an eta with a larger sd sees its likelihood as a wall, whose curvature at a few points says nothing
_SHARES = np.r_[1e-9, 1e-4, np.linspace(0.01, 0.99, 21), 1 - 1e-4, 1 - 1e-9]
"""The quantiles between which a prior is smooth."""


class StandIns(NamedTuple):
    system: System
    sites: Sites
    working: Working | None
    scales: Frame
    """Roughly, the posterior of the scales."""


class Fitting:
    """Moves the stand-ins to where the posterior lies, from a start."""

    def __init__(self, plan: Plan, likelihood: RowLikelihood | None, sites: Sites, eta: Array | None) -> None:
        self._plan, self._likelihood, self._sites, self._eta = plan, likelihood, sites, eta
        self._products = None if likelihood else plan.design.products()
        self._working: Working | None = None

    @quietly
    def settled(self, starts: Array) -> StandIns:
        """`starts` are where to look for the scales' peak."""
        plan, point = self._plan, starts[0].copy()
        root, extras = np.eye(len(point)), plan.spans[0]
        # The system knows nothing of a family's extras, which are fitted to the rows instead.
        own = slice(extras.stop if self._likelihood else 0, None)
        if self._likelihood and self._eta is not None:
            self._working = self._likelihood.linearised(self._eta, plan.extra_values(point[None])[0])
        system = self._system()
        for turn in range(_MOST_TURNS):
            if point[own].size:
                others = starts[:, own] if turn == 0 else point[None, own]
                point[own], root[own, own] = _peak(_with_leading(system, point[: own.start]), others, root[own, own])
            factor, change = Factor(system, point[None]), 0.0
            if plan.irregular.size:
                change = self._match_priors(factor)
            if self._likelihood:
                change = max(change, self._match_rows(self._likelihood, factor, point[extras], root[extras, extras]))
            if change:
                system = self._system()
            if change < (_SETTLED_AT_FIRST if turn < _FIRST_TURNS else _SETTLED):
                break
        return StandIns(system, self._sites, self._working, Frame.of(point, root))

    def _system(self) -> System:
        products = self._likelihood.products(self._working) if self._likelihood and self._working else self._products
        assert products
        worth_rotating = self._likelihood is None and not self._plan.shrinkage and bool(self._plan.start.size)
        return System(self._plan, products, self._sites, worth_rotating)

    def _match_rows(self, likelihood: RowLikelihood, factor: Factor, scales: Array, root: Array) -> float:
        """A round of variational EM, which moves the extras' `scales` and their `root` in place.

        Returns how far the rows' eta and the extras moved, in posterior sds.
        """
        assert self._eta is not None
        assert self._working
        plan, (mean, sd) = self._plan, predictor_moments(likelihood, factor)
        step, wide = mean - self._eta, np.flatnonzero(sd > _WIDE * plan.unit)
        change = float(np.sqrt(np.mean(np.nan_to_num(step / sd, posinf=0, neginf=0) ** 2)))
        longest = np.maximum(_LONGEST_STEP * plan.unit, sd)
        self._eta = eta = self._eta + np.clip(step, -longest, longest)

        narrow_sd, system = np.minimum(sd, _WIDE * plan.unit), factor.system
        coefficients = system.values(system.centred, factor.transport(np.zeros((1, system.dimension))))

        def of_extras(points: Array) -> Array:
            heights = likelihood.expected(eta, narrow_sd, plan.extras.values(points)) + plan.extras.log_prior(points)
            if plan.extras.absorbs_intercept:
                heights += plan.intercept_log_prior(points, coefficients)
            return np.asarray(heights)

        if scales.size:
            before = scales.copy()
            scales[:], root[:] = _peak(of_extras, scales[None], root)
            change = max(change, float(np.abs(np.linalg.solve(root, scales - before)).max()))
        extras, before_rows = plan.extras.values(scales[None]), self._working
        self._working = likelihood.averaged(eta, narrow_sd, extras[0])
        if wide.size:
            rows, site = likelihood.rows.take(wide), (before_rows.target[wide], before_rows.weights[wide])
            marginal = mean[wide], sd[wide] ** 2
            found = matched(marginal, site, lambda at: plan.response.kernel(rows, at, extras) * rows.times)
            self._working.target[wide], self._working.weights[wide] = found.centres, found.precisions
            change = max(change, float(np.sqrt(np.mean(found.changes**2))))
        return change

    def _match_priors(self, factor: Factor) -> float:
        """Returns how far the sites moved their quantities, in posterior sds."""
        priors, positions = self._plan.irregular_priors, self._plan.irregular
        site = self._sites.means[positions], self._sites.precisions[positions]
        marginal, landmarks = factor.irregular_moments(), priors.quantiles(_SHARES)
        centres, precisions, changes = matched(marginal, site, priors.log_density, landmarks)
        self._sites = self._sites.replaced(positions, centres, precisions)
        return float(changes.max())


def predictor_moments(likelihood: RowLikelihood, factor: Factor) -> tuple[Array, Array]:
    """The mean and sd of each row's eta under the system. Many unknowns are probed at random (Hutchinson 1990)."""
    system, size = factor.system, factor.system.dimension

    def eta_at(normals: Array) -> Array:
        solved = factor.transport(normals)
        at = Predictors(system.values(system.centred, solved), system.effects(solved), np.empty(0))
        return likelihood.predictor(at)

    probes = np.eye(min(size, _PROBES))
    if size > _PROBES:
        probes = np.random.default_rng(0).choice([-1, 1], (_PROBES, size)) / np.sqrt(_PROBES)
    eta, variance = eta_at(np.zeros((1, size)))[0], np.zeros(likelihood.rows.size)
    for span in system.batches(len(probes), len(eta)):
        variance += ((eta_at(probes[span]) - eta) ** 2).sum(axis=0)
    return eta, np.sqrt(variance)


def _with_leading(system: System, leading: Array) -> PointFunction:
    return lambda points: log_density(system, np.hstack([np.tile(leading, (len(points), 1)), points]))


def _peak(function: PointFunction, starts: Array, root: Array) -> tuple[Array, Array]:
    """The highest from these starts, and its frame. `root` is the last one's."""
    sds = np.linalg.norm(root, axis=1)
    peaks = maximize(lambda points, _: function(points), starts, sds, widest=WIDEST_SCALE / sds.min())
    best = int(peaks.values.argmax())
    return peaks.points[best], peaks.frames[best]
