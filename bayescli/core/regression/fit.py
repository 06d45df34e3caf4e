"""From a regression's statistics and priors to its posterior, by the most exact method that applies."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.named import distribution
from bayescli.core.distributions.symmetric import Point
from bayescli.core.expressions.tree import Expression
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.design import CodedRows, Design
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.gaussian.closed_form import by_least_squares
from bayescli.core.regression.gaussian.least_squares import (
    LeastSquares,
    dependent_columns,
    least_squares,
    refuse_dependent,
    triangular_inverse,
)
from bayescli.core.regression.glm import RESPONSES, Likelihood, MaximumLikelihood
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.solution import Predictor, Solution
from bayescli.core.regression.tails import tail_indices
from bayescli.core.spec import Priors, Spec
from bayescli.errors import BayesError
from bayescli.text import counted, listing

_CONFLICT = 1e-3


class Regression(NamedTuple):
    plan: Plan
    family: str
    posterior: Posterior
    predictor: Predictor | None = None
    classical: LeastSquares | None = None
    rows: CodedRows | None = None
    tails: Array | None = None


@quietly
def regress(
    sums: Sums,
    priors: Priors,
    family: str = "gaussian",
    batches: list[Observations] | None = None,
    sampling: SamplerSettings = SamplerSettings(),
    map_only: bool = False,
) -> Regression:
    """Binomial and Poisson models need the `batches` of rows that went into the sums."""
    gaussian = family == "gaussian"
    design = Design(sums, centre_response=gaussian)
    plan, size = Plan(design, priors, gaussian), len(design.names)
    rows = CodedRows.joined([design.code(batch) for batch in batches]) if batches else None
    classical = least_squares(design)
    facts: dict[str, float | str | None] = {"n": design.count, "df": design.count - size}
    if classical is None and (dependent := dependent_columns(design, np.flatnonzero(plan.flat))):
        if gaussian and not design.groups and design.count < plan.flat.sum():
            return Regression(plan, family, _not_yet(plan, facts))
        refuse_dependent(dependent)
    mle = se = np.full(size, np.nan)
    likelihood, start, separated = None, None, np.empty(0, dtype=int)
    if not gaussian:
        if rows is None:
            raise BayesError("there are no rows to fit")
        likelihood = Likelihood(design, rows, RESPONSES[family])
        mle, se, start, separated = _classical_glm(plan, likelihood, classical is not None)
    elif classical and not design.groups:
        mle, se = classical.coefficients, classical.unit_errors * plan.known.get("sigma", classical.residual_sd)
        facts |= {"r2": classical.r2, "residual_sd": classical.residual_sd}
    else:
        facts |= {"r2": None, "residual_sd": None}

    if map_only:
        solution, tails, modes = _mode_only(plan, likelihood, start)
    else:
        solution, tails, modes = _solve(plan, likelihood, start, classical, separated, sampling)
    posterior = solution.posterior
    padding = np.full(len(posterior.names) - size, np.nan)
    shown = np.nan if design.groups else 1.0  # these ignore the group terms
    posterior.columns |= {"map": modes, "mle": np.r_[shown * mle, padding], "se": np.r_[shown * se, padding]}
    if classical and "sigma" in plan.scale_priors and not design.groups:
        posterior.columns["mle"][posterior.names.index("sigma")] = np.sqrt(classical.squares / design.count)
    if plan.base.name == "laplace" and gaussian and not sums.log_noise:
        facts["sklearn_alpha"] = float(
            plan.scales(solution.medians[None]).noise[0] ** 2 / (design.count * plan.base.parameters[1])
        )
    posterior.facts = facts | {"log_evidence": None} | posterior.facts
    if posterior.facts["log_evidence"] is None and posterior.method != "sampled" and not map_only:
        posterior.notes.append("log_evidence is undefined, because a prior is improper.")
    if gaussian and classical and design.groups:
        mle, se = classical.coefficients, classical.unit_errors * plan.known.get("sigma", classical.residual_sd)
    posterior.warnings += _conflicts(plan, mle, se)
    return Regression(plan, family, posterior, solution.predictor, classical, rows, tails)


def _not_yet(plan: Plan, facts: dict[str, float | str | None]) -> Posterior:
    names, design = plan.row_names(), plan.design
    nothing = np.full(len(names), np.nan)
    posterior = Posterior(
        names,
        [Point(nothing)],
        columns={"mle": nothing, "se": nothing},
        facts=facts | {"r2": None, "residual_sd": None},
    )
    sizes = f"{counted(design.count, 'row')} cannot determine {counted(int(plan.flat.sum()), 'coefficient')}"
    posterior.warnings.append(
        f"{sizes} under a flat prior, so all is null; continue with more rows, or give --prior ridge"
    )
    return posterior


def _classical_glm(
    plan: Plan, likelihood: Likelihood, full_rank: bool
) -> tuple[Array, Array, MaximumLikelihood | None, Array]:
    """The MLE, its standard errors and its peak, where they exist; and the columns that separate."""
    design, rows = plan.design, likelihood.rows
    if plan.design.intercept and likelihood.family is RESPONSES["poisson"]:
        plan.centre_intercept(float(np.log((rows.response.sum() + 0.5) / (rows.trials @ np.exp(rows.offset)))))
    nothing, everything = np.full(len(design.names), np.nan), np.arange(len(design.names))
    peak = likelihood.maximum(everything) if full_rank and everything.size else None
    if peak and not peak.diverging.size:
        uncentring = design.uncentring()[:, :-1]
        errors = np.linalg.norm(uncentring @ triangular_inverse(peak.factor), axis=1)
        return uncentring @ peak.centred, errors, peak, peak.diverging
    if (
        plan.flat.any()
        and (flat := (peak if peak and plan.flat.all() else likelihood.maximum(everything[plan.flat])).diverging).size
    ):
        names = [design.names[i] for i in flat if i or not design.intercept] or ["Intercept"]
        raise BayesError(
            f"the data are separated by {listing(names)}: some outcomes are predicted perfectly, so under a flat prior "
            "the posterior is improper; give a proper one, such as --prior auto"
        )
    return nothing, nothing, None, peak.diverging if peak else everything


def _mode_only(
    plan: Plan, likelihood: Likelihood | None, start: MaximumLikelihood | None
) -> tuple[Solution, None, Array]:
    from bayescli.core.regression.mode import joint_mode
    from bayescli.core.regression.samplers.target import Target

    if plan.scale_priors:
        raise BayesError(
            f"--map-only needs every scale fixed, and {listing(plan.scale_priors)} is not; "
            "give --sigma, and a prior such as laplace:0,1"
        )
    return (
        Solution(Posterior(plan.row_names(), []), np.empty(0)),
        None,
        joint_mode(Target(plan, likelihood, start), np.empty(0)),
    )


def _solve(
    plan: Plan,
    likelihood: Likelihood | None,
    start: MaximumLikelihood | None,
    classical: LeastSquares | None,
    separated: Array,
    sampling: SamplerSettings,
) -> tuple[Solution, Array | None, Array]:
    design, noise = plan.design, plan.scale_priors.get("sigma")
    if classical and plan.flat.all() and noise and not noise.is_proper and not design.groups:
        closed = by_least_squares(plan, classical)
        return closed, None, np.r_[classical.coefficients, closed.posterior.marginal(len(design.names)).mode()]
    if noise and noise.reaches_zero and _fits_exactly(design, classical, noise.is_proper):
        raise BayesError("the fit is exact, so the posterior of sigma piles up at 0 and is improper; give --sigma")
    from bayescli.core.regression.mode import joint_mode
    from bayescli.core.regression.samplers.target import Target

    scale_tails, tails = tail_indices(plan, separated)
    target, solution = Target(plan, likelihood, start), None
    if noise and noise.reaches_zero and design.groups and target.system.leaves_no_noise():
        raise BayesError("the groups explain all but a millionth of the spread, so sigma cannot be found; give --sigma")
    if target.is_normal and not plan.has_local_scales and len(plan.start) <= 2 and len(design.groups) < 2:
        from bayescli.core.regression.gaussian.integrated import by_quadrature

        solution = by_quadrature(plan, scale_tails, tails)
    if solution is None:
        from bayescli.core.regression.samplers.sampled import by_sampling

        solution = by_sampling(target, tails, sampling)
    modes = np.full(len(tails), np.nan) if plan.shrinkage == "horseshoe" else joint_mode(target, solution.medians)
    if plan.shrinkage == "horseshoe":
        solution.posterior.notes.append("The horseshoe's density is infinite at 0, so the coefficients have no map.")
    for row in range(len(plan.located()), len(plan.located()) + len(plan.start)):
        modes[row] = solution.posterior.marginal(row).mode()[0]
    return solution, tails, modes


def _fits_exactly(design: Design, classical: LeastSquares | None, proper: bool) -> bool:
    """With no residual, the likelihood grows as sigma^-(rows - rank) when sigma shrinks."""
    if classical:
        return not classical.squares and (classical.df >= 1 or not proper)
    lengths = np.linalg.norm(design.factor, axis=0)
    columns = design.factor / np.where(lengths > 0, lengths, 1)
    solution, _, rank, _ = np.linalg.lstsq(columns[:, :-1], columns[:, -1], rcond=1e-10)
    return bool(
        np.linalg.norm(columns[:, :-1] @ solution - columns[:, -1]) < 1e-13 and (design.count - rank >= 1 or not proper)
    )


def _conflicts(plan: Plan, mle: Array, se: Array) -> list[str]:
    """Coefficients whose estimate, give or take two standard errors, lies far out in its prior's tail."""
    specs = [Spec("laplace", (0.0, 1.0)) if spec.name == "hierarchical" else spec for spec in plan.specs]
    names = []
    for spec in {spec for spec in specs[plan.centred_intercept :] if spec.parameters}:
        members = np.array([i for i, other in enumerate(specs) if other == spec and i >= plan.centred_intercept])
        prior = distribution(spec)
        far = (
            np.minimum(prior.cdf(mle[members] + 2 * se[members]), prior.sf(mle[members] - 2 * se[members])) < _CONFLICT
        )
        names += members[far].tolist()
    if not names:
        return []
    which = listing(plan.design.names[index] for index in sorted(names))
    return [
        f"the prior conflicts with the data for {which}; check their units, or use a prior that scales itself (auto, "
        "ridge, lasso)"
    ]


def intercept_only(count: float, mean: float, squares: float, priors: Priors, sampling: SamplerSettings) -> Posterior:
    """The posterior of a mean and a spread, from their moments."""
    sums = Sums(Formula(Expression("column", "value"), ((),)), [(), (("value", ""),)])
    sums.count, sums.shift, sums.factor = count, np.array([0, mean]), np.diag(np.sqrt([count, squares]))
    return regress(sums, priors, sampling=sampling).posterior
