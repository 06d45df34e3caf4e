"""Diagnosis when the test's own rates, or the prevalence, are uncertain. Counts start from uniform priors."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from bayescli.core.diagnosis.theorem import Rate, Test
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.shapes import Beta
from bayescli.core.inference.run import SamplerSettings, independent_draws
from bayescli.core.numerics.arrays import Array, gauss_panels, log_sum_exp, quietly
from bayescli.core.numerics.links import LOGIT
from bayescli.core.numerics.quadrature import narrow, tabulate
from bayescli.core.posterior import Posterior

_DRAWS = 100_000
_NODES, _WEIGHTS = gauss_panels(np.array([0.0, 1.0]), 32)


@quietly
def uncertain_diagnosis(
    prior: Rate, findings: Sequence[tuple[Test, Sequence[bool]]], log_ratio: float, sampling: SamplerSettings
) -> Posterior:
    """The distribution of the posterior probability, as the rates range over what their counts allow.

    Each test comes with its results; `log_ratio` is from any further, exact likelihood ratios.
    """
    random = sampling.random()

    def log_pair(rate: Rate, count: int) -> Array:
        if rate.counts is None:
            return np.log([[rate.yes], [rate.no]])
        shapes = np.array(rate.counts)[:, None] + 1
        logs = np.log(random.gamma(shapes + 1, size=(2, count))) - random.exponential(size=(2, count)) / shapes
        return np.asarray(logs - np.logaddexp(*logs))

    def draw(count: int) -> Array:
        log_odds = np.subtract(*log_pair(prior, count)) + log_ratio
        for test, results in findings:
            (hit, miss), (clear, alarm) = log_pair(test.sensitivity, count), log_pair(test.specificity, count)
            for times, log_factor in ((sum(results), hit - alarm), (len(results) - sum(results), miss - clear)):
                log_odds = log_odds + (times * log_factor if times else 0)
        return np.asarray(special.expit([log_odds, -log_odds]))

    sample = independent_draws(draw, sampling, _DRAWS)
    converged = sample.converged or bool(np.ptp(sample.chains[0]) == 0)
    parts = [Draws(sample.chains, known=sample.diagnostics, support=(0, 1))]
    return Posterior(
        ["diseased", "healthy"], [*parts], method="sampled", converged=converged, draws=lambda _: sample.chains
    )


def _log_kernel(successes: float, failures: float, chance: Array) -> Array:
    """Relative to its peak, so that large counts do not swamp it."""
    peak = np.clip(successes / max(successes + failures, 1e-300), 1e-300, 1 - 1e-16)
    return np.asarray(special.xlogy(successes, chance / peak) + special.xlog1py(failures, (peak - chance) / (1 - peak)))


def _average(rate: Rate, shape: tuple[int, ...], log_function: Callable[[Array], Array]) -> Array:
    """The log of the mean of a log-concave function over an uncertain rate, up to a constant."""
    if rate.counts is None:
        return np.asarray(log_function(np.full((1, *shape), rate.yes))[0])
    counts = rate.counts

    def log_integrand(chance: Array) -> Array:
        return np.asarray(log_function(chance) + _log_kernel(*counts, chance))

    low, high = narrow(log_integrand, np.zeros(shape), np.ones(shape), 18.0, count=13)
    column = (-1,) + (1,) * len(shape)
    values = log_integrand(low + (high - low) * _NODES.reshape(column)) + np.log(_WEIGHTS).reshape(column)
    return np.asarray(log_sum_exp(values, axis=0) + np.log(high - low))


@quietly
def true_prevalence(positives: int, tested: int, test: Test, prior: tuple[float, float] = (1, 1)) -> Posterior:
    """A survey's positives are true ones, prevalence * sensitivity, and false ones from the rest."""

    def log_likelihood(prevalence: Array) -> Array:
        def given_sensitivity(hit: Array) -> Array:
            def given_both(alarm: Array) -> Array:
                return _log_kernel(positives, tested - positives, prevalence * hit + (1 - prevalence) * alarm)

            return _average(test.specificity.flipped(), hit.shape, given_both)

        return _average(test.sensitivity, prevalence.shape, given_sensitivity)

    def log_density(logit: Array) -> Array:
        log_prior = prior[0] * special.log_expit(logit) + prior[1] * special.log_expit(-logit)
        return np.asarray(log_likelihood(special.expit(logit)) + log_prior)

    centre = special.logit(Beta(*prior).mean())
    reach = 40 + 20 / np.minimum(prior, 1)
    table, _ = tabulate(log_density, LOGIT, np.minimum(centre, 0) - reach[0], np.maximum(centre, 0) + reach[1])
    corrected = (positives / tested - test.specificity.no) / np.float64(test.sensitivity.yes - test.specificity.no)
    mle = np.clip([corrected], 0, 1) if np.isfinite(corrected) else np.full(1, np.nan)
    return Posterior(["prevalence"], [table], columns={"mle": mle}, method="quadrature")
