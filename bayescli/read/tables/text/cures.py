"""What would cure an error in a text file, judged by where it stands: a units row, a footer, a second table."""

import sys

from bayescli.read.settings import LineRange
from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.chunks import File
from bayescli.read.tables.text.printed import ASK_FOR_CSV

_MOST_EXTRA_ROWS = 5
"""Of units or descriptions, between a header and its data."""


class Cures:
    """`lines` are the numbers of the file's sampled rows, and `kept` is --lines."""

    def __init__(self, file: File, lines: list[int], kept: LineRange, printed: bool) -> None:
        self._file, self._lines, self._kept, self._printed = file, lines, kept, printed
        rows = file.sample
        self.extra_rows = 0
        """Of units or descriptions, at the start of the sample."""
        while self.extra_rows < min(_MOST_EXTRA_ROWS, len(rows) - 1) and self._is_no_data(self.extra_rows):
            self.extra_rows += 1

    def _is_no_data(self, position: int) -> bool:
        """A row with few numbers or outcomes, above one of the next rows that has them."""
        first, *below = map(_values_in, self._file.sample[position : position + _MOST_EXTRA_ROWS + 1])
        return 2 * first < max(below)

    def for_line(self, line: int) -> str:
        if self._printed:
            return f"; {ASK_FOR_CSV}, or {self._range_without(line).removeprefix('; ') or 'mend the line'}"
        return f"; mend the line or set --delimiter{self._range_without(line)}"

    def for_cell(self, line: int, text: str) -> str:
        file = self._file
        if not file.has_header and not file.counted and line == 1:
            return "; if this line is a header, give --header"
        if file.has_header and self._lines[:1] == [line] and self._may_be_header(text):
            return f"; if the real header is on this line, give --skip {line - 1}{self._range_without(line)}"
        return self._range_without(line) + (f"; or {ASK_FOR_CSV}" if self._printed else "")

    def _may_be_header(self, text: str) -> bool:
        is_name = text.isidentifier() and text.lower() not in ("inf", "infinity", "none")
        return is_name and all(kind_of(cell) == "text" for cell in self._file.sample[0])

    def _range_without(self, line: int) -> str:
        if self.extra_rows and line < (start := self._lines[self.extra_rows]):
            return f"; if the data start below, give {self._flag(start, self._kept.last)}"
        if self._lines and line > self._lines[0]:
            return f"; if the data end above, give {self._flag(self._kept.first, line - 1)}"
        return ""

    @staticmethod
    def _flag(first: int, last: int) -> str:
        return f"--lines {first if first > 1 else ''}-{last if last < sys.maxsize else ''}"

    def for_stray(self, line: int) -> str:
        return f"{self._range_without(line)}; if it is data, give {self._flag(self._lines[0], self._kept.last)}"


def _values_in(cells: list[str]) -> int:
    return sum(kind_of(cell) in ("number", "outcome") for cell in cells)
