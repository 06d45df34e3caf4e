"""The one value that every command returns and every output form renders."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from bayescli.figure import Figure

FORMAT = 1
"""The version of the JSON form. docs/saved-results.md describes it."""

Value: TypeAlias = float | str | None
Column: TypeAlias = "list[Any] | NDArray[Any]"


def as_list(column: Column) -> list[Any]:
    return column if isinstance(column, list) else list(column.tolist())


class LabelledDraws(NamedTuple):
    labels: list[str]
    chains: NDArray[Any]
    """Of shape (labels, chains, draws)."""

    def table(self) -> dict[str, Column]:
        import numpy as np

        _, width, length = self.chains.shape
        numbers = np.repeat(np.arange(1, width + 1), length)
        return {"chain": numbers} | dict(zip(self.labels, self.chains.reshape(-1, width * length)))


@dataclass(eq=False, repr=False)
class Result:
    """Rows held as columns, in which NaN stands for null, with the facts and words around them."""

    command: str
    names: list[str]
    columns: dict[str, Column]
    facts: dict[str, Value]
    groups: list[Any] | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lead: dict[str, str] = field(default_factory=dict)
    """Labelled lines above the table: what was read, the prior, the data."""
    verdict: str = ""
    converged: bool = True
    inapplicable: dict[str, NDArray[Any]] = field(default_factory=dict)
    """For some columns, a mask of the cells that are empty by design, as the control's lift is."""
    # The rest is computed only if asked for.
    state: Callable[[], dict[str, Any]] = dict
    explanation: Callable[[], list[str]] = list
    figure: Callable[[], Figure] | None = None
    draws: Callable[[], LabelledDraws] | None = None

    def has(self, key: str) -> bool:
        """As a fact or a column. A result without rows lacks nothing."""
        return key in self.facts or key in self.columns or not self.names

    def table(self) -> dict[str, Column]:
        """Every column, labels first."""
        labels: dict[str, Column] = {} if self.groups is None else {"group": self.groups}
        return labels | {"name": self.names} | self.columns

    def row_labels(self) -> list[str]:
        """The shortest labels that tell the rows apart."""
        if self.groups is None:
            return self.names
        one_each = len(set(self.groups) - {None}) == len(self.groups) - self.groups.count(None)
        return [
            name if group is None else group if one_each else f"{group}.{name}"
            for group, name in zip(self.groups, self.names)
        ]
