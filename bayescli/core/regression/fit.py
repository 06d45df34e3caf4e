"""From a regression's statistics and priors to its posterior, with the MLE, the mode, the facts and the warnings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescli.core.after.fingerprint import LeftOut
from bayescli.core.distributions.symmetric import Point
from bayescli.core.expressions.tree import Expression
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.after.checks import conflicts, dispersion
from bayescli.core.regression.classical import Classical, ImproperTailError, with_maximum
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.origins import far_pivots, refuse_lost_digits
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.gaussian.least_squares import LeastSquares, dependent_columns, least_squares
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.priors.resolve import plan_of
from bayescli.core.regression.responses import response_named
from bayescli.core.regression.responses.response import Observed
from bayescli.core.regression.responses.tabled import Canonical
from bayescli.core.regression.solution import Predictor, Solution
from bayescli.core.regression.solve import evidence_of, has_closed_form, sampled_posterior, solve
from bayescli.core.scores import Facts, with_bayes_factor, with_evidence
from bayescli.core.spec import Priors
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

if TYPE_CHECKING:
    from bayescli.core.inference.evidence import Evidence


class Request(NamedTuple):
    """What is wanted of a fit, beside or instead of its posterior."""

    map_only: bool = False
    loo: bool = False
    null: tuple[str, float] | None = None
    """An unknown and a value, against which to give the Bayes factor."""
    as_ratios: bool = False
    prior_only: bool = False


class Regression(NamedTuple):
    plan: Plan
    posterior: Posterior
    predictor: Predictor | None = None
    least_squares: LeastSquares | None = None
    tails: Array | None = None
    left_out: LeftOut | None = None


@quietly
def regress(
    sums: Sums,
    priors: Priors,
    family: str = "gaussian",
    batches: Sequence[Observations] = (),
    sampling: SamplerSettings = SamplerSettings(),
    request: Request = Request(),
    levels: Sequence[str] = (),
) -> Regression:
    """Every family but the Gaussian needs the `batches` of rows that went into the sums."""
    kind = response_named(family)
    design = Design(sums, centre_response=kind.is_normal)
    if not (kind.is_normal or (batches and sums.count)):
        raise BayesError(messages.NO_ROWS)
    rows = None if kind.is_normal else CodedRows.joined([design.code(batch) for batch in batches])
    plan = plan_of(design, kind.of(rows, levels) if rows else kind(), priors)

    if request.prior_only:
        return _priors_alone(plan, sampling)

    squares = least_squares(design)
    dependent = [] if squares else dependent_columns(design, np.flatnonzero(plan.flat))
    if dependent and kind.is_normal and not design.groups and design.count < plan.flat.sum():
        return Regression(plan, _not_yet(plan))
    refuse_lost_digits(design, kind.observed is Observed.NUMBER, dependent)
    if dependent:
        raise BayesError(messages.dependent(dependent))
    plan, classical = _with_proper_tails(plan, priors, rows, squares) if rows else (plan, Classical(squares))
    null_plan = request.null and plan_of(design, plan.response, priors, request.null)
    if null_plan and request.as_ratios and (null_plan.known_values > 0).any():
        raise BayesError(messages.NULL_OF_A_RATIO)
    if request.map_only:
        solution = _mode_only(plan)
    else:
        solution = solve(plan, classical, sampling, with_evidence=plan.is_proper or bool(null_plan))

    posterior = _with_mode(plan, classical, solution)
    posterior = _with_checks(plan, classical, solution, posterior)
    if not request.map_only:
        posterior = _with_evidence(plan, posterior, solution.evidence)
    if null_plan:
        posterior = with_bayes_factor(posterior, solution.evidence, evidence_of(null_plan, classical, sampling))
    return Regression(plan, posterior, solution.predictor, squares, solution.tails)


def _priors_alone(plan: Plan, sampling: SamplerSettings) -> Regression:
    from bayescli.core.regression.after.prior_draws import prior_chains, prior_tails

    chains, tails = prior_chains(plan, sampling), prior_tails(plan)
    return Regression(plan, replace(sampled_posterior(plan, chains, tails), notes=[messages.PRIOR_ONLY]), tails=tails)


def _with_proper_tails(
    plan: Plan, priors: Priors, rows: CodedRows, squares: LeastSquares | None
) -> tuple[Plan, Classical]:
    """An intercept that is flat only by default gets its scaled prior, where it would make the posterior improper."""
    try:
        return plan, with_maximum(plan, rows, squares)
    except ImproperTailError:
        response = type(plan.response)(plan.response.summary._replace(needs_proper_intercept=True))
        plan = plan_of(plan.design, response, priors)
        return plan, with_maximum(plan, rows, squares)


def _sizes(plan: Plan) -> Facts:
    thresholds = len(plan.extras.names) - 1 if plan.extras.absorbs_intercept else 0
    return {"n": plan.design.count, "df": plan.design.count - len(plan.specs) - thresholds}


def _not_yet(plan: Plan) -> Posterior:
    nothing = np.full(len(plan.layout.names), np.nan)
    return Posterior(
        plan.layout.names,
        [Point(nothing)],
        columns={"mle": nothing, "se": nothing},
        facts=_sizes(plan) | {"r2": None, "residual_sd": None},
        warnings=[messages.too_few_rows(plan.design.count, int(plan.flat.sum()))],
    )


def _mode_only(plan: Plan) -> Solution:
    if plan.start.size:
        has_cure = set(plan.extras.names) <= {"sigma"} and not plan.design.groups
        raise BayesError(messages.mode_needs_fixed_scales(plan.layout.names[plan.layout.scales], has_cure))
    return Solution(Posterior(plan.layout.names, []), plan.start)


def _with_mode(plan: Plan, classical: Classical, solution: Solution) -> Posterior:
    """The coefficients' `map` is their joint mode at the scales' medians; a scale's is that of its own marginal."""
    posterior, layout = solution.posterior, plan.layout
    modes, notes = np.full(len(layout.names), np.nan), posterior.notes
    if classical.least_squares and has_closed_form(plan, classical):
        modes[layout.coefficients] = classical.least_squares.coefficients
    elif plan.shrinkage and not plan.shrinkage.has_mode:
        notes = [*notes, messages.no_mode(plan.shrinkage.name)]
    else:
        from bayescli.core.regression.gaussian.mode import joint_mode

        modes = joint_mode(plan, classical, solution)
    for row in range(layout.scales.start, layout.scales.stop) if posterior.parts else ():
        modes[row] = posterior.marginal(row).mode()[0]
    return replace(posterior, columns={"map": modes} | classical.columns(plan), notes=notes)


