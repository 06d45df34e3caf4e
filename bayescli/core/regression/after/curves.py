"""What a regression expects along its one numeric predictor, and how large a usual step in each predictor is."""

import numpy as np

from bayescli.core.fitted_curve import MOST_CURVES, CurveData, FittedCurve, band_chances, grid_over
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.after.simulator import Simulator
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.fit import Regression
from bayescli.core.regression.responses.response import Observed

_MOST_DRAWS, _DRAWS_FOR_A_MEDIAN = 8_000, 1_000
_SPANNED_SDS = 3


@quietly
def fitted_curves(
    fit: Regression, rows: Observations, level: float, sampling: SamplerSettings
) -> dict[str, FittedCurve]:
    """One for each level of a factor, if there is one; and none unless just one numeric column is a predictor.

    They are for a typical group, one trial and no offset, and the data are put on that footing.
    """
    design, response = fit.plan.design, fit.plan.response
    numeric, factors = _columns(design.formula)
    is_bounded = response.observed in (Observed.SUCCESSES, Observed.LEVEL)
    if len(numeric) != 1 or len(factors) > 1 or (design.formula.offsets and is_bounded) or not fit.posterior.draws:
        return {}
    codes, levels = rows.labels[factors[0]] if factors else (np.zeros(rows.size), [""])
    if len(levels) > MOST_CURVES:
        return {}
    (column,), coded = numeric, design.code(rows)
    y = coded.response * np.exp(-coded.offset) if response.multiplies else coded.response - coded.offset
    data = CurveData(rows.numbers[column], y / coded.trials, coded.times, coded.seen > 0)
    simulator = Simulator(fit.plan, fit.posterior.draws(sampling.random()), _MOST_DRAWS)
    curves, named = {}, response.summary.named_levels()
    for code, label in enumerate(levels):
        if not (members := np.flatnonzero((codes == code) & np.isfinite(data.y))).size:
            continue
        x = grid_over(data.x[members])
        alike = rows.take(np.full(len(x), members[0]))
        typical = _typical(design.code(alike._replace(numbers=alike.numbers | {column: x})))
        band = _band(fit, simulator, typical, band_chances(level))
        known = np.isfinite(band).all(axis=0)
        title = f"{factors[0]} = {label}" if factors else ""
        curves[title] = FittedCurve(column, _title(fit), x[known], band[:, known], data.take(members), named)
    return curves


@quietly
def against_expected(fit: Regression, rows: Observations, sampling: SamplerSettings) -> FittedCurve:
    """Each row's response against the median of what is expected of it, with the line on which the two are equal."""
    assert fit.posterior.draws
    coded, formula = fit.plan.design.code(rows), fit.plan.design.formula
    simulator = Simulator(fit.plan, fit.posterior.draws(sampling.random()), _DRAWS_FOR_A_MEDIAN)
    expected = np.median(fit.plan.response.mean(coded, simulator.known_predictor(coded), simulator.extras), axis=0)
    data = CurveData(expected / coded.trials, coded.response / coded.trials, coded.times, coded.seen > 0)
    data = data.take(np.isfinite(data.x))
    x, title = grid_over(data.x), _per_trial(formula)
    return FittedCurve(
        f"expected {title}", title, x, np.stack([x, x, x]), data, fit.plan.response.summary.named_levels()
    )


def _columns(formula: Formula) -> tuple[list[str], list[str]]:
    """Of the fixed terms: the numeric ones, and the factors."""
    variables = [variable for term in formula.terms for variable in term]
    numeric = [name for variable in variables if variable.kind != "factor" for name in variable.column_names()]
    factors = [name for variable in variables if variable.kind == "factor" for name in variable.column_names()]
    return list(dict.fromkeys(numeric)), list(dict.fromkeys(factors))


def _typical(rows: CodedRows) -> CodedRows:
    unseen = [np.full(rows.size, -1) for _ in rows.levels]
    return rows._replace(offset=np.zeros(rows.size), trials=np.ones(rows.size), levels=unseen)


def _band(fit: Regression, simulator: Simulator, rows: CodedRows, chances: Array) -> Array:
    if fit.predictor and not rows.levels:  # it would add the spread of a new group
        return fit.predictor(rows, True).quantile(chances[:, None])
    means = fit.plan.response.mean(rows, simulator.known_predictor(rows), simulator.extras)
    return np.asarray(np.quantile(means, chances, axis=0))


def _per_trial(formula: Formula) -> str:
    return f"{formula.response.text} / {formula.trials.text}" if formula.trials else formula.response.text


def _title(fit: Regression) -> str:
    title = _per_trial(fit.plan.design.formula)
    for offset in fit.plan.design.formula.offsets:
        inner = offset.parts[0]
        if not fit.plan.response.multiplies:
            title += f" - {offset.text}"
        else:
            title += f" / {inner.parts[0].text}" if inner.kind == "log" else f" / exp({inner.text})"
    return title


@quietly
def usual_steps(design: Design) -> dict[str, float]:
    """For each column, 1 if it is of 0 and 1; else the largest power of ten within three sds, which the data span."""
    means, spreads = design.means[:-1], design.spreads[:-1]
    is_indicator = np.isclose(spreads**2 * (design.count - 1), means * (1 - means) * design.count, atol=0)
    steps = np.where(is_indicator | (spreads == 0), 1, 10 ** np.floor(np.log10(_SPANNED_SDS * spreads)))
    return dict(zip(design.names, steps.tolist()))
