"""A table's rows, as a model needs them."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bayescli import limits
from bayescli.core.model.data import LabelColumn, ModelData
from bayescli.core.model.language.program import Program, is_discrete
from bayescli.core.model.language.statement import ROW
from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import UNGROUPED
from bayescli.errors import BayesError
from bayescli.read.shapes import counts
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.fields import Field
from bayescli.read.tables.table import Table

_LABEL = "label "


def lay_out_as_fitted(table: Table, by: Sequence[str], count_column: str | None) -> None:
    """Group and count the rows as the fit's were, unless the call says how. New rows need not be counted."""
    reading = table.reading
    counted_by = count_column if count_column and table.has(count_column) else None
    table.group(reading._replace(by=reading.by or tuple(by), count_column=reading.count_column or counted_by))


def data_of(program: Program, table: Table | None) -> dict[str, ModelData]:
    """For each --by group."""
    everything = [*program.uses_of.values(), *program.observed_uses.values()]
    if table is None:
        # With no data, `row` numbers the places of a list.
        size = max((length for uses in everything for length in uses.lists), default=0)
        if (ROW in program.labels or ROW in program.numbers) and not size:
            raise BayesError(f"{ROW} numbers the rows of the data, and there are none")
        return {UNGROUPED: ModelData(size).numbered(np.arange(1, size + 1), ROW in program.labels)}
    used = [name for name in (*program.numbers, *program.labels) if name in program.columns]
    if any(is_discrete(statement.law) for statement in program.observations):
        counts.refuse_unused_count(table, *used)
    for statement in program.observations:
        if statement.left.kind == "column":
            counts.refuse_count_beside_values(table, statement.name, *used)
    lag = max(uses.lag for uses in everything)
    return rows_by_group(
        table, program.numbers, program.labels, lag, numbers_rows=ROW in (*program.numbers, *program.labels)
    )


def rows_by_group(
    table: Table, numbers: Iterable[str], labels: Iterable[str], lag: int, numbers_rows: bool
) -> dict[str, ModelData]:
    """`numbers_rows` says that the order of the rows matters."""
    is_read = [name for name in (*numbers, *labels) if name != ROW or ROW in table.first.names]
    fields = {name: _number_field(table, name) for name in numbers if name in is_read}
    fields |= {_LABEL + name: Field(table.find(name), "level") for name in labels if name in is_read}
    if table.count and (lag or (numbers_rows and ROW not in is_read)):
        raise BayesError(f"--count makes one row stand for many, so {ROW} and lag() have no meaning with it")
    batches = []
    for batch in table.batches(fields):
        limits.check(table.rows * len(fields), limits.KEPT_NUMBERS, "numbers kept for a model")
        batches.append(batch)
    if not batches:
        raise BayesError("a model needs rows; for what its priors alone imply, give its data and --prior-only")
    if lag and table.rows_missing:
        raise BayesError("lag() cannot step over a row that is left out for a missing value; fill it in, or cut it off")

    whole = _joined(batches)
    # A row keeps its number when another is left out, unless the analysis is of some rows only.
    places = np.concatenate([batch.positions() for batch in batches]) + 1
    is_kept = np.ones(whole.size, dtype=bool) if whole.counts is None else whole.counts > 0
    keys = _joined_labels(
        [batch.groups or Coded(np.zeros(batch.rows, dtype=np.intp), [UNGROUPED]) for batch in batches]
    )
    groups = {}
    for key, rows in Coded(keys.codes, list(keys.labels)).members().items():
        if not len(rows := rows[is_kept[rows]]):
            continue
        data = whole.take(rows)
        in_order = np.arange(1, len(rows) + 1) if numbers_rows and (table.by or table.reading.where) else places[rows]
        groups[key] = data.numbered(in_order, ROW in labels)
    if not groups:
        raise BayesError("every row has a count of 0, so there are no data")
    return groups


def _number_field(table: Table, name: str) -> Field:
    column = table.find(name)
    if table.kind(column) == "text":
        label = next(filter(None, map(str.strip, table.sample(column))))
        raise BayesError(
            f'{name} holds labels, not numbers; test one, as in {name} == "{label}", or index by it: a[{name}]'
        )
    return Field(column, "outcome" if table.kind(column) == "outcome" else "number")


def _joined_labels(columns: Sequence[Coded]) -> LabelColumn:
    positions: dict[str, int] = {}
    codes = [
        np.array([positions.setdefault(value, len(positions)) for value in column.values])[column.codes]
        for column in columns
    ]
    return LabelColumn(np.concatenate(codes), list(positions))


def _joined(batches: Sequence[Batch]) -> ModelData:
    first = batches[0]
    numbers = {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in first.numbers}
    labels = {
        role.removeprefix(_LABEL): _joined_labels([batch.labels[role] for batch in batches]) for role in first.labels
    }
    weights = None if first.weights is None else np.concatenate([batch.weights for batch in batches])
    ends = np.cumsum([batch.rows for batch in batches])
    return ModelData(int(ends[-1]), numbers, labels, weights, _placing(ends, [batch.place for batch in batches]))


def _placing(ends: Array, places: Sequence[Callable[[int], str]]) -> Callable[[int], str]:
    def place(row: int) -> str:
        batch = int(np.searchsorted(ends, row, side="right"))
        return places[batch](row - int(ends[batch - 1] if batch else 0))

    return place
