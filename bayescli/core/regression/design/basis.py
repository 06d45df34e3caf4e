"""Columns that depend on no other rows, and the linear map from them to a model's columns.

A factor has a column for every level, and scale(x) has 1 and x. Base levels and scalings are applied last,
so a later batch may bring a new level, even a new base.
"""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bayescli import limits
from bayescli.core.expressions.tree import Expression, Scalings
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Formula, Observations, Term

Key = tuple[tuple[str, str], ...]
"""A column: the text of each variable in the product, with its level if it is a factor. () is the ones."""
Cell = tuple[tuple[Expression, str], ...]
"""A model's column: each variable of the product, with its level ("" for a number). () is the intercept."""


def sorted_levels(levels: Iterable[str]) -> list[str]:
    """As numbers if all are numbers, else as text."""
    try:
        return sorted(levels, key=lambda level: (float(level) if math.isfinite(float(level)) else float("x"), level))
    except ValueError:
        return sorted(levels)


def _factor_name(variable: Expression) -> str:
    return variable.parts[0].text


def cells_of(terms: Sequence[Term], levels: Mapping[str, Sequence[str]]) -> list[Cell]:
    """The columns that the terms have, given each factor's levels by its text."""
    cells: list[Cell] = []
    present = {frozenset(term) for term in terms}
    for term in terms:
        choices: list[Sequence[str]] = []
        for variable in term:
            if variable.kind != "factor":
                choices.append([""])
                continue
            # As in R: the base level is dropped if the term without this factor is in the model.
            margin = frozenset(term) - {variable}
            choices.append(levels.get(variable.text, [])[margin in present :])
            present |= {margin} if len(term) == 1 else set()
        limits.check(len(cells) + math.prod(map(len, choices)), limits.COEFFICIENTS, "coefficients")
        cells += [tuple(zip(term, reverse[::-1])) for reverse in itertools.product(*choices[::-1])]
    return cells


def cell_name(cell: Cell) -> str:
    names = [f"{_factor_name(variable)}[{level}]" if level else variable.text for variable, level in cell]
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
        slopes = [term for grouping in formula.groupings for term in grouping.terms]
        alone = [(variable,) for variable in (*formula.offsets, *[formula.response] * response)]
        return Basis([*formula.terms, *slopes, *alone], keys, inner_scalings)

    def _add(self, term: Term) -> None:
        if term:
            term = tuple(sorted(term, key=lambda variable: variable.text))
            self.products[tuple(variable.text for variable in term)] = term

    def position(self, key: Key) -> int:
        if key not in self.positions:
            limits.check(
                len(self.positions),
                limits.COEFFICIENTS + 2,
                "columns in the model (is an identifier read as a factor?)",
            )
        return self.positions.setdefault(key, len(self.positions))

    def matrix(self, rows: Observations) -> Array:
        """Shape (columns, rows). New levels add columns."""
        entries: list[tuple[int | Array, Array | float]] = [(0, 1.0)]
        for term in self.products.values():
            factors = [variable for variable in term if variable.kind == "factor"]
            numbers = [self.raw(variable, rows) for variable in term if variable.kind != "factor"]
            product = math.prod(numbers[1:], start=numbers[0]) if numbers else 1.0
            if not factors:
                entries.append((self.position(tuple((variable.text, "") for variable in term)), product))
                continue
            columns = [rows.labels[_factor_name(variable)] for variable in factors]
            shape = [len(values) for _, values in columns]
            cells = np.ravel_multi_index([codes for codes, _ in columns], shape)
            seen, cells = (np.arange(shape[0]), cells) if len(shape) == 1 else np.unique(cells, return_inverse=True)
            places = []
            for cell in zip(*np.unravel_index(seen, shape)):
                level = {variable.text: values[code] for variable, (_, values), code in zip(factors, columns, cell)}
                places.append(self.position(tuple((variable.text, level.get(variable.text, "")) for variable in term)))
            entries.append((np.array(places)[cells], product))
        matrix = np.zeros((len(self.positions), rows.size))
        for place, values in entries:
            matrix[place if isinstance(place, int) else (place, np.arange(rows.size))] = values
        return matrix

    def raw(self, variable: Expression, rows: Observations) -> Array:
        inner = variable.parts[0] if variable.kind == "scale" else variable
        return inner.evaluate(rows.numbers, self.inner_scalings)

    def levels(self) -> dict[str, list[str]]:
        found: dict[str, set[str]] = {}
        for text, level in itertools.chain(*self.positions):
            if level:
                found.setdefault(text, set()).add(level)
        return {text: sorted_levels(levels) for text, levels in found.items()}

    def coding(self, cells: Sequence[Cell], scalings: Scalings) -> Array:
        """The matrix that makes the cells from our columns: shape (our columns, cells)."""
        columns = [self._expansion(cell, scalings) for cell in cells]
        matrix = np.zeros((len(self.positions), len(columns)))
        for column, weights in enumerate(columns):
            for key, weight in weights.items():
                if key in self.positions:
                    matrix[self.positions[key], column] = weight
        return matrix

    @staticmethod
    def _expansion(cell: Cell, scalings: Scalings) -> dict[Key, float]:
        weights: dict[Key, float] = {(): 1.0}
        for variable, level in sorted(cell, key=lambda pair: pair[0].text):
            mean, sd = scalings[variable.text] if variable.kind == "scale" else (0.0, 1.0)
            longer = {(*key, (variable.text, level)): weight / sd for key, weight in weights.items()}
            weights = longer | {key: -weight * mean / sd for key, weight in weights.items() if mean}
        return weights
