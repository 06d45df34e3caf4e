"""Columns as text: at full precision for programs, rounded for people."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import repeat
from typing import TYPE_CHECKING

import orjson

from bayescli.result import Column, Result, as_list
from bayescli.text import UNPRINTABLE, printable, show

if TYPE_CHECKING:
    from bayescli.core.numerics.arrays import Array

DEFAULT_DIGITS = 4
_FIRST_WITH_AN_EXPONENT = 1e16
_DIFFERING_DIGITS, _MOST_DIGITS = 3, 16
_NARROW = 0.01
"""An interval under this share of its place needs more than the default digits."""
_LOCATIONS = {"mle", "mean", "median", "map", "lower", "upper", "gap_lower", "gap_upper"}
_ESTIMATES_OF_ERROR = {"mcse": 2, "ess_bulk": 3, "ess_tail": 3}


def is_text(column: Column) -> bool:
    return isinstance(column, list) and isinstance(next((v for v in column if v is not None), ""), str)


def printable_cells(column: Column, null: str = "") -> list[str]:
    cells = [null if cell is None else cell for cell in column]
    return list(map(printable, cells)) if UNPRINTABLE.search("".join(cells)) else cells


def full_numbers(column: Column, null: str, infinity: str = "{}") -> list[str]:
    """Shortest round-trip digits."""
    if not len(column):
        return []
    text = _dumped(column if isinstance(column, list) else column.ravel())
    cells = text[1:-1].replace(".0,", ",").removesuffix(".0").split(",")
    if "null" in text:
        for row, number in enumerate(as_list(column)):
            if cells[row] == "null":
                cells[row] = infinity.format(number) if number and math.isinf(number) else null
    return cells


def joined_numbers(columns: list[Column], separator: str) -> list[list[str]]:
    """These columns at full precision, with nothing for a null. Each list holds the rows of one or more of them."""
    if not any(isinstance(column, list) for column in columns):
        import numpy as np

        if not np.isinf(block := np.column_stack(columns)).any():
            is_whole = (block == np.floor(block)) & (np.abs(block) < _FIRST_WITH_AN_EXPONENT)
            runs = np.split(np.arange(len(columns)), np.flatnonzero(np.diff(is_whole.all(axis=0))) + 1)
            return [_joined_rows(block.take(run, axis=1), is_whole[:, run], separator) for run in runs]
    return [full_numbers(column, "") for column in columns]


def _joined_rows(block: Array, is_whole: Array, separator: str) -> list[str]:
    """Taking ".0" out of a text costs more than making the text, so only the rows that have one are searched."""
    import numpy as np

    is_all_whole = is_whole.all()
    text = _dumped(block.astype(int) if is_all_whole else block)[2:-2]
    text = text.replace("null", "") if np.isnan(block).any() else text
    rows = text.replace(",", separator).split(f"]{separator}[")
    for row in [] if is_all_whole else np.flatnonzero(is_whole.any(axis=1)).tolist():
        rows[row] = rows[row].replace(f".0{separator}", separator).removesuffix(".0")
    return rows


def _dumped(numbers: Column) -> str:
    """orjson finds the digits five times faster than `repr`."""
    return orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def full_cells(column: Column, null: str) -> list[str]:
    return printable_cells(column, null) if is_text(column) else full_numbers(column, null)


def widest(cells: list[str]) -> int:
    if "".join(cells).isascii():
        return max(map(len, cells), default=0)
    from rich.cells import cell_len

    return max(map(cell_len, cells))


def rounded_table(result: Result, names: Iterable[str], digits: int | None) -> dict[str, list[str]]:
    """Unless `digits` is set, a row gets as many as it takes to tell its interval's ends apart."""
    resolving = None if digits else _resolving_digits(result)
    table, columns = {}, result.table()
    for name in names:
        if is_text(column := columns[name]):
            table[name] = printable_cells(column)
        elif resolving and (name in _LOCATIONS or name[0] == "q"):
            table[name] = _rounded(column, resolving)
        else:
            usual = digits or _ESTIMATES_OF_ERROR.get(name, DEFAULT_DIGITS)
            table[name] = _rounded(column, [usual] * len(column))
    return table


def _resolving_digits(result: Result) -> list[int] | None:
    if "lower" not in result.columns:
        return None
    ends = zip(as_list(result.columns["lower"]), as_list(result.columns["upper"]))
    return [_digits_to_tell_apart(lower, upper) for lower, upper in ends]


def _digits_to_tell_apart(lower: float, upper: float) -> int:
    if not 0 < upper - lower < _NARROW * abs(upper):
        return DEFAULT_DIGITS
    shared = int(math.log10(abs(upper) / (upper - lower)))
    return min(shared + _DIFFERING_DIGITS, _MOST_DIGITS)


def _rounded(column: Column, digits: list[int]) -> list[str]:
    numbers = as_list(column)
    # One formatting call for the column; `show` then mends the few cells where it differs from %g.
    pairs: list[float] = list(repeat(0, 2 * len(numbers)))
    pairs[::2], pairs[1::2] = digits, numbers
    text = ("%.*g " * len(numbers)) % tuple(pairs)
    cells = text.split()
    if any(mark in " " + text for mark in ("e+", "nan", " 1 ", " -0 ")):
        for row, cell in enumerate(cells):
            if cell in ("1", "nan", "-0") or "e+" in cell:
                cells[row] = show(numbers[row], digits[row])
    return cells
