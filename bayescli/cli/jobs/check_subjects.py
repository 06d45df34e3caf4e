"""Each kind of saved result, with its data read as they were for the fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescli.cli.commands.check import Check
from bayescli.cli.jobs.memory import Memory
from bayescli.cli.jobs.settings import reading_of
from bayescli.cli.terminal import input_is_offered
from bayescli.core.after.replicator import Replicator, samples_of
from bayescli.core.groups import answered
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.regression.design.formula import Observations
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.messages import fits as messages
from bayescli.saved.document import Saved
from bayescli.saved.kinds import ADJUSTED, MODEL, REGRESSION, UPDATE

if TYPE_CHECKING:
    from bayescli.read.shapes.data import Data
    from bayescli.read.tables.table import Table

_NOISE_OF_UPDATE = {"beta": "binomial", "gamma": "poisson", "normal": "gaussian", "dirichlet": "multinomial"}
_FAMILY_OF_LAW = {"normal": "gaussian", "t": "student", "negative_binomial": "negative-binomial"}


class CheckedGroup(NamedTuple):
    replicator: Callable[[np.random.Generator], Replicator]
    rows: float
    fitted_rows: float | None = None


class Subject(NamedTuple):
    command: str
    model: str
    response: str
    family: str
    """Of the observations, as `regress` names it."""
    groups: dict[str, CheckedGroup]
    table: Table | None
    is_prior: bool
    converged: bool


def subject_of(options: Check, saved: Saved, words: list[str], sampling: SamplerSettings) -> Subject:
    if REGRESSION.is_of(saved):
        return _of_regression(options, saved, _named(words, options), sampling)
    if MODEL.is_of(saved):
        return _of_model(options, saved, words, sampling)
    if not UPDATE.is_of(saved) or saved.state.get(ADJUSTED) or saved.state.get("family") not in _NOISE_OF_UPDATE:
        raise BayesError(
            f"check takes a result of update, regress or model; {saved.name} is of `bayes {saved.command}`"
        )
    return _of_update(options, saved, _named(words, options), sampling)


def _named(words: list[str], options: Check) -> list[str]:
    is_piped = bool(options.data and options.data[0] == "-")
    if (is_piped and "-" in words) or (not words and (is_piped or not input_is_offered())):
        raise BayesError("a saved result keeps no rows; give the data after it, as in `bayes check fit.json data.csv`")
    return words


def _refuse_unknown_groups(keys: list[str], known: list[str]) -> None:
    if keys and (UNGROUPED in keys) != (UNGROUPED in known):
        raise BayesError("the data must be grouped as they were for the fit; give the same --by, or labels")
    if not set(keys) & set(known):
        raise BayesError(messages.unknown_group(group_labels(keys)[0]) if keys else "there are no rows to check")


def _of_regression(options: Check, saved: Saved, files: list[str], sampling: SamplerSettings) -> Subject:
    from bayescli.core.regression.after.replicates import regression_replicator
    from bayescli.core.regression.responses import response_named
    from bayescli.core.regression.responses.response import Observed
    from bayescli.read.arguments.formula import names_in
    from bayescli.read.shapes.observations import observations
    from bayescli.read.shapes.response import ResponseColumn
    from bayescli.read.tables.table import Table

    fit = REGRESSION.read(saved)
    memory, observed = Memory(options, fit.measured, saved.name), response_named(fit.family).observed
    table = Table(files, reading_of(options), [*names_in(fit.text), *fit.columns, *memory.column_names()])
    memory.give_back_columns(table)
    table.group(reading_of(options))
    response = ResponseColumn(observed, options.event if observed is Observed.TIME else None, fit.named_levels())
    samples = samples_of(observations(table, fit.formula, response, fit.noise_column), sampling.random())
    _refuse_unknown_groups(list(samples), fit.group_keys())

    def replicator(key: str, random: np.random.Generator) -> Replicator:
        fit.check_has_groups([key])
        return regression_replicator(fit.regression(key, sampling), samples[key].batches, random)

    fitted = {key: sums.count for key, sums in fit.sums.items()}
    groups = {key: CheckedGroup(partial(replicator, key), own.total, fitted.get(key)) for key, own in samples.items()}
    converged = all(sampled.posterior.converged for sampled in fit.sampled.values())
    model = f"{fit.text}, {fit.family}"
    return Subject("regress", model, fit.formula.response.text, fit.family, groups, table, fit.prior_only, converged)


def _of_model(options: Check, saved: Saved, files: list[str], sampling: SamplerSettings) -> Subject:
    from bayescli.core.model.after.replicates import model_replicator, sampled_rows
    from bayescli.core.model.compiled.scope import Domains
    from bayescli.core.model.fit import target_of
    from bayescli.read.shapes.model_rows import data_of, lay_out_as_fitted
    from bayescli.read.tables.table import Table

    fit, table = MODEL.read(saved), None
    program, solved = fit.program, answered(dict(fit.groups))
    target = target_of(program, options.target or fit.target)
    if any(name in program.columns for name in (*program.numbers, *program.labels)):
        table = Table(_named(files, options), reading_of(options), program.columns)
        lay_out_as_fitted(table, fit.by, fit.count_column)
    elif files:
        raise BayesError(f"this model's observations are in its statements, so {files[0]} has no use here")
    domains = {key: Domains(program, rows) for key, rows in data_of(program, table).items()}
    _refuse_unknown_groups(list(domains), list(solved))
    random = sampling.random()
    samples = {key: sampled_rows(own, target, random) for key, own in domains.items()}

    def replicator(key: str, _: np.random.Generator) -> Replicator:
        if key not in solved:
            raise BayesError(messages.unknown_group(group_labels([key])[0]))
        return model_replicator(domains[key], target, solved[key], samples[key])

    sizes = {key: group.solution.facts.get("n") for key, group in solved.items()}
    fitted = {key: size for key, size in sizes.items() if isinstance(size, int | float)}
    comparable = fitted if len(program.observations) == 1 else {}
    groups = {
        key: CheckedGroup(partial(replicator, key), own.total, comparable.get(key)) for key, own in samples.items()
    }
    family = _FAMILY_OF_LAW.get(target.law.family, target.law.family)
    converged = all(group.solution.converged for group in solved.values())
    return Subject("model", target.text, target.name, family, groups, table, not fitted, converged)


def _of_update(options: Check, saved: Saved, words: list[str], sampling: SamplerSettings) -> Subject:
    """Groups that share a prior are one model, and a lone row has no spread, so such groups are checked together."""
    from bayescli.cli.jobs.conjugate_start import data_of
    from bayescli.core.conjugate.replicates import UpdateReplicators
    from bayescli.render.explanations.descriptions import prior_in_words

    fit = UPDATE.read(saved)
    are_numbered = all(map(str.isdecimal, fit.group_keys())) and not fit.measured.settings.get("by")
    if are_numbered and not (options.by or any("=" in word for word in words)):
        options.take("each_row", [])
    data = data_of(options, words, Memory(options, fit.measured, saved.name))
    samples = samples_of(_rows_of_update(data, fit.family.data), sampling.random())
    _refuse_unknown_groups(list(samples), fit.group_keys())
    updated = fit.solved(sampling)
    replicators = UpdateReplicators(updated, sampling.random())

    def group(keys: list[str]) -> CheckedGroup:
        own = {key: samples[key] for key in keys}
        return CheckedGroup(lambda _: replicators.of(own), sum(sample.total for sample in own.values()))

    are_one = fit.learns_prior() or all(sample.total <= 1 for sample in samples.values())
    groups = {UNGROUPED: group(list(samples))} if are_one else {key: group([key]) for key in samples}
    family = _NOISE_OF_UPDATE[fit.family.name]
    model, response = f"{family}, with the prior {prior_in_words(updated)}", fit.family.predicted or "count"
    converged = updated.posterior().converged
    return Subject("update", model, response, family, groups, data.used_table(), not fit.has_observations(), converged)


def _rows_of_update(data: Data, kind: str) -> Iterator[tuple[str, Observations]]:
    from bayescli.read.shapes.data import SHAPES
    from bayescli.read.shapes.observations import by_group

    shape = SHAPES[kind]
    batches = data.open(shape)
    for batch in batches:
        if "sd" in batch.numbers:
            raise BayesError("check needs the values themselves, and these rows are their means and sds")
        if "category" in batch.labels:
            counts = data.statistics(shape, chain([batch], batches))
            for key, row in zip(counts.keys, counts.values):
                yield key, Observations(1, dict(zip(counts.columns, row[:, None])), {})
            return
        shape.check(batch)
        yield from by_group(batch, Observations(batch.rows, batch.numbers, {}, batch.weights))
