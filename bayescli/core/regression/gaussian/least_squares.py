"""Least squares from the triangular factor, which is also the whole posterior under a flat prior."""

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.sums import triangular
from bayescli.errors import BayesError
from bayescli.text import listing

_DEPENDENT = 1e-10  # NIST's Filip, which must pass, has a scaled pivot of 6e-8
_ROUNDING = 4e-15
_BLOCK = 32


def triangular_inverse(upper: Array) -> Array:
    """For any number of leading axes; by halves, so that the work is in matrix products."""
    size = upper.shape[-1]
    if size <= _BLOCK:
        return np.asarray(np.linalg.inv(upper))
    half, inverse = size // 2, np.zeros_like(upper)
    first = inverse[..., :half, :half] = triangular_inverse(upper[..., :half, :half])
    second = inverse[..., half:, half:] = triangular_inverse(upper[..., half:, half:])
    inverse[..., :half, half:] = -first @ upper[..., :half, half:] @ second
    return inverse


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
    involved = [*np.flatnonzero(shares > 1e-7 * np.linalg.norm(factor[:, last])), last]
    return [design.names[columns[position]] for position in involved]


def refuse_dependent(names: list[str]) -> None:
    if len(names) == 1:
        raise BayesError(f"{names[0]} never varies, so a flat prior cannot estimate it; drop it, or give --prior ridge")
    if names:
        raise BayesError(
            f"{listing(names, 12)} are linearly dependent, so a flat prior cannot tell them apart; "
            "drop one, or give --prior ridge"
        )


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
    inverse, uncentring = triangular_inverse(factor[:size, :size]), design.uncentring()
    coefficients = uncentring @ np.r_[centred, -1]
    total = float((factor[int(design.intercept) :, size] ** 2).sum())
    # A residual that is only the rounding of the terms that make up the response is an exact fit.
    sizes = np.hypot(np.linalg.norm(factor, axis=0), design.centres * factor[0, 0])
    is_exact = abs(factor[size, size]) <= 4e-16 * (np.abs(centred) @ sizes[:-1] + sizes[-1])
    squares = 0.0 if is_exact else float(factor[size, size] ** 2)
    errors = np.linalg.norm(uncentring[:, :-1] @ inverse, axis=1)
    return LeastSquares(
        centred, inverse, coefficients, errors, squares, design.count - size, float(1 - np.float64(squares) / total)
    )
