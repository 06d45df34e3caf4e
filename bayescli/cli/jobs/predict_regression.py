"""`predict` for a saved regression."""

import numpy as np

from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.memory import Memory
from bayescli.cli.jobs.predict_source import RowPredictor, refuse_piped_rows, with_new_groups
from bayescli.cli.jobs.settings import reading_of, sampling_of
from bayescli.core.expressions.tree import Expression
from bayescli.core.regression.after.prediction import NewRows
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.model import RegressionFit
from bayescli.core.regression.responses import response_named
from bayescli.core.regression.responses.response import Observed
from bayescli.core.statistics import UNGROUPED
from bayescli.errors import BayesError
from bayescli.read.arguments.formula import names_in
from bayescli.read.arguments.numbers import is_number, positive, whole
from bayescli.read.shapes.observations import ROW_NUMBER, observations
from bayescli.read.tables.new_rows import NewRowsTable
from bayescli.saved.document import Saved
from bayescli.saved.kinds import REGRESSION
from bayescli.text import listing

_LEVELS_SHOWN = 12


def regression_predictor(
    options: Predict, saved: Saved, words: list[str], piped: bool, contrasted: str
) -> RowPredictor:
    model, sampling = REGRESSION.read(saved), sampling_of(options)
    refuse_piped_rows(piped, words)
    _refuse_unsuited(options, model)
    table = _table(options, model, saved.name, words, counted=bool(contrasted))
    predictors = {name for variable in model.formula.predictors() for name in variable.column_names()}
    grouping = dict.fromkeys(name for own in model.formula.groupings for name in own.columns if name not in predictors)
    notes = with_new_groups(table, list(grouping), contrasted)
    if levels := [f"{position} {level}" for position, level in enumerate(model.named_levels(), 1)]:
        notes.append(f"The levels are numbered in order: {listing(levels, _LEVELS_SHOWN)}.")
    return RowPredictor(
        {"formula": model.text},
        model.formula.response.text,
        table,
        lambda: model.prediction(_new_rows(options, model, table, options.mean_only), sampling, options.mean_only),
        lambda: model.average_response(_new_rows(options, model, table, mean_only=True), sampling),
        all(sampled.posterior.converged for sampled in model.sampled.values()),
        any(sampling.ess > sampled.ess for sampled in model.sampled.values()),
        _fitted_labels(model),
        notes,
        model.warnings,
        model.tail_index_of_means,
    )


def _fitted_labels(model: RegressionFit) -> dict[str, set[str]]:
    return {
        grouping.name: {label for sums in model.sums.values() for label in sums.levels[index].keys}
        for index, grouping in enumerate(model.formula.groupings)
        if len(grouping.columns) == 1
    }


def _refuse_unsuited(options: Predict, model: RegressionFit) -> None:
    if (
        options.exposure
        or (options.trials and response_named(model.family).observed is not Observed.SUCCESSES)
        or (options.sigma and not model.noise_column)
    ):
        raise BayesError(
            "--trials suits a binomial fit, --sigma one whose noise was a column; an exposure is the formula's offset"
        )


def _table(options: Predict, model: RegressionFit, holder: str, words: list[str], counted: bool) -> NewRowsTable:
    memory = Memory(options, model.measured, holder)
    mentioned = [*names_in(model.text), *model.columns, *memory.column_names()]
    table = NewRowsTable(words, reading_of(options, counted), mentioned)
    memory.give_back_columns(table)
    table.group(reading_of(options, counted))
    if options.by and UNGROUPED in model.sums:
        raise BayesError("the fit was made without --by, so it has no use here")
    if not options.by and UNGROUPED not in model.sums:
        columns = listing(model.measured.settings.get("by", [])) or "its column, named by --by"
        raise BayesError(f"the fit was made with --by, so each new row needs {columns}")
    return table


def _new_rows(options: Predict, model: RegressionFit, table: NewRowsTable, mean_only: bool) -> NewRows:
    noise, trials = options.sigma or model.noise_column, model.formula.trials
    if options.trials:
        trials = Expression("number", str(whole(options.trials, "--trials", 1)))
    known = positive(noise, "--sigma") if noise and is_number(noise) else None
    batches: dict[str, list[Observations]] = {}
    noise_column = None if known or mean_only else noise
    for key, rows in observations(table, model.formula._replace(trials=trials), None, noise_column):
        batches.setdefault(key, []).append(rows._replace(noise=np.full(rows.size, known)) if known else rows)
    numbers = [rows.numbers[ROW_NUMBER] for group in batches.values() for rows in group]
    return NewRows(trials, batches, np.concatenate([np.empty(0), *numbers]).astype(int))
