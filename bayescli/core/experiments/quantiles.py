"""Arms that are compared on a quantile, which assumes no family.

Among n values, the share of the population under the one of rank r is beta(r, n + 1 - r), whatever the
population. So the rank at which the quantile p lies is (n + 1) beta((n + 1) p, (n + 1) (1 - p)), between whose
neighbouring values we interpolate (Hutson 1999).
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.distributions.draws import Draws
from bayescli.core.experiments.metric import Arms, Metric
from bayescli.core.experiments.split import Units
from bayescli.core.inference.run import independent_draws
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import Rows
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings

_BEYOND_THE_DATA = 0.025
"""The most chance that the quantile may have of lying beyond all the values, where nothing is known."""
_FEWEST_DRAWS = 20_000


def fewest_values(level: float) -> int:
    return math.ceil(math.log(_BEYOND_THE_DATA) / math.log1p(-min(level, 1 - level)))


class _Ranked(NamedTuple):
    values: Array
    last_ranks: Array
    """Of each value, which may have occurred several times."""

    def at(self, ranks: Array) -> Array:
        ranks = np.clip(ranks, 1, self.last_ranks[-1])
        below, above = (self.values[np.searchsorted(self.last_ranks, end(ranks))] for end in (np.floor, np.ceil))
        return np.asarray(below + (above - below) * (ranks % 1))


class Quantile(Metric):
    """It keeps every value, so it neither streams nor is saved."""

    model = "quantile"

    def __init__(self, level: float) -> None:
        self.level, self.keys, self.sizes = level, [], np.empty(0)
        self.statistic = "median" if level == 1 / 2 else f"p{100 * level:.10g}"
        self._pieces: dict[str, list[tuple[Array, Array]]] = {}
        self._kept = 0

    def add(self, rows: Rows, values: Array) -> None:
        self._kept += 2 * len(values)
        limits.check(self._kept, limits.KEPT_NUMBERS, "numbers kept for a quantile")
        codes = np.zeros(len(values), np.intp) if rows.codes is None else rows.codes
        weights = np.ones(len(values)) if rows.weights is None else rows.weights
        ends = np.cumsum(np.bincount(codes, minlength=len(rows.keys)))
        for key, own in zip(rows.keys, np.split(np.argsort(codes, kind="stable"), ends[:-1])):
            self._pieces.setdefault(key, []).append((values[own], weights[own]))
        sizes = dict(zip(self.keys, self.sizes))
        for key, size in zip(rows.keys, rows.size(len(values))):
            sizes[key] = sizes.get(key, 0) + size
        self.keys, self.sizes = list(sizes), np.array([*sizes.values()])

    def _ranked(self, key: str) -> _Ranked:
        values, weights = map(np.concatenate, zip(*self._pieces[key]))
        order = np.argsort(values)
        return _Ranked(values[order], np.cumsum(weights[order]))

    def arms(self, rows: Array, names: list[str], sampling: SamplerSettings) -> Arms:
        level, sizes, fewest = self.level, self.sizes[rows], fewest_values(self.level)
        if sizes.min() < fewest:
            raise BayesError(messages.too_few_for_quantile(names[sizes.argmin()], sizes.min(), fewest))
        ranked = [self._ranked(self.keys[row]) for row in rows]

        def draw(random: np.random.Generator, count: int) -> Array:
            ranks = (sizes + 1) * random.beta((sizes + 1) * level, (sizes + 1) * (1 - level), (count, len(rows)))
            return np.stack([arm.at(own) for arm, own in zip(ranked, ranks.T)], axis=1)

        def posterior() -> Posterior:
            random = sampling.random()
            sample = independent_draws(lambda count: draw(random, count).T, sampling, _FEWEST_DRAWS)
            observed = np.array([arm.at(1 + (size - 1) * np.array(level)) for arm, size in zip(ranked, sizes)])
            marginal = Draws(sample.chains, known=sample.diagnostics)
            found = Posterior([self.statistic] * len(rows), [marginal], groups=names, columns={"mle": observed})
            return found.with_group_values("n", sizes)

        return Arms(posterior, draw, Units(sizes))
