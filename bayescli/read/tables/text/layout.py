"""From the first lines of a text file: its separator, its header, and where its rows begin."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables.blocks import Head
from bayescli.read.tables.cells import Missing, column_key, kind_of, label
from bayescli.read.tables.text.header import HeaderSearch, has_row_names, lone_column_header, survey_rows
from bayescli.read.tables.text.printed import ASK_FOR_CSV
from bayescli.read.tables.text.records import RULE, Dialect, MalformedError, Record, is_fence, records
from bayescli.read.tables.text.separators import find_dialect, sample, stated_dialect, uniq_dialect, usual_width
from bayescli.text import counted

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,; ]*', re.IGNORECASE)
_COMMENT = re.compile(r"#(#*|#* [^,;\t|]*|.*=.*)")
_COMMENT_MARK = re.compile(r"^# +(?!of )")
_FRAME_LINES = 3
"""A header, a row of types and a rule; or a header between two rules."""
_JUDGED_LINES = 1000


class Layout(NamedTuple):
    """Lines are counted from 0."""

    dialect: Dialect
    names: list[str]
    first_line: int
    """Where the rows begin."""
    sample: list[Record]
    header_rows: Sequence[list[str]] = ()
    """The names as they are written, and any rows of types or descriptions."""
    header_line: str = ""
    frame: Sequence[str] = ()
    """The lines from the header to the rule below it, if there is one."""
    title_lines: int = 0
    doubt: str = ""

    def described(self) -> str:
        rows = 1 if self.frame else len(self.header_rows)
        header = {0: "" if self.dialect.counted else "no header", 1: "header"}.get(rows, counted(rows, "header row"))
        title = counted(self.title_lines, "title line") + " skipped" if self.title_lines else ""
        return ", ".join(filter(None, [self.dialect.described(), header, title]))


def find_layout(head: Head, reading: Reading, wanted: Collection[str], source: str) -> Layout:
    """`wanted` holds the keys of the columns that the user has named.

    Raises MalformedError, with its line counted from the top, if not even one row can be read.
    """
    lines = head.lines
    start, delimiter = _preamble(lines, reading.delimiter)
    comments = [line for line in lines[:start] if line.startswith("#")]
    dialect = _dialect(lines[start:], comments, reading._replace(delimiter=delimiter), wanted, source)
    lines = [*"\n" * start, *lines[start:]]
    if not (rows := [Record(start + row.line, row.cells) for row in sample(lines[start:], dialect)]):
        next(records(lines, dialect), None)
        return Layout(dialect, [], start, [])
    width = len(rows[0].cells) if dialect.counted else usual_width(rows)
    limits.check(width, limits.COLUMNS, f"columns in {source}")
    header, doubt = None, ""
    if reading.header is not False and not dialect.counted:
        header, doubt = _find_header(lines, dialect, rows, wanted, reading, source)
        if (header is None or reading.header) and (names := _commented_names(comments, rows, wanted)):
            return Layout(dialect, names, start, rows, [names])
    if header is None:
        names = [f"c{number}" for number in range(1, width + 1)]
        return Layout(dialect, names, start, rows, title_lines=len(comments), doubt=doubt)
    if not any(column_key(cell) in wanted for cell in rows[header].cells):
        _refuse_table_as_title(rows[:header], head, source)
    titles = rows[header].line - start if header else 0
    return _under_header(lines, dialect, rows[header:], width)._replace(title_lines=titles)


def _dialect(lines: list[str], comments: list[str], reading: Reading, wanted: Collection[str], source: str) -> Dialect:
    if any(line.startswith("# A tibble:") for line in comments):
        raise BayesError(f"{source} is a printed tibble, whose numbers are rounded and rows cut off; {ASK_FOR_CSV}")
    if lines and re.match(r"((Name|Length): .*, )?dtype: \w+\s*$", lines[-1]):
        raise BayesError(f"{source} is a printed pandas Series; save it with to_csv")
    if lines and lines[0].startswith("-[ RECORD "):
        raise BayesError(f"{source} has a line for each cell, as psql -x prints it; {ASK_FOR_CSV}")
    if not reading.header and reading.delimiter is None and (uniq := uniq_dialect(lines, wanted, source)):
        return uniq
    from_stan = any("stan_version" in line or "model =" in line for line in comments)
    lone = Dialect("", framed=reading.header is not False and _is_framed(lines, wanted), comments=from_stan)
    if reading.delimiter is not None:
        return stated_dialect(lines, lone, reading.delimiter)
    # The rule under the header of aligned columns shows their gaps, however many cells are empty.
    if lone.framed and _is_underlined(lines, 0) and " " in lines[1]:
        return lone._replace(delimiter="  ")
    return find_dialect(lines, lone, reading)


def _refuse_table_as_title(above: list[Record], head: Head, source: str) -> None:
    """The details of an export hold a number here and there, but not rows of them."""
    rows = [row for row in above if list(map(kind_of, row.cells)).count("number") > 1]
    if len(rows) > 1:
        end = head.number(rows[-1].line)
        raise BayesError(
            f"{source} holds two tables; give --lines -{end} for the first, or --skip {end} for the second"
        )


def _under_header(lines: list[str], dialect: Dialect, rows: list[Record], width: int) -> Layout:
    """The first of the rows is the header."""
    header, names = rows[0], [label(cell) for cell in rows[0].cells]
    names[0] = _COMMENT_MARK.sub("", names[0])
    if rule := _rule_below(lines, header) if dialect.framed else 0:
        count, end = sum(row.line <= rule for row in rows), rule + 1
    else:
        count = 1 + survey_rows(rows[1:])
        last = rows[count - 1]
        end = last.line + 1 + sum(len(re.findall("\r\n?|\n", cell)) for cell in last.cells)
    below = rows[count:]
    # R sets row names flush left, so what is indented is the first word of a label.
    indented = dialect.is_aligned() and any(lines[row.line].startswith(" ") for row in below)
    if below and len(names) == width - 1 and has_row_names(below, dialect) and not indented:
        names.insert(0, "")
    frame = lines[header.line : rule + 1] if rule else []
    return Layout(dialect, names, end, below, [row.cells for row in rows[:count]], lines[header.line], frame)


def _preamble(lines: list[str], delimiter: str | None) -> tuple[int, str | None]:
    """Where the table begins, past comments and Excel's `sep=` line; and its separator, if that is stated."""
    start = 0
    for number, line in enumerate(line.strip("\r\n") for line in lines):
        if declared := _SEPARATOR_LINE.fullmatch(line):
            delimiter = declared[1] if delimiter is None else delimiter
        if declared or is_fence(line) or _COMMENT.fullmatch(line) or (not line.strip() and start == number):
            start = number + 1
        elif line.startswith("# "):
            # With a separator in it, a comment may be the header if no other follows.
            start = number
        elif not line.startswith("#"):
            break
    return start, delimiter


