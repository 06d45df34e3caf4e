from collections.abc import Iterator
from functools import partial

from bayescli.cli.commands.update import Update
from bayescli.cli.jobs.arrivals import arrivals
from bayescli.cli.jobs.conjugate_result import result_of_update
from bayescli.cli.jobs.conjugate_start import data_of, measured_in, start
from bayescli.cli.jobs.learning import Learner
from bayescli.cli.jobs.picking import picked_and_solved
from bayescli.cli.jobs.results import explaining_null, note_reading
from bayescli.cli.jobs.settings import questions_of, roles_of, sampling_of
from bayescli.cli.terminal import input_is_offered
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.spec import Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.figure import Figure
from bayescli.read.arguments.numbers import number
from bayescli.read.tables.cells import label
from bayescli.render.explanations.descriptions import explain_priors_alone
from bayescli.result import Result
from bayescli.saved.kinds import UPDATE
from bayescli.text import counted


def run(options: Update) -> Iterator[Result]:
    family, questions, sampling = family_named(options.family), questions_of(options), sampling_of(options)
    learner = Learner(UPDATE, options, options.prior or [], family.keywords)
    asked = start(family, learner, getattr(options, "sigma", None))
    if options.steps and (options.follow or (learner.template or asked).learns_prior()):
        raise BayesError("--steps cannot go with --follow, or with a prior learned from groups")
    if options.follow and options.batch_id:
        raise BayesError("--batch-id names data that are added whole or not at all, so it cannot go with --follow")
    if options.prior_only and (options.state or options.steps or options.follow or options.null):
        raise BayesError("--prior-only leaves the data out, so it cannot go with --state, --steps, --follow or --null")
    unnamed = not options.data and not roles_of(options).given()
    only_shows = unnamed and (learner.only_shows() or (options.prior_only and not input_is_offered()))
    if only_shows and options.steps:
        raise BayesError("--steps would do nothing without new data, since a saved result keeps no steps; leave it out")
    data = None if only_shows else data_of(options, options.data or [], learner.memory, unnamed and bool(learner.seed))

    def report(steps: Statistics | None, fit: ConjugateFit, earlier: ConjugateFit | None) -> Result:
        patient = bool(options.steps or options.follow or options.state)
        if steps and earlier:
            updated = earlier.steps(steps, learner.half_life).solved(sampling, patient)
        elif data is None:
            fit, updated = picked_and_solved(fit, options, sampling, patient)
        else:
            updated = fit.solved(sampling, patient)
        posterior = updated.posterior() if options.null is None else updated.tested(_point(options.null))
        result = result_of_update(f"update {family.name}", fit, updated, posterior, questions)
        if (earlier or fit).has_data():
            result.lead["data"] += " so far"
        elif fit.statistics.grouped:
            result.lead["data"] += f", in {counted(len(fit.statistics.keys), 'group')}"
        if options.prior_only and not fit.has_observations():
            result.explanation = explain_priors_alone
        result.groups_overlap = bool(steps)
        if steps and earlier:
            result.figure = partial(_path, result)
        return note_reading(explaining_null(result, options.null), data.used_table() if data else None)

    for added, elapsed, steps in arrivals(options, data, family, learner.half_life):
        measured = measured_in(data, learner.memory)
        # At no weight, data still name their groups and categories.
        taken = added.discounted(0) if options.prior_only else added
        yield from learner.reports(taken if taken.keys else None, measured, partial(report, steps), elapsed)


def _point(text: str) -> Spec:
    if text.strip().lower() == "equal":
        return Spec("equal")
    parts = [part.rpartition("=") for part in text.split(",")]
    return Spec("point", tuple(number(part[2], "--null") for part in parts), tuple(label(p[0]) for p in parts if p[0]))


def _path(result: Result) -> Figure:
    from bayescli.render.pictures.curves import path

    return path(result)
