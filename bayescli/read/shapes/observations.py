"""A table's rows, as a regression needs them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.statistics import UNGROUPED
from bayescli.read.shapes.measurements import LARGEST, refuse_extreme_sizes
from bayescli.read.shapes.response import ResponseColumn
from bayescli.read.tables.chunks import Batch
from bayescli.read.tables.fields import Field
from bayescli.read.tables.table import Table
from bayescli.text import exact

ROW_NUMBER = " row"
"""Where a prediction finds each row's place in the input, counting the rows that were left out."""
_LABEL, _NOISE = "label ", " noise"


def _columns(*expressions: Expression | None) -> list[str]:
    return [name for expression in expressions if expression for name in expression.column_names()]


def observations(
    table: Table, formula: Formula, response: ResponseColumn | None, noise: str | None
) -> Iterator[tuple[str, Observations]]:
    """Batches of rows, each with the key of its --by group. New rows, to predict, have no response."""
    if table.is_empty:
        list(table.batches({}))
        return
    predictors = formula.predictors()
    numeric = [variable for variable in predictors if variable.kind != "factor"]
    if response:
        numeric.append(formula.response)
    labelled = _columns(*(variable for variable in predictors if variable.kind == "factor"))
    labelled += [column for grouping in formula.groupings for column in grouping.columns]
    fields = {name: Field(table.find(name)) for name in _columns(*numeric, formula.trials)}
    fields |= {_LABEL + name: Field(table.find(name), "level") for name in labelled}
    if response:
        fields |= response.fields(table, formula)
    if noise:
        fields[_NOISE] = Field(table.find(noise, "--sigma"))
    if response:
        response.refuse_unused_count(table, formula, [field.column for field in fields.values()])
    sizes: dict[str, float] = {}
    for batch in table.batches(fields):
        batch = response.numbered(batch, formula) if response else batch
        for name, size in _checked_sizes(batch, numeric).items():
            sizes[name] = max(size, sizes.get(name, 0))
        _check(batch, formula)
        if response:
            response.check(batch, formula)
        labels = {name: batch.labels[_LABEL + name] for name in labelled}
        numbers = batch.numbers if response else batch.numbers | {ROW_NUMBER: batch.positions() + 1}
        rows = Observations(batch.rows, numbers, {**labels}, batch.weights, batch.numbers.get(_NOISE))
        yield from by_group(batch, rows)
    if response:
        refuse_extreme_sizes(sizes)


def by_group(batch: Batch, rows: Observations) -> Iterator[tuple[str, Observations]]:
    if batch.groups is None:
        yield UNGROUPED, rows
        return
    for key, members in batch.groups.members().items():
        yield key, rows.take(members)


def _undefined(expression: Expression, batch: Batch, row: int) -> str:
    given = ", ".join(f"{name} is {exact(batch.numbers[name][row])}" for name in expression.column_names())
    return f"{expression.text} is undefined where {given}"


def _values(expression: Expression, batch: Batch) -> Array:
    return np.broadcast_to(expression.evaluate(batch.numbers, {}), batch.rows)


def _checked_sizes(batch: Batch, numeric: list[Expression]) -> dict[str, float]:
    """The largest size of each variable, whose square must neither overflow nor vanish."""
    inner = [variable.parts[0] if variable.kind == "scale" else variable for variable in numeric]
    return {v.text: _checked_size(batch, v) for v in inner if all(part.kind != "scale" for part in v.walk())}


def _checked_size(batch: Batch, variable: Expression) -> float:
    values = _values(variable, batch)
    size = float(np.abs(values).max())
    if not size <= LARGEST:
        batch.refuse(~np.isfinite(values), partial(_undefined, variable, batch))
        past = "is past the limit of 1e150; rescale it"
        batch.refuse(np.abs(values) > LARGEST, lambda row: f"{variable.text} = {exact(values[row])} {past}")
    return size


def _check(batch: Batch, formula: Formula) -> None:
    if (noise := batch.numbers.get(_NOISE)) is not None:
        batch.refuse(~(noise > 0), lambda row: f"--sigma must be above 0, not {exact(noise[row])}")
        outside = (noise < 1 / LARGEST) | (noise > LARGEST)
        batch.refuse(outside, lambda row: f"a --sigma of {exact(noise[row])} is past the limits of 1e-150 and 1e150")
    if formula.trials:
        trials = _values(formula.trials, batch)
        batch.refuse(
            ~(trials >= 0) | (trials != np.floor(trials)), lambda row: f"{exact(trials[row])} is not a number of trials"
        )
