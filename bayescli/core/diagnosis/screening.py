"""Diagnosis when the test's own rates, or the prior probability, are uncertain. Counts start from uniform priors."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from bayescli.core.diagnosis.theorem import Rate, Test
from bayescli.core.distributions.categories import draw_log_gammas
from bayescli.core.distributions.draws import Draws
from bayescli.core.inference.run import independent_draws
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior

_DRAWS = 100_000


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
        # A beta is a gamma over the sum of two. Logs keep the digits of both the rate and its complement.
        logs = draw_log_gammas(np.broadcast_to(np.array(rate.counts)[:, None] + 1, (2, count)), random)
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
    chances = Draws(sample.chains, known=sample.diagnostics, support=(0, 1))
    return Posterior(
        ["diseased", "healthy"], [chances], method="sampled", converged=converged, draws=lambda _: sample.chains
    )
