"""What would cure an error in a text file, judged by where it stands: a units row, a footer, a second table."""

import sys
from collections.abc import Iterable
from itertools import compress

from bayescli.errors import BayesError
from bayescli.read.settings import LineRange
from bayescli.read.tables.cells import column_key, kind_of
from bayescli.read.tables.chunks import File
from bayescli.read.tables.header import NO_NAME
from bayescli.read.tables.printed import ASK_FOR_CSV
from bayescli.text import quoted

_MOST_EXTRA_ROWS = 5
"""Of units or descriptions, between a header and its data."""


class Cures:
    """`lines` are the numbers of the file's sampled rows, and `kept` is --lines."""

    def __init__(self, file: File, lines: list[int], kept: LineRange, printed: bool) -> None:
        self._file, self._lines, self._kept, self._printed = file, lines, kept, printed
        rows = file.sample
        self._extra = 0
        while self._extra < min(_MOST_EXTRA_ROWS, len(rows) - 1) and self._is_no_data(self._extra):
            self._extra += 1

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
        if self._extra and line < (start := self._lines[self._extra]):
            return f"; if the data start below, give {self._flag(start, self._kept.last)}"
        if self._lines and line > self._lines[0]:
            return f"; if the data end above, give {self._flag(self._kept.first, line - 1)}"
        return ""

    @staticmethod
    def _flag(first: int, last: int) -> str:
        return f"--lines {first if first > 1 else ''}-{last if last < sys.maxsize else ''}"

    def refuse_other_headers(self, used: Iterable[int]) -> None:
        """Descriptions, or a second table's header, cause no error while only labels are used. `used` are lines."""
        if not self._file.has_header or self._kept.first > 1:
            return
        words = self._words_among_numbers()
        if words and (line := next((line for line in used if line in words), None)):
            raise BayesError(
                f"{self._file.name}, line {line}, looks like a header: {quoted(words[line])} stands among numbers"
                f"{self._range_without(line)}; if it is data, give {self._flag(self._lines[0], self._kept.last)}"
            )

    def _words_among_numbers(self) -> dict[int, str]:
        """By line, of the rows without values at the start or after an empty line."""
        rows, lines = self._file.sample, self._lines
        apart = [row for row in range(len(rows)) if row < self._extra or (row and lines[row] > lines[row - 1] + 1)]
        if not (suspects := {row for row in apart if not _values_in(rows[row])}):
            return {}
        others = [cells for row, cells in enumerate(rows) if row not in suspects]
        numeric = [set(map(kind_of, column)) - {"missing"} == {"number"} for column in zip(*others)]
        return {lines[row]: cell for row in suspects for cell in compress(rows[row], numeric) if _is_word(cell)}


def _values_in(cells: list[str]) -> int:
    return sum(kind_of(cell) in ("number", "outcome") for cell in cells)


def _is_word(cell: str) -> bool:
    return kind_of(cell) == "text" and not NO_NAME.fullmatch(column_key(cell))
