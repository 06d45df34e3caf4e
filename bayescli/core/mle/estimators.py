"""The families that `mle` fits to values, and their registry."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy import special

from bayescli.core.mle import counts
from bayescli.core.mle.estimate import Estimate, LogLikelihood, maximize, profile_ends
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import (
    LOG_ROOT_TWO_PI,
    beta_log_density,
    beta_tail,
    gamma_log_density,
    gamma_tail,
    log_gap,
    log_rising_excess,
    stirling_error,
)
from bayescli.core.statistics import group_labels
from bayescli.errors import BayesError


class Estimator(ABC):
    parameters: ClassVar[tuple[str, ...]]
    domain: ClassVar[str] = "above 0"
    discrete: ClassVar[bool] = False
    transforms: ClassVar[tuple[str, ...]] = ("log",)
    keeps_rows: ClassVar[bool] = False
    how: ClassVar[str] = "There is no formula for the maximum, so it is found numerically."

    def __init__(self, sample: ValueSample) -> None:
        self.sample = sample

    @staticmethod
    def outside(values: Array) -> Array:
        return values <= 0

    @abstractmethod
    def estimate(self, level: float | None) -> Estimate:
        """Without a level, the intervals may be left out."""

    @abstractmethod
    def log_likelihood(self, parameters: Array) -> Array:
        """At parameters of shape (..., groups, parameters)."""

    def refuse(self, groups: Array, cause: str) -> None:
        if groups.any():
            label = group_labels(self.sample.statistics.keys)[int(groups.argmax())]
            raise BayesError(f"the likelihood{f' of group {label}' * bool(label)} has no finite maximum: {cause}")


class ExponentialEstimator(Estimator):
    parameters, domain = ("rate",), "0 or more"
    transforms: ClassVar[tuple[str, ...]] = ()
    how = "The likelihood peaks where the rate is the number of events over the total time."

    @staticmethod
    def outside(values: Array) -> Array:
        return values < 0

    def _terms(self) -> tuple[Array, Array, Array]:
        sample = self.sample
        return sample.statistics["events"], sample.size * sample.mean("x"), 0 * sample.size

    def estimate(self, level: float | None) -> Estimate:
        events, exposure, constant = self._terms()
        self.refuse(~(exposure > 0), "the total time or exposure is 0")
        return counts.rate(events, exposure, constant, self.sample.size, level or 0.95)

    @quietly
    def log_likelihood(self, parameters: Array) -> Array:
        events, exposure, constant = self._terms()
        return np.asarray(special.xlogy(events, parameters[..., 0]) - exposure * parameters[..., 0] + constant)


class PoissonEstimator(ExponentialEstimator):
    domain, discrete, transforms = "whole numbers of 0 or more", True, ("log_factorial",)
    how = "The likelihood peaks where the rate is the total count over the total exposure."

    @staticmethod
    def outside(values: Array) -> Array:
        return np.asarray((values < 0) | (values != np.floor(values)))

    def _terms(self) -> tuple[Array, Array, Array]:
        sample = self.sample
        constant = sample.statistics["offset"] - sample.size * sample.mean("log_factorial")
        return np.round(sample.size * sample.mean("x")), sample.statistics["exposure"], constant


class TwoParameters(Estimator):
    """Coordinates are the logs of positive parameters, and a location as it is."""

    logs: ClassVar[tuple[bool, bool]] = (True, True)
    scale: ClassVar[str] = "log"

    @abstractmethod
    def start(self) -> tuple[Array, Array]:
        """Coordinates near the peak, and their natural units; each of shape (2, groups)."""

    @abstractmethod
    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        """One observation's log density, or its log survival if it is censored."""

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        """The whole log-likelihood from moments, where nothing is censored."""
        raise NotImplementedError

    def function(self) -> LogLikelihood:
        return self.sample.summed(self.term, self.scale) if self.keeps_rows or self.sample.censored else self.complete

    def check(self) -> None:
        self.refuse(~(self.sample.statistics["events"] > 0), "every value is censored")
        self.refuse(~(self.sample.variance("x") > 0), "the values are all the same")
        if self.sample.censored:
            cause = "the uncensored values are all the same, and no censored value is larger"
            self.refuse(~self.sample.has_value_above_first_event(), cause)

    def peak(self, function: LogLikelihood) -> tuple[Array, Array]:
        return maximize(function, *self.start(), self.sample.size)

    @quietly
    def estimate(self, level: float | None) -> Estimate:
        self.check()
        function, logs = self.function(), np.array(self.logs)
        peak, covariance = self.peak(function)
        self.refuse(np.isnan(peak.sum(axis=0)), "it keeps rising as a parameter goes to its limit")
        ends = profile_ends(function, peak, covariance, level) if level else np.stack([peak, peak])
        mle, lower, upper = (np.where(logs, np.exp(point.T), point.T) for point in (peak, *ends))
        se = np.sqrt(np.einsum("gii->gi", covariance)) * np.where(logs, mle, 1)
        return Estimate(mle, se, lower, upper, function(peak[0], peak[1], np.arange(len(mle))), self.sample.size)

    @quietly
    def log_likelihood(self, parameters: Array) -> Array:
        coordinates = np.where(self.logs, np.log(parameters), parameters)
        return self.function()(coordinates[..., 0], coordinates[..., 1], np.arange(len(self.sample.size)))


