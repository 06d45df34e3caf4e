"""Densities on an interval."""

import numpy as np
from scipy import special

from bayescli.core.densities.density import Density, Slopes
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import (
    EXP_OVERFLOWS,
    LOG_ROOT_TWO_PI,
    beta_log_density,
    beta_tail,
    expit,
    log_gap,
    softplus,
    stirling_error,
)

_PLAIN_STRENGTH = 1e7  # up to here, the terms that cancel cost under 1e-8


def _beta_slopes(x: Array, alpha: Array, beta: Array) -> Slopes:
    return {
        "x": lambda: (alpha - 1) / x - (beta - 1) / (1 - x),
        "alpha": lambda: np.log(x) - special.digamma(alpha) + special.digamma(alpha + beta),
        "beta": lambda: np.log1p(-x) - special.digamma(beta) + special.digamma(alpha + beta),
    }


def _beta_on_logit(u: Array, alpha: Array, beta: Array) -> Array:
    total = alpha + beta
    plain = np.asarray(-alpha * softplus(-u) - beta * softplus(u) - special.betaln(alpha, beta))
    if np.max(total) < _PLAIN_STRENGTH:
        return plain
    # Relative to the peak, so that no large terms cancel (Loader 2000).
    gap = np.clip(u - np.log(alpha / beta), -EXP_OVERFLOWS, EXP_OVERFLOWS)
    up, down = alpha / total * np.expm1(gap), beta / total * np.expm1(-gap)
    deviance = alpha * log_gap(-down / (1 + down), 1 / (1 + down)) + beta * log_gap(-up / (1 + up), 1 / (1 + up))
    errors = stirling_error(total) - stirling_error(alpha) - stirling_error(beta)
    return np.where(
        total < _PLAIN_STRENGTH, plain, np.log(alpha / total * beta) / 2 - LOG_ROOT_TWO_PI + errors - deviance
    )


def _beta_slopes_on_logit(u: Array, alpha: Array, beta: Array) -> Slopes:
    return {
        "x": lambda: alpha - (alpha + beta) * expit(u),
        "alpha": lambda: special.digamma(alpha + beta) - special.digamma(alpha) - softplus(-u),
        "beta": lambda: special.digamma(alpha + beta) - special.digamma(beta) - softplus(u),
    }


BETA = Density(
    ("alpha", "beta"),
    kernel=lambda x, alpha, beta: beta_log_density(alpha, beta, x),
    slopes=_beta_slopes,
    tail=lambda x, alpha, beta, upper: beta_tail(alpha, beta, x, upper),
    draw=lambda random, size, alpha, beta: random.beta(alpha, beta, size),
    support=lambda alpha, beta: (0.0, 1.0),
    on_link=_beta_on_logit,
    link_slopes=_beta_slopes_on_logit,
)


def _uniform_slopes(x: Array, low: Array, high: Array) -> Slopes:
    return {"x": lambda: 0 * x, "low": lambda: 0 * x + 1 / (high - low), "high": lambda: 0 * x - 1 / (high - low)}


UNIFORM = Density(
    ("low", "high"),
    kernel=lambda x, low, high: 0 * x - np.log(high - low),
    slopes=_uniform_slopes,
    tail=lambda x, low, high, upper: (high - x if upper else x - low) / (high - low),
    draw=lambda random, size, low, high: random.uniform(low, high, size),
    support=lambda low, high: (low, high),
)
