"""A table's rows, as a regression needs them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.statistics import UNGROUPED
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
    for batch in table.batches(fields):
        batch = response.numbered(batch, formula) if response else batch
        _check(batch, numeric, formula)
        if response:
            response.check(batch, formula)
        labels = {name: batch.labels[_LABEL + name] for name in labelled}
        numbers = batch.numbers if response else batch.numbers | {ROW_NUMBER: batch.positions() + 1}
        rows = Observations(batch.rows, numbers, {**labels}, batch.weights, batch.numbers.get(_NOISE))
        yield from by_group(batch, rows)


def by_group(batch: Batch, rows: Observations) -> Iterator[tuple[str, Observations]]:
    if batch.groups is None:
        yield UNGROUPED, rows
        return
    order = np.argsort(batch.groups.codes, kind="stable")
    for key, members in zip(batch.groups.values, np.split(order, np.cumsum(np.bincount(batch.groups.codes))[:-1])):
        yield key, rows.take(members)


def _undefined(expression: Expression, batch: Batch, row: int) -> str:
    given = ", ".join(f"{name} is {exact(batch.numbers[name][row])}" for name in expression.column_names())
    return f"{expression.text} is undefined where {given}"


def _check(batch: Batch, numeric: list[Expression], formula: Formula) -> None:
    def values(expression: Expression) -> Array:
        return np.broadcast_to(expression.evaluate(batch.numbers, {}), batch.rows)

    for variable in numeric:
        inner = variable.parts[0] if variable.kind == "scale" else variable
        if inner.kind != "column" and all(part.kind != "scale" for part in inner.walk()):
            batch.refuse(~np.isfinite(values(inner)), partial(_undefined, inner, batch))
    if _NOISE in batch.numbers:
        batch.refuse(
            ~(batch.numbers[_NOISE] > 0),
            lambda row: f"--sigma must be above 0, not {exact(batch.numbers[_NOISE][row])}",
        )
    if formula.trials:
        trials = values(formula.trials)
        batch.refuse(
            ~(trials >= 0) | (trials != np.floor(trials)), lambda row: f"{exact(trials[row])} is not a number of trials"
        )
