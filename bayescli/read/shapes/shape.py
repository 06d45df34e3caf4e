"""What the kinds of data share: arguments become a batch, as a table's rows do, and a batch reduces."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from bayescli.core.numerics.arrays import floats
from bayescli.core.statistics import UNGROUPED, Rows, Statistics
from bayescli.errors import BayesError
from bayescli.read.settings import Roles
from bayescli.read.tables.cells import column_key, label
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.fields import Field
from bayescli.text import listing

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table

_IDENTIFIER = re.compile(r"id|.*[_ ]id|userid|index|row|user|respondent|subject|year|month|week|day|date")


class OtherShapeError(BayesError):
    """The data are not of the shape asked for, though they may be of another."""


class ColumnChoice(NamedTuple):
    """Which columns to read, and how a batch of them becomes the shape's own roles."""

    fields: dict[str, Field]
    convert: Callable[[Batch], Batch] = lambda batch: batch


class Reader(ABC):
    """What finds data among the arguments or the columns."""

    roles: tuple[str, ...]
    example: str

    @abstractmethod
    def from_arguments(self, words: list[str], roles: Roles) -> Batch | None:
        """None if the words are not data of this kind."""

    @abstractmethod
    def plan(self, table: Table, roles: Roles) -> ColumnChoice: ...


class Shape(Reader):
    def check(self, batch: Batch) -> None:
        """Refuse rows that no data of this shape can hold."""
        return

    @abstractmethod
    def reduce(self, batch: Batch) -> Statistics: ...


def typed_batch(columns: dict[str, list[float]], groups: list[str] | None = None) -> Batch:
    rows = len(next(iter(columns.values())))
    numbers = {role: floats(values) for role, values in columns.items()}
    return Batch(rows, numbers, {}, Coded.of(groups) if groups else None, None, 0, lambda row: f"argument {row + 1}")


def labelled(words: list[str]) -> tuple[list[str] | None, list[str]]:
    """The labels of LABEL=DATA words, if they have them, and the data."""
    parts = [word.rpartition("=") for word in words]
    names = [label(part[0]) for part in parts]
    return (names, [part[2] for part in parts]) if all(names) else (None, words)


def rows_of(batch: Batch) -> Rows:
    codes, keys = batch.groups or (None, [UNGROUPED])
    return Rows(codes, keys, batch.weights)


def usual(columns: list[str], names: tuple[str, ...], flag: str) -> str | None:
    """The one column with a usual name."""
    found = [column for column in columns if column_key(column) in names]
    if len(found) > 1:
        raise BayesError(f"any of {listing(found)} could be meant; choose with {flag}")
    return found[0] if found else None


def is_identifier(column: str) -> bool:
    return _IDENTIFIER.fullmatch(column_key(column)) is not None


def cannot_tell(table: Table, what: str, flags: str) -> BayesError:
    return OtherShapeError(
        f"cannot tell {what} among the columns of {table.first.name} ({listing(table.free())}); give {flags}"
    )
