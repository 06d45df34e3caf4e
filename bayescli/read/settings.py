"""What the user has said about how to read files."""

from typing import NamedTuple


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

    def given(self) -> dict[str, str]:
        return {role: text for role, text in zip(self._fields, self) if text is not None}
