"""The ways to a regression's posterior, the most exact first. Each can also predict."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.arrays import Array, in_parallel, spans
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import mix
from bayescli.core.distributions.shapes import InverseGamma
from bayescli.core.distributions.symmetric import Normal, Point, StudentT
from bayescli.core.posterior import Posterior
from bayescli.core.quadrature import Grid, integrate
from bayescli.core.regression import gibbs
from bayescli.core.regression.design import CodedRows
from bayescli.core.regression.factor import Factor, log_density
from bayescli.core.regression.independence import CHAINS, Independence, conditional_draws
from bayescli.core.regression.least_squares import LeastSquares
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.system import Sites, System
from bayescli.core.regression.target import Target
from bayescli.core.sampling import Effort, run_chains, thinned
from bayescli.core.spec import FLAT
from bayescli.errors import BayesError

_EXACT_DRAWS = 1_000

Predictor = Callable[[CodedRows, bool], Marginal]
"""The distribution of new rows' responses, or with True of their means."""


class Solution(NamedTuple):
    posterior: Posterior
    medians: Array
    """Of the scales, on the scales of their links."""
    predictor: Predictor | None = None


def by_least_squares(plan: Plan, fit: LeastSquares) -> Solution:
    """Flat coefficients, with sigma flat or flat in its log: t distributions."""
    design, names = plan.design, plan.row_names()
    df = fit.df - (plan.scale_priors["sigma"].spec == FLAT)
    posterior = Posterior(names, [])
    if df <= 0 or not fit.squares:
        exact = df > 0
        posterior.parts = [Point(np.r_[fit.coefficients, 0.0] if exact else np.full(len(names), np.nan))]
        if exact:
            posterior.notes.append(
                "The fit is exact: nothing is left to learn the noise from, so sigma and every interval's width are 0."
            )
        else:
            posterior.warnings.append(
                "no rows are left over to learn the noise from, so the posterior is null; "
                "more rows, --sigma or a prior would give one"
            )
        scale = 0.0 if exact else np.nan
    else:
        scale = float(np.sqrt(fit.squares / df))
        sigma = InverseGamma(df / 2, fit.squares / 2, power=2)
        posterior.parts = [StudentT(df, fit.coefficients, scale * fit.unit_errors), sigma]

        def draws(random: np.random.Generator) -> Array:
            noise = sigma.sample(random, CHAINS * _EXACT_DRAWS).T
            spread = design.uncentring()[:, :-1] @ fit.inverse @ random.standard_normal((len(fit.centred), noise.size))
            return np.vstack([fit.coefficients[:, None] + noise * spread, noise]).reshape(len(names), CHAINS, -1)

        posterior.draws = draws

    def predictor(rows: CodedRows, mean_only: bool) -> Marginal:
        if np.isnan(scale):
            raise BayesError("the fit has too few rows to predict from")
        mean, leverage = (
            fit.centred @ rows.fixed + design.centres[-1] + rows.offset,
            ((fit.inverse.T @ rows.fixed) ** 2).sum(axis=0),
        )
        spread = scale * np.sqrt(leverage + (not mean_only))
        return StudentT(df, mean, np.maximum(spread, 1e-300)) if scale else Point(mean)

    return Solution(posterior, np.zeros(1), predictor)


def by_quadrature(plan: Plan, scale_tails: dict[str, float], tails: Array) -> Solution | None:
    """Everything but at most two scales integrates out. None if the grid will not settle."""
    design = plan.design
    system = System(plan, design.products(), Sites.of_normal_priors(plan), rotate=True)
    grid = (
        Grid(np.empty((1, 0)), np.ones(1), [], float(log_density(system, np.empty((1, 0)))[0]), True)
        if not plan.scale_priors
        else None
    )
    grid = grid or integrate(lambda points: log_density(system, points), plan.unknowns(scale_tails))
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
        nodes = points[random.choice(len(weights), CHAINS * _EXACT_DRAWS, p=weights)]
        return conditional_draws(system, nodes, random).T.reshape(-1, CHAINS, _EXACT_DRAWS)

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


def by_sampling(target: Target, tails: Array, effort: Effort) -> Solution:
    plan, random = target.plan, effort.random()
    target.settle()
    sampler, sample = Independence(target, random), None
    if sampler.is_efficient and not (plan.has_local_scales or target.may_run_off):
        waste = max(sampler.waste / sampler.thinning, 1.3)
        length = max(int(1.15 * waste * effort.ess / CHAINS), 250)
        # A chain that sticks in a tail which the pilot missed would stay stuck; the other sampler will not.
        sample = run_chains(sampler.advance, length, effort.ess, patience=0.1)
    if not (sample and sample.converged):
        length = max(4 * effort.ess // gibbs.chain_count(target), 300)
        sample = run_chains(thinned(gibbs.states(target, sampler.proposal, random)), length, effort.ess)
    draws = Draws(sample.chains, tails, sample.diagnostics)
    posterior = Posterior(
        plan.row_names(), [draws], method="sampled", converged=sample.converged, draws=lambda _: sample.chains
    )
    first = len(plan.located())
    medians = np.array([np.median(chains) for chains in sample.chains[first : first + len(plan.start)]])
    return Solution(posterior, plan.point_of(medians))
