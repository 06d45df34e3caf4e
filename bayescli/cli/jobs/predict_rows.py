"""`predict` from new rows, for regressions and written models alike."""

from functools import partial

import numpy as np

from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.predict_source import RowPredictor, unseen_groups
from bayescli.cli.jobs.results import hold_to_effective_size, note_reading, overlaid, result_of
from bayescli.cli.jobs.settings import questions_of, sampling_of
from bayescli.cli.terminal import input_is_offered
from bayescli.core.after.contrast import contrast_of
from bayescli.core.posterior import Posterior
from bayescli.errors import BayesError
from bayescli.read.tables.new_rows import NewRowsTable
from bayescli.render.explanations.prediction import explain_contrast
from bayescli.render.explanations.regression import explain_rows
from bayescli.result import LABELS, Result
from bayescli.saved.document import Saved
from bayescli.saved.kinds import REGRESSION
from bayescli.text import counted

_MOST_PREDICTORS_SHOWN = 3
_ROWS_COMPARED = 100


def predicted_rows(options: Predict, saved: Saved, words: list[str], piped: bool) -> tuple[Result, Posterior]:
    if REGRESSION.is_of(saved):
        from bayescli.cli.jobs.predict_regression import regression_predictor as predictor_of
    else:
        from bayescli.cli.jobs.predict_model import model_predictor as predictor_of

    column, values = _contrast(options.contrast) if options.contrast else ("", [])
    if column and not words and not piped and not input_is_offered():
        words = [f"{column}={values[0]}"]  # enough, if it is the only predictor
    predictor = predictor_of(options, saved, words, piped, column)
    result, posterior = _contrasted(options, predictor, column, values) if column else _each_row(options, predictor)
    result.lead = predictor.lead | result.lead
    result.notes += predictor.notes
    result.warnings = [*predictor.warnings, *result.warnings]
    if predictor.lacks_draws:
        hold_to_effective_size(result, sampling_of(options).ess)
    return note_reading(result, predictor.table, uses=False), posterior


def _each_row(options: Predict, predictor: RowPredictor) -> tuple[Result, Posterior]:
    posterior = predictor.posterior()
    result = result_of("predict", posterior, questions_of(options), sampling_of(options))
    what = "the expected response" if options.mean_only else "a new response"
    result.lead = {"rows": f"{what} for {counted(len(result.names), 'row')}"}
    result.explanation = partial(explain_rows, result.names, result.columns["median"], options.mean_only)
    result.notes += unseen_groups(predictor)
    overlaid(result, posterior, predictor.response)
    if predictor.table:
        _show_predictors(result, predictor.table)
    return result, posterior


def _show_predictors(result: Result, table: NewRowsTable) -> None:
    """They are the last columns, for scripts, and the first for people. One named like another gets a prefix."""
    taken = {*LABELS, *result.columns, *result.facts, "read", "rows_dropped"}
    read = table.columns_at(np.array(result.names, dtype=int))
    columns = {f"new_{name}" if name in taken else name: column for name, column in read.items()}
    result.columns |= columns
    # Where there are many, those that tell the rows apart stay longest.
    names = sorted(columns, key=lambda name: len(set(columns[name][:_ROWS_COMPARED])) == 1)
    surplus = tuple((name,) for name in reversed(names[_MOST_PREDICTORS_SHOWN:]))
    result.view = result.view._replace(leading=tuple(columns), spare=(*result.view.spare[:2], *surplus, ("sd",)))


def _contrast(text: str) -> tuple[str, list[str]]:
    column, _, rest = text.partition("=")
    values = [value.strip() for value in rest.split(",")]
    if not column.strip() or len(set(values)) != len(values) or len(values) != 2 or not all(values):
        raise BayesError(f"--contrast needs a column and two different values, such as dose=0,10; not {text}")
    return column.strip(), values


def _contrasted(options: Predict, predictor: RowPredictor, column: str, values: list[str]) -> tuple[Result, Posterior]:
    if not predictor.table:
        raise BayesError(f"the prediction uses no column, so it has no contrast in '{column}'")
    options.waive("mean_only")  # a contrast is of means anyway
    averages, notes = [], []
    for value in values:
        predictor.table.supply(column, value)
        averages.append(predictor.average())
        notes += unseen_groups(predictor)
    before, after = averages
    if not before:
        raise BayesError("a contrast is averaged over rows, and there are none")
    posterior = contrast_of(before, after, predictor.converged, predictor.tail_index_of_means())
    result = result_of("predict", posterior, questions_of(options), sampling_of(options))
    result.notes += dict.fromkeys(notes)
    rows = counted(predictor.table.rows, "row")
    result.lead = {
        "contrast": f"mean {predictor.response} at {column} = {values[1]}, less that at {values[0]}, over {rows}"
    }
    means = [float(np.median(next(iter(average.values())))) for average in averages]
    result.explanation = partial(explain_contrast, column, values, means, float(result.columns["median"][0]))
    overlaid(result, posterior, f"difference in {predictor.response}")
    return result, posterior
