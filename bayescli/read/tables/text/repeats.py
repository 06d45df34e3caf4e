"""A header that comes again among the rows, as it does in files that were joined with `cat`."""

import re
from collections.abc import Callable
from itertools import pairwise

from bayescli.errors import BayesError
from bayescli.read.tables.cells import column_key, kind_of, usual_kind
from bayescli.read.tables.chunks import Cells, Coded
from bayescli.read.tables.text.layout import Layout
from bayescli.read.tables.text.records import Record

_MARK = "\ufeff"
"""The byte-order mark, which a joined file keeps."""
_MOST_CUTS = 200
"""In a block with more headers, the pieces between them are too short to gain from the quick parser."""
_ONE_BY_ONE = "name the files one by one instead of joining them"


def _keys(cells: list[str]) -> tuple[str, ...]:
    keys = [column_key(cell.lstrip(_MARK).strip('"')) for cell in cells]
    return tuple(filter(None, keys))


class RepeatedHeaders:
    def __init__(self, layout: Layout) -> None:
        rows = layout.header_rows
        # A header such as `y` or `0,1` could not be told from the data.
        if not rows or all(kind_of(cell) != "text" for cell in rows[0]):
            rows = []
        self._headers = set(map(_keys, rows))
        self._names = set(_keys(rows[0])) if rows else set()
        cells = {form for row in rows for cell in row if cell.strip() for form in (cell, cell.strip())}
        cases = {form for cell in cells for form in (cell, cell.lower(), cell.upper(), cell.title())}
        self._spellings = {form for cell in cases for form in (cell, _MARK + cell, f'{_MARK}"{cell}"')}
        self._line = re.escape(layout.header_line.strip("\r\n").encode()) + rb"\r?\n"
        # What stands above or between the headers of these would be taken for rows.
        self._may_be_joined = not layout.title_lines and not layout.dialect.comments
        labels = (cell for row in layout.sample for cell in row.cells if _keys([cell]) not in self._headers)
        self._may_be_label = len(layout.names) == 1 and usual_kind(labels) in ("text", "missing")
        self._suspected = self._names_are_labels = False
        self.count = 0

    def expect_labels(self, labels: list[str]) -> None:
        if self._may_be_label and self._names.intersection(_keys(labels)):
            self._spellings = set()

    def may_be_in(self, columns: dict[int, Cells], data: bytes) -> bool:
        """Whether a quickly parsed block must be read line by line."""
        found = all(isinstance(c, Coded) and not self._spellings.isdisjoint(c.values) for c in columns.values())
        if found and self._names_are_labels:
            return re.search(self._line, data) is not None
        self._suspected |= found
        return found

    def lines_in(self, data: bytes) -> list[tuple[int, int]]:
        """Where the header's own line stands. The search starts only once there is cause for it."""
        if not self._suspected:
            return []
        lines = [(data.rfind(b"\n", 0, match.start()) + 1, match.end()) for match in re.finditer(self._line, data)]
        return [(lines[0][0], lines[-1][1])] if len(lines) > _MOST_CUTS else lines

    def without(self, rows: list[Record], place: Callable[[int], str]) -> list[Record]:
        """`place` names a record's line."""
        spellings = self._spellings
        suspects = [row for row in rows if row.cells[0] in spellings or row.cells[-1] in spellings]
        repeats = [row.line for row in suspects if self._is_repeat(row, place)]
        self.count += len(repeats)
        self._names_are_labels = self._suspected and not self.count
        if not repeats:
            return rows
        if not self._may_be_joined:
            raise BayesError(f"{place(repeats[0])} is the header again; {_ONE_BY_ONE}")
        if self._may_be_label and any(below == above + 1 for above, below in pairwise(repeats)):
            cure = "if it is a label, give --no-header (and --skip 1 to pass over a header)"
            raise BayesError(f"{place(repeats[0])} may be the header again or a label; {cure}, or else {_ONE_BY_ONE}")
        left_out = set(repeats)
        return [row for row in rows if row.line not in left_out]

    def _is_repeat(self, row: Record, place: Callable[[int], str]) -> bool:
        keys = _keys(row.cells)
        if keys in self._headers:
            return True
        if len(shared := self._names.intersection(keys)) > 1 and 2 * len(shared) > len(self._names):
            raise BayesError(f"{place(row.line)} is a header with other columns than the first; {_ONE_BY_ONE}")
        return False
