"""The running sums of a file's columns, which its totals are checked against."""

import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError
from bayescli.read.tables.cells import OUTCOMES, Marks, either_way_mark, usual_kind
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File
from bayescli.read.tables.fields import BadCellError, LabelReader
from bayescli.read.tables.totals.rollups import NULLS, are_equal, are_telling
from bayescli.text import listing, quoted

_AVERAGES = ("mean", "average")
_FEWEST_WITH_A_TOTAL = 3
"""Two rows and their sum."""


class RunningSums:
    """`measures` holds the position and the reader of each used column of numbers or outcomes, by its role.

    Where only labels are used, the unused columns of numbers stand in. They are summed only on demand.
    """

    def __init__(self, file: File, measures: Mapping[str, tuple[int, LabelReader]]) -> None:
        self._file, self._roles = file, list(measures)
        self.are_used = bool(measures)
        self._columns = list(measures.values())
        if not measures:
            kinds = enumerate(map(usual_kind, zip(*file.sample)))
            self._columns = [(position, LabelReader()) for position, kind in kinds if kind == "number"]
        self.positions = [position for position, _ in self._columns]
        self.so_far = np.zeros(len(self._columns) + 1)
        """A sum for each column, then the number of rows."""
        self.are_complete = True
        self._end_rows: dict[str, list[float]] = {}

    def are_in(self, chunk: Chunk) -> bool:
        return all(position in chunk.columns for position in self.positions)

    def add(self, chunk: Chunk, values: dict[str, Cells], with_unused: bool) -> None:
        """Rows of data, with their used columns as they were interpreted."""
        columns = [column for role in self._roles if isinstance(column := values[role], np.ndarray)]
        self._end_rows.setdefault("first", [column[0] for column in columns])
        self._end_rows["last"] = [column[-1] for column in columns]
        if with_unused and not self.are_used and self.are_in(chunk):
            columns = self.numbers(chunk, [])
        self.are_complete &= len(columns) == len(self._columns)
        self.so_far[-1] += chunk.rows
        with np.errstate(all="ignore"):
            for position, column in enumerate(columns):
                total = column.sum()
                self.so_far[position] += np.nansum(column) if math.isnan(total) else total

    def texts(self, chunk: Chunk, row: int) -> list[str]:
        """The row's cells in the summed columns; empty where the file has parsed a number itself."""
        columns = map(chunk.columns.get, self.positions)
        return [c.values[c.codes[row]].strip() if isinstance(c, Coded) else "" for c in columns]

    def numbers(self, chunk: Chunk, labelled: list[int]) -> list[Array]:
        """Whatever is no number is NaN here; it is refused when its row is read as data."""
        columns = []
        for position, reader in self._columns:
            column = reader.blanked(chunk.columns.get(position, np.full(chunk.rows, np.nan)))
            if isinstance(column, Coded):
                # The data settle the decimal mark, which a total alone may leave in doubt.
                with suppress(BadCellError):
                    reader.read(column.keep(np.delete(np.arange(chunk.rows), labelled)))
                column = np.array([_number(text, reader.marks) for text in column.values])[column.codes]
            columns.append(column)
        return columns

    def slack(self, chunk: Chunk, row: int, stated: Array) -> list[float]:
        """How far each number of a total may be off, because a spreadsheet rounds it to the digits shown."""
        decimals = [re.search(r"[.,](\d+)$", text) for text in self.texts(chunk, row)]
        return [10.0 ** -len(shown[1]) if shown and value % 1 else 0.0 for shown, value in zip(decimals, stated)]

    def suspicions(self) -> list[str]:
        """Warnings of rows that were used as data, and have no total's label, but look like summaries."""
        name, sample = self._file.name, self._file.sample
        if not self.are_used or self.so_far[-1] < _FEWEST_WITH_A_TOTAL:
            return []
        cure = "it is used as data, so leave it out if it is"
        labels = [cell.strip() for cells in sample for cell in cells if cell.strip().lower() in _AVERAGES]
        if 0 < 2 * len(labels) < len(sample):
            return [f"the row {quoted(labels[0])} of {name} may be a summary of others; {cure}"]
        ends = [end for end in self._end_rows if self._levels_under(end) == 1]
        return [f"the {end} row of {name} equals the sum of the others and may be a total; {cure}" for end in ends[:1]]

    def refuse_rollup(self, grouping: Collection[int]) -> None:
        """By its grand total, where its rows could not be matched. A column in `grouping` leaves one level out."""
        file = self._file
        for end in filter(self._levels_under, self._end_rows):
            cells = file.sample[0] if end == "first" else file.last_row()
            nulls = {c for c, cell in enumerate(cells) if cell.strip() in NULLS and self._is_mostly_filled(c)}
            unused = sorted(nulls.difference(grouping))
            if unused and len(nulls) - len(unused) < self._levels_under(end) < 2 ** len(nulls):
                names = [file.names[column] for column in unused]
                conditions = " ".join(
                    f"--where '{name}!={cells[column].strip()}'" for name, column in zip(names, unused)
                )
                raise BayesError(
                    f"the {end} row of {file.name} has no {listing(names)} and sums up the others, as from ROLLUP; "
                    f"give {conditions} to leave such rows out, or --totals keep if they are data"
                )

    def _is_mostly_filled(self, column: int) -> bool:
        cells = self._file.sample_of(column)
        return 2 * sum(cell.strip() in NULLS for cell in cells) <= len(cells) and column < len(self._file.names)

    def _levels_under(self, end: str) -> int:
        """How many times over the other rows add up to the first or last; 0 if they do not."""
        row, sums = np.array(self._end_rows[end]), self.so_far[:-1]
        with np.errstate(all="ignore"):
            times = np.rint(sums.sum() / row.sum())
            is_multiple = 1 < times < self.so_far[-1] and are_telling(row) and are_equal(times * row, sums)
        return int(times) - 1 if is_multiple else 0


def _number(text: str, marks: Marks | None) -> float:
    """Where the data have shown no mark they are whole, so one in their total groups thousands."""
    if marks is None and (mark := either_way_mark(text)):
        text = text.replace(mark, "")
    elif marks is None and "," in text:
        marks = Marks.with_decimal(",") if Marks().read(text) is None else None
    value = (marks or Marks()).read(text)
    return OUTCOMES.get(text.strip().lower(), math.nan) if value is None else value
