"""A column that may say how often each row occurred must not be passed over in silence."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from bayescli.errors import BayesError
from bayescli.read.tables.cells import column_key, kind_of

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table

COUNT_NAMES = ("count", "counts", "count(*)", "count_star()", "freq", "frequency")
COUNT_NAMES_OR_N = (*COUNT_NAMES, "n")
"""Beside outcomes or levels; beside other numbers, n is as likely a size or a number of trials."""
_WHOLE = re.compile(r"\d+([.,]0+)?|\d{1,3}(\D\d{3})+|\d(\.\d+)?e\+?\d+")
_SCALE_POINT = re.compile(r"(\d|10)([.,]0+)?")


def _filled(table: Table, column: str) -> list[str]:
    return [cell.strip() for cell in table.sample(column) if kind_of(cell) != "missing"]


def unused_count(table: Table, used: Collection[str], names: Collection[str] = COUNT_NAMES) -> str | None:
    """A column of whole numbers with one of these names, unless the user has said what counts."""
    if table.is_counted:
        return None
    for column in table.free(*used):
        if column_key(column) in names:
            numbers = [cell for cell in _filled(table, column) if kind_of(cell) == "number"]
            if numbers and all(map(_WHOLE.fullmatch, numbers)):
                return column
    return None


def refuse_unused_count(table: Table, *used: str, names: Collection[str] = COUNT_NAMES_OR_N) -> None:
    """For a response of outcomes or levels."""
    if column := unused_count(table, used, names):
        raise BayesError(
            f"the column '{column}' may say how often each row occurred; give --count '{column}' if it does, "
            "or --count 1 if each row is one"
        )


def refuse_count_beside_values(table: Table, values: str, *used: str) -> None:
    """Numbers are outcomes if they are 0 and 1, and levels if they are the points of a short scale.

    Those recur, unless the table holds nothing but them and their counts.
    """
    cells = _filled(table, values)
    if not cells or not all(map(_SCALE_POINT.fullmatch, cells)):
        return
    points = {int(re.split("[.,]", cell)[0]) for cell in cells}
    if points == {0, 1}:
        refuse_unused_count(table, values, *used)
    elif len(points) < len(cells) or set(used) <= {values}:
        refuse_unused_count(table, values, *used, names=COUNT_NAMES)
