"""Least squares from the triangular factor, which is also the whole posterior under a flat prior."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.design.triangular import triangular, triangular_inverse

_DEPENDENT = 1e-10  # NIST's Filip, which must pass, has a scaled pivot of 6e-8
_ROUNDING = 4e-15
_INVOLVED = 1e-7  # of a column's length: a smaller share in a dependency is rounding
_EXACT, _EXACT_WITHOUT_RANK = 4e-16, 1e-13


def _lost_pivots(design: Design, factor: Array, columns: Array) -> Array:
    """Columns that are combinations of earlier ones, as far as the digits of the data can tell."""
    lengths = np.linalg.norm(factor, axis=0)
    rounding = _ROUNDING * np.abs(design.means[columns] * design.sums.factor[0, 0])
    return np.asarray(np.abs(np.diag(factor)) <= np.maximum(_DEPENDENT * lengths, rounding))


def dependent_columns(design: Design, columns: Array) -> list[str]:
    """The names in the first dependency among these columns, if there is one."""
    factor = triangular(design.factor[:, columns].T)
    if not (lost := _lost_pivots(design, factor, columns)).any():
        return []
    last = int(lost.argmax())
    weights = np.linalg.solve(factor[:last, :last], factor[:last, last])
    shares = np.abs(weights) * np.linalg.norm(factor[:, :last], axis=0)
    involved = [*np.flatnonzero(shares > _INVOLVED * np.linalg.norm(factor[:, last])), last]
    return [design.names[columns[position]] for position in involved]


def standard_errors(shear: Shear, root: Array) -> Array:
    """Of the sheared coefficients, from the root of the centred ones' covariance."""
    return np.asarray(np.linalg.norm(shear.apply(np.vstack([root, np.zeros(root.shape[1])]))[:-1], axis=1))


def fits_exactly(design: Design, classical: LeastSquares | None, is_proper: bool) -> bool:
    """With no residual, the likelihood is sigma^-(rows - rank); only a proper prior tames even sigma^0."""
    if classical:
        return not classical.squares and (classical.df >= 1 or not is_proper)
    lengths = np.linalg.norm(design.factor, axis=0)
    columns = design.factor / np.where(lengths > 0, lengths, 1)
    solution, _, rank, _ = np.linalg.lstsq(columns[:, :-1], columns[:, -1], rcond=_DEPENDENT)
    is_exact = np.linalg.norm(columns[:, :-1] @ solution - columns[:, -1]) < _EXACT_WITHOUT_RANK
    return bool(is_exact and (design.count - rank >= 1 or not is_proper))


class LeastSquares(NamedTuple):
    centred: Array
    """The coefficients of the centred columns."""
    inverse: Array
    """Of the factor."""
    coefficients: Array
    unit_errors: Array
    """The standard errors if sigma were 1."""
    squares: float
    df: float
    r2: float

    @property
    def residual_sd(self) -> float:
        return float(np.sqrt(self.squares / self.df)) if self.df > 0 else np.nan


@quietly
def least_squares(design: Design) -> LeastSquares | None:
    """None if the columns do not determine the coefficients."""
    size, factor = len(design.names), design.factor
    if _lost_pivots(design, factor[:size, :size], np.arange(size)).any():
        return None
    centred = np.linalg.solve(factor[:size, :size], factor[:size, size])
    inverse, coefficients = triangular_inverse(factor[:size, :size]), design.reported.apply(np.r_[centred, -1])[:-1]
    total = float((factor[int(design.intercept) :, size] ** 2).sum())
    # A residual that is only the rounding of the terms that make up the response is an exact fit.
    sizes = np.hypot(np.linalg.norm(factor, axis=0), design.centres * factor[0, 0])
    is_exact = abs(factor[size, size]) <= _EXACT * (np.abs(centred) @ sizes[:-1] + sizes[-1])
    squares = 0.0 if is_exact else float(factor[size, size] ** 2)
    errors = standard_errors(design.reported, inverse)
    return LeastSquares(
        centred, inverse, coefficients, errors, squares, design.count - size, float(1 - np.float64(squares) / total)
    )
