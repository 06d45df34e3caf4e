"""A model's statements, sorted into observations, unknowns and named expressions, with every name resolved."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from operator import or_

from bayescli import limits
from bayescli.core.expressions.tree import Expression
from bayescli.core.model.language.families import DISTRIBUTIONS
from bayescli.core.model.language.statement import AGGREGATES, ROW, Statement, WrittenLaw
from bayescli.core.model.language.uses import Uses, now
from bayescli.messages import model as messages

CONSTANTS = {"pi": 3.141592653589793}
_DEPTH_OF_A_PRIOR = 3
"""Compiling one takes as many of Python's frames as so many operations do."""
_EQUALITIES = ("==", "!=")


class Program:
    def __init__(self, statements: Sequence[Statement], columns: Collection[str]) -> None:
        """`columns` are those of the data; none if there are no data."""
        self.statements, self.columns = list(statements), list(columns)
        self.observations: list[Statement] = []
        self.named: dict[str, Statement] = {}
        """The unknowns and the named expressions, as written."""
        for statement in statements:
            self._sort(statement)
        self.numbers: dict[str, None] = {}
        """The columns that are read as numbers, and below as labels."""
        self.labels: dict[str, None] = {}
        self.shared_labels: list[tuple[str, str]] = []
        """Pairs of columns that index one name."""
        self._of_expression: dict[Expression, Uses] = {}
        self.uses_of: dict[str, Uses] = {}
        """For each name, what its right side uses. Each name comes after those."""
        for name in self._in_order():
            statement = self.named[name]
            if statement.index:
                self._index(statement.index, statement)
            self.uses_of[name] = self.uses(statement.expressions(), statement)
        self.observed_uses = {statement: self._uses_on_both_sides(statement) for statement in self.observations}
        self.unknowns = {name: self.named[name] for name in self.uses_of if self.is_unknown(name)}
        self.informed = self.ancestors(reduce(or_, self.observed_uses.values(), Uses()).unknowns)
        """The unknowns on which some observation depends."""

    def is_column(self, name: str) -> bool:
        return name not in self.named and (name in self.columns or name == ROW)

    def is_unknown(self, name: str) -> bool:
        return name in self.named and isinstance(self.named[name].right, WrittenLaw)

    def is_discrete(self, name: str) -> bool:
        return is_discrete(self.named[name].law)

    def ancestors(self, names: Iterable[str]) -> list[str]:
        """These unknowns and all that their priors depend on, in order."""
        found = set(names)
        for name in reversed(self.unknowns):
            if name in found:
                found |= self.uses_of[name].unknowns
        return [name for name in self.unknowns if name in found]

    def names_behind(self, expressions: Iterable[Expression]) -> list[str]:
        """The unknowns and named expressions that these use, however indirectly."""
        found = {name for expression in expressions for name in expression.column_names()}
        for name in reversed(self.uses_of):
            if name in found:
                found.update(used for part in self.named[name].expressions() for used in part.column_names())
        return [name for name in self.uses_of if name in found]

    def reported(self) -> list[str]:
        """The names that are rows of the result, as written."""
        return [
            name
            for name, statement in self.named.items()
            if self.is_unknown(name)
            or (self.uses_of[name].unknowns and (statement.index or self.uses_of[name].is_single))
        ]

    def _sort(self, statement: Statement) -> None:
        left, name = statement.left, statement.name
        is_name, is_drawn = left.kind in ("column", "index"), isinstance(statement.right, WrittenLaw)
        if is_name and name in self.columns:
            if not is_drawn or statement.index not in ("", ROW):
                raise statement.error(messages.indexed_column(name) if is_drawn else messages.named_like_a_column(name))
            self.observations.append(replace(statement, left=Expression("column", name)))
        elif not is_name:
            if not is_drawn:
                raise statement.error(messages.NEEDS_A_NAME)
            self.observations.append(statement)
        elif name in self.named or name == ROW:
            raise statement.error(messages.defined_twice(name) if name != ROW else messages.ROW_IS_TAKEN)
        elif left.kind == "index" and left.parts[1].kind != "column":
            raise statement.error(messages.INDEXED_BY_A_LABEL)
        else:
            self.named[name] = statement

    def _in_order(self) -> list[str]:
        needs = {
            name: [used for part in statement.expressions() for used in part.column_names() if used in self.named]
            for name, statement in self.named.items()
        }
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            circle = error.args[1][::-1]
            raise self.named[circle[0]].error(messages.cycle(circle), circle[1]) from None

    def _uses_on_both_sides(self, statement: Statement) -> Uses:
        return self.uses([statement.left, *statement.expressions()], statement)

    def uses(self, expressions: Iterable[Expression], statement: Statement) -> Uses:
        total = Uses()
        for expression in expressions:
            if expression not in self._of_expression:
                self._of_expression[expression] = self._found_in(expression, statement)
            total |= self._of_expression[expression]
        limits.check(total.depth, limits.MODEL_DEPTH, "operations inside each other")
        return total

    def _found_in(self, expression: Expression, statement: Statement) -> Uses:
        kind, parts = expression.kind, expression.parts
        if kind == "column":
            return self._of_name(expression.text, statement)
        if kind == "index":
            return self._of_indexed(parts[0].text, parts[1], statement)
        if kind == "list":
            return Uses(lists=frozenset([len(parts)]))
        if kind == "label":
            raise statement.error(messages.STRAY_LABEL, expression.text)
        if test := label_test(expression):
            self._index(test[0], statement)
            return Uses(labels=now(test[0]))
        inner = self.uses(parts, statement)
        inner = inner._replace(depth=inner.depth + 1)
        if kind in (*AGGREGATES, "lag") and inner.is_single:
            raise statement.error(messages.needs_a_column(kind), kind)
        if kind in AGGREGATES and (len(inner.lists) > 1 or (inner.lists and inner.columns and self.columns)):
            raise statement.error(
                messages.LIST_BESIDE_COLUMN if inner.columns else messages.unequal_lists(sorted(inner.lists))
            )
        if kind == "lag":
            return inner.lagged(int(parts[1].text))
        return inner.as_single() if kind in AGGREGATES else inner

    def _of_name(self, name: str, statement: Statement) -> Uses:
        if self.is_column(name):
            self.numbers[name] = None
            return Uses(numbers=now(name))
        if name not in self.named:
            if name in CONSTANTS:
                return Uses()
            raise statement.error(messages.undefined(name, [*self.named, *self.columns], bool(self.columns)), name)
        inner, index = self.uses_of[name], self.named[name].index
        own = inner._replace(depth=inner.depth + 1)
        if self.is_unknown(name):
            own = Uses(unknowns=frozenset([name]), depth=inner.depth + _DEPTH_OF_A_PRIOR)
        return own.as_single()._replace(indexes=now(index)) if index else own

    def _of_indexed(self, name: str, index: Expression, statement: Statement) -> Uses:
        whole = self._of_name(name, statement)
        if self.is_column(name) and index.kind == "column" and index.text in (ROW, statement.index):
            return whole
        if self.is_column(name) or name not in self.named or not self.named[name].index:
            raise statement.error(messages.not_indexed(name), name)
        if index.kind == "label":
            return whole.as_single()
        self._index(index.text, statement)
        self.shared_labels.append((self.named[name].index, index.text))
        return whole._replace(indexes=now(index.text))

    def _index(self, column: str, statement: Statement) -> None:
        if not self.is_column(column):
            raise statement.error(messages.no_label_column(column, self.columns), column, on_the_right=False)
        self.labels[column] = None


