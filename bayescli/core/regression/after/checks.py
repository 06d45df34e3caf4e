"""Signs that a model or its priors do not suit the data."""

from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.named import distribution
from bayescli.core.numerics.arrays import Array, quietly, spans
from bayescli.core.regression.classical import Classical
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.responses.tabled import Canonical
from bayescli.core.spec import Spec

_CONFLICT, _LEEWAY = 1e-3, 2  # the prior's probability beyond an estimate, give or take so many standard errors
_HIERARCHICAL_MARGIN = Spec("laplace", (0.0, 1.0))  # about what one slope's prior is, under the defaults
_WORRYING_DISPERSION, _WORRYING_SCORE = 1.2, 3.3
"""Counts are overdispersed if their variance is this many times the model's, and this many sds beyond chance."""
_DRAWS, _ROWS_AT_ONCE = 400, 2_000


@quietly
def conflicts(plan: Plan, classical: Classical) -> list[str]:
    """The coefficients whose estimates lie far out in their priors' tails."""
    specs = [_HIERARCHICAL_MARGIN if plan.prior_mean and own else spec for spec, own in zip(plan.specs, plan.learned)]
    members: dict[Spec, list[int]] = {}
    for index, spec in enumerate(specs):
        if spec.parameters and not (index == 0 and plan.design.intercept and plan.is_default[0]):
            members.setdefault(spec, []).append(index)
    if not members:
        return []
    estimates, errors = classical.estimates(plan, plan.priored)
    far = np.zeros(len(specs), dtype=bool)
    for spec, own in members.items():
        prior, low, high = distribution(spec), (estimates - _LEEWAY * errors)[own], (estimates + _LEEWAY * errors)[own]
        far[own] = np.minimum(prior.cdf(high), prior.sf(low)) < _CONFLICT
    return [plan.design.names[index] for index in np.flatnonzero(far)]


class Dispersion(NamedTuple):
    """Pearson's chi-square over its degrees of freedom."""

    value: float
    is_excessive: bool


@quietly
def dispersion(plan: Plan, response: Canonical, classical: Classical, chains: Array | None) -> Dispersion:
    """At the maximum likelihood. With group terms, or without a maximum, at the posterior mean of each row."""
    assert classical.rows
    rows = classical.rows.rows
    rows = rows if rows.trials.all() else rows.take(rows.trials > 0)
    if classical.maximum and not plan.design.groups:
        eta, fitted = rows.predictor(classical.maximum.coefficients[None], [])[0], float(len(plan.specs))
    elif chains is not None:
        eta, fitted = _posterior_fit(plan, response, rows, chains)
    else:
        return Dispersion(np.nan, False)
    variance, df = response.variance(rows, eta), rows.times.sum() - fitted
    chi_square = rows.times @ np.nan_to_num((rows.response - response.mean(rows, eta, np.empty(0))) ** 2 / variance)
    if not df >= 1:
        return Dispersion(np.nan, False)
    # Each row's term has variance 2 plus its excess kurtosis, which is at most one over its own variance.
    score = (chi_square - df) / np.sqrt(2 * df + rows.times @ (1 / variance))
    # Single outcomes cannot vary more than their mean allows.
    can_exceed = np.max(response.support(rows)[1]) > 1
    is_excessive = can_exceed and chi_square / df > _WORRYING_DISPERSION and score > _WORRYING_SCORE
    return Dispersion(float(chi_square / df), bool(is_excessive))


def _posterior_fit(plan: Plan, response: Canonical, rows: CodedRows, chains: Array) -> tuple[Array, float]:
    """Each row's mean eta, and the effective number of parameters: the sum of the leverages."""
    from bayescli.core.regression.after.simulator import Simulator

    simulator, means, leverage = Simulator(plan, chains, _DRAWS), [], 0.0
    for span in spans(rows.size, _ROWS_AT_ONCE):
        part = rows.take(span)
        eta = simulator.known_predictor(part)
        means.append(eta.mean(axis=0))
        leverage += float(part.times @ np.minimum(eta.var(axis=0) * response.variance(part, means[-1]), 1))
    return np.concatenate(means), leverage
