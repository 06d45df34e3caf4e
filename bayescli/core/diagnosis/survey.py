"""The true prevalence behind a survey with an imperfect test (Rogan and Gladen 1978; Gelman and Carpenter 2020).

    positives ~ binomial(tested, prevalence * sensitivity + (1 - prevalence) * (1 - specificity))

A rate that was given as counts starts from a uniform prior, and is integrated out.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy import special

from bayescli.core.diagnosis.theorem import Rate, Test
from bayescli.core.distributions.integration import tabulate
from bayescli.core.numerics.arrays import Array, gauss_panels, log_sum_exp, quietly
from bayescli.core.numerics.group_quadrature import narrow
from bayescli.core.numerics.links import LOGIT
from bayescli.core.posterior import Posterior

_NODES, _WEIGHTS = gauss_panels(np.array([0.0, 1.0]), 32)
_CLIFF_SDS = 7.0
"""A cliff's panel reaches so many of the survey's standard errors to each side."""
_RATE_FALL, _RATE_PROBES = 18.0, 13
"""A rate is integrated to where the log of its integrand has fallen so far, which so many probes at a time seek."""
_LOGIT_OF_DATA = 45.0
"""No count of trials says anything of a prevalence whose logit is beyond this; there, only the prior falls."""
_PRIOR_FALL = 30.0


def _log_kernel(successes: float, failures: float, chance: Array, complement: Array) -> Array:
    """A binomial's log-likelihood relative to its peak, so that large counts do not swamp it."""
    trials = successes + failures
    log_kernel = np.zeros(np.shape(chance))
    for count, share in ((successes, chance), (failures, complement)):
        # The terms in `ratio - 1` add up to 0, but they cancel the rounding that a huge count would multiply.
        if count:
            ratio = share * (trials / count)
            log_kernel += count * (np.log(ratio) - (ratio - 1))
        else:
            log_kernel -= trials * share
    return log_kernel


def _average(
    rate: Rate,
    shape: tuple[int, ...],
    log_function: Callable[[Array, Array], Array],
    cliffs: Sequence[tuple[Array, Array]] = (),
) -> Array:
    """The log of the mean of a log-concave function of a rate and its complement, up to a constant.

    `cliffs` are ranges of the rate, in rising order, within which the function may fall abruptly.
    """
    if rate.counts is None:
        return np.asarray(log_function(np.full((1, *shape), rate.yes), np.full((1, *shape), rate.no))[0])
    counts = rate.counts

    def log_integrand(chance: Array) -> Array:
        complement = 1 - chance
        return np.asarray(log_function(chance, complement) + _log_kernel(*counts, chance, complement))

    low, high = narrow(log_integrand, np.zeros(shape), np.ones(shape), _RATE_FALL, _RATE_PROBES)
    breaks = [low]
    for start, end in cliffs:
        is_abrupt = end - start < high - low
        breaks += [np.where(is_abrupt, np.clip(edge, breaks[-1], high), breaks[-1]) for edge in (start, end)]
    column, panels = (-1,) + (1,) * len(shape), []
    for start, end in pairwise([*breaks, high]):
        if (end > start).any() or end is high:
            log_weights = np.log((end - start) * _WEIGHTS.reshape(column))
            panels.append(log_integrand(start + (end - start) * _NODES.reshape(column)) + log_weights)
    return np.asarray(log_sum_exp(np.concatenate(panels), axis=0))


def _cliffs(positives: int, tested: int, ill: Array, well: Array) -> list[tuple[Array, Array]]:
    """The sensitivities beyond which no rate of false alarms, from 1 down to 0, can explain the survey."""
    apparent = positives / tested
    margin = _CLIFF_SDS * np.sqrt((positives + 1.0) * (tested - positives + 1.0) / tested) / tested
    return [((true - margin) / ill, (true + margin) / ill) for true in (apparent - well, apparent)]


@quietly
def true_prevalence(positives: int, tested: int, test: Test, prior: tuple[float, float] = (1, 1)) -> Posterior:
    def log_likelihood(ill: Array, well: Array) -> Array:
        def given_sensitivity(hit: Array, miss: Array) -> Array:
            def given_both(alarm: Array, clear: Array) -> Array:
                return _log_kernel(positives, tested - positives, ill * hit + well * alarm, ill * miss + well * clear)

            return _average(test.specificity.flipped(), hit.shape, given_both)

        cliffs = _cliffs(positives, tested, ill, well) if test.specificity.counts else []
        return _average(test.sensitivity, ill.shape, given_sensitivity, cliffs)

    def log_density(logit: Array) -> Array:
        log_prior = prior[0] * special.log_expit(logit) + prior[1] * special.log_expit(-logit)
        return np.asarray(log_likelihood(special.expit(logit), special.expit(-logit)) + log_prior)

    # On the logit scale, each of the prior's tails falls at the rate of its shape.
    below, above = (_LOGIT_OF_DATA + _PRIOR_FALL / min(shape, 1) for shape in prior)
    table, _ = tabulate(log_density, LOGIT, np.zeros(1), reach=(below, above))
    corrected = (positives / tested - test.specificity.no) / np.float64(test.sensitivity.yes - test.specificity.no)
    mle = np.clip([corrected], 0, 1) if np.isfinite(corrected) else np.full(1, np.nan)
    return Posterior(["prevalence"], [table], columns={"mle": mle}, method="quadrature")
