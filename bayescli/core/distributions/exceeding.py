"""The chance that one quantity exceeds another: P(X > Y) is the integral of P(X > y) over Y's density."""

import numpy as np
from scipy import special

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.transformed import Unbounded
from bayescli.core.numerics.arrays import Array, gauss_panels, quietly

# Tail probabilities whose quantiles cut a density into panels that a few Gauss nodes integrate.
_LIGHT_TAILS = np.array([1e-14, 1e-12, 1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.04, 0.12, 0.28])
_HEAVY_TAILS = np.r_[np.logspace(-14, -1, 40), 0.18, 0.28, 0.39]
_FAR_TAILS = np.logspace(-300, -16, 72)[:, None]
_LIGHT_TAIL_INDEX = 8
"""With more moments than this, quantiles lie about as evenly as a normal's."""
_RARE = 1e-6
"""A chance under this would lose digits by what lies beyond the landmarks."""


def has_light_tails(marginal: Unbounded) -> bool:
    return marginal.bounded.tail_index() > _LIGHT_TAIL_INDEX


def landmarks(marginal: Unbounded) -> Array:
    """Rising quantiles, of shape (marks, groups), between which each density is smooth. The middle is the median."""
    tails = _LIGHT_TAILS if has_light_tails(marginal) else _HEAVY_TAILS
    return np.vstack([marginal.quantile(np.r_[tails, 0.5][:, None]), marginal.isf(tails[::-1, None])])


def near_quantile(marks: Array, p: Array, upper: bool) -> Array:
    """For each group, a guess at the point with tail probability p, between its `landmarks`."""
    tails = _LIGHT_TAILS if len(marks) // 2 == len(_LIGHT_TAILS) else _HEAVY_TAILS
    scores = special.ndtri(tails)
    wanted = -special.ndtri(p) if upper else special.ndtri(p)
    place = np.interp(wanted, np.r_[scores, 0, -scores[::-1]], np.arange(len(marks)))
    below, above = (marks[end(place).astype(int), np.arange(len(p))] for end in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (place % 1))


@quietly
def chance_of_exceeding(first: Marginal, second: Marginal) -> Array:
    """P(first > second), group by group."""
    chance = _integral(Unbounded(first), Unbounded(second))
    if (rare := np.flatnonzero(chance < _RARE)).size:
        # A rare win comes from where the two far tails overlap.
        high, low = Unbounded(first.take(rare)), Unbounded(second.take(rare))
        chance[rare] = _integral(high, low, high.isf(_FAR_TAILS), low.quantile(_FAR_TAILS))
    return chance


def _integral(high: Unbounded, low: Unbounded, *more_breaks: Array) -> Array:
    u, weights = gauss_panels(np.sort(np.vstack([landmarks(high), landmarks(low), *more_breaks]), axis=0))
    weights = weights * np.exp(low.log_density(u))
    return np.asarray((weights * high.sf(u)).sum(axis=0) / weights.sum(axis=0))
