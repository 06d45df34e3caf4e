import os
from collections.abc import Iterator
from functools import partial

import numpy as np

from bayescli.cli.commands.compare import Compare
from bayescli.cli.jobs.conjugate_start import data_of, measured_in, start
from bayescli.cli.jobs.learning import Learner
from bayescli.cli.jobs.picking import picked
from bayescli.cli.jobs.results import note_reading, overlaid, result_of, stacked
from bayescli.cli.jobs.settings import questions_of, roles_of, sampling_of
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.experiments.comparison import Comparison, ComparisonTerms, compare_segments
from bayescli.core.groups import Unanswered
from bayescli.core.posterior import Questions
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.arguments.numbers import number
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.shapes.shape import OtherShapeError, usual
from bayescli.read.tables.cells import label
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.render.explanations import verdict
from bayescli.render.explanations.descriptions import data_in_words, prior_in_words
from bayescli.result import Result
from bayescli.saved.kinds import UPDATE

_ARM_COLUMNS = ("arm", "variant", "version", "group", "treatment")


def run(options: Compare) -> Iterator[Result]:
    questions, sampling = questions_of(options), sampling_of(options)
    min_lift = None if options.min_lift is None else number(options.min_lift, "--min-lift")
    family = family_named(options.model or _implied_model(options))
    learner = Learner(UPDATE, options, options.prior or [], family.keywords)
    if learner.template and not options.model:
        family = learner.template.family
        options.take("model", [family.name])
    data, statistics = None, Statistics.none()
    if options.data or roles_of(options).given() or not learner.only_shows():
        data = data_of(options, options.data or [], learner.memory)
        family, statistics = _read(options, data)
    start(family, learner, options.sigma)
    table = data.used_table() if data else None
    if data and table and len(table.by) > 1:
        data.inferred["arm"] = []  # without --arm, all the columns together name the arms

    def report(fit: ConjugateFit, _: ConjugateFit | None) -> Result:
        fit = fit if data else picked(fit, options)
        settings = fit.measured.settings
        terms = ComparisonTerms(
            label(options.control) if options.control else None,
            options.minimize,
            min_lift,
            in_given_order=not settings.get("by"),
        )
        segmented = bool(settings["arm"]) if "arm" in settings else table is None
        comparisons = compare_segments(
            fit, segmented, table.groups_with_gaps if table else (), terms, questions, sampling
        )
        result = stacked(
            {
                key: found if isinstance(found, Unanswered) else _result(fit, found, options.minimize, questions)
                for key, found in comparisons.items()
            }
        )
        result.state = partial(UPDATE.state, fit)
        return note_reading(result, table)

    yield from learner.reports(statistics if statistics.keys else None, measured_in(data, learner.memory), report)


def _read(options: Compare, data: Data) -> tuple[Family, Statistics]:
    only_files = all(word == "-" or os.path.exists(word) for word in data.words)
    arms_unnamed = only_files and not options.arm and not options.by
    by_file = arms_unnamed and len(data.words) > 1
    if arms_unnamed and not by_file:
        data.table.by = _arm_column(data)
    family, batches = _opened(options, data)
    if by_file:
        arms = [label(os.path.basename(word).removesuffix(".gz").rsplit(".", 1)[0]) for word in data.words]
        arms = arms if len(set(arms)) == len(arms) else data.words
        data.table.groups_with_gaps.update(arms)
        batches = (_in_arm(batch, arms) for batch in batches)
    return family, data.statistics(SHAPES[family.data], batches)


def _arm_column(data: Data) -> list[str]:
    """The one with a usual name, or else the only one of text."""
    table = data.table
    if arm := usual(table.free(), _ARM_COLUMNS, "--arm"):
        return [arm]
    texts = [name for name in table.free() if table.kind(name) == "text" and name not in data.roles]
    return texts if len(texts) == 1 else []


def _opened(options: Compare, data: Data) -> tuple[Family, Iterator[Batch]]:
    """Without a word on the model, the data are outcomes if they can be, and else measurements."""
    family = family_named(options.model or _implied_model(options))
    try:
        return family, data.open(SHAPES[family.data])
    except OtherShapeError as error:
        if options.model or data.roles.given():
            raise
        family = family_named("normal")
        try:
            return family, data.open(SHAPES[family.data])
        except BayesError:
            raise error from None


def _implied_model(options: Compare) -> str:
    if options.exposure:
        return "gamma"
    return "normal" if options.value or options.sigma or options.sd else "beta"


def _in_arm(batch: Batch, arms: list[str]) -> Batch:
    return batch._replace(groups=Coded(np.zeros(batch.rows, dtype=np.intp), [arms[batch.file]]))


def _result(fit: ConjugateFit, comparison: Comparison, minimize: bool, questions: Questions) -> Result:
    arms, best, control = comparison.arms, comparison.best, comparison.control
    result = result_of("compare", arms, questions, comparison.updated.sampling)
    result.lead = {"prior": prior_in_words(comparison.updated), "data": data_in_words(fit.family, fit.statistics)}
    result.columns |= comparison.columns
    result.facts |= {"best": arms.names[best], "control": arms.names[control], "model": fit.family.name}
    result.verdict = verdict.of_contest(result, best, control, minimize, comparison.rests_on_prior)
    result.explanation = partial(verdict.steps, result, best, control, minimize)
    overlaid(result, arms, comparison.metric)
    return result
