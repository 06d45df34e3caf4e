"""`predict` for a saved regression."""

import numpy as np

from bayescli import limits
from bayescli.cli.commands.predict import Predict
from bayescli.cli.jobs.regression_result import restored
from bayescli.cli.jobs.results import note_reading, result_of
from bayescli.cli.jobs.settings import questions_of, reading_of, sampling_of
from bayescli.core.distributions.deferred import Deferred
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.design import CodedRows
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.simulate import Simulator
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.read.arguments.formula import names_in
from bayescli.read.arguments.numbers import is_number, positive, whole
from bayescli.read.shapes.observations import ROW_NUMBER, observations
from bayescli.read.tables.table import Table
from bayescli.result import Result
from bayescli.saved.document import Saved
from bayescli.saved.regression import model_from
from bayescli.text import counted, show


def predicted_rows(options: Predict, saved: Saved, files: list[str], piped: bool) -> tuple[Result, Posterior]:
    model = model_from(saved)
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
    formula, noise = model.formula(), options.sigma or model.noise_column
    if options.trials:
        formula = formula._replace(trials=Expression("number", str(whole(options.trials, "--trials", 1))))
    known = positive(noise, "--sigma") if noise and is_number(noise) else None
    table = Table(files, reading_of(options), [*names_in(model.text), *model.columns])
    fits: dict[str, Regression] = {}
    coded: dict[str, list[CodedRows]] = {}
    numbers: dict[str, list[Array]] = {}
    for key, rows in observations(
        table, formula, model.family, None if known or options.mean_only else noise, response=False
    ):
        if key not in model.sums:
            raise BayesError(f"the fit has no group '{group_labels([key])[0]}'")
        design = (fits.get(key) or fits.setdefault(key, restored(model, key))).plan.design
        design.formula = formula
        coded.setdefault(key, []).append(
            design.code(rows._replace(noise=np.full(rows.size, known)) if known else rows, response=False)
        )
        numbers.setdefault(key, []).append(rows.numbers[ROW_NUMBER])
        limits.check(table.rows * (len(design.names) + 10), limits.KEPT_NUMBERS, "numbers kept for a prediction")
    sampling, posterior = sampling_of(options), Posterior([], [])
    for key, fit in fits.items():
        posterior.parts.append(_prediction(fit, CodedRows.joined(coded.pop(key)), options.mean_only, sampling.random()))
        posterior.method, posterior.converged = fit.posterior.method, posterior.converged and fit.posterior.converged
    places = np.concatenate([np.empty(0), *(part for parts in numbers.values() for part in parts)]).astype(int)
    if options.by:
        posterior.order = np.argsort(places)
        labels = [
            label
            for label, parts in zip(group_labels(list(numbers)), numbers.values())
            for _ in range(sum(map(len, parts)))
        ]
        posterior.groups = [labels[position] for position in posterior.order.tolist()]
    posterior.names = list(map(str, np.sort(places).tolist()))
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


def _prediction(fit: Regression, rows: CodedRows, mean_only: bool, random: np.random.Generator) -> Marginal:
    if fit.predictor:
        return fit.predictor(rows, mean_only)
    if fit.posterior.draws is None or fit.tails is None:
        raise BayesError("the fit has too few rows to predict from")
    simulator, seed = Simulator(fit.plan, fit.family, fit.posterior.draws(random)), int(random.integers(2**62))
    tail_index = float(fit.tails.min())

    def build(chosen: Array) -> Marginal:
        return simulator.predict(
            rows.take(chosen), mean_only, tail_index, np.random.default_rng([seed, int(chosen[0])])
        )

    return Deferred(len(rows.offset), build)
