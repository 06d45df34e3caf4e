"""Which of a file's first rows, if any, names its columns."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise

from bayescli.errors import BayesError
from bayescli.read.tables.cells import column_key, kind_of, usual_kind
from bayescli.read.tables.text.records import Dialect, Record
from bayescli.read.tables.text.separators import MOST_TITLE_ROWS
from bayescli.text import quoted

_USUAL_HEADERS = re.compile(
    r"(answer|response|category|class|colou?r|label|name|type|kind|value|status|choice|result|outcome|group)s?"
)
# Above numbers or outcomes, these are odd cells and must not vanish as a header.
NO_NAME = re.compile(
    r"[-–—?.]*|na|nan|null|none|n/a|#\w+/\w+!?|#\w+[!?]|[+-]?inf(inity)?|\W*\d[\d.,]*\W*[a-z]?"
    r"|maybe|unsure|not sure|unknown|undecided|abstain|don.?t know"
)
_PANDAS_HEADER = ["", "0", "1"]
"""How pandas begins the header of a frame whose columns have no names."""
_FEWEST_TO_STAND_OUT = 5
"""Among fewer labels, it is no surprise that just one occurs only once."""


class HeaderSearch:
    """A header shows as text above columns of numbers or outcomes, which are called typed here."""

    def __init__(self, rows: list[Record], width: int) -> None:
        self.rows, self.width, self.top = rows, width, rows[:MOST_TITLE_ROWS]
        lower = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) == width]
        # Files that were joined with `cat` repeat their header.
        lower = [cells for cells in lower if cells != rows[0].cells] or lower
        self.kinds = [_column_kind(column) for column in zip(*lower)]
        self.typed = [column for column, kind in enumerate(self.kinds) if kind in ("number", "outcome")]
        filled = [column for column, kind in enumerate(self.kinds) if kind != "missing"]
        self.used_width = filled[-1] + 1 if filled else width
        self.first_data = next((i for i, row in enumerate(self.top) if self._is_data(row)), len(self.top))
        self.candidates = [i for i in range(self.first_data) if self._names_every_column(self.top[i])]
        self.candidates = [i for i in self.candidates if not self.top[i].cells[0].startswith("# ")] or self.candidates

    def position(self, wanted: Collection[str], certain: bool) -> int | None:
        """`wanted` holds the keys of the columns that the user has named; `certain` is --header."""
        named = {name for name in wanted if not re.fullmatch(r"c\d+|[\d.]+", name)}
        scores = [len(named & set(map(column_key, row.cells))) for row in self.top[: self.first_data + 1]]
        if max(scores):
            return scores.index(max(scores))
        found = self._above_typed_columns() if self.typed else None
        if found is None and certain:
            return (self.candidates or [0])[0]
        # A user who writes c1 and c2 knows that there is no header.
        if self.typed or self.width == 1 or (wanted and not named):
            return found
        return self._above_text()

    def _is_data(self, row: Record) -> bool:
        agreeing = [kind_of(row.cells[c]) == self.kinds[c] for c in self.typed if c < len(row.cells)]
        enough = 2 * sum(agreeing) > len(agreeing) and (self.width > 2 or all(agreeing))
        return len(row.cells) >= self.used_width and enough

    def _names_every_column(self, row: Record) -> bool:
        """The first column may go without, as row names do."""
        keys = [column_key(cell) for cell in row.cells]
        needed = [key for key, kind in zip(keys[1:], self.kinds[1:]) if kind != "missing"]
        long_enough = len(keys) >= self.used_width - (self.used_width > 2)
        return long_enough and all(needed) and len(set(needed)) == len(needed) and not self._is_odd_data(row)

    def _is_odd_data(self, row: Record) -> bool:
        """A full row with no name above any typed column, such as `red,NA`."""
        if not self.typed or len(row.cells) < self.used_width:
            return False
        if self.width == 1 and self.kinds == ["outcome"] and sum(r.cells == row.cells for r in self.rows) > 1:
            return True
        return all(NO_NAME.fullmatch(column_key(row.cells[column])) for column in self.typed)

    def _follows_gap(self, position: int) -> bool:
        """An empty row sets a title or a block of export details apart from the header."""
        return position > 0 and self.top[position].line > self.top[position - 1].line + 1

    def _above_typed_columns(self) -> int | None:
        top = self.top
        if self.candidates and self.first_data < len(top):
            return max(filter(self._follows_gap, self.candidates), default=self.candidates[0])
        # Export details, such as `Rows,120`, can look like data.
        for i in filter(self._follows_gap, range(len(top) - 1)):
            cells = top[i].cells
            all_text = all(column < len(cells) and kind_of(cells[column]) == "text" for column in self.typed)
            if all_text and self._names_every_column(top[i]) and self._is_data(top[i + 1]):
                return i if self.first_data < i else None
        first = [cell.strip() for cell in top[0].cells]
        if self.first_data > 0 and "text" in map(kind_of, first) and not self._is_odd_data(top[0]):
            return (self.candidates or [0])[0]
        numbered_by_pandas = self.width > 1 and first[: len(_PANDAS_HEADER)] == _PANDAS_HEADER[: self.width]
        y_over_words = first == ["y"] and len(top) > 1 and all(len(row.cells[0]) > 1 for row in self.rows[1:])
        return 0 if numbered_by_pandas or y_over_words else None

    def _above_text(self) -> int | None:
        """In a table of text alone, the first full row is a header unless its cells come again below."""
        if not self.candidates:
            return None
        header = 0
        if len(self.top[0].cells) < self.width or self.candidates[0] > 0:
            header = min(filter(self._follows_gap, self.candidates), default=self.candidates[0])
        names = self.top[header].cells
        recurs = any(cell == name != "" for row in self.rows[header + 1 :] for cell, name in zip(row.cells, names))
        return None if recurs or any("=" in name for name in names) else header


def _column_kind(cells: tuple[str, ...]) -> str:
    """In a short file, one bad cell must not hide a column of numbers."""
    kind = usual_kind(cells)
    return "number" if len(cells) == 2 and kind_of(cells[0]) == "number" else kind


def survey_rows(below: list[Record]) -> int:
    """How many of the rows below a header continue it, by the fixed words of Qualtrics and SurveyMonkey."""
    for count, row in enumerate(below[:2], 1):
        if any(cell.startswith('{"ImportId":') for cell in row.cells):
            return count
    first = [cell.strip() for row in below[:1] for cell in row.cells]
    return int(first[:1] == [""] and not {"Response", "Open-Ended Response"}.isdisjoint(first))


def has_row_names(rows: list[Record], dialect: Dialect) -> bool:
    """R's write.table leaves the row names without a header."""
    firsts = [row.cells[0] for row in rows]
    counting = len(rows) > 2 and firsts == [str(number) for number in range(1, len(rows) + 1)]
    distinct = len(set(firsts)) == len(firsts) and any(row.cells[-1].strip() for row in rows)
    # With commas, the extra cell could come from a number such as 1,500.
    return distinct and (dialect.delimiter != "," or counting or usual_kind(firsts) == "text")


def lone_column_header(labels: list[str], source: str) -> tuple[int | None, str]:
    """A lone column of labels keeps its first line, unless that is plainly a name. Also gives any doubt."""
    seen = Counter(labels)
    if len(labels) < 2 or kind_of(first := labels[0]) != "text":
        return None, ""
    # The header of files that were joined comes again, but never last or twice running.
    if _USUAL_HEADERS.fullmatch(first.lower()) and labels[-1] != first and (first, first) not in pairwise(labels):
        return 0, ""
    if seen[first] > 1 or NO_NAME.fullmatch(first.lower()):
        return None, ""
    stands_out = len(labels) >= _FEWEST_TO_STAND_OUT and sum(count == 1 for count in seen.values()) == 1
    if stands_out or source.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        raise BayesError(
            f"the first line of {source}, {quoted(first)}, occurs only once and may be a header or a label; "
            "say which with --header or --no-header"
        )
    return None, f"the first line, {quoted(first)}, is read as a label; if it is a header, give --header"
