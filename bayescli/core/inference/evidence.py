"""The evidence, which is the integral of a log density, from draws.

Every estimate works on log weights: the log density less that of a normalised proposal.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import special

from bayescli import progress
from bayescli.core.inference.frame import Frame, standard_log_density
from bayescli.core.inference.proposals import Bent, Proposal
from bayescli.core.numerics.arrays import Array, log_sum_exp, nan_as_impossible, quietly, spans
from bayescli.core.numerics.roots import rising_root
from bayescli.messages import inference as messages

if TYPE_CHECKING:
    from bayescli.core.inference.density import LogDensity

WANTED_ERROR = 0.015  # so that the estimate is within 0.05 at three standard errors
_MOST_DOUBLINGS = 3
_BATCHES = 32  # of neighbouring draws, whose means are as good as independent
_LEAST_OVERLAP = 10  # in draws that the proposal and the posterior share; with fewer, the error itself is unknown
_ROOT_REACH, _ROOT_TOLERANCE = 1e6, 1e-6  # in the log evidence
_MOST_USED = 20_000_000  # numbers in the draws that are weighed
_NUMBERS_AT_ONCE = 1_000_000


class Evidence(NamedTuple):
    """NaN where it could not be estimated."""

    log_value: float
    error: float = 0.0
    """The standard error of the log."""


@quietly
def importance_evidence(log_weights: Array) -> Evidence:
    """From draws of the proposal alone."""
    log_mean = float(log_sum_exp(log_weights) - np.log(len(log_weights)))
    return Evidence(log_mean, float(np.exp(log_weights - log_mean).std() / np.sqrt(len(log_weights))))


@quietly
def bridge_evidence(of_posterior: Array, of_proposal: Array) -> Evidence:
    """From the log weights of both kinds of draw, the posterior's in the order of its chains.

    The evidence Z is where mean(w / (w + Z)) over the proposal's draws equals mean(Z / (w + Z)) over the posterior's
    (Meng and Wong 1996). The error is that of Fruehwirth-Schnatter (2004).
    """

    def sides(log_value: float) -> tuple[Array, Array]:
        return special.expit(log_value - of_posterior), special.expit(of_proposal - log_value)

    def imbalance(log_values: Array, _: Array) -> Array:
        from_posterior, from_proposal = sides(log_values[0])
        return np.array([from_posterior.mean() - from_proposal.mean()])

    middle = np.sort(of_posterior)[[len(of_posterior) // 2]]
    log_value = float(rising_root(imbalance, middle, 1.0, reach=_ROOT_REACH, tolerance=_ROOT_TOLERANCE)[0])
    from_posterior, from_proposal = sides(log_value)
    if not min(from_posterior.sum(), from_proposal.sum()) > _LEAST_OVERLAP:
        return Evidence(np.nan, np.nan)
    batches = np.array([batch.mean() for batch in np.array_split(from_posterior, _BATCHES)])
    variance = batches.var(ddof=1) / _BATCHES + from_proposal.var() / len(from_proposal)
    return Evidence(log_value, float(np.sqrt(variance) / from_proposal.mean()))


def log_weights_of(density: LogDensity, proposal: Proposal, points: Array) -> Array:
    lots = [points[lot] for lot in spans(len(points), _NUMBERS_AT_ONCE // density.size)]
    return nan_as_impossible(np.concatenate([density.value(lot) - proposal.log_density(lot) for lot in lots]))


def fresh_log_weights(density: LogDensity, proposal: Proposal, count: int, random: np.random.Generator) -> Array:
    lots = spans(count, _NUMBERS_AT_ONCE // density.size)
    return np.concatenate([log_weights_of(density, proposal, proposal.draw(random, s.stop - s.start)) for s in lots])


@quietly
def evidence_near_normal(density: LogDensity, draws: Array, count: int, random: np.random.Generator) -> Evidence:
    """For a costly density of a few unknowns, from `count` of its values, or more if it is far from normal.

    Its weights are set against those of the normal that fits the draws, whose integral is 1 (Hesterberg 1995).
    """
    normal = Frame.of(draws.mean(axis=0), np.linalg.cholesky(np.atleast_2d(np.cov(draws.T))))
    proposal, lots = Bent.around(normal).fitted(draws, np.ones(len(draws))), list[Array]()

    def double() -> None:
        points = proposal.draw(random, count << max(len(lots) - 1, 0))
        of_normal = standard_log_density(normal.standardise(points)) - normal.log_volume
        lots.append(nan_as_impossible(np.array([density.value(points), of_normal]) - proposal.log_density(points)))

    def estimate() -> Evidence:
        log_weights = np.hstack(lots)
        totals = log_sum_exp(log_weights, axis=1)
        own, control = np.exp(log_weights - totals[:, None])
        return Evidence(float(totals[0] - totals[1]), float(np.linalg.norm(own - control)))

    double()
    return refined(estimate, double)


def refined(estimate: Callable[[], Evidence], double: Callable[[], object], wanted: float = WANTED_ERROR) -> Evidence:
    """Double the draws, a few times at most, until the error is small."""
    evidence = estimate()
    for _ in range(_MOST_DOUBLINGS):
        # Doubling to the limit would cut the error to about a third; skip that where it could not be enough.
        if not wanted < evidence.error < wanted * 2**_MOST_DOUBLINGS:
            break
        progress.report(messages.weighing(evidence.error))
        double()
        evidence = estimate()
    return evidence


@quietly
def evidence_from_draws(density: LogDensity, proposal: Proposal, draws: Array, random: np.random.Generator) -> Evidence:
    """Draws have shape (chains, length, size). Each half of the chains is bridged to a proposal fitted to the other."""
    draws = draws[:, :: 1 + draws.size // _MOST_USED]
    halves = [half.reshape(-1, density.size) for half in np.array_split(draws, 2)]
    estimates = []
    for training, testing in (halves, halves[::-1]):
        fitted = proposal.fitted(training, np.ones(len(training))).fitted(training, np.ones(len(training)))
        if density.leaps:
            fitted = max(fitted, Bent.traced(training), key=lambda fit: float(fit.log_density(testing).mean()))
        fresh = fresh_log_weights(density, fitted, len(testing), random)
        estimates.append(bridge_evidence(log_weights_of(density, fitted, testing), fresh))
    first, second = estimates
    # Each half trains the other's proposal, so their errors go together and do not average out.
    return Evidence((first.log_value + second.log_value) / 2, (first.error + second.error) / 2)
