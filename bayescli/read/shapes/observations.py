"""A table's rows, as a regression needs them."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.statistics import UNGROUPED
from bayescli.errors import BayesError
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.fields import Field
from bayescli.read.tables.table import Table
from bayescli.text import exact

ROW_NUMBER = " row"
"""Where a prediction finds each row's place in the input, counting the rows that were left out."""
_LABEL, _NOISE = "label ", " noise"
_PADDED_WHOLE = re.compile(r"(-?\d+)\.0+")


def _columns(*expressions: Expression | None) -> list[str]:
    return [name for expression in expressions if expression for name in expression.column_names()]


def observations(
    table: Table, formula: Formula, family: str, noise: str | None, response: bool = True
) -> Iterator[tuple[str, Observations]]:
    """Batches of rows, each with the key of its --by group."""
    if table.is_empty:
        list(table.batches({}))
        return
    predictors = formula.predictors()
    numeric = [variable for variable in predictors if variable.kind != "factor"]
    if response:
        numeric.append(formula.response)
    labelled = _columns(*(v for v in predictors if v.kind == "factor")) + [
        c for g in formula.groupings for c in g.columns
    ]
    fields = {name: Field(table.find(name)) for name in _columns(*numeric, formula.trials)}
    fields |= {_LABEL + name: Field(table.find(name), "label") for name in labelled}
    if response and family != "gaussian" and formula.response.kind == "column":
        kind = "outcome" if family == "binomial" and not formula.trials else "count"
        fields[formula.response.text] = Field(table.find(formula.response.text), kind)
    elif (
        response
        and family == "gaussian"
        and formula.response.kind == "column"
        and table.kind(formula.response.text) == "outcome"
    ):
        raise BayesError(f"{formula.response.text} holds outcomes, not numbers; give --family binomial")
    if noise:
        fields[_NOISE] = Field(table.find(noise, "--sigma"))
    for batch in table.batches(fields):
        _check(batch, numeric, formula, family if response else "")
        labels = {name: _levels(batch.labels[_LABEL + name]) for name in labelled}
        numbers = batch.numbers if response else batch.numbers | {ROW_NUMBER: batch.positions() + 1}
        rows = Observations(batch.rows, numbers, {**labels}, batch.weights, batch.numbers.get(_NOISE))
        if batch.groups is None:
            yield UNGROUPED, rows
            continue
        order = np.argsort(batch.groups.codes, kind="stable")
        for key, members in zip(batch.groups.values, np.split(order, np.cumsum(np.bincount(batch.groups.codes))[:-1])):
            yield key, rows.take(members)


def _levels(column: Coded) -> Coded:
    """A level is the same whether an export wrote 2 or 2.0, TRUE or true."""

    def plain(level: str) -> str:
        match = _PADDED_WHOLE.fullmatch(level)
        if match:
            return match[1]
        return level.upper() if level.lower() in ("true", "false") else level

    return column.renamed(list(map(plain, column.values)))


def _undefined(expression: Expression, batch: Batch, row: int) -> str:
    given = ", ".join(f"{name} is {exact(batch.numbers[name][row])}" for name in expression.column_names())
    return f"{expression.text} is undefined where {given}"


def _check(batch: Batch, numeric: list[Expression], formula: Formula, family: str) -> None:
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
    most_without_trials = 1.0 if family == "binomial" else np.inf
    trials = values(formula.trials) if formula.trials else np.full(batch.rows, most_without_trials)
    batch.refuse(
        ~(trials >= 0) | (trials != np.floor(trials)), lambda row: f"{exact(trials[row])} is not a number of trials"
    )
    if family in ("binomial", "poisson"):
        if any(part.kind == "scale" for part in formula.response.walk()):
            raise BayesError("a response of counts cannot be scaled")
        counts = values(formula.response)
        batch.refuse(
            (counts < 0) | (counts != np.floor(counts)),
            lambda row: f"the response must be a count, not {exact(counts[row])}",
        )
        batch.refuse(
            counts > trials, lambda row: f"more successes ({exact(counts[row])}) than trials ({exact(trials[row])})"
        )
