"""Tables that were printed for people: each sign that a line is not one whole row ends in a refusal."""

import re
from collections.abc import Collection, Sequence

from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.records import RULE, Dialect, Record, stated_rows
from bayescli.text import counted

ASK_FOR_CSV = "ask the tool that printed this table for CSV (psql --csv, sqlite3 -csv, duckdb -csv, R's write.csv)"
_ELLIPSES = {"·", "…", "⋮", "...", ".."}
_WRAPPED = "has a cell that takes more than one line"
_NARROWEST_WRAPPED = 60
"""sqlite3 wraps a cell at so many characters, and DuckDB later."""


class Printout:
    """Watches the rows of one file. `frame` is its lines from the header to the rule below that."""

    def __init__(self, dialect: Dialect, frame: Sequence[str]) -> None:
        self._dialect = dialect
        header, *_, rule = [line.rstrip("\r\n") for line in frame] if frame else ["", ""]
        self._psql_width = len(rule) if header.startswith(" ") and re.fullmatch(r"[-+]+", rule) else 0
        from_duckdb = len(frame) > 2
        markdown_from_sqlite = bool(re.fullmatch(r"\|[-|]+", rule)) and len(rule) == len(header)
        self._wraps_unmarked = from_duckdb or markdown_from_sqlite
        self._last_row: int | None = None
        self._distances: set[int] = set()
        self._rows = 0
        self._stated: list[int] = []

    def fault(self, row: Record, lines: list[str], first_line: int, used: Collection[int]) -> str:
        """What is wrong with a row of a table with rules, if anything."""
        filled = {cell.strip() for cell in row.cells} - {""}
        if filled and filled <= _ELLIPSES:
            return "stands for rows that were not printed"
        if any(row.cells[column].rstrip().endswith("…") for column in used if column < len(row.cells)):
            return "has a cell that was cut short"
        line = lines[row.line].rstrip("\r\n")
        if self._has_psql_mark(line) or self._may_continue(line, filled):
            return _WRAPPED
        # sqlite3 sets its rows apart only if some take several lines.
        above = lines[row.line - 1] if row.line else ""
        is_set_apart = RULE.fullmatch(above) or (not self._dialect.delimiter.strip() and not above.strip("\r\n"))
        number = first_line + row.line
        if self._last_row is not None and (is_set_apart or number == self._last_row + 1):
            self._distances.add(number - self._last_row)
        self._last_row = number
        return _WRAPPED if self._distances >= {1, 2} else ""

    def _has_psql_mark(self, line: str) -> bool:
        """It takes the place of the space at the end of a cell."""
        if not self._psql_width:
            return False
        return "+|" in line or ".|" in line or (len(line) == self._psql_width and line.endswith(("+", ".")))

    def _may_continue(self, line: str, filled: set[str]) -> bool:
        """The rest of a cell is text beside blanks; in a lone column, only the width gives it away."""
        if not self._wraps_unmarked or not filled:
            return False
        cells = line.split(self._dialect.delimiter or "\0")[1:-1]
        if len(cells) == 1:
            return len(cells[0].strip()) >= _NARROWEST_WRAPPED
        return not all(map(str.strip, cells)) and all(kind_of(cell) == "text" for cell in filled)

    def count(self, rows: int, lines: list[str]) -> None:
        self._rows += rows
        self._stated += stated_rows(lines, self._dialect)

    def miscount(self) -> str:
        """Once all rows are in: how they differ from the count in the footer, if they do."""
        if not self._stated or sum(self._stated) == self._rows:
            return ""
        return f"has {counted(self._rows, 'row')} where its footer counts {sum(self._stated):,}"
