"""Rows that are simulated a few at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayescli.core.distributions.draws import DRAWS_PER_COST
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array

_TYPICAL_DRAWS = 2_000


class Deferred(Marginal):
    """Groups whose draws are simulated only when some are taken, because all together would not fit."""

    def __init__(self, size: int, build: Callable[[Array], Marginal], draws: int = _TYPICAL_DRAWS) -> None:
        """`draws` is about how many each group will have."""
        self.size, self.build, self.draws = size, build, draws

    def __len__(self) -> int:
        return self.size

    def cost(self) -> int:
        return self.draws // DRAWS_PER_COST

    def take(self, index: Array | slice) -> Any:
        return self.build(np.arange(*index.indices(self.size)) if isinstance(index, slice) else index)

    def mean(self) -> Array:
        return np.asarray(self.take(slice(None)).mean())

    def sd(self) -> Array:
        return np.asarray(self.take(slice(None)).sd())

    def _tail(self, x: Array, upper: bool) -> Array:
        return np.asarray(self.take(slice(None)).tail(x, upper))

    def _log_density(self, x: Array) -> Array:
        return np.asarray(self.take(slice(None)).log_density(x))
