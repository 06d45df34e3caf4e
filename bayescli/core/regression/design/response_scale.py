"""The Jacobian that takes the density of a response such as log(y) back to the column y as it stands in the file."""

from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.tree import Scalings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.rows import EVENT


def _own_columns(formula: Formula) -> list[str]:
    taken = {name for variable in formula.predictors() for name in variable.column_names()}
    return sorted(formula.response.column_names(), key=lambda name: name in taken)


def observed_values(formula: Formula, rows: Observations, is_discrete: bool) -> Array:
    """What the evidence is of: a discrete response itself, and else its own column."""
    if is_discrete or not (columns := _own_columns(formula)):
        return np.asarray(formula.response.evaluate(rows.numbers, {}) * np.ones(rows.size))
    return rows.numbers[columns[0]]


def response_slopes(formula: Formula, rows: Observations, scalings: Scalings) -> Array:
    """The response's derivative in its own column: the first that is not among the predictors, as in I(y - before).

    An outer scale() is left out, since its sd is known only when all rows have been read.
    """
    response = formula.response.parts[0] if formula.response.kind == "scale" else formula.response
    columns = _own_columns(formula)
    slopes = response.slope(columns[0], rows.numbers, scalings) if columns else 0.0
    # A censored row has a probability, not a density.
    return np.where(rows.numbers.get(EVENT, np.ones(rows.size)) > 0, slopes, np.sign(slopes))


class Jacobian(NamedTuple):
    """Sums over the rows."""

    log_slopes: float = 0.0
    rising: float = 0.0
    falling: float = 0.0

    @staticmethod
    @quietly
    def of(slopes: Array, times: Array) -> "Jacobian":
        logs = np.where(times > 0, np.log(np.abs(slopes)), 0)
        return Jacobian(*(float((times * values).sum()) for values in (logs, slopes > 0, slopes < 0)))

    def plus(self, other: "Jacobian", share: float = 1.0) -> "Jacobian":
        return Jacobian(*(mine + share * theirs for mine, theirs in zip(self, other)))

    def log_value(self) -> float:
        """NaN where the response does not determine its column, as abs(y) does not."""
        one_to_one = np.isfinite(self.log_slopes) and not (self.rising and self.falling)
        return self.log_slopes if one_to_one else np.nan
