import os
from collections.abc import Iterator
from dataclasses import replace

from bayescli.cli.commands.regress import Regress
from bayescli.cli.jobs.learning import Learner
from bayescli.cli.jobs.picking import picked
from bayescli.cli.jobs.regression_result import result_of_regressions
from bayescli.cli.jobs.results import explaining_null, note_reading
from bayescli.cli.jobs.settings import null_of, questions_of, reading_of, sampling_of
from bayescli.cli.priors import read_priors
from bayescli.core.regression.fit import Request
from bayescli.core.regression.model import RegressionFit
from bayescli.core.regression.priors import KEYWORDS
from bayescli.core.regression.responses import response_named
from bayescli.core.regression.responses.response import Observed
from bayescli.core.spec import KNOWN, Priors, Spec
from bayescli.errors import BayesError, NoDataError
from bayescli.messages import fits as messages
from bayescli.read.arguments.formula import names_in
from bayescli.read.arguments.numbers import is_number, positive
from bayescli.read.shapes.identifiers import refusing_identifiers
from bayescli.read.shapes.observations import observations
from bayescli.read.shapes.response import ResponseColumn, level_names
from bayescli.read.tables.table import Table
from bayescli.result import Result
from bayescli.saved.formulas import formula_of, stands_for
from bayescli.saved.kinds import REGRESSION


def run(options: Regress) -> Iterator[Result]:
    questions, sampling, texts = questions_of(options), sampling_of(options), options.prior or []
    learner = Learner(REGRESSION, options, texts, KEYWORDS)
    priors = read_priors(texts, learner.loaded, KEYWORDS, "", row_of=str)
    priors |= _known_noise(options, priors)
    request = _request(options)
    if options.prior_only and (learner.continues() or options.loo or options.null or options.map_only):
        raise BayesError("--prior-only cannot go with an earlier result, --state, --loo, --null or --map-only")
    text, files = _formula_and_files(options, learner.template)
    table = None
    if files or not learner.only_shows():
        reading = reading_of(options)
        reading = reading._replace(allow_empty=reading.allow_empty or bool(learner.seed and not files))
        mentioned = [*names_in(text), *filter(None, [_noise_column(options)]), *learner.memory.column_names()]
        table = Table(files, reading, mentioned)
        learner.memory.give_back_columns(table)
        table.group(reading_of(options))
    asked = _asked(options, text, priors, table, learner.template)
    if learner.continues():
        asked.check_continuable()
    learner.begin(asked, priors)
    response = ResponseColumn(response_named(asked.family).observed, options.event, asked.levels)
    batches = observations(table, asked.formula, response, asked.noise_column) if table else ()
    if not learner.template:
        # A later batch may well have just one row of each level.
        batches = refusing_identifiers(batches, asked.formula)
    sample = None
    if options.plot or options.plot_file:
        from bayescli.core.regression.after.drawn_rows import DrawnRows

        sample = DrawnRows(sampling.random())
        batches = sample.watching(batches)
    data = asked.reduced(batches, keep_rows=options.loo)

    def report(fit: RegressionFit, earlier: RegressionFit | None) -> Result:
        if (earlier or fit).has_data() and options.loo:
            raise BayesError("--loo needs every row, and a saved result keeps none; give all the files at once")
        fit = replace(fit if table else picked(fit, options), exp=asked.exp, noise_column=asked.noise_column)
        regressions, rows = fit.posterior(sampling, request), sample.by_group() if sample else None
        result = result_of_regressions("regress", fit, regressions, questions, sampling, rows)
        return note_reading(explaining_null(result, options.null), table, uses=False)

    yield from learner.reports(data if data.sums or data.rows else None, learner.memory.measured(table, {}), report)


def _request(options: Regress) -> Request:
    observed = response_named(options.family).observed
    if options.event and observed is not Observed.TIME:
        raise BayesError(f"--event marks censored times, which the {options.family} family does not have")
    if options.levels and observed is not Observed.LEVEL:
        raise BayesError(f"--levels orders the levels of a response, which the {options.family} family does not have")
    if options.null is None:
        return Request(options.map_only, options.loo)
    if options.map_only:
        raise BayesError("--null needs the whole posterior, so it cannot go with --map-only")
    return Request(loo=options.loo, null=null_of(options.null), as_ratios=options.exp)


def _noise_column(options: Regress) -> str | None:
    return options.sigma if options.sigma and not is_number(options.sigma) else None


def _known_noise(options: Regress, priors: Priors) -> Priors:
    if not options.sigma:
        return {}
    if response_named(options.family).observed is not Observed.NUMBER or "sigma" in map(str.lower, priors):
        raise BayesError("--sigma fixes the noise of a gaussian or student model, which then has no prior")
    # Rows are divided by their own known noise, which leaves a noise of 1.
    return {"sigma": Spec(KNOWN, (1.0 if _noise_column(options) else positive(options.sigma, "--sigma"),))}


def _formula_and_files(options: Regress, template: RegressionFit | None) -> tuple[str, list[str]]:
    words = options.data or []
    formulas = [word for word in words if "~" in word and not os.path.exists(word)]
    if len(formulas) + bool(options.target) > 1:
        raise BayesError("give one formula, in quotes, or --target; not both")
    if options.target:
        formulas = [f"{options.target} ~ ." if options.target.isidentifier() else f"`{options.target}` ~ ."]
    files = [word for word in words if word not in formulas]
    if formulas:
        return formulas[0], files
    if template:
        return template.text, files
    raise NoDataError("give a formula, in quotes, such as 'y ~ x1 + x2'; or --target COL")


def _predictors(table: Table, options: Regress) -> tuple[list[str], list[str]]:
    """The columns that a dot stands for, and those that are factors."""
    event, noise = options.event and table.condition(options.event, "--event")[0], _noise_column(options)
    free = table.free(event, noise and table.find(noise, "--sigma"))
    factors = [name for name in table.free() if table.kind(name) in ("text", "outcome")]
    return [name for name in free if not name.startswith("Unnamed: ")], factors


def _asked(
    options: Regress, text: str, priors: Priors, table: Table | None, template: RegressionFit | None
) -> RegressionFit:
    """An earlier result has settled what the formula means."""
    noise = _noise_column(options)
    if template:
        if not stands_for(text, template):
            raise BayesError(f"the earlier result is {messages.other_formula(template.text)}")
        text, formula, columns, text_columns = template.text, template.formula, template.columns, template.text_columns
        noise = noise or template.noise_column
    else:
        columns, text_columns = _predictors(table, options) if table and not table.is_empty else ([], [])
        formula = formula_of(text, columns, text_columns, options.family)
    return RegressionFit(
        text=text,
        formula=formula,
        columns=columns,
        text_columns=text_columns,
        family=options.family,
        priors=priors,
        noise_column=noise,
        levels=level_names(options.levels) if options.levels else (),
        exp=options.exp,
        prior_only=options.prior_only,
    )
