"""A prediction that can take only a few values, such as an outcome or a rating."""

from collections.abc import Sequence

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array

_ROUNDING = 1e-12


class FewValues(Marginal):
    """The values rise, and `chances` has shape (values, groups)."""

    discrete = counts = True
    per_group = ("chances",)

    def __init__(self, values: Array, chances: Array, labels: Sequence[str] = ()) -> None:
        self.values, self.chances, self.labels = values, chances, labels

    def support(self) -> tuple[float, float]:
        return self.values[0], self.values[-1]

    def mean(self) -> Array:
        return np.asarray(self.values @ self.chances)

    def sd(self) -> Array:
        return np.asarray(np.sqrt(((self.values[:, None] - self.mean()) ** 2 * self.chances).sum(axis=0)))

    def mode(self) -> Array:
        is_tied = (self.chances >= self.chances.max(axis=0) - _ROUNDING).sum(axis=0) > 1
        return np.where(is_tied, np.nan, self.values[self.chances.argmax(axis=0)])

    def _total(self, chosen: Array) -> Array:
        return np.asarray((chosen * self.chances).sum(axis=-2))

    def _tail(self, x: Array, upper: bool) -> Array:
        return self._total((self.values[:, None] > x[..., None, :]) == upper)

    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log(self._total(self.values[:, None] == x[..., None, :])))

    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        below = (1 - p if upper else p)[..., None, :] * (1 - _ROUNDING)
        return np.asarray(self.values[(np.cumsum(self.chances, axis=0)[:-1] < below).sum(axis=-2)])

    def highest_density(self, level: float) -> dict[str, Array]:
        """The run of the fewest values with at least this probability; the likeliest, if several are."""
        first, last = np.triu_indices(len(self.values))
        below = np.vstack([np.zeros(len(self)), np.cumsum(self.chances, axis=0)])
        inside = below[last + 1] - below[first]
        best = np.where(inside >= level * (1 - _ROUNDING), (last - first)[:, None] - inside / 2, np.inf).argmin(axis=0)
        return {"lower": self.values[first[best]], "upper": self.values[last[best]]}
