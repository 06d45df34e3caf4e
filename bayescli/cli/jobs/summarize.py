import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.cli.commands.summarize import Summarize
from bayescli.cli.jobs.picking import picked, picked_and_solved, picked_keys
from bayescli.cli.jobs.results import apart, hold_to_effective_size, note_reading, result_of, stacked
from bayescli.cli.jobs.settings import questions_of, reading_of, sampling_of
from bayescli.cli.jobs.stated_result import result_of_stated
from bayescli.core.inference.diagnostics import RHAT_LIMIT
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.posterior import Posterior
from bayescli.core.spec import PARAMETERS
from bayescli.core.summary import Questions
from bayescli.errors import BayesError
from bayescli.read.arguments.distributions import looks_like_distribution, parse_distribution
from bayescli.read.arguments.numbers import is_number
from bayescli.read.tables.source import Source
from bayescli.render.explanations.summary import explain_summary
from bayescli.result import Result
from bayescli.saved.document import Saved, load
from bayescli.saved.kinds import ADJUSTED, DISTRIBUTIONS, EXPERIMENT, MODEL, REGRESSION, SURVEY, UPDATE
from bayescli.text import listing

_LEAST_EFFECTIVE_SIZE = 400
"""With fewer, the diagnostics themselves are unreliable (Vehtari et al. 2021)."""


def run(options: Summarize) -> Iterator[Result]:
    words, questions, reading = options.data or [], questions_of(options), reading_of(options)
    sampling = sampling_of(options)
    typed = [
        word for word in words if not os.path.exists(word) and (looks_like_distribution(word) or word in PARAMETERS)
    ]
    if typed:
        if len(typed) < len(words):
            raise BayesError("give distributions, or files, but not both")
        yield result_of_stated("summarize", {word: parse_distribution(word) for word in words}, questions, sampling)
        return
    if words and all(is_number(word) and not os.path.exists(word) for word in words):
        raise BayesError("draws come from a file or a pipe; for numbers as arguments, see `bayes update normal`")
    first = Source(words[0] if words else "-", reading.encoding)
    if first.is_saved_result():
        if len(words) > 1:
            raise BayesError("summarize takes one saved result; `bayes update --prior A --prior B` merges several")
        yield _of_saved(load(first), options, questions, sampling)
        return
    from bayescli.read.shapes.draws import read_draws
    from bayescli.read.tables.table import Table

    table = Table([first, *words[1:]], reading, [*(options.value or []), *filter(None, [options.weight])])
    posteriors = read_draws(table, options.value or [], options.weight)
    results = {key: _of_draws(posterior, questions, sampling) for key, posterior in posteriors.items()}
    yield note_reading(stacked(results), table, uses=False)


def _of_draws(posterior: Posterior, questions: Questions, sampling: SamplerSettings) -> Result:
    result = result_of("summarize", posterior, questions, sampling)
    faults = _poor_diagnostics(result)
    result.warnings += faults
    result.view = result.view._replace(poor_draws=bool(faults))
    result.explanation = partial(explain_summary, result, "the draws'")
    apart(result, posterior)
    return result


def _of_saved(earlier: Saved, options: Summarize, questions: Questions, sampling: SamplerSettings) -> Result:
    """Saved draws are held to an effective size only if one was typed; they have met the fit's own."""
    if DISTRIBUTIONS.is_of(earlier):
        return result_of_stated("summarize", DISTRIBUTIONS.read(earlier), questions, sampling)
    if SURVEY.is_of(earlier):
        from bayescli.cli.jobs.survey import result_of_survey

        return result_of_survey("summarize", SURVEY.read(earlier), questions, sampling)
    if MODEL.is_of(earlier):
        from bayescli.cli.jobs.model_result import result_of_model

        solved = MODEL.read(earlier)
        groups = {key: solved.groups[key] for key in picked_keys(list(solved.groups), solved.by, options)}
        result = result_of_model("summarize", solved._replace(groups=groups), questions, sampling)
        if "ess" in vars(options):
            hold_to_effective_size(result, sampling.ess)
        return result
    if REGRESSION.is_of(earlier):
        from bayescli.cli.jobs.regression_result import check_effective_size, result_of_regressions

        model = picked(REGRESSION.read(earlier), options)
        result = result_of_regressions("summarize", model, model.posterior(sampling), questions, sampling)
        if "ess" in vars(options):
            check_effective_size(result, model, sampling.ess)
        return result
    if earlier.kind == EXPERIMENT.name or earlier.state.get(ADJUSTED):
        from bayescli.cli.jobs.compare_result import summary_of_experiment

        return summary_of_experiment(picked(EXPERIMENT.read(earlier), options), earlier.name, questions, sampling)
    from bayescli.cli.jobs.conjugate_result import result_of_update

    fit, updated = picked_and_solved(UPDATE.read(earlier), options, sampling, patient=True)
    return result_of_update("summarize", fit, updated, updated.posterior(), questions)


def _poor_diagnostics(result: Result) -> list[str]:
    if "rhat" not in result.columns:
        return []
    rhat, sizes = np.asarray(result.columns["rhat"]), np.fmin(result.columns["ess_bulk"], result.columns["ess_tail"])
    names = np.array(result.names)
    faults = {
        f"R-hat is {RHAT_LIMIT} or more, so the chains disagree": rhat >= RHAT_LIMIT,
        f"the effective sample size is under {_LEAST_EFFECTIVE_SIZE}": sizes < _LEAST_EFFECTIVE_SIZE,
    }
    return [f"{fault}, for {listing(names[rows])}" for fault, rows in faults.items() if rows.any()]
