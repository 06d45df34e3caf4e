"""Groups that share an unknown beta or gamma prior (Gelman et al., Bayesian Data Analysis, 3rd edition, 5.3).

    p(group | data) = sum over a grid of priors of p(prior | all data) * p(group | prior, its own data)

The prior's mean is uniform (for a rate, in its log), and its strength is flat in strength^-1/2.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.conjugate.count_model import CountModel
from bayescli.core.conjugate.family import ArmDraws, Future, Updated
from bayescli.core.conjugate.misfit import Misfit
from bayescli.core.conjugate.pooling import STRENGTH_TAIL_INDEX, Pool
from bayescli.core.distributions.counts import BetaBinomial, CountMixture
from bayescli.core.distributions.integration import Grid, integrate
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import mix
from bayescli.core.distributions.simulated import successes_to_come
from bayescli.core.joint_draws import independent_chains
from bayescli.core.numerics.arrays import Array, distinct_rows, quietly
from bayescli.core.numerics.links import LOG, LOGIT
from bayescli.core.numerics.quadrature import Unknown
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors
from bayescli.core.statistics import Statistics, group_labels
from bayescli.errors import BayesError
from bayescli.messages import pooling as messages
from bayescli.messages.quadrature import UNSETTLED

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

_HYPERPARAMETERS = ("prior_mean", "prior_strength")
_LOG_STRENGTH = Unknown(LOG, 4.0, tail_index=STRENGTH_TAIL_INDEX, reach=60.0)
"""The search starts near a strength of 50, and reaches out to where its prior has fallen by exp(-30)."""
_NEGLIGIBLE_WEIGHT = 1e-9
_WIDEST_SPIKE = 0.3
"""On the link's scale. Over a longer stretch the link bends too much to widen a spike by its slope."""


