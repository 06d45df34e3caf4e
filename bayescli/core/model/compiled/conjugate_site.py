"""The exact site of an unknown that enters the means of normal rows linearly, given all the other unknowns.

    mean = rest + slope * unknown[label],   precision = sum of slope^2 / sd^2,   pull = sum of slope * (y - rest) / sd^2

It costs another pass over the rows, so it serves where a fitted site would not: where the slope or the sd is unknown.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bayescli.core.expressions.graph import Node, added, constant
from bayescli.core.expressions.reshaping import scattered
from bayescli.core.model.compiled.laws import Plain
from bayescli.core.model.compiled.likelihood import ObservedRows
from bayescli.core.model.compiled.scope import Scope
from bayescli.core.model.language.program import Program
from bayescli.core.model.language.statement import Statement


def may_be_conjugate(program: Program, name: str, unknowns: Sequence[str]) -> bool:
    """As far as the statements show. Whether it enters linearly is for the numbers to say."""
    statement = program.named[name]
    users = {each: uses for each, uses in program.observed_uses.items() if name in uses.unknowns}
    is_in_normal_rows = all(
        each.law.is_plain("normal") and (statement.index, 0) in uses.indexes for each, uses in users.items()
    )
    has_children = any(name in program.uses_of[other].unknowns for other in unknowns)
    return statement.law.is_plain("normal") and is_in_normal_rows and not has_children


class _Holding(Scope):
    """Another scope, but with one unknown at a fixed value."""

    def __init__(self, whole: Scope, name: str, value: float) -> None:
        super().__init__(whole.domains)
        self._whole, self._held, self._value = whole, name, value

    def _unknown(self, statement: Statement) -> Node:
        if statement.name != self._held:
            return self._whole.named(statement.name)
        return constant(np.full(len(self.domains.of_name(self._held)), self._value))


def precision_and_pull(scope: Scope, name: str, observed: Sequence[ObservedRows]) -> tuple[Node, Node]:
    codes, labels = scope.data.labels[scope.program.named[name].index]
    at_zero, at_one = _Holding(scope, name, 0.0), _Holding(scope, name, 1.0)
    precisions, pulls = [], []
    for statement, places, times, *_ in observed:
        if name in scope.program.observed_uses[statement].unknowns:
            law = at_zero.law(statement, places)
            assert isinstance(law, Plain)
            rest, sd = law.given
            slope = at_one.value(statement.law.parameters[0], places, statement) - rest
            weighted_slope = slope * constant(times) / (sd * sd)
            residual = at_zero.value(statement.left, places, statement) - rest
            precisions.append(scattered(weighted_slope * slope, codes[places.rows], len(labels)))
            pulls.append(scattered(weighted_slope * residual, codes[places.rows], len(labels)))
    return added(precisions), added(pulls)
