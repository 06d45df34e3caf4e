"""A delimited or aligned text file, as chunks."""

import math
import re
from collections.abc import Collection, Generator, Iterator
from functools import partial
from itertools import islice

import numpy as np

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.cells import kind_of
from bayescli.read.chunks import Cells, Chunk, Coded, File, Wanted
from bayescli.read.layout import find_layout
from bayescli.read.pipeline import parsed_ahead
from bayescli.read.records import MalformedError, Record, lines_of, records
from bayescli.read.settings import Reading
from bayescli.read.source import HEAD_BYTES, Source, decoded
from bayescli.text import counted, quoted

_TOTAL = re.compile(r"(grand |overall )?(totals?|sum|summe|gesamt)( \(.*\))?:?|all|overall", re.IGNORECASE)
_ROWS_AT_ONCE = 50_000
_Parsed = tuple[dict[int, Cells] | None, int]


class TextFile(File):
    def __init__(self, source: Source, reading: Reading, wanted: Collection[str]) -> None:
        self.name, self._source = source.name, source
        lines = _head_lines(source, reading)
        layout = find_layout(lines, reading, wanted, source.name)
        self.names, self.has_header, self.doubt = layout.names, layout.has_header, layout.doubt
        self._dialect, self.counted, self.delimiter = layout.dialect, layout.dialect.counted, layout.dialect.delimiter
        self.sample, self.whole_sample = layout.sample, source.ended and len(lines) < 20
        # A separator at the end of the header, or of every row, adds no column.
        self._needed = max((column + 1 for column, name in enumerate(self.names) if name), default=0)
        self._width = len(self.sample[len(self.sample) // 2]) if self.sample else len(self.names)
        start = layout.first_line
        if self._dialect.comments:
            start = max(start, _end_of_warm_up(source, lines))
            lines = lines_of(decoded(source.head(), self.name, 1))
        title = counted(layout.title_lines, "title line") + " skipped" if layout.title_lines else ""
        header = "" if self.counted else "header" if self.has_header else "no header"
        self.form = ", ".join(filter(None, [self._dialect.described(), header, title]))
        source.discard(len("".join(lines[:start]).encode()))
        self._line = start + 1

    def chunks(self, wanted: Wanted) -> Iterator[Chunk]:
        unfinished = b""
        for block, (columns, breaks) in self._parsed_blocks(wanted):
            # An unfinished quote means that this block began inside a field, so its quick parse is void.
            if columns is None or unfinished or self._has_blank_rows(columns):
                block = unfinished + block
                limits.check(len(unfinished), limits.LINE_BYTES, f"bytes after an open quote at {self._at(0)}")
                unfinished = yield from self._line_by_line(block, wanted)
            else:
                first = next(iter(columns.values()))
                rows = len(first.codes if isinstance(first, Coded) else first)
                yield Chunk(rows, columns, partial(self._place_in, block, self._line))
                self._line += breaks
        if unfinished:
            raise BayesError(f"{self._at(0)} opens a quote that is never closed: {self._shown(unfinished.decode())}")

    def _parsed_blocks(self, wanted: Wanted) -> Iterator[tuple[bytes, _Parsed]]:
        source, dialect = self._source, self._dialect
        blocks = (piece for block in source.blocks() for piece in self._apart_from_total(block))
        regular = dialect._replace(comments=False).is_plain()
        if source.ended or source.follow or not regular or not self.delimiter.isascii() or self._width < self._needed:
            return ((block, (None, 0)) for block in blocks)
        from bayescli.read.arrow import parse_block

        def parse(block: bytes) -> _Parsed:
            # Short blocks hold totals rows, trailers and the ends of files.
            odd = len(block) < 2000 or block.rfind(b"```", -20) > 0 or (dialect.comments and b"#" in block)
            if odd or self._width > len(self.names) + 1:
                return None, 0
            extra = dict.fromkeys(range(len(self.names), self._width))
            marks = {column: mark() for column, mark in wanted.items()}
            columns = parse_block(block, self.delimiter, self._width, marks | extra)
            if columns and any("".join(getattr(columns.pop(c), "values", "x")).strip() for c in extra):
                return None, 0
            breaks = np.count_nonzero(np.frombuffer(block, np.uint8) == (10 if b"\n" in block else 13))
            return columns, int(breaks)

        return parsed_ahead(blocks, parse)

    def _apart_from_total(self, block: bytes) -> list[bytes]:
        """Cut off the last row with any text in it, if it may be a total."""
        body = block[-4000:].rstrip(b'\r\n\t ,;|"')
        cut = len(block) - min(len(block), 4000) + max(body.rfind(b"\n"), body.rfind(b"\r")) + 1
        if re.search(rb"total|sum|gesamt|all", block[cut:], re.IGNORECASE) and 0 < cut and block[cut - 1] in b"\r\n":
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
            try:
                rows += islice(parsed, _ROWS_AT_ONCE)
            except MalformedError as error:
                if not error.unfinished:
                    raise BayesError(
                        f"{self._at(error.line)} {error.problem}: {self._shown(lines[error.line])}"
                    ) from None
                unfinished = error.line
            if not rows:
                break
            is_total = any(_TOTAL.fullmatch(cell.strip()) for cell in rows[-1].cells)
            self._check_widths(rows, lines)
            for part in (rows[:-1], rows[-1:]) if is_total else (rows,):
                columns = {column: Coded.of([row.cells[column] for row in part]) for column in wanted}
                place = partial(_place_among, [self._line + row.line for row in part])
                if part:
                    yield Chunk(len(part), dict(columns), place, is_total and part[-1] is rows[-1])
        self._line += unfinished
        return "".join(lines[unfinished:]).encode()

    def _check_widths(self, rows: list[Record], lines: list[str]) -> None:
        width = len(self.names)
        for line, cells in rows:
            if len(cells) == width:
                continue
            if len(cells) < self._needed:
                problem = f"has {counted(len(cells), 'field')} of {self._needed}, none for '{self.names[len(cells)]}'"
            elif "".join(cells[width:]).strip():
                problem = f"has {len(cells)} fields where there are {counted(width, 'column')}"
            else:
                cells += [""] * (width - len(cells))
                continue
            cure = "mend the line, or set --delimiter or --skip"
            raise BayesError(f"{self._at(line)} {problem}: {self._shown(lines[line])}; {cure}")

    def _at(self, offset: int) -> str:
        return f"{self.name}, line {self._line + offset},"

    @staticmethod
    def _shown(line: str) -> str:
        return quoted(line.splitlines()[0])

    def _place_in(self, block: bytes, first_line: int, row: int) -> str:
        found = next(islice(records(lines_of(block.decode()), self._dialect), row, None))
        return f"line {first_line + found.line}"


def _place_among(lines: list[int], row: int) -> str:
    return f"line {lines[row]}"


def _head_lines(source: Source, reading: Reading) -> list[str]:
    """A live stream is judged as soon as it has shown one row."""
    count = reading.skip + (1 if source.follow else 25)
    while True:
        lines = lines_of(decoded(source.head(count), source.name, 1))
        filled = [line for line in lines[reading.skip :] if line.strip()]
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
