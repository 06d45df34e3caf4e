"""Text to records, line by line. This path defines what a file means."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bayescli import limits

csv.field_size_limit(limits.LINE_BYTES)

# The rules and footers that database shells and Markdown draw around a table.
RULE = re.compile(r"(?=.*(--|==|──))[\s|+:=─-╿-]*")
_FOOTER = re.compile(r"\((\d+) rows?(?: affected)?\)|(\d+) rows? in set.*|\[(\d+) rows x \d+ columns\]|\x1a")
# Under rules, also psql's in any language, and DuckDB's with its parts on one line or several.
_FRAMED_FOOTER = _FOOTER.pattern + r"|\((\d+) (?!shown)\w+\)|[│\s]*(?:(?:(\d+) rows?|\d+ columns?|\(\d+ shown\))\s*)+│?"
_FENCE = re.compile(r"(```|~~~)\w*")
# A row of dashes is no rule if it has spaces inside its bars, or only two of them.
_DECORATION = rf"(?![|│] |.* [|│] |--$){RULE.pattern}|{_FRAMED_FOOTER}|{_FENCE.pattern}"
_WIDE_GAP = re.compile(r" {2,}|\t")
COUNTED_LINE = re.compile(r" *(\d+)(?: (.*))?")


class Dialect(NamedTuple):
    delimiter: str
    """One character; for aligned columns, one space or two; for a lone column, nothing."""
    counted: bool = False
    """Each line starts with its count, as from `uniq -c`."""
    framed: bool = False
    comments: bool = False
    keeps_empty_lines: bool = False
    """In a lone column, where an empty line is a missing value."""

    def is_plain(self) -> bool:
        return not (self.counted or self.framed or self.comments or self.is_aligned())

    def is_aligned(self) -> bool:
        return self.delimiter.startswith(" ")

    def is_printed(self) -> bool:
        """Laid out for people, and not separated for programs."""
        return not self.counted and (self.is_aligned() or (self.framed and self.delimiter not in (",", ";", "\t")))

    def described(self) -> str:
        names = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces", "  ": "spaces", "": ""}
        names["│"] = names["|"]
        return "uniq -c" if self.counted else names.get(self.delimiter, f"'{self.delimiter}'")


class Record(NamedTuple):
    line: int
    """Counted from 0 within the text."""
    cells: list[str]


class MalformedError(Exception):
    def __init__(self, line: int, problem: str, unfinished: bool = False) -> None:
        self.line, self.problem, self.unfinished = line, problem, unfinished


def lines_of(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def is_fence(line: str) -> bool:
    return _FENCE.fullmatch(line.strip()) is not None


def is_trailer(line: str) -> bool:
    """What may follow the last row of any table: a code fence, psql's row count, or DOS's end mark."""
    return is_fence(line) or _FOOTER.fullmatch(line.strip()) is not None


def stated_rows(lines: list[str], dialect: Dialect) -> list[int]:
    """The row counts in any footers."""
    if dialect.framed:
        footers = map(re.compile(_FRAMED_FOOTER).fullmatch, map(str.strip, lines))
    else:
        footers = map(_FOOTER.fullmatch, islice(filter(None, map(str.strip, reversed(lines))), 1))
    return [int(count) for footer in footers if footer for count in footer.groups() if count]


def records(lines: list[str], dialect: Dialect) -> Iterator[Record]:
    """Every record that is not empty."""
    if dialect.counted:
        yield from _counted_records(lines, dialect)
        return
    if dialect.framed:
        yield from _framed_records(lines, dialect)
        return
    last = next((number for number in reversed(range(len(lines))) if lines[number].strip()), None)
    if last is not None and is_trailer(lines[last]):
        lines = lines[:last]
    if not dialect.is_plain():
        lines = [_undecorated(line, dialect) for line in lines]
    if dialect.delimiter == "  ":
        lines, dialect = [_WIDE_GAP.sub("\t", line) for line in lines], Dialect("\t")
    # No text holds a NUL, so a lone column is never split.
    reader = csv.reader(lines, delimiter=dialect.delimiter or "\0", strict=True, skipinitialspace=True)
    line, lone_missing = 0, None if dialect.delimiter else '""'
    try:
        for cells in reader:
            # In a lone column, pandas writes a missing value as "" to tell it from an empty line.
            if cells and (cells[0].strip() or "".join(cells).strip() or lines[line].strip() == lone_missing):
                yield Record(line, cells)
            elif dialect.keeps_empty_lines:
                yield Record(line, [""])
            line = reader.line_num
    except csv.Error as error:
        if "expected after" in str(error):
            raise MalformedError(line, "has text after a closing quote; double any quote inside quotes") from error
        raise MalformedError(line, "opens a quote that is never closed", "end of data" in str(error)) from error


def _undecorated(line: str, dialect: Dialect) -> str:
    bare = line.strip()
    if is_fence(bare) or (dialect.comments and bare.startswith("#")):
        return "\n"
    return bare + "\n" if dialect.is_aligned() else line


def _framed_records(lines: list[str], dialect: Dialect) -> Iterator[Record]:
    """Nothing is quoted here, and a row of blanks is one of NULLs."""
    is_printed, is_aligned, has_bars = dialect.is_printed(), dialect.is_aligned(), dialect.delimiter in ("|", "│")
    decoration = re.compile(_DECORATION)
    for number, line in enumerate(lines):
        bare = line.strip()
        if decoration.fullmatch(bare) or (not bare and (has_bars or not line.strip("\r\n"))):
            continue
        if not is_aligned:
            cells = line.rstrip("\r\n").split(dialect.delimiter or "\0")
        else:
            cells = bare.split() if dialect.delimiter == " " else _WIDE_GAP.split(bare)
        if "NULL" in line:
            cells = ["" if cell.strip() == "NULL" else cell for cell in cells]
        if is_printed or "".join(cells).strip():
            yield Record(number, cells or [""])


def _counted_records(lines: list[str], dialect: Dialect) -> Iterator[Record]:
    for number, line in enumerate(lines):
        if not line.strip() or is_fence(line):
            continue
        if not (match := COUNTED_LINE.fullmatch(line.rstrip("\r\n"))):
            raise MalformedError(number, "is not a count and a label, as the lines of uniq -c above it are")
        rest = match[2] or ""
        if rest.strip() and dialect.delimiter:
            try:
                parts = [cell for record in records([rest], Dialect(dialect.delimiter)) for cell in record.cells]
            except MalformedError as error:
                raise MalformedError(number, error.problem) from error
            yield Record(number, [match[1], *parts])
        else:
            yield Record(number, [match[1], rest])
