"""The families that `mle` fits to values, and their registry."""

from typing import ClassVar

import numpy as np
from scipy import special

from bayescli.core.densities.bounded import BETA
from bayescli.core.densities.density import Density
from bayescli.core.densities.linked import GAMMA_LOG, NEGATIVE_BINOMIAL_LOG, WEIBULL_LOG
from bayescli.core.densities.positive import log_gamma_variate
from bayescli.core.densities.symmetric import NORMAL
from bayescli.core.mle import counts
from bayescli.core.mle.estimate import Estimate, LogLikelihood
from bayescli.core.mle.estimator import (
    COUNTS,
    FINITE,
    NOT_NEGATIVE,
    POSITIVE,
    SHARES,
    Equivariance,
    Estimator,
    TwoParameters,
)
from bayescli.core.mle.profile import Summit, find_summit, profile_ends
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array, Cached, quietly
from bayescli.messages import mle as messages

_CANCELLING_VARIANCE = 1e-8
"""Below this variance of the logs, a series gives the gap between the means better than their difference does."""
_LARGE_SHAPE = 1e4
"""Beyond this, a step of 1 in a shape's log is too long for a first difference along the ridge."""
_SHAPE_THAT_FIXES_MEAN = 1e14
"""Beyond this, a gamma's mean is known to seven digits, so its rate's interval is its shape's over the mean."""
_LEAST_FIRST_STRENGTH = 0.01
_LONGEST_COUNT_UNITS = 30.0, 10.0
"""For the logs of a negative binomial's size and mean, on which one count may say next to nothing."""
_POISSON_LOG_SIZE = 300.0
"""A negative binomial is a Poisson long before this, and its size would soon overflow."""
_TINY_LOG = -600.0
"""Below this log, a gamma variate would soon underflow, and its cdf is a pure power."""
_ROUNDING = 1e-12


def _log_survival(density: Density, x: Array, *parameters: Array | float) -> Array:
    """From the smaller tail, because a billion survivors multiply the rounding of a chance near 1."""
    below, above = (density.tail(x, *parameters, upper) for upper in (False, True))
    log_survival: Array = np.where(below < above, np.log1p(-below), np.log(above))
    if (underflows := above < np.finfo(float).tiny).any():
        # So far out, the density falls almost exponentially.
        far = density.log_density(x, *parameters) - np.log(-density.slope("x", x, *parameters))
        log_survival[underflows] = far[underflows]
    return log_survival


def _scaling(*powers: int) -> Equivariance:
    """For parameters that have these powers of the values' unit."""
    return Equivariance(np.divide, lambda parameters, unit, sign: parameters * unit ** (sign * np.array(powers)))


def _shape_unit(shape: Array) -> Array:
    return np.asarray(np.minimum(1, np.sqrt(_LARGE_SHAPE / shape)))


class ExponentialEstimator(Estimator):
    parameters, domain = ("rate",), NOT_NEGATIVE
    transforms: ClassVar[tuple[str, ...]] = ()

    def _terms(self) -> counts.RateTerms:
        sample = self.sample
        return counts.RateTerms(sample.events, sample.size * sample.mean("x"), np.zeros(len(sample.size)))

    def obstacles(self) -> dict[str, Array]:
        return {messages.NO_EXPOSURE: ~(self._terms().exposure > 0)}

    def estimate(self, level: float | None) -> Estimate:
        return counts.rate(self._terms(), self.sample.size, level)

    @quietly
    def log_likelihood(self, parameters: Array) -> Array:
        events, exposure, constant = self._terms()
        return np.asarray(special.xlogy(events, parameters[..., 0]) - exposure * parameters[..., 0] + constant)


class PoissonEstimator(ExponentialEstimator):
    domain, transforms = COUNTS, ("log_factorial",)

    def _terms(self) -> counts.RateTerms:
        sample = self.sample
        constant = sample.statistics["offset"] - sample.size * sample.mean("log_factorial")
        return counts.RateTerms(np.round(sample.size * sample.mean("x")), sample.statistics["exposure"], constant)