def label_test(expression: Expression) -> tuple[str, str] | None:
    """The column and the label of a test such as arm == "B"."""
    if expression.kind in _EQUALITIES:
        for column, label in (expression.parts, expression.parts[::-1]):
            if column.kind == "column" and label.kind == "label":
                return column.text, label_of(label)
    return None


def label_of(quoted: Expression) -> str:
    return quoted.text[1:-1]


def is_discrete(law: WrittenLaw) -> bool:
    return all(DISTRIBUTIONS[part.family].is_discrete for part in law.laws() if not part.parts)


def is_proper(law: WrittenLaw) -> bool:
    return all(DISTRIBUTIONS[part.family].is_proper for part in law.laws() if not part.parts)


def may_need_data(statements: Sequence[Statement]) -> bool:
    """Whether a name is left undefined, or one that could be a column is drawn from something unknown."""
    lefts = {statement.name for statement in statements if statement.left.kind in ("column", "index")}
    on_the_right = {name for each in statements for part in each.expressions() for name in part.column_names()}
    in_functions = {name for each in statements if each.left.kind != "column" for name in each.left.column_names()}
    if (on_the_right | in_functions) - lefts - {ROW, *CONSTANTS}:
        return True
    has_typed_data = any(not statement.left.column_names() for statement in statements)
    return not has_typed_data and any(
        statement.left.kind != "number" and isinstance(statement.right, WrittenLaw) and expression.column_names()
        for statement in statements
        for expression in statement.expressions()
    )
