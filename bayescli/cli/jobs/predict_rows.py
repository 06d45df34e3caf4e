"""`predict` for a saved regression."""

import numpy as np

from bayescli import limits
from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.results import note_reading, result_of
from bayescli.cli.jobs.settings import questions_of, reading_of, sampling_of
from bayescli.core.expressions.tree import Expression
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.prediction import NewRows
from bayescli.core.statistics import UNGROUPED
from bayescli.errors import BayesError
from bayescli.read.arguments.formula import names_in
from bayescli.read.arguments.numbers import is_number, positive, whole
from bayescli.read.shapes.observations import ROW_NUMBER, observations
from bayescli.read.tables.table import Table
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.kinds import REGRESSION
from bayescli.text import counted, show

_SUMMARY_COLUMNS = 10


def predicted_rows(options: Predict, saved: Saved, files: list[str], piped: bool) -> tuple[Result, Posterior]:
    model = REGRESSION.read(saved)
    if piped and (not files or "-" in files):
        raise BayesError("a regression predicts from new rows; name their file, as in `bayes predict - new.csv`")
    if (
        options.exposure
        or (options.trials and model.family != "binomial")
        or (options.sigma and not model.noise_column)
    ):
        raise BayesError(
            "--trials suits a binomial fit, --sigma one whose noise was a column; an exposure is the formula's offset"
        )
    if bool(options.by) == (UNGROUPED in model.sums):
        raise BayesError("give --by if, and only if, the fit was made with --by")
    formula, noise = model.formula, options.sigma or model.noise_column
    if options.trials:
        formula = formula._replace(trials=Expression("number", str(whole(options.trials, "--trials", 1))))
    known = positive(noise, "--sigma") if noise and is_number(noise) else None
    table = Table(files, reading_of(options), [*names_in(model.text), *model.columns])
    batches: dict[str, list[Observations]] = {}
    noise_column = None if known or options.mean_only else noise
    for key, rows in observations(table, formula, model.family, noise_column, response=False):
        batches.setdefault(key, []).append(rows._replace(noise=np.full(rows.size, known)) if known else rows)
        kept = table.rows * (len(rows.numbers) + len(rows.labels) + _SUMMARY_COLUMNS)
        limits.check(kept, limits.KEPT_NUMBERS, "numbers kept for a prediction")
    numbers = [rows.numbers[ROW_NUMBER] for group in batches.values() for rows in group]
    places = np.concatenate([np.empty(0), *numbers]).astype(int)
    sampling = sampling_of(options)
    posterior = model.prediction(NewRows(formula, batches, places), sampling, options.mean_only)
    result = result_of("predict", posterior, questions_of(options), sampling)
    what = "the expected response" if options.mean_only else "a new response"
    result.lead = {"formula": model.text, "rows": f"{what} for {counted(len(places), 'row')}"}
    noisy = "" if options.mean_only else ", with the noise of one observation around each"
    result.explanation = lambda: [
        f"A row's values go through the formula for every set of coefficients that the posterior allows{noisy}. A "
        "group "
        "that the fit has not seen gets a fresh effect from the population of groups.\n"
        + "\n".join(
            f"row {name}: median {show(median)}" for name, median in zip(result.names[:5], result.columns["median"])
        )
    ]
    return note_reading(result, table, uses=False), posterior