class NormalEstimator(TwoParameters):
    parameters: ClassVar[tuple[str, ...]] = ("mean", "sd")
    domain, logs, scale = FINITE, (False, True), "x"
    equivariance = Equivariance(
        np.subtract, lambda parameters, origin, sign: parameters + origin * [sign, 0], np.zeros_like
    )
    transforms: ClassVar[tuple[str, ...]] = ()

    def start(self) -> tuple[Array, Array]:
        sd = np.sqrt(self.sample.variance(self.scale))
        return np.stack([self.sample.mean(self.scale), np.log(sd)]), np.stack([sd, np.ones(len(sd))])

    def climb(self) -> Summit:
        if self.sample.censored:
            return super().climb()
        peak, units = self.start()
        variances = units.T**2 * [1, 0.5] / self.sample.size[:, None]
        return Summit(peak, np.eye(2) * variances[:, None])

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        sd = np.exp(second)
        return np.where(event, NORMAL.log_density(value, first, sd), special.log_ndtr((first - value) / sd))

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        sample, sd = self.sample, np.exp(second)
        at_mean = NORMAL.log_density(sample.mean(self.scale)[groups], first, sd)
        return np.asarray(sample.size[groups] * (at_mean - sample.variance(self.scale)[groups] / sd / sd / 2))


class LogNormalEstimator(NormalEstimator):
    parameters, domain, scale, transforms = ("meanlog", "sdlog"), POSITIVE, "log", ("log",)
    equivariance = Equivariance(np.divide, lambda parameters, unit, sign: parameters + np.log(unit) * [sign, 0])

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        return np.asarray(super().term(first, second, np.log(value), event) - event * np.log(value))

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        sum_of_logs = self.sample.size * self.sample.mean("log")
        return np.asarray(super().complete(first, second, groups) - sum_of_logs[groups])


class GammaEstimator(TwoParameters):
    parameters, equivariance = ("shape", "rate"), _scaling(0, -1)

    def _gap(self) -> Array:
        """The log of the mean less the mean of the logs."""
        variance, difference = self.sample.variance("log"), np.log(self.sample.mean("x")) - self.sample.mean("log")
        # Each variance is twice the gap but for a term in the skew, which this blend cancels.
        series = variance / 3 + self.sample.variance("x") / self.sample.mean("x") ** 2 / 6
        return np.where(variance < _CANCELLING_VARIANCE, series, difference)

    def start(self) -> tuple[Array, Array]:
        # Minka (2002), "Estimating a gamma distribution".
        gap = self._gap()
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        return np.log([shape, shape / self.sample.mean("x")]), np.stack([_shape_unit(shape), shape**-0.5])

    @Cached
    def _by_mean(self) -> LogLikelihood:
        """In the logs of the shape and the mean. A large shape and its rate are correlated beyond all digits."""
        return self.sample.summed(self._term_by_mean, self.scale) if self.sample.censored else self._complete_by_mean

    @Cached
    def _summit_by_mean(self) -> Summit:
        (log_shape, log_rate), (_, unit_of_mean) = self.guided_start()
        start, units = np.stack([log_shape, log_shape - log_rate]), np.stack([np.ones(len(log_shape)), unit_of_mean])
        return find_summit(self._by_mean, start, units, self.sample.events)

    def climb(self) -> Summit:
        start, units = self.guided_start()
        if start[0].max() < np.log(_LARGE_SHAPE):
            return find_summit(self.function, start, units, self.sample.events)
        (peak, covariance), to_rate = self._summit_by_mean, np.array([[1, 0], [1, -1]])
        return Summit(to_rate @ peak, to_rate @ covariance @ to_rate.T)

    @quietly
    def estimate(self, level: float | None) -> Estimate:
        found = super().estimate(level)
        if (fixed := np.flatnonzero(found.mle[:, 0] > _SHAPE_THAT_FIXES_MEAN)).size:
            log_shape, log_mean = self._summit_by_mean.coordinates[:, fixed]
            found.log_likelihood[fixed] = self._by_mean(log_shape, log_mean, fixed)
            if level:
                ends = profile_ends(self._by_mean, self._summit_by_mean, level)[:, 0, fixed]
                found.lower[fixed], found.upper[fixed] = np.exp(np.stack([ends, ends - log_mean], axis=-1))
        return found

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        return self._term_by_mean(first, first - second, value, event)

    def _term_by_mean(self, log_shape: Array, log_mean: Array, value: Array, event: Array) -> Array:
        terms = GAMMA_LOG.log_density(value, np.exp(log_shape), log_mean)
        shape, log_x = np.exp(log_shape[..., ~event]), (log_shape - log_mean)[..., ~event] + np.log(value[~event])
        survival = _log_survival(GAMMA_LOG, value[~event], shape, log_mean[..., ~event])
        if (tiny := log_x < _TINY_LOG).any():
            survival[tiny] = np.log1p(-np.exp(shape[tiny] * log_x[tiny] - special.gammaln(shape[tiny] + 1)))
        terms[..., ~event] = survival
        return terms

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        return self._complete_by_mean(first, first - second, groups)

    def _complete_by_mean(self, log_shape: Array, log_mean: Array, groups: Array) -> Array:
        sample, shape = self.sample, np.exp(log_shape)
        at_mean = log_gamma_variate(np.log(sample.mean("x")[groups]) - log_mean, shape)
        return np.asarray(sample.size[groups] * (at_mean - shape * self._gap()[groups] - sample.mean("log")[groups]))


