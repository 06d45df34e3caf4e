"""`bayes mle`: read counts or values, fit them, and lay out the result."""

import os
from collections.abc import Iterator

import numpy as np

from bayescli.cli.commands.mle import Mle
from bayescli.cli.jobs.results import note_reading
from bayescli.cli.jobs.settings import level_of, reading_of, roles_of
from bayescli.core.mle.estimator import Domain
from bayescli.core.mle.estimators import CONTINUOUS_FAMILIES, COUNT_FAMILIES, ESTIMATORS, empty_sample
from bayescli.core.mle.fit import LikelihoodFit, fit_shares, fit_values
from bayescli.core.mle.ranking import Candidate, rank_families
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import row_groups
from bayescli.errors import BayesError, nearest, suggestion
from bayescli.figure import Figure
from bayescli.messages import mle as messages
from bayescli.read.arguments.numbers import numbers
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.shapes.shape import OtherShapeError, rows_of
from bayescli.read.tables.chunks import Batch
from bayescli.render.explanations import mle as explanations
from bayescli.result import Column, Result, View
from bayescli.text import counted, listing, show


def run(options: Mle) -> Iterator[Result]:
    family, words = _family_and_data(options.data or [])
    if options.discrete and family != "auto":
        raise BayesError("--discrete goes with `mle auto`")
    data = Data(words, reading_of(options), roles_of(options))
    if family == "auto":
        result = _ranked(options, data)
    elif family in ESTIMATORS:
        result = _of_values(options, family, data)
    else:
        result = _of_counts(options, family, data)
    yield note_reading(result, data.used_table())


def _family_and_data(words: list[str]) -> tuple[str, list[str]]:
    name = words[0].lower().replace("_", "-") if words else ""
    if name in Mle.words:
        return name, words[1:]
    if name.replace("-", "").isalpha() and not os.path.exists(words[0]) and nearest(name, Mle.words):
        raise BayesError(f"no family or file '{words[0]}'; {suggestion(name, Mle.words)}")
    return "", words


def _of_counts(options: Mle, family: str, data: Data) -> Result:
    if options.value or options.event or options.exposure:
        raise BayesError(
            f"name the family of the values, as in `bayes mle normal`; {suggestion('', [*ESTIMATORS, 'auto'])}"
        )
    binomial = family == "binomial" or (not family and not options.category)
    try:
        batches = data.open(SHAPES["trials" if binomial else "categories"])
    except OtherShapeError:
        if family or data.roles.given():
            raise
        binomial, batches = False, data.open(SHAPES["categories"])
    statistics = data.statistics(SHAPES["trials" if binomial else "categories"], batches)
    if binomial:
        statistics = statistics.only(("successes", "failures"))
    return _result(options, fit_shares(statistics, binomial, level_of(options)))


def _of_values(options: Mle, family: str, data: Data) -> Result:
    sample = _read_values(options, [family], data)
    result = _result(options, fit_values(family, sample, level_of(options)))
    if options.event:
        result.lead["data"] += f", {sample.size.sum() - sample.events.sum():,.0f} of them censored"
    return result


def _read_values(options: Mle, families: list[str], data: Data) -> ValueSample:
    """With one family, a value outside its domain is an error at its line."""
    if options.event and set(families) & set(COUNT_FAMILIES):
        raise BayesError("--event marks censored times, which the families of counts do not have")
    sample = empty_sample(families, censored=bool(options.event))
    shape, column = (SHAPES["events"], "events") if families == ["poisson"] else (SHAPES["values"], "value")
    for batch in data.open(shape):
        shape.check(batch)
        values = batch.numbers[column]
        if len(families) == 1:
            _refuse_outside(ESTIMATORS[families[0]].domain, batch, values)
        sample.add(rows_of(batch), values, batch.numbers.get("event"), batch.numbers.get("exposure"))
    return sample


def _refuse_outside(domain: Domain, batch: Batch, values: Array) -> None:
    batch.refuse(domain.excludes(values), lambda row: messages.outside(domain.words, values[row]))


def _result(options: Mle, fit: LikelihoodFit) -> Result:
    level, figures, statistics = level_of(options), fit.criteria(), fit.statistics
    if options.at is not None:
        figures["log_likelihood_at"] = _log_likelihood_at(options.at, fit)
    columns = {name: column.ravel() for name, column in zip(("mle", "se", "lower", "upper"), fit.estimate)}
    rows = Posterior(fit.names * len(statistics.keys), [], None, row_groups(statistics, len(fit.names)), columns)
    for name, values in figures.items():
        rows = rows.with_group_values(name, values)
    about: dict[str, float | str] = {"family": fit.family, "level": level, "interval": "profile-likelihood"}
    result = Result("mle", rows.names, dict(rows.columns), rows.facts | about, rows.groups, warnings=fit.warnings)
    result.group_facts, result.quantity = rows.group_facts, "share" if fit.family == "multinomial" else ""
    if fit.failure:
        result.warnings, result.converged = [*fit.warnings, fit.failure], False
    result.lead = {"family": fit.family, "data": counted(fit.estimate.size.sum(), "observation")}
    result.explanation = lambda: explanations.of_fit(fit, level)

    def figure() -> Figure:
        from bayescli.render.pictures.curves import likelihood_curve

        return likelihood_curve(result, lambda x: fit.profile(x) - fit.estimate.log_likelihood[0], fit.first_range())

    if not statistics.grouped and fit.family != "multinomial":
        result.figure = figure
    return result


def _log_likelihood_at(text: str, fit: LikelihoodFit) -> Array:
    if len(point := numbers(text, "--at")) != len(fit.names):
        raise BayesError(f"--at needs a value for each of {listing(fit.names)}")
    if (heights := fit.log_likelihood_at(np.array(point, dtype=float))) is None:
        raise BayesError(f"--at {text} is no {fit.family} distribution")
    return heights


def _ranked(options: Mle, data: Data) -> Result:
    if options.at:
        raise BayesError("--at needs one named family")
    families = CONTINUOUS_FAMILIES if options.event else list(ESTIMATORS)
    families = COUNT_FAMILIES if options.discrete else families
    sample = _read_values(options, families, data)
    ranking = rank_families(sample, families)

    cells = [candidate for ranked in ranking.groups for candidate in ranked]
    columns = {name: np.array([getattr(cell, name) for cell in cells]) for name in ("aic", "bic", "log_likelihood")}
    columns["delta_aic"] = np.array([one.aic - ranked[0].aic for ranked in ranking.groups for one in ranked])
    groups = row_groups(sample.statistics, len(ranking.groups[0]))
    rows = Posterior([cell.family for cell in cells], [], None, groups, columns).with_group_values("n", sample.size)
    best: dict[str, str] = {} if sample.statistics.grouped else {"best": rows.names[0]}
    table: dict[str, Column] = {**rows.columns, "parameters": list(map(_parameters, cells))}
    result = Result("mle", rows.names, table, rows.facts | best, rows.groups, ranking.notes, ranking.warnings)
    result.converged, result.group_facts = ranking.complete, rows.group_facts
    result.quantity = "delta_aic"
    result.view = View(spare=(("log_likelihood",), ("bic",), ("aic",)))
    result.explanation = lambda: explanations.of_ranking(ranking.groups[0])
    return result


def _parameters(candidate: Candidate) -> str | None:
    if np.isnan(candidate.aic):
        return None
    return " ".join(f"{name}={show(value, 6)}" for name, value in candidate.parameters.items())
