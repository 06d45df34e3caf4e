"""From the first lines of a text file: its separator, its header, and where its rows begin."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.cells import column_key, kind_of, label, usual_kind
from bayescli.read.records import RULE, Dialect, MalformedError, Record, is_fence, records
from bayescli.read.settings import Reading
from bayescli.text import quoted

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 5_000
_MOST_TITLE_ROWS = 20
_UNIQ_WIDTHS = (7, 4)  # GNU and BSD
_USUAL_HEADERS = re.compile(
    r"(answer|response|category|class|colou?r|label|name|type|kind|value|status|choice|result|outcome|group)s?"
)


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    has_header: bool
    first_line: int
    """Where the rows begin, counted from 0."""
    sample: list[list[str]]
    title_lines: int = 0
    doubt: str = ""


def find_layout(lines: list[str], reading: Reading, wanted: Collection[str], source: str) -> Layout:
    """`wanted` holds the keys of the columns that the user has named."""
    start, delimiter = reading.skip, reading.delimiter
    while start < len(lines):
        line = lines[start].strip("\r\n")
        if declared := re.fullmatch(r'"?sep=(.)"?[,; ]*', line, re.IGNORECASE):
            delimiter = declared[1] if delimiter is None else delimiter
        elif line.strip() and not is_fence(line) and not re.fullmatch(r"#(#*|#* [^,;\t|]*|.*=.*)", line):
            break
        start += 1
    commented = any("stan_version" in line or "model =" in line for line in lines[:start])
    body = lines[start:]
    if not reading.header and delimiter is None and (counted := _uniq_dialect(body[:_SAMPLE_ROWS], wanted)):
        rows = _sample(body, counted)
        return Layout(counted, _numbered(len(rows[0].cells)), False, start, [row.cells for row in rows])
    framed = any(RULE.fullmatch(line) for line in body[:3]) and reading.header is not False
    plain = Dialect("", framed=framed, comments=commented)
    dialect = _find_dialect(body, plain, reading) if delimiter is None else plain._replace(delimiter=delimiter)
    if delimiter == " ":
        dialect = max((dialect._replace(delimiter=gap) for gap in ("  ", " ")), key=lambda d: _fit(body, d))
    if not (rows := _sample(body, dialect)):
        return Layout(dialect, [], False, start, [])
    width = _usual_width(rows)
    limits.check(width, limits.COLUMNS, f"columns in {source}")
    header, doubt = (0 if framed else None), ""
    if reading.header is not False and not (framed and rows[0].line < 2):
        header = _header_position(rows, width, wanted, bool(reading.header))
        if header is None and width == 1:
            header, doubt = _lone_column_header(body, dialect, source)
    if header is None:
        return Layout(dialect, _numbered(width), False, start, [row.cells for row in rows], doubt=doubt)
    names, below = [label(cell) for cell in rows[header].cells], rows[header + 1 :]
    if below and len(names) == width - 1 and _has_row_names(below, dialect):
        names.insert(0, "")
    # The header ends where the next record, empty or not, begins.
    end = rows[header].line + 1 + sum(len(re.findall("\r\n?|\n", cell)) for cell in rows[header].cells)
    return Layout(dialect, names, True, start + end, [row.cells for row in below], rows[header].line * bool(header))


def _numbered(width: int) -> list[str]:
    return [f"c{number}" for number in range(1, width + 1)]


def _sample(lines: list[str], dialect: Dialect) -> list[Record]:
    rows: list[Record] = []
    with suppress(MalformedError):
        for row in islice(records(lines[: 5 * _SAMPLE_ROWS], dialect), _SAMPLE_ROWS):
            rows.append(row)
            if len(rows) > _MOST_TITLE_ROWS and len(rows) * len(row.cells) > _SAMPLE_CELLS:
                break
    return rows


def _usual_width(rows: list[Record]) -> int:
    """Later rows weigh more, because titles come first; of two widths equally common, the wider."""
    widths = Counter(len(row.cells) for row in rows[len(rows) // 2 - 1 :] + rows)
    first = len(rows[0].cells)
    return (
        first
        if first > 1 and 2 * widths[first] >= len(rows) and first >= max(widths)
        else max(widths, key=lambda width: (widths[width], width))
    )


def _uniq_dialect(lines: list[str], wanted: Collection[str]) -> Dialect | None:
    matches = [re.fullmatch(r"( *)(\d+)(?: (.*))?", line.rstrip("\r\n")) for line in lines if line.strip()]
    found = [match for match in matches if match]
    if not found or len(found) < len(matches) or not any(match[3] for match in found):
        return None
    rests = [match[3] or "" for match in found]
    padded = any(match[1] for match in found)
    # Counts of a million and more have no padding to tell them from a table of two numbers.
    widths = _UNIQ_WIDTHS if padded else _UNIQ_WIDTHS[:1] * (len(found) > 1 or kind_of(rests[0]) != "number")
    aligned = any(all(len(m[1] + m[2]) == max(width, len(m[2])) for m in found) for width in widths)
    if not aligned or all(rest.startswith(" ") for rest in rests):
        return None
    splits = any(re.fullmatch(r"c([3-9]|\d\d+)", name) for name in wanted)
    return Dialect(_find_dialect(rests, Dialect(""), Reading()).delimiter or " " if splits else "", counted=True)


def _fit(lines: list[str], dialect: Dialect) -> float:
    """The share of the rows that the dialect splits into the usual number of cells, if that is over 1."""
    rows = _sample(lines, dialect)
    if not rows or (width := _usual_width(rows)) < 2:
        return 0.0
    return sum(len(row.cells) == width for row in rows) / len(rows)


def _find_dialect(lines: list[str], plain: Dialect, reading: Reading) -> Dialect:
    text = "".join(lines[:_SAMPLE_ROWS])
    marks = [mark for mark in "\t;|," if mark in text and mark not in (reading.decimal, reading.thousands)]
    if "," in text and "," not in marks and '"' in text:
        marks.append(",")
    fits = {mark: _fit(lines, plain._replace(delimiter=mark)) for mark in marks}
    for gap in ("  ", " ") if " " in text else ():
        rows = _sample(lines, plain._replace(delimiter=gap))
        # Spaces are common inside labels, so they separate only a table with numbers or outcomes in it.
        has_data = any(kind_of(cell) in ("number", "outcome") for row in rows[-1:] for cell in row.cells)
        fit = _fit(lines, plain._replace(delimiter=gap))
        if fit > 0.5 and (has_data or gap == "  ") and reading.thousands != " ":
            fits[gap] = fit * (1 if len(rows) == 1 or not any(fits.values()) else 0.8) - 1e-9
    best = max(fits, key=fits.__getitem__, default="")
    if not best or fits[best] == 0:
        # A header of several names over rows that are too short must not pass for one column.
        first = next((line for line in lines if line.strip()), "")
        return plain._replace(delimiter=next((m for m in marks if m in first and m + " " not in first), ""))
    if best == ",":
        # One name over numbers with decimal commas is one column, not a title over two.
        top, *rest = _sample(lines, plain) or [Record(0, [","])]
        lone = "," not in top.cells[0] and kind_of(top.cells[0]) != "number"
        if lone and all(kind_of(row.cells[0]) in ("number", "missing") for row in rest):
            return plain
    return plain._replace(delimiter=best)


def _header_position(rows: list[Record], width: int, wanted: Collection[str], certain: bool) -> int | None:
    kinds = [usual_kind(column) for column in zip(*(r.cells for r in rows[len(rows) // 2 :] if len(r.cells) == width))]
    typed = [column for column, kind in enumerate(kinds) if kind in ("number", "outcome")]
    used = 1 + max((column for column, kind in enumerate(kinds) if kind != "missing"), default=width - 1)
    named = {name for name in wanted if not re.fullmatch(r"c\d+|[\d.]+", name)}

    def is_data(cells: list[str]) -> bool:
        found = [(kind_of(cells[column]), kinds[column]) for column in typed if column < len(cells)]
        same = sum(kind == usual for kind, usual in found)
        return len(cells) >= used and same > 0 and (width > 2 or same == len(found)) and 2 * same > len(found)

    def is_full(cells: list[str]) -> bool:
        keys = [column_key(cell) for cell in cells]
        needed = [key for key, kind in zip(keys[1:], kinds[1:]) if kind != "missing"]
        return len(keys) >= used - (used > 2) and all(needed) and len(set(needed)) == len(needed)

    top = rows[:_MOST_TITLE_ROWS]
    first_data = next((i for i, row in enumerate(top) if is_data(row.cells)), len(top))
    scores = [len(named & set(map(column_key, row.cells))) for row in top[: first_data + 1]]
    if max(scores):
        return scores.index(max(scores))
    titles = [i for i in range(first_data) if is_full(top[i].cells)]
    # An empty row sets a title or a block of export details apart from the header.
    after_gap = [i for i in titles if i and top[i].line > top[i - 1].line + 1]
    if typed and first_data < len(top) and titles:
        return (after_gap[-1:] or titles)[0]
    later = [i for i in range(1, len(top) - 1) if top[i].line > top[i - 1].line + 1 and is_full(top[i].cells)]
    for i in later:
        if typed and all(kind_of(top[i].cells[c]) == "text" for c in typed) and is_data(top[i + 1].cells):
            return i if first_data < i else None
    if certain or (typed and first_data > 0 and any(kind_of(cell) == "text" for cell in top[0].cells)):
        return (titles or [0])[0]
    if typed:
        # pandas writes an empty corner before column numbers; a letter can name a column of yes and no.
        corner = not top[0].cells[0].strip() and [c.strip() for c in top[0].cells[1:3]] == ["0", "1"][: width - 1]
        letter = width == 1 and top[0].cells[0] == "y" and all(len(row.cells[0]) > 1 for row in rows[1:])
        return 0 if (corner and width > 1) or (letter and len(rows) > 1) else None
    if width == 1 or (wanted and not named) or not titles:
        return None
    header = (after_gap[:1] or titles)[0] if len(top[0].cells) < width or not is_full(top[0].cells) else 0
    recurs = any(a == b != "" for row in rows[header + 1 :] for a, b in zip(row.cells, top[header].cells))
    return None if recurs or any("=" in cell for cell in top[header].cells) else header


def _has_row_names(rows: list[Record], dialect: Dialect) -> bool:
    """R's write.table leaves the row names without a header."""
    firsts = [row.cells[0] for row in rows]
    counting = firsts == [str(number) for number in range(1, len(rows) + 1)]
    distinct = len(set(firsts)) == len(firsts) and any(row.cells[-1].strip() for row in rows)
    return distinct and (usual_kind(firsts) == "text" or dialect.delimiter != "," or (counting and len(rows) > 2))


def _lone_column_header(lines: list[str], dialect: Dialect, source: str) -> tuple[int | None, str]:
    """A lone column of labels keeps its first line, unless that is plainly a name."""
    cells: list[str] = []
    with suppress(MalformedError):
        cells += (label(row.cells[0]) for row in records(lines, dialect))
    seen = Counter(cells)
    if len(cells) < 2 or seen[cells[0]] > 1 or kind_of(cells[0]) != "text":
        return None, ""
    if _USUAL_HEADERS.fullmatch(cells[0].lower()):
        return 0, ""
    alone = sum(count == 1 for count in seen.values()) == 1
    if (alone and len(cells) > 4) or source.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        raise BayesError(
            f"the first line of {source}, {quoted(cells[0])}, occurs only once and may be a header or a label; "
            "say which with --header or --no-header"
        )
    return None, f"the first line, {quoted(cells[0])}, is read as a label; if it is a header, give --header"
