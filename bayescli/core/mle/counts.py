"""Maximum likelihood for proportions and rates, whose profile intervals are roots in one variable."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.distributions.categories import multinomial_log_probability, others
from bayescli.core.mle.estimate import Estimate, critical_root
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.numerics.roots import rising_root
from bayescli.core.numerics.special import log_gap

_FIRST_STRIDE, _FURTHEST_END = 0.1, 20.0
"""In the log of the factor by which an end differs from a normal likelihood's."""


class RateTerms(NamedTuple):
    """Of the log-likelihood events * log(rate) - exposure * rate + constant."""

    events: Array
    exposure: Array
    constant: Array


def _log_distance(deviance: Callable[[Array, Array], Array], sd: Array, sign: int, level: float) -> Array:
    """How far to one side of the peak, in a log or logit, the deviance reaches its critical value."""
    target = critical_root(level)

    def excess(log_distance: Array, index: Array) -> Array:
        return np.asarray(np.log(np.sqrt(deviance(sign * np.exp(log_distance), index)) / target))

    return np.asarray(sign * np.exp(rising_root(excess, np.log(target * sd), _FIRST_STRIDE, _FURTHEST_END)))


def _growth(own: Array, other: Array, shift: Array) -> Array:
    """A share over its estimate, less one, after its odds are multiplied by exp(shift)."""
    return np.asarray(np.expm1(shift) * other / (other + own * np.exp(shift)))


@quietly
def shares(counts: Array, level: float) -> Estimate:
    """Counts have shape (groups, categories). Each share's profile is a binomial's."""
    size = counts.sum(axis=1)
    pairs = np.stack([counts.ravel(), others(counts).ravel()], axis=1)
    kept, order = distinct_rows(pairs)
    successes, failures = pairs[kept].T
    trials = successes + failures
    inner = np.flatnonzero((successes > 0) & (failures > 0))
    k, f, n = successes[inner], failures[inner], trials[inner]

    def deviance(shift: Array, i: Array) -> Array:
        gain, loss = _growth(k[i], f[i], shift), _growth(f[i], k[i], -shift)
        return np.asarray(2 * (k[i] * log_gap(gain) + f[i] * log_gap(loss)))

    # Where all the trials ended alike, the deviance is -2 n log(chance of that outcome).
    reach = -(critical_root(level) ** 2) / (2 * trials)
    lower, upper = np.where(successes > 0, np.exp(reach), 0.0), np.where(failures > 0, -np.expm1(reach), 1.0)
    for end, sign in ((lower, -1), (upper, 1)):
        end[inner] = special.expit(np.log(k / f) + _log_distance(deviance, np.sqrt(n / k / f), sign, level))
    columns = (successes / trials, np.sqrt(successes * failures / trials) / trials, lower, upper)
    mle, se, lower, upper = (column[order].reshape(counts.shape) for column in columns)
    return Estimate(mle, se, lower, upper, multinomial_log_probability(counts, mle), size)


@quietly
def rate(terms: RateTerms, size: Array, level: float | None) -> Estimate:
    events, exposure, constant = terms
    mle, seen = events / exposure, np.flatnonzero(events > 0)

    def deviance(shift: Array, index: Array) -> Array:
        return np.asarray(2 * events[seen[index]] * log_gap(np.expm1(shift), np.exp(shift)))

    lower, upper = np.zeros(len(mle)), np.full(len(mle), np.inf)
    if level:
        upper = critical_root(level) ** 2 / (2 * exposure)  # where there were no events
        for end, sign in ((lower, -1), (upper, 1)):
            end[seen] = mle[seen] * np.exp(_log_distance(deviance, events[seen] ** -0.5, sign, level))
    se, peak = np.sqrt(events) / exposure, special.xlogy(events, mle) - events + constant
    return Estimate(mle[:, None], se[:, None], lower[:, None], upper[:, None], peak, size)
