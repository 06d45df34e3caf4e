"""Which arms and metrics `compare` reads, and under which model each one comes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescli.cli.commands.compare import Compare
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.family import Family
from bayescli.core.experiments.experiment import ONLY_METRIC, Experiment
from bayescli.core.experiments.means import SIGN_COLUMNS
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.settings import Roles
from bayescli.read.shapes.data import SHAPES, Data
from bayescli.read.shapes.metrics import MetricColumns, MetricsReader, RatiosShape, SignedMeansShape
from bayescli.read.shapes.shape import OtherShapeError, Shape, rows_of, usual
from bayescli.read.tables.cells import column_key, label
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.conditions import parse_condition

if TYPE_CHECKING:
    from bayescli.core.experiments.quantiles import Quantile
    from bayescli.read.tables.table import Table

_ARM_COLUMNS = ("arm", "variant", "version", "group", "treatment")


class NewData(NamedTuple):
    """By metric."""

    families: dict[str, Family]
    statistics: dict[str, Statistics] | None
    quantiles: dict[str, Quantile]
    with_gaps: list[str]
    """The metrics for whose missing values rows were left out."""
    table: Table | None

    @staticmethod
    def none(options: Compare, earlier: Experiment) -> NewData:
        return NewData({name: _family(options, name, Roles(), earlier) for name in earlier.fits}, None, {}, [], None)


def read(options: Compare, data: Data, earlier: Experiment | None, level: float | None) -> NewData:
    """`level` is that of the quantile on which values are compared, if on any."""
    arms_unnamed = not data.is_typed() and not options.arm and not options.by
    by_file = arms_unnamed and len(data.words) > 1
    if arms_unnamed and not by_file:
        data.table.by = _arm_column(data, options)
    families, reader, batches = _opened(options, data, earlier)
    if by_file:
        arms = _arms_of_files(data.words)
        data.table.groups_with_gaps.update(arms)
        batches = (_in_arm(batch, arms) for batch in batches)
    quantiles = {} if level is None else _quantiles(families, level)
    statistics = {name: Statistics.none() for name in families}
    for batch in batches:
        for name, total in statistics.items():
            total.add(reader.reduce(name, batch))
        for name, quantile in quantiles.items():
            quantile.add(rows_of(batch), reader.part(name, batch).numbers["value"])
    values = {name: plan.fields["value"].column for name, plan in reader.plans.items() if "value" in plan.fields}
    with_gaps = [name for name, column in values.items() if data.table.has_gaps(column)]
    has_rows = any(total.keys for total in statistics.values())
    return NewData(families, statistics if has_rows else None, quantiles, with_gaps, data.used_table())


def _quantiles(families: dict[str, Family], level: float) -> dict[str, Quantile]:
    from bayescli.core.experiments.quantiles import Quantile

    if not (quantiles := {name: Quantile(level) for name, family in families.items() if family.name == "normal"}):
        raise BayesError("--metric takes a quantile of values, and these data are outcomes; give --value COL")
    return quantiles


def _arm_column(data: Data, options: Compare) -> list[str]:
    """The one with a usual name, or else the only one of text."""
    table = data.table
    if arm := usual(table.free(), _ARM_COLUMNS, "--arm"):
        return [arm]
    metrics = [*data.roles._replace(success=None).given().values(), *(options.outcome or [])]
    named = {column_key(parse_condition(text, table.has).column) for text in metrics}
    texts = [name for name in table.free() if table.kind(name) == "text" and column_key(name) not in named]
    return texts if len(texts) == 1 else []


def _arms_of_files(paths: list[str]) -> list[str]:
    """Their stems, unless two share one."""
    stems = [label(os.path.basename(path).removesuffix(".gz").rsplit(".", 1)[0]) for path in paths]
    return stems if len(set(stems)) == len(stems) else paths


def _in_arm(batch: Batch, arms: list[str]) -> Batch:
    return batch._replace(groups=Coded(np.zeros(batch.rows, dtype=np.intp), [arms[batch.file]]))


def _opened(
    options: Compare, data: Data, earlier: Experiment | None
) -> tuple[dict[str, Family], MetricsReader, Iterator[Batch]]:
    """Without a word on the model, the data are outcomes if they can be, and else measurements."""
    metrics = _metrics(options, data)

    def under(families: dict[str, Family]) -> tuple[dict[str, Family], MetricsReader, Iterator[Batch]]:
        columns = {name: MetricColumns(_shape(families[name], options), roles) for name, roles in metrics.items()}
        reader = MetricsReader(columns, options.covariate or [])
        return families, reader, data.open(reader)

    try:
        return under({name: _family(options, name, roles, earlier) for name, roles in metrics.items()})
    except OtherShapeError as error:
        if options.model or earlier or data.roles.given():
            raise
        try:
            return under({ONLY_METRIC: family_named("normal")})
        except BayesError:
            raise error from None


def _metrics(options: Compare, data: Data) -> dict[str, Roles]:
    """Each is named by its column, or by all that was typed where two share one."""
    roles = data.roles
    counts = Roles(successes=roles.successes, failures=roles.failures, trials=roles.trials)
    metrics = [(roles.successes or roles.failures or "successes", counts)] if counts.given() else []
    by_flag = {
        "outcome": [(text, Roles(outcome=text, success=roles.success)) for text in options.outcome or []],
        "value": [(text, Roles(value=text, exposure=roles.exposure, sd=roles.sd)) for text in options.value or []],
    }
    # The options are in the order in which they were typed.
    metrics += [metric for flag in vars(options) for metric in by_flag.get(flag, [])]
    if len(metrics) < 2:
        return {ONLY_METRIC: roles}
    if roles.sd and len(options.value or []) > 1:
        raise BayesError("--sd is that of one --value; compare summaries one metric at a time")
    if data.is_typed():
        raise BayesError("several metrics are columns of a table, and arguments have none")
    texts = [text for text, _ in metrics]
    columns = texts if data.table.is_empty else [data.table.condition(text, "each metric")[0] for text in texts]
    names = [column if columns.count(column) == 1 else text for column, text in zip(columns, texts)]
    if len(set(names)) < len(names):
        raise BayesError(f"the metric '{max(names, key=names.count)}' is given twice; give it once")
    return {name: own for name, (_, own) in zip(names, metrics)}


def _family(options: Compare, name: str, roles: Roles, earlier: Experiment | None) -> Family:
    """Among several metrics, --model is for the values."""
    fit = earlier.fits.get(name) if earlier else None
    if name != ONLY_METRIC and roles.value is None:
        return fit.family if fit else family_named("beta")
    if fit is None:
        return implied_family(options)
    # Values are kept as such, even once they are compared as revenue.
    are_kept_as_values = options.model == "revenue" and SIGN_COLUMNS[-1] in fit.statistics.columns
    if are_kept_as_values or not options.model:
        return fit.family
    return implied_family(options)


def implied_family(options: Compare) -> Family:
    if options.model or options.exposure:
        return family_named(options.model or "gamma")
    asks_for_quantile = options.metric != "mean" and not options.outcome
    has_lists = any(map(_is_labelled_list, options.data or []))
    are_values = options.value or options.sigma or options.sd or asks_for_quantile or has_lists
    return family_named("normal" if are_values else "beta")


def _is_labelled_list(word: str) -> bool:
    """As old=120,131,118 is."""
    return "," in word.partition("=")[2] and "/" not in word and not os.path.exists(word)


def _shape(family: Family, options: Compare) -> Shape:
    """A model that was named reads what `update` would."""
    if family.name == "normal":
        return SignedMeansShape()
    if family.name == "gamma" and not options.model:
        return RatiosShape()
    return SHAPES[family.data]
