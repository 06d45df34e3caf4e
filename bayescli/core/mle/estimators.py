"""The families that `mle` fits to values, and their registry."""

from typing import ClassVar

import numpy as np
from scipy import special

from bayescli.core.densities.bounded import BETA
from bayescli.core.densities.density import Density
from bayescli.core.densities.linked import GAMMA_LOG, NEGATIVE_BINOMIAL_LOG, WEIBULL_LOG
from bayescli.core.densities.positive import GAMMA, log_gamma_variate
from bayescli.core.densities.symmetric import NORMAL
from bayescli.core.mle import counts
from bayescli.core.mle.estimate import Estimate
from bayescli.core.mle.estimator import COUNTS, FINITE, NOT_NEGATIVE, POSITIVE, SHARES, Estimator, TwoParameters
from bayescli.core.mle.profile import Summit
from bayescli.core.mle.sample import ValueSample
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.messages import mle as messages

_CANCELLING_VARIANCE = 1e-10
"""Below this variance of the logs, half of it is a better gap between the means than their difference."""
_LARGE_SHAPE = 1e4
"""Beyond this, a step of 1 in a shape's log is too long for a first difference along the ridge."""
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

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        return np.asarray(super().term(first, second, np.log(value), event) - event * np.log(value))

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        sum_of_logs = self.sample.size * self.sample.mean("log")
        return np.asarray(super().complete(first, second, groups) - sum_of_logs[groups])


class GammaEstimator(TwoParameters):
    parameters = ("shape", "rate")

    def _gap(self) -> Array:
        """The log of the mean less the mean of the logs."""
        variance, difference = self.sample.variance("log"), np.log(self.sample.mean("x")) - self.sample.mean("log")
        return np.where(variance < _CANCELLING_VARIANCE, variance / 2, difference)

    def start(self) -> tuple[Array, Array]:
        # Minka (2002), "Estimating a gamma distribution".
        gap = self._gap()
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        return np.log([shape, shape / self.sample.mean("x")]), np.stack([_shape_unit(shape), shape**-0.5])

    def term(self, first: Array, second: Array, value: Array, event: Array) -> Array:
        terms = GAMMA_LOG.log_density(value, np.exp(first), first - second)
        shape, log_x = np.exp(first[..., ~event]), second[..., ~event] + np.log(value[~event])
        survival = _log_survival(GAMMA, np.exp(log_x), shape, 1.0)
        if (tiny := log_x < _TINY_LOG).any():
            survival[tiny] = np.log1p(-np.exp(shape[tiny] * log_x[tiny] - special.gammaln(shape[tiny] + 1)))
        terms[..., ~event] = survival
        return terms

    def complete(self, first: Array, second: Array, groups: Array) -> Array:
        sample, shape = self.sample, np.exp(first)
        at_mean = log_gamma_variate(second - first + np.log(sample.mean("x")[groups]), shape)
        return np.asarray(sample.size[groups] * (at_mean - shape * self._gap()[groups] - sample.mean("log")[groups]))


class WeibullEstimator(TwoParameters):
    parameters, keeps_rows = ("shape", "scale"), True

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
