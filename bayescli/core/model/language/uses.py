"""What an expression takes from the data and from other statements."""

from __future__ import annotations

from typing import NamedTuple


class Uses(NamedTuple):
    """Followed through named expressions."""

    unknowns: frozenset[str] = frozenset()
    numbers: frozenset[tuple[str, int]] = frozenset()
    """Columns that are read row by row, each with its lag; and below, those read as labels, and as indexes."""
    labels: frozenset[tuple[str, int]] = frozenset()
    indexes: frozenset[tuple[str, int]] = frozenset()
    lists: frozenset[int] = frozenset()
    """Their lengths."""
    depth: int = 0

    def __or__(self, other: Uses) -> Uses:
        return Uses(
            self.unknowns | other.unknowns,
            self.numbers | other.numbers,
            self.labels | other.labels,
            self.indexes | other.indexes,
            self.lists | other.lists,
            max(self.depth, other.depth),
        )

    @property
    def columns(self) -> frozenset[tuple[str, int]]:
        return self.numbers | self.labels | self.indexes

    @property
    def is_single(self) -> bool:
        """Whether it is one number."""
        return not (self.columns or self.lists)

    @property
    def lag(self) -> int:
        return max((lag for _, lag in self.columns), default=0)

    def as_single(self) -> Uses:
        return Uses(self.unknowns, depth=self.depth)

    def lagged(self, rows: int) -> Uses:
        numbers, labels, indexes = (
            frozenset((name, lag + rows) for name, lag in columns)
            for columns in (self.numbers, self.labels, self.indexes)
        )
        return self._replace(numbers=numbers, labels=labels, indexes=indexes)


def now(column: str) -> frozenset[tuple[str, int]]:
    return frozenset([(column, 0)])
