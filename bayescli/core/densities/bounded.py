"""Densities on an interval."""

import numpy as np
from scipy import special

from bayescli.core.densities.density import Density, Slopes
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import beta_log_density, beta_tail


def _beta_slopes(x: Array, alpha: Array, beta: Array) -> Slopes:
    return {
        "x": lambda: (alpha - 1) / x - (beta - 1) / (1 - x),
        "alpha": lambda: np.log(x) - special.digamma(alpha) + special.digamma(alpha + beta),
        "beta": lambda: np.log1p(-x) - special.digamma(beta) + special.digamma(alpha + beta),
    }


def _beta_on_logit(u: Array, alpha: Array, beta: Array) -> Array:
    return np.asarray(alpha * special.log_expit(u) + beta * special.log_expit(-u) - special.betaln(alpha, beta))


BETA = Density(
    ("alpha", "beta"),
    kernel=lambda x, alpha, beta: beta_log_density(alpha, beta, x),
    slopes=_beta_slopes,
    tail=lambda x, alpha, beta, upper: beta_tail(alpha, beta, x, upper),
    draw=lambda random, size, alpha, beta: random.beta(alpha, beta, size),
    support=lambda alpha, beta: (0.0, 1.0),
    on_link=_beta_on_logit,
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
