"""Humps that heavy-tailed noise makes. Where a few rows alone decide an unknown, any of them may be the outlier."""

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.rows import CodedRows
from bayescli.core.regression.design.triangular import triangular, triangular_inverse
from bayescli.core.regression.plan import Unknowns
from bayescli.core.regression.samplers.joint import Joint

_OUTLYING = 4.0  # in sigmas
_LEAST_SHARE = 0.2  # of a level's rows: fewer outliers cannot outvote the rest
_MOST_ROWS_TRIED, _MOST_LEVELS_TRIED = 30, 300
_ALONG = np.array([0.0, 0.15, 0.3, 0.5, 0.7, 0.85, 0.93, 1.0])  # shares of the way to fitting the outlier
_NEGLIGIBLE, _SHALLOW = 8.0, 2.0  # in log density: a hump that does not count, and a valley that chains cross
_ALIKE = 0.2  # two shifts that differ by less than this share of their length are one


class Rivals(NamedTuple):
    shifts: Array
    """From a point to each other hump."""
    valleys: Array
    """How far the density falls on the way, below the lower of the two."""


@quietly
def rival_rows(joint: Joint, rows: CodedRows, point: Array) -> Rivals:
    plan, here = joint.plan, joint.unknowns(point[None])
    residuals = rows.response - rows.predictor(here.coefficients[:, :-1], here.effects)[0]
    is_outlier = np.abs(residuals) > _OUTLYING * plan.extra_values(here.scales)[0, 0] * rows.noise
    moved = [*_by_coefficients(here, rows, residuals, is_outlier), *_by_effects(here, rows, residuals, is_outlier)]
    shifts, valleys = list[Array](), []
    for there in moved:
        shift = joint.points_of(there)[0] - point
        heights = joint.value(point + _ALONG[:, None] * shift)
        lowest = int(heights.argmin())
        summit = lowest + int(heights[lowest:].argmax())
        valley, shift = min(heights[0], heights[summit]) - heights[lowest], _ALONG[summit] * shift
        is_new = all(np.linalg.norm(shift - other) > _ALIKE * np.linalg.norm(shift) for other in shifts)
        if valley > _SHALLOW and heights[summit] > heights[0] - _NEGLIGIBLE and is_new:
            shifts.append(shift)
            valleys.append(valley)
    return Rivals(np.reshape(shifts, (-1, len(point))), np.array(valleys))


def _by_coefficients(here: Unknowns, rows: CodedRows, residuals: Array, is_outlier: Array) -> list[Unknowns]:
    """Fit each outlier of high leverage, by the change that moves the other rows least."""
    factor = triangular(rows.fixed * np.sqrt(rows.times))
    if not (factor.size and np.diag(factor).all()):
        return []
    inverse, outliers = triangular_inverse(factor), np.flatnonzero(is_outlier)
    whitened = inverse.T @ rows.fixed[:, outliers]
    leverages = (whitened**2).sum(axis=0)
    moved = []
    for index in np.argsort(-leverages)[:_MOST_ROWS_TRIED]:
        change = inverse @ whitened[:, index] * residuals[outliers[index]] / leverages[index]
        moved.append(here._replace(coefficients=here.coefficients + np.r_[change, 0]))
    return moved


def _by_effects(here: Unknowns, rows: CodedRows, residuals: Array, is_outlier: Array) -> list[Unknowns]:
    """Fit each outlier of a small level, by that level's first effect."""
    moved = []
    for grouping, (slopes, levels) in enumerate(zip(rows.slopes, rows.levels)):
        shares = np.bincount(levels, rows.times * is_outlier) / np.bincount(levels, rows.times)
        candidates = np.flatnonzero(is_outlier & (shares[levels] >= _LEAST_SHARE) & (slopes[0] != 0))
        for row in candidates[np.argsort(-shares[levels[candidates]], kind="stable")][:_MOST_LEVELS_TRIED]:
            effects = [group.copy() for group in here.effects]
            effects[grouping][0, 0, levels[row]] += residuals[row] / slopes[0, row]
            moved.append(here._replace(effects=effects))
    return moved
