"""A delimited or aligned text file, as chunks."""

import math
import re
from collections.abc import Collection, Generator, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File, Wanted
from bayescli.read.tables.layout import find_layout
from bayescli.read.tables.pipeline import parsed_ahead
from bayescli.read.tables.records import MalformedError, Record, is_trailer, lines_of, records
from bayescli.read.tables.source import HEAD_BYTES, Source, decoded
from bayescli.read.tables.totals import MOST_FOOTNOTES, total_position
from bayescli.text import counted, quoted

_ROWS_AT_ONCE = 50_000
"""Bounds the memory of the line-by-line reader, which makes an object of every cell."""
_SHORT_BLOCK = 2000
"""Bytes. A shorter block is read line by line."""
_TAIL_BYTES = 4000
"""The end of a block that is searched for a totals row and its footnotes."""
_TRAILER_BYTES = 100
"""Enough for a last line such as `(120 rows)`."""
_HEAD_LINES = 25
"""The least that is read before the layout is judged: the most title rows, a header and a few rows of data."""
_SURELY_SAMPLED = 20
"""A file of fewer lines is in the sample whole, however wide it is."""


class _Parsed(NamedTuple):
    columns: dict[int, Cells]
    lines: int
    marks: dict[int, str | None]
    """The decimal marks that were assumed, which an earlier block may since have overturned."""


