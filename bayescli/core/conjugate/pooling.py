"""The marginal likelihood of a beta or gamma prior that many groups share, and the prior that maximises it.

Each group's rate integrates out, which leaves a beta-binomial or a negative binomial for its counts.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, in_parallel, quietly, spans
from bayescli.core.numerics.links import LOG, LOGIT, Link
from bayescli.core.numerics.optimize import find_peak
from bayescli.core.numerics.special import log_rising_excess
from bayescli.errors import BayesError
from bayescli.messages import pooling as messages

STRENGTH_TAIL_INDEX = 0.5
"""The likelihood levels off as the strength grows, so its posterior has the tail of its prior."""
STRENGTHS_TO_TRY = np.arange(-6.0, 30.0)
"""Logs, among which a search finds its start."""
LOG_STRENGTH_OF_ALIKE = 100.0
"""Under a prior this strong, all the groups have the same rate."""
_LEAST_GAIN, _ROUNDING = 1e-9, 1e-14
"""A log likelihood is higher than another only by more than the first, plus the second times its size."""
_LEAST_LOG_RATE = -300.0
"""A prior's rate below this adds nothing to any exposure."""
_LOG_NEGLIGIBLE_SHARE = -20
"""Nor does one that is this far below the least exposure matter to any group."""
# Terms computed at once, to stay in cache. A rising factorial needs more temporary arrays than a log.
_RISING_TERMS_AT_ONCE, _LOG_TERMS_AT_ONCE = 50_000, 200_000


class Tally:
    """Equal counts are computed once."""

    def __init__(self, counts: Array) -> None:
        self.counts, self.times = np.unique(counts[counts > 0], return_counts=True)

    def log_rising_excess(self, shapes: Array) -> Array:
        shapes, kinds = np.unique(shapes, return_inverse=True)
        pieces = spans(len(shapes), _RISING_TERMS_AT_ONCE // (len(self.counts) + 1))
        sums = in_parallel(lambda span: log_rising_excess(shapes[span, None], self.counts) @ self.times, pieces)
        return np.asarray(np.concatenate(sums)[kinds])


def check_groups(sizes: Array) -> None:
    if np.count_nonzero(sizes) < 2:
        raise BayesError(messages.TOO_FEW_GROUPS)


def check_groups_differ(best: float, alike: float) -> None:
    """Given the greatest log likelihood that was found, and that of groups that are all alike."""
    if not best > alike + _LEAST_GAIN + _ROUNDING * abs(alike):
        raise BayesError(messages.no_maximum(messages.ALIKE))


class Pool(ABC):
    """Points are pairs: the prior's mean on the scale of `link`, and the log of its strength."""

    link: Link
    mean_tail_index = np.inf
    mean_reach = 400.0
    """How far the mean may lie from the pooled rate, on the link's scale."""

    def __init__(self, data: Array, sizes: Array) -> None:
        check_groups(sizes)
        self.data, self.sizes = data, sizes
        self.pooled = self.data[:, 0].sum() / self.sizes.sum()

    @abstractmethod
    def parameters(self, points: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def log_likelihood(self, points: Array) -> Array:
        """Up to a constant."""

    @abstractmethod
    def obstacle(self, hierarchical: bool) -> str:
        """What, if anything, leaves the prior undetermined."""

    def unpooled_above(self, log_strength: Array) -> Array:
        """The mean, on the link's scale, beyond which no group's posterior depends on it."""
        return np.full_like(log_strength, np.inf)

    @quietly
    def empirical(self) -> tuple[float, float]:
        if obstacle := self.obstacle(hierarchical=False):
            raise BayesError(messages.nothing_to_learn(obstacle))
        used = self.sizes > 0
        means = self.link.inverse(np.array([self.pooled, np.mean(self.data[used, 0] / self.sizes[used])]))
        starts = np.array([(mean, strength) for mean in means for strength in STRENGTHS_TO_TRY])
        peak, _ = find_peak(self.log_likelihood, starts[np.nanargmax(self.log_likelihood(starts))], precise=True)
        check_groups_differ(*self.log_likelihood(np.array([peak, [means[0], LOG_STRENGTH_OF_ALIKE]])))
        first, second = self.parameters(peak[None])
        return float(first[0]), float(second[0])


class BinomialPool(Pool):
    link = LOGIT

    def __init__(self, data: Array, sizes: Array) -> None:
        super().__init__(data, sizes)
        self.tallies = [Tally(counts) for counts in (*self.data.T, self.sizes)]

    def parameters(self, points: Array) -> tuple[Array, Array]:
        strength = np.exp(points[:, 1])
        return strength * special.expit(points[:, 0]), strength * special.expit(-points[:, 0])

    def log_likelihood(self, points: Array) -> Array:
        shapes = (*self.parameters(points), np.exp(points[:, 1]))
        successes, failures, trials = (tally.log_rising_excess(s) for tally, s in zip(self.tallies, shapes))
        log_chances = special.log_expit(points[:, :1] * [1, -1])
        return np.asarray(successes + failures - trials + log_chances @ self.data.sum(axis=0))

    def obstacle(self, hierarchical: bool) -> str:
        return "" if (self.data > 0).all(axis=1).any() else messages.ONE_SIDED


class PoissonPool(Pool):
    link = LOG
    # Its prior is flat in its log, and a small shape lets the mean be any size.
    mean_tail_index = 0.0
    # With events in just two groups, the chance that the mean's log exceeds L falls only as L^-1/2.
    mean_reach = 1e8

    def __init__(self, data: Array, sizes: Array) -> None:
        super().__init__(data, sizes)
        self.tally = Tally(self.data[:, 0])
        self.exposures, kinds, self.groups = np.unique(self.sizes, return_inverse=True, return_counts=True)
        self.events = np.bincount(kinds, self.data[:, 0])

    def parameters(self, points: Array) -> tuple[Array, Array]:
        return np.exp(points[:, 1]), np.exp(np.maximum(points[:, 1] - points[:, 0], _LEAST_LOG_RATE))

    def log_likelihood(self, points: Array) -> Array:
        shape, rate = self.parameters(points)

        def exposure_terms(span: slice) -> Array:
            logs = np.log1p(self.exposures / rate[span, None])
            return np.asarray(shape[span] * (logs @ self.groups) + logs @ self.events)

        terms = np.concatenate(
            in_parallel(exposure_terms, spans(len(shape), _LOG_TERMS_AT_ONCE // len(self.exposures)))
        )
        # Where the rate was held at its least, the likelihood goes on falling as mean^-shape for each group.
        beyond = np.maximum(points[:, 0] - points[:, 1] + _LEAST_LOG_RATE, 0)
        terms += beyond * shape * np.count_nonzero(self.sizes)
        return np.asarray(self.tally.log_rising_excess(shape) + self.events.sum() * (points[:, 0] - beyond) - terms)

    def unpooled_above(self, log_strength: Array) -> Array:
        return np.asarray(log_strength - np.maximum(np.log(self.exposures[0]) + _LOG_NEGLIGIBLE_SHARE, _LEAST_LOG_RATE))

    def obstacle(self, hierarchical: bool) -> str:
        with_events = np.count_nonzero(self.data[:, 0])
        if hierarchical and with_events < 2:
            return messages.EVENTS_IN_ONE_GROUP
        return "" if with_events else messages.NO_EVENTS
