"""The facts by which a model is weighed against others: its evidence, a Bayes factor, and leave-one-out."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.messages import inference as messages

if TYPE_CHECKING:
    from bayescli.core.inference.evidence import Evidence

Facts = dict[str, float | str | None]

_SHAPE_WITHOUT_A_MEAN = 1.0
_BIAS_OF_A_DOUBTFUL_ROW = 0.5
"""By how much a score whose Pareto shape is from 0.7 to 1 is too high, on average, in normal hierarchies."""


def _noted(posterior: Posterior, note: str) -> Posterior:
    return replace(posterior, notes=[*posterior.notes, note])


def with_evidence(
    posterior: Posterior, evidence: Evidence | None, is_proper: bool, log_jacobian: float, response: str
) -> Posterior:
    """The Jacobian takes it to the response as it stands in the file."""
    posterior = replace(posterior, facts=posterior.facts | {"log_evidence": None})
    if not is_proper:
        return _noted(posterior, messages.IMPROPER_EVIDENCE)
    if evidence is None:
        return posterior
    if np.isnan(evidence.log_value):
        return _noted(posterior, messages.no_overlap("log_evidence"))
    if np.isnan(log_jacobian):
        return _noted(posterior, messages.not_one_to_one("log_evidence", response))
    facts: Facts = {"log_evidence": evidence.log_value + log_jacobian}
    if evidence.error:
        facts["log_evidence_se"] = evidence.error
    return replace(posterior, facts=posterior.facts | facts)


def with_bayes_factor(posterior: Posterior, model: Evidence | None, null: Evidence | None) -> Posterior:
    """The improper priors that the two models share cancel."""
    posterior = replace(posterior, facts=posterior.facts | {"log10_bayes_factor": None})
    if not (model and null):
        warnings = [*posterior.warnings, messages.NULL_NOT_CONVERGED] if model else posterior.warnings
        return replace(posterior, warnings=warnings, converged=False)
    if np.isnan(log_factor := model.log_value - null.log_value):
        return _noted(posterior, messages.no_overlap("log10_bayes_factor"))
    facts: Facts = {"log10_bayes_factor": log_factor / np.log(10)}
    if model.error or null.error:
        facts["log10_bayes_factor_se"] = float(np.hypot(model.error, null.error) / np.log(10))
    return replace(posterior, facts=posterior.facts | facts)


def with_scores(posterior: Posterior, scores: Array, shapes: Array, times: Array) -> Posterior:
    """From each row's leave-one-out score, its Pareto shape, and how many times it occurred."""
    from bayescli.core.inference.pareto import UNRELIABLE_SHAPE

    if (doubtful := ~(shapes <= UNRELIABLE_SHAPE)).any():
        count, bias = int(doubtful.sum()), _BIAS_OF_A_DOUBTFUL_ROW * float(times @ doubtful)
        if (shapes <= _SHAPE_WITHOUT_A_MEAN).all() and bias <= error_of_total(scores, times):
            posterior = _noted(posterior, messages.rough_loo(count, UNRELIABLE_SHAPE, bias))
        else:
            warnings = [*posterior.warnings, messages.no_loo(count, UNRELIABLE_SHAPE)]
            scores, posterior = np.nan * scores, replace(posterior, warnings=warnings)
    facts: Facts = {"elpd_loo": float(times @ scores), "elpd_loo_se": error_of_total(scores, times)}
    return replace(posterior, facts=posterior.facts | facts)


def has_scores(posterior: Posterior) -> bool:
    return bool(np.isfinite(np.array(posterior.facts.get("elpd_loo"), dtype=float)))


def error_of_total(scores: Array, times: Array) -> float:
    count = times.sum()
    return float(np.sqrt(times @ (scores - times @ scores / count) ** 2 * count / (count - 1)))