class NormalEstimator(TwoParameters):
    parameters: ClassVar[tuple[str, ...]] = ("mean", "sd")
    domain, logs, scale = "finite", (False, True), "x"
    transforms: ClassVar[tuple[str, ...]] = ()
    how = "Without censoring, the likelihood peaks at the mean, and at the sd that divides by n."

    @staticmethod
    def outside(values: Array) -> Array:
        return np.asarray(~np.isfinite(values))

    def start(self) -> tuple[Array, Array]:
        sd = np.sqrt(self.sample.variance(self.scale))
        return np.stack([self.sample.mean(self.scale), np.log(sd)]), np.stack([sd, 1 + 0 * sd])

    def peak(self, function: LogLikelihood) -> tuple[Array, Array]:
        if self.sample.censored:
            return super().peak(function)
        peak, units = self.start()
        return peak, np.eye(2) * (units.T**2 * [1, 0.5] / self.sample.size[:, None])[:, None]

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        z = (value - first) * np.exp(-second)
        return np.asarray(np.where(event, -z * z / 2 - second - LOG_ROOT_TWO_PI, special.log_ndtr(-z)))

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        spread = self.sample.variance(self.scale)[groups] + (self.sample.mean(self.scale)[groups] - first) ** 2
        return np.asarray(-self.sample.size[groups] * (second + LOG_ROOT_TWO_PI + spread * np.exp(-2 * second) / 2))


class LogNormalEstimator(NormalEstimator):
    parameters, domain, scale, transforms = ("meanlog", "sdlog"), "above 0", "log", ("log",)
    how = "Without censoring, the likelihood peaks at the mean and sd (dividing by n) of the logs."

    @staticmethod
    def outside(values: Array) -> Array:
        return values <= 0

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        return np.asarray(super().term(first, second, np.log(value), event) - event * np.log(value))

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        return np.asarray(
            super().complete(first, second, groups) - (self.sample.size * self.sample.mean("log"))[groups]
        )


class GammaEstimator(TwoParameters):
    parameters = ("shape", "rate")

    def _gap(self) -> Array:
        """The log of the mean less the mean of the logs, which cancel where the values are close."""
        variance = self.sample.variance("log")
        return np.where(variance < 1e-10, variance / 2, np.log(self.sample.mean("x")) - self.sample.mean("log"))

    def start(self) -> tuple[Array, Array]:
        gap = self._gap()
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        return np.log([shape, shape / self.sample.mean("x")]), np.stack([np.minimum(1, 100 * shape**-0.5), shape**-0.5])

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        shape, x = np.exp(first), value * np.exp(second)
        terms: Array = gamma_log_density(shape, x) + second
        terms[..., ~event] = np.log(gamma_tail(shape[..., ~event], x[..., ~event], upper=True))
        return terms

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        shape, drift = np.exp(first), second - first + np.log(self.sample.mean("x")[groups])
        each = first / 2 - LOG_ROOT_TWO_PI - stirling_error(shape) - self.sample.mean("log")[groups]
        each = each - shape * (self._gap()[groups] + log_gap(np.expm1(drift), np.exp(drift)))
        return np.asarray(self.sample.size[groups] * each)


