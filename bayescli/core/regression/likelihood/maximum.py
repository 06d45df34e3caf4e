"""Maximum likelihood without group terms, by iteratively reweighted least squares (Nelder and Wedderburn 1972).

A family's extras join each step through the rest of the Hessian, so the steps are Newton's in all the unknowns.
"""

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.optimize import find_peak
from bayescli.core.regression.design.triangular import best_fit, triangular, triangular_inverse
from bayescli.core.regression.likelihood.outliers import resistant_fits
from bayescli.core.regression.likelihood.rows import RowLikelihood, Working
from bayescli.core.regression.priors.block import Extras

_MOST_TURNS, _MOST_HALVINGS = 300, 40
_ROUNDING = 1e-12  # of the log-likelihood: a smaller fall is no reason to shorten a step
_CONVERGED = 1e-13  # in the gain that a step promises, which is its squared length in standard errors
_STILL = 1e-8  # the change in every eta and extra at which rounding has taken over
_CREEPING_GAIN, _CREEPING_STEP, _CREEPING_TURNS = 1e-7, 1e-3, 3
"""At a finite maximum the steps vanish. On the way to an infinite one they stay long while gaining nothing."""
_STEADY_STEP = 0.7  # of the step before
_RUNNING_SHARE = 0.01  # of the longest step: columns that move less are only keeping up
_DIFFERENCE = 1e-4  # in the extras' coordinates
_LONGEST_EXTRA_STEP = 2.0
_LEAST_SHARPNESS = 1e-12
_FAR, _FURTHEST = 5.0, 25.0  # in the log of an extra: a probe for a maximum at infinity, and where rounding sets in
_RESISTANT = 4  # further starts, where outliers can make several peaks


class Maximum(NamedTuple):
    coefficients: Array
    scales: Array
    """The extras' coordinates."""
    root: Array
    """Of the inverse information, for the coefficients and then the scales."""
    diverging: Array
    """The columns whose coefficients run to infinity, as when the data are separated."""
    unbounded_scales: Array
    """The same for the scales, as a mask."""
    is_found: bool
    height: float


class _Newton(NamedTuple):
    step: Array
    root: Array
    gain: float


class _Climb:
    def __init__(self, likelihood: RowLikelihood, extras: Extras, columns: Array) -> None:
        self.likelihood, self.extras, self.rows = likelihood, extras, likelihood.rows
        self.size = len(columns)
        self.fixed = self.rows.fixed if self.size == len(self.rows.fixed) else self.rows.fixed[columns]

    def eta(self, point: Array) -> Array:
        return np.asarray(point[: self.size] @ self.fixed + self.rows.offset)

    def values(self, point: Array) -> Array:
        return self.extras.values(point[None, self.size :])

    def factor(self, working: Working, origin: Array) -> Array:
        weighted = np.vstack([self.fixed, working.target - origin])
        weighted *= np.sqrt(working.weights)
        return triangular(weighted)

    def first_point(self) -> Array:
        """Weighted least squares, from an eta that fits each row by itself."""
        rough = self.likelihood.response.rough_predictor(self.rows)
        working = self.likelihood.linearised(rough, self.extras.values(self.extras.start[None])[0])
        return np.concatenate([best_fit(self.factor(working, self.rows.offset)), self.extras.start])

    def newton(self, point: Array, eta: Array) -> _Newton | None:
        """Worked out where the weighted columns are orthonormal, so that no bad condition is squared."""
        working = self.likelihood.linearised(eta, self.values(point)[0])
        factor = self.factor(working, eta)
        if not (np.isfinite(factor).all() and np.diag(factor)[:-1].all()):
            return None
        inverse, slope = triangular_inverse(factor[:-1, :-1]), factor[:-1, -1]
        if self.likelihood.response.is_log_concave and not self.extras.size:
            return _Newton(inverse @ slope, inverse, float(slope @ slope))

        whitened = inverse.T @ self.fixed
        curvatures = self.likelihood.response.curvature(self.rows, eta[None], self.values(point))[0]
        by_scales, across, own = self._of_scales(point[self.size :], eta)
        across = whitened @ across.T
        information = np.block([[whitened * curvatures * self.rows.times @ whitened.T, across], [across.T, own]])
        if not np.isfinite(information).all():
            return None
        sharpness, axes = np.linalg.eigh(information)
        standard = axes / np.sqrt(np.maximum(np.abs(sharpness), _LEAST_SHARPNESS))
        root, length = (
            np.vstack([inverse @ standard[: self.size], standard[self.size :]]),
            np.r_[slope, by_scales] @ standard,
        )
        step = root @ length
        step /= max(1.0, np.abs(step[self.size :]).max(initial=0) / _LONGEST_EXTRA_STEP)
        return _Newton(step, root, float(length @ length))

    def _of_scales(self, scales: Array, eta: Array) -> tuple[Array, Array, Array]:
        """The slope in the scales; and minus its derivatives in each row's eta, and in the scales."""
        count = len(scales)
        if not count:
            return np.empty(0), np.empty((0, len(eta))), np.empty((0, 0))
        around = scales + _DIFFERENCE * np.vstack([np.zeros(count), np.eye(count), -np.eye(count)])
        values, etas = self.extras.values(around), np.broadcast_to(eta, (len(around), len(eta)))
        slopes = self.extras.pulled_back(around, self.likelihood.response.extra_slopes(self.rows, etas, values))

        def fall(sides: Array) -> Array:
            return np.asarray((sides[1 + count :] - sides[1 : 1 + count]) / (2 * _DIFFERENCE))

        return slopes[0], fall(self.likelihood.slopes_at(etas, values)), (fall(slopes) + fall(slopes).T) / 2

    def with_best_extras(self, coefficients: Array) -> Array:
        eta = (coefficients @ self.fixed + self.rows.offset)[None]

        def height(scales: Array) -> Array:
            return self.likelihood.value_at(eta, self.extras.values(scales))

        scales = find_peak(height, self.extras.start)[0] if self.extras.size else self.extras.start
        return np.concatenate([coefficients, scales])

    def rises_for_ever(self, point: Array, eta: Array, height: float) -> Array:
        """For each of the extras, whether the likelihood is no lower far off to one side."""
        count = self.extras.size
        if not count:
            return np.zeros(0, dtype=bool)
        far = point[self.size :] + _FAR * np.vstack([np.eye(count), -np.eye(count)])
        heights = self.likelihood.value_at(eta[None], self.extras.values(far)).reshape(2, count)
        return np.asarray(
            (heights > height - _CREEPING_GAIN * _FAR).any(axis=0)
            | (np.abs(point[self.size :] - self.extras.start) > _FURTHEST)
        )

    def uphill(self, point: Array, step: Array, height: float) -> tuple[Array, Array, float]:
        """The step, halved until it does not fall; with eta and the log-likelihood at its end."""
        for _ in range(_MOST_HALVINGS):
            eta = self.eta(point + step)
            reached = float(self.likelihood.value_at(eta[None], self.values(point + step))[0])
            if reached >= height - _ROUNDING * (1 + abs(height)):
                return step, eta, reached
            step = step / 2
        return 0 * step, self.eta(point), height


