"""Expressions compiled to nodes, on which `tape` computes values and gradients. What is constant is computed at once.

Arrays have shape (points, width), where the width is the rows or labels, or 1. A node that differs between the
states of a model's discrete unknowns has those as a third, leading axis. Any axis may be left to broadcasting.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from bayescli.core.expressions.operations import COMPARISONS, OPERATIONS, Operation
from bayescli.core.numerics.arrays import Array

Pull = Callable[[Any, Array, list[Array], list[int]], Iterable[Any]]
"""(adjoint, value, parts' values, which parts) gives the adjoint's share for each of those parts."""


class Rule(NamedTuple):
    name: str
    value: Callable[..., Array]
    pull: Pull | None
    """None for a step, through which no gradient flows."""
    is_elementwise: bool = True
    reads_parts: bool = True
    """Whether `pull` needs the parts' values, and below its own. A gradient skips the values that nothing reads."""
    reads_value: bool = False


class Node:
    __slots__ = ("constant", "has_states", "name", "origin", "parts", "rule", "width")

    def __init__(self, name: str, width: int, rule: Rule | None = None, parts: Sequence[Node] = ()) -> None:
        """Without a rule it is an input, whose value is given by its name."""
        self.name, self.width, self.rule, self.parts = name, width, rule, tuple(parts)
        self.has_states: bool = any(part.has_states for part in parts)
        self.constant: Array | None = None
        self.origin: tuple[str, Node] | None = None
        """For a constant that exp or expit made: that name and its argument, whose digits it may have lost."""

    def is_number(self, value: float) -> bool:
        return self.constant is not None and self.constant.shape in ((), (1,)) and bool(self.constant == value)

    def is_a(self, operation: str) -> bool:
        return self.rule is not None and self.name == operation

    def argument_of(self, operation: str) -> Node | None:
        if self.origin and self.origin[0] == operation:
            return self.origin[1]
        return self.parts[0] if self.is_a(operation) else None

    def __add__(self, other: Node | float) -> Node:
        return apply("+", self, other)

    def __sub__(self, other: Node | float) -> Node:
        return apply("-", self, other)

    def __mul__(self, other: Node | float) -> Node:
        return apply("*", self, other)

    def __truediv__(self, other: Node | float) -> Node:
        return apply("/", self, other)

    def __neg__(self) -> Node:
        return apply("negate", self)


def constant(values: Any) -> Node:
    array = np.asarray(values, dtype=float)
    node = Node("", array.shape[-1] if array.ndim else 1)
    node.constant, node.has_states = array, array.ndim == 3
    return node


def value_of(node: Node) -> Array:
    assert node.constant is not None
    return node.constant


def made(rule: Rule, parts: Sequence[Node], width: int | None = None) -> Node:
    if all(part.constant is not None for part in parts):
        node = constant(rule.value(*(part.constant for part in parts)))
        node.origin = (rule.name, parts[0]) if rule.name in _UNDONE_BY.values() else None
        return node
    return Node(rule.name, width or max(part.width for part in parts), rule, parts)


def chained(adjoint: Any, slope: Any) -> Any:
    """Their product. A plain 1.0 on either side costs no pass over the array."""
    if type(slope) is float and slope == 1.0:
        return adjoint
    return slope if type(adjoint) is float and adjoint == 1.0 else adjoint * slope


def rule_of(name: str, operation: Operation) -> Rule:
    if from_value := operation.slope_from_value:

        def pull_by_value(adjoint: Any, value: Array, *_: Any) -> list[Any]:
            return [chained(adjoint, from_value(value))]

        return Rule(name, operation.value, pull_by_value, reads_parts=False, reads_value=True)

    def pull(adjoint: Any, value: Array, values: list[Array], which: list[int]) -> list[Any]:
        return [chained(adjoint, operation.partials[part](*values)) for part in which]

    return Rule(name, operation.value, None if name in COMPARISONS else pull, reads_parts=name not in _LINEAR)


_LINEAR = ("+", "-", "negate")
_UNCHANGING = ("I", "plus")
_NEUTRAL_ON_THE_RIGHT = {"+": 0, "-": 0, "*": 1, "/": 1, "^": 1}
_NEUTRAL_ON_THE_LEFT = {"+": 0, "*": 1}
_UNDONE_BY = {"log": "exp", "logit": "expit"}


@cache
def _rule_named(name: str) -> Rule:
    return rule_of(name, OPERATIONS[name])


def apply(name: str, *arguments: Node | float) -> Node:
    """An operation of the table, left out where it would change nothing."""
    parts = [argument if isinstance(argument, Node) else constant(argument) for argument in arguments]
    first, last = parts[0], parts[-1]
    if name in _UNCHANGING or (name in _NEUTRAL_ON_THE_RIGHT and last.is_number(_NEUTRAL_ON_THE_RIGHT[name])):
        return first
    if name in _NEUTRAL_ON_THE_LEFT and first.is_number(_NEUTRAL_ON_THE_LEFT[name]):
        return last
    if name in _UNDONE_BY and (argument := first.argument_of(_UNDONE_BY[name])):
        return argument
    if name == "-" and first.is_number(1) and (log_odds := last.argument_of("expit")):
        return apply("expit", -log_odds)
    if name == "if" and (first.is_number(0) or first.is_number(1)):
        return parts[1] if first.is_number(1) else parts[2]
    if name == "^" and last.is_number(2):
        return first * first
    if name == "^" and last.constant is not None and first.constant is None and last.width > 1:
        # For a positive base, which is checked; numpy's power is several times slower than exp and log.
        return made(_POWER_OF_DATA, parts)
    return made(_rule_named(name), parts)


def _power(base: Array, exponent: Array) -> Array:
    return np.asarray(np.exp(np.log(base) * exponent) if base.min() > 0 else base**exponent)


def _pull_power(adjoint: Any, value: Array, values: list[Array], which: list[int]) -> list[Any]:
    base, exponent = values
    return [chained(adjoint, exponent * value / base if base.min() > 0 else OPERATIONS["^"].partials[0](*values))]


_POWER_OF_DATA = Rule("^", _power, _pull_power, reads_value=True)


def added(nodes: Iterable[Node]) -> Node:
    parts = [node for node in nodes if not node.is_number(0)]
    if len(parts) < 2:
        return parts[0] if parts else constant(0)
    return made(_SUM, parts)


_SUM = Rule("+", lambda first, *rest: sum(rest, first), lambda a, _, __, which: [a] * len(which), reads_parts=False)


def in_order(outputs: Iterable[Node]) -> list[Node]:
    """Every node that these are made of, each after its parts."""
    ordered: dict[Node, None] = {}
    waiting = list(outputs)
    while waiting:
        if missing := [part for part in waiting[-1].parts if part not in ordered]:
            waiting += missing
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def substituted(output: Node, replacements: Mapping[Node, Node]) -> Node:
    new = dict(replacements)
    for node in in_order([output]):
        if node.rule and any(part in new for part in node.parts):
            parts = [new.get(part, part) for part in node.parts]
            new[node] = made(node.rule, parts, None if node.rule.is_elementwise else node.width)
    return new.get(output, output)
