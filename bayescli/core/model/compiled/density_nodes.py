"""Entries of the table of densities as nodes, and the few other nodes that a log density is built of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from bayescli.core.densities.density import Density, Slopes
from bayescli.core.expressions.graph import Node, Rule, chained, constant, made, rule_of
from bayescli.core.expressions.operations import Operation
from bayescli.core.model.language.families import Range
from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI, expit, softplus

_DIFFERENCE = 1e-6
"""The relative step for a tail's slope in a parameter, of which there is no formula."""


def _with_slopes(value: Callable[..., Any], slopes: Callable[..., Slopes], names: Sequence[str]) -> Rule:
    def pull(adjoint: Any, _: Array, values: list[Array], which: list[int]) -> list[Any]:
        found = slopes(*values)
        return [chained(adjoint, found[names[part]]()) if names[part] in found else 0 * adjoint for part in which]

    return Rule("density", value, pull)


def log_density(density: Density, x: Node, parameters: Sequence[Node]) -> Node:
    """The slopes are those of the whole, so none flows through the normaliser."""
    kernel = made(_with_slopes(density.kernel, density.slopes, ("x", *density.parameters)), [x, *parameters])
    if density.normaliser is Density._field_defaults["normaliser"]:
        return kernel
    return kernel + made(Rule("normaliser", density.normaliser, None), [x, *parameters[:-1]])


def log_density_on_link(density: Density, u: Node, parameters: Sequence[Node]) -> Node:
    assert density.on_link
    assert density.link_slopes
    return made(_with_slopes(density.on_link, density.link_slopes, ("x", *density.parameters)), [u, *parameters])


def log_tail(density: Density, x: Node, parameters: Sequence[Node], steps: Sequence[Node], upper: bool) -> Node:
    """`steps` hold, for x and each parameter, a change that would be large for it."""
    count = len(steps)

    def value(*values: Array) -> Array:
        return density.log_tail(*values[:count], upper=upper)

    def slope(part: int, values: list[Array]) -> Array:
        step = _DIFFERENCE * values[count + part]
        ahead, behind = (value(*values[:part], values[part] + s, *values[part + 1 :]) for s in (step, -step))
        return np.asarray(np.nan_to_num((ahead - behind) / (2 * step)))

    def pull(adjoint: Any, _: Array, values: list[Array], which: list[int]) -> list[Any]:
        return [chained(adjoint, slope(part, values)) for part in which]

    return made(Rule("tail", value, pull), [x, *parameters, *(made(_WITHOUT_SLOPE, [step]) for step in steps)])


def _passing(adjoint: Any, _: Array, __: list[Array], which: list[int]) -> list[Any]:
    return [adjoint if part == 0 else 0 * adjoint for part in which]


_WITHOUT_SLOPE = Rule("fixed", np.asarray, None)


def is_within(values: Array, allowed: Range) -> Array:
    inside = (values > allowed.low if allowed.is_open else values >= allowed.low) & (values <= allowed.high)
    return np.asarray(inside & (values == np.floor(values)) if allowed.is_whole else inside)


def restricted(node: Node, allowed: Range) -> Node:
    """NaN where it is out of range, which makes that point impossible."""
    is_sure = node.is_a("expit") or (node.is_a("exp") and allowed.high == np.inf) or allowed.low == -np.inf
    if is_sure and not allowed.is_whole:
        return node

    def value(values: Array) -> Array:
        inside = is_within(values, allowed)
        return values if inside.all() else np.where(inside, values, np.nan)

    return made(Rule("restricted", value, _passing, reads_parts=False), [node])


def only_where(logs: Node, is_possible: Node) -> Node:
    if is_possible.constant is not None and is_possible.constant.all():
        return logs
    return made(_ONLY_WHERE, [logs, is_possible])


def _pull_where(adjoint: Any, _: Array, values: list[Array], which: list[int]) -> list[Any]:
    return [adjoint * (values[1] != 0)]


_ONLY_WHERE = Rule("if", lambda logs, is_possible: np.where(is_possible, logs, -np.inf), _pull_where)


def test(function: Callable[..., Any], *parts: Node) -> Node:
    """True or false, by any function of these."""
    return made(Rule("test", function, None), parts)


def _log_sum(first: Array, second: Array) -> Array:
    """As logaddexp, which is several times slower."""
    larger = np.maximum(first, second)
    return np.asarray(larger + np.log1p(np.exp(np.fmin(np.minimum(first, second) - larger, 0))))


def _pull_log_sum(adjoint: Any, total: Array, values: list[Array], which: list[int]) -> list[Any]:
    return [chained(adjoint, np.exp(values[part] - total)) for part in which]


def log_sum(first: Node, second: Node) -> Node:
    return made(Rule("either", _log_sum, _pull_log_sum, reads_value=True), [first, second])


def log_difference(larger: Node, smaller: Node) -> Node:
    return made(_LOG_DIFFERENCE, [larger, smaller])


def _log_difference(larger: Array, smaller: Array) -> Array:
    return np.where(larger > smaller, larger + np.log(-np.expm1(smaller - larger)), -np.inf)


_LOG_DIFFERENCE = rule_of(
    "either", Operation(_log_difference, (lambda a, b: -1 / np.expm1(b - a), lambda a, b: -1 / np.expm1(a - b)))
)
_LOG_EXPIT = rule_of("log_expit", Operation(lambda x: -softplus(-x), (lambda x: expit(-x),)))


def log_expit(node: Node) -> Node:
    return made(_LOG_EXPIT, [node])


def _logit_of_phi_slope(x: Array) -> Array:
    return np.asarray(np.exp(-x * x / 2 - LOG_ROOT_TWO_PI - special.log_ndtr(x) - special.log_ndtr(-x)))


_LOGIT_OF_PHI = rule_of(
    "probit", Operation(lambda x: special.log_ndtr(x) - special.log_ndtr(-x), (_logit_of_phi_slope,))
)


def on_link(link: str, node: Node) -> Node | None:
    """The node's log or logit, where that is what it was made from."""
    if argument := node.argument_of("exp" if link == "log" else "expit"):
        return argument
    if link == "logit" and node.is_a("phi"):
        return made(_LOGIT_OF_PHI, node.parts)
    if node.rule and node.is_a("gather") and (inner := on_link(link, node.parts[0])):
        return made(node.rule, [inner], node.width)
    if link == "log" and node.constant is not None and (node.constant > 0).all():
        return constant(np.log(node.constant))
    if link == "log" and (node.is_a("*") or node.is_a("/")):
        first, second = (on_link(link, part) for part in node.parts)
        if first and second:
            return first + second if node.is_a("*") else first - second
    return None
