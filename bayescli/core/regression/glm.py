"""Binomial and Poisson likelihoods over kept rows, and the normal ones that stand in for them."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.regression.design.design import CodedRows, Design, Products
from bayescli.core.regression.design.sums import triangular


class Response(ABC):
    """An exponential family with its canonical link: log p = y * eta - trials * cumulant(eta) + constant."""

    @abstractmethod
    def cumulant(self, eta: Array, slope: bool = False) -> tuple[Array, Array]:
        """Its value and, if asked for, its slope, which is the mean."""

    @abstractmethod
    def mean(self, eta: Array) -> Array: ...

    @abstractmethod
    def variance(self, eta: Array) -> Array: ...

    @abstractmethod
    def third_cumulant(self, eta: Array) -> Array: ...

    @abstractmethod
    def rough_link(self, response: Array, trials: Array) -> Array: ...

    @abstractmethod
    def constant(self, response: Array, trials: Array) -> Array: ...

    @abstractmethod
    def simulate(self, random: np.random.Generator, eta: Array, trials: Array) -> Array: ...


class Binomial(Response):
    def cumulant(self, eta: Array, slope: bool = False) -> tuple[Array, Array]:
        if eta.max(initial=0) > 700:
            return np.logaddexp(0, eta), self.mean(eta)
        odds = np.exp(eta)
        total = odds + 1
        mean = np.divide(odds, total, out=odds) if slope else odds
        return np.log(total, out=total), mean

    def mean(self, eta: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-eta)))

    def variance(self, eta: Array) -> Array:
        return np.asarray(0.5 / (1 + np.cosh(eta)))

    def third_cumulant(self, eta: Array) -> Array:
        return np.asarray(-self.variance(eta) * np.tanh(eta / 2))

    def rough_link(self, response: Array, trials: Array) -> Array:
        return np.asarray(np.log((response + 0.5) / (trials - response + 0.5)))

    def constant(self, response: Array, trials: Array) -> Array:
        return np.asarray(-np.log1p(trials) - special.betaln(response + 1, trials - response + 1))

    def simulate(self, random: np.random.Generator, eta: Array, trials: Array) -> Array:
        return random.binomial(trials.astype(np.int64), self.mean(eta)).astype(float)


class Poisson(Response):
    def cumulant(self, eta: Array, slope: bool = False) -> tuple[Array, Array]:
        mean = np.exp(eta)
        return mean, mean

    def mean(self, eta: Array) -> Array:
        return np.asarray(np.exp(eta))

    variance = third_cumulant = mean

    def rough_link(self, response: Array, trials: Array) -> Array:
        return np.asarray(np.log((response + 0.5) / np.maximum(trials, 1)))

    def constant(self, response: Array, trials: Array) -> Array:
        return np.asarray(-special.gammaln(response + 1))

    def simulate(self, random: np.random.Generator, eta: Array, trials: Array) -> Array:
        mean = self.mean(eta)
        return np.where(mean < 1e15, random.poisson(np.minimum(mean, 1e15)), np.round(mean))


RESPONSES: dict[str, Response] = {"binomial": Binomial(), "poisson": Poisson()}


class Working(NamedTuple):
    """A normal likelihood for each row's linear predictor."""

    target: Array
    weights: Array


class MaximumLikelihood(NamedTuple):
    centred: Array
    factor: Array
    diverging: Array
    """The columns whose coefficients run to infinity, if the data are separated."""


