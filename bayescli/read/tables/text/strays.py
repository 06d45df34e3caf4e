"""Rows that are no data but cause no error while only labels are used: descriptions, a second header, a note.

They hold no numbers, and stand right under the header or after an empty row.
"""

import re
from functools import cached_property
from itertools import compress, pairwise

from bayescli.read.tables.blocks import TextBlock
from bayescli.read.tables.cells import column_key, kind_of
from bayescli.read.tables.text.header import NO_NAME
from bayescli.read.tables.text.records import Dialect, Record, lines_of
from bayescli.read.tables.text.separators import sample
from bayescli.text import quoted

_SEAM_BYTES = 1000
"""Kept of a block's end, since an empty row there sets apart the start of the next block."""
_TITLE_AND_HEADER = 3
"""The lines that are looked at after an empty row."""


class Strays:
    """`rows` are the file's first, with their line numbers."""

    def __init__(self, dialect: Dialect, rows: list[Record]) -> None:
        self._dialect, self._rows = dialect, rows
        self._seam, self._next_line = b"", 0
        gaps = sum(below.line > above.line + 1 for above, below in pairwise(rows))
        self._is_double_spaced = gaps > max(len(rows) // 2, _TITLE_AND_HEADER)

    def among(self, rows: list[Record]) -> dict[int, str]:
        """What each stray looks like, by its line."""
        problems = {row.line: self._problem(row.cells) for row in rows if not _has_number(row.cells)}
        return {line: problem for line, problem in problems.items() if problem}

    def after_gaps(self, block: TextBlock, rows: int = 0) -> dict[int, str]:
        """Each block must be given in turn. If it is known to have `rows` on as many lines, only its start is read."""
        if self._is_double_spaced or not self._rows or len(self._rows[0].cells) < 2:
            return {}
        seam = self._seam if self._next_line in (0, block.line) else b"\n\n"
        self._seam, self._next_line = (seam + block.data[-_SEAM_BYTES:])[-_SEAM_BYTES:], block.end
        data = block.data
        if rows == block.end - block.line:
            data = data[: data.find(b"\n", _SEAM_BYTES) + 1 or None]
        seam, data = _with_line_feeds(seam or b"first\n"), _with_line_feeds(data)
        return self.among(self._rows_after_gaps(seam + data, block.line - seam.count(b"\n")))

    def _rows_after_gaps(self, text: bytes, line: int) -> list[Record]:
        mark = re.escape(self._dialect.delimiter[:1].encode())
        gap = rb"\n[ \t" + mark + rb"]*\n"
        if not re.search(gap, text):
            return []
        without_numbers = rb'(?!(?:.*%s)?[ "]*-?\d)[^\n]+\n?' % mark
        rows, offset = [], 0
        for match in re.finditer(rb"%s((?:%s){1,%d})" % (gap, without_numbers, _TITLE_AND_HEADER), text):
            line, offset = line + text.count(b"\n", offset, match.start(1)), match.start(1)
            found = sample(lines_of(match[1].decode(errors="replace")), self._dialect)
            rows += [Record(line + row.line, row.cells) for row in found]
        return rows

    def _problem(self, cells: list[str]) -> str:
        if word := next(filter(_is_word, compress(cells, self._numeric)), None):
            return f"looks like a header: {quoted(word)} stands among numbers"
        if _is_lone_text(cells) and self._lone_texts_are_rare:
            return f"looks like a note: {quoted(cells[0])} stands alone"
        return ""

    @cached_property
    def _numeric(self) -> list[bool]:
        columns = zip(*(row.cells for row in self._rows if _has_number(row.cells)))
        return [set(map(kind_of, column)) - {"missing"} == {"number"} for column in columns]

    @cached_property
    def _lone_texts_are_rare(self) -> bool:
        """No such row comes before the first gap."""
        top = [row for number, row in enumerate(self._rows, self._rows[0].line) if row.line == number]
        return not any(_is_lone_text(row.cells) for row in top)


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _has_number(cells: list[str]) -> bool:
    return "number" in map(kind_of, cells)


def _is_word(cell: str) -> bool:
    """A header such as `n` or `y` also spells an outcome."""
    return kind_of(cell) in ("text", "outcome") and not NO_NAME.fullmatch(column_key(cell))


def _is_lone_text(cells: list[str]) -> bool:
    return len(cells) > 1 and " " in cells[0].strip() and not "".join(cells[1:]).strip()
