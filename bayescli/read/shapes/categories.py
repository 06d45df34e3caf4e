"""Counts of categories, in every form that people give them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayescli import limits
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.arguments import numbers
from bayescli.read.settings import Roles
from bayescli.read.shapes.counts import COUNT_NAMES, COUNT_NAMES_OR_N, refuse_unused_count
from bayescli.read.shapes.shape import (
    ColumnChoice,
    Shape,
    cannot_tell,
    is_identifier,
    labelled,
    rows_of,
    typed_batch,
)
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.fields import Field
from bayescli.text import quoted

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table


class CategoriesShape(Shape):
    """A batch has a label for each row, or a column of numbers for each category."""

    roles = ("category",)
    example = "red=3 green=5 or 3 5 2"

    def reduce(self, batch: Batch) -> Statistics:
        rows = rows_of(batch)
        if "category" not in batch.labels:
            return Statistics(
                rows.keys, list(batch.numbers), np.stack(list(map(rows.total, batch.numbers.values())), axis=1)
            )
        codes, names = batch.labels["category"]
        limits.check(len(rows.keys) * len(names), limits.RESULT_ROWS, "cells of groups by categories")
        cells = codes if rows.codes is None else rows.codes * len(names) + codes
        return Statistics(rows.keys, names, np.bincount(cells, rows.weights, len(rows.keys) * len(names)))

    def from_arguments(self, words: list[str], roles: Roles) -> Batch | None:
        names, data = labelled(numbers.items(words))
        if not words or roles.category or not all(map(numbers.is_number, data)):
            return None
        if not names and len(data) < 2:
            raise BayesError(f"one bare number is no set of categories; write {self.example}")
        counts: dict[str, float] = {}
        for name, word in zip(names or [f"c{i + 1}" for i in range(len(data))], data):
            counts[name] = counts.get(name, 0) + numbers.whole(word, f"the count of {name}")
        return typed_batch({name: [count] for name, count in counts.items()})

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        if roles.category:
            return _labels(table, table.find(roles.category, "--category"), chosen=True)
        free = table.free()
        useful = [name for name in free if not (is_identifier(name) and table.kind(name) == "number")]
        # Beside nothing but counts, as in year,count, an identifier is the label.
        if any(column_key(name) not in COUNT_NAMES for name in useful):
            free = useful
        counts = [name for name in free if table.kind(name) in ("number", "missing")]
        texts = [name for name in free if name not in counts]
        if table.count and not free:
            return ColumnChoice({}, _a_category_per_row)
        if len(free) == 1 and (texts or table.is_counted):
            return _labels(table, free[0])
        if len(free) == 1:
            raise BayesError(
                f"a lone column of numbers may hold labels (--category {free[0]}) or counts (--count {free[0]})"
            )
        if len(texts) == len(counts) == 1:
            _refuse_split_labels(table, texts[0])
            return _labels(table, texts[0])
        if len(counts) == 2 and not texts:
            others = [name for name in counts if column_key(name) not in COUNT_NAMES_OR_N]
            if len(others) == 1:
                return _labels(table, others[0])
            if not table.first.has_header:
                raise BayesError(
                    "two columns of numbers may be labels and counts (--category c1 --count c2) or two "
                    "categories (add a header that names them)"
                )
        if len(counts) < 2 or any(column_key(name) in COUNT_NAMES for name in counts):
            raise cannot_tell(table, "the categories", "--category, and --count if rows have counts")
        return ColumnChoice({name: Field(name, "count") for name in counts if column_key(name) not in ("total", "sum")})


def _refuse_split_labels(table: Table, column: str) -> None:
    """A table of counts names each label once, so lines such as `Windows 10` are more likely labels."""
    file, labels = table.first, table.sample(column)
    guessed = file.delimiter == " " and table.reading.delimiter is None and not (file.has_header or file.counted)
    if guessed and len(file.names) == 2 and len(set(labels)) < len(labels):
        raise BayesError(
            f"{quoted(' '.join(file.sample[0]))} in {file.name} may be one label (--delimiter none) "
            "or a label and its count (--delimiter space)"
        )


def _labels(table: Table, column: str, chosen: bool = False) -> ColumnChoice:
    beside = [name for name in table.free(column) if not is_identifier(name)]
    if len(beside) == 1 and table.kind(beside[0]) in ("number", "missing") and not table.is_counted:
        if chosen and column_key(beside[0]) not in COUNT_NAMES_OR_N:
            raise BayesError(f"give --count '{beside[0]}' if that column holds counts, or --count 1 if each row is one")
        table.count = beside[0]
    refuse_unused_count(table, column)
    return ColumnChoice({"category": Field(column, "label")})


def _a_category_per_row(batch: Batch) -> Batch:
    names = [f"c{number + 1}" for number in batch.positions().tolist()]
    return batch._replace(labels={"category": Coded(np.arange(batch.rows), names)})