class WeibullEstimator(TwoParameters):
    parameters, keeps_rows = ("shape", "scale"), True

    def start(self) -> tuple[Array, Array]:
        spread = np.sqrt(6 * self.sample.variance("log")) / np.pi
        return np.stack([-np.log(spread), self.sample.mean("log") + np.euler_gamma * spread]), np.stack(
            [1 + 0 * spread, spread]
        )

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        z = np.exp(first) * (np.log(value) - second)
        return np.asarray(event * (first + z - np.log(value)) - np.exp(z))


class BetaEstimator(TwoParameters):
    parameters, domain, transforms, scale = ("alpha", "beta"), "between 0 and 1", ("log", "log1m"), "logit"

    @staticmethod
    def outside(values: Array) -> Array:
        return np.asarray((values <= 0) | (values >= 1))

    def start(self) -> tuple[Array, Array]:
        mean = self.sample.mean("x")
        strength = np.maximum(mean * (1 - mean) / self.sample.variance("x") - 1, 0.01)
        shapes = np.stack([mean, 1 - mean]) * strength
        return np.log(shapes), np.minimum(1, 100 * np.stack([shapes.min(axis=0)] * 2) ** -0.5)

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        a, b = np.exp(first), np.exp(second)
        terms: Array = beta_log_density(a, b, value)
        terms[..., ~event] = np.log(beta_tail(a[..., ~event], b[..., ~event], value[~event], upper=True))
        return terms

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        # The density at the sample mean keeps its digits for large shapes; the rest are small corrections.
        a, b, mean = np.exp(first), np.exp(second), self.sample.mean("x")[groups]
        below, above = (
            self.sample.mean("log")[groups] - np.log(mean),
            self.sample.mean("log1m")[groups] - np.log1p(-mean),
        )
        return np.asarray(self.sample.size[groups] * (beta_log_density(a, b, mean) + (a - 1) * below + (b - 1) * above))


class NegativeBinomialEstimator(TwoParameters):
    parameters, domain, discrete = ("size", "mean"), PoissonEstimator.domain, True
    transforms, keeps_rows, scale = (), True, ""

    @staticmethod
    def outside(values: Array) -> Array:
        return PoissonEstimator.outside(values)

    def check(self) -> None:
        overdispersed = self.sample.variance("x") > self.sample.mean("x") * (1 + 1e-12)
        self.refuse(~overdispersed, "the variance is not above the mean, so the size is infinite; use poisson")

    def start(self) -> tuple[Array, Array]:
        mean, variance = self.sample.mean("x"), self.sample.variance("x")
        units = np.stack([np.minimum(variance / (variance - mean), 30), np.minimum(np.sqrt(variance) / mean, 10)])
        return np.log([mean**2 / (variance - mean), mean]), units

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        size = np.exp(np.minimum(first, 300))
        spread = log_rising_excess(size, value) - (size + value) * np.log1p(np.exp(second) / size)
        return np.asarray(spread + value * second - special.gammaln(value + 1))


ESTIMATORS: dict[str, type[Estimator]] = {
    "normal": NormalEstimator,
    "lognormal": LogNormalEstimator,
    "exponential": ExponentialEstimator,
    "gamma": GammaEstimator,
    "weibull": WeibullEstimator,
    "beta": BetaEstimator,
    "poisson": PoissonEstimator,
    "negative-binomial": NegativeBinomialEstimator,
}
