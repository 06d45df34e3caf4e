from collections.abc import Iterator
from functools import partial

from bayescli.cli.commands.update import Update
from bayescli.cli.jobs.conjugate_result import result_of_update
from bayescli.cli.jobs.conjugate_start import start
from bayescli.cli.jobs.learning import input_is_offered
from bayescli.cli.jobs.results import note_reading
from bayescli.cli.jobs.settings import questions_of, reading_of, roles_of, sampling_of
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import EMPIRICAL, HIERARCHICAL
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.figure import Figure
from bayescli.read.arguments.numbers import number
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.tables.cells import label
from bayescli.result import Result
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
    no_data = Statistics.none()

    def advance(statistics: Statistics, earlier: ConjugateFit) -> tuple[ConjugateFit, Result]:
        fit = earlier.updated(statistics.total() if options.steps else statistics)
        shown = earlier.steps(statistics) if options.steps else fit
        updated = shown.solved(sampling, patient=bool(options.steps or options.follow or options.state))
        posterior = updated.posterior() if options.null is None else updated.tested(_point(options.null))
        result = result_of_update(f"update {family.name}", fit, updated, posterior, questions)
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
