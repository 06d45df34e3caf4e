"""Functions of a posterior's rows, taken draw by draw, so that they hold all that the rows share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.draws import Draws, LumpyDraws, TruthDraws
from bayescli.core.distributions.heavy_tails import assured_tail_index
from bayescli.core.expressions.graph import Node, apply, constant, value_of
from bayescli.core.expressions.operations import OPERATIONS, RANGES
from bayescli.core.expressions.tree import Expression
from bayescli.core.model.language.program import CONSTANTS, label_of
from bayescli.core.model.language.statement import AGGREGATES, Statement
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.messages import after as messages

_KEEP_TAILS = ("column", "index", "number", "label", "+", "-", "negate", "plus", "I", "abs", "min", "max", *AGGREGATES)
"""Operations whose value has every moment that their arguments have."""
_ONE_MOMENT = 1.0


class DrawnRow(NamedTuple):
    group: str | None
    name: str
    chains: Array
    """(chains, draws)"""
    pinned: float = np.inf
    """The order from which its moments are absent, or unknown."""


class DerivedRow(NamedTuple):
    row: DrawnRow
    statement: Statement
    sources: list[DrawnRow]
    marginal: Draws


def full_name(group: str | None, name: str) -> str:
    return name if group is None else f"{group}.{name}"


class RowIndex:
    """The ways to name a row. One with a group is `name` inside it, and `group.name` or name["group"] anywhere."""

    def __init__(self, rows: Sequence[DrawnRow], empty: Sequence[tuple[str | None, str]]) -> None:
        """`empty` are the groups and names of the rows that have no draws."""
        self.by_group: dict[str | None, dict[str, DrawnRow | None]] = defaultdict(dict)
        self.anywhere = self.by_group[None]
        self.names: dict[str, None] = {}
        """All that a statement may use, in one group or another."""
        for row in rows:
            self.add(row.group, row.name, row)
        for group, name in empty:
            self.add(group, name, None)
        self.groups = [group for group in self.by_group if group is not None]
        for group in self.groups:
            if len(own := self.by_group[group]) == 1:
                self._alias(group, *own.values())

    def _alias(self, name: str, row: DrawnRow | None) -> None:
        self.anywhere.setdefault(name, row)
        self.names[name] = None

    def add(self, group: str | None, name: str, row: DrawnRow | None) -> None:
        self.by_group[group][name], self.names[name] = row, None
        if group is not None:
            self._alias(full_name(group, name), row)
            self._alias(f"{name}[{group}]", row)

    def printed_names(self) -> list[str]:
        """Without the longer ways to write them."""
        inner = [name for group in self.groups for name in self.by_group[group]]
        outer = [name for name, row in self.anywhere.items() if row and name in (row.name, row.group)]
        return list(dict.fromkeys(outer + inner))

    def labelled(self, stem: str, group: str | None) -> dict[str, DrawnRow | None]:
        """The rows stem[LABEL], by their labels."""
        for rows in (self.by_group[group], self.anywhere):
            names = [name for name in rows if name.startswith(f"{stem}[") and name.endswith("]")]
            if names:
                return {name[len(stem) + 1 : -1]: rows[name] for name in names}
        return {}


class _NoDrawsError(Exception):
    """A row that is needed is null."""


class _Derivation:
    """One statement in one group, or outside all. Values have shape (draws, labels), or broadcast to it."""

    def __init__(self, statement: Statement, index: RowIndex, group: str | None) -> None:
        self._statement, self._index, self._group = statement, index, group
        self.sources: list[DrawnRow] = []
        self._labels: list[str] = []
        self._may_lose_moments = self._crosses_pole = False

    def rows(self) -> Iterator[DerivedRow]:
        statement = self._statement
        values = value_of(self._value(statement.expressions()[0], over_labels=bool(statement.index)))
        if not self.sources or bool(self._labels) != bool(statement.index):
            raise statement.error(messages.NEEDS_LABELS if self.sources else messages.NEEDS_A_ROW)
        names = [f"{statement.name}[{label}]" for label in self._labels] or [statement.name]
        shape = self.sources[0].chains.shape
        for name, draws in zip(names, np.broadcast_to(values, (self.sources[0].chains.size, len(names))).T):
            if name in self._index.by_group[self._group] or name in self._index.anywhere:
                raise statement.error(messages.row_exists(name))
            if undefined := float((~np.isfinite(draws)).mean()):
                raise statement.error(messages.undefined_in_draws(name, undefined))
            chains = draws.reshape(shape)
            pinned = self._pinned(chains)
            yield DerivedRow(
                DrawnRow(self._group, name, chains, pinned), statement, self.sources, self._marginal(chains, pinned)
            )

    @cached_property
    def _range(self) -> tuple[float, float]:
        return RANGES.get(self._statement.expressions()[0].outermost(), (-np.inf, np.inf))

    def _pinned(self, chains: Array) -> float:
        if np.isfinite(self._range).all() or np.isin(chains, (0, 1)).all():
            return np.inf
        inherited = min(row.pinned for row in self.sources)
        if not self._may_lose_moments:
            return inherited
        shown = float(assured_tail_index(chains[None])[0])
        return min(shown, _ONE_MOMENT) if self._crosses_pole else shown

    def _marginal(self, chains: Array, pinned: float) -> Draws:
        if np.isin(chains, (0, 1)).all() and self._is_test():
            return TruthDraws(chains[None], support=(0, 1))
        return LumpyDraws(chains[None], support=self._range, pinned=pinned)

    def _is_test(self) -> bool:
        return any(RANGES.get(part.kind) == (0, 1) for part in self._statement.expressions()[0].walk())

    def _value(self, expression: Expression, over_labels: bool) -> Node:
        kind, parts = expression.kind, expression.parts
        if kind == "number":
            return constant(float(expression.text))
        if kind in ("column", "index"):
            return self._named(expression, over_labels)
        if kind in AGGREGATES:
            return self._aggregate(expression)
        if kind not in OPERATIONS:
            raise self._statement.error(messages.NOT_OF_ROWS, kind if kind == "lag" else expression.text)
        arguments = [self._value(part, over_labels) for part in parts]
        varies = [value_of(argument).ndim > 0 for argument in arguments]
        is_scaling = (kind == "*" and not all(varies)) or (kind == "/" and not varies[1])
        self._may_lose_moments |= any(varies) and kind not in _KEEP_TAILS and not is_scaling
        if kind == "/":
            # A ratio has no mean if its denominator can be zero.
            divisors = np.atleast_2d(value_of(arguments[1]))
            self._crosses_pole |= bool(((divisors.min(axis=0) < 0) & (divisors.max(axis=0) > 0)).any())
        return apply(kind, *arguments)

    def _aggregate(self, expression: Expression) -> Node:
        outer, self._labels = self._labels, []
        values = value_of(self._value(expression.parts[0], over_labels=True))
        if not self._labels:
            raise self._statement.error(messages.NEEDS_LABELS, expression.kind)
        self._labels = outer
        if expression.kind == "sd":
            return constant(values.std(axis=1, ddof=1, keepdims=True))
        return constant(values.sum(axis=1, keepdims=True) / (values.shape[1] if expression.kind == "mean" else 1))

    def _named(self, expression: Expression, over_labels: bool) -> Node:
        name, stem = row_name(expression), (expression.parts or [expression])[0].text
        for visible in (self._index.by_group[self._group], self._index.anywhere):
            if name in visible:
                return self._taken([visible[name]])
        is_one_label = expression.kind == "index" and expression.parts[1].kind == "label"
        if over_labels and not is_one_label and (rows := self._index.labelled(stem, self._group)):
            self._labels = self._labels or list(rows)
            if rows.keys() != set(self._labels):
                raise self._statement.error(messages.OTHER_LABELS, stem)
            return self._taken([rows[label] for label in self._labels])
        if name in self._index.names and not over_labels:
            raise _NoDrawsError
        if name in CONSTANTS:
            return constant(CONSTANTS[name])
        raise self._statement.error(messages.no_such_row(name, self._index.printed_names()), stem)

    def _taken(self, rows: list[DrawnRow | None]) -> Node:
        drawn = [row for row in rows if row is not None]
        if len(drawn) < len(rows):
            raise _NoDrawsError
        self.sources += drawn
        return constant(np.stack([row.chains.ravel() for row in drawn], axis=1))


def row_name(expression: Expression) -> str:
    """a["x"] and a[x] are both the row a[x]."""
    if expression.kind != "index":
        return expression.text
    stem, label = expression.parts
    return f"{stem.text}[{label_of(label) if label.kind == 'label' else label.text}]"


def _names_used(expression: Expression, over_labels: bool) -> Iterator[str]:
    """Where labels are run over, a name that the groups share stands for all their rows, and so is left out."""
    if expression.kind in ("column", "index") and not over_labels:
        yield row_name(expression)
    elif expression.kind in ("column", "index"):
        yield (expression.parts or [expression])[0].text + "["
    else:
        for part in expression.parts:
            yield from _names_used(part, over_labels or expression.kind in AGGREGATES)


def _groups_for(statement: Statement, index: RowIndex) -> Sequence[str | None]:
    """A statement that uses a name from inside the groups is worked out in each."""
    used = set(_names_used(statement.expressions()[0], bool(statement.index))) - index.anywhere.keys()
    inner = {name for group in index.groups for name in index.by_group[group]}
    stems = {name.partition("[")[0] + "[" for name in inner if name.endswith("]")}
    return index.groups if used & (inner | stems) else [None]


class Derived(NamedTuple):
    rows: list[DerivedRow]
    without_draws: list[tuple[str | None, str]]
    """The group and name of each row that would need a null one."""


@quietly
def derive(statements: Sequence[Statement], index: RowIndex) -> Derived:
    """A statement may use those before it."""
    found = Derived([], [])
    for statement in statements:
        for group in _groups_for(statement, index):
            try:
                rows = list(_Derivation(statement, index, group).rows())
            except _NoDrawsError:
                rows = []
                found.without_draws.append((group, statement.name))
                index.add(group, statement.name, None)
            for derived in rows:
                index.add(group, derived.row.name, derived.row)
            found.rows.extend(rows)
    return found
