"""The posterior under normal priors, averaged over a grid of at most two scales."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from bayescli.core.distributions.integration import Grid, integrate
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import mix
from bayescli.core.distributions.symmetric import Normal
from bayescli.core.numerics.arrays import Array, in_parallel, spans
from bayescli.core.numerics.quadrature import Unknown
from bayescli.core.posterior import EXACT_DRAWS, Posterior
from bayescli.core.regression.design.design import CodedRows
from bayescli.core.regression.gaussian.factor import Factor, log_density
from bayescli.core.regression.gaussian.system import Sites, System
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.samplers.independence import conditional_draws
from bayescli.core.regression.solution import Solution


def by_quadrature(plan: Plan, scale_tails: dict[str, float], tails: Array) -> Solution | None:
    """Everything but at most two scales integrates out. None if the grid will not settle."""
    design = plan.design
    system = System(plan, design.products(), Sites.of_normal_priors(plan), rotate=True)
    scales = zip(plan.scale_priors.items(), plan.start)
    unknowns = [Unknown(prior.link, start, scale_tails[name]) for (name, prior), start in scales]
    grid = (
        Grid(np.empty((1, 0)), np.ones(1), [], float(log_density(system, np.empty((1, 0)))[0]), True)
        if not plan.scale_priors
        else None
    )
    grid = grid or integrate(lambda points: log_density(system, points), unknowns)
    if not grid.settled:
        return None
    points, weights = grid.points, grid.weights

    def averaged(
        dense: Array,
        mixing: Array | None,
        block: tuple[Array, Array] | None,
        tail: Array | float,
        noise: Callable[[Factor, Array], Array] | None = None,
    ) -> Marginal:
        def components(nodes: Array, chosen: Array) -> Normal:
            def moments(job: tuple[slice, slice]) -> Array:
                factor, rows = Factor(system, points[nodes[job[0]]]), chosen[job[1]]
                on_block = (None, None) if block is None else (block[0][rows], block[1][rows])
                mean, variance = factor.moments(dense[rows], None if mixing is None else mixing[rows], *on_block)
                return np.stack([mean, np.sqrt(variance + (noise(factor, rows) if noise else 0) + 1e-300)])

            columns = spans(len(chosen), 20_000)
            pieces = system.batches(len(nodes), min(len(chosen), 20_000) * (system.size + 1))
            parts = in_parallel(moments, [(piece, column) for piece in pieces for column in columns])
            return Normal(*np.block([parts[i : i + len(columns)] for i in range(0, len(parts), len(columns))]))

        if len(weights) > 1:
            return mix(components, weights, len(dense), tail)
        single = components(np.arange(1), np.arange(len(dense)))
        return Normal(single.location[0], single.scale[0])

    count = len(system.to_located)
    parts = [averaged(system.to_located, system.rotation and system.rotation[1], None, tails[:count])] if count else []
    parts += grid.marginals
    if levels := len(tails) - count - len(grid.marginals):
        parts.append(
            averaged(np.zeros((levels, system.size + 1)), None, (np.arange(levels), np.ones(levels)), tails[-levels:])
        )
    posterior = Posterior(plan.row_names(), parts, method="quadrature" if grid.marginals else "exact")
    if plan.is_proper():
        posterior.facts["log_evidence"] = grid.log_integral

    def draws(random: np.random.Generator) -> Array:
        nodes = points[random.choice(len(weights), math.prod(EXACT_DRAWS), p=weights)]
        return conditional_draws(system, nodes, random).T.reshape(-1, *EXACT_DRAWS)

    def predictor(rows: CodedRows, mean_only: bool) -> Marginal:
        dense = rows.fixed.T @ system.to_centred[:-1]
        dense[:, -1] -= design.centres[-1] + rows.offset
        unseen = rows.slopes[0][0] * (rows.levels[0] < 0) if design.groups else np.zeros(len(dense))
        block = (rows.levels[0], rows.slopes[0][0] - unseen) if design.groups else None

        def noise(factor: Factor, chosen: Array) -> Array:
            return np.asarray(
                (factor.root[0, 0] * unseen[chosen]) ** 2
                + (not mean_only) * np.outer(factor.noise, rows.noise[chosen]) ** 2
            )

        mixing = None if system.rotation is None else rows.fixed.T @ system.rotation[0][:-1]
        tail = min(tails[:count].min(initial=np.inf), np.inf if mean_only else scale_tails.get("sigma", np.inf))
        return averaged(dense, mixing, block, np.where(unseen != 0, tails.min(), tail), noise)

    posterior.draws = draws
    medians = np.array([marginal.link.inverse(marginal.quantile(0.5))[0] for marginal in grid.marginals])
    return Solution(posterior, medians, predictor)
