"""Marginals whose density, tails and draws are an entry of the table of densities."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from bayescli.core.densities.density import Density
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array


class Parametric(Marginal):
    """The attributes named in `per_group` are the entry's parameters, in order."""

    density: Density

    @staticmethod
    def joined(parts: Sequence[Marginal]) -> Marginal:
        """The groups of several of one kind, end to end."""
        whole = copy.copy(parts[0])
        whole._set(*(np.concatenate([getattr(part, name) for part in parts]) for name in whole.per_group))
        return whole

    def _parameters(self) -> list[Array]:
        return [getattr(self, name) for name in self.per_group]

    def support(self) -> tuple[Array | float, Array | float]:
        return self.density.support(*self._parameters())

    def tail_index(self) -> float:
        return float(np.min(self.density.tail_index(*self._parameters())))

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.asarray(self.density.tail(x, *self._parameters(), upper=upper))

    def _log_density(self, x: Array) -> Array:
        return self.density.log_density(x, *self._parameters())

    def sample(self, random: np.random.Generator, count: int) -> Array:
        return np.asarray(self.density.draw(random, (count, len(self)), *self._parameters()))
