"""Sums of columns times single numbers, such as a + b * x + c * (z - 5), found in a graph and made one product."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.graph import Node, added, constant, in_order
from bayescli.core.expressions.reshaping import combined, widened
from bayescli.core.numerics.arrays import Array

_ONE = constant(1)
_FEWEST_COMBINED = 2
Terms = dict[Node, Array]
"""Each node's multiplier, which is a number or a column."""


class LinearParts(NamedTuple):
    """The node is the sum of `coefficients` times the rows of `columns`, and of `offset` and `others`."""

    coefficients: list[Node]
    columns: Array
    offset: Array
    others: list[Node]


def linear_parts(node: Node) -> LinearParts:
    terms = dict(_terms(node))
    offset = terms.pop(_ONE, np.zeros(()))
    single = [term for term in terms if term.width == 1 and not term.has_states]
    columns = np.array([widened(terms[term], node.width) for term in single]).reshape(len(single), node.width)
    return LinearParts(single, columns, offset, [term * constant(terms[term]) for term in terms if term not in single])


def with_one_product(node: Node) -> Node:
    if node.width == 1 or node.rule is None:
        return node
    parts = linear_parts(node)
    if len(parts.coefficients) < _FEWEST_COMBINED:
        return node
    return added([combined(parts.coefficients, parts.columns), constant(parts.offset), *parts.others])


def _terms(output: Node) -> Terms:
    found: dict[Node, Terms] = {}
    for node in in_order([output]):
        found[node] = _from_parts(node, [found[part] for part in node.parts])
    return found[output]


def _from_parts(node: Node, parts: list[Terms]) -> Terms:
    whole = {node: np.ones(())}
    if node.constant is not None:
        return {_ONE: node.constant} if node.constant.ndim < 2 else whole
    if node.width == 1:
        return whole
    if node.is_a("+"):
        return _sum(parts)
    if node.is_a("-"):
        return _sum([parts[0], _scaled(parts[1], -1.0)])
    if node.is_a("negate"):
        return _scaled(parts[0], -1.0)
    if node.is_a("/") and _is_data(parts[1]):
        return _scaled(parts[0], 1 / parts[1][_ONE])
    if node.is_a("*"):
        for data, other in (parts, parts[::-1]):
            if _is_data(data):
                return _scaled(other, data[_ONE])
    return whole


def _is_data(terms: Terms) -> bool:
    return list(terms) == [_ONE]


def _scaled(terms: Terms, factor: Array | float) -> Terms:
    return {node: multiplier * factor for node, multiplier in terms.items()}


def _sum(parts: list[Terms]) -> Terms:
    total: Terms = {}
    for terms in parts:
        for node, multiplier in terms.items():
            total[node] = total[node] + multiplier if node in total else multiplier
    return total
