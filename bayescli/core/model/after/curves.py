"""What a model expects of its observed statement, along the one numeric column that moves it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.operations import OPERATIONS
from bayescli.core.expressions.tree import Expression
from bayescli.core.fitted_curve import MOST_CURVES, MOST_ROWS_DRAWN, CurveData, FittedCurve, band_chances, grid_over
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.model.after.prediction import RowPrediction, needed_columns
from bayescli.core.model.data import ModelData
from bayescli.core.model.fit import ModelFit, SolvedGroup, target_of
from bayescli.core.model.language.statement import Statement
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.errors import BayesError

_OUT_OF_TRIALS = ("binomial", "beta_binomial")


class _Expectation(NamedTuple):
    """The statement's mean in rows like one of the data's."""

    fit: ModelFit
    target: Statement
    group: SolvedGroup
    data: ModelData
    level: float
    sampling: SamplerSettings

    def band(self, row: int, column: str, x: Array) -> Array:
        alike = self.data.take(np.full(len(x), row))
        alike = replace(alike, numbers={**alike.numbers, column: x})
        prediction = RowPrediction(self.fit.program, self.target, self.group, alike, self.sampling, mean_only=True)
        return np.asarray(np.quantile(prediction.draws(self.sampling.random()), band_chances(self.level), axis=(1, 2)))

    def moved_by(self, columns: list[str]) -> list[str]:
        """Tried where each column is largest, since in a product a zero hides the other factor."""
        rows = {int(np.abs(self.data.numbers[column]).argmax()) for column in columns}

        def moves(column: str) -> bool:
            x = np.quantile(self.data.numbers[column], [0, 1 / 2, 1], method="nearest")
            return any(np.ptp(self.band(row, column, x), axis=1).any() for row in rows)

        return list(filter(moves, columns))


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
    if uses.lag or uses.lists or len(labelled) > 1 or len(labels) > MOST_CURVES:
        return {}
    responses, censored = _values(target.left, data), _values(target.law.censored or Expression("number", "0"), data)
    if responses is None or censored is None:
        return {}
    columns, title = sorted({name for name, _ in uses.numbers}), target.name
    if target.law.family in _OUT_OF_TRIALS and (trials := target.law.parameters[0].text) in columns:
        responses, title = responses / data.numbers[trials], f"{title} / {trials}"
        data = replace(data, numbers={**data.numbers, trials: np.ones(data.size)})

    expectation, curves = _Expectation(fit, target, group, data, level, sampling), {}
    is_drawn = (sampling.random().permutation(data.size) < MOST_ROWS_DRAWN) & np.isfinite(responses)
    try:
        if len(predictors := expectation.moved_by(columns)) != 1:
            return {}
        (column,) = predictors
        everything = CurveData(data.numbers[column], responses, data.times(np.arange(data.size)), censored == 0)
        for code, label in enumerate(labels):
            if (members := np.flatnonzero((codes == code) & is_drawn)).size:
                x, key = grid_over(everything.x[members]), f"{labelled[0]} = {label}" if labelled else ""
                band = expectation.band(members[0], column, x)
                curves[key] = FittedCurve(column, title, x, band, everything.take(members))
    except BayesError:  # the statement has no mean, or none between the data's own values
        return {}
    return curves if all(np.isfinite(curve.band).all() for curve in curves.values()) else {}


def _values(expression: Expression, data: ModelData) -> Array | None:
    """None unless it is plain arithmetic on the numeric columns."""
    is_plain = all(part.kind in (*OPERATIONS, "column", "number") for part in expression.walk())
    if not is_plain or not data.numbers.keys() >= set(expression.column_names()):
        return None
    return np.broadcast_to(expression.evaluate(data.numbers, {}), data.size)
