"""The quick way through a large delimited text. A block that is odd in any way is left to be read line by line."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.read.tables.arrow import parse_block
from bayescli.read.tables.cells import Missing
from bayescli.read.tables.chunks import Cells, Coded, Wanted
from bayescli.read.tables.text.records import Dialect, is_trailer

_SHORT_BLOCK = 2000
"""Bytes. A shorter block gains nothing."""
_TRAILER_BYTES = 100
"""Enough for a last line such as `(120 rows)`."""


class Parsed(NamedTuple):
    columns: dict[int, Cells]
    marks: dict[int, str | None]
    """The decimal marks that were assumed."""

    @property
    def rows(self) -> int:
        first = next(iter(self.columns.values()))
        return len(first.codes if isinstance(first, Coded) else first)

    def is_stale(self, wanted: Wanted) -> bool:
        """Blocks are parsed ahead, so an earlier one may since have overturned a decimal mark."""
        return any(mark and mark != wanted[column]() for column, mark in self.marks.items())


class QuickParser(NamedTuple):
    dialect: Dialect
    named: int
    """How many columns the header has."""
    width: int
    """How many cells the rows have. A separator at the end of each adds an empty one."""
    missing: Missing
    single: set[int]
    """The columns that have had one character in each cell."""

    def parse(self, data: bytes, wanted: Wanted, every_column: bool) -> Parsed | None:
        if self._is_odd(data):
            return None
        marks = {column: mark() for column, mark in wanted.items()}
        if every_column:
            marks = dict.fromkeys(range(min(self.width, self.named)))
        unnamed = dict.fromkeys(range(self.named, self.width))
        columns = parse_block(data, self.dialect, self.width, marks | unnamed, self.missing, self.single)
        if not columns or not all(_empty_cells(columns.pop(column)).all() for column in unnamed):
            return None
        has_rows_to_skip = not self.dialect.keeps_empty_lines and _may_have_empty_rows(columns)
        return None if has_rows_to_skip else Parsed(columns, marks)

    def _is_odd(self, data: bytes) -> bool:
        last_line = b"".join(data[-_TRAILER_BYTES:].rstrip().splitlines()[-1:]).decode(errors="replace")
        has_comments = self.dialect.comments and b"#" in data
        return len(data) < _SHORT_BLOCK or self.width > self.named + 1 or has_comments or is_trailer(last_line)


def _empty_cells(cells: Cells) -> Array:
    if isinstance(cells, Coded):
        return np.asarray(np.array([not value.strip() for value in cells.values])[cells.codes])
    return np.asarray(np.isnan(cells))


def _may_have_empty_rows(columns: dict[int, Cells]) -> bool:
    """Only the whole line tells an empty row, which is skipped, from a row of missing values."""
    if any(isinstance(cells, Coded) and all(map(str.strip, cells.values)) for cells in columns.values()):
        return False
    return all(empty.any() for empty in accumulate(map(_empty_cells, columns.values()), np.logical_and))