class Likelihood:
    def __init__(self, design: Design, rows: CodedRows, family: Response) -> None:
        self.design, self.family = design, family
        self.rows = _merged(rows._replace(response=rows.response * rows.times, trials=rows.trials * rows.times))
        self.size = len(self.rows.response)
        self._pairs = {}
        for a, b in itertools.combinations(range(len(design.groups)), 2):
            width = len(design.groups[b].levels)
            pairs, codes = np.unique(self.rows.levels[a] * width + self.rows.levels[b], return_inverse=True)
            self._pairs[a, b] = pairs // width, pairs % width, codes

    def predictor(self, centred: Array, effects: list[Array]) -> Array:
        return linear_predictor(self.rows, centred, effects)

    def rough_predictor(self) -> Array:
        return self.family.rough_link(self.rows.response, self.rows.trials)

    @quietly
    def linearised(self, eta: Array, sd: Array | None = None) -> Working:
        """Newton's normal likelihood at eta; or, with `sd`, the one that fits best on average around it."""
        nodes, shares = np.polynomial.hermite_e.hermegauss(1 if sd is None else 5)
        points, shares = np.clip(eta + nodes[:, None] * (0 if sd is None else sd), -200, 200), shares / shares.sum()
        weights = self.rows.trials * np.maximum(shares @ self.family.variance(points), 1e-14)
        surprise = self.rows.response - self.rows.trials * (shares @ self.family.mean(points))
        return Working(eta + np.nan_to_num(surprise / weights), weights)

    def products(self, working: Working) -> Products:
        rows, own, fixed, crossed = self.rows, [], [], {}
        columns = np.vstack([rows.fixed, working.target - rows.offset])

        def sums(codes: Array, count: int, left: Array, right: Array) -> Array:
            table = [
                [np.bincount(codes, first * second, count) for second in right] for first in left * working.weights
            ]
            return np.array(table).transpose(2, 0, 1)

        for group, slopes, levels in zip(self.design.groups, rows.slopes, rows.levels):
            own.append(sums(levels, len(group.levels), slopes, slopes))
            fixed.append(sums(levels, len(group.levels), slopes, columns))
        for (a, b), (first, second, codes) in self._pairs.items():
            crossed[a, b] = first, second, sums(codes, len(first), rows.slopes[a], rows.slopes[b])
        columns *= np.sqrt(working.weights)
        return Products(triangular(columns), own, fixed, crossed)

    def log_likelihood(self, eta: Array) -> Array:
        return np.asarray(eta @ self.rows.response - self.family.cumulant(eta)[0] @ self.rows.trials)

    def beyond(self, working: Working, eta: Array, slope: bool) -> tuple[Array, Array]:
        """The log-likelihood less its stand-in's, up to a constant; and, if asked for, its slope in eta."""
        cumulant, mean = self.family.cumulant(eta, slope)
        linear = self.rows.response - working.weights * working.target
        value = eta @ linear - cumulant @ self.rows.trials + (eta * eta) @ working.weights / 2
        return value, linear + working.weights * eta - self.rows.trials * mean if slope else mean

    def level_sums(self, values: Array) -> list[Array]:
        """Z' values for each grouping, from (points, rows) to (slopes, points, levels)."""
        sums = []
        for group, slopes, levels in zip(self.design.groups, self.rows.slopes, self.rows.levels):
            count = len(group.levels)
            cells = (levels + count * np.arange(len(values))[:, None]).ravel()
            sums.append(
                np.array([np.bincount(cells, (values * s).ravel(), count * len(values)) for s in slopes]).reshape(
                    len(slopes), -1, count
                )
            )
        return sums

    @quietly
    def maximum(self, columns: Array) -> MaximumLikelihood:
        """Newton's method on these columns alone, which must be independent."""
        fixed = self.rows.fixed if len(columns) == len(self.rows.fixed) else self.rows.fixed[columns]
        eta, coefficients, best, creeping = self.rough_predictor(), np.zeros(len(columns)), -np.inf, 0
        for turn in range(200):
            working = self.linearised(eta)
            weighted = np.vstack([fixed, working.target - (eta if turn else self.rows.offset)])
            weighted *= np.sqrt(working.weights)
            factor = triangular(weighted)
            step = (
                np.linalg.lstsq(factor[:-1, :-1], factor[:-1, -1])[0]
                if not np.diag(factor)[:-1].all()
                else np.linalg.solve(factor[:-1, :-1], factor[:-1, -1])
            )
            for _ in range(40):
                moved = (coefficients + step) @ fixed + self.rows.offset
                if (reached := float(self.log_likelihood(moved))) >= best - 1e-12 * (1 + abs(best)):
                    break
                step /= 2
            change, gain = np.abs(moved - eta).max(), float(factor[:-1, -1] @ factor[:-1, -1])
            coefficients, eta, best = coefficients + step, moved, reached
            # At a finite maximum the steps vanish; with separation they stay long while gaining nothing.
            creeping = creeping + 1 if gain < 1e-7 and change > 0.1 else 0
            if creeping > 2 or (turn and change < 1e-8) or (turn and gain < 1e-16):
                break
        sizes = np.abs(step) * np.abs(fixed).max(axis=1, initial=0)
        return MaximumLikelihood(
            coefficients, factor[:-1, :-1], columns[(sizes > 0.01 * sizes.max(initial=0)) & (creeping > 2)]
        )


def linear_predictor(rows: CodedRows, centred: Array, effects: list[Array]) -> Array:
    """Shape (points, rows)."""
    eta: Array = centred @ rows.fixed
    if rows.offset.any():
        eta += rows.offset
    for group, slopes, levels in zip(effects, rows.slopes, rows.levels):
        for effect, slope in zip(group, slopes):
            eta += effect.take(levels, axis=1) * slope
    return eta


def _merged(rows: CodedRows) -> CodedRows:
    """Rows with the same predictors add up. A sample tells whether that is worth a sort."""

    def predictors(part: CodedRows) -> Array:
        return np.vstack([part.fixed, part.offset, *part.slopes, *part.levels]).T

    columns = predictors(rows.take(slice(0, None, max(1, len(rows.offset) // 5000))))
    if len(distinct_rows(columns)[0]) > 0.9 * len(columns):
        return rows
    kept, kinds = distinct_rows(predictors(rows))
    return rows.take(kept)._replace(response=np.bincount(kinds, rows.response), trials=np.bincount(kinds, rows.trials))
