"""A parsed formula, and the rows that it is fitted to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.contrasts import Coding, Term, coded_in_full


class Grouping(NamedTuple):
    columns: tuple[str, ...]
    terms: tuple[Term, ...]
    coding: Coding | None = None

    @property
    def name(self) -> str:
        return ":".join(self.columns)


class Formula(NamedTuple):
    response: Expression
    terms: tuple[Term, ...]
    offsets: tuple[Expression, ...] = ()
    groupings: tuple[Grouping, ...] = ()
    trials: Expression | None = None
    swept_in: tuple[str, ...] = ()
    """The columns that are predictors only because a dot stood for them."""
    coding: Coding | None = None
    """Given only where the terms come from a saved result and not from the text. Otherwise R's rule decides."""

    def predictors(self) -> list[Expression]:
        terms = [*self.terms, *(term for grouping in self.groupings for term in grouping.terms)]
        return list(dict.fromkeys([*(variable for term in terms for variable in term), *self.offsets]))

    def inner_scales(self) -> list[Expression]:
        """Uses of scale() inside other expressions, whose values depend on all the rows."""
        outer = [*self.predictors(), self.response]
        return list(
            dict.fromkeys(e for variable in outer for e in variable.walk() if e.kind == "scale" and e is not variable)
        )

    def signature(self) -> object:
        """Equal for formulas that differ only in letter case, or in an order that leaves the model as it is."""

        def texts(variables: Iterable[Expression]) -> frozenset[str]:
            return frozenset(variable.text.casefold() for variable in variables)

        def keys(part: Formula | Grouping) -> set[tuple[frozenset[str], frozenset[str]]]:
            # Which main effect stands in for a missing intercept makes no difference to the fit.
            coded = zip(part.terms, part.coding or coded_in_full(part.terms))
            return {(texts(term), texts(full if len(term) > 1 else ())) for term, full in coded}

        groupings = [(grouping.name.casefold(), keys(grouping)) for grouping in self.groupings]
        return self.response.text.casefold(), keys(self), texts(self.offsets), groupings


class Observations(NamedTuple):
    """A batch of rows."""

    size: int
    numbers: dict[str, Array]
    labels: dict[str, tuple[Array, list[str]]]
    """Codes into distinct labels, for factors and groupings."""
    times: Array | None = None
    noise: Array | None = None
    """Each row's known standard deviation."""

    def take(self, rows: Array | slice) -> Observations:
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        labels = {name: _compact(codes[rows], values) for name, (codes, values) in self.labels.items()}
        times, noise = (None if column is None else column[rows] for column in (self.times, self.noise))
        return Observations(len(np.arange(self.size)[rows]), numbers, labels, times, noise)

    def levels(self, columns: tuple[str, ...]) -> tuple[Array, list[str]]:
        """The levels of a grouping, such as school:class."""
        codes, values = self.labels[columns[0]]
        for column in columns[1:]:
            inner, names = self.labels[column]
            pairs, codes = np.unique(codes * len(names) + inner, return_inverse=True)
            values = [f"{values[pair // len(names)]}:{names[pair % len(names)]}" for pair in pairs.tolist()]
        return codes, values


def _compact(codes: Array, values: list[str]) -> tuple[Array, list[str]]:
    used = np.bincount(codes, minlength=len(values)) > 0
    if used.all():
        return codes, values
    return (np.cumsum(used) - 1)[codes], [values[code] for code in np.flatnonzero(used).tolist()]
