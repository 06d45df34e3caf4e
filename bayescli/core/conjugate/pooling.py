"""Learning a beta or gamma prior from many groups: its best value, or its whole posterior."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from bayescli.core.conjugate.family import HYPERPARAMETERS, Future
from bayescli.core.conjugate.two_counts import Conjugate
from bayescli.core.distributions.counts import BetaBinomial, CountMixture
from bayescli.core.distributions.integration import Grid, integrate
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import mix
from bayescli.core.distributions.simulated import successes_to_come
from bayescli.core.inference.run import SamplerSettings
from bayescli.core.numerics.arrays import Array, distinct_rows, in_parallel, quietly, spans
from bayescli.core.numerics.links import LOG, LOGIT, Link
from bayescli.core.numerics.optimize import find_peak
from bayescli.core.numerics.quadrature import Unknown
from bayescli.core.numerics.special import log_rising_excess
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.messages.quadrature import UNSETTLED
from bayescli.text import show

_LEAST_LOG_RATE = -300.0  # a prior's rate below this adds nothing to any exposure
_NEGLIGIBLE_WEIGHT = 1e-9
STRENGTHS_TO_TRY = np.arange(-6.0, 30.0)
NO_MAXIMUM = "the marginal likelihood has no finite maximum, because {}; use `bayes update --prior hierarchical`"
ALIKE = NO_MAXIMUM.format("the groups differ no more than chance would make them")
NO_MEAN = "prior_strength has a median but no mean: the data never rule out that the groups are all alike."


class Tally:
    """Equal counts are computed once."""

    def __init__(self, counts: Array) -> None:
        self.counts, self.times = np.unique(counts[counts > 0], return_counts=True)

    def log_rising_excess(self, shapes: Array) -> Array:
        shapes, kinds = np.unique(shapes, return_inverse=True)
        pieces = spans(len(shapes), 50_000 // (len(self.counts) + 1))
        sums = in_parallel(lambda span: log_rising_excess(shapes[span, None], self.counts) @ self.times, pieces)
        return np.asarray(np.concatenate(sums)[kinds])


def check_groups(statistics: Statistics, sizes: Array) -> None:
    if np.count_nonzero(sizes) < 2:
        raise BayesError("a prior is learned from two groups or more; label the data, or give --by or --each-row")


class Pool(ABC):
    """Points are pairs: the prior's mean on the scale of `link`, and the log of its strength."""

    link: Link
    mean_tail_index = np.inf
    mean_reach = 400.0

    def __init__(self, family: Conjugate, statistics: Statistics) -> None:
        self.family, self.data = family, statistics.values
        self.sizes = family.sizes(statistics)
        check_groups(statistics, self.sizes)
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
            raise BayesError(f"the marginal likelihood has no finite maximum, and no hierarchical answer: {obstacle}")
        used = self.sizes > 0
        means = self.link.inverse(np.array([self.pooled, np.mean(self.data[used, 0] / self.sizes[used])]))
        starts = np.array([(mean, strength) for mean in means for strength in STRENGTHS_TO_TRY])
        peak, _ = find_peak(self.log_likelihood, starts[np.nanargmax(self.log_likelihood(starts))], precise=True)
        best, alike = self.log_likelihood(np.array([peak, [means[0], 100.0]]))
        if not best > alike + 1e-9 + 1e-14 * abs(alike):
            raise BayesError(ALIKE)
        first, second = self.parameters(peak[None])
        return float(first[0]), float(second[0])

    def hierarchy(self) -> Hierarchy:
        if obstacle := self.obstacle(hierarchical=True):
            raise BayesError(f"the hierarchical posterior is improper: {obstacle}; give a fixed prior")
        return Hierarchy(self)


