"""Densities whose last parameter is a log or a logit, with that link fused in, so that nothing rounds to an end."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special

from bayescli.core.densities.density import Density, Slopes, half_line
from bayescli.core.densities.positive import log_gamma_variate, log_tail_of_hazard
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import (
    EXP_OVERFLOWS,
    LOG_ROOT_TWO_PI,
    beta_tail,
    expit,
    gamma_tail,
    log_rising_excess,
    softplus,
    stirling_error,
)

_PLAIN_COUNT = 1e3  # up to here, the terms that cancel in a negative binomial cost about 1e-12
_LARGEST_POISSON = 1e15  # numpy draws no larger, and the noise is then under a ten-millionth of the mean


def _binomial_kernel(x: Array, trials: Array, log_odds: Array) -> Array:
    return np.asarray(x * log_odds - trials * softplus(log_odds))


def binomial_tail(x: Array, trials: Array, chance: Array, upper: bool) -> Array:
    below = np.floor(x)
    tail = beta_tail(below + 1, np.maximum(trials - below, 1), chance, not upper)
    return np.where(below < trials, tail, float(not upper))


BINOMIAL_LOGIT = Density(
    ("trials", "log_odds"),
    _binomial_kernel,
    slopes=lambda x, trials, log_odds: {"log_odds": lambda: x - trials * expit(log_odds)},
    tail=lambda x, trials, log_odds, upper: binomial_tail(x, trials, expit(log_odds), upper),
    draw=lambda random, size, trials, log_odds: random.binomial(np.int64(trials), expit(log_odds), size) * 1.0,
    support=lambda trials, log_odds: (0.0, trials),
    normaliser=lambda x, trials: -np.log1p(trials) - special.betaln(x + 1, trials - x + 1),
)


def _poisson_kernel(x: Array, log_mean: Array) -> Array:
    """Relative to the best mean for each count, so that counts in the trillions keep their digits."""
    return np.asarray(x * (log_mean - np.log(np.maximum(x, 1))) - (np.exp(log_mean) - x))


def _poisson_normaliser(x: Array) -> Array:
    counts = np.maximum(x, 1)
    return np.where(x > 0, log_gamma_variate(np.zeros(1), counts) - np.log(counts), 0.0)


def poisson_draw(random: np.random.Generator, size: Any, mean: Array) -> Array:
    drawn = random.poisson(np.fmin(mean, _LARGEST_POISSON), size)
    return np.where(mean < _LARGEST_POISSON, drawn, np.round(mean))


POISSON_LOG = Density(
    ("log_mean",),
    _poisson_kernel,
    slopes=lambda x, log_mean: {"log_mean": lambda: x - np.exp(log_mean)},
    tail=lambda x, log_mean, upper: gamma_tail(np.floor(x) + 1, np.exp(log_mean), not upper),
    draw=lambda random, size, log_mean: poisson_draw(random, size, np.exp(log_mean)),
    support=half_line,
    normaliser=_poisson_normaliser,
)


def _negative_binomial_kernel(x: Array, size: Array, log_mean: Array) -> Array:
    """For a large count, relative to the best mean for it, so that it keeps its digits (Loader 2000)."""
    plain = np.asarray(x * log_mean - (size + x) * softplus(log_mean - np.log(size)))
    if np.max(x, initial=0) <= _PLAIN_COUNT:
        return plain
    counts, mean = np.maximum(x, _PLAIN_COUNT), np.exp(np.clip(log_mean, -EXP_OVERFLOWS, EXP_OVERFLOWS))
    # Each log is of the larger share over the smaller, so that log1p never nears its pole.
    gap, less, more = np.abs(counts - mean), np.minimum(counts, mean), np.maximum(counts, mean)
    balance = size * np.log1p(gap / (size + less)) - counts * np.log1p(gap / less / (1 + more / size))
    return np.where(x > _PLAIN_COUNT, np.sign(counts - mean) * balance, plain)


def _negative_binomial_normaliser(x: Array, size: Array) -> Array:
    plain = np.asarray(log_rising_excess(size, x) - special.gammaln(x + 1))
    if np.max(x, initial=0) <= _PLAIN_COUNT:
        return plain
    counts = np.maximum(x, _PLAIN_COUNT)
    errors = stirling_error(size + counts) - stirling_error(size) - stirling_error(counts)
    return np.where(x > _PLAIN_COUNT, errors - (np.log(counts) + np.log1p(counts / size)) / 2 - LOG_ROOT_TWO_PI, plain)


def _negative_binomial_slopes(x: Array, size: Array, log_mean: Array) -> Slopes:
    mean = np.exp(log_mean)

    def by_size() -> Any:
        return special.digamma(size + x) - special.digamma(size) - np.log1p(mean / size) + (mean - x) / (size + mean)

    return {"log_mean": lambda: (x - mean) / (1 + mean / size), "size": by_size}


def _negative_binomial_draw(random: np.random.Generator, shape: Any, size: Array, log_mean: Array) -> Array:
    return poisson_draw(random, shape, np.exp(log_mean) * random.gamma(size, size=shape) / size)


NEGATIVE_BINOMIAL_LOG = Density(
    ("size", "log_mean"),
    _negative_binomial_kernel,
    _negative_binomial_slopes,
    tail=lambda x, size, log_mean, upper: beta_tail(np.floor(x) + 1, size, expit(log_mean - np.log(size)), not upper),
    draw=_negative_binomial_draw,
    support=half_line,
    normaliser=_negative_binomial_normaliser,
)


def _gamma_slopes(x: Array, shape: Array, log_mean: Array) -> Slopes:
    log_ratio = np.log(x) - log_mean
    return {
        "x": lambda: -(shape * np.expm1(log_ratio) + 1) / x,
        "shape": lambda: np.log(shape) - special.digamma(shape) + log_ratio - np.expm1(log_ratio),
        "log_mean": lambda: shape * np.expm1(log_ratio),
    }


def _gamma_tail(x: Array, shape: Array, log_mean: Array, upper: bool) -> Array:
    log_ratio = np.log(x) - log_mean
    return gamma_tail(shape, shape * np.exp(log_ratio), upper, excess=shape * np.expm1(log_ratio))


GAMMA_LOG = Density(
    ("shape", "log_mean"),
    kernel=lambda x, shape, log_mean: log_gamma_variate(np.log(x) - log_mean, shape) - np.log(x),
    slopes=_gamma_slopes,
    tail=_gamma_tail,
    draw=lambda random, size, shape, log_mean: np.exp(log_mean) * random.gamma(shape, size=size) / shape,
    support=half_line,
)


def _weibull_kernel(x: Array, shape: Array, log_scale: Array, seen: Array | float = 1.0) -> Array:
    """Where `seen` is 0 the value is censored, and this is the log of the chance of exceeding it."""
    log_hazard = shape * (np.log(x) - log_scale)
    return np.asarray(seen * (np.log(shape) + log_hazard - np.log(x)) - np.exp(log_hazard))


def _weibull_slopes(x: Array, shape: Array, log_scale: Array, seen: Array | float = 1.0) -> Slopes:
    log_ratio = np.log(x) - log_scale
    surprise = seen - np.exp(shape * log_ratio)
    return {
        "x": lambda: (shape * surprise - seen) / x,
        "shape": lambda: seen / shape + log_ratio * surprise,
        "log_scale": lambda: -shape * surprise,
    }


def _weibull_log_tail(x: Array, shape: Array, log_scale: Array, upper: bool) -> Array:
    return log_tail_of_hazard(np.exp(shape * (np.log(x) - log_scale)), upper)


WEIBULL_LOG = Density(
    ("shape", "log_scale"),
    _weibull_kernel,
    _weibull_slopes,
    tail=lambda x, shape, log_scale, upper: np.exp(_weibull_log_tail(x, shape, log_scale, upper)),
    draw=lambda random, size, shape, log_scale: np.exp(log_scale) * random.weibull(shape, size),
    support=half_line,
    far_log_tail=_weibull_log_tail,
)
