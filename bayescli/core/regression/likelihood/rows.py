"""The likelihood of any family, summed over kept rows, and the normal one that stands in for it."""

import itertools
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array, distinct_rows, in_parallel, quietly, spans
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.rows import CodedRows, Products, level_sums
from bayescli.core.regression.design.triangular import triangular
from bayescli.core.regression.likelihood.likelihood import Likelihood, Predictors
from bayescli.core.regression.responses.response import Response

_ROWS_AT_ONCE, _CELLS_AT_ONCE = 16_384, 50_000  # pieces of rows by points that stay in the processor's cache
_WORTH_THREADS = 8  # pieces
_SAMPLED_ROWS, _WORTH_MERGING = 5_000, 0.9  # merge equal rows if under this share of a sample are distinct
_HERMITE_NODES = np.array([-2.8569700138728056, -1.355626179974266, 0.0, 1.355626179974266, 2.8569700138728056])
_HERMITE_WEIGHTS = 24 / 5 / (_HERMITE_NODES**4 - 6 * _HERMITE_NODES**2 + 3) ** 2
"""Five-point Gauss quadrature for a standard normal."""
_LEAST_WEIGHT = 1e-14
_LEAST_RELATIVE_WEIGHT = 1e-8  # a row with less would put its target so far off that the sums lose their digits
_SECANT_SHARE = 0.3


class Working(NamedTuple):
    """A normal likelihood for each row's linear predictor."""

    target: Array
    weights: Array


