"""The distributions that a statement may name: each one's entry in the table of densities, and what it takes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.densities import DENSITIES
from bayescli.core.densities.density import Density, half_line
from bayescli.core.expressions.graph import Node, apply, constant, made, rule_of
from bayescli.core.expressions.operations import Operation


class Range(NamedTuple):
    """The values that a parameter may take."""

    words: str
    low: float = -np.inf
    high: float = np.inf
    is_open: bool = False
    is_whole: bool = False


_ANY = Range("a number")
_POSITIVE = Range("above 0", 0, is_open=True)
_NOT_NEGATIVE = Range("0 or more", 0)
CHANCE = Range("from 0 to 1", 0, 1)
_COUNT = Range("a whole number from 0 up", 0, is_whole=True)
_WHOLE = Range("a whole number", is_whole=True)

Typical = Callable[..., tuple[Node, Node]]
"""From the parameters to a centre and a spread. They only shape coordinates and starts, so they may be rough."""


class Distribution(NamedTuple):
    density: Density
    ranges: tuple[Range, ...]
    typical: Typical
    mean: Callable[..., Node] | None = None
    """Where it is not the typical centre."""
    typical_on_link: Typical | None = None
    """Of the log or the logit."""
    at_zero: Callable[..., list[Node]] | None = None
    """The parameters with which it has the same shape, on its link, but is centred on zero."""
    is_discrete: bool = False
    is_proper: bool = True
    has_open_ends: bool = False
    """At an end of the support its density is zero or infinite, so no value can be observed there."""
    link: str = ""
    linked: Density | None = None
    """The same density in the `link` of its last parameter, which is safer and quicker where that is at hand."""
    names: tuple[str, ...] = ()

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.names or self.density.parameters


def _root(node: Node) -> Node:
    return apply("sqrt", node)


def _log(node: Node) -> Node:
    return apply("log", node)


def _located(*parameters: Node) -> tuple[Node, Node]:
    return parameters[-2], parameters[-1]


def _unshifted(*parameters: Node) -> list[Node]:
    return [*parameters[:-2], constant(0), parameters[-1]]


def _scaled(*parameters: Node) -> tuple[Node, Node]:
    return parameters[-1], parameters[-1]


def _between(low: Node, high: Node) -> tuple[Node, Node]:
    return (low + high) / 2, (high - low) / 2


def _share(alpha: Node, beta: Node) -> tuple[Node, Node]:
    total = alpha + beta
    return alpha / total, _root(alpha * beta / (total + 1)) / total


def _counted(mean: Node) -> tuple[Node, Node]:
    return mean, _root(mean)


def _mean_if_above_one(order: Node, mean: Node) -> Node:
    return apply("if", apply(">", order, 1), mean, np.nan)


_ONE = constant(1)
_GAMMA_FUNCTION = rule_of("gamma", Operation(special.gamma, (lambda x: special.gamma(x) * special.digamma(x),)))


def _undefined(*_: object, **__: object) -> float:
    return np.nan


_FLAT = Density((), lambda x: 0 * x, lambda x: {}, _undefined, _undefined, tail_index=lambda: -1.0)
_LOG_FLAT = _FLAT._replace(
    kernel=lambda x: -np.log(x),
    slopes=lambda x: {"x": lambda: -1 / x},
    support=half_line,
    on_link=_FLAT.kernel,
    link_slopes=_FLAT.slopes,
)
_POINT = Density(
    ("value",),
    kernel=lambda x, value: 0 * (x + value),
    slopes=lambda x, value: {},
    tail=lambda x, value, upper: 0 * x + (not upper),
    draw=lambda random, size, value: value + np.zeros(size),
    support=lambda value: (value, value),
)
_LOCATED = (_ANY, _POSITIVE)
_TWO_POSITIVE = (_POSITIVE, _POSITIVE)

DISTRIBUTIONS = {
    "normal": Distribution(DENSITIES["normal"], _LOCATED, _located, at_zero=_unshifted),
    "t": Distribution(
        DENSITIES["t"],
        (_POSITIVE, *_LOCATED),
        _located,
        lambda df, location, _: _mean_if_above_one(df, location),
        at_zero=_unshifted,
    ),
    "cauchy": Distribution(DENSITIES["cauchy"], _LOCATED, _located, lambda *_: constant(np.nan), at_zero=_unshifted),
    "laplace": Distribution(DENSITIES["laplace"], _LOCATED, _located, at_zero=_unshifted),
    "logistic": Distribution(DENSITIES["logistic"], _LOCATED, _located, at_zero=_unshifted),
    "lognormal": Distribution(
        DENSITIES["lognormal"],
        _LOCATED,
        lambda meanlog, sdlog: (apply("exp", meanlog), apply("exp", meanlog) * sdlog),
        lambda meanlog, sdlog: apply("exp", meanlog + sdlog * sdlog / 2),
        has_open_ends=True,
        typical_on_link=_located,
        at_zero=_unshifted,
    ),
    "halfnormal": Distribution(DENSITIES["halfnormal"], (_POSITIVE,), _scaled, lambda sd: sd * np.sqrt(2 / np.pi)),
    "halfcauchy": Distribution(DENSITIES["halfcauchy"], (_POSITIVE,), _scaled, lambda _: constant(np.nan)),
    "exponential": Distribution(DENSITIES["exponential"], (_POSITIVE,), lambda rate: _scaled(_ONE / rate)),
    "gamma": Distribution(
        DENSITIES["gamma"],
        _TWO_POSITIVE,
        lambda shape, rate: (shape / rate, _root(shape) / rate),
        has_open_ends=True,
        typical_on_link=lambda shape, rate: (_log(shape) - _log(rate), _ONE / _root(shape)),
        at_zero=lambda shape, _: [shape, shape],
    ),
    "invgamma": Distribution(
        DENSITIES["invgamma"],
        _TWO_POSITIVE,
        lambda shape, scale: (scale / shape, scale / shape / _root(shape)),
        lambda shape, scale: _mean_if_above_one(shape, scale / (shape - 1)),
        has_open_ends=True,
        typical_on_link=lambda shape, scale: (_log(scale) - _log(shape), _ONE / _root(shape)),
        at_zero=lambda shape, _: [shape, shape],
    ),
    "weibull": Distribution(
        DENSITIES["weibull_log"],
        _TWO_POSITIVE,
        lambda shape, scale: (scale, scale / shape),
        lambda shape, scale: scale * made(_GAMMA_FUNCTION, [_ONE / shape + 1]),
        has_open_ends=True,
        link="log",
        linked=DENSITIES["weibull_log"],
        names=("shape", "scale"),
    ),
    "pareto": Distribution(
        DENSITIES["pareto"],
        _TWO_POSITIVE,
        lambda shape, scale: (scale + scale / shape, scale / shape),
        lambda shape, scale: _mean_if_above_one(shape, shape * scale / (shape - 1)),
    ),
    "beta": Distribution(
        DENSITIES["beta"],
        _TWO_POSITIVE,
        _share,
        has_open_ends=True,
        typical_on_link=lambda alpha, beta: (_log(alpha) - _log(beta), _root(_ONE / alpha + _ONE / beta)),
    ),
    "uniform": Distribution(DENSITIES["uniform"], (_ANY, _ANY), _between),
    "flat": Distribution(_FLAT, (), lambda: (constant(0), _ONE), is_proper=False),
    "logflat": Distribution(_LOG_FLAT, (), lambda: (_ONE, _ONE), is_proper=False),
    "bernoulli": Distribution(
        DENSITIES["binomial"].with_first(1),
        (CHANCE,),
        _counted,
        is_discrete=True,
        link="logit",
        linked=DENSITIES["binomial_logit"].with_first(1),
    ),
    "binomial": Distribution(
        DENSITIES["binomial"],
        (_COUNT, CHANCE),
        lambda trials, p: _counted(trials * p),
        is_discrete=True,
        link="logit",
        linked=DENSITIES["binomial_logit"],
    ),
    "poisson": Distribution(
        DENSITIES["poisson"], (_NOT_NEGATIVE,), _counted, is_discrete=True, link="log", linked=DENSITIES["poisson_log"]
    ),
    "negative_binomial": Distribution(
        DENSITIES["negative_binomial"],
        (_POSITIVE, _NOT_NEGATIVE),
        lambda size, mean: _counted(mean),
        is_discrete=True,
        link="log",
        linked=DENSITIES["negative_binomial_log"],
    ),
    "beta_binomial": Distribution(
        DENSITIES["beta_binomial"],
        (_COUNT, *_TWO_POSITIVE),
        lambda trials, alpha, beta: _counted(trials * alpha / (alpha + beta)),
        is_discrete=True,
    ),
    "integer": Distribution(DENSITIES["integer"], (_WHOLE, _WHOLE), _between, is_discrete=True),
    "point": Distribution(_POINT, (_ANY,), lambda value: (value, constant(0)), is_discrete=True),
}