class Hierarchy(Updated):
    family: CountModel

    @quietly
    def __init__(
        self, family: CountModel, priors: Priors, statistics: Statistics, sampling: SamplerSettings, pool: Pool
    ) -> None:
        super().__init__(family, priors, statistics.only(family.columns), sampling)
        self._misfit = Misfit(family, statistics)
        if obstacle := pool.obstacle(hierarchical=True):
            raise BayesError(messages.improper_hierarchy(obstacle))

        def log_density(points: Array) -> Array:
            mean_prior = pool.link.log_slope(points[:, 0]) if pool.link is LOGIT else 0
            return np.asarray(pool.log_likelihood(points) + (mean_prior - points[:, 1] / 2))

        mean = Unknown(pool.link, float(pool.link.inverse(pool.pooled)), pool.mean_tail_index, pool.mean_reach)
        self.pool, self._whole_grid = pool, integrate(log_density, [mean, _LOG_STRENGTH])
        if not self._whole_grid.settled:
            raise BayesError(UNSETTLED)
        self.grid = self._pruned(self._whole_grid)
        self._first, self._second = pool.parameters(self.grid.points)
        self._kept, self._order = distinct_rows(pool.data)

    def _pruned(self, grid: Grid) -> Grid:
        """Leave out the lightest nodes, and merge those that give every group the same posterior."""
        points = grid.points.copy()
        points[:, 0] = np.minimum(points[:, 0], self.pool.unpooled_above(points[:, 1]))
        kept, kinds = distinct_rows(points)
        weights = np.bincount(kinds, grid.weights)
        order = np.argsort(weights)
        heavy = np.sort(order[np.cumsum(weights[order]) > _NEGLIGIBLE_WEIGHT])
        return grid._replace(points=points[kept[heavy]], weights=weights[heavy] / weights[heavy].sum())

    def _given(self, nodes: Array, groups: Array) -> Marginal:
        """The posteriors of some of the distinct groups, under the prior of each node."""
        data = self.pool.data[self._kept[groups]]
        return self.family.marginal(self._first[nodes, None] + data[:, 0], self._second[nodes, None] + data[:, 1])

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
        wanted = np.minimum(spacing, _WIDEST_SPIKE) * np.exp(link.log_slope(place))
        added = np.clip(wanted**2 - self.family.marginal(self._first, self._second).sd() ** 2, 0, variance / 2)
        added = np.nan_to_num(added, posinf=0)
        shrinkage = np.nan_to_num(np.sqrt(1 - row_average(added) / variance) - 1)
        return shrinkage * deviation, added

    @quietly
    def posterior(self) -> Posterior:
        shift, added = self._smoothing()

        def components(nodes: Array, groups: Array) -> Marginal:
            exact = self._given(nodes, groups)
            if (moved := shift[nodes] != 0).any():
                part, node = self._given(nodes[moved], groups), nodes[moved, None]
                smooth = exact.matching(part.mean() + shift[node], np.sqrt(part.sd() ** 2 + added[node]))
                for name in exact.per_group:
                    getattr(exact, name)[moved] = getattr(smooth, name)
            return exact

        # A rate with no exposure is as heavy-tailed as the prior's mean.
        tails = np.where(self.pool.sizes[self._kept] > 0, np.inf, self.pool.mean_tail_index)
        distinct = len(self._kept)
        posterior = Posterior(
            [*[self.family.row] * len(self._order), *_HYPERPARAMETERS],
            [mix(components, self.grid.weights, distinct, tails), *self.grid.marginals],
            np.r_[self._order, distinct, distinct + 1],
            [*group_labels(self.statistics.keys), None, None],
            columns={"mle": np.r_[self.pool.data[:, 0] / self.pool.sizes, np.nan, np.nan]},
            facts={"prior": str(self.prior), "log_evidence": None},
            notes=[messages.LONG_TAIL, messages.NO_EVIDENCE],
            method="quadrature",
            draws=self._draws,
        )
        return self._misfit.added_to(posterior)

    def expected(self) -> Posterior:
        return self.posterior().take(np.arange(len(self._order)))

    @quietly
    def _predictive(self, future: Future) -> Posterior:
        mixture = mix(self._given, self.grid.weights, len(self._kept))
        first, second = (getattr(mixture.components, name) for name in mixture.components.per_group)
        given = self.family.predictive(first, second, future.size)
        if isinstance(given, BetaBinomial):
            counts = successes_to_come(int(future.size), first, second, mixture.weights[:, 0], self.sampling)
        else:
            counts = CountMixture(given, mixture.weights[:, :1])
        groups = len(self._order)
        return Posterior(
            [self.family.predicted] * groups,
            [counts],
            self._order,
            group_labels(self.statistics.keys),
            warnings=self._misfit.warnings(),
            method="quadrature" if isinstance(counts, CountMixture) else "sampled",
            draws=lambda random: self.family.simulate(self._draws(random)[:groups], future.size, random),
        )

    def arms(self) -> ArmDraws:
        def draw(random: np.random.Generator, count: int) -> Array:
            nodes = random.choice(len(self.grid.weights), count, p=self.grid.weights)
            return self._draw_groups(self._first[nodes], self._second[nodes], random)

        return draw

    def _draw_groups(self, first: Array, second: Array, random: np.random.Generator) -> Array:
        """Every group once under each of these priors."""
        first, second = first[:, None] + self.pool.data[:, 0], second[:, None] + self.pool.data[:, 1]
        return self.family.marginal(first.ravel(), second.ravel()).sample(random, 1).reshape(first.shape)

    @quietly
    def _draws(self, random: np.random.Generator) -> Array:
        grid = self._whole_grid

        def draw(count: int) -> Array:
            hyperparameters = grid.sample(random, count)
            points = np.c_[self.pool.link.inverse(hyperparameters[:, 0]), np.log(hyperparameters[:, 1])]
            return np.hstack([self._draw_groups(*self.pool.parameters(points), random), hyperparameters])

        return independent_chains(draw, len(self._order) + len(_HYPERPARAMETERS), self.sampling)