@quietly
def maximum_likelihood(likelihood: RowLikelihood, extras: Extras, columns: Array, unit: float) -> Maximum:
    """On these columns alone, which must be independent. `unit` is a long step in eta."""
    climb = _Climb(likelihood, extras, columns)
    starts = [climb.first_point()]
    if not likelihood.response.is_log_concave:
        starts += [climb.with_best_extras(fit) for fit in resistant_fits(likelihood.rows, climb.fixed)[:_RESISTANT]]
    peaks = [_from_point(climb, start, columns, unit) for start in starts]
    return max(peaks, key=lambda peak: (peak.is_found, peak.height))


def _from_point(climb: _Climb, point: Array, columns: Array, unit: float) -> Maximum:
    size, extras, response = len(columns), climb.extras, climb.likelihood.response
    _, eta, height = climb.uphill(point, 0 * point, -np.inf)
    step, root, creeping, is_found = 0 * point, np.full((len(point), len(point)), np.nan), 0, False
    moved = np.zeros(1 + extras.size)
    for _ in range(_MOST_TURNS):
        if not (newton := climb.newton(point, eta)):
            break
        root, before, long_step = newton.root, eta, max(_CREEPING_STEP, _STEADY_STEP * moved.max())
        step, eta, height = climb.uphill(point, newton.step, height)
        point, moved = point + step, np.r_[np.abs(eta - before).max() / unit, np.abs(step[size:])]
        creeping = creeping + 1 if newton.gain < _CREEPING_GAIN and moved.max() > long_step else 0
        is_still = moved.max() < _STILL or (newton.gain < _CONVERGED and not creeping)
        if is_found := is_still or creeping >= _CREEPING_TURNS:
            break

    is_running = moved[0] > _CREEPING_STEP and creeping >= _CREEPING_TURNS
    sizes = np.abs(step[:size]) * np.abs(climb.fixed).max(axis=1, initial=0) if is_running else np.zeros(size)
    diverging = columns[sizes > _RUNNING_SHARE * sizes.max(initial=0)]
    unbounded = climb.rises_for_ever(point, eta, height)
    # Where an extra runs off to a simpler family, or a gap between cuts closes, the coefficients still have a maximum.
    has_limit = [extras.absorbs_intercept or name in response.levels_off for name in extras.names[: extras.size]]
    is_found = is_found and not (unbounded & ~np.array(has_limit, dtype=bool)).any()
    return Maximum(point[:size], point[size:], root, diverging, unbounded, is_found, height)