def _is_framed(lines: list[str], wanted: Collection[str]) -> bool:
    """Whether rules are drawn around the header, or psql has printed one column without any."""
    if any(RULE.fullmatch(line) and line.strip() != "--" for line in lines[:_FRAME_LINES]):
        return True
    # One or two dashes are more likely a label, and so is a single letter above them.
    if _is_underlined(lines, 0) and (len(lines[1].strip()) > 1 or column_key(lines[0]) in wanted):
        return True
    top = lines[:_JUDGED_LINES]
    is_indented = all(line.startswith((" ", "\r", "\n")) for line in top)
    return is_indented and any(line.startswith(" ") and line.isspace() for line in top)


def _is_underlined(lines: list[str], line: int) -> bool:
    """As sqlite3 does it: with dashes to just the width of each column."""
    name, below = [text.rstrip("\r\n") for text in [*lines[line : line + 2], "", ""][:2]]
    fits = len(name.rstrip()) <= len(below) <= len(name)
    return name[:1].isalpha() and fits and bool(re.fullmatch(r"-+(  -+)*", below))


def _find_header(
    lines: list[str], dialect: Dialect, rows: list[Record], wanted: Collection[str], reading: Reading, source: str
) -> tuple[int | None, str]:
    if dialect.framed and _rule_below(lines, rows[0]):
        return 0, ""
    width, missing = usual_width(rows), Missing.of(reading.na)
    filled = [row for row in rows if "".join(row.cells).strip()] or rows
    search = HeaderSearch([Record(row.line, missing.blanked(row.cells)) for row in filled], width)
    if (header := search.position(wanted, bool(reading.header))) is not None:
        return rows.index(filled[header]), ""
    if width > 1:
        return None, ""
    labels: list[str] = []
    with suppress(MalformedError):
        labels += (label(row.cells[0]) for row in records(lines, dialect))
    return lone_column_header(missing.blanked(labels), source)


def _rule_below(lines: list[str], header: Record) -> int:
    """The line of the rule under a header, or 0. DuckDB's boxes put a row of types in between."""
    if _is_underlined(lines, header.line):
        return header.line + 1
    for line in range(header.line + 1, min(header.line + _FRAME_LINES, len(lines))):
        if RULE.fullmatch(lines[line]) and (line == header.line + 1 or lines[line].startswith(("├", "└"))):
            return line
    return 0


def _commented_names(comments: list[str], rows: list[Record], wanted: Collection[str]) -> list[str]:
    """numpy and gnuplot write the header as a comment, `# x y`, with a word for each column."""
    words = next(filter(None, (comment.lstrip("#").split() for comment in reversed(comments))), [])
    fits = len(set(map(column_key, words))) == len(words) == len(rows[0].cells) and "=" not in "".join(words)
    by_number = any(re.fullmatch(r"c\d+", name) for name in wanted)
    return list(map(label, words)) if fits and not by_number and "number" in map(kind_of, rows[0].cells) else []
