"""What can be told before any unknown has a value: faults in the data and in the parameters, and bounds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.expressions.graph import Node, constant, in_order, value_of
from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.expressions.reshaping import widened
from bayescli.core.expressions.tape import Tape
from bayescli.core.model.compiled.coordinates import Bounds
from bayescli.core.model.compiled.density_nodes import is_within
from bayescli.core.model.compiled.laws import Law, Parameter
from bayescli.core.model.compiled.layout import NO_CUT
from bayescli.core.model.compiled.likelihood import ObservedRows, is_censored
from bayescli.core.model.compiled.scope import Domains, Scope
from bayescli.core.model.data import Places
from bayescli.core.model.language.statement import POINT, Statement
from bayescli.core.numerics.arrays import Array
from bayescli.messages import model as messages

_NOTABLE_SHARE = 1e-3
"""Of a prior: that so much of it is impossible is worth a note."""


class OpenScope(Scope):
    """Each unknown is an input."""

    def _unknown(self, statement: Statement) -> Node:
        return Node(statement.name, len(self.domains.of_labels(statement.index)))


class _Line(NamedTuple):
    name: str
    offset: Array
    slope: Array

    def keeping(self, low: Array | float, high: Array | float) -> tuple[float, float]:
        """The bounds on the unknown within which the line stays between these, in every row."""
        ends = np.sort(np.broadcast_arrays((low - self.offset) / self.slope, (high - self.offset) / self.slope), axis=0)
        is_free = np.broadcast_to(self.slope == 0, ends.shape[1:])
        return float(np.where(is_free, -np.inf, ends[0]).max()), float(np.where(is_free, np.inf, ends[1]).min())


class Inspection:
    def __init__(self, domains: Domains, observed: Sequence[ObservedRows], informed: Sequence[str]) -> None:
        self._scope, self._observed, program = OpenScope(domains), observed, domains.program
        limits.check(sum(len(domains.of_name(name)) for name in program.unknowns), limits.UNKNOWNS, "unknowns")
        limits.check(sum(len(domains.of_name(name)) for name in program.reported()), limits.MODEL_ROWS, "rows")
        self.informed = informed
        self.cuts: dict[str, tuple[float, float]] = {}
        self.notes: list[str] = []
        self.priors = {name: self._scope.prior(statement) for name, statement in program.unknowns.items()}
        for name, statement in program.unknowns.items():
            self._check_law(statement, self.priors[name], domains.of_name(name), name in informed)
        if observed and program.columns and (idle := [name for name in program.unknowns if name not in informed]):
            self.notes.append(messages.not_observed(idle))
        for name in program.reported():
            self._check_data_in(program.named[name], self._scope.named(name), domains.of_name(name))
        for each in observed:
            law = self._scope.law(each.statement, each.places)
            self._check_law(each.statement, law, each.places, is_binding=True)
            self._check_values(each, law)

    @cached_property
    def flat_unit(self) -> float:
        return max([1.0, *(float(np.abs(self._values(each)).max()) for each in self._observed)])

    @cached_property
    def magnitudes(self) -> list[float]:
        numbers, program = self._scope.data.numbers, self._scope.program
        columns = [*(numbers[name] for name in program.numbers), *map(self._values, self._observed)]
        return [float(np.abs(column).mean()) for column in columns if column.any()]

    def bounds(self, name: str) -> tuple[float, float]:
        """The widest that an unknown's can be."""
        law, (least, most) = self.priors[name], self.cuts.get(name, NO_CUT)
        low, high = law.low.constant, law.high.constant
        return max(least, -np.inf if low is None else low.min()), min(most, np.inf if high is None else high.max())

    def is_always_defined(self, name: str) -> bool:
        """Whether its prior surely is one, whatever the unknowns that it depends on."""
        law = self.priors[name]
        bounds = Bounds(law.low, law.high)
        may_be_empty = bounds.has_low and bounds.has_high and not bounds.numbers()
        return not may_be_empty and all(map(self._is_surely_in_range, law.parameters()))

    def _is_surely_in_range(self, parameter: Parameter) -> bool:
        node, allowed = parameter.node, parameter.allowed
        if node.constant is not None:
            return bool(is_within(node.constant, allowed).all())
        if allowed.low == -np.inf or node.is_a("expit"):
            return True
        if name := self._single_unknown(node):
            return allowed.low <= self.bounds(name)[0] and self.bounds(name)[1] <= allowed.high
        if allowed.high < np.inf or allowed.is_whole:
            return False
        if node.is_a("+") or node.is_a("*") or node.is_a("/"):
            return all(self._is_surely_in_range(parameter._replace(node=part)) for part in node.parts)
        return node.is_a("exp")

    def _single_unknown(self, node: Node) -> str:
        return node.name if not node.rule and node.name and not self._scope.program.named[node.name].index else ""

    def _values(self, observed: ObservedRows) -> Array:
        statement, places = observed.statement, observed.places
        return widened(value_of(self._scope.value(statement.left, places, statement)), len(places))

    def _where(self, statement: Statement, places: Places, is_bad: Array) -> tuple[int, str]:
        """The first bad element, and its place in words."""
        bad = np.flatnonzero(widened(is_bad, len(places)))
        element, data = int(bad[places.rows[bad].argmin()]), self._scope.data
        if places.index:
            return element, f"{places.index} {data.labels[places.index].labels[element]}"
        uses = self._scope.program.uses([statement.left, *statement.expressions()], statement)
        return element, data.place(int(places.rows[element])) if uses.columns else ""

    def _check_data_in(self, statement: Statement, node: Node, places: Places) -> None:
        """What is computed from the data alone must be a number."""
        for part in in_order([node]):
            if part.constant is not None and np.isnan(part.constant).any():
                has_place = part.width == len(places) > 1
                where = self._where(statement, places, np.isnan(part.constant))[1] if has_place else ""
                raise statement.error(messages.undefined_by_data(where))

    def _check_law(self, statement: Statement, law: Law, places: Places, is_binding: bool) -> None:
        """A law `is_binding` if the posterior is zero wherever it is not defined."""
        for parameter in law.parameters():
            node, allowed, family = parameter.node, parameter.allowed, parameter.family
            self._check_data_in(statement, node, places)
            if node.constant is not None:
                if (is_bad := ~(is_within(node.constant, allowed) & np.isfinite(node.constant))).any():
                    element, where = self._where(statement, places, is_bad) if node.width > 1 else (0, "")
                    value = widened(node.constant, len(places))[element]
                    message = messages.out_of_range(family, parameter.name, allowed.words, value, where)
                    raise statement.error(message, family)
            elif (allowed.is_whole or family == POINT) and (name := self._continuous_in(node)):
                raise statement.error(messages.needs_whole(family, parameter.name, name), name)
            elif is_binding and (name := self._single_unknown(node)) and not self._is_surely_in_range(parameter):
                self._note_if_notable(name, parameter)
                self._cut(statement, name, allowed.low, allowed.high)
        low, high = law.low.constant, law.high.constant
        if low is not None and high is not None and not (low <= high if law.is_discrete else low < high).all():
            raise statement.error(messages.EMPTY_RANGE, statement.law.family)

    def _continuous_in(self, node: Node) -> str:
        parts, program = in_order([node]), self._scope.program
        if any(part.name in COMPARISONS for part in parts if part.rule):
            return ""
        return next(
            (part.name for part in parts if part.name and not part.rule and not program.is_discrete(part.name)), ""
        )

    def _note_if_notable(self, name: str, parameter: Parameter) -> None:
        law, allowed = self.priors[name], parameter.allowed
        outside = [law.log_tail(constant(allowed.low), upper=False), law.log_tail(constant(allowed.high), upper=True)]
        share = sum(float(np.exp(tail.constant).max()) for tail in outside if tail.constant is not None)
        if share > _NOTABLE_SHARE and not law.is_discrete:
            self.notes.append(messages.ruled_out(name, share, parameter.family, parameter.name, allowed.words))

    def _cut(self, statement: Statement, name: str, least: float, most: float) -> None:
        low, high = self.cuts.get(name, NO_CUT)
        self.cuts[name] = max(low, least), min(high, most)
        low, high = self.bounds(name)
        if not (low <= high if self.priors[name].is_discrete else low < high):
            raise statement.error(messages.prior_excludes_data(name, least, most), name)

    def _check_values(self, observed: ObservedRows, law: Law) -> None:
        statement, places, x = observed.statement, observed.places, self._values(observed)
        if statement.law.censored:
            marks = widened(value_of(self._scope.value(statement.law.censored, places, statement)), len(places))
            if (is_bad := ~np.isin(marks, (0, 1))).any():
                element, where = self._where(statement, places, is_bad)
                raise statement.error(
                    messages.not_a_test(statement.law.censored.text, marks[element], where), "censored"
                )
        is_seen = ~is_censored(self._scope, statement, places)
        is_impossible = ~np.isfinite(x) | (is_seen & ~law.may_hold(x))
        if law.high.constant is not None:
            is_impossible |= ~is_seen & (x >= law.high.constant)
        if is_impossible.any():
            element, where = self._where(statement, places, is_impossible)
            message = messages.impossible_value(statement.name, x[element], statement.law.family, where)
            raise statement.error(message)
        if line := self._as_line(law.high):
            self._cut(statement, line.name, *line.keeping(x, np.inf))
        if (line := self._as_line(law.low)) and is_seen.any():
            self._cut(statement, line.name, *line.keeping(-np.inf, np.where(is_seen, x, np.inf)))

    def _as_line(self, node: Node) -> _Line | None:
        """If the node is a straight function of one single unknown."""
        parts = in_order([node])
        inputs = [part for part in parts if part.name and not part.rule]
        if len(inputs) != 1 or not self._single_unknown(inputs[0]):
            return None
        products = [part for part in parts if part.is_a("*") or part.is_a("/")]
        is_straight = all(part.name in ("+", "-", "negate", "*", "/") for part in parts if part.rule) and all(
            part.parts[1].constant is not None or (part.is_a("*") and part.parts[0].constant is not None)
            for part in products
        )
        if not is_straight:
            return None
        at_zero, at_one = (Tape([node]).values({inputs[0].name: np.array(at)})[0] for at in (0.0, 1.0))
        return _Line(inputs[0].name, at_zero, at_one - at_zero)
