"""`predict` for a saved model."""

from collections.abc import Iterable

import numpy as np

from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.predict_source import RowPredictor, refuse_piped_rows, with_new_groups
from bayescli.cli.jobs.settings import reading_of, sampling_of
from bayescli.cli.terminal import input_is_offered
from bayescli.core.groups import answered, for_group
from bayescli.core.model.after.prediction import NeededColumns, RowPrediction, indexes_behind, needed_columns
from bayescli.core.model.data import LabelColumn, ModelData
from bayescli.core.model.fit import ModelFit, SolvedGroup, target_of
from bayescli.core.model.language.statement import ROW
from bayescli.core.posterior import Posterior, end_to_end
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.read.shapes.model_rows import lay_out_as_fitted, rows_by_group
from bayescli.read.tables.new_rows import NEW_LABEL, NewRowsTable
from bayescli.saved.document import Saved
from bayescli.saved.kinds import MODEL
from bayescli.text import counted


def model_predictor(options: Predict, saved: Saved, words: list[str], piped: bool, contrasted: str) -> RowPredictor:
    fit, sampling = MODEL.read(saved), sampling_of(options)
    target = target_of(fit.program, options.target or fit.target)
    needed, groups = needed_columns(fit.program, target), answered(dict(fit.groups))
    table = _table(options, fit, needed, words, piped, counted=bool(contrasted))
    indexes = indexes_behind(fit.program, target, lambda name: not (table and table.has(name)))
    notes = with_new_groups(table, [name for name in indexes if name != ROW], contrasted)
    if table and ROW in indexes and ROW in fit.program.columns:
        table.find(ROW)  # or the rows would be numbered, and pass for those that were fitted

    def predictions(mean_only: bool) -> dict[str, RowPrediction]:
        data = _new_rows(table, needed) if table else dict.fromkeys(groups, _without_rows(indexes))
        if strays := [key for key in data if key not in groups]:
            raise BayesError(f"the fit has no answer for the group {group_labels(strays)[0]}")
        return {
            key: RowPrediction(fit.program, target, groups[key], rows, for_group(sampling, key), mean_only)
            for key, rows in data.items()
        }

    def posterior() -> Posterior:
        found = {key: prediction.posterior() for key, prediction in predictions(options.mean_only).items()}
        return (
            found[UNGROUPED] if UNGROUPED in found else end_to_end(dict(zip(group_labels(list(found)), found.values())))
        )

    return RowPredictor(
        {"model": target.text},
        target.name,
        table,
        posterior,
        lambda: {key: prediction.average() for key, prediction in predictions(mean_only=True).items()},
        all(group.solution.converged for group in groups.values()),
        "ess" in vars(options),
        {name: _fitted_labels(groups.values(), name) for name in indexes if name != ROW},
        notes,
    )


def _fitted_labels(groups: Iterable[SolvedGroup], column: str) -> set[str]:
    return {label for group in groups for label in group.labels.get(column, ())}


def _table(
    options: Predict, fit: ModelFit, needed: NeededColumns, words: list[str], piped: bool, counted: bool
) -> NewRowsTable | None:
    """None if the prediction needs no new rows, and none are given."""
    needs_rows = bool(needed.required.numbers or needed.required.labels)
    if not (words or needs_rows or (needed.required.indexes and not piped and input_is_offered())):
        return None
    refuse_piped_rows(piped, words)
    reading = reading_of(options, counted)
    if reading.by and len(reading.by) != len(fit.by):
        raise BayesError("give --by only for the columns that the fit was grouped by")
    table = NewRowsTable(words, reading, fit.program.columns)
    lay_out_as_fitted(table, fit.by, fit.count_column if counted else None)
    return table


def _without_rows(indexes: list[str]) -> ModelData:
    """One row, in which every label is new."""
    if not indexes:
        return ModelData()
    labels = dict.fromkeys(indexes, LabelColumn(np.zeros(1, dtype=np.intp), [NEW_LABEL]))
    return ModelData(1, labels=labels).numbered(np.array([1]), as_labels=False)


def _new_rows(table: NewRowsTable, needed: NeededColumns) -> dict[str, ModelData]:
    required, further = needed
    numbers = {name for name, _ in required.numbers} | {name for name, _ in further.numbers if table.has(name)}
    labels = {name for name, _ in required.labels | required.indexes}
    labels |= {name for name, _ in further.labels | further.indexes if table.has(name)}
    groups = rows_by_group(table, sorted(numbers), sorted(labels), required.lag, numbers_rows=False)
    if any(rows.size <= required.lag for rows in groups.values()):
        raise BayesError(f"lag() needs {counted(required.lag, 'earlier row')} above the first that is predicted")
    return groups