class RowLikelihood(Likelihood):
    def __init__(self, design: Design, rows: CodedRows, response: Response) -> None:
        self.design, self.response, self.rows = design, response, _merged(rows)
        self.are_single = bool((self.rows.times == 1).all())
        self._pieces = [self.rows.take(span) for span in spans(self.rows.size, _ROWS_AT_ONCE)]
        # A normaliser is costly, and for counts it is shared by many rows.
        self._responses = _tallied(self.rows) if response.is_discrete else self.rows
        self._pairs = {}
        for a, b in itertools.combinations(range(len(design.groups)), 2):
            width = len(design.groups[b].levels)
            pairs, codes = np.unique(self.rows.levels[a] * width + self.rows.levels[b], return_inverse=True)
            self._pairs[a, b] = pairs // width, pairs % width, codes
        self._constant: Array | None = None

    def predictor(self, at: Predictors) -> Array:
        return self.rows.predictor(at.coefficients[:, :-1], at.effects)

    def normaliser(self, extras: Array) -> Array:
        if self._constant is not None:
            return self._constant
        terms, times = self.response.normaliser(self._responses, extras), self._responses.times
        total = np.asarray(terms @ times if np.shape(terms)[-1:] == times.shape else terms * times.sum())
        self._constant = None if extras.size else total
        return total

    def value_at(self, eta: Array, extras: Array) -> Array:
        return np.asarray(self.response.kernel(self.rows, eta, extras) @ self.rows.times + self.normaliser(extras))

    def value(self, at: Predictors) -> Array:
        def total(points: slice, rows: CodedRows) -> Array:
            part = at.take(points)
            eta = rows.predictor(part.coefficients[:, :-1], part.effects)
            return np.asarray(self.response.kernel(rows, eta, part.extras) @ rows.times)

        lots = spans(len(at.coefficients), _CELLS_AT_ONCE // self._pieces[0].size)
        jobs = list(itertools.product(lots, self._pieces))
        totals = (
            in_parallel(lambda job: total(*job), jobs) if len(jobs) >= _WORTH_THREADS else [total(*j) for j in jobs]
        )
        by_lot = [sum(totals[lot]) for lot in spans(len(jobs), len(self._pieces))]
        return np.asarray(np.concatenate(by_lot) + self.normaliser(at.extras))

    def gradient(self, at: Predictors) -> Predictors:
        def of_lot(points: slice) -> Predictors:
            part = at.take(points)
            eta = self.predictor(part)
            by_extras = self.response.extra_slopes(self.rows, eta, part.extras)
            return Predictors(*self.pulled_back(self.slopes_at(eta, part.extras)), by_extras)

        lots = in_parallel(of_lot, spans(len(at.coefficients), _WORTH_THREADS * _CELLS_AT_ONCE // self.rows.size))
        if len(lots) == 1:
            return lots[0]
        coefficients, effects, extras = zip(*lots)
        return Predictors(np.vstack(coefficients), [np.hstack(group) for group in zip(*effects)], np.vstack(extras))

    def slopes_at(self, eta: Array, extras: Array) -> Array:
        return np.asarray(self.response.slope(self.rows, eta, extras) * self.rows.times)

    def pulled_back(self, slopes: Array) -> tuple[Array, list[Array]]:
        """A gradient in each row's eta, as one in the coefficients and one in the effects."""
        by_coefficients = np.zeros((len(slopes), len(self.rows.fixed) + 1))
        by_coefficients[:, :-1] = slopes @ self.rows.fixed.T
        by_effects = [
            np.array([level_sums(slopes * column, levels, len(group.levels)) for column in columns])
            for group, columns, levels in zip(self.design.groups, self.rows.slopes, self.rows.levels)
        ]
        return by_coefficients, by_effects

    @quietly
    def linearised(self, eta: Array, extras: Array) -> Working:
        """Newton's normal likelihood at one eta. Where that could curve upwards, one that always climbs."""
        slopes = self.response.slope(self.rows, eta[None], extras[None])[0]
        if not self.response.is_log_concave:
            return self._working(eta, slopes, self._secant(eta, extras))
        return self._working(eta, slopes, self.response.curvature(self.rows, eta[None], extras[None])[0])

    @quietly
    def averaged(self, eta: Array, sd: Array, extras: Array) -> Working:
        """The normal likelihood that fits best on average, when each eta is normal with this sd."""
        nodes, extras = eta + _HERMITE_NODES[:, None] * sd, extras[None]
        slopes = _HERMITE_WEIGHTS @ self.response.slope(self.rows, nodes, extras)
        curvatures = _HERMITE_WEIGHTS @ self.response.curvature(self.rows, nodes, extras)
        if not self.response.is_log_concave:
            curvatures = np.maximum(curvatures, _SECANT_SHARE * self._secant(eta, extras[0]))
        return self._working(eta, slopes, curvatures)

    def expected(self, eta: Array, sd: Array, extras: Array) -> Array:
        """The mean log-likelihood at each of a batch of extras, when each eta is normal with this sd."""
        values = [self.value_at((eta + node * sd)[None], extras) for node in _HERMITE_NODES]
        return np.asarray(_HERMITE_WEIGHTS @ values)

    def _secant(self, eta: Array, extras: Array) -> Array:
        """The curvature of the parabola that has each row's slope and its peak (Dempster, Laird and Rubin 1980)."""
        gaps = self.response.rough_predictor(self.rows) - eta
        secant = self.response.slope(self.rows, eta[None], extras[None])[0] / gaps
        return np.asarray(np.where(gaps != 0, secant, self.response.curvature(self.rows, eta[None], extras[None])[0]))

    def _working(self, eta: Array, slopes: Array, curvatures: Array) -> Working:
        least = _LEAST_RELATIVE_WEIGHT * np.minimum(slopes**2, curvatures.mean())
        weights = np.maximum(curvatures, np.maximum(least, _LEAST_WEIGHT) if self.response.is_log_concave else least)
        return Working(eta + np.nan_to_num(slopes / weights), weights * self.rows.times)

    def products(self, working: Working) -> Products:
        rows, own, fixed, crossed = self.rows, [], [], {}
        columns = np.vstack([rows.fixed, working.target - rows.offset])

        def sums(codes: Array, count: int, left: Array, right: Array) -> Array:
            table = [level_sums(first * right, codes, count) for first in left * working.weights]
            return np.array(table).transpose(2, 0, 1)

        for group, slopes, levels in zip(self.design.groups, rows.slopes, rows.levels):
            own.append(sums(levels, len(group.levels), slopes, slopes))
            fixed.append(sums(levels, len(group.levels), slopes, columns))
        for (a, b), (first, second, codes) in self._pairs.items():
            crossed[a, b] = first, second, sums(codes, len(first), rows.slopes[a], rows.slopes[b])
        columns *= np.sqrt(working.weights)
        return Products(triangular(columns), own, fixed, crossed)


def _merged(rows: CodedRows) -> CodedRows:
    """Equal rows count once, with their times added. A sample tells whether that is worth a sort."""

    def table(part: CodedRows) -> Array:
        given = part.offset, part.response, part.trials, part.seen, part.noise
        return np.vstack([part.fixed, *given, *part.slopes, *part.levels]).T

    rows = rows if rows.times.all() else rows.take(rows.times > 0)
    sample = table(rows.take(slice(0, None, max(1, rows.size // _SAMPLED_ROWS))))
    if len(distinct_rows(sample)[0]) > _WORTH_MERGING * len(sample):
        return rows
    kept, kinds = distinct_rows(table(rows))
    return rows.take(kept)._replace(times=np.bincount(kinds, rows.times))


def _tallied(rows: CodedRows) -> CodedRows:
    """One row for each response and number of trials."""
    keys = rows.response * (rows.trials.max() + 1) + rows.trials
    if keys.min() < 0 or keys.max() > rows.size or (rows.response != np.floor(rows.response)).any():
        kept, kinds = distinct_rows(np.c_[rows.response, rows.trials])
        return rows.take(kept)._replace(times=np.bincount(kinds, rows.times))
    # Small whole numbers need no sort.
    kinds = keys.astype(np.intp)
    times, examples = np.bincount(kinds, rows.times), np.empty(kinds.max() + 1, dtype=np.intp)
    examples[kinds] = np.arange(rows.size)
    return rows.take(examples[times > 0])._replace(times=times[times > 0])
