"""A file or pipe, as blocks of UTF-8 that end where lines end."""

import codecs
import io
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from bayescli import limits
from bayescli.errors import BayesError, NoDataError
from bayescli.text import printable

HEAD_BYTES = 2**18
"""A file within this size is read line by line, which is quicker than loading pyarrow."""
BLOCK_BYTES = 2**20
"""What is parsed at once, and what a pipe is asked to hold."""
_COLUMNS_PER_BLOCK = 100
"""A block grows by BLOCK_BYTES for each so many columns, up to _WIDEST_BLOCK times that."""
_WIDEST_BLOCK = 8
_MAGIC_BYTES = 16
"""Enough for the longest signature of a format."""
_START_BYTES = 1000
"""Enough for the first sign of JSON."""
_USUAL_LINE_BYTES = 1000
_MOST_LINES_IN_QUOTES = 100
"""How far a block's end moves back to get out of a quoted field."""
PARQUET_MAGIC = b"PAR1\x15"
_ZIP_MAGIC = b"PK\x03\x04"
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or locked spreadsheet; save the table as CSV or xlsx",
    b"\xfd7zXZ": "compressed with xz; pipe it in through xzcat",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it in through zstdcat",
    b"SQLite format": "a database; pipe in the result of a query",
}


class Source:
    """Opening reads the head, from which the form of the input is told. `content` stands in for the file's."""

    def __init__(
        self, path: str, encoding: str | None = None, follow: bool = False, content: bytes | None = None
    ) -> None:
        self.name = "standard input" if path == "-" else printable(path)
        self.follow = follow
        self.columns = 1
        """Wide tables get larger blocks, because some work is done once for each column of each."""
        self.folder = path if content is None and path != "-" and os.path.isdir(path) else ""
        self._decoder = _decoder(encoding) if encoding else None
        with self._named_errors():
            self.stream = _open(path) if content is None and not self.folder else _held(content or b"")
            if self.stream.peek(2)[:2] == b"\x1f\x8b":
                import gzip

                self.stream = io.BufferedReader(gzip.GzipFile(fileobj=self.stream))
            start = self.stream.peek(_MAGIC_BYTES)
        for magic, what in _FOREIGN.items():
            if start.startswith(magic):
                raise BayesError(f"{self.name} is {what}")
        self.is_parquet = bool(self.folder) or start.startswith(PARQUET_MAGIC)
        self.is_workbook = start.startswith(_ZIP_MAGIC)
        self.ended = False
        self._pending = b""
        if not self.is_parquet and not self.is_workbook:
            self.read_more(HEAD_BYTES)
            self._pending = self._pending.removeprefix(codecs.BOM_UTF8)

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        import zlib

        try:
            yield
        except FileNotFoundError:
            raise BayesError(f"no file {self.name}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise BayesError(f"cannot read {self.name}: {getattr(error, 'strerror', None) or error}") from error
        except UnicodeError as error:
            raise BayesError(f"{self.name} is not in the encoding given; correct --encoding ({error})") from error

    def read_more(self, size: int) -> None:
        with self._named_errors():
            data = self.stream.read1(size) if self.follow else self.stream.read(size)
            self.ended = not data if self.follow else len(data) < size
            if not self.follow and not self.ended:
                # Bytes that end with a line are a block as they stand, which saves a copy.
                data += self.stream.readline(_USUAL_LINE_BYTES)
            self._pending += self._decoder.decode(data, self.ended).encode() if self._decoder else data

    def _whole_lines(self) -> int:
        """How many of the pending bytes are complete lines. A last CR may yet be followed by its LF."""
        data = self._pending
        return len(data) if self.ended else data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1

    def _wait_for_a_line(self) -> None:
        while not self.ended and not self._whole_lines():
            limits.check(len(self._pending), limits.LINE_BYTES, f"bytes in one line of {self.name}")
            self.read_more(max(len(self._pending), HEAD_BYTES))

    def start(self) -> bytes:
        return self._pending.lstrip()[:_START_BYTES]

    def is_saved_result(self) -> bool:
        """Ours begin with their format; tools that sort keys put the command first."""
        return bool(
            re.match(rb'\s*\{\s*"(format"\s*:\s*\d+\s*,\s*"command"|command"[^\0]{1,60}"facts")', self._pending)
        )

    def blocks(self) -> Iterator[bytes]:
        while self._pending or not self.ended:
            self._wait_for_a_line()
            end = _outside_quotes(self._pending, self._whole_lines(), self.ended or self.follow)
            block, self._pending = self._pending[:end], self._pending[end:]
            if block:
                yield block
            if not self.ended:
                self.read_more(BLOCK_BYTES * min(1 + self.columns // _COLUMNS_PER_BLOCK, _WIDEST_BLOCK))

    def everything(self, limit: int, what: str) -> bytes:
        while not self.ended:
            limits.check(len(self._pending), limit, what)
            self.read_more(max(BLOCK_BYTES, min(len(self._pending), limit + 1 - len(self._pending))))
        return self._pending

    def seekable(self) -> BinaryIO:
        """Parquet and workbooks are read from their end, so a pipe has to be copied first."""
        if isinstance(self.stream.raw, io.FileIO) and self.stream.seekable():
            return self.stream
        import shutil
        import tempfile

        with self._named_errors():
            copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller reads it)
            shutil.copyfileobj(self.stream, copy)
            copy.seek(0)
        return copy


def _open(path: str) -> io.BufferedReader:
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise NoDataError("no data: give arguments or a file, or pipe something in")
    stream = cast(io.BufferedReader, sys.stdin.buffer if path == "-" else io.BufferedReader(io.FileIO(path)))
    with suppress(OSError, ImportError, AttributeError):
        if stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
            import fcntl

            # A larger pipe lets the writer work while we do.
            fcntl.fcntl(stream.fileno(), fcntl.F_SETPIPE_SZ, BLOCK_BYTES)
    return stream


def _held(content: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(content))


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise BayesError(f"no encoding '{encoding}'; try utf-8, utf-16, cp1252 or latin-1") from None


def _outside_quotes(data: bytes, end: int, must_take_all: bool) -> int:
    """Prefer a line end that is not inside quotes. It only saves time: the parser checks for itself."""
    if must_take_all or b'"' not in data:
        return end
    cut, quotes = end, data.count(b'"', 0, end)
    for _ in range(_MOST_LINES_IN_QUOTES):
        if quotes % 2 == 0:
            return cut or end
        previous = data.rfind(b"\n", 0, cut - 1) + 1
        cut, quotes = previous, quotes - data.count(b'"', previous, cut)
    return end


def decoded(block: bytes, source: str, first_line: int) -> str:
    try:
        text = block.decode()
    except UnicodeDecodeError as error:
        line = first_line + len((block[: error.start] + b".").splitlines()) - 1
        raise BayesError(
            f"{source}, line {line}, is not UTF-8 text; name its encoding, such as --encoding cp1252 or utf-16"
        ) from None
    if "\0" in text:
        raise BayesError(f"{source} holds NUL bytes, so it is not UTF-8 text; if it is UTF-16, give --encoding utf-16")
    return text
