"""What would cure an error in a text file, judged by where it stands: a units row, a footer, a second table."""

import sys
from collections.abc import Callable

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
        """A row without a number, above one of the next rows that has some."""
        first, *below = self._file.sample[position : position + _MOST_EXTRA_ROWS + 1]
        return not _has_number(first) and any(map(_has_number, below))

    def for_line(self, line: int) -> str:
        if self._printed:
            return f"; {ASK_FOR_CSV}, or {self._range_without(line).removeprefix('; ') or 'mend the line'}"
        return f"; mend the line or set --delimiter{self._range_without(line)}"

    def for_cell(self, line: int, text: str) -> str:
        file = self._file
        if not file.has_header and not file.counted and line == 1:
            return "; if this line is a header, give --header"
        if file.has_header and line == self._lines[0] and self._may_be_header(text):
            return f"; if the real header is on this line, give --skip {line - 1}{self._range_without(line)}"
        return self._range_without(line) + (f"; or {ASK_FOR_CSV}" if self._printed else "")

    def _may_be_header(self, text: str) -> bool:
        is_name = text.isidentifier() and text.lower() not in ("inf", "infinity", "none")
        return is_name and all(kind_of(cell) == "text" for cell in self._file.sample[0])

    def _range_without(self, line: int) -> str:
        start = max(self._extra, 1)
        if len(self._lines) > start and line < self._lines[start]:
            return f"; if the data start below, give {self._flag(self._lines[start], self._kept.last)}"
        if self._lines and line > self._lines[0]:
            return f"; if the data end above, give {self._flag(self._kept.first, line - 1)}"
        return ""

    @staticmethod
    def _flag(first: int, last: int) -> str:
        return f"--lines {first if first > 1 else ''}-{last if last < sys.maxsize else ''}"

    def refuse_second_header(self, number: Callable[[], int]) -> None:
        """A row of descriptions causes no error while only labels are used. `number` is the first used row's line."""
        file, extra = self._file, self._extra
        if not extra or not file.has_header or self._kept.first > 1:
            return
        below = [{kind_of(cell) for cell in column} - {"missing"} for column in zip(*file.sample[extra:])]
        words = [cell for cell, kinds in zip(file.sample[0], below) if kinds == {"number"} and _is_word(cell)]
        if words and (line := number()) < self._lines[extra]:
            raise BayesError(
                f"{file.name}, line {line}, looks like more of the header: {quoted(words[0])} stands above numbers; "
                f"give {self._flag(self._lines[extra], self._kept.last)} to leave it out, "
                f"or {self._flag(line, self._kept.last)} if it is data"
            )


def _has_number(cells: list[str]) -> bool:
    return "number" in map(kind_of, cells)


def _is_word(cell: str) -> bool:
    return kind_of(cell) == "text" and not NO_NAME.fullmatch(column_key(cell))
