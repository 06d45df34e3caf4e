from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.cli.commands.update import Update
from bayescli.cli.jobs.conjugate_start import start
from bayescli.cli.jobs.learning import input_is_offered
from bayescli.cli.jobs.results import note_reading, overlaid, result_of
from bayescli.cli.jobs.settings import questions_of, reading_of, roles_of, sampling_of
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.posterior import Posterior, Questions
from bayescli.core.spec import Spec
from bayescli.core.statistics import UNGROUPED, Statistics
from bayescli.errors import BayesError
from bayescli.figure import Figure
from bayescli.read.arguments.numbers import number
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.tables.cells import label
from bayescli.result import Result
from bayescli.saved.kinds import UPDATE
from bayescli.text import counted


def run(options: Update) -> Iterator[Result]:
    family, questions, sampling = family_named(options.family), questions_of(options), sampling_of(options)
    learner, asked = start(family, options, options.prior or [], getattr(options, "sigma", None))
    if options.steps and (options.follow or (learner.seed or asked).priors[""] in (EMPIRICAL, HIERARCHICAL)):
        raise BayesError("--steps cannot go with --follow, or with a prior learned from groups")
    reading, roles, shape = reading_of(options), roles_of(options), SHAPES[family.data]
    unnamed = not options.data and not roles.given()
    data = Data(
        options.data or [],
        reading._replace(allow_empty=reading.allow_empty or (learner.seed is not None and unnamed)),
        roles,
    )
    no_data = Statistics([], [], np.empty(0))

    def advance(statistics: Statistics, earlier: ConjugateFit) -> tuple[ConjugateFit, Result]:
        shown = fit = earlier.updated(statistics) if not options.steps else earlier.steps(statistics)
        if options.steps:
            fit = (
                earlier.updated(statistics.with_values([UNGROUPED], statistics.accumulated().values[-1:]))
                if statistics.keys
                else earlier
            )
        posterior = shown.posterior(sampling, patient=bool(options.steps or options.follow or options.state))
        if options.null is not None:
            posterior = shown.add_bayes_factor(posterior, _point(options.null))
        result = result_of_fit(f"update {family.name}", shown, posterior, questions, sampling)
        result.state, result.lead["data"] = partial(UPDATE.state, fit), family.describe(fit.statistics)
        if earlier.has_data():
            result.lead["data"] += " so far"
        elif fit.statistics.grouped:
            result.lead["data"] += f", in {counted(len(fit.statistics.keys), 'group')}"
        if options.steps:
            result.figure = partial(_path, result)
        return fit, note_reading(result, data.used_table())

    # An empty pipe into a state file is more likely a failed job than a wish to see the state.
    if unnamed and learner.has_earlier() and ("-" in (options.prior or []) or not input_is_offered()):
        yield from learner.reports(asked, partial(advance, no_data))
    elif options.follow:
        reported = False
        for batch in data.open(shape):
            reported = True
            yield from learner.reports(asked, partial(advance, shape.reduce(batch)))
        if not reported:
            yield from learner.reports(asked, partial(advance, no_data))
    else:
        yield from learner.reports(asked, partial(advance, data.statistics(shape)))


def _point(text: str) -> Spec:
    if text.strip().lower() == "equal":
        return Spec("equal")
    parts = [part.rpartition("=") for part in text.split(",")]
    return Spec("point", tuple(number(part[2], "--null") for part in parts), tuple(label(p[0]) for p in parts if p[0]))


def _path(result: Result) -> Figure:
    from bayescli.render.pictures.figures import path

    return path(result)


def prior_in_words(fit: ConjugateFit, posterior: Posterior) -> str:
    if fit.priors[""] == EMPIRICAL:
        text = str(posterior.facts["prior"])
        return f"{text if len(text) < 200 else text[:200] + '...'}, learned from the groups"
    keyword = next((name for name, spec in fit.family.keywords.items() if spec == fit.priors[""]), "")
    if fit.family.named_rows and not fit.priors[""].parameters:
        return str(posterior.facts["prior"])
    words = [f"{row} {spec.described()}".strip() for row, spec in fit.priors.items()]
    if fit.family.named_rows and len(words) == 1:
        words += str(posterior.facts["prior"]).split()[1:]
    return ", ".join(words + [keyword] * bool(keyword and fit.priors[""].parameters))


def result_of_fit(
    command: str, fit: ConjugateFit, posterior: Posterior, questions: Questions, sampling: SamplerSettings
) -> Result:
    result = result_of(command, posterior, questions, sampling)
    result.lead = {"prior": prior_in_words(fit, posterior), "data": fit.family.describe(fit.statistics)}
    result.state = partial(UPDATE.state, fit)
    result.explanation = lambda: fit.family.explain(*fit.family.bound(fit.priors, fit.statistics), posterior)
    if len(set(posterior.names)) == 1 or not fit.family.named_rows:
        overlaid(result, posterior, posterior.names[0] if len(set(posterior.names)) == 1 else "share")

    def figure() -> Figure:
        from bayescli.render.pictures.figures import densities

        return densities(result, {"posterior": posterior.marginal(0)}, posterior.names[0], backdrop)

    if not fit.statistics.grouped and not posterior.warnings:
        backdrop = fit.family.prior_and_likelihood(fit.priors, fit.statistics)
        if backdrop or fit.family.named_rows:
            result.figure = figure
    return result
