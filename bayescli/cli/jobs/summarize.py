import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.cli.commands.summarize import Summarize
from bayescli.cli.jobs.results import note_reading, overlaid, result_of, stacked
from bayescli.cli.jobs.settings import questions_of, reading_of
from bayescli.core.distributions.named import distribution
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.posterior import Posterior, Questions
from bayescli.core.spec import PARAMETERS, Spec
from bayescli.errors import BayesError
from bayescli.read.arguments.distributions import looks_like_distribution, parse_distribution
from bayescli.read.arguments.numbers import is_number
from bayescli.read.tables.source import Source
from bayescli.result import Result
from bayescli.saved import document as saved
from bayescli.saved.kinds import DISTRIBUTIONS, REGRESSION, SURVEY, UPDATE
from bayescli.text import listing, percent, show


def run(options: Summarize) -> Iterator[Result]:
    words, questions, reading = options.data or [], questions_of(options), reading_of(options)
    typed = [
        word for word in words if not os.path.exists(word) and (looks_like_distribution(word) or word in PARAMETERS)
    ]
    if typed:
        if len(typed) < len(words):
            raise BayesError("give distributions, or files, but not both")
        yield of_distributions("summarize", {word: parse_distribution(word) for word in words}, questions)
        return
    if words and all(is_number(word) and not os.path.exists(word) for word in words):
        raise BayesError("draws come from a file or a pipe; for numbers as arguments, see `bayes update normal`")
    first = Source(words[0] if words else "-", reading.encoding)
    if first.is_saved_result():
        if len(words) > 1:
            raise BayesError("summarize takes one saved result; `bayes update --prior A --prior B` merges several")
        yield _of_saved(saved.load(first), questions)
        return
    from bayescli.read.shapes.draws import read_draws
    from bayescli.read.tables.table import Table

    table = Table([first, *words[1:]], reading, [*(options.value or []), *filter(None, [options.weight])])
    results = {}
    for key, posterior in read_draws(table, options.value or [], options.weight).items():
        results[key] = result = result_of("summarize", posterior, questions)
        result.warnings += _poor_diagnostics(result)
        result.explanation = partial(_explain, result, "the draws'")
        overlaid(result, posterior, "value")
    yield note_reading(stacked(results), table, uses=False)


def of_distributions(command: str, specs: dict[str, Spec], questions: Questions) -> Result:
    posterior, parameters = Posterior([], [distribution(spec) for spec in specs.values()]), []
    for text, spec in specs.items():
        if spec.name == "dirichlet":
            if len(spec.parameters) < 2:
                raise BayesError(f"{text} needs a number for each of two categories or more")
            names = spec.labels or [f"c{number + 1}" for number in range(len(spec.parameters))]
            posterior.names += [name if len(specs) == 1 else f"{text}[{name}]" for name in names]
            parameters += [{"alpha": alpha} for alpha in spec.parameters]
        else:
            posterior.names.append(text)
            # A normal's parameters are columns already, and a t's location is its median.
            parameters.append(
                {name: v for name, v in zip(PARAMETERS[spec.name], spec.parameters) if name not in ("mean", "sd")}
            )
    if len({spec.name for spec in specs.values()}) == 1:
        posterior.columns = {name: np.array([row[name] for row in parameters]) for name in parameters[0]}
    if [spec.name for spec in specs.values()] == ["dirichlet"]:
        from bayescli.core.conjugate.dirichlet import JOINT_MODE
        from bayescli.core.distributions.categories import joint_mode

        posterior.columns["map"] = joint_mode(posterior.columns["alpha"])
        posterior.notes.append(JOINT_MODE)
    result = result_of(command, posterior, questions)
    result.lead = {"distribution": listing((spec.described() for spec in specs.values()), 20)}
    result.state = lambda: DISTRIBUTIONS.state(specs)
    result.explanation = lambda: _explain(result, "the distribution's")
    overlaid(result, posterior, "value")
    return result


def _of_saved(earlier: saved.Saved, questions: Questions) -> Result:
    if DISTRIBUTIONS.is_of(earlier):
        return of_distributions("summarize", DISTRIBUTIONS.read(earlier), questions)
    if SURVEY.is_of(earlier):
        from bayescli.cli.jobs.survey import result_of_survey

        return result_of_survey("summarize", SURVEY.read(earlier), questions, SamplerSettings())
    if REGRESSION.is_of(earlier):
        from bayescli.cli.jobs.regression_result import result_of_regressions

        model, sampling = REGRESSION.read(earlier), SamplerSettings()
        return result_of_regressions("summarize", model, model.posterior(sampling), questions, sampling)
    from bayescli.cli.jobs.update import result_of_fit

    fit = UPDATE.read(earlier)
    return result_of_fit("summarize", fit, fit.posterior(patient=True), questions, SamplerSettings())


def _poor_diagnostics(result: Result) -> list[str]:
    if "rhat" not in result.columns:
        return []
    rhat, sizes = np.asarray(result.columns["rhat"]), np.fmin(result.columns["ess_bulk"], result.columns["ess_tail"])
    names = np.array(result.names)
    faults = {
        "R-hat is 1.01 or more, so the chains disagree": rhat >= 1.01,
        "the effective sample size is under 400": sizes < 400,
    }
    return [f"{fault}, for {listing(names[rows])}" for fault, rows in faults.items() if rows.any()]


def _explain(result: Result, whose: str) -> list[str]:
    level, columns = float(result.facts["level"] or 0), result.columns
    tail = percent((1 - level) / 2, 6)
    kind = (
        f"leaves {tail} in each tail"
        if result.facts["interval"] == "eti"
        else f"is the shortest that holds {percent(level, 6)}"
    )
    lines = [
        f"{name}: P({show(low, 6)} < X < {show(high, 6)}) = {show(level, 10)}"
        for name, low, high in zip(result.names[:12], columns["lower"], columns["upper"])
    ]
    halves = [f"{name}: P(X < {show(median, 6)}) = 0.5" for name, median in zip(result.names[:12], columns["median"])]
    return [
        "\n".join([f"The median splits {whose} probability in half.", *halves]),
        "\n".join([f"The interval {kind}.", *lines]),
    ]