def _with_checks(plan: Plan, classical: Classical, solution: Solution, posterior: Posterior) -> Posterior:
    design, response, squares = plan.design, plan.response, classical.least_squares
    facts, warnings = _sizes(plan), posterior.warnings + far_pivots(design)
    if response.is_normal:
        is_plain = squares and not design.groups
        facts["r2"], facts["residual_sd"] = (squares.r2, squares.residual_sd) if squares and is_plain else (None, None)
    if plan.base.name == "laplace" and response.is_normal and not design.sums.log_noise:
        facts["sklearn_alpha"] = float(
            plan.noise(solution.scales[None])[0] ** 2 / design.count / plan.base.parameters[1]
        )
    if isinstance(response, Canonical):
        chains = posterior.draws(np.random.default_rng(0)) if posterior.draws else None
        facts["dispersion"], is_excessive = found = dispersion(plan, response, classical, chains)
        if is_excessive:
            warnings = [*warnings, messages.overdispersed(found.value, response.name, response.wider_family)]
    if response.summary.needs_proper_intercept:
        warnings = [*warnings, messages.INTERCEPT_MADE_PROPER]
    if conflicting := conflicts(plan, classical):
        warnings = [*warnings, messages.conflict(conflicting)]
    return replace(posterior, facts=facts | {"log_evidence": None}, warnings=warnings)


def _with_evidence(plan: Plan, posterior: Posterior, evidence: Evidence | None) -> Posterior:
    log_jacobian = 0.0 if plan.response.is_discrete else plan.design.log_jacobian()
    response = plan.design.formula.response.text
    posterior = with_evidence(posterior, evidence, plan.is_proper, log_jacobian or 0.0, response)
    if log_jacobian is None and posterior.facts["log_evidence"] is not None:
        return replace(posterior, notes=[*posterior.notes, messages.evidence_as_saved(response)])
    return posterior


def intercept_only(moments: Array, priors: Priors, sampling: SamplerSettings, null: float | None = None) -> Posterior:
    """The posterior of a mean and a spread, from the values' count, mean and sum of squared deviations."""
    count, mean, squares = moments
    sums = Sums(Formula(Expression("column", "value"), ((),)), [(), (("value", ""),)])
    sums.count, sums.shift, sums.factor = count, np.array([0, mean]), np.diag(np.sqrt([count, squares]))
    request = Request(null=None if null is None else ("Intercept", null))
    return regress(sums, priors, sampling=sampling, request=request).posterior
