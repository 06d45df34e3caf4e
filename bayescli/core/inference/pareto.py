"""The generalised Pareto distribution, fitted to the far end of a sample.

    P(excess > x) = (1 + shape * x / scale) ^ (-1 / shape)

Moments of an order below 1 / shape exist. The fit is that of Zhang and Stephens (2009), "A new and efficient
estimation method for the generalized Pareto distribution". The smoothing of importance weights is that of Vehtari,
Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance sampling". Samples run along the last axis.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, log_sum_exp, quietly

UNRELIABLE_SHAPE = 0.7
"""Beyond this shape, no practical number of draws pins down a mean."""
FEWEST_EFFECTIVE_WEIGHTS = 100
"""By Kish's count, for a mean whose error no shape tells."""
_FEWEST_CANDIDATES = 30
_FEWEST_IN_TAIL = 5
# Smoothing pulls the shape towards a half, as ten more draws would. That steadies the fit to a short tail.
_PRIOR_SHAPE, _PRIOR_DRAWS = 0.5, 10
_NEARLY_EQUAL = 0.9
"""Weights whose whole tail is above this share of the largest have no tail to speak of."""


class ParetoTail(NamedTuple):
    shape: Array
    scale: Array

    def quantile(self, p: Array) -> Array:
        """The points run along a new last axis."""
        exponential = -np.log1p(-p)
        return np.asarray(self.scale[..., None] * exponential * special.exprel(self.shape[..., None] * exponential))


def tail_length(count: int) -> int:
    """How many of so many draws make up the tail, by the rule of Vehtari et al."""
    return math.ceil(min(count / 5, 3 * math.sqrt(count)))


@quietly
def fit_tail(excess: Array) -> ParetoTail:
    """`excess` holds the tail's distances beyond its threshold, in rising order.

    Given rate = shape / scale, the best shape is the mean of log(1 + rate * excess), so only the rate is unknown.
    Its estimate is its posterior mean, over candidates that are evenly spaced quantiles of its prior. That prior starts
    at -1 / (largest excess), below which the largest would be impossible, and takes its scale from the first quartile.

    Where a quarter of the tail ties with the threshold, as with discrete draws, the prior has no scale and the
    likelihood no maximum. The fit is then NaN.
    """
    size = excess.shape[-1]
    count = _FEWEST_CANDIDATES + math.isqrt(size)
    largest, quartile = excess[..., -1:], excess[..., [max(int(size / 4 + 0.5) - 1, 0)]]
    levels = (np.arange(count) + 0.5) / count
    rates = (levels**-0.5 - 1) / (3 * quartile) - 1 / largest
    shapes = np.log1p(rates[..., None] * excess[..., None, :]).mean(axis=-1)
    inverse_scales = np.where(shapes == 0, 1 / excess.mean(axis=-1, keepdims=True), rates / shapes)
    log_likelihoods = size * (np.log(inverse_scales) - shapes - 1)
    rate = (rates * special.softmax(log_likelihoods, axis=-1)).sum(axis=-1)
    shape = np.log1p(rate[..., None] * excess).mean(axis=-1)
    return ParetoTail(shape, shape / rate)


@quietly
def smoothed_log_weights(log_weights: Array) -> tuple[Array, Array]:
    """The largest weights give way to the fitted tail's quantiles; the order and the scale of the weights stay.

    Also returns each tail's shape. It is NaN where none could be fitted, and those weights are left as they are.
    """
    size = tail_length(log_weights.shape[-1])
    if size < _FEWEST_IN_TAIL:
        return log_weights, np.full(log_weights.shape[:-1], np.nan)
    places = np.argpartition(log_weights, -size - 1, axis=-1)[..., -size - 1 :]
    places = np.take_along_axis(places, np.take_along_axis(log_weights, places, -1).argsort(axis=-1), -1)
    largest = np.take_along_axis(log_weights, places, -1)
    top = largest[..., -1:]
    relative = np.exp(largest - top)
    threshold = relative[..., :1]

    fitted = fit_tail(relative[..., 1:] - threshold)
    shape = (size * fitted.shape + _PRIOR_DRAWS * _PRIOR_SHAPE) / (size + _PRIOR_DRAWS)
    expected = threshold + ParetoTail(shape, fitted.scale).quantile((np.arange(size) + 0.5) / size)
    tail = np.where(np.isfinite(expected), top + np.log(np.minimum(expected, 1)), largest[..., 1:])

    smoothed = log_weights.copy()
    np.put_along_axis(smoothed, places[..., 1:], tail, -1)
    return smoothed, np.where(threshold[..., 0] > _NEARLY_EQUAL, 0.0, shape)


def left_out_scores(log_likelihoods: Array) -> Array:
    """From each row's log likelihood at each draw: its log density given the other rows alone, and its Pareto shape."""
    log_weights, shapes = smoothed_log_weights(-log_likelihoods)
    log_totals = log_sum_exp(log_weights, axis=1)
    # Weights of a few values, as a discrete unknown gives, have no tail to fit. They will do if enough of them count.
    if (tied := np.flatnonzero(np.isnan(shapes))).size:
        effective = np.exp(2 * log_totals[tied] - log_sum_exp(2 * log_weights[tied], axis=1))
        shapes[tied[effective >= FEWEST_EFFECTIVE_WEIGHTS]] = 0
    return np.stack([log_sum_exp(log_weights + log_likelihoods, axis=1) - log_totals, shapes])
