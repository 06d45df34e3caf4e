"""A Parquet file, or a folder of them, as chunks. Folders named COLUMN=VALUE give their files a column."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import add
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from bayescli.errors import BayesError
from bayescli.read.tables.arrow import as_lines, texts_of, typed_cells
from bayescli.read.tables.chunks import Cells, Chunk, Coded, File, TotalsSearch, Wanted
from bayescli.read.tables.source import PARQUET_MAGIC, Source
from bayescli.text import counted, printable

_CELLS = 1_000_000
"""Read at once: 8 MB of numbers."""
_BUFFER_BYTES = 2**20
"""With a buffer, a row group is streamed and not loaded whole."""
_SAMPLE_ROWS = 100
"""The rows from which each column's kind is told."""
_REPORT_ROWS = 10_000
"""A file of no more rows may be a report, so its unused numbers are also read, to check its totals by."""
_NULL_PARTITIONS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_TABLE_LOGS = ("_delta_log", ".hoodie")


class _Part(NamedTuple):
    content: str | BinaryIO
    name: str = ""
    """Within the folder."""

    def partitions(self) -> dict[str, str]:
        pairs = [map(unquote, folder.split("=", 1)) for folder in Path(self.name).parent.parts if "=" in folder]
        return {column: "" if value in _NULL_PARTITIONS else value for column, value in pairs}


class ParquetFile(File):
    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._parts = _parts_in(source.folder) if source.folder else [_Part(source.seekable())]
        self.form = counted(len(self._parts), "Parquet file") if source.folder else "Parquet"
        for part in self._parts:
            with self._opened(part) as file:
                schema, head = file.schema_arrow, next(file.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
                self.is_small = len(self._parts) == 1 and file.metadata.num_rows <= _REPORT_ROWS
                if not head and file.metadata.num_rows:
                    raise BayesError(f"cannot read {self._name_of(part)} as Parquet: its rows are missing")
            if head:
                break
        partitions = {column: value for column, value in part.partitions().items() if column not in schema.names}
        self._stored = [*schema.names, *partitions]
        self.names = ["" if name.startswith("__index_level_") else name for name in self._stored]
        self.numeric = frozenset(f.name for f in schema if pa.types.is_floating(f.type) or pa.types.is_decimal(f.type))
        columns = [_sampled(column) for column in head.columns] if head else []
        self.sample = [[*row, *partitions.values()] for row in zip(*columns)]

    @contextmanager
    def _opened(self, part: _Part, coded: Sequence[str] = ()) -> Iterator[Any]:
        """The columns `coded` are read as dictionaries."""
        try:
            yield parquet.ParquetFile(part.content, buffer_size=_BUFFER_BYTES, pre_buffer=False, read_dictionary=coded)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise BayesError(f"cannot read {self._name_of(part)} as Parquet: {error}") from error

    def _name_of(self, part: _Part) -> str:
        return os.path.join(self.name, printable(part.name)) if part.name else self.name

    def chunks(self, wanted: Wanted, find_totals: TotalsSearch | None) -> Iterator[Chunk]:
        for part in self._parts:
            with self._opened(part) as file:
                unused = self._unused(file, wanted) if find_totals else {}
            with self._opened(part, [name for column, name in unused.items() if self._recurs(column)]) as file:
                yield from self._chunks_of(part, file, wanted, unused, find_totals)

    def _unused(self, file: Any, wanted: Wanted) -> dict[int, str]:
        """The columns that are read only for the sake of totals."""
        is_report = file.metadata.num_rows <= _REPORT_ROWS
        useful = {f.name for f in file.schema_arrow if _is_text(f.type) or (is_report and _is_number(f.type))}
        others = [(column, name) for column, name in enumerate(self._stored) if column not in wanted]
        return {column: name for column, name in others if name in useful and self._stored.count(name) == 1}

    def _recurs(self, column: int) -> bool:
        """Such labels are read fastest as a dictionary, and identifiers slowest."""
        return 2 * len(set(self.sample_of(column))) <= len(self.sample)

    def _chunks_of(
        self, part: _Part, file: Any, wanted: Wanted, unused: dict[int, str], find_totals: TotalsSearch | None
    ) -> Iterator[Chunk]:
        in_file, partitions = file.schema_arrow.names, part.partitions()
        names = {column: self._stored[column] for column in wanted}
        if lacking := [name for name in names.values() if name not in (*in_file, *partitions)]:
            raise BayesError(f"{self._name_of(part)} has no column '{lacking[0]}', which the first file has")
        stored = [name for name in (names | unused).values() if name in in_file]
        names |= {column: name for column, name in enumerate(self._stored) if name in partitions.keys() - in_file}
        unit, before = f"{printable(part.name)}, row" if part.name else "row", 0
        for batch in file.iter_batches(_CELLS // (len(stored) + 1), columns=stored):
            texts = (as_lines(column) for column in batch.columns if _is_text(column.type))
            is_labelled = unused and find_totals and any(map(find_totals, texts))
            columns: dict[int, Cells] = {}
            for column, name in (names | unused if is_labelled else names).items():
                if name in stored:
                    columns[column] = typed_cells(batch.column(name), column in wanted and bool(wanted[column]()))
                else:
                    columns[column] = Coded(np.zeros(batch.num_rows, dtype=np.intp), [partitions[name]])
            yield Chunk(batch.num_rows, columns, partial(add, before + 1), unit, may_hold_totals=True)
            before += batch.num_rows


def _is_text(kind: Any) -> bool:
    return (kind.value_type if pa.types.is_dictionary(kind) else kind) in (pa.string(), pa.large_string())


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _sampled(column: Any) -> list[str]:
    """Lists and records are neither numbers nor outcomes, and may hold what Python has no value for."""
    return [str(column.type)] * len(column) if pa.types.is_nested(column.type) else texts_of(column)


def _parts_in(folder: str) -> list[_Part]:
    """Writers hide their own notes behind a leading dot or underscore."""
    if any(os.path.isdir(os.path.join(folder, log)) for log in _TABLE_LOGS):
        raise BayesError(f"{printable(folder)} has a log of which of its files are current; export the table first")
    parts = []
    for place, folders, files in os.walk(folder, onerror=_refuse_unreadable, followlinks=True):
        folders[:] = sorted(name for name in folders if "=" in name or not name.startswith((".", "_")))
        paths = [os.path.join(place, name) for name in sorted(files) if not name.startswith((".", "_"))]
        parts += [_Part(path, os.path.relpath(path, folder)) for path in paths]
    if strangers := [part.name for part in parts if not _is_parquet(str(part.content))]:
        raise BayesError(
            f"{printable(folder)} is a folder, and its {printable(strangers[0])} is not Parquet; name the files to read"
        )
    if not parts:
        raise BayesError(f"{printable(folder)} is a folder without Parquet files")
    return parts


def _is_parquet(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(PARQUET_MAGIC)) == PARQUET_MAGIC


def _refuse_unreadable(error: OSError) -> None:
    raise BayesError(f"cannot read {printable(error.filename)}: {error.strerror}")
