"""A last row that is labelled as a total and equals the sum of the others is no data."""

import math
import re
from collections.abc import Iterator

import numpy as np

from bayescli.errors import BayesError
from bayescli.read.tables.cells import Marks, kind_of
from bayescli.read.tables.chunks import Cells, Chunk, Coded
from bayescli.read.tables.fields import LabelReader, NumberReader, OutcomeReader
from bayescli.text import quoted

MOST_FOOTNOTES = 3
"""Lines of text that may stand below a totals row."""
_TOTAL = re.compile(r"(grand |overall )?(totals?|sum|summe|gesamt)( \(.*\))?:?|all|overall", re.IGNORECASE)
_SUMMARY = re.compile(r"(sub-?|.+ )?totals?:?|mean|average", re.IGNORECASE)
_TELLING_SUM = 100
"""A lone smaller count equals the sum of the others too often by chance."""
_FEWEST_WITH_A_TOTAL = 3
"""Two rows and their sum."""
_SUMMING_ERROR = 1e-10
"""The relative rounding error that a sum of very many rows may have."""


def total_position(last_rows: list[list[str]]) -> int | None:
    """The negative position of a row that is labelled as a total and has only footnotes below it."""
    for position, cells in enumerate(reversed(last_rows), 1):
        if any(_TOTAL.fullmatch(cell.strip()) for cell in cells):
            return -position
        if len(cells) < 2 or "".join(cells[1:]).strip() or kind_of(cells[0]) != "text":
            break
    return None


class Totals:
    def __init__(self, columns: dict[str, tuple[int, LabelReader]], source: str) -> None:
        self._columns = {r: pair for r, pair in columns.items() if isinstance(pair[1], NumberReader | OutcomeReader)}
        self._sums = dict.fromkeys(self._columns, 0.0)
        self._source, self._rows = source, 0
        self._ends: dict[str, list[float]] = {}
        self._judged = False
        self.dropped = 0
        self.warnings: list[str] = []

    def add(self, values: dict[str, Cells]) -> None:
        for role in self._sums:
            column = values[role]
            assert not isinstance(column, Coded)
            self._ends.setdefault(role, [float(column[0]), 0.0])[1] = float(column[-1])
            with np.errstate(all="ignore"):
                total = float(column.sum())
                self._sums[role] += total if total == total else float(np.nansum(column))

    def without_total(self, chunks: Iterator[Chunk], live: bool) -> Iterator[Chunk]:
        """Hold a labelled row back until it is known to be the last; in a live stream, only if it adds up."""
        held = None
        for chunk in chunks:
            if held:
                yield held
            held = chunk if chunk.total and self._rows and (not live or any(self._agreements(chunk))) else None
            self._rows += chunk.rows
            if not held:
                yield chunk
        if held and not self._is_total(held):
            yield held

    def suspicions(self, sample: list[list[str]]) -> list[str]:
        """Once all rows are in: warnings of those that were used as data but look like summaries."""
        if not self._sums or self._rows < _FEWEST_WITH_A_TOTAL:
            return []
        cure = "it is used as data, so remove it if it is"
        labels = [cell.strip() for cells in sample for cell in cells if _SUMMARY.fullmatch(cell.strip())]
        if self._judged and labels and _TOTAL.fullmatch(labels[-1]):
            labels.pop()
        if 0 < 2 * len(labels) < len(sample):
            return [f"the row {quoted(labels[0])} of {self._source} may be a summary of others; {cure}"]
        numbers = [role for role, (_, reader) in self._columns.items() if isinstance(reader, NumberReader)]
        for end, name in enumerate(("first", "last")):
            values = {role: self._ends[role][end] for role in numbers}
            telling = sum(values.values()) >= _TELLING_SUM or (len(values) > 1 and min(values.values()) > 1)
            if telling and not self._judged and all(math.isclose(2 * v, self._sums[r]) for r, v in values.items()):
                return [f"the {name} row of {self._source} equals the sum of the others and may be a total; {cure}"]
        return []

    def _agreements(self, chunk: Chunk) -> list[bool]:
        """For each number in the row, whether it is the sum of its column so far."""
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
        return agreements

    def _is_total(self, chunk: Chunk) -> bool:
        self._judged, agreements = True, self._agreements(chunk)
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
        return math.isclose(value, self._sums[role], rel_tol=_SUMMING_ERROR, abs_tol=slack)
