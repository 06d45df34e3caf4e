"""What the user has said about how to read files."""

import os
import re
import sys
from typing import NamedTuple

from bayescli.errors import BayesError


def is_input(word: str) -> bool:
    """As against data or a model that are typed as an argument."""
    return word == "-" or os.path.exists(word)


class LineRange(NamedTuple):
    """Counted from 1, with both ends included."""

    first: int = 1
    last: int = sys.maxsize


def line_range(text: str) -> LineRange:
    """The value of --lines."""
    if ends := re.fullmatch(r"([0-9]{0,18})-([0-9]{0,18})", text.strip()):
        lines = LineRange(int(ends[1] or 1), int(ends[2] or sys.maxsize))
        if any(ends.groups()) and 1 <= lines.first <= lines.last:
            return lines
    raise BayesError(f"--lines needs the first and last line, counted from 1, such as 3-40, 3- or -40; not {text}")


class Reading(NamedTuple):
    delimiter: str | None = None
    """A space means aligned columns; the empty text, one column."""
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int = 0
    by: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    count_column: str | None = None
    missing: str | None = None
    allow_empty: bool = False
    follow: bool = False
    each_row: bool = False
    lines: LineRange = LineRange()
    sheet: str | None = None
    na: tuple[str, ...] = ()
    """Further spellings of a missing value; `none` takes the usual ones away."""
    totals: str | None = None
    arm: str | None = None
    """The one of `by` that names the arms."""


class Roles(NamedTuple):
    """What the user has said the columns mean."""

    successes: str | None = None
    failures: str | None = None
    trials: str | None = None
    outcome: str | None = None
    success: str | None = None
    category: str | None = None
    value: str | None = None
    exposure: str | None = None
    event: str | None = None
    sd: str | None = None

    def given(self) -> dict[str, str]:
        return {role: text for role, text in zip(self._fields, self) if text is not None}
