"""The posterior under normal priors, averaged over a grid of at most two scales. All else integrates out."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from bayescli.core.distributions.integration import Grid, integrate
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import mix
from bayescli.core.distributions.symmetric import Normal
from bayescli.core.inference.evidence import Evidence
from bayescli.core.joint_draws import EXACT_DRAWS
from bayescli.core.numerics.arrays import Array, in_parallel, spans
from bayescli.core.numerics.quadrature import Unknown
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.gaussian.collapsed import Collapsed
from bayescli.core.regression.gaussian.factor import Factor
from bayescli.core.regression.gaussian.system import Linear, System
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.solution import Solution
from bayescli.core.regression.tails import Tails

_MOST_SCALES = 2
_FUNCTIONS_AT_ONCE = 20_000


def is_integrable(plan: Plan) -> bool:
    slopes = sum(len(group.cells) for group in plan.design.groups)
    return plan.is_normal and not plan.local_shrinkage and len(plan.start) <= _MOST_SCALES and slopes <= 1


class Integrated:
    def __init__(self, system: System, tails: Tails) -> None:
        self.plan = plan = system.plan
        self._system, self._density, self._tails = system, Collapsed(system), tails
        scales = zip(plan.scale_priors.items(), plan.start)
        if unknowns := [Unknown(prior.link, start, tails.of_scales[name]) for (name, prior), start in scales]:
            self.grid = integrate(self._density.value, unknowns)
        else:
            nothing = np.empty((1, 0))
            self.grid = Grid(nothing, np.ones(1), [], float(self._density.value(nothing)[0]), True)

    def evidence(self) -> Evidence:
        return Evidence(self.grid.log_integral)

    def solution(self) -> Solution:
        system, layout, tails, grid = self._system, self.plan.layout, self._tails.of_rows, self.grid
        parts: list[Marginal] = []
        if located := layout.scales.start:
            parts.append(self._averaged(system.reported, None, tails[:located]))
        parts += grid.marginals
        if levels := len(tails[layout.effects]):
            nothing = Linear(np.zeros((levels, system.size + 1)), None)
            parts.append(self._averaged(nothing, (np.arange(levels), np.ones(levels)), tails[layout.effects]))
        posterior = Posterior(
            layout.names, parts, method="quadrature" if grid.marginals else "exact", draws=self._draws
        )
        medians = np.array([marginal.link.inverse(marginal.quantile(0.5))[0] for marginal in grid.marginals])
        return Solution(posterior, medians, self._prediction, self.evidence(), tails)

    def _averaged(
        self,
        functions: Linear,
        on_levels: tuple[Array, Array] | None,
        tail_index: Array | float,
        noise: Callable[[Factor, Array], Array] | None = None,
    ) -> Marginal:
        """Linear functions, plus weights times the effects of some levels, plus noise of some variance."""
        system, points = self._system, self.grid.points

        def components(nodes: Array, chosen: Array) -> Normal:
            def moments(job: tuple[slice, slice]) -> Array:
                factor, rows = Factor(system, points[nodes[job[0]]]), chosen[job[1]]
                levels, weights = (None, None) if on_levels is None else (on_levels[0][rows], on_levels[1][rows])
                mean, variance = factor.moments(*functions.take(rows), levels, weights)
                variance = variance + noise(factor, rows) if noise else variance
                return np.stack([mean, np.sqrt(variance + np.finfo(float).tiny)])

            columns = spans(len(chosen), _FUNCTIONS_AT_ONCE)
            pieces = system.batches(len(nodes), min(len(chosen), _FUNCTIONS_AT_ONCE) * (system.size + 1))
            parts = in_parallel(moments, [(piece, column) for piece in pieces for column in columns])
            return Normal(*np.block([parts[span] for span in spans(len(parts), len(columns))]))

        if len(self.grid.weights) > 1:
            return mix(components, self.grid.weights, len(functions.fixed), tail_index)
        single = components(np.arange(1), np.arange(len(functions.fixed)))
        return Normal(single.location[0], single.scale[0])

    def _draws(self, random: np.random.Generator) -> Array:
        points = self.grid.sample(random, math.prod(EXACT_DRAWS))
        for axis, marginal in enumerate(self.grid.marginals):
            # Far beyond the outermost nodes, a scale would overflow.
            nodes = self.grid.points[:, axis]
            points[:, axis] = np.clip(marginal.link.inverse(points[:, axis]), nodes.min(), nodes.max())
        rows = self._density.quantities(points, random)[:, : len(self.plan.layout.names)]
        return rows.T.reshape(-1, *EXACT_DRAWS)

    def _prediction(self, rows: CodedRows, mean_only: bool) -> Marginal:
        design, tails, (centred, rotated) = self.plan.design, self._tails, self._system.centred
        means = Linear(rows.fixed.T @ centred[:-1], None if rotated is None else rows.fixed.T @ rotated[:-1])
        means.fixed[:, -1] -= design.centres[-1] + rows.offset
        unseen, on_levels = np.zeros(rows.size), None
        if design.groups:
            unseen = rows.slopes[0][0] * (rows.levels[0] < 0)
            on_levels = np.maximum(rows.levels[0], 0), rows.slopes[0][0] - unseen

        def noise(factor: Factor, chosen: Array) -> Array:
            of_new_level = (factor.root[0, 0] * unseen[chosen]) ** 2
            return np.asarray(of_new_level + (0 if mean_only else np.outer(factor.noise, rows.noise[chosen]) ** 2))

        tail_index = tails.of_rows[: self.plan.layout.scales.start].min(initial=np.inf)
        if not mean_only:
            tail_index = min(tail_index, tails.of_scales.get("sigma", np.inf))
        return self._averaged(means, on_levels, np.where(unseen != 0, tails.of_rows.min(), tail_index), noise)
