"""Probabilities of whole numbers. A chance or a mean may be exactly 0 here, which its link in `linked` cannot say."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from bayescli import limits
from bayescli.core.densities.density import Density, Slopes, half_line
from bayescli.core.densities.linked import (
    BINOMIAL_LOGIT,
    NEGATIVE_BINOMIAL_LOG,
    POISSON_LOG,
    binomial_tail,
    poisson_draw,
)
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import log_rising_excess

_TINY = np.finfo(float).tiny
_LONGEST_SUM = 10_000


def _times_log(count: Array, chance: Array) -> Array:
    """With 0 log 0 = 0. scipy's xlogy does that, and is several times slower."""
    logs = np.log(chance)
    return np.asarray(count * logs if np.min(chance) > 0 else np.where(count == 0, 0 * chance, count * logs))


def _binomial_kernel(x: Array, trials: Array, p: Array) -> Array:
    failures = trials - x
    of_failures = failures * np.log1p(-p) if np.max(p) < 1 else _times_log(failures, 1 - p)
    return np.asarray(_times_log(x, p) + of_failures)


BINOMIAL = Density(
    ("trials", "p"),
    _binomial_kernel,
    slopes=lambda x, trials, p: {"p": lambda: x / (p + _TINY) - (trials - x) / (1 - p + _TINY)},
    tail=binomial_tail,
    draw=lambda random, size, trials, p: random.binomial(np.int64(trials), p, size) * 1.0,
    support=lambda trials, p: (0.0, trials),
    normaliser=BINOMIAL_LOGIT.normaliser,
)


def _by_mean(linked: Density, name: str, draw: Callable[..., Any]) -> Density:
    """A count's density in its mean, from that in the log of its mean."""

    def kernel(x: Array, *parameters: Array) -> Array:
        *shapes, mean = parameters
        logs: Array = linked.kernel(x, *shapes, np.log(mean + _TINY))
        return logs if np.min(mean) > 0 else np.where((mean == 0) & (x > 0), -np.inf, logs)

    def slopes(x: Array, *parameters: Array) -> Slopes:
        *shapes, mean = parameters
        of_log = linked.slopes(x, *shapes, np.log(mean + _TINY))
        return of_log | {name: lambda: of_log["log_mean"]() / (mean + _TINY)}

    def tail(x: Array, *parameters: Array, upper: bool) -> Any:
        return linked.tail(x, *parameters[:-1], np.log(parameters[-1]), upper)

    return Density((*linked.parameters[:-1], name), kernel, slopes, tail, draw, half_line, linked.normaliser)


POISSON = _by_mean(POISSON_LOG, "rate", poisson_draw)
NEGATIVE_BINOMIAL = _by_mean(
    NEGATIVE_BINOMIAL_LOG,
    "mean",
    lambda random, shape, size, mean: NEGATIVE_BINOMIAL_LOG.draw(random, shape, size, np.log(mean)),
)


def _beta_binomial_kernel(x: Array, trials: Array, alpha: Array, beta: Array) -> Array:
    """As a binomial's, which it nears as alpha and beta grow, plus what their being finite adds."""
    total, failures = alpha + beta, np.maximum(trials - x, 0)
    excess = log_rising_excess(alpha, x) + log_rising_excess(beta, failures) - log_rising_excess(total, trials)
    return np.asarray(x * np.log(alpha / total) + failures * np.log(beta / total) + excess)


def _beta_binomial_slopes(x: Array, trials: Array, alpha: Array, beta: Array) -> Slopes:
    shared = special.digamma(alpha + beta) - special.digamma(alpha + beta + trials)
    return {
        "alpha": lambda: shared + special.digamma(alpha + x) - special.digamma(alpha),
        "beta": lambda: shared + special.digamma(beta + trials - x) - special.digamma(beta),
    }


def _beta_binomial_tail(x: Array, trials: Array, alpha: Array, beta: Array, upper: bool) -> Array:
    limits.check(np.max(trials), _LONGEST_SUM, "trials in a beta-binomial that is truncated or censored")
    tail = np.zeros(np.broadcast(x, trials, alpha, beta).shape)
    for count in np.arange(np.max(trials) + 1):
        if (is_in_tail := (count <= trials) & ((count > x) == upper)).any():
            tail += np.where(is_in_tail, np.exp(BETA_BINOMIAL.log_density(count, trials, alpha, beta)), 0)
    return tail


BETA_BINOMIAL = Density(
    ("trials", "alpha", "beta"),
    _beta_binomial_kernel,
    _beta_binomial_slopes,
    _beta_binomial_tail,
    draw=lambda random, size, trials, alpha, beta: BINOMIAL.draw(random, size, trials, random.beta(alpha, beta, size)),
    support=lambda trials, alpha, beta: (0.0, trials),
    normaliser=lambda x, trials, alpha: BINOMIAL_LOGIT.normaliser(x, trials),
)


def _integer_tail(x: Array, low: Array, high: Array, upper: bool) -> Array:
    return np.asarray((high - np.floor(x) if upper else np.floor(x) - low + 1) / (high - low + 1))


INTEGER = Density(
    ("low", "high"),
    kernel=lambda x, low, high: 0 * x - np.log(high - low + 1),
    slopes=lambda x, low, high: {},
    tail=_integer_tail,
    draw=lambda random, size, low, high: low + np.floor(random.random(size) * (high - low + 1)),
    support=lambda low, high: (low, high),
)
