"""A last row that is labelled as a total and equals the sum of the others is no data."""

import math
from collections.abc import Iterator

import numpy as np

from bayescli.errors import BayesError
from bayescli.read.cells import Marks
from bayescli.read.chunks import Cells, Chunk, Coded
from bayescli.read.fields import LabelReader, NumberReader, OutcomeReader


class Totals:
    def __init__(self, columns: dict[str, tuple[int, LabelReader]], source: str) -> None:
        self._columns = {r: pair for r, pair in columns.items() if isinstance(pair[1], NumberReader | OutcomeReader)}
        self._sums = dict.fromkeys(self._columns, 0.0)
        self._source, self._rows = source, 0
        self.dropped = 0
        self.warnings: list[str] = []

    def add(self, values: dict[str, Cells]) -> None:
        for role in self._sums:
            column = values[role]
            assert not isinstance(column, Coded)
            with np.errstate(all="ignore"):
                total = float(column.sum())
                self._sums[role] += total if total == total else float(np.nansum(column))

    def without_total(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Hold a labelled row back until it is known to be the last."""
        held = None
        for chunk in chunks:
            if held:
                yield held
            held = chunk if chunk.total and self._rows else None
            self._rows += chunk.rows
            if not held:
                yield chunk
        if held and not self._is_total(held):
            yield held

    def _is_total(self, chunk: Chunk) -> bool:
        agreements = []
        for role, (position, reader) in self._columns.items():
            column = chunk.columns[position]
            assert isinstance(column, Coded)
            settled = reader.marks if isinstance(reader, NumberReader) else None
            readings = [
                (m, m.read(column.values[0])) for m in ([settled] if settled else map(Marks.with_decimal, ".,"))
            ]
            if numbers := [(m, value) for m, value in readings if value is not None and not math.isnan(value)]:
                agreements.append(any(self._agrees(role, column.values[0], m, value) for m, value in numbers))
        where = f"{self._source}, {chunk.place(0)}"
        if agreements and all(agreements):
            self.dropped = 1
            self.warnings.append(f"left out the totals row ({where})")
        elif any(agreements):
            raise BayesError(f"{where}, is labelled as a total but is the sum of only some columns; remove or mend it")
        elif agreements:
            self.warnings.append(f"{where}, is labelled as a total but is not the sum of the rows above, so it is kept")
        return bool(self.dropped)

    def _agrees(self, role: str, text: str, marks: Marks, value: float) -> bool:
        """To the digits shown, because a spreadsheet rounds its total."""
        decimals = text.strip().partition(marks.decimal)[2]
        slack = 10.0 ** -len(decimals) if decimals.isdecimal() and decimals.strip("0") else 0.0
        return math.isclose(value, self._sums[role], rel_tol=1e-10, abs_tol=slack)
