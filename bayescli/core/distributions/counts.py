"""Predictive distributions of counts."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture
from bayescli.core.distributions.shapes import Beta
from bayescli.core.numerics.arrays import Array, Cached, quietly
from bayescli.core.numerics.special import (
    beta_binomial_log_probability,
    beta_tail,
    gamma_poisson_log_probability,
)

_MOST_TERMS = 20_000  # beyond so many trials, a tail is integrated rather than summed
_TERMS_PER_COST = 8  # terms of a running sum that cost as much as one tail of a continuous distribution
_FIRST_SDS = 3  # the search for a quantile starts so many standard deviations above the mean
_BEYOND_THE_MODE = 1e-3  # no mode lies in an upper tail this small
_LARGEST = 1e300
_SPACING = 2 * np.finfo(float).eps  # of doubles, relative to their size; vast counts are not all doubles
_ROUNDING = 1e-12  # a tail that equals the probability asked for, but for rounding, reaches it


def _first(holds: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The first whole number above `low` from which on a condition holds, or else `high`; by bisection."""
    while (high - low > np.maximum(1, _SPACING * high)).any():
        middle = np.floor((low + high) / 2)
        enough = holds(middle) & (middle > low)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.asarray(high)


class Counts(Marginal):
    discrete = counts = True

    @abstractmethod
    def _whole_tail(self, count: Array, upper: bool) -> Array: ...

    @abstractmethod
    def _log_probability(self, count: Array) -> Array: ...

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._whole_tail(np.floor(x), upper)

    def _log_density(self, x: Array) -> Array:
        return np.where(x == np.floor(x), self._log_probability(x), -np.inf)

    @quietly
    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        """The smallest count whose cdf reaches the probability, by doubling and then bisection."""
        above, below = (p, 1 - p) if upper else (1 - p, p)
        from_above = above < below

        def reaches(count: Array) -> Array:
            # Ask the smaller tail, which is the one that keeps its digits.
            reached = np.zeros(count.shape, dtype=bool)
            if from_above.any():
                reached |= from_above & (self.sf(count) <= above * (1 + _ROUNDING))
            if not from_above.all():
                reached |= ~from_above & (self.cdf(count) >= below * (1 - _ROUNDING))
            return reached

        low = np.full(np.broadcast_shapes(p.shape, (len(self),)), -1.0)
        guess = np.ceil(np.nan_to_num(self.mean() + _FIRST_SDS * self.sd(), nan=1.0)) + 1
        high = np.broadcast_to(np.minimum(guess, self.support()[1]), low.shape)
        while (short := ~reaches(high) & (high < _LARGEST)).any():
            low, high = np.where(short, high, low), np.where(short, 2 * high + 1, high)
        return _first(reaches, low, high)

    @quietly
    def mode(self) -> Array:
        """Bisect for the first count that is likelier than the next; a tie is no unique mode."""
        last = np.minimum(self.support()[1], self.isf(_BEYOND_THE_MODE) + 1)
        high = _first(lambda count: self._log_step(count) <= _ROUNDING / (1 + count), np.full(len(self), -1.0), last)
        # A U shape peaks at an end instead.
        rivals = np.stack([high, 0 * high, last])
        heights = self.log_density(rivals)
        best = np.take_along_axis(rivals, heights.argmax(axis=0)[None], axis=0)[0]
        tied_afar = ((np.abs(best - rivals) > 1) & (heights >= heights.max(axis=0) - _ROUNDING)).any(axis=0)
        tied_with_next = np.abs(self._log_step(best)) <= _ROUNDING / (1 + best)
        return np.where(tied_afar | tied_with_next, np.nan, best)

    def _log_step(self, count: Array) -> Array:
        """log P(count + 1) - log P(count)."""
        return np.asarray(self.log_density(count + 1) - self.log_density(count))

    @quietly
    def highest_density(self, level: float) -> dict[str, Array]:
        """The shortest run of counts with at least this probability; the likeliest, if several are."""
        latest_start, earliest_end = self.quantile(1 - level), self.quantile(level)

        def likeliest(width: Array) -> tuple[Array, Array]:
            """The start of the best run this wide, and the probability that it leaves out."""

            def falls(start: Array) -> Array:
                return self.log_density(start + width + 1) <= self.log_density(start)

            earliest = np.clip(earliest_end - width, 0, latest_start)
            # Under a U shape, the best run touches an end instead.
            starts = np.stack([_first(falls, earliest - 1, latest_start), earliest, latest_start])
            outside = self.cdf(starts - 1) + self.sf(starts + width)
            return np.take_along_axis(starts, outside.argmin(axis=0)[None], axis=0)[0], outside.min(axis=0)

        allowed = (1 - level) * (1 + _ROUNDING)
        widest = self.isf((1 - level) / 2) - self.quantile((1 - level) / 2)
        width = _first(lambda width: likeliest(width)[1] <= allowed, np.full(len(self), -1.0), widest)
        lower = likeliest(width)[0]
        return {"lower": lower, "upper": lower + width}


