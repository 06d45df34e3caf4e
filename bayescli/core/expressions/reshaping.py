"""Nodes that change an array's shape: from labels to rows, from rows to their sum, and from states to theirs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from bayescli.core.expressions.graph import Node, Pull, Rule, chained, made
from bayescli.core.numerics.arrays import Array, distinct_rows, log_sum_exp, nan_as_impossible

_SMALL_MATRIX = 20_000
"""Up to so many rows times labels, a product with a matrix of 0s and 1s is the quickest way to add up by label."""
NEVER = -1e200
"""Stands for the log of zero in a product of matrices, where 0 times infinity would spoil the other terms."""


def _linear(name: str, value: Callable[..., Array], pull: Pull) -> Rule:
    """A change of shape whose slope is the same everywhere."""
    return Rule(name, value, pull, is_elementwise=False, reads_parts=False)


def widened(values: Any, width: int) -> Array:
    if np.ndim(values) and values.shape[-1] == width:
        return np.asarray(values)
    return np.asarray(values * np.ones(width))


def adding_by_label(codes: Array, labels: int) -> Callable[[Array], Array]:
    """A function from values for the rows to their sums for each label."""
    if len(codes) * labels <= _SMALL_MATRIX:
        members = (codes[:, None] == np.arange(labels)).astype(float)
        return lambda values: values @ members
    order = np.argsort(codes, kind="stable")
    is_sorted, starts = bool((np.diff(codes) >= 0).all()), np.flatnonzero(np.diff(codes[order], prepend=-1))

    def add(values: Array) -> Array:
        sums = np.zeros((*values.shape[:-1], labels))
        sums[..., codes[order[starts]]] = np.add.reduceat(values if is_sorted else values.take(order, -1), starts, -1)
        return sums

    return add


def gathered(node: Node, codes: Array) -> Node:
    """The node's elements at these positions."""
    labels = node.width
    if labels == 1 or (len(codes) == labels and (codes == np.arange(labels)).all()):
        return node
    adder = cache(lambda: adding_by_label(codes, labels))

    def pull(adjoint: Any, *_: Any) -> list[Array]:
        return [adder()(widened(adjoint, len(codes)))]

    return made(_linear("gather", lambda values: values.take(codes, -1), pull), [node], len(codes))


def scattered(node: Node, codes: Array, labels: int) -> Node:
    """The sum of the node's elements for each label."""
    add = adding_by_label(codes, labels)

    def pull(adjoint: Any, *_: Any) -> list[Array]:
        shares = widened(adjoint, labels).take(codes, -1)
        return [shares if node.width > 1 else shares.sum(axis=-1, keepdims=True)]

    return made(_linear("scatter", lambda values: add(widened(values, len(codes))), pull), [node], labels)


def summed(node: Node, weights: Array) -> Node:
    """Over the elements, each taken so many times."""
    if node.width == 1:
        return node * float(weights.sum())
    column, slope = weights[:, None], 1.0 if (weights == 1).all() else weights
    return made(_linear("sum", lambda values: values @ column, lambda a, *_: [chained(a, slope)]), [node], 1)


def summed_by_state(node: Node, weights: Array) -> Node:
    """A log density of the rows, summed with other weights in each state. `weights` has shape (states, rows)."""
    weights = weights if node.width > 1 else weights.sum(axis=1, keepdims=True)
    # Of two change points, only one moves the first rows, so many states have the same weights.
    first, kinds = distinct_rows(weights)
    weights, add_by_kind = weights[first], cache(lambda: adding_by_label(kinds, len(first)))

    def value(logs: Array) -> Array:
        totals = (weights @ np.fmax(np.atleast_2d(logs), NEVER).T)[..., None]
        return np.where(totals > NEVER, totals, -np.inf).take(kinds, axis=0)

    def pull(adjoint: Any, *_: Any) -> list[Array]:
        return [(add_by_kind()(adjoint[..., 0].T) @ weights)[None]]

    total = made(_linear("sum", value, pull), [node], 1)
    total.has_states = True
    return total


def over_states(node: Node) -> Node:
    """The log of the sum over the states, from the logs."""
    if not node.has_states:
        return node

    def pull(adjoint: Any, total: Array, values: list[Array], _: list[int]) -> list[Array]:
        return [adjoint * np.exp(nan_as_impossible(values[0]) - total)]

    rule = Rule(
        "states",
        lambda logs: log_sum_exp(nan_as_impossible(logs), axis=0),
        pull,
        is_elementwise=False,
        reads_value=True,
    )
    total = made(rule, [node], 1)
    total.has_states = False
    return total


def combined(coefficients: Sequence[Node], columns: Array) -> Node:
    """The sum of each coefficient, which is one number, times its row of `columns`: one product of matrices."""
    width = columns.shape[1]

    def value(*values: Array) -> Array:
        return np.asarray(np.concatenate(np.broadcast_arrays(*values), axis=-1) @ columns)

    def pull(adjoint: Any, _: Array, __: list[Array], which: list[int]) -> list[Array]:
        shares = widened(adjoint, width) @ columns.T
        return [shares[..., part : part + 1] for part in which]

    return made(_linear("combination", value, pull), coefficients, width)
