"""Columns that depend on no other rows, and the linear map from them to a model's columns.

A factor has a column for every level, and scale(x) has 1 and x. Base levels and scalings are applied last,
so a later batch may bring a new level, even a new base.
"""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Expression, Formula, Observations, Scalings, Term

Key = tuple[tuple[str, str], ...]
"""A column: the text of each variable in the product, with its level if it is a factor. () is the ones."""


def sorted_levels(levels: Iterable[str]) -> list[str]:
    """As numbers if all are numbers, else as text."""
    try:
        return sorted(levels, key=lambda level: (float(level) if math.isfinite(float(level)) else float("x"), level))
    except ValueError:
        return sorted(levels)


def _factor_name(variable: Expression) -> str:
    return variable.parts[0].text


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

    def coding(
        self, terms: Sequence[Term], levels: dict[str, list[str]], scalings: Scalings
    ) -> tuple[list[str], Array]:
        """The names of the terms' columns, and the matrix that makes them from ours."""
        names: list[str] = []
        columns = []
        present = {frozenset(term) for term in terms}
        for term in terms:
            choices = []
            for variable in term:
                if variable.kind != "factor":
                    choices.append([""])
                    continue
                # As in R: the base level is dropped if the term without this factor is in the model.
                margin = frozenset(term) - {variable}
                choices.append(levels.get(variable.text, [])[margin in present :])
                present |= {margin} if len(term) == 1 else set()
            limits.check(len(names) + math.prod(map(len, choices)), limits.COEFFICIENTS, "coefficients")
            for reverse in itertools.product(*choices[::-1]):
                cell = list(zip(term, reverse[::-1]))
                names.append(
                    ":".join(f"{_factor_name(v)}[{level}]" if level else v.text for v, level in cell) or "Intercept"
                )
                columns.append(self._expansion(cell, scalings))
        matrix = np.zeros((len(self.positions), len(columns)))
        for column, weights in enumerate(columns):
            for key, weight in weights.items():
                if key in self.positions:
                    matrix[self.positions[key], column] = weight
        return names, matrix

    @staticmethod
    def _expansion(cell: list[tuple[Expression, str]], scalings: Scalings) -> dict[Key, float]:
        weights: dict[Key, float] = {(): 1.0}
        for variable, level in sorted(cell, key=lambda pair: pair[0].text):
            mean, sd = scalings[variable.text] if variable.kind == "scale" else (0.0, 1.0)
            longer = {(*key, (variable.text, level)): weight / sd for key, weight in weights.items()}
            weights = longer | {key: -weight * mean / sd for key, weight in weights.items() if mean}
        return weights