class BetaBinomial(Counts):
    per_group = ("trials", "alpha", "beta")
    trials: Array
    alpha: Array
    beta: Array

    def __init__(self, trials: ArrayLike, alpha: ArrayLike, beta: ArrayLike) -> None:
        self._set(trials, alpha, beta)

    def take(self, index: Array | slice) -> "BetaBinomial":
        return BetaBinomial(self.trials[..., index], self.alpha[..., index], self.beta[..., index])

    def cost(self) -> int:
        return int(min(self.trials.max(), _MOST_TERMS) // _TERMS_PER_COST + 1)

    def support(self) -> tuple[float, float]:
        return 0.0, float(self.trials.max())

    def mean(self) -> Array:
        return np.asarray(self.trials * self.alpha / (self.alpha + self.beta))

    def sd(self) -> Array:
        spread = Beta(self.alpha, self.beta).sd()
        return np.asarray(spread * np.sqrt(self.trials * (self.alpha + self.beta + self.trials)))

    def _log_probability(self, count: Array) -> Array:
        return beta_binomial_log_probability(count, self.trials - count, self.alpha, self.beta)

    def _log_step(self, count: Array) -> Array:
        left = self.trials - count
        gain = left * (self.alpha - 1) - (count + 1) * (self.beta - 1)
        return np.where(left > 0, np.log1p(gain / ((count + 1) * (self.beta + (left - 1)))), -np.inf)

    def _whole_tail(self, count: Array, upper: bool) -> Array:
        if self.trials.max() > _MOST_TERMS:
            return self._tail_by_quadrature(count, upper)
        cells = np.indices(self.alpha.shape, sparse=True)
        return np.asarray(self._summed_tails[upper][(count.astype(int), *cells)])

    @Cached
    def _summed_tails(self) -> dict[bool, Array]:
        """The lower and the upper tail of every count, from the ratios of neighbouring probabilities."""
        counts = np.arange(int(self.trials.max())).reshape((-1,) + (1,) * self.alpha.ndim)
        zero = np.zeros((1, *self.alpha.shape))
        logs = np.concatenate([zero, np.cumsum(self._log_step(counts), axis=0)])
        masses = np.exp(logs - logs.max(axis=0))
        masses /= masses.sum(axis=0)
        at_least = np.cumsum(masses[::-1], axis=0)[::-1]
        return {False: np.cumsum(masses, axis=0), True: np.concatenate([at_least[1:], zero])}

    def _tail_by_quadrature(self, count: Array, upper: bool) -> Array:
        """More than k of n trials succeed when the (k+1)-th smallest of n uniforms lies below the chance."""
        from bayescli.core.distributions.exceeding import chance_of_exceeding

        arrays = np.broadcast_arrays(count, self.trials, self.alpha, self.beta)
        count, trials, alpha, beta = (array.ravel() for array in arrays)
        chance, threshold = Beta(alpha, beta), Beta(count + 1, np.maximum(trials - count, 1))
        tail = chance_of_exceeding(chance, threshold) if upper else chance_of_exceeding(threshold, chance)
        return tail.reshape(arrays[0].shape)


class NegativeBinomial(Counts):
    """Poisson events in an exposure, when their rate is gamma."""

    per_group = ("exposure", "shape", "rate")
    exposure: Array
    shape: Array
    rate: Array

    def __init__(self, exposure: ArrayLike, shape: ArrayLike, rate: ArrayLike) -> None:
        self._set(exposure, shape, rate)

    def support(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self) -> Array:
        return np.asarray(self.shape * self.exposure / self.rate)

    def sd(self) -> Array:
        return np.asarray(np.sqrt(self.mean() * (1 + self.exposure / self.rate)))

    def _log_probability(self, count: Array) -> Array:
        return gamma_poisson_log_probability(count, self.exposure, self.shape, self.rate)

    def _log_step(self, count: Array) -> Array:
        gain = (self.shape - 1) * self.exposure - (count + 1) * self.rate
        return np.asarray(np.log1p(gain / ((count + 1) * (self.rate + self.exposure))))

    def _whole_tail(self, count: Array, upper: bool) -> Array:
        # Give the beta function the smaller of the two shares, which has all its digits.
        total = self.rate + self.exposure
        by_exposure = beta_tail(count + 1, self.shape, self.exposure / total, not upper)
        if np.all(self.exposure <= self.rate):
            return by_exposure
        return np.where(
            self.exposure <= self.rate, by_exposure, beta_tail(self.shape, count + 1, self.rate / total, upper)
        )


class CountMixture(Counts):
    """Counts averaged over the nodes of a quadrature; components have shape (nodes, groups)."""

    per_group = ("components",)

    def __init__(self, components: Marginal, weights: Array) -> None:
        self.components = Mixture(components, weights)

    def cost(self) -> int:
        return self.components.cost() * self.components.components.cost()

    def support(self) -> tuple[Array | float, Array | float]:
        return self.components.support()

    def mean(self) -> Array:
        return self.components.mean()

    def sd(self) -> Array:
        return self.components.sd()

    def _whole_tail(self, count: Array, upper: bool) -> Array:
        return self.components._tail(count, upper)

    def _log_probability(self, count: Array) -> Array:
        return self.components._log_density(count)
