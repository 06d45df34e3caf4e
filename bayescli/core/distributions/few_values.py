"""What can take only certain values: an outcome, a rating, or a discrete unknown."""

from collections.abc import Sequence

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, distinct_rows

_ROUNDING = 1e-12


class FewValues(Marginal):
    """The values rise, and `chances` has shape (values, groups)."""

    discrete = True
    counts = True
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


class ManyValues(FewValues):
    """One group, whose values may be a million."""

    def highest_density(self, level: float) -> dict[str, Array]:
        below = np.r_[0, np.cumsum(self.chances[:, 0])]
        ends = np.searchsorted(below, below[:-1] + level * (1 - _ROUNDING))
        first = np.flatnonzero(ends < len(below))
        last = ends[first] - 1
        widths = self.values[last] - self.values[first]
        best = np.lexsort([below[first] - below[last + 1], widths])[:1]
        return {"lower": self.values[first[best]], "upper": self.values[last[best]]}


class ManyAmounts(ManyValues):
    """The same, where they are not all whole numbers."""

    counts = False


def on_values(values: Array, chances: Array) -> ManyValues:
    """From values in any order, which may repeat."""
    first, kinds = distinct_rows(values[:, None])
    values, chances = values[first], np.bincount(kinds, chances)
    held = np.flatnonzero(chances)
    kept = slice(held[0], held[-1] + 1)
    kind = ManyValues if (values == np.round(values)).all() else ManyAmounts
    return kind(values[kept], chances[kept, None] / chances.sum())
