"""A delimited or aligned text file, as chunks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from bayescli import limits
from bayescli.errors import BayesError
from bayescli.read.settings import Reading
from bayescli.read.tables.blocks import (
    Head,
    TextBlock,
    blocks_from,
    blocks_until,
    shows_a_row,
    shows_the_layout,
    with_empty_lines,
)
from bayescli.read.tables.cells import Missing
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File, TotalsSearch, Wanted
from bayescli.read.tables.source import Source
from bayescli.read.tables.text.cures import Cures
from bayescli.read.tables.text.layout import Layout, find_layout
from bayescli.read.tables.text.printed import ASK_FOR_CSV, Printout
from bayescli.read.tables.text.records import MalformedError, Record, records
from bayescli.read.tables.text.repeats import RepeatedHeaders
from bayescli.read.tables.text.separators import sample
from bayescli.read.tables.text.strays import Strays
from bayescli.text import counted, quoted

if TYPE_CHECKING:
    from bayescli.read.tables.text.quick import Parsed

_ROWS_AT_ONCE = 50_000
"""Bounds the memory of the line-by-line reader, which makes an object of every cell."""
_SURELY_SAMPLED = 20
"""A file of fewer lines is in the sample whole, however wide it is."""
_LAST_LINES = 10
"""Enough to reach the last row past a rule, a footer and empty lines."""


class _Piece(NamedTuple):
    block: TextBlock
    may_hold_totals: bool


class TextFile(File):
    def __init__(self, source: Source, reading: Reading, wanted: Collection[str]) -> None:
        self.name, self._source, self._reading = source.name, source, reading
        self._missing = Missing.of(reading.na)
        head = self._head(blocks_until(source, reading.lines.last), reading.skip + 1, bool(reading.header))
        try:
            layout = find_layout(head, reading, wanted, source.name)
        except MalformedError as error:
            raise BayesError(self._at(head.number(error.line), error.problem, head.lines[error.line])) from None
        self.names, self.has_header, self._doubt = layout.names, bool(layout.header_rows), layout.doubt
        self._dialect, self.counted, self.delimiter = layout.dialect, layout.dialect.counted, layout.dialect.delimiter
        self.form = layout.described()
        self._blocks, rows = self._data(head, layout)
        # Python's csv module on Windows doubles each line's end, and means no empty line by it.
        if len(self.names) == 1 and layout.dialect.is_plain() and "\r\r\n" not in "".join(head.lines[:2]):
            self._dialect, self.gaps_are_empty_lines = layout.dialect._replace(keeps_empty_lines=True), True
            start = max(head.number(layout.first_line), reading.lines.first)
            self._blocks = with_empty_lines(self._blocks, start, to_the_end=reading.missing == "zero")
        self.sample = [self._missing.blanked(row.cells) for row in rows]
        self.is_small = source.ended and not source.follow
        self._last_block = TextBlock.at(1, b"")
        self.whole_sample = source.ended and len(head.lines) < _SURELY_SAMPLED
        # A separator at the end of the header, or of every row, adds no column.
        self._needed = max((column + 1 for column, name in enumerate(self.names) if name), default=0)
        self._width = source.columns = len(self.sample[len(self.sample) // 2]) if self.sample else len(self.names)
        is_printed = layout.dialect.is_printed() or self.delimiter == "|"
        self._cures = Cures(self, [row.line for row in rows], reading.lines, is_printed)
        self._printout = Printout(layout.dialect, layout.frame)
        self._repeats = RepeatedHeaders(layout)
        self._first_rows = [Record(row.line, cells) for row, cells in zip(rows, self.sample)]
        self._strays = Strays(layout.dialect, self._first_rows)

    def _head(self, blocks: Iterator[TextBlock], first_line: int, has_header: bool) -> Head:
        is_enough = partial(shows_a_row, has_header) if self._source.follow else shows_the_layout
        return Head(blocks_from(blocks, first_line), self.name, is_enough)

    def _data(self, head: Head, layout: Layout) -> tuple[Iterator[TextBlock], list[Record]]:
        """The blocks that hold the rows, and the first rows, each with its line number."""
        start = head.number(layout.first_line)
        blocks, rows = blocks_from(head.blocks, start), layout.sample
        if layout.dialect.comments:
            from bayescli.read.tables.text.stan import stan_draws

            blocks = stan_draws(blocks, "".join(head.lines[: layout.first_line]), start, self.name)
        if self._reading.lines.first > start:
            head = self._head(blocks, self._reading.lines.first, has_header=False)
            blocks, rows = head.blocks, sample(head.lines, layout.dialect)
        rows = [row for row in rows if row.cells not in layout.header_rows] or rows
        return blocks, [Record(head.number(row.line), row.cells) for row in rows]

    def chunks(self, wanted: Wanted, find_totals: TotalsSearch | None) -> Iterator[Chunk]:
        rows = 0
        for chunk in self._chunks(wanted, find_totals):
            rows += chunk.rows
            yield chunk
        # Lines that the user has left out are still in the footer's count.
        if (miscount := self._printout.miscount(rows)) and self._reading.lines.first == 1 and not self._reading.skip:
            raise BayesError(f"{self.name} {miscount}; {ASK_FOR_CSV}")

    def _chunks(self, wanted: Wanted, find_totals: TotalsSearch | None) -> Iterator[Chunk]:
        unfinished = None
        for piece, parsed in self._parsed_pieces(wanted, find_totals):
            # An unfinished quote means that this block began inside a field, so its quick parse is void.
            if unfinished:
                (line, data, _), may_hold_totals = unfinished
                limits.check(len(data), limits.LINE_BYTES, f"bytes after an open quote at {self.name}, line {line},")
                joined = TextBlock(line, data + piece.block.data, piece.block.end)
                piece = _Piece(joined, may_hold_totals or piece.may_hold_totals)
            if parsed is None or unfinished or not self._is_sound(piece.block, parsed, wanted):
                unfinished = yield from self._line_by_line(piece, wanted)
            else:
                rows = parsed.rows
                numbers = self._line_numbers(piece.block, rows)
                strays = self._strays_in(piece.block, rows)
                yield Chunk(rows, parsed.columns, numbers, "line", piece.may_hold_totals, strays)
        if unfinished:
            line, data, _ = unfinished.block
            raise BayesError(self._at(line, "opens a quote that is never closed", data.decode()))

    def _parsed_pieces(
        self, wanted: Wanted, find_totals: TotalsSearch | None
    ) -> Iterator[tuple[_Piece, Parsed | None]]:
        source, dialect = self._source, self._dialect
        regular = dialect._replace(comments=False).is_plain() and self.delimiter.isascii()
        quick = regular and not source.ended and not source.follow and self._width >= self._needed
        pieces = (piece for block in self._blocks for piece in self._pieces(block, find_totals, quick))
        if not quick:
            return ((piece, None) for piece in pieces)
        from bayescli.read.tables.pipeline import parsed_ahead
        from bayescli.read.tables.text.quick import QuickParser

        single = {column for column in wanted if {len(cell) for cell in self.sample_of(column)} == {1}}
        parser = QuickParser(dialect, len(self.names), self._width, self._missing, single)
        return parsed_ahead(pieces, lambda piece: parser.parse(piece.block.data, wanted, piece.may_hold_totals))

    def _pieces(self, block: TextBlock, find_totals: TotalsSearch | None, quick: bool) -> Iterator[_Piece]:
        """For the quick parser, totals and headers are cut apart from the plain rows, which cost less."""
        blanks_matter = self._dialect.framed or self._dialect.keeps_empty_lines or self._source.follow
        if not blanks_matter and self._is_blank(block.data):
            return
        self._last_block = block
        self.gaps_are_empty_lines = self.gaps_are_empty_lines and b'""' not in block.data
        span = find_totals(block.data) if find_totals else None
        cuts = [cut for stretch in [span or (), *self._repeats.lines_in(block.data)] for cut in stretch]
        offset = 0
        for part in block.cut(cuts if quick else []):
            end = offset + len(part.data)
            yield _Piece(part, span is not None and offset < span[1] and span[0] < end)
            offset = end

    def _is_blank(self, data: bytes) -> bool:
        return not data.lstrip(b"\r\n\t " + (self.delimiter.encode() if self.delimiter.isascii() else b""))

    def _is_sound(self, block: TextBlock, parsed: Parsed, wanted: Wanted) -> bool:
        used = {column: parsed.columns[column] for column in wanted}
        return not (parsed.is_stale(wanted) or self._repeats.may_be_in(used, block.data))

    def _line_by_line(self, piece: _Piece, wanted: Wanted) -> Generator[Chunk, None, _Piece | None]:
        """Returns the start of a record that the piece leaves unfinished."""
        first, lines = piece.block.line, piece.block.lines(self.name)
        parsed, unfinished = records(lines, self._dialect), None
        # A total's label may be in any column.
        columns = range(len(self.names)) if piece.may_hold_totals else wanted
        self._printout.read_footers(lines)
        strays = self._strays_in(piece.block)
        while True:
            rows: list[Record] = []
            fault = None
            try:
                rows += islice(parsed, _ROWS_AT_ONCE)
            except MalformedError as error:
                if error.unfinished:
                    rest = TextBlock.at(first + error.line, "".join(lines[error.line :]).encode())
                    unfinished = piece._replace(block=rest)
                else:
                    fault = self._fault(first + error.line, error.problem, lines[error.line])
            if not rows and not fault:
                return unfinished
            rows = self._repeats.without(rows, lambda line: f"{self.name}, line {first + line},")
            # The rows above a fault go first, so that the earliest error is the one reported.
            rows, misfit = self._fitted(rows, lines, first, wanted)
            if rows:
                cells: dict[int, Cells] = {c: Coded.of([row.cells[c] for row in rows]) for c in columns}
                numbers = [first + row.line for row in rows]
                yield Chunk(len(rows), cells, numbers.__getitem__, "line", piece.may_hold_totals, strays)
            if fault := misfit or fault:
                raise fault

    def _fitted(
        self, rows: list[Record], lines: list[str], first: int, wanted: Wanted
    ) -> tuple[list[Record], BayesError | None]:
        """The rows up to any that does not fit the table, and what is wrong with that one."""
        width, refusal = len(self.names), None
        if fault := self._printout.first_fault(rows, lines, first, wanted):
            rows, line = rows[: fault.position], rows[fault.position].line
            refusal = BayesError(f"{self._at(first + line, fault.problem, lines[line])}; {ASK_FOR_CSV}")
        for position, row in enumerate(rows):
            if len(row.cells) != width and (problem := self._fit_to_width(row.cells)):
                return rows[:position], self._fault(first + row.line, problem, lines[row.line])
        return rows, refusal

    def _fit_to_width(self, cells: list[str]) -> str:
        """Pad a row that lacks only unnamed columns; otherwise say what is wrong with it."""
        width = len(self.names)
        if len(cells) < self._needed:
            return f"has {counted(len(cells), 'field')} of {self._needed}, none for '{self.names[len(cells)]}'"
        if "".join(cells[width:]).strip() or (len(cells) > width and self._dialect.is_printed()):
            return f"has {len(cells)} fields for {counted(width, 'column')}"
        cells += [""] * (width - len(cells))
        return ""

    def _strays_in(self, block: TextBlock, rows: int = 0) -> dict[int, str]:
        """A user who has said where the data start is taken to have looked."""
        if not self.has_header or self._reading.lines.first > 1:
            return {}
        at_top = [row for row in self._first_rows[: self._cures.extra_rows] if row.line >= block.line]
        strays = self._strays.among(at_top) | self._strays.after_gaps(block, rows)
        return {
            line: f"{self.name}, line {line}, {problem}{self._cures.for_stray(line)}"
            for line, problem in strays.items()
        }

    def _fault(self, line: int, problem: str, text: str) -> BayesError:
        return BayesError(self._at(line, problem, text) + self._cures.for_line(line))

    def _at(self, line: int, problem: str, text: str) -> str:
        return f"{self.name}, line {line}, {problem}: {quoted(text.splitlines()[0])}"

    def _line_numbers(self, block: TextBlock, rows: int) -> Callable[[int], int]:
        """They are found only if asked for."""

        @cache
        def numbers() -> Sequence[int]:
            if block.end - block.line == rows and block.data.endswith(b"\n"):
                return range(block.line, block.line + rows)
            return [block.line + row.line for row in records(block.lines(self.name), self._dialect)]

        return lambda row: numbers()[row]

    def last_row(self) -> list[str]:
        rows = sample(self._last_block.lines(self.name)[-_LAST_LINES:], self._dialect)
        return rows[-1].cells if rows else []

    def cure(self, number: int, text: str) -> str:
        return self._cures.for_cell(number, text)

    def expect_labels(self, labels: list[str]) -> None:
        self._repeats.expect_labels(labels)

    def headers_left_out(self) -> int:
        return self._repeats.count

    def warnings(self) -> list[str]:
        warnings = [self._doubt] if self._doubt else []
        if self._repeats.count:
            warnings.append(f"left out {counted(self._repeats.count, 'repeat')} of the header in {self.name}")
        return warnings
