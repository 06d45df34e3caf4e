"""Marginals whose density, tails and draws are an entry of the table of densities."""

from __future__ import annotations

import numpy as np

from bayescli.core.densities.density import Density
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array


class Parametric(Marginal):
    """The attributes named in `per_group` are the entry's parameters, in order."""

    density: Density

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
