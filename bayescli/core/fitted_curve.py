"""A model's expected response along one predictor, with the data that it was fitted to."""

from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array

MOST_CURVES = 6
MOST_ROWS_DRAWN = 5_000
_POINTS = 80
_SLICES, _FEWEST_IN_A_SLICE = 15, 8


class CurveData(NamedTuple):
    x: Array
    y: Array
    times: Array
    seen: Array
    """False where the response is censored."""

    def take(self, rows: Array) -> "CurveData":
        return CurveData._make(part[rows] for part in self)


class FittedCurve(NamedTuple):
    predictor: str
    response: str
    x: Array
    band: Array
    """The median, the lower and the upper end at each x."""
    data: CurveData
    levels: tuple[str, ...] = ()
    """The names that responses of 1, 2, ... stand for."""

    def is_binned(self) -> bool:
        """Many outcomes of 0 and 1 would show as two lines, and say nothing of the rate between them."""
        return bool(np.isin(self.data.y, (0, 1)).all() and self.data.times.sum() >= _SLICES * _FEWEST_IN_A_SLICE / 2)

    def points(self) -> tuple[Array, Array]:
        x, y, times, _ = self.data.take(self.data.seen)
        if not self.is_binned():
            return x, y
        count = int(min(_SLICES, times.sum() // _FEWEST_IN_A_SLICE))
        _, places = np.unique(x, return_inverse=True)
        sizes = np.bincount(places, times)
        slices = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() * count).astype(int)[places]
        totals = np.bincount(slices, times)
        mean_x, share = (np.bincount(slices, times * part)[totals > 0] / totals[totals > 0] for part in (x, y))
        return mean_x, share

    def censored(self) -> tuple[Array, Array]:
        return self.data.x[~self.data.seen], self.data.y[~self.data.seen]


def grid_over(x: Array) -> Array:
    return np.linspace(x.min(), x.max(), _POINTS)


def band_chances(level: float) -> Array:
    return np.array([1 / 2, (1 - level) / 2, (1 + level) / 2])
