"""Text as blocks of whole lines that know their line numbers, and the first lines from which its form is told."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.read.tables.cells import kind_of
from bayescli.read.tables.source import BLOCK_BYTES, Source, decoded
from bayescli.read.tables.text.records import lines_of

_HEAD_LINES = 25
"""The least that is read before the layout is judged: the most title rows, a header and a few rows of data."""
_LONG_GAP = re.compile(rb"\n[\s,;]{100,}\n")
"""A run of empty rows. It says no more of the layout than one does."""
_LINE_ENDS_BYTES = 4
"""Enough to show that a block's last line is empty."""


class TextBlock(NamedTuple):
    line: int
    """The number of its first line, counted from 1."""
    data: bytes
    end: int
    """The number of the line that its last line end begins."""

    @staticmethod
    def at(line: int, data: bytes) -> "TextBlock":
        return TextBlock(line, data, line + line_ends(data))

    def cut(self, offsets: Iterable[int]) -> Iterator["TextBlock"]:
        """In pieces that begin at the given starts of lines."""
        rest, start = self, 0
        for offset in sorted(set(offsets) - {0, len(self.data)}):
            yield (piece := TextBlock.at(rest.line, self.data[start:offset]))
            rest, start = rest._replace(line=piece.end), offset
        yield rest._replace(data=self.data[start:])

    def offset_of(self, line: int) -> int:
        return sum(map(len, self.data.splitlines(keepends=True)[: line - self.line]))

    def lines(self, source: str) -> list[str]:
        return lines_of(decoded(self.data, source, self.line))


def line_ends(block: bytes) -> int:
    data = np.frombuffer(block, np.uint8)
    feeds = data == ord("\n")
    if b"\r" not in block:
        return int(np.count_nonzero(feeds))
    returns = data == ord("\r")
    return int(np.count_nonzero(feeds) + np.count_nonzero(returns[:-1] > feeds[1:]) + returns[-1])


def blocks_until(source: Source, last_line: int) -> Iterator[TextBlock]:
    """Without those of empty lines alone, unless a live stream may be sending one inside quotes."""
    line = 1
    for data in source.blocks():
        block = TextBlock.at(line, data)
        line = block.end
        if line > last_line:
            yield TextBlock.at(block.line, data[: block.offset_of(last_line + 1)])
            return
        if source.follow or data.lstrip(b"\r\n"):
            yield block


def blocks_from(blocks: Iterator[TextBlock], first_line: int) -> Iterator[TextBlock]:
    for block in blocks:
        if block.line >= first_line:
            yield block
            break
        if block.end >= first_line and (rest := block.data[block.offset_of(first_line) :]):
            yield TextBlock(first_line, rest, block.end)
            break
    yield from blocks


def with_empty_lines(blocks: Iterator[TextBlock], first_line: int, to_the_end: bool) -> Iterator[TextBlock]:
    """With the empty lines between the blocks put back. Those below the last text stay out, unless `to_the_end`."""
    line = first_line
    for block in blocks:
        if not to_the_end and block.data[-_LINE_ENDS_BYTES:].splitlines()[-1].strip() == b"":
            if not (text := block.data.rstrip()):
                continue
            block = TextBlock.at(block.line, text + b"\n")
        for start in range(line, block.line, BLOCK_BYTES):
            yield TextBlock.at(start, b"\n" * min(block.line - start, BLOCK_BYTES))
        yield block
        line = block.end


def _filled_lines(lines: list[str], most: int) -> list[str]:
    return list(islice((line for line in lines if line.strip() and not line.startswith("# ")), most))


def shows_the_layout(lines: list[str]) -> bool:
    return len(_filled_lines(lines, _HEAD_LINES)) == _HEAD_LINES


def shows_a_row(has_header: bool, lines: list[str]) -> bool:
    """A live stream is judged as soon as it has shown one row."""
    filled = _filled_lines(lines, 2)
    cells = re.split(r"[\s,;|]+", filled[-1].strip()) if filled else []
    has_data = any(kind_of(cell) in ("number", "outcome") for cell in cells)
    return len(filled) >= 2 - (has_data and not has_header)


class Head:
    """The first lines of some blocks, with each long run of empty rows as one."""

    def __init__(self, blocks: Iterator[TextBlock], source: str, is_enough: Callable[[list[str]], bool]) -> None:
        self.lines: list[str] = []
        self._starts: list[tuple[int, int]] = []
        taken, size = [], 0
        for block in blocks:
            if self._add(block, source):
                taken.append(block)
                size += len(block.data)
            if size > limits.LINE_BYTES or is_enough(self.lines):
                break
        self.blocks = chain(taken, blocks)
        """All of them, from the first again."""

    def _add(self, block: TextBlock, source: str) -> bool:
        """False for a block that is one long gap."""
        if _LONG_GAP.fullmatch(b"\n" + block.data):
            return False
        gaps = {gap.start() + 1: gap.end() for gap in _LONG_GAP.finditer(block.data)}
        offset = 0
        for piece in block.cut([*gaps, *gaps.values()]):
            self._starts.append((len(self.lines), piece.line))
            self.lines += ["\n"] if offset in gaps else piece.lines(source)
            offset += len(piece.data)
        return True

    def number(self, position: int) -> int:
        """The line number of one of `lines`, or of what follows them."""
        start, line = max((pair for pair in self._starts if pair[0] <= position), default=(0, 1))
        return line + position - start
