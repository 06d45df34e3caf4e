"""A regression's data and curve, its fixed effects, its groups' effects, or its studies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bayescli.core.groups import for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.after.curves import against_expected, fitted_curves, usual_steps
from bayescli.core.regression.after.studies import Studies, studies_of
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.fit import Regression
from bayescli.core.statistics import group_labels
from bayescli.core.summary import Questions
from bayescli.figure import Figure, Forest, Intervals, Mark, Panels, Plot
from bayescli.render.pictures.forests import drawable, forest, interval_words
from bayescli.render.pictures.panels import MOST_WIDE, by_name, with_singles
from bayescli.render.pictures.trends import trends
from bayescli.result import Result
from bayescli.text import printable, show

_MOST_STUDIES = 100
_DRAWN_COLUMNS = ("median", "map", "lower", "upper")


def of_groups(
    result: Result,
    fits: Mapping[str, Regression],
    rows: Mapping[str, Observations],
    by: Sequence[str],
    sampling: SamplerSettings,
) -> Figure:
    """A curve for each of a few groups; else each row of the result across the groups."""
    if len(fits) > MOST_WIDE or not rows.keys() >= fits.keys() or "level" not in result.facts:
        return by_name(result)
    curves = {}
    for label, (key, fit) in zip(group_labels(list(fits)), fits.items()):
        if len(own := fitted_curves(fit, rows[key], result.level(), for_group(sampling, key))) != 1:
            return by_name(result)
        (curves[f"{'/'.join(by)} = {label}" if by else label],) = own.values()
    return trends(result, curves, sum(fit.plan.design.count for fit in fits.values()))


def of_regression(
    result: Result, fit: Regression, shown: Posterior, rows: Observations | None, sampling: SamplerSettings
) -> Figure:
    """`shown` is the posterior as the result has it, which is not the fit's own if it is of ratios."""
    layout, everything, as_ratios = fit.plan.layout, range(len(result.names)), shown is not fit.posterior
    slopes = drawable(result, [row for row in everything[layout.coefficients] if layout.names[row] != "Intercept"])
    if not (shown.parts and shown.draws):
        return _fixed_effects(result, fit, slopes or everything, as_ratios)
    wide: list[Plot] = []
    curves = fitted_curves(fit, rows, result.level(), sampling) if rows else {}
    studies = studies_of(fit, rows, result.level(), sampling)
    if studies and len(studies.labels) <= _MOST_STUDIES:
        wide.append(_meta_analysis(result, fit, studies, as_ratios))
    else:
        if curves:
            wide.append(trends(result, curves, fit.plan.design.count))
        if slopes and (as_ratios or (len(slopes) > 1 and not wide)):
            wide.append(_fixed_effects(result, fit, slopes, as_ratios))
        if rows and slopes and not (curves or as_ratios):
            agreement = {"": against_expected(fit, rows, sampling)}
            wide.append(trends(result, agreement, fit.plan.design.count, "the data against what the fit expects"))
        wide += _group_effects(result, fit, as_ratios)[:MOST_WIDE]
    if result.regions or not wide or (len(slopes) == 1 and not (as_ratios or curves)):
        return with_singles(wide, result, shown, slopes or everything[: layout.effects.start])
    return Panels(wide) if len(wide) > 1 else wide[0]


def _as_effects(plot: Forest, as_ratios: bool) -> Forest:
    return plot._replace(scale="log", marks=[Mark(1)]) if as_ratios else plot._replace(marks=[Mark(0)])


def _effect_words(fit: Regression, as_ratios: bool) -> str:
    response, multiplied = fit.plan.design.formula.response.text, fit.plan.response.multiplies
    if as_ratios:
        return f"{multiplied} ratio for {response}" if multiplied else f"exp(change in {response})"
    return f"change in the log {multiplied} of {response}" if multiplied else f"change in {response}"


@quietly
def _fixed_effects(result: Result, fit: Regression, rows: Sequence[int], as_ratios: bool) -> Forest:
    """Slopes are in their predictors' units. The effects of a usual step in each are all in the response's."""
    usual = usual_steps(fit.plan.design)
    steps = np.array([usual.get(name, 1.0) for name in result.names])
    labels = [name if step == 1 else f"{name} (+{show(step)})" for name, step in zip(result.names, steps)]
    columns = {name: result.columns[name] for name in _DRAWN_COLUMNS if name in result.columns}
    if as_ratios:
        # From the logs, since the ratio for one of a very small unit overflows.
        logs = fit.posterior.summary(Questions(result.level())) if fit.posterior.parts else fit.posterior.columns
        columns = {name: np.where(steps == 1, own, np.exp(logs[name] * steps)) for name, own in columns.items()}
    else:
        columns = {name: own * steps for name, own in columns.items()}
    scaled = replace(result, columns=columns, regions={})
    plot = _as_effects(forest(scaled, rows, _effect_words(fit, as_ratios), labels), as_ratios)
    if (steps[list(rows)] == 1).all():
        return plot
    return plot._replace(caption="; ".join(filter(None, [plot.caption, "for one more, or the step in brackets"])))


def _group_effects(result: Result, fit: Regression, as_ratios: bool) -> list[Forest]:
    """A forest for each thing that varies in each grouping."""
    start, plots = fit.plan.layout.effects.start, []
    for group in fit.plan.design.groups:
        for cell, slope in zip(group.cells, group.slopes):
            title = f"{group.name}: {_effect_words(fit, as_ratios)}" + (f" for one more of {slope}" if cell else "")
            rows = range(start, start + len(group.levels))
            if drawable(result, rows):
                plots.append(_as_effects(forest(result, rows, title, [""] * start + group.levels), as_ratios))
            start = rows.stop
    return plots


def _meta_analysis(result: Result, fit: Regression, studies: Studies, as_ratios: bool) -> Forest:
    def intervals(*blocks: Array) -> Intervals:
        values = np.hstack(blocks)
        return Intervals(*(np.exp(values) if as_ratios else values).tolist())

    response = fit.plan.design.formula.response.text
    title = printable(f"exp({response})" if as_ratios else response)
    labels, caption = [*map(printable, studies.labels), "pooled"], f"each with its {interval_words(result)}"
    if studies.shrunken is None:
        plot = Forest(title, labels, intervals(studies.observed, studies.pooled), caption, pooled=1)
    else:
        raw = intervals(studies.observed, np.nan * studies.pooled)
        plot = Forest(title, labels, intervals(studies.shrunken, studies.pooled), caption, raw=raw, pooled=1)
    return _as_effects(plot, as_ratios)
