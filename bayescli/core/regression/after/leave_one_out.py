"""How well each row is predicted from all the others: exact for least squares, else by importance sampling.

The weights' tails are smoothed by a Pareto fit, whose shape says whether to trust them
(Vehtari, Gelman and Gabry 2017). Rows for which it says no are scored by fitting the others.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from bayescli.core.after.fingerprint import LeftOut
from bayescli.core.distributions.symmetric import Normal, StudentT
from bayescli.core.inference.pareto import UNRELIABLE_SHAPE, left_out_scores
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans
from bayescli.core.regression.after.integrated_scores import IntegratedScores
from bayescli.core.regression.after.simulator import Simulator
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.response_scale import observed_values, response_slopes
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.gaussian.integrated import is_integrable
from bayescli.core.regression.gaussian.least_squares import LeastSquares
from bayescli.core.regression.plan import Plan
from bayescli.core.scores import has_scores, with_scores
from bayescli.core.spec import LOG_FLAT
from bayescli.errors import BayesError
from bayescli.messages import inference as inference_messages
from bayescli.messages import regression as messages

_MOST_DRAWS = 8_000
_ROWS_AT_ONCE = 64
_INFINITE_VARIANCE = 0.5  # what this Pareto shape says of the weights
_LEAST_SPARE = 1e-10  # one minus a row's leverage, below which it alone determines a coefficient


@quietly
def with_leave_one_out(fit: Regression, batches: list[Observations], sampling: SamplerSettings) -> Regression:
    """With elpd_loo for the response as it stands in the file, and its standard error."""
    plan, posterior = fit.plan, fit.posterior
    if not batches or posterior.draws is None:
        raise BayesError(messages.LOO_NEEDS_POSTERIOR)
    rows = CodedRows.joined([plan.design.code(batch) for batch in batches])
    noise = plan.scale_priors.get("sigma")
    is_least_squares = plan.response.is_normal and plan.flat.all() and not plan.design.groups
    if fit.least_squares and is_least_squares and (noise is None or noise.spec == LOG_FLAT):
        scores, shapes = _exact_scores(plan, fit.least_squares, rows), np.zeros(rows.size)
    else:
        scores, shapes = _sampled_scores(plan, posterior.draws(sampling.random()), rows)
    if (influential := np.flatnonzero(~(shapes <= UNRELIABLE_SHAPE))).size:
        from bayescli.core.regression.after.refitted_scores import can_refit, refitted_scores

        if can_refit(plan, influential):
            scores[influential] = refitted_scores(plan, batches, influential, sampling)
            shapes[influential] = np.where(np.isnan(scores[influential]), np.inf, 0)

    if not plan.response.is_discrete:
        scores = scores + _log_slopes(plan, batches)
        if np.isnan(plan.design.log_jacobian() or 0):
            note = inference_messages.not_one_to_one("elpd_loo", plan.design.formula.response.text)
            scores, posterior = np.nan * scores, replace(posterior, notes=[*posterior.notes, note])
    posterior, observations = with_scores(posterior, scores, shapes, rows.times), plan.design.sums.fingerprint
    if not (observations and has_scores(posterior)):
        return fit._replace(posterior=posterior)
    values = [observed_values(plan.design.formula, batch, plan.response.is_discrete) for batch in batches]
    return fit._replace(
        posterior=posterior, left_out=LeftOut.of(scores, np.concatenate(values), rows.times, observations)
    )


def _log_slopes(plan: Plan, batches: list[Observations]) -> Array:
    design, response = plan.design, plan.design.formula.response
    slopes = [response_slopes(design.formula, batch, design.sums.basis.inner_scalings) for batch in batches]
    sd = design.scalings[response.text][1] if response.kind == "scale" else 1.0
    return np.asarray(np.log(np.abs(np.concatenate(slopes)) / sd))


def _exact_scores(plan: Plan, fit: LeastSquares, rows: CodedRows) -> Array:
    """Leaving a row out divides its residual by one minus its leverage (Gelfand, Dey and Chang 1992)."""
    spare = 1 - ((fit.inverse.T @ rows.fixed / rows.noise) ** 2).sum(axis=0)
    residuals = rows.response - rows.offset - plan.design.centres[-1] - fit.centred @ rows.fixed
    if spare.min() < _LEAST_SPARE or (plan.extras.size and fit.df <= 1):
        raise BayesError(messages.LOO_NEEDS_SPARE_ROWS)
    if not plan.extras.size:
        return Normal(0, plan.noise(plan.start[None]) * rows.noise / np.sqrt(spare)).log_density(residuals / spare)
    variance = (fit.squares - residuals**2 / spare) / (fit.df - 1)
    return StudentT(fit.df - 1, 0, np.sqrt(variance / spare)).log_density(residuals / spare)


def _sampled_scores(plan: Plan, chains: Array, rows: CodedRows) -> tuple[Array, Array]:
    """Each row's score, and its Pareto shape, which is 0 where the score does not rest on it."""
    simulator = Simulator(plan, chains, _MOST_DRAWS)
    lots = in_parallel(
        lambda lot: left_out_scores(simulator.log_likelihood(rows.take(lot)).T), spans(rows.size, _ROWS_AT_ONCE)
    )
    scores, shapes = np.hstack(lots)
    shapes[rows.times == 0] = 0
    doubtful = np.flatnonzero(~(shapes <= _INFINITE_VARIANCE))
    if doubtful.size and is_integrable(plan):
        integrated = IntegratedScores(plan, chains)
        better = np.concatenate(
            [integrated.of(rows.take(doubtful[lot])) for lot in spans(doubtful.size, _ROWS_AT_ONCE)]
        )
        found = np.isfinite(better)
        scores[doubtful[found]], shapes[doubtful[found]] = better[found], 0
    return scores, shapes
