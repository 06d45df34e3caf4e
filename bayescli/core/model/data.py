"""The rows that a model reads, and the places among them at which an expression is evaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bayescli.core.model.language.statement import HIDDEN, ROW
from bayescli.core.numerics.arrays import Array, distinct

ROW_NUMBERS = HIDDEN + ROW


class LabelColumn(NamedTuple):
    codes: Array
    labels: list[str]


@dataclass(frozen=True, eq=False)
class ModelData:
    size: int = 0
    numbers: Mapping[str, Array] = field(default_factory=dict)
    labels: Mapping[str, LabelColumn] = field(default_factory=dict)
    counts: Array | None = None
    """How many times each row occurred."""
    place: Callable[[int], str] = lambda row: f"value {row + 1}"

    def take(self, rows: Array) -> ModelData:
        """With only the labels that these rows have."""
        labels = {}
        for name, (codes, texts) in self.labels.items():
            present = distinct(codes[rows])
            labels[name] = LabelColumn(
                np.searchsorted(present, codes[rows]), [texts[code] for code in present.tolist()]
            )
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        counts = None if self.counts is None else self.counts[rows]
        return ModelData(len(rows), numbers, labels, counts, lambda row: self.place(int(rows[row])))

    def numbered(self, numbers: Array, as_labels: bool) -> ModelData:
        """With the column `row`, unless it has one of its own."""
        column = {ROW: LabelColumn(np.arange(self.size), list(map(str, numbers.tolist())))} if as_labels else {}
        columns = dict.fromkeys((ROW, ROW_NUMBERS), numbers.astype(float))
        return replace(self, numbers=columns | dict(self.numbers), labels=column | dict(self.labels))

    def times(self, rows: Array) -> Array:
        return np.ones(len(rows)) if self.counts is None else self.counts[rows]


@dataclass(frozen=True, eq=False)
class Places:
    """The row that stands for each element of an array."""

    rows: Array
    index: str = ""
    """Where the elements are the labels of this column. A label that it lacks has the row -1."""

    def __len__(self) -> int:
        return len(self.rows)


ANYWHERE = Places(np.zeros(1, dtype=np.intp))
"""For what is one number."""


def with_common_labels(columns: Mapping[str, LabelColumn], pairs: Iterable[tuple[str, str]]) -> dict[str, LabelColumn]:
    """Columns that index one name, as home and away do, share their labels. Whole numbers are put in order."""
    families = {name: [name] for name in columns}
    for first, second in pairs:
        if first in families and second in families and families[first] is not families[second]:
            joined = families[first] + families[second]
            families |= dict.fromkeys(joined, joined)
    recoded = {}
    for name, (codes, own) in columns.items():
        labels = list(dict.fromkeys(label for member in families[name] for label in columns[member].labels))
        if all(label.isdecimal() for label in labels):
            labels.sort(key=float)
        positions = {label: position for position, label in enumerate(labels)}
        recoded[name] = LabelColumn(np.array([positions[label] for label in own], dtype=np.intp)[codes], labels)
    return recoded
