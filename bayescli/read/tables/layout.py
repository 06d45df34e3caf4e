"""From the first lines of a text file: its separator, its header, and where its rows begin."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from bayescli import limits
from bayescli.read.settings import Reading
from bayescli.read.tables.cells import column_key, kind_of, label
from bayescli.read.tables.header import HeaderSearch, has_row_names, lone_column_header
from bayescli.read.tables.records import RULE, Dialect, MalformedError, Record, is_fence, records
from bayescli.read.tables.separators import find_dialect, sample, stated_dialect, uniq_dialect, usual_width

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,; ]*', re.IGNORECASE)
_COMMENT = re.compile(r"#(#*|#* [^,;\t|]*|.*=.*)")
_FRAME_LINES = 3
"""A header, a row of types and a rule; or a header between two rules."""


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
    """`wanted` holds the keys of the columns that the user has named.

    Raises MalformedError, with its line counted from the top, if not even one row can be read.
    """
    start, delimiter = _preamble(lines, reading)
    body, comments = lines[start:], [line for line in lines[reading.skip : start] if line.startswith("#")]
    dialect = None if reading.header or delimiter is not None else uniq_dialect(body, wanted)
    if dialect is None:
        from_stan = any("stan_version" in line or "model =" in line for line in comments)
        lone = Dialect("", framed=reading.header is not False and _is_framed(body), comments=from_stan)
        dialect = find_dialect(body, lone, reading) if delimiter is None else stated_dialect(body, lone, delimiter)
    if not (rows := sample(body, dialect)):
        next(records([*"\n" * start, *body], dialect), None)
        return Layout(dialect, [], False, start, [])
    width = len(rows[0].cells) if dialect.counted else usual_width(rows)
    limits.check(width, limits.COLUMNS, f"columns in {source}")
    header, doubt = None, ""
    if reading.header is not False and not dialect.counted:
        header, doubt = _find_header(body, dialect, rows, wanted, bool(reading.header), source)
        if (header is None or reading.header) and (names := _commented_names(comments, rows, wanted)):
            return Layout(dialect, names, True, start, [row.cells for row in rows])
    if header is None:
        names = [f"c{number}" for number in range(1, width + 1)]
        return Layout(dialect, names, False, start, [row.cells for row in rows], len(comments), doubt)
    names, below = [label(cell) for cell in rows[header].cells], rows[header + 1 :]
    if below and len(names) == width - 1 and has_row_names(below, dialect):
        names.insert(0, "")
    end = _end_of_header(body, rows[header], dialect)
    titles = rows[header].line if header else 0
    return Layout(dialect, names, True, start + end, [row.cells for row in below if row.line >= end], titles)


def _preamble(lines: list[str], reading: Reading) -> tuple[int, str | None]:
    """Where the table begins, past comments and Excel's `sep=` line; and its separator, if that is stated."""
    start, delimiter = reading.skip, reading.delimiter
    while start < len(lines):
        line = lines[start].strip("\r\n")
        if declared := _SEPARATOR_LINE.fullmatch(line):
            delimiter = declared[1] if delimiter is None else delimiter
        elif line.strip() and not is_fence(line) and not _COMMENT.fullmatch(line):
            break
        start += 1
    return start, delimiter


def _is_framed(lines: list[str]) -> bool:
    """Whether rules are drawn around the header. A bare `--` is more likely a label."""
    return any(RULE.fullmatch(line) and line.strip() != "--" for line in lines[:_FRAME_LINES])


def _find_header(
    lines: list[str], dialect: Dialect, rows: list[Record], wanted: Collection[str], certain: bool, source: str
) -> tuple[int | None, str]:
    if dialect.framed and rows[0].line < 2 and _rule_below(lines, rows[0]):
        return 0, ""
    width = usual_width(rows)
    filled = [row for row in rows if "".join(row.cells).strip()] or rows
    if (header := HeaderSearch(filled, width).position(wanted, certain)) is not None:
        return rows.index(filled[header]), ""
    if width > 1:
        return None, ""
    labels: list[str] = []
    with suppress(MalformedError):
        labels += (label(row.cells[0]) for row in records(lines, dialect))
    return lone_column_header(labels, source)


def _rule_below(lines: list[str], header: Record) -> int:
    """The line of the rule under a header, or 0. DuckDB's boxes put a row of types in between."""
    for line in range(header.line + 1, min(header.line + _FRAME_LINES, len(lines))):
        if RULE.fullmatch(lines[line]) and (line == header.line + 1 or lines[line].startswith("├")):
            return line
    return 0


def _end_of_header(lines: list[str], header: Record, dialect: Dialect) -> int:
    if dialect.framed and (rule := _rule_below(lines, header)):
        return rule
    return header.line + 1 + sum(len(re.findall("\r\n?|\n", cell)) for cell in header.cells)


def _commented_names(comments: list[str], rows: list[Record], wanted: Collection[str]) -> list[str]:
    """numpy and gnuplot write the header as a comment, `# x y`, with a word for each column."""
    words = comments[-1].lstrip("#").split() if comments else []
    fits = len(set(map(column_key, words))) == len(words) == len(rows[0].cells) and "=" not in "".join(words)
    by_number = any(re.fullmatch(r"c\d+", name) for name in wanted)
    return list(map(label, words)) if fits and not by_number and "number" in map(kind_of, rows[0].cells) else []