class TextFile(File):
    def __init__(self, source: Source, reading: Reading, wanted: Collection[str]) -> None:
        self.name, self._source = source.name, source
        lines = _head_lines(source, reading)
        self._line = 1
        try:
            layout = find_layout(lines, reading, wanted, source.name)
        except MalformedError as error:
            raise self._malformed(error, lines) from None
        self.names, self.has_header, self.doubt = layout.names, layout.has_header, layout.doubt
        self._dialect, self.counted, self.delimiter = layout.dialect, layout.dialect.counted, layout.dialect.delimiter
        self.sample, self.whole_sample = layout.sample, source.ended and len(lines) < _SURELY_SAMPLED
        # A separator at the end of the header, or of every row, adds no column.
        self._needed = max((column + 1 for column, name in enumerate(self.names) if name), default=0)
        self._width = len(self.sample[len(self.sample) // 2]) if self.sample else len(self.names)
        start = layout.first_line
        if self._dialect.comments:
            start = max(start, _end_of_warm_up(source, lines))
            lines = lines_of(decoded(source.head(), self.name, 1))
        title = counted(layout.title_lines, "title line") + " skipped" if layout.title_lines else ""
        header = "header" if self.has_header else "no header"
        self.form = ", ".join(filter(None, [self._dialect.described(), "" if self.counted else header, title]))
        source.discard(len("".join(lines[:start]).encode()))
        self._line = start + 1

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        unfinished = b""
        for block, parsed in self._parsed_blocks(wanted):
            # An unfinished quote means that this block began inside a field, so its quick parse is void.
            if parsed is None or unfinished or _is_stale(parsed, wanted) or self._has_blank_rows(parsed.columns):
                block = unfinished + block
                limits.check(len(unfinished), limits.LINE_BYTES, f"bytes after an open quote at {self._at(0)}")
                unfinished = yield from self._line_by_line(block, wanted)
            else:
                first = next(iter(parsed.columns.values()))
                rows = len(first.codes if isinstance(first, Coded) else first)
                yield Chunk(rows, parsed.columns, partial(self._place_in, block, self._line))
                self._line += parsed.lines
        if unfinished:
            raise BayesError(f"{self._at(0)} opens a quote that is never closed: {self._shown(unfinished.decode())}")

    def _parsed_blocks(self, wanted: Wanted) -> Iterator[tuple[bytes, _Parsed | None]]:
        source, dialect = self._source, self._dialect
        blocks = (piece for block in source.blocks(self._width) for piece in self._apart_from_total(block))
        regular = dialect._replace(comments=False).is_plain()
        if source.ended or source.follow or not regular or not self.delimiter.isascii() or self._width < self._needed:
            return ((block, None) for block in blocks)
        from bayescli.read.tables.arrow import parse_block

        def parse(block: bytes) -> _Parsed | None:
            # Short blocks hold totals rows, trailers and the ends of files.
            last_line = b"".join(block[-_TRAILER_BYTES:].rstrip().splitlines()[-1:]).decode(errors="replace")
            odd = len(block) < _SHORT_BLOCK or is_trailer(last_line) or (dialect.comments and b"#" in block)
            if odd or self._width > len(self.names) + 1:
                return None
            extra = dict.fromkeys(range(len(self.names), self._width))
            marks = {column: mark() for column, mark in wanted.items()}
            columns = parse_block(block, self.delimiter, self._width, marks | extra)
            if not columns or any("".join(getattr(columns.pop(c), "values", "x")).strip() for c in extra):
                return None
            return _Parsed(columns, _line_ends(block), marks)

        return parsed_ahead(blocks, parse)

    def _apart_from_total(self, block: bytes) -> list[bytes]:
        """Cut off the last rows with any text in them, if one may be a total."""
        start = max(len(block) - _TAIL_BYTES, 0)
        if not any(word in block[start:].lower() for word in (b"total", b"sum", b"gesamt", b"all")):
            return [block]
        # The first line of the tail may be only part of one.
        first, *lines = block[start:].rstrip(b'\r\n\t ,;|"').splitlines(keepends=True) or [b""]
        cut = start + len(first)
        filled = [number for number, line in enumerate(lines) if line.strip(b'\r\n\t ,;|"')]
        for number in filled[-2 - MOST_FOOTNOTES :]:
            if re.search(rb"\b(totals?|sum|summe|gesamt|all|overall)\b", lines[number], re.IGNORECASE):
                cut += sum(map(len, lines[:number]))
                return [block[:cut], block[cut:]]
        return [block]

    @staticmethod
    def _has_blank_rows(columns: dict[int, Cells]) -> bool:
        """Only the whole line tells an empty row, which is skipped, from a row of missing values."""
        blank = None
        for cells in columns.values():
            if isinstance(cells, Coded):
                if all(map(str.strip, cells.values)):
                    return False
                empty = np.array([not value.strip() for value in cells.values])[cells.codes]
            else:
                empty = np.isnan(cells)
            if not (blank := empty if blank is None else blank & empty).any():
                return False
        return True

    def _line_by_line(self, block: bytes, wanted: Wanted) -> Generator[Chunk, None, bytes]:
        """Returns the start of a record that the block leaves unfinished."""
        lines = lines_of(decoded(block, self.name, self._line))
        parsed, unfinished = records(lines, self._dialect), len(lines)
        while True:
            rows: list[Record] = []
            fault = None
            try:
                rows += islice(parsed, _ROWS_AT_ONCE)
            except MalformedError as error:
                if error.unfinished:
                    unfinished = error.line
                else:
                    fault = self._malformed(error, lines)
            width = len(self.names)
            for position, row in enumerate(rows):
                if len(row.cells) != width and (misfit := self._fit_to_width(row, lines)):
                    rows, fault = rows[:position], misfit
                    break
            # The rows above a fault go first, so that the earliest error is the one reported.
            yield from self._chunks_of(rows, wanted)
            if fault:
                raise fault
            if not rows:
                break
        self._line += unfinished
        return "".join(lines[unfinished:]).encode()

    def _chunks_of(self, rows: list[Record], wanted: Wanted) -> Iterator[Chunk]:
        position = total_position([row.cells for row in rows[-1 - MOST_FOOTNOTES :]])
        # Footnotes hold no data, so the total may pass them and be judged as the last row.
        total = [] if position is None else [rows[position]]
        for part in filter(None, ([row for row in rows if row is not total[0]] if total else rows, total)):
            columns: dict[int, Cells] = {column: Coded.of([row.cells[column] for row in part]) for column in wanted}
            place = partial(_place_among, [self._line + row.line for row in part])
            yield Chunk(len(part), columns, place, part is total)

    def _fit_to_width(self, row: Record, lines: list[str]) -> BayesError | None:
        """Pad a row that lacks only unnamed columns; otherwise say what is wrong with it."""
        cells, width = row.cells, len(self.names)
        if len(cells) < self._needed:
            problem = f"has {counted(len(cells), 'field')} of {self._needed}, none for '{self.names[len(cells)]}'"
        elif "".join(cells[width:]).strip():
            problem = f"has {len(cells)} fields for {counted(width, 'column')}"
        else:
            cells += [""] * (width - len(cells))
            return None
        cure = "mend the line, or set --delimiter or --skip"
        return BayesError(f"{self._at(row.line)} {problem}: {self._shown(lines[row.line])}; {cure}")

    def _malformed(self, error: MalformedError, lines: list[str]) -> BayesError:
        return BayesError(f"{self._at(error.line)} {error.problem}: {self._shown(lines[error.line])}")

    def _at(self, offset: int) -> str:
        return f"{self.name}, line {self._line + offset},"

    @staticmethod
    def _shown(line: str) -> str:
        return quoted(line.splitlines()[0])

    def _place_in(self, block: bytes, first_line: int, row: int) -> str:
        found = next(islice(records(lines_of(block.decode()), self._dialect), row, None))
        return f"line {first_line + found.line}"


def _is_stale(parsed: _Parsed, wanted: Wanted) -> bool:
    return any(mark not in (None, wanted[column]()) for column, mark in parsed.marks.items())


def _line_ends(block: bytes) -> int:
    data = np.frombuffer(block, np.uint8)
    feeds = data == ord("\n")
    if b"\r" not in block:
        return int(np.count_nonzero(feeds))
    returns = data == ord("\r")
    return int(np.count_nonzero(feeds) + np.count_nonzero(returns[:-1] > feeds[1:]) + returns[-1])


def _place_among(lines: list[int], row: int) -> str:
    return f"line {lines[row]}"


def _head_lines(source: Source, reading: Reading) -> list[str]:
    """A live stream is judged as soon as it has shown one row."""
    count = reading.skip + (1 if source.follow else _HEAD_LINES)
    while True:
        lines = lines_of(decoded(source.head(count), source.name, 1))
        filled = list(islice(filter(str.strip, lines[reading.skip :]), 2))
        cells = re.split(r"[\s,;|]+", filled[-1].strip()) if filled else []
        has_data = any(kind_of(cell) in ("number", "outcome") for cell in cells)
        needed = 2 - (has_data and not reading.header) if source.follow else 1
        if source.ended or len(filled) >= needed or len("".join(lines)) > limits.LINE_BYTES:
            return lines
        count = len(lines) + 1


def _end_of_warm_up(source: Source, lines: list[str]) -> int:
    """CmdStan can save its warm-up, which ends at a comment."""
    if not any(re.match(r"#\s*save_warmup\s*=\s*(1|true)", line) for line in lines):
        return 0
    while (end := source.head().find(b"# Adaptation terminated")) < 0 and not source.ended:
        source.read_more(max(HEAD_BYTES, len(source.head())))
    if end >= 0:
        return source.head().count(b"\n", 0, end)
    settings = dict(re.findall(r"#\s*(num_warmup|thin)\s*=\s*(\d+)", "".join(lines)))
    header = next(number for number, line in enumerate(lines) if not line.startswith("#"))
    return header + 1 + math.ceil(int(settings.get("num_warmup", 0)) / int(settings.get("thin", 1)))
