"""pyarrow's parsers, used only on blocks where they provably agree with the line-by-line path.

Several pyarrow calls import pandas where that is installed; buffers and `to_pylist` do not.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from bayescli.core.numerics.arrays import Array
from bayescli.read.tables.cells import MISSING, Missing
from bayescli.read.tables.chunks import Cells, Coded, cell_text
from bayescli.read.tables.text.records import Dialect

_NULLS = sorted({form for word in MISSING for form in (word, word.upper())} | {"NaN"})
_TEXT = pa.dictionary(pa.int32(), pa.string())
_SPARE_ZEROS = re.compile(r"\.0{9}(?!\d)|(?<=\.\d{6})000(?!\d)")
_ENDLESS = re.compile(r"<value out of range: (-?)\d+>")
_BYTE_VALUES = 256
# The default pool keeps each thread's freed blocks, which triples the peak memory.
pa.set_memory_pool(pa.system_memory_pool())


def parse_block(
    block: bytes, dialect: Dialect, width: int, marks: dict[int, str | None], missing: Missing, single: set[int]
) -> dict[int, Cells] | None:
    """The wanted columns, or None if the block is irregular in any way.

    The `single` ones have had one character in each cell, which is quicker to code. Any other cell empties that set.
    """
    separator = dialect.delimiter or "\0"
    quoted = b'"' in block
    if b"\0" in block or block.startswith(b"\xef\xbb\xbf") or (quoted and not _quotes_are_regular(block, separator)):
        return None
    decimal = next((mark for mark in marks.values() if mark), ".")
    types = {str(column): pa.float64() if mark == decimal else _TEXT for column, mark in marks.items()}
    bytewise = [str(column) for column, mark in marks.items() if column in single and not mark]
    types |= dict.fromkeys(bytewise, pa.binary(1))
    nulls = [*(_NULLS if missing.usual else [""]), *missing.added]
    try:
        block.isascii() or block.decode()
        table = csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(column_names=list(map(str, range(width))), use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(
                delimiter=dialect.delimiter or "\x1f",
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=not dialect.keeps_empty_lines,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=nulls if any(marks.values()) else [],
                decimal_point=decimal,
                include_columns=list(types),
            ),
        )
    except UnicodeDecodeError:
        return None
    except pa.ArrowInvalid as error:
        if "conversion" not in str(error).lower() or not (bytewise or any(marks.values())):
            return None
        if bytewise:
            single.clear()
        return parse_block(block, dialect, width, marks if bytewise else dict.fromkeys(marks), missing, single)
    if not table.num_rows or table.column(0).num_chunks != 1:
        return None
    arrays = {name: table.column(name).chunk(0) for name in types}
    if any(arrays[name].null_count for name in bytewise):
        single.clear()
        return parse_block(block, dialect, width, marks, missing, single)
    columns = {int(name): _characters(array) if name in bytewise else _cells(array) for name, array in arrays.items()}
    if any(isinstance(cells, np.ndarray) and np.isinf(cells).any() for cells in columns.values()):
        return None
    return columns


def _quotes_are_regular(block: bytes, delimiter: str) -> bool:
    """Quotes open only where a field starts, close only where it ends, and all are closed."""
    data = np.frombuffer(b"\n" + block + b"\n", dtype=np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    allowed = np.zeros(_BYTE_VALUES, dtype=bool)
    allowed[list(b'"\r\n' + delimiter.encode())] = True
    return len(quotes) % 2 == 0 and bool(allowed[data[quotes[::2] - 1]].all() and allowed[data[quotes[1::2] + 1]].all())


def _view(array: Any, dtype: str) -> Array:
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def _filled(array: Any, values: Array, filler: float) -> Array:
    if not array.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return np.where(bits[array.offset : array.offset + len(array)], values, filler)


def _characters(array: Any) -> Coded:
    """In the order in which they first appear, as a dictionary's values are."""
    data = _view(array, "uint8")
    present = np.flatnonzero(np.bincount(data)).tolist()
    present.sort(key=data.tobytes().find)
    codes = np.zeros(_BYTE_VALUES, np.intp)
    codes[present] = range(len(present))
    return Coded(codes.take(data), list(map(chr, present)))


