"""One family fitted to each group. A group whose likelihood has no maximum gets NaN, unless no group has one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.categories import multinomial_log_probability
from bayescli.core.mle import counts
from bayescli.core.mle.bunched import estimator_for
from bayescli.core.mle.estimate import Estimate
from bayescli.core.mle.estimators import ESTIMATORS
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import Statistics, group_labels
from bayescli.errors import BayesError
from bayescli.messages import mle as messages

_TYPED_ROUNDING = 1e-6
"""Probabilities that a person typed add up to 1 within this."""


class SearchError(BayesError):
    """No group's maximum was found, though nothing says that there is none."""


class LikelihoodFit(NamedTuple):
    family: str
    names: list[str]
    free: int
    """How many of the parameters can vary freely."""
    statistics: Statistics
    estimate: Estimate
    log_likelihood: Callable[[Array], Array]
    """Of each group that has an estimate, at one set of parameters."""
    profile: Callable[[Array], Array]
    """See `Estimator.profile`."""
    warnings: list[str]
    """About the groups that have no maximum."""
    failure: str = ""
    """About those whose maximum was not found."""

    @quietly
    def criteria(self) -> dict[str, Array]:
        """Akaike's (1974) and Schwarz's (1978)."""
        size, peak = self.estimate.size, self.estimate.log_likelihood
        return {
            "n": size,
            "log_likelihood": peak,
            "aic": 2 * self.free - 2 * peak,
            "bic": self.free * np.log(size) - 2 * peak,
        }

    def log_likelihood_at(self, parameters: Array) -> Array | None:
        """For every group; None if the parameters are none of the family's."""
        heights, found = self.log_likelihood(parameters), ~np.isnan(self.estimate.log_likelihood)
        return None if np.isnan(heights[found]).any() else np.where(found, heights, np.nan)

    def first_range(self) -> tuple[float, float]:
        """What the first parameter can be."""
        is_location = self.names[0] in ("mean", "meanlog")
        return -np.inf if is_location else 0.0, 1.0 if self.family == "binomial" else np.inf


def _screened(statistics: Statistics, obstacles: dict[str, Array]) -> tuple[Array, list[str]]:
    """The groups that meet no obstacle, and a warning for each obstacle that is some group's first."""
    clear, warnings = np.ones(len(statistics.keys), dtype=bool), []
    for cause, met in obstacles.items():
        if (stopped := np.flatnonzero(met & clear)).size:
            warnings.append(messages.of_groups(group_labels(statistics.take(stopped).keys), cause))
            clear[stopped] = False
    if not clear.any():
        raise BayesError("; ".join(warnings) or messages.NO_OBSERVATIONS)
    return np.flatnonzero(clear), warnings


def fit_shares(statistics: Statistics, binomial: bool, level: float) -> LikelihoodFit:
    """The columns of `statistics` count categories; of a binomial's two, only the first is reported."""
    sizes, names = statistics.values.sum(axis=1), ["theta"] if binomial else statistics.columns
    groups, warnings = _screened(statistics, {messages.NO_OBSERVATIONS: sizes == 0})
    every = counts.shares(statistics.values[groups], level).among(groups, sizes)
    estimate = Estimate(*(part[:, : len(names)] if part.ndim > 1 else part for part in every))

    def log_likelihood(shares: Array) -> Array:
        shares = np.concatenate([shares, 1 - shares], axis=-1) if binomial else shares
        if shares.min() < 0 or np.abs(shares.sum(axis=-1) - 1).max() > _TYPED_ROUNDING:
            raise BayesError(messages.NOT_PROBABILITIES)
        return multinomial_log_probability(statistics.values, shares)

    def profile(values: Array) -> Array:
        return log_likelihood(values[:, None, None])[:, 0]

    family, free = "binomial" if binomial else "multinomial", len(statistics.columns) - 1
    return LikelihoodFit(family, names, free, statistics, estimate, log_likelihood, profile, warnings)


@quietly
def fit_values(family: str, sample: ValueSample, level: float | None) -> LikelihoodFit:
    if not sample.statistics.keys:
        raise BayesError(messages.NO_OBSERVATIONS)
    kind = ESTIMATORS[family]
    obstacles = {messages.NO_OBSERVATIONS: sample.size == 0} | kind(sample).obstacles()
    groups, warnings = _screened(sample.statistics, obstacles)
    estimator = estimator_for(kind, sample.take(groups))
    estimate = estimator.estimate(level).among(groups, sample.size)
    lost, failure = groups[np.isnan(estimate.mle[groups, 0])], ""
    if lost.size:
        failure = messages.of_groups(group_labels(sample.statistics.take(lost).keys), messages.SEARCH_FAILED)
    if lost.size == groups.size:
        raise SearchError("; ".join([*warnings, failure]))

    def log_likelihood(parameters: Array) -> Array:
        heights = np.full(len(sample.size), np.nan)
        heights[groups] = estimator.log_likelihood(np.broadcast_to(parameters, (len(groups), len(parameters))))
        return heights

    names = list(kind.parameters)
    return LikelihoodFit(
        family, names, len(names), sample.statistics, estimate, log_likelihood, estimator.profile, warnings, failure
    )
