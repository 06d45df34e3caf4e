"""What a model expects of its observed statement, along the one numeric column that moves it."""

from dataclasses import replace

import numpy as np

from bayescli.core.expressions.operations import OPERATIONS
from bayescli.core.expressions.tree import Expression
from bayescli.core.fitted_curve import MOST_CURVES, MOST_ROWS_DRAWN, CurveData, FittedCurve, band_chances, grid_over
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.after.prediction import RowPrediction, needed_columns
from bayescli.core.model.data import ModelData
from bayescli.core.model.fit import ModelFit, SolvedGroup, target_of
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.errors import BayesError

_OUT_OF_TRIALS = ("binomial", "beta_binomial")


@quietly
def fitted_curves(
    fit: ModelFit, group: SolvedGroup, data: ModelData, level: float, sampling: SamplerSettings
) -> dict[str, FittedCurve]:
    """One for each label of a column, if the statement uses one; and none unless there is one such predictor."""
    if not data.size or not (fit.target or len(fit.program.observations) == 1):
        return {}
    target = target_of(fit.program, fit.target)
    uses = needed_columns(fit.program, target).required
    labelled = sorted({name for name, _ in uses.labels | uses.indexes})
    codes, labels = data.labels[labelled[0]] if labelled else (np.zeros(data.size), [""])
    responses, censored = _values(target.left, data), _values(target.law.censored or Expression("number", "0"), data)
    if (
        uses.lag
        or uses.lists
        or len(labelled) > 1
        or len(labels) > MOST_CURVES
        or responses is None
        or censored is None
    ):
        return {}
    first, columns, title = target.law.parameters[:1], sorted({name for name, _ in uses.numbers}), target.name
    held: dict[str, float] = {}
    if target.law.family in _OUT_OF_TRIALS and first[0].text in columns:
        held, responses, title = (
            {first[0].text: 1},
            responses / data.numbers[first[0].text],
            f"{title} / {first[0].text}",
        )

    def band(row: int, column: str, x: Array) -> Array:
        alike = data.take(np.full(len(x), row))
        numbers = {**alike.numbers, **{name: np.full(len(x), value) for name, value in held.items()}, column: x}
        prediction = RowPrediction(fit.program, target, group, replace(alike, numbers=numbers), sampling, True)
        return np.asarray(np.quantile(prediction.draws(sampling.random()), band_chances(level), axis=(1, 2)))

    def moves(column: str) -> bool:
        medians = band(0, column, np.quantile(data.numbers[column], [0, 1 / 2, 1], method="nearest"))
        return bool(np.ptp(medians, axis=1).any())

    drawn = np.zeros(data.size, dtype=bool)
    drawn[sampling.random().choice(data.size, min(data.size, MOST_ROWS_DRAWN), replace=False)] = True
    curves = {}
    try:
        if len(predictors := [column for column in columns if column not in held and moves(column)]) != 1:
            return {}
        everything = CurveData(data.numbers[predictors[0]], responses, data.times(np.arange(data.size)), censored == 0)
        for code, label in enumerate(labels):
            if (members := np.flatnonzero((codes == code) & drawn & np.isfinite(responses))).size:
                x = grid_over(everything.x[members])
                curve = FittedCurve(
                    predictors[0], title, x, band(members[0], predictors[0], x), everything.take(members)
                )
                curves[f"{labelled[0]} = {label}" if labelled else ""] = curve
    except BayesError:  # the statement has no mean, or none between the data's own values
        return {}
    return curves if all(np.isfinite(curve.band).all() for curve in curves.values()) else {}


def _values(expression: Expression, data: ModelData) -> Array | None:
    """None unless it is plain arithmetic on the numeric columns."""
    is_plain = all(part.kind in (*OPERATIONS, "column", "number") for part in expression.walk())
    if not is_plain or not data.numbers.keys() >= set(expression.column_names()):
        return None
    return np.broadcast_to(expression.evaluate(data.numbers, {}), data.size)
