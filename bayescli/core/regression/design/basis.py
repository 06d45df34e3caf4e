"""Columns that depend on no other rows, and the linear map from them to a model's columns.

A factor has a column for every level, and scale(x) has 1 and x. Base levels and scalings are applied last,
so a later batch may bring a new level, even a new base.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from bayescli import limits
from bayescli.core.expressions.tree import Expression, Scalings
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.contrasts import LOGICAL_LEVELS, Coding, Term, coded_in_full
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.messages import formulas as messages

Key = tuple[tuple[str, str], ...]
"""A basis's column: the text of each variable in the product, with its level if it has any. () is the ones."""
Cell = tuple[tuple[Expression, str], ...]
"""A model's column: each variable of the product, with its level ("" for a number). () is the intercept."""

_MOST_COLUMNS = limits.COEFFICIENTS + 2
"""The response has a column too, and so has a factor's base level."""


def sorted_levels(levels: Iterable[str]) -> list[str]:
    """As numbers if all are numbers, else as text."""
    as_text = sorted(levels)
    try:
        are_numbers = all(math.isfinite(float(level)) for level in as_text)
    except ValueError:
        return as_text
    return sorted(as_text, key=float) if are_numbers else as_text


def cells_of(terms: Sequence[Term], levels: Mapping[str, Sequence[str]], coding: Coding | None = None) -> list[Cell]:
    """The columns that the terms have, given each factor's levels by its text. The default coding is R's."""

    def kept_levels(variable: Expression, in_full: bool) -> Sequence[str]:
        if variable.kind == "logical":
            return LOGICAL_LEVELS
        if variable.kind != "factor":
            return [""]
        known = levels.get(variable.text, [])
        return known if in_full else known[1:]

    cells: list[Cell] = []
    for term, in_full in zip(terms, coding or coded_in_full(terms)):
        choices = [kept_levels(variable, variable in in_full) for variable in term]
        limits.check(len(cells) + math.prod(map(len, choices)), limits.COEFFICIENTS, "coefficients")
        # The first variable's levels change fastest.
        cells += [tuple(zip(term, reversed(chosen))) for chosen in itertools.product(*reversed(choices))]
    return cells


def cell_name(cell: Cell) -> str:
    names = [f"{variable.parts[0].text}[{level}]" if level else variable.text for variable, level in cell]
    return ":".join(names) or "Intercept"


class Basis:
    def __init__(
        self, terms: Iterable[Term], keys: Sequence[Key] = ((),), inner_scalings: Scalings | None = None
    ) -> None:
        self.inner_scalings = inner_scalings or {}
        self.positions = {key: position for position, key in enumerate(keys)}
        self.products: dict[tuple[str, ...], Term] = {}
        for term in terms:
            scaled = [variable for variable in term if variable.kind == "scale"]
            # Every sub-product that multiplying out the scalings needs, and each scaled variable alone.
            for kept in itertools.product((True, False), repeat=len(scaled)):
                self._add(tuple(v for v in term if v.kind != "scale" or kept[scaled.index(v)]))
            for variable in scaled:
                self._add((variable,))

    @staticmethod
    def of(
        formula: Formula, keys: Sequence[Key] = ((),), inner_scalings: Scalings | None = None, response: bool = True
    ) -> "Basis":
        terms = [*formula.terms, *(term for grouping in formula.groupings for term in grouping.terms)]
        terms += [(offset,) for offset in formula.offsets]
        if response:
            terms.append((formula.response,))
        return Basis(terms, keys, inner_scalings)

    def _add(self, term: Term) -> None:
        if term:
            term = tuple(sorted(term, key=lambda variable: variable.text))
            self.products[tuple(variable.text for variable in term)] = term

    def position(self, key: Key) -> int:
        if key not in self.positions:
            limits.check(len(self.positions), _MOST_COLUMNS, messages.MODEL_COLUMNS)
        return self.positions.setdefault(key, len(self.positions))

    def matrix(self, rows: Observations) -> Array:
        """Shape (columns, rows). New levels add columns."""
        entries: list[tuple[int | Array, Array | float]] = [(0, 1.0)]
        for term in self.products.values():
            for levels, values in self._numeric_parts(term, rows):
                entries.append((self._places(term, levels, rows), values))
        matrix = np.zeros((len(self.positions), rows.size))
        for place, values in entries:
            matrix[place if isinstance(place, int) else (place, np.arange(rows.size))] = values
        return matrix

    def _numeric_parts(self, term: Term, rows: Observations) -> Iterator[tuple[dict[str, str], Array | float]]:
        """The product of all but the term's factors, for each choice of its logicals' levels."""
        variables = [variable for variable in term if variable.kind != "factor"]
        choices = [LOGICAL_LEVELS if variable.kind == "logical" else ("",) for variable in variables]
        for levels in itertools.product(*choices):
            numbers = [self._raw(variable, level, rows) for variable, level in zip(variables, levels)]
            product = math.prod(numbers[1:], start=numbers[0]) if numbers else 1.0
            yield {variable.text: level for variable, level in zip(variables, levels)}, product

    def _raw(self, variable: Expression, level: str, rows: Observations) -> Array:
        inner = variable.parts[0] if variable.kind == "scale" else variable
        values = inner.evaluate(rows.numbers, self.inner_scalings)
        return 1 - values if level == "FALSE" else values

    def _places(self, term: Term, other_levels: dict[str, str], rows: Observations) -> int | Array:
        """The column in which each row has its value of the term: that of its factors' levels."""
        factors = [variable for variable in term if variable.kind == "factor"]
        if not factors:
            return self.position(tuple(other_levels.items()))
        columns = [rows.labels[variable.parts[0].text] for variable in factors]
        shape = [len(labels) for _, labels in columns]
        combinations = np.ravel_multi_index([codes for codes, _ in columns], shape)
        seen = np.arange(shape[0])
        if len(factors) > 1:
            seen, combinations = np.unique(combinations, return_inverse=True)
        places = []
        for codes in zip(*np.unravel_index(seen, shape)):
            levels = {factor.text: labels[code] for factor, (_, labels), code in zip(factors, columns, codes)}
            levels |= other_levels
            places.append(self.position(tuple((variable.text, levels[variable.text]) for variable in term)))
        return np.array(places)[combinations]

    def levels(self) -> dict[str, list[str]]:
        found: dict[str, set[str]] = {}
        for text, level in itertools.chain(*self.positions):
            if level:
                found.setdefault(text, set()).add(level)
        return {text: sorted_levels(levels) for text, levels in found.items()}

    def coding(self, cells: Sequence[Cell], scalings: Scalings) -> Array:
        """The matrix that makes the cells from our columns: shape (our columns, cells)."""
        matrix = np.zeros((len(self.positions), len(cells)))
        for column, cell in enumerate(cells):
            for key, weight in _multiplied_out(cell, scalings).items():
                # A combination of levels that no row has is a column of zeros.
                if key in self.positions:
                    matrix[self.positions[key], column] = weight
        return matrix


def _multiplied_out(cell: Cell, scalings: Scalings) -> dict[Key, float]:
    """The weights of the basis's columns in a cell, where each scale(x) is x / sd - mean / sd."""
    weights: dict[Key, float] = {(): 1.0}
    for variable, level in sorted(cell, key=lambda pair: pair[0].text):
        mean, sd = scalings[variable.text] if variable.kind == "scale" else (0.0, 1.0)
        longer = {(*key, (variable.text, level)): weight / sd for key, weight in weights.items()}
        weights = longer | {key: -weight * mean / sd for key, weight in weights.items() if mean}
    return weights
