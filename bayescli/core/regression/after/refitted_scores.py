"""Leave-one-out scores of the few rows that move a fit too far for importance sampling.

    p(row | the others) = evidence of all the rows / evidence of the others

Both are under the priors of the whole fit, so any improper ones cancel.
"""

from dataclasses import replace

import numpy as np

from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, consecutive
from bayescli.core.regression.classical import Classical, with_maximum
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.gaussian.least_squares import dependent_columns, fits_exactly, least_squares
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.solve import evidence_of
from bayescli.errors import BayesError

_MOST_ROWS, _MOST_UNKNOWNS = 20, 500  # each row costs a fit, and a larger model's evidence is rough
_LARGEST_ERROR = 0.1  # of a log evidence


def can_refit(plan: Plan, rows: Array) -> bool:
    return len(rows) <= _MOST_ROWS and plan.size <= _MOST_UNKNOWNS


def refitted_scores(plan: Plan, batches: list[Observations], rows: Array, sampling: SamplerSettings) -> Array:
    """`rows` are positions in the batches laid end to end. All scores are NaN unless all can be had."""
    failure = np.full(len(rows), np.nan)
    logs = []
    for row in [*rows.tolist(), None]:
        try:
            logs.append(_log_evidence(plan, _without(batches, row), sampling))
        except BayesError:  # the other rows leave an improper posterior
            return failure
        if np.isnan(logs[-1]):
            return failure
    return np.asarray(logs[-1] - np.array(logs[:-1]))


def _without(batches: list[Observations], row: int | None) -> list[Observations]:
    """Of a row that occurred several times, only one is left out."""
    times = np.concatenate([np.ones(batch.size) if batch.times is None else batch.times for batch in batches])
    if row is not None:
        times[row] -= 1
    places = consecutive([batch.size for batch in batches])
    return [batch._replace(times=times[own]) for batch, own in zip(batches, places)]


def _log_evidence(plan: Plan, batches: list[Observations], sampling: SamplerSettings) -> float:
    design = plan.design.reweighted(batches)
    plan, squares, noise = replace(plan, design=design), least_squares(design), plan.scale_priors.get("sigma")
    if not design.count or (not squares and dependent_columns(design, np.flatnonzero(plan.flat))):
        return np.nan
    if noise and noise.reaches_zero and fits_exactly(design, squares, noise.is_proper):
        return np.nan
    classical = Classical(squares)
    if not plan.response.is_normal:
        classical = with_maximum(plan, CodedRows.joined([design.code(batch) for batch in batches]), squares)
    evidence = evidence_of(plan, classical, sampling)
    return evidence.log_value if evidence and evidence.error < _LARGEST_ERROR else np.nan
