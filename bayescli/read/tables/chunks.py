"""What every kind of file is reduced to: columns of a stretch of rows, not yet interpreted."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.errors import BayesError

_Converted = TypeVar("_Converted")


class Coded(NamedTuple):
    """Texts as codes into their distinct values, so that each value is interpreted once."""

    codes: Array
    values: list[str]

    @staticmethod
    def of(texts: Sequence[str]) -> "Coded":
        positions = {text: position for position, text in enumerate(dict.fromkeys(texts))}
        return Coded(np.fromiter(map(positions.__getitem__, texts), np.intp, len(texts)), list(positions))

    def keep(self, rows: Array) -> "Coded":
        """The rows chosen, with only their values, in order of first appearance."""
        codes = self.codes[rows]
        first = np.full(len(self.values), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        order = np.argsort(first)[: np.count_nonzero(first < len(codes))]
        renumbered = np.empty(len(self.values), dtype=np.intp)
        renumbered[order] = np.arange(len(order))
        return Coded(renumbered[codes], [self.values[code] for code in order.tolist()])

    def members(self) -> dict[str, Array]:
        """The rows of each value, in order."""
        ends = np.cumsum(np.bincount(self.codes))
        return dict(zip(self.values, np.split(np.argsort(self.codes, kind="stable"), ends[:-1])))

    def renamed(self, values: list[str]) -> "Coded":
        """The same rows under new names, which need not be distinct."""
        if values == self.values:
            return self
        merged = Coded.of(values)
        return Coded(merged.codes[self.codes], merged.values)


Cells = Coded | Array
"""A column: texts, or numbers that a fast parser has read, with NaN for the missing ones."""


def taken(column: Cells, rows: Array) -> Cells:
    return column.keep(rows) if isinstance(column, Coded) else column[rows]


class Chunk(NamedTuple):
    rows: int
    columns: dict[int, Cells]
    number: Callable[[int], int]
    """Of a row's line in the file, or whatever `unit` counts."""
    unit: str = "line"
    may_hold_totals: bool = False
    strays: Mapping[int, str] = {}
    """By their numbers, the rows that look like no data, each with the error to give if it is used."""

    def place(self, row: int) -> str:
        return f"{self.unit} {self.number(row)}"

    def take(self, rows: Array) -> "Chunk":
        columns = {position: taken(column, rows) for position, column in self.columns.items()}
        return self._replace(rows=len(rows), columns=columns, number=lambda row: self.number(int(rows[row])))


class Batch(NamedTuple):
    rows: int
    numbers: dict[str, Array]
    labels: dict[str, Coded]
    groups: Coded | None
    weights: Array | None
    """How many times each row occurred."""
    file: int
    place: Callable[[int], str]
    before: int = 0
    kept: Array | None = None

    def positions(self) -> Array:
        """Each row's place among all the rows of the input, used or not."""
        return self.before + (np.arange(self.rows) if self.kept is None else self.kept)

    def take(self, rows: Array) -> "Batch":
        return self._replace(
            rows=len(rows),
            numbers={role: column[rows] for role, column in self.numbers.items()},
            labels={role: column.keep(rows) for role, column in self.labels.items()},
            groups=self.groups and self.groups.keep(rows),
            weights=None if self.weights is None else self.weights[rows],
            place=lambda row: self.place(int(rows[row])),
            kept=self.positions()[rows] - self.before,
        )

    def refuse(self, bad: Array, problem: Callable[[int], str]) -> None:
        if bad.any():
            raise BayesError(f"{self.place(int(bad.argmax()))}: {problem(int(bad.argmax()))}")


Wanted = Mapping[int, Callable[[], str | None]]
"""For each column to read: the decimal mark with which it may now be parsed as numbers, or None for text."""
TotalsSearch = Callable[[bytes], tuple[int, int] | None]
"""Finds the stretch of a text in which rows may be labelled as totals."""


class File(ABC):
    """A table of any format."""

    name: str
    form: str
    names: list[str]
    sample: list[list[str]]
    has_header = True
    counted = False
    delimiter = ","
    whole_sample = False
    is_small = False
    """Then its rows come at once, and reading every column costs little."""
    gaps_are_empty_lines = False
    """In a lone column of text, until a cell written as "" shows that its gaps are meant as missing values."""
    numeric: frozenset[str] = frozenset()
    """The columns that the format itself stores as numbers, to which no locale applies."""

    @abstractmethod
    def chunks(self, wanted: Wanted, find_totals: TotalsSearch | None) -> Iterator[Chunk]:
        """Where totals are sought and may stand, a chunk also has the columns that may label them."""

    def sample_of(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if column < len(row)]

    def last_row(self) -> list[str]:
        """Once all chunks are in, if the format keeps it."""
        return []

    def cure(self, number: int, text: str) -> str:
        """The end of the message about a bad cell, in the line or row of this number."""
        return ""

    def expect_labels(self, labels: list[str]) -> None:
        """The user has named these as values of the first column, so none is a header that comes again."""
        return

    def headers_left_out(self) -> int:
        return 0

    def warnings(self) -> list[str]:
        return []


def cell_text(value: Any) -> str:
    """A typed value as a text file would hold it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def up_to_a_fault(convert: Callable[[Array], _Converted], rows: Array) -> Iterator[_Converted]:
    """The rows converted at once; or if one is bad, those above it and then its error. A stream loses no good line."""
    try:
        converted = convert(rows)
    except BayesError:
        for half in np.array_split(rows, 2) if len(rows) > 1 else ():
            yield from up_to_a_fault(convert, half)
        raise
    yield converted
