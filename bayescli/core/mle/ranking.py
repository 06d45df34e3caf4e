"""Several families fitted to the same values, and ranked within each group by AIC.

A density has units and a probability has none, so families of counts are never ranked against continuous ones.
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.mle.estimator import COUNTS
from bayescli.core.mle.estimators import CONTINUOUS_FAMILIES, COUNT_FAMILIES, ESTIMATORS
from bayescli.core.mle.fit import LikelihoodFit, SearchError, fit_values
from bayescli.core.mle.sample import ValueSample
from bayescli.core.statistics import group_labels
from bayescli.errors import BayesError
from bayescli.messages import mle as messages


class Candidate(NamedTuple):
    """One family's fit to one group. Its figures are NaN where it has no maximum."""

    family: str
    parameters: dict[str, float]
    aic: float
    bic: float
    log_likelihood: float


class Ranking(NamedTuple):
    groups: list[list[Candidate]]
    """The same families for each, best first."""
    notes: list[str]
    warnings: list[str]
    complete: bool
    """False if a search failed, so that the best family may be missing."""


def rank_families(sample: ValueSample, families: list[str]) -> Ranking:
    """Where `families` has both kinds, values are counts if they are whole numbers from zero up, with some zeros."""
    if not sample.statistics.keys:
        raise BayesError(messages.NO_OBSERVATIONS)
    fits, notes, failures = [], [], []
    if set(families) > set(COUNT_FAMILIES):
        families = CONTINUOUS_FAMILIES
        if sample.whole and sample.low == 0:
            families, notes = COUNT_FAMILIES, [messages.TAKEN_AS_COUNTS]
    for family in families:
        try:
            fits.append(_fitted(family, sample))
            notes += [messages.left_out(family, cause) for cause in fits[-1].warnings]
            if fits[-1].failure:
                failures.append(messages.ranked_without(family, fits[-1].failure))
        except SearchError as error:
            failures.append(messages.ranked_without(family, str(error)))
        except BayesError as error:
            notes.append(messages.left_out(family, str(error)))
    if not fits:
        raise BayesError(messages.none_fits(notes + failures))

    groups = [
        sorted(candidates, key=lambda one: (np.isnan(one.aic), one.aic)) for candidates in zip(*map(_each_group, fits))
    ]
    unfitted = [label for label, ranked in zip(group_labels(sample.statistics.keys), groups) if np.isnan(ranked[0].aic)]
    warnings = [messages.of_groups(unfitted, messages.NO_FAMILY)] if unfitted else []
    return Ranking(groups, notes, warnings + failures, complete=not failures)


def _fitted(family: str, sample: ValueSample) -> LikelihoodFit:
    domain = ESTIMATORS[family].domain
    if domain.excludes(np.array([sample.low, sample.high])).any() or (domain is COUNTS and not sample.whole):
        raise BayesError(messages.unsuited(domain.words))
    return fit_values(family, sample, None)


def _each_group(fit: LikelihoodFit) -> list[Candidate]:
    criteria = fit.criteria()
    figures = zip(*(criteria[name].tolist() for name in ("aic", "bic", "log_likelihood")))
    return [
        Candidate(fit.family, dict(zip(fit.names, mle)), *own) for mle, own in zip(fit.estimate.mle.tolist(), figures)
    ]
