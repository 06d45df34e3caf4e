"""`predict` for a saved model."""

from dataclasses import replace
from functools import partial

import numpy as np

from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.results import hold_to_effective_size, note_reading, result_of
from bayescli.cli.jobs.settings import questions_of, reading_of, sampling_of
from bayescli.cli.terminal import input_is_offered
from bayescli.core.groups import answered, for_group
from bayescli.core.model.after.prediction import NeededColumns, RowPrediction, needed_columns
from bayescli.core.model.data import LabelColumn, ModelData
from bayescli.core.model.fit import ModelFit, target_of
from bayescli.core.model.language.statement import ROW
from bayescli.core.posterior import Posterior, end_to_end
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.read.shapes.model_rows import rows_by_group
from bayescli.read.tables.table import Table
from bayescli.render.explanations.regression import explain_rows
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.kinds import MODEL
from bayescli.text import counted, listing


def predicted_by_model(options: Predict, saved: Saved, files: list[str], piped: bool) -> tuple[Result, Posterior]:
    fit, sampling = MODEL.read(saved), sampling_of(options)
    target = target_of(fit.program, options.target or fit.target)
    needed, groups = needed_columns(fit.program, target), answered(dict(fit.groups))
    table = _table(options, fit, needed, files, piped)
    absent = sorted({name for name, _ in needed.required.indexes if not (table and table.has(name))})
    data = _new_rows(table, needed) if table else dict.fromkeys(groups, _one_row() if absent else ModelData())

    posteriors = {}
    for label, (key, rows) in zip(group_labels(list(data)), data.items()):
        if key not in groups:
            raise BayesError(f"the fit has no answer for the group {label}")
        rows, own = _with_new_labels(rows, absent), for_group(sampling, key)
        posteriors[label] = RowPrediction(fit.program, target, groups[key], rows, own, options.mean_only).posterior()
    posterior = next(iter(posteriors.values())) if UNGROUPED in data else end_to_end(posteriors)

    result = result_of("predict", posterior, questions_of(options), sampling)
    what = "the expected value" if options.mean_only else "a new value"
    result.lead = {"model": target.text, "rows": f"{what} for {counted(len(result.names), 'row')}"}
    result.quantity = target.name
    result.explanation = partial(explain_rows, result.names, result.columns["median"], options.mean_only)
    if new := [name for name in absent if name != ROW]:
        result.notes.append(f"No {listing(new)} was given, so each row is of a new one.")
    if "ess" in vars(options):
        hold_to_effective_size(result, sampling.ess)
    return note_reading(result, table, uses=False), posterior


def _table(options: Predict, fit: ModelFit, needed: NeededColumns, files: list[str], piped: bool) -> Table | None:
    """None if the prediction needs no new rows, and none are given."""
    needs_rows = bool(needed.required.numbers or needed.required.labels)
    if piped and ("-" in files or (needs_rows and not files)):
        raise BayesError("this model predicts from new rows; name their file, as in `bayes predict - new.csv`")
    if not (files or needs_rows or (needed.required.indexes and not piped and input_is_offered())):
        return None
    reading = reading_of(options, counted=False)
    if reading.by and len(reading.by) != len(fit.by):
        raise BayesError("give --by only for the columns that the fit was grouped by")
    return Table(files, reading._replace(by=reading.by or tuple(fit.by)), fit.program.columns)


def _one_row() -> ModelData:
    return ModelData(1).numbered(np.array([1]), as_labels=False)


def _new_rows(table: Table, needed: NeededColumns) -> dict[str, ModelData]:
    required, further = needed
    numbers = {name for name, _ in required.numbers} | {name for name, _ in further.numbers if table.has(name)}
    optional = required.indexes | further.labels | further.indexes
    labels = {name for name, _ in required.labels} | {name for name, _ in optional if table.has(name)}
    groups = rows_by_group(table, sorted(numbers), sorted(labels), required.lag, numbers_rows=False)
    if any(rows.size <= required.lag for rows in groups.values()):
        raise BayesError(f"lag() needs {counted(required.lag, 'earlier row')} above the first that is predicted")
    return groups


def _with_new_labels(data: ModelData, columns: list[str]) -> ModelData:
    """Each row gets its own. No label in a file begins with a space."""
    if not columns:
        return data
    fresh = LabelColumn(np.arange(data.size), [f" {row}" for row in range(data.size)])
    return replace(data, labels={**data.labels, **dict.fromkeys(columns, fresh)})
