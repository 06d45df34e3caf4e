"""How `mle` came to its figures."""

from collections.abc import Sequence

import numpy as np

from bayescli.core.mle.estimate import critical_root
from bayescli.core.mle.fit import LikelihoodFit
from bayescli.core.mle.ranking import Candidate
from bayescli.text import exact, percent, show

_MOST_LINES = 12
_BY_SEARCH = "There is no formula for the maximum, so it is found numerically."
_BY_FORMULA = {
    "exponential": "The likelihood peaks where the rate is the number of events over the total time.",
    "poisson": "The likelihood peaks where the rate is the total count over the total exposure.",
    "normal": "Without censoring, the likelihood peaks at the mean, and at the sd that divides by n.",
    "lognormal": "Without censoring, the likelihood peaks at the mean and sd (dividing by n) of the logs.",
}


def of_fit(fit: LikelihoodFit, level: float) -> list[str]:
    """For the first group that has an answer."""
    group = int(np.isnan(fit.estimate.log_likelihood).argmin())
    peak, fall = fit.estimate.log_likelihood[group], critical_root(level) ** 2 / 2
    return [
        _where_it_peaks(fit, group),
        f"The {percent(level)} interval holds the values at which the log-likelihood, with any other parameter "
        f"refitted, is within {show(fall)} of its peak.\n{show(peak, 6)} - {show(fall)} = {show(peak - fall, 6)}",
        f"AIC charges 2 for each free parameter.\n{_aic(fit.free, peak, fit.criteria()['aic'][group])}",
    ]


def _where_it_peaks(fit: LikelihoodFit, group: int) -> str:
    estimates = fit.estimate.mle[group]
    if fit.family in ("binomial", "multinomial"):
        shares = [
            f"{name}: {exact(count)} / {exact(fit.estimate.size[group])} = {show(share)}"
            for name, count, share in zip(fit.names[:_MOST_LINES], fit.statistics.values[group], estimates)
        ]
        return "\n".join(["The likelihood peaks where each probability is its share of the counts.", *shares])
    found = ", ".join(f"{name} = {show(value, 6)}" for name, value in zip(fit.names, estimates))
    return f"{_BY_FORMULA.get(fit.family, _BY_SEARCH)}\n{found}"


def of_ranking(candidates: Sequence[Candidate]) -> list[str]:
    sums = [f"{one.family}: {_aic(len(one.parameters), one.log_likelihood, one.aic)}" for one in candidates]
    return ["\n".join(["AIC charges each family 2 for each parameter; the lowest is best.", *sums])]


def _aic(free: int, log_likelihood: float, aic: float) -> str:
    return f"2 * {free} - 2 * ({show(log_likelihood, 6)}) = {show(aic, 6)}"
