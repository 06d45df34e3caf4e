"""Symmetric location-scale densities: each is f((x - location) / scale) / scale for a standard f."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from bayescli.core.densities.density import Density, Slopes
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI

_SQUARE_OVERFLOWS = 1e100  # beyond this, a t's density and tail are powers of z to all digits


def _location_scale_slopes(names: tuple[str, str], z: Array, scale: Array, score: Array) -> Slopes:
    """`score` is the slope of the standard log density at z."""
    return {"x": lambda: score / scale, names[0]: lambda: score / -scale, names[1]: lambda: (1 + z * score) / -scale}


def _located(
    names: tuple[str, str],
    log_density: Callable[[Array], Any],
    score: Callable[[Array], Any],
    cdf: Callable[[Array], Any],
    draw: Callable[[np.random.Generator, Any], Any],
) -> Density:
    def slopes(x: Array, location: Array, scale: Array) -> Slopes:
        z = (x - location) / scale
        return _location_scale_slopes(names, z, scale, score(z))

    return Density(
        names,
        kernel=lambda x, location, scale: log_density((x - location) / scale) - np.log(scale),
        slopes=slopes,
        tail=lambda x, location, scale, upper: cdf((location - x if upper else x - location) / scale),
        draw=lambda random, shape, location, scale: location + scale * draw(random, shape),
    )


def _laplace_cdf(z: Array) -> Array:
    half = np.exp(-np.abs(z)) / 2
    return np.where(z < 0, half, 1 - half)


NORMAL = _located(
    ("mean", "sd"),
    lambda z: -0.5 * z * z - LOG_ROOT_TWO_PI,
    np.negative,
    special.ndtr,
    lambda random, shape: random.standard_normal(shape),
)._replace(far_log_tail=lambda x, mean, sd, upper: special.log_ndtr((mean - x if upper else x - mean) / sd))
LAPLACE = _located(
    ("location", "scale"),
    lambda z: -np.abs(z) - np.log(2),
    lambda z: -np.sign(z),
    _laplace_cdf,
    lambda random, shape: random.laplace(size=shape),
)
LOGISTIC = _located(
    ("location", "scale"),
    lambda z: special.log_expit(z) + special.log_expit(-z),
    lambda z: -np.tanh(z / 2),
    special.expit,
    lambda random, shape: random.logistic(size=shape),
)


def _student_log_height(df: Array) -> Array:
    half = df / 2
    return np.asarray(np.log(special.poch(half, 0.5) / np.sqrt(half)) - LOG_ROOT_TWO_PI)


def student_log_tail_weight(df: Array) -> Array:
    """Far out, a standard t's tail is this weight times |z|^-df."""
    return np.asarray(_student_log_height(df) + (df - 1) / 2 * np.log(df))


def _student_kernel(x: Array, df: Array, location: Array, scale: Array) -> Array:
    ratio = np.abs(x - location) / (scale * np.sqrt(df))
    log_bulk = np.log1p(ratio * ratio)
    if (far := ratio > _SQUARE_OVERFLOWS).any():
        log_bulk = np.where(far, 2 * np.log(ratio), log_bulk)
    return np.asarray(_student_log_height(df) - np.log(scale) - (df + 1) / 2 * log_bulk)


def _student_slopes(x: Array, df: Array, location: Array, scale: Array) -> Slopes:
    z = (x - location) / scale
    score = -(df + 1) * z / (df + z * z)

    def by_df() -> Any:
        height = special.digamma((df + 1) / 2) - special.digamma(df / 2) - 1 / df
        return (height - np.log1p(z * z / df) - z * score / df) / 2

    return _location_scale_slopes(("location", "scale"), z, scale, score) | {"df": by_df}


def _student_tail(x: Array, df: Array, location: Array, scale: Array, upper: bool) -> Array:
    z = (location - x if upper else x - location) / scale
    tail: Array = special.stdtr(df, z)
    if (far := np.abs(z) > _SQUARE_OVERFLOWS).any():
        power_law = np.exp(student_log_tail_weight(df) - df * np.log(np.abs(z)))
        tail = np.where(far, np.where(z < 0, power_law, 1 - power_law), tail)
    return tail


STUDENT = Density(
    ("df", "location", "scale"),
    _student_kernel,
    _student_slopes,
    _student_tail,
    draw=lambda random, shape, df, location, scale: location + scale * random.standard_t(df, shape),
    tail_index=lambda df, location, scale: df,
)
CAUCHY = STUDENT.with_first(1.0)
