"""From an expression to a node, at some places in the data. A subclass says what the unknowns are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayescli.core.expressions.graph import Node, apply, constant
from bayescli.core.expressions.reshaping import gathered, summed
from bayescli.core.expressions.tree import Expression
from bayescli.core.model.compiled.laws import Law, law_of
from bayescli.core.model.data import ANYWHERE, ModelData, Places, with_common_labels
from bayescli.core.model.language.program import CONSTANTS, Program, label_of, label_test
from bayescli.core.model.language.statement import AGGREGATES, Statement, WrittenLaw
from bayescli.core.model.language.uses import Uses
from bayescli.core.numerics.arrays import Array
from bayescli.messages import model as messages


class Domains:
    """A program with its data: the places that each statement is about."""

    def __init__(self, program: Program, data: ModelData) -> None:
        self.program = program
        self.data = replace(data, labels=with_common_labels(data.labels, program.shared_labels))
        self._of_labels: dict[str, Places] = {}

    def of_labels(self, index: str) -> Places:
        if index and index not in self._of_labels:
            codes, labels = self.data.labels[index]
            first = np.full(len(labels), -1)
            first[codes[::-1]] = np.arange(len(codes))[::-1]
            self._of_labels[index] = Places(first, index)
        return self._of_labels[index] if index else ANYWHERE

    def of_name(self, name: str) -> Places:
        return self.of_labels(self.program.named[name].index)

    def of_rows(self, uses: Uses) -> Places:
        """Every row that has all its lags; or else every place in a list."""
        if uses.columns:
            return Places(np.arange(uses.lag, self.data.size)) if uses.lag else self._all_rows
        return Places(np.arange(max(uses.lists))) if uses.lists else ANYWHERE

    @cached_property
    def _all_rows(self) -> Places:
        return Places(np.arange(self.data.size))

    def row_names(self, name: str) -> list[str]:
        index = self.program.named[name].index
        return [f"{name}[{label}]" for label in self.data.labels[index].labels] if index else [name]


class Scope(ABC):
    def __init__(self, domains: Domains) -> None:
        self.domains, self.program, self.data = domains, domains.program, domains.data
        self._values: dict[tuple[Expression, Places], Node] = {}
        self._named: dict[str, Node] = {}

    @abstractmethod
    def _unknown(self, statement: Statement) -> Node:
        """Its value, or one for each label."""

    def named(self, name: str) -> Node:
        """An unknown, or a named expression that is one number or indexed."""
        if name not in self._named:
            statement = self.program.named[name]
            if isinstance(statement.right, WrittenLaw):
                self._named[name] = self._unknown(statement)
            else:
                self._named[name] = self.value(statement.right, self.domains.of_name(name), statement)
        return self._named[name]

    def prior(self, statement: Statement) -> Law:
        return self.law(statement, self.domains.of_labels(statement.index))

    def law(self, statement: Statement, places: Places) -> Law:
        return law_of(statement.law, lambda expression: self.value(expression, places, statement))

    def value(self, expression: Expression, places: Places, statement: Statement) -> Node:
        if (expression, places) not in self._values:
            self._values[expression, places] = self._compiled(expression, places, statement)
        return self._values[expression, places]

    def _compiled(self, expression: Expression, places: Places, statement: Statement) -> Node:
        kind, parts = expression.kind, expression.parts
        if kind == "number":
            return constant(float(expression.text))
        if kind == "list":
            return constant(np.array([float(part.text) for part in parts])[places.rows])
        if kind == "column":
            return self._name(expression.text, "", places, statement)
        if kind == "index" and parts[1].kind == "column":
            return self._name(parts[0].text, parts[1].text, places, statement)
        if kind == "index" or kind in AGGREGATES:
            return self.reduced(expression, statement)
        if kind == "lag":
            return self.value(parts[0], Places(places.rows - int(parts[1].text)), statement)
        if test := label_test(expression):
            codes = self._codes(test[0], places, statement)
            return constant((codes == self._tested(*test, statement)) == (kind == "=="))
        return apply(kind, *[self.value(part, places, statement) for part in parts])

    def _name(self, name: str, index: str, places: Places, statement: Statement) -> Node:
        if self.program.is_column(name):
            return self._column(name, places, statement)
        if name not in self.program.named:
            return constant(CONSTANTS[name])
        source = self.program.named[name]
        if source.index:
            return gathered(self.named(name), self._codes(index or source.index, places, statement))
        if isinstance(source.right, WrittenLaw) or self.program.uses_of[name].is_single:
            return self.named(name)
        return self.value(source.right, places, source)

    def _column(self, name: str, places: Places, statement: Statement) -> Node:
        return constant(self._at(self.data.numbers[name], name, places, statement))

    def _codes(self, column: str, places: Places, statement: Statement) -> Array:
        if column == places.index:
            return np.arange(len(places))
        return self._at(self.data.labels[column].codes, column, places, statement)

    def _at(self, values: Array, column: str, places: Places, statement: Statement) -> Array:
        taken: Array = values[places.rows]
        if places.index:
            codes, labels = self.data.labels[places.index]
            if (absent := places.rows < 0).any():
                raise statement.error(
                    messages.label_without_rows(column, places.index, labels[absent.argmax()]), column
                )
            if (differs := taken[codes] != values).any():
                row = int(differs.argmax())
                message = messages.varies_within(column, places.index, labels[codes[row]], self.data.place(row))
                raise statement.error(message, column)
        return taken

    def _position(self, column: str, label: str, statement: Statement) -> int:
        labels = self.data.labels[column].labels
        if label not in labels:
            raise statement.error(messages.no_such_label(column, label, labels), label)
        return labels.index(label)

    def _tested(self, column: str, label: str, statement: Statement) -> int:
        """The code of a label that a test names."""
        return self._position(column, label, statement)

    def reduced(self, expression: Expression, statement: Statement) -> Node:
        """One number from many: a label's own element, or a sum, mean or sd."""
        inner = expression.parts[0]
        if expression.kind == "index":
            position = self._position(self.program.named[inner.text].index, label_of(expression.parts[1]), statement)
            return gathered(self.named(inner.text), np.array([position]))
        uses = self.program.uses([inner], statement)
        if len(uses.indexes) == 1 and uses.columns == uses.indexes and not (uses.lag or uses.lists):
            places = self.domains.of_labels(min(uses.indexes)[0])
            weights = np.ones(len(places))
        else:
            places = self.domains.of_rows(uses)
            weights = self.data.times(places.rows) if uses.columns else np.ones(len(places))
        values, count = self.value(inner, places, statement), float(weights.sum())
        total = summed(values, weights)
        if expression.kind != "sd":
            return total / count if expression.kind == "mean" else total
        deviations = values - total / count
        return apply("sqrt", summed(deviations * deviations, weights) / (count - 1))
