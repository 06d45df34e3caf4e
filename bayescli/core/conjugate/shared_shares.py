"""Groups that share an unknown Dirichlet prior: each group's conjugate update, averaged over draws of that prior."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayescli import limits
from bayescli.core.conjugate.dirichlet_density import SharedPriorDensity
from bayescli.core.conjugate.dirichlet_pooling import MultinomialPool
from bayescli.core.conjugate.family import Family, Future, Updated
from bayescli.core.conjugate.pooling import STRENGTH_TAIL_INDEX
from bayescli.core.distributions.categories import draw_shares, others
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.mixture import Mixture, mix
from bayescli.core.distributions.shapes import Beta
from bayescli.core.distributions.simulated import successes_to_come
from bayescli.core.inference.engine import infer
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, distinct_rows, in_parallel, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.spec import Priors
from bayescli.core.statistics import Statistics, row_groups
from bayescli.messages import pooling as messages

_CELL = 0.1
"""In sds. Merging the priors within a cell this wide moves a probability by about 1e-4."""


def _merged(shapes: Array) -> tuple[Array, Array]:
    """Draws of a beta prior's two shapes, as fewer pairs with weights.

    A step in log(shape) + 2 sqrt(shape) moves a beta by at most as many of its sds, whatever counts are added to it.
    """
    _, cells = distinct_rows(np.floor((np.log(shapes) + 2 * np.sqrt(shapes)) / _CELL))
    sizes = np.bincount(cells)
    return np.stack([np.bincount(cells, shape) / sizes for shape in shapes.T], axis=1), sizes / len(cells)


class SharedShares(Updated):
    @quietly
    def __init__(self, family: Family, priors: Priors, statistics: Statistics, sampling: SamplerSettings) -> None:
        super().__init__(family, priors, statistics, sampling)
        self._sample = infer(SharedPriorDensity(MultinomialPool(statistics)), sampling, with_evidence=False).chains
        means, strength = self._sample.chains[:-1], self._sample.chains[-1]
        self._alpha: Array = np.moveaxis(means * strength, 0, -1)
        """Draws of the prior, of shape (chains, draws, categories)."""

    @quietly
    def _averaged(self, finish: Callable[[Mixture], Marginal]) -> Posterior:
        """A row for each group and category, which `finish` makes of the mixture that its share is."""
        counts = self.statistics.values
        alpha = self._alpha.reshape(-1, counts.shape[1])
        priors, pairs = (np.stack([each, others(each)], axis=2) for each in (alpha, counts))

        def of_category(category: int) -> tuple[Mixture, Array]:
            kept, kinds = distinct_rows(pairs[:, category])
            own, other = pairs[kept, category].T
            shapes, weights = _merged(priors[:, category])

            def components(nodes: Array, rows: Array) -> Marginal:
                return Beta(shapes[nodes, :1] + own[rows], shapes[nodes, 1:] + other[rows])

            return mix(components, weights, len(kept), sampled=True), kinds

        parts: list[Marginal] = []
        order = np.empty(counts.shape, dtype=np.intp)
        for category, (mixture, kinds) in enumerate(in_parallel(of_category, range(counts.shape[1]))):
            order[:, category] = kinds + sum(map(len, parts))
            parts.append(finish(mixture))
        return Posterior(
            self.statistics.columns * len(counts),
            parts,
            order.ravel(),
            row_groups(self.statistics, counts.shape[1]),
            columns={name: np.tile(column[:-1], len(counts)) for name, column in self._sample.diagnostics.items()},
            notes=[messages.SHARED_DIAGNOSTICS],
            method="sampled",
            converged=self._sample.converged,
        )

    def expected(self) -> Posterior:
        return replace(self._averaged(lambda share: share), draws=lambda random: self._rows(self._shares(random)))

    @quietly
    def posterior(self) -> Posterior:
        shares, counts, strength = self.expected(), self.statistics.values, self._sample.chains[-1:]
        known = {name: column[-1:] for name, column in self._sample.diagnostics.items()} | {"mcse": np.full(1, np.nan)}
        columns = {"mle": (counts / counts.sum(axis=1, keepdims=True)).ravel()} | shares.columns
        columns = {name: np.r_[column, known.get(name, np.nan)] for name, column in columns.items()}
        return replace(
            shares,
            names=[*shares.names, "prior_strength"],
            parts=[*shares.parts, Draws(strength, STRENGTH_TAIL_INDEX, known, support=(0, np.inf))],
            order=np.r_[shares.positions(), sum(map(len, shares.parts))],
            groups=[*(shares.groups or []), None],
            columns=columns | {"map": np.full(counts.size + 1, np.nan)},
            facts={"prior": str(self.prior), "log_evidence": None},
            notes=[*shares.notes, messages.LONG_TAIL, messages.NO_JOINT_MODE],
            draws=lambda random: np.concatenate([self._rows(self._shares(random)), strength]),
        )

    def _predictive(self, future: Future) -> Posterior:
        trials = int(future.size)

        def to_come(share: Mixture) -> Marginal:
            given = share.components
            assert isinstance(given, Beta)
            return successes_to_come(trials, given.alpha, given.beta, share.weights[:, 0], self.sampling)

        counts = self._averaged(to_come)
        return replace(
            counts,
            columns=counts.columns | {"mcse": counts.columns["mcse"] * trials},
            draws=lambda random: self._rows(random.multinomial(trials, self._shares(random))),
        )

    def _shares(self, random: np.random.Generator) -> Array:
        """Of shape (groups, chains, draws, categories)."""
        limits.check(len(self.statistics.keys) * self._alpha.size, limits.KEPT_NUMBERS, "draws")
        return draw_shares(self._alpha + self.statistics.values[:, None, None], random)

    @staticmethod
    def _rows(draws: Array) -> Array:
        groups, chains, length, categories = draws.shape
        return np.moveaxis(draws, -1, 1).reshape(groups * categories, chains, length)