class BinomialPool(Pool):
    link = LOGIT

    def __init__(self, family: Conjugate, statistics: Statistics) -> None:
        super().__init__(family, statistics)
        self.tallies = [Tally(counts) for counts in (*self.data.T, self.sizes)]

    def parameters(self, points: Array) -> tuple[Array, Array]:
        strength = np.exp(points[:, 1])
        return strength * special.expit(points[:, 0]), strength * special.expit(-points[:, 0])

    def log_likelihood(self, points: Array) -> Array:
        shapes = (*self.parameters(points), np.exp(points[:, 1]))
        successes, failures, trials = (tally.log_rising_excess(s) for tally, s in zip(self.tallies, shapes))
        return np.asarray(successes + failures - trials + special.log_expit(points[:, :1] * [1, -1]) @ self.data.sum(0))

    def obstacle(self, hierarchical: bool) -> str:
        return "" if (self.data > 0).all(axis=1).any() else "no group has both successes and failures"


class PoissonPool(Pool):
    link = LOG
    # Its prior is flat in its log, and a small shape lets the mean be any size.
    mean_tail_index = 0.0
    # With events in just two groups, the chance that the mean's log exceeds L falls only as L^-1/2.
    mean_reach = 1e8

    def __init__(self, family: Conjugate, statistics: Statistics) -> None:
        super().__init__(family, statistics)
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

        terms = np.concatenate(in_parallel(exposure_terms, spans(len(shape), 200_000 // len(self.exposures))))
        beyond = np.maximum(points[:, 0] - points[:, 1] + _LEAST_LOG_RATE, 0)
        terms += beyond * shape * np.count_nonzero(self.sizes)
        return np.asarray(self.tally.log_rising_excess(shape) + self.events.sum() * (points[:, 0] - beyond) - terms)

    def unpooled_above(self, log_strength: Array) -> Array:
        return np.asarray(log_strength - np.maximum(np.log(self.exposures[0]) - 20, _LEAST_LOG_RATE))

    def obstacle(self, hierarchical: bool) -> str:
        if np.count_nonzero(self.data[:, 0]) > hierarchical:
            return ""
        return "fewer than two groups have any events" if hierarchical else "no group has any events"


class Hierarchy:
    """The posterior of the prior: its mean uniform (for a rate, in its log), and flat in strength^-1/2."""

    @quietly
    def __init__(self, pool: Pool) -> None:
        self.pool, self.family = pool, pool.family
        bounded = pool.link is LOGIT

        def log_density(points: Array) -> Array:
            log_prior = bounded * pool.link.log_slope(points[:, 0]) - points[:, 1] / 2
            return np.asarray(pool.log_likelihood(points) + log_prior)

        mean = Unknown(pool.link, float(pool.link.inverse(pool.pooled)), pool.mean_tail_index, pool.mean_reach)
        self.grid = integrate(log_density, [mean, Unknown(LOG, 4.0, tail_index=0.5, reach=60.0)])
        if not self.grid.settled:
            raise BayesError(UNSETTLED)
        self.grid = self._pruned(self.grid)
        self.first, self.second = pool.parameters(self.grid.points)

    def _pruned(self, grid: Grid) -> Grid:
        """Leave out the lightest nodes, and merge those that give every group the same posterior."""
        points = grid.points.copy()
        points[:, 0] = np.minimum(points[:, 0], self.pool.unpooled_above(points[:, 1]))
        kept, kinds = distinct_rows(points)
        weights = np.bincount(kinds, grid.weights)
        order = np.argsort(weights)
        heavy = np.sort(order[np.cumsum(weights[order]) > _NEGLIGIBLE_WEIGHT])
        return grid._replace(points=points[kept[heavy]], weights=weights[heavy] / weights[heavy].sum())

    def _given(self, nodes: Array, groups: Array) -> tuple[Array, Array]:
        data = self.pool.data[groups]
        return self.first[nodes, None] + data[:, 0], self.second[nodes, None] + data[:, 1]

    def _smoothing(self) -> tuple[Array, Array]:
        """Under a very strong prior each group is a spike at its node's mean, and a grid of spikes is a comb.

        Widen those spikes to the grid's spacing, and draw them together so that the mean and variance stay.
        Returns each node's shift and added variance.
        """
        axis, link, weights = self.grid.marginals[0], self.pool.link, self.grid.weights
        place = self.grid.points[:, 0]
        means, row = link.forward(place), np.unique(self.grid.points[:, 1], return_inverse=True)[1]

        def row_average(values: Array) -> Array:
            return np.asarray((np.bincount(row, weights * values) / np.bincount(row, weights))[row])

        deviation = means - row_average(means)
        variance = row_average(deviation**2)
        spacing = axis.spacing(place)
        wanted = np.minimum(spacing, 0.3) * np.exp(link.log_slope(place))
        added = np.clip(wanted**2 - self.family.marginal(self.first, self.second).sd() ** 2, 0, variance / 2)
        added = np.nan_to_num(added, posinf=0)
        pull = np.nan_to_num(np.sqrt(1 - row_average(added) / variance) - 1)
        return pull * deviation, added

    @quietly
    def posterior(self, posterior: Posterior, kept: Array) -> Posterior:
        """Complete the rows of the groups, whose distinct data are `kept`, and add those of the prior."""
        shift, added = self._smoothing()

        def components(nodes: Array, groups: Array) -> Marginal:
            exact = self.family.marginal(*self._given(nodes, kept[groups]))
            if (moved := shift[nodes] != 0).any():
                part, node = self.family.marginal(*self._given(nodes[moved], kept[groups])), nodes[moved, None]
                smooth = exact.matching(part.mean() + shift[node], np.sqrt(part.sd() ** 2 + added[node]))
                for name in exact.per_group:
                    getattr(exact, name)[moved] = getattr(smooth, name)
            return exact

        # A rate with no exposure is as heavy-tailed as the prior's mean.
        tails = np.where(self.pool.sizes[kept] > 0, np.inf, self.pool.mean_tail_index)
        posterior.parts = [mix(components, self.grid.weights, len(kept), tails), *self.grid.marginals]
        assert posterior.order is not None
        assert posterior.groups is not None
        posterior.order = np.r_[posterior.order, len(kept), len(kept) + 1]
        posterior.names += HYPERPARAMETERS
        posterior.groups += [None, None]
        posterior.columns["mle"] = np.r_[posterior.columns["mle"], np.nan, np.nan]
        posterior.facts |= {"prior": "hierarchical", "log_evidence": None}
        posterior.notes += [NO_MEAN, "log_evidence is undefined, because the prior on the strength is improper."]
        posterior.method = "quadrature"
        return posterior

    def predict(self, posterior: Posterior, kept: Array, future: Future, sampling: SamplerSettings) -> None:
        def components(nodes: Array, groups: Array) -> Marginal:
            return self.family.marginal(*self._given(nodes, kept[groups]))

        mixture = mix(components, self.grid.weights, len(kept))
        first, second = (getattr(mixture.components, name) for name in mixture.components.per_group)
        given = self.family.predictive(first, second, future)
        if isinstance(given, BetaBinomial):
            counts = successes_to_come(future.trials or 1, first, second, mixture.weights[:, 0], sampling)
        else:
            counts = CountMixture(given, mixture.weights[:, :1])
        posterior.parts, posterior.method = [counts], "quadrature" if isinstance(counts, CountMixture) else "sampled"

    def draw(self, random: np.random.Generator, count: int) -> Array:
        nodes = random.choice(len(self.grid.weights), count, p=self.grid.weights)
        first, second = self._given(nodes, np.arange(len(self.pool.data)))
        return self.family.marginal(first.ravel(), second.ravel()).sample(random, 1).reshape(first.shape)

    def explain(self, posterior: Posterior) -> list[str]:
        mean, strength = (float(marginal.quantile(0.5)[0]) for marginal in self.grid.marginals)
        return [
            f"The groups share one {self.family.name} prior, whose mean and strength are unknown. Each pair is "
            f"weighted by how likely it makes all the groups' data, on a grid of {len(self.grid.weights):,} pairs.\n"
            f"median of the mean = {show(mean)}, median of the strength = {show(strength)}",
            "Each group's posterior is its conjugate update averaged over those pairs, which draws it towards the "
            f"others. For the first group:\nMLE {show(posterior.columns['mle'][0])} becomes a mean of "
            f"{show(float(posterior.marginal(0).mean()[0]))}",
        ]
