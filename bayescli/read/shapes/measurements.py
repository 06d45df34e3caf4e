"""Data with a number to a row: values, amounts with zeros, and events in an exposure."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.dispersion import row_spreads
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.arguments import numbers
from bayescli.read.settings import Roles
from bayescli.read.shapes.counts import refuse_count_beside_values, unused_count
from bayescli.read.shapes.shape import (
    ColumnChoice,
    Shape,
    cannot_tell,
    is_identifier,
    labelled,
    rows_of,
    typed_batch,
    usual,
)
from bayescli.read.tables.cells import column_key
from bayescli.read.tables.chunks import Batch
from bayescli.read.tables.fields import Field
from bayescli.text import exact

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table

LARGEST = 1e150
"""Squares of values must not overflow."""


def refuse_extreme_sizes(sizes: dict[str, float]) -> None:
    """By the name of each column, its largest finite size. Past the limits, its spread would be infinite or 0."""
    for name, size in sizes.items():
        if size > LARGEST or 0 < size < 1 / LARGEST:
            raise BayesError(f"{name} reaches {exact(size)}, past the limits of 1e-150 and 1e150; rescale it")


def _value_column(table: Table, roles: Roles, names: tuple[str, ...], *taken: str | None) -> str:
    if roles.value:
        return table.find(roles.value, "--value")
    free = table.free(*taken)
    fitting = [name for name in free if table.kind(name) == "number" and not is_identifier(name)]
    # Beside a column of labels within each group, counts are of those labels.
    if table.by and any(table.kind(name) == "text" and not is_identifier(name) for name in free):
        fitting = [name for name in fitting if name != unused_count(table, []) or column_key(name) in names]
    for candidates in (free, fitting):
        if len(candidates) == 1:
            return candidates[0]
    if found := usual(free, names, "--value"):
        return found
    raise cannot_tell(table, "the values", "--value")


class ValuesShape(Shape):
    roles: tuple[str, ...] = ("value", "event")
    example = "4.1 5.3 4.8"
    kind, may_mean_zero = "number", False

    def from_arguments(self, words: list[str], roles: Roles) -> Batch | None:
        names, data = labelled(words)
        lists = [numbers.split_list(word) if names or len(words) == 1 else [word] for word in data]
        cells = [cell for cells in lists for cell in cells]
        if (
            not words
            or roles.given()
            or not all(numbers.is_number(c) or c.lower().lstrip("+-") in ("nan", "inf") for c in cells)
        ):
            return None
        groups = names and [name for name, cells in zip(names, lists) for _ in cells]
        return typed_batch({"value": [numbers.number(cell, "each value") for cell in cells]}, groups)

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        fields = {}
        if roles.event:
            column, match = table.condition(roles.event, "--event")
            fields["event"] = Field(column, "outcome", match)
        column = _value_column(table, roles, ("value", "values"), *(field.column for field in fields.values()))
        refuse_count_beside_values(table, column)
        if unused := unused_count(table, [column]):
            table.warnings.append(f"each row counts once; if '{unused}' says how often it occurred, give --count")
        return ColumnChoice({"value": Field(column, self.kind, may_mean_zero=self.may_mean_zero)} | fields)

    def check(self, batch: Batch) -> None:
        values = batch.numbers["value"]
        batch.refuse(np.abs(values) > LARGEST, lambda row: f"{exact(values[row])} is past the limit of 1e150")

    def reduce(self, batch: Batch) -> Statistics:
        self.check(batch)
        rows, values = rows_of(batch), batch.numbers["value"]
        return Statistics(rows.keys, ("count", "mean", "squares"), np.stack(rows.moments(values), axis=1), moments=(0,))


class AmountsShape(ValuesShape):
    roles = ("value",)
    may_mean_zero = True

    def reduce(self, batch: Batch) -> Statistics:
        rows, values = rows_of(batch), batch.numbers["value"]
        batch.refuse(values < 0, lambda row: f"revenue cannot be negative ({exact(values[row])}); use --model normal")
        paid = rows._replace(weights=(values > 0) * (1.0 if rows.weights is None else rows.weights))
        columns = np.stack([rows.total(values == 0), *paid.moments(values)], axis=1)
        return Statistics(rows.keys, ("zeros", "count", "mean", "squares"), columns, moments=(1,))


class EventsShape(Shape):
    roles = ("value", "exposure")
    example = "12/3.5 or 2 0 3"

    def from_arguments(self, words: list[str], roles: Roles) -> Batch | None:
        names, data = labelled(numbers.items(words))
        pairs = [numbers.ratio(word) or (word, roles.exposure or "1") for word in data]
        if not words or roles.value or not all(numbers.is_number(side) for pair in pairs for side in pair):
            return None
        if roles.exposure and any(map(numbers.ratio, data)):
            raise BayesError("the exposure is given twice: in EVENTS/EXPOSURE and as --exposure")
        events = [float(numbers.whole(pair[0], "a number of events")) for pair in pairs]
        return typed_batch(
            {"events": events, "exposure": [numbers.number(pair[1], "an exposure") for pair in pairs]}, names
        )

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        exposure, each = None, 1.0
        if not roles.exposure:
            exposure = usual(table.free(), ("exposure",), "--exposure")
        elif numbers.is_number(roles.exposure) and not table.has(roles.exposure):
            each = numbers.positive(roles.exposure, "--exposure")
        else:
            exposure = table.find(roles.exposure, "--exposure")
        events = _value_column(table, roles, ("events", "count", "counts", "value"), exposure)
        if not exposure and not roles.exposure and any(numbers.ratio(cell) for cell in table.sample(events)[:1]):
            return ColumnChoice({"events/exposure": Field(events, "label")}, self._from_texts)
        if not exposure:
            refuse_count_beside_values(table, events)
        fields = {"events": Field(events, "count")} | ({"exposure": Field(exposure)} if exposure else {})
        return ColumnChoice(
            fields, lambda batch: batch._replace(numbers={"exposure": np.full(batch.rows, each)} | batch.numbers)
        )

    def _from_texts(self, batch: Batch) -> Batch:
        codes, texts = batch.labels["events/exposure"]
        batch.refuse(
            np.array([not numbers.ratio(text) for text in texts])[codes],
            lambda row: f"'{texts[codes[row]]}' is not EVENTS/EXPOSURE",
        )
        parsed = self.from_arguments(texts, Roles())
        assert parsed
        return batch._replace(numbers={role: values[codes] for role, values in parsed.numbers.items()})

    def check(self, batch: Batch) -> None:
        events, exposure = batch.numbers["events"], batch.numbers["exposure"]
        batch.refuse(
            (exposure > LARGEST) | ((exposure > 0) & (exposure < 1 / LARGEST)),
            lambda row: f"an exposure of {exact(exposure[row])} is past the limits of 1e-150 and 1e150; rescale it",
        )
        impossible = (exposure < 0) | ((exposure == 0) & (events > 0))
        batch.refuse(
            impossible,
            lambda row: f"{exact(events[row])} events cannot come from an exposure of {exact(exposure[row])}",
        )

    def reduce(self, batch: Batch) -> Statistics:
        self.check(batch)
        columns = ("events", "exposure")
        rows, (events, exposure) = rows_of(batch).tallied(*(batch.numbers[name] for name in columns))
        totals = Statistics(rows.keys, columns, np.stack([rows.total(events), rows.total(exposure)], axis=1))
        return totals.beside(row_spreads(rows, events, exposure, *totals.values.T))