class WeibullEstimator(TwoParameters):
    parameters, keeps_rows, equivariance = ("shape", "scale"), True, _scaling(0, 1)

    def start(self) -> tuple[Array, Array]:
        # The logs have a Gumbel distribution, whose moments give its scale and location.
        spread = np.sqrt(6 * self.sample.variance("log")) / np.pi
        location = self.sample.mean("log") + np.euler_gamma * spread
        return np.stack([-np.log(spread), location]), np.stack([np.ones(len(spread)), spread])

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        return np.asarray(WEIBULL_LOG.kernel(value, np.exp(first), second, event))


class BetaEstimator(TwoParameters):
    parameters, domain, transforms, scale = ("alpha", "beta"), SHARES, ("log", "log1m"), "logit"

    def start(self) -> tuple[Array, Array]:
        mean = self.sample.mean("x")
        strength = np.maximum(mean * (1 - mean) / self.sample.variance("x") - 1, _LEAST_FIRST_STRENGTH)
        shapes = np.stack([mean, 1 - mean]) * strength
        return np.log(shapes), np.stack([_shape_unit(shapes.min(axis=0))] * 2)

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        a, b = np.exp(first), np.exp(second)
        terms = BETA.log_density(value, a, b)
        terms[..., ~event] = _log_survival(BETA, value[~event], a[..., ~event], b[..., ~event])
        return terms

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        # The density at the sample mean keeps its digits for large shapes; the rest are small corrections.
        sample, a, b = self.sample, np.exp(first), np.exp(second)
        mean = sample.mean("x")[groups]
        below, above = sample.mean("log")[groups] - np.log(mean), sample.mean("log1m")[groups] - np.log1p(-mean)
        return np.asarray(sample.size[groups] * (BETA.log_density(mean, a, b) + (a - 1) * below + (b - 1) * above))


class NegativeBinomialEstimator(TwoParameters):
    parameters, domain = ("size", "mean"), COUNTS
    transforms, keeps_rows, scale = (), True, ""

    def obstacles(self) -> dict[str, Array]:
        return {messages.NOT_OVERDISPERSED: ~(self.sample.variance("x") > self.sample.mean("x") * (1 + _ROUNDING))}

    def start(self) -> tuple[Array, Array]:
        mean, variance = self.sample.mean("x"), self.sample.variance("x")
        units = np.stack([variance / (variance - mean), np.sqrt(variance) / mean])
        return np.log([mean**2 / (variance - mean), mean]), np.minimum(units.T, _LONGEST_COUNT_UNITS).T

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        return NEGATIVE_BINOMIAL_LOG.log_density(value, np.exp(np.minimum(first, _POISSON_LOG_SIZE)), second)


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
COUNT_FAMILIES = [name for name, family in ESTIMATORS.items() if family.domain is COUNTS]
CONTINUOUS_FAMILIES = [name for name in ESTIMATORS if name not in COUNT_FAMILIES]


def empty_sample(families: list[str], censored: bool) -> ValueSample:
    """One that will keep what these families need. Of censored times, only the exponential needs no more than sums."""
    chosen = [ESTIMATORS[name] for name in families]
    keep = (censored and chosen != [ExponentialEstimator]) or any(family.keeps_rows for family in chosen)
    return ValueSample([transform for family in chosen for transform in family.transforms], keep)
