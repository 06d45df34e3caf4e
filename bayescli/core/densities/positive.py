"""Densities on the positive half-line."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from bayescli.core.densities.density import Density, Slopes, half_line
from bayescli.core.densities.symmetric import CAUCHY, NORMAL
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI, gamma_log_density, gamma_tail, log_gap, stirling_error

_PLAIN_SHAPE = 1e8  # up to here, the rounding of expm1 costs under 1e-11 within the bulk


def log_gamma_variate(log_ratio: Array, shape: Array) -> Array:
    """The log density of log X for a gamma X, at log(X / its mean). No terms cancel, at any shape."""
    height = np.log(shape) / 2 - LOG_ROOT_TWO_PI - stirling_error(shape)
    gap = np.expm1(log_ratio) - log_ratio
    if np.max(shape, initial=0) > _PLAIN_SHAPE:
        gap = np.where(np.abs(log_ratio) < 1, log_gap(np.expm1(log_ratio)), gap)
    return np.asarray(height - shape * gap)


def _gamma_slopes(x: Array, shape: Array, rate: Array) -> Slopes:
    return {
        "x": lambda: (shape - 1) / x - rate,
        "shape": lambda: np.log(x * rate) - special.digamma(shape),
        "rate": lambda: shape / rate - x,
    }


def _gamma_slopes_on_log(u: Array, shape: Array, rate: Array) -> Slopes:
    x = np.exp(u)
    return {
        "x": lambda: shape - rate * x,
        "shape": lambda: u + (np.log(rate) - special.digamma(shape)),
        "rate": lambda: shape / rate - x,
    }


def log_tail_of_hazard(hazard: Array, upper: bool) -> Array:
    return np.asarray(-hazard if upper else np.log(-np.expm1(-hazard)))


GAMMA = Density(
    ("shape", "rate"),
    kernel=lambda x, shape, rate: gamma_log_density(shape, x * rate) + np.log(rate),
    slopes=_gamma_slopes,
    tail=lambda x, shape, rate, upper: gamma_tail(shape, x * rate, upper),
    draw=lambda random, size, shape, rate: random.gamma(shape, size=size) / rate,
    support=half_line,
    on_link=lambda u, shape, rate: log_gamma_variate(u + np.log(rate / shape), shape),
    link_slopes=_gamma_slopes_on_log,
)
EXPONENTIAL = Density(
    ("rate",),
    kernel=lambda x, rate: np.log(rate) - rate * x,
    slopes=lambda x, rate: {"x": lambda: 0 * x - rate, "rate": lambda: 1 / rate - x},
    tail=lambda x, rate, upper: np.exp(-rate * x) if upper else -np.expm1(-rate * x),
    draw=lambda random, size, rate: random.exponential(size=size) / rate,
    support=half_line,
    far_log_tail=lambda x, rate, upper: log_tail_of_hazard(rate * x, upper),
)


def _pareto_slopes(x: Array, shape: Array, scale: Array) -> Slopes:
    return {
        "x": lambda: -(shape + 1) / x,
        "shape": lambda: 1 / shape - np.log(x / scale),
        "scale": lambda: 0 * x + shape / scale,
    }


PARETO = Density(
    ("shape", "scale"),
    kernel=lambda x, shape, scale: np.log(shape) - shape * np.log(x / scale) - np.log(x),
    slopes=_pareto_slopes,
    tail=lambda x, shape, scale, upper: np.exp(log_tail_of_hazard(shape * np.log(x / scale), upper)),
    draw=lambda random, size, shape, scale: scale * np.exp(random.exponential(size=size) / shape),
    support=lambda shape, scale: (scale, np.inf),
    tail_index=lambda shape, scale: shape,
)


def _inverse_gamma_kernel(x: Array, shape: Array, scale: Array) -> Array:
    inverse = scale / x
    log_density = gamma_log_density(shape, inverse) + np.log(inverse) - np.log(x)
    return np.where(np.isfinite(inverse) & (inverse > 0), log_density, -np.inf)


def _inverse_gamma_slopes(x: Array, shape: Array, scale: Array) -> Slopes:
    return {
        "x": lambda: (scale / x - shape - 1) / x,
        "shape": lambda: np.log(scale / x) - special.digamma(shape),
        "scale": lambda: shape / scale - 1 / x,
    }


def _inverse_gamma_slopes_on_log(u: Array, shape: Array, scale: Array) -> Slopes:
    of_inverse = _gamma_slopes_on_log(-u, shape, scale)
    return {"x": lambda: -of_inverse["x"](), "shape": of_inverse["shape"], "scale": of_inverse["rate"]}


INVERSE_GAMMA = Density(
    ("shape", "scale"),
    _inverse_gamma_kernel,
    _inverse_gamma_slopes,
    tail=lambda x, shape, scale, upper: gamma_tail(shape, scale / x, not upper),
    draw=lambda random, size, shape, scale: scale / random.gamma(shape, size=size),
    support=half_line,
    tail_index=lambda shape, scale: shape,
    on_link=lambda u, shape, scale: log_gamma_variate(np.log(scale / shape) - u, shape),
    link_slopes=_inverse_gamma_slopes_on_log,
)


def _lognormal_slopes(x: Array, meanlog: Array, sdlog: Array) -> Slopes:
    of_log = NORMAL.slopes(np.log(x), meanlog, sdlog)
    return {"x": lambda: (of_log["x"]() - 1) / x, "meanlog": of_log["mean"], "sdlog": of_log["sd"]}


def _lognormal_slopes_on_log(u: Array, meanlog: Array, sdlog: Array) -> Slopes:
    return dict(zip(("x", "meanlog", "sdlog"), NORMAL.slopes(u, meanlog, sdlog).values()))


LOGNORMAL = Density(
    ("meanlog", "sdlog"),
    kernel=lambda x, meanlog, sdlog: np.where(x > 0, NORMAL.kernel(np.log(x), meanlog, sdlog) - np.log(x), -np.inf),
    slopes=_lognormal_slopes,
    tail=lambda x, meanlog, sdlog, upper: NORMAL.tail(np.log(x), meanlog, sdlog, upper),
    draw=lambda random, size, meanlog, sdlog: random.lognormal(meanlog, sdlog, size),
    support=half_line,
    on_link=NORMAL.kernel,
    link_slopes=_lognormal_slopes_on_log,
    far_log_tail=lambda x, meanlog, sdlog, upper: NORMAL.log_tail(np.log(x), meanlog, sdlog, upper=upper),
)


def _half(whole: Density, tail: Callable[[Array, bool], Any]) -> Density:
    """|X| for a symmetric X centred on zero. `tail` is the standard one's, which keeps its digits near zero."""
    return Density(
        whole.parameters[1:],
        kernel=lambda x, scale: whole.kernel(x, 0.0, scale) + np.log(2),
        slopes=lambda x, scale: whole.slopes(x, 0.0, scale),
        tail=lambda x, scale, upper: tail(x / scale, upper),
        draw=lambda random, size, scale: np.abs(whole.draw(random, size, 0.0, scale)),
        support=half_line,
        tail_index=lambda scale: whole.tail_index(0.0, scale),
    )


HALF_NORMAL = _half(NORMAL, lambda z, upper: (special.erfc if upper else special.erf)(z / np.sqrt(2)))


def _half_cauchy_of_log(u: Array, scale: Array) -> Array:
    distance = u - np.log(scale)
    return np.asarray(np.log(2 / np.pi) - np.logaddexp(distance, -distance))


HALF_CAUCHY = _half(CAUCHY, lambda z, upper: np.arctan(1 / z if upper else z) * 2 / np.pi)._replace(
    on_link=_half_cauchy_of_log
)
