"""An expression over a table's columns: its value in each row, and its derivative in a column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.operations import OPERATIONS
from bayescli.core.numerics.arrays import Array, quietly

Scalings = dict[str, tuple[float, float]]
"""The mean and sd of what each scale() holds, by its text."""


class Expression(NamedTuple):
    kind: str
    """column (any name), number, or the name of an operation. Formulas add scale and factor; models add label,
    list, index, lag, sum, mean and sd."""
    text: str
    parts: tuple[Expression, ...] = ()

    def walk(self) -> Iterator[Expression]:
        """Inner expressions first."""
        for part in self.parts:
            yield from part.walk()
        yield self

    def outermost(self) -> str:
        """The kind of the last operation, inside any brackets."""
        return self.parts[0].outermost() if self.kind == "I" else self.kind

    def column_names(self) -> list[str]:
        return list(dict.fromkeys(part.text for part in self.walk() if part.kind == "column"))

    @quietly
    def evaluate(self, columns: Mapping[str, Array], scalings: Scalings) -> Array:
        if self.kind == "column":
            return columns[self.text]
        if self.kind == "number":
            return np.array(float(self.text))
        values = [part.evaluate(columns, scalings) for part in self.parts]
        if self.kind == "scale":
            mean, sd = scalings[self.text]
            return np.asarray((values[0] - mean) / sd)
        return np.asarray(OPERATIONS[self.kind].value(*values), dtype=float)

    @quietly
    def slope(self, column: str, columns: Mapping[str, Array], scalings: Scalings) -> Array:
        """The derivative of each row's value in that row's `column`, with the scalings held fixed."""
        if self.kind == "column":
            return np.full(np.shape(columns[self.text]), float(self.text == column))
        if self.kind == "number":
            return np.array(0.0)
        if self.kind == "scale":
            _, sd = scalings[self.text]
            return self.parts[0].slope(column, columns, scalings) / sd
        values = [np.asarray(part.evaluate(columns, scalings), dtype=float) for part in self.parts]
        total = np.zeros(np.broadcast_shapes(*(value.shape for value in values)))
        for part, partial in zip(self.parts, OPERATIONS[self.kind].partials):
            # A part without the column adds nothing, even where its partial is undefined, as for the 2 of (-3)^2.
            if column in part.column_names():
                total += partial(*values) * part.slope(column, columns, scalings)
        return total
