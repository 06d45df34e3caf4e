"""The one value that every command returns and every output form renders."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from bayescli.figure import Figure

FORMAT = 1
"""The version of the JSON form. docs/saved-results.md describes it."""

Value: TypeAlias = float | str | None
Column: TypeAlias = "list[Any] | NDArray[Any]"
Captions: TypeAlias = dict[str, dict[tuple[str | None, str], str]]
"""Under each heading, a text for some rows, each of which is known by its group and its name."""
LABELS = ("group", "name")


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


class View(NamedTuple):
    """How a result is cut down for people. A column that is not named here is shown."""

    hidden: tuple[str, ...] = ()
    """Columns and facts that are shown only on request."""
    spare: tuple[tuple[str, ...], ...] = (("map",), ("median",), ("sd",))
    """Sets of columns that give way, the first first, until the table fits. The columns close up to keep the last."""
    leading: tuple[str, ...] = ()
    """Columns that come right after the labels, in this order."""
    asked: tuple[str, ...] = ()
    """Columns that the user named, which nothing hides."""
    effects: Callable[[], Mapping[str, str]] = dict
    """The term of each row that is a group's effect, by the row's name. Many of them fold to a line."""
    captions: Callable[[int | None], Captions] = lambda digits: {}
    """Further columns, already in words."""
    poor_draws: bool = False
    """Then every row shows its diagnostics, as it does when a sampler has not converged."""

    def asking(self, columns: Iterable[str]) -> View:
        return self._replace(asked=(*self.asked, *columns))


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
    group_facts: tuple[str, ...] = ()
    """The columns that hold one value for each group."""
    view: View = field(default_factory=View)
    picked: list[str] | None = None
    """The only columns to write, if the user chose them."""
    regions: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each column that is the probability of a stretch of values, its ends."""
    quantity: str = ""
    """What all the rows are of, if they are alike."""
    groups_overlap: bool = False
    """They rest on the same observations, as steps and metrics do, though each is drawn by itself."""
    # The rest is computed only if asked for.
    state: Callable[[], dict[str, Any]] = dict
    explanation: Callable[[], list[str]] = list
    figure: Callable[[], Figure] | None = None
    draws: Callable[[], LabelledDraws] | None = None

    def level(self) -> float:
        """Of its intervals."""
        return float(self.facts.get("level") or 0)

    def has(self, key: str) -> bool:
        """As a fact or a column. A result without rows lacks nothing."""
        return key in self.facts or key in self.columns or not self.names

    def table(self) -> dict[str, Column]:
        """Every column, labels first; or those that were picked."""
        labels: dict[str, Column] = {} if self.groups is None else {"group": self.groups}
        table = labels | {"name": self.names} | self.columns
        return table if self.picked is None else {name: table[name] for name in self.picked}

    def take(self, rows: list[int]) -> Result:
        """For writing only: the state, the figure and the draws stay those of the whole."""

        def taken(column: Any) -> Any:
            return [column[row] for row in rows] if isinstance(column, list) else column[rows]

        return replace(
            self,
            names=taken(self.names),
            groups=self.groups and taken(self.groups),
            columns={name: taken(column) for name, column in self.columns.items()},
            inapplicable={name: taken(mask) for name, mask in self.inapplicable.items()},
        )

    def row_labels(self) -> list[str]:
        """The shortest labels that tell the rows apart."""
        if self.groups is None:
            return self.names
        one_each = len(set(self.groups) - {None}) == len(self.groups) - self.groups.count(None)
        return [
            name if group is None else group if one_each else f"{group}.{name}"
            for group, name in zip(self.groups, self.names)
        ]
