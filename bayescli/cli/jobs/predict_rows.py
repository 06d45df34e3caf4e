"""`predict` for a saved regression."""

from functools import partial

import numpy as np

from bayescli import limits
from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.memory import Memory
from bayescli.cli.jobs.regression_result import check_effective_size
from bayescli.cli.jobs.results import note_reading, result_of
from bayescli.cli.jobs.settings import questions_of, reading_of, sampling_of
from bayescli.core.expressions.tree import Expression
from bayescli.core.posterior import Posterior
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
from bayescli.read.tables.table import Table
from bayescli.render.explanations.regression import explain_rows
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.kinds import REGRESSION
from bayescli.text import counted, exact, listing

_SUMMARY_COLUMNS = 10


def predicted_rows(options: Predict, saved: Saved, files: list[str], piped: bool) -> tuple[Result, Posterior]:
    model = REGRESSION.read(saved)
    if piped and (not files or "-" in files):
        raise BayesError("a regression predicts from new rows; name their file, as in `bayes predict - new.csv`")
    if (
        options.exposure
        or (options.trials and response_named(model.family).observed is not Observed.SUCCESSES)
        or (options.sigma and not model.noise_column)
    ):
        raise BayesError(
            "--trials suits a binomial fit, --sigma one whose noise was a column; an exposure is the formula's offset"
        )
    noise, trials = options.sigma or model.noise_column, model.formula.trials
    if options.trials:
        trials = Expression("number", str(whole(options.trials, "--trials", 1)))
    known = positive(noise, "--sigma") if noise and is_number(noise) else None
    memory = Memory(options, model.measured, saved.name)
    table = Table(
        files, reading_of(options, counted=False), [*names_in(model.text), *model.columns, *memory.column_names()]
    )
    memory.give_back_columns(table)
    table.group(reading_of(options, counted=False))
    if bool(options.by) == (UNGROUPED in model.sums):
        raise BayesError("give --by if, and only if, the fit was made with --by")
    batches: dict[str, list[Observations]] = {}
    noise_column = None if known or options.mean_only else noise
    for key, rows in observations(table, model.formula._replace(trials=trials), None, noise_column):
        batches.setdefault(key, []).append(rows._replace(noise=np.full(rows.size, known)) if known else rows)
        kept = table.rows * (len(rows.numbers) + len(rows.labels) + _SUMMARY_COLUMNS)
        limits.check(kept, limits.KEPT_NUMBERS, "numbers kept for a prediction")
    numbers = [rows.numbers[ROW_NUMBER] for group in batches.values() for rows in group]
    places = np.concatenate([np.empty(0), *numbers]).astype(int)
    sampling = sampling_of(options)
    posterior = model.prediction(NewRows(trials, batches, places), sampling, options.mean_only)
    result = result_of("predict", posterior, questions_of(options), sampling)
    what = "the expected response" if options.mean_only else "a new response"
    result.lead = {"formula": model.text, "rows": f"{what} for {counted(len(places), 'row')}"}
    result.quantity = model.formula.response.text
    result.explanation = partial(explain_rows, result.names, result.columns["median"], options.mean_only)
    if levels := _text_levels(model):
        result.notes.append(f"The levels are numbered in order: {listing(levels, 12)}.")
    result.warnings = [*model.warnings, *result.warnings]
    check_effective_size(result, model, sampling.ess)
    return note_reading(result, table, uses=False), posterior


def _text_levels(model: RegressionFit) -> list[str]:
    """Each with the number that stands for it, unless they are numbers themselves."""
    summary = next((sampled.summary for sampled in model.sampled.values()), None)
    pairs = list(zip(summary.levels, summary.values)) if summary else []
    return [f"{exact(value)} {level}" for level, value in pairs] if any(n != exact(v) for n, v in pairs) else []