def _cells(array: Any) -> Cells:
    if not pa.types.is_dictionary(array.type):
        values = _view(array, "float64")
        # pyarrow also reads nan(1) and the like; as infinities, they send the block to the strict path.
        return _filled(array, np.where(np.isnan(values), np.inf, values) if np.isnan(values).any() else values, np.nan)
    is_text = pa.types.is_string(array.dictionary.type)
    texts, codes = array.dictionary.to_pylist() if is_text else texts_of(array.dictionary), array.indices
    numbers = _view(codes, str(codes.type)).astype(np.intp)
    return Coded(_filled(codes, numbers, len(texts)), [*texts, ""] if codes.null_count else texts)


def texts_of(array: Any) -> list[str]:
    """Typed values as a text file would hold them. Python has none for nanoseconds or for dates past 9999."""
    if getattr(array.type, "unit", "") == "ns":
        return [_time_text(text) for text in array.cast(pa.string()).to_pylist()]
    try:
        return list(map(cell_text, array.to_pylist()))
    except (OverflowError, ValueError):
        if len(array) == 1:
            return [_time_text(array.cast(pa.string())[0].as_py())]
        return [text for row in range(len(array)) for text in texts_of(array.slice(row, 1))]


def _time_text(text: str | None) -> str:
    """As Python would write it."""
    text = _ENDLESS.sub(r"\1infinity", _SPARE_ZEROS.sub("", text or ""))
    return re.sub(r"(?<=:\d\d)((?:\.\d+)?[+-]\d\d)(\d\d)$", r"\1:\2", text.replace("Z", "+0000"))


def typed_cells(array: Any, as_numbers: bool) -> Cells:
    """A column whose file states its type."""
    if as_numbers and (pa.types.is_integer(array.type) or pa.types.is_float64(array.type)):
        numbers = _filled(array, _view(array, str(array.type)).astype(float), np.nan)
        if not np.isinf(numbers).any():
            return numbers
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_null(array.type):
        return Coded.of([""] * len(array))
    try:
        cells = _cells(array.dictionary_encode())
    except pa.ArrowNotImplementedError:
        return Coded.of(texts_of(array))
    assert isinstance(cells, Coded)
    if pa.types.is_float32(array.type):
        cells = cells._replace(values=[value and str(np.float32(value)) for value in cells.values])
    if "" not in cells.values:
        return cells
    # Null, NaN and the empty text are all empty.
    distinct = Coded.of(cells.values)
    return Coded(distinct.codes[cells.codes], distinct.values).keep(np.arange(len(array)))


def as_lines(array: Any) -> bytes:
    """A column of text, to be searched. Of a dictionary, each value comes once."""
    values = array.dictionary if pa.types.is_dictionary(array.type) else array
    lines = pa.BufferOutputStream()
    csv.write_csv(pa.RecordBatch.from_arrays([values], ["text"]), lines, csv.WriteOptions(batch_size=len(values) + 1))
    return bytes(lines.getvalue())


def parse_json_block(block: bytes, examples: dict[str, Any], as_numbers: dict[str, bool]) -> dict[str, Cells] | None:
    """The named fields of JSON Lines, if each has throughout the type of its example."""
    from pyarrow import json

    types = {bool: pa.bool_(), str: pa.string(), int: pa.int64(), float: pa.float64()}
    fields = {name: types.get(type(examples[name])) for name in as_numbers}
    fields |= {name: pa.float64() for name, kind in fields.items() if kind == pa.int64() and as_numbers[name]}
    if any(kind is None for kind in fields.values()):
        return None
    try:
        block.isascii() or block.decode()
        table = json.read_json(
            pa.py_buffer(block),
            json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            json.ParseOptions(explicit_schema=pa.schema(fields), unexpected_field_behavior="ignore"),
        )
    except (pa.ArrowException, UnicodeDecodeError):
        return None
    if table.num_rows != block.rstrip().count(b"\n") + 1 or table.column(0).num_chunks != 1:
        return None
    return {name: typed_cells(table.column(name).chunk(0), as_numbers[name]) for name in fields}
