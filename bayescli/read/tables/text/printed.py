"""Tables that were printed for people: each sign that a line is not one whole row ends in a refusal."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.text.records import RULE, Dialect, Record, stated_rows
from bayescli.text import counted, quoted

ASK_FOR_CSV = "ask the tool that printed this table for CSV (psql --csv, sqlite3 -csv, duckdb -csv, R's write.csv)"
_ELLIPSES = {"·", "…", "⋮", "...", ".."}
_SIGNS = (*_ELLIPSES, "+|", ".|", "+\n", ".\n", "+\r", ".\r")
"""Without any of these, rows need no closer look."""
_WRAPPED = "has a cell that takes more than one line"
_NARROWEST_WRAPPED = 60
"""sqlite3 wraps a cell at so many characters, and DuckDB later."""


class Fault(NamedTuple):
    position: int
    problem: str


class Printout:
    """Watches the rows of one file. `frame` is its lines from the header to the rule below that."""

    def __init__(self, dialect: Dialect, frame: Sequence[str]) -> None:
        self._dialect = dialect
        header, *_, rule = [line.rstrip("\r\n") for line in frame] if frame else ["", ""]
        self._psql_width = len(rule) if header.startswith(" ") and re.fullmatch(r"[-+]+", rule) else 0
        self._is_underlined = bool(re.fullmatch(r"[- ]+", rule))
        self._is_lone_underlined = bool(re.fullmatch(r"-+", rule))
        self._from_duckdb = len(frame) > 2
        markdown_from_sqlite = bool(re.fullmatch(r"\|[-|]+", rule)) and len(rule) == len(header)
        self._wraps_unmarked = self._from_duckdb or markdown_from_sqlite
        self._is_lone_markdown = markdown_from_sqlite and rule.count("|") == 2
        self._dashes = ""
        self._last_row: int | None = None
        self._spacings: set[str] = set()
        self._stated: list[int] = []

    def first_fault(self, rows: list[Record], lines: list[str], first_line: int, used: Collection[int]) -> Fault | None:
        """Among the rows of a table with rules. `used` are the columns that are read."""
        if not self._dialect.framed or not rows:
            return None
        text = "".join(lines[rows[0].line : rows[-1].line + 1])
        is_unbroken = rows[-1].line - rows[0].line == len(rows) - 1
        is_plain = is_unbroken and not self._wraps_unmarked and not any(sign in text for sign in _SIGNS)
        for position, row in enumerate(rows):
            if is_plain and 1 < position < len(rows) - 1:
                continue
            if problem := self._problem(row.cells, lines[row.line].rstrip("\r\n"), used):
                return Fault(position, problem)
            if self._is_unevenly_spaced(first_line + row.line, lines[row.line - 1] if row.line else ""):
                return Fault(position, _WRAPPED)
        return None

    def _problem(self, cells: list[str], line: str, used: Collection[int]) -> str:
        filled = {cell.strip() for cell in cells} - {""}
        if filled and filled <= _ELLIPSES:
            return "stands for rows that were not printed"
        if self._from_duckdb and any(cells[c].rstrip().endswith("…") for c in used if c < len(cells)):
            return "has a cell that was cut short"
        if self._is_lone_markdown and any(kind_of(cell) == "text" for cell in filled):
            return "may be a whole cell or one of its lines, which a lone column of Markdown does not show"
        return _WRAPPED if self._has_psql_mark(line) or self._may_continue(line, filled) else ""

    def _is_unevenly_spaced(self, number: int, above: str) -> bool:
        """sqlite3 sets its rows apart only if some take several lines."""
        if number - 1 == self._last_row:
            self._spacings.add("adjacent")
        elif number - 2 == self._last_row and (RULE.fullmatch(above) or (self._is_underlined and not above.strip())):
            self._spacings.add("apart")
        self._last_row = number
        return len(self._spacings) > 1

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

    def read_footers(self, lines: list[str]) -> None:
        self._stated += stated_rows(lines, self._dialect)
        if self._is_lone_underlined:
            self._dashes = next((line.strip() for line in lines if RULE.fullmatch(line)), self._dashes)

    def miscount(self, rows: int) -> str:
        """Once all rows are in: why their number is in doubt, if it is."""
        if self._dashes and not self._stated:
            return f"has a line {quoted(self._dashes)}, which may be a rule or a label"
        if not self._stated or sum(self._stated) == rows:
            return ""
        return f"has {counted(rows, 'row')} where its footer counts {sum(self._stated):,}"
