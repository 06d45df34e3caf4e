"""How large a test must be, and what it costs to look at it more than once.

With arms of n each, the difference over its sd is normal, with mean sqrt(n) times the effect size. Read at k
evenly spaced times it is a random walk, whose chance of ever crossing a threshold is integrated one look at a
time (Armitage, McPherson and Rowe 1969). The threshold is the same at every look (Pocock 1977).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.roots import rising_root

_SPACING = 0.1
"""Of the grid, in sds of one step. Simpson's rule is then good to about six digits."""
_REACH = 8.0
"""A normal has nothing beyond this many sds."""
_FEWEST_VALUES = 3
"""With two values, an arm's posterior has no mean."""
_MOST_FOR_SD = 200
"""More values than learning the sd adds to an arm, at any threshold that a double can hold."""
_FIRST_STEP, _FURTHEST, _TOLERANCE = 0.3, 100.0, 1e-8


class Looks(NamedTuple):
    times: int
    false_wins: float
    sure_each_look: float
    per_arm: int
    """The size that keeps the power at that threshold."""


class Trial(NamedTuple):
    baseline: float
    lift: float
    sd: float | None
    """Of one value; None for a proportion."""
    sure: float
    power: float

    @property
    def difference(self) -> float:
        return abs(self.baseline * self.lift)

    @property
    def variances(self) -> tuple[float, float]:
        """Of one user in the control, and of one in the other arm."""
        if self.sd is not None:
            return self.sd * self.sd, self.sd * self.sd
        lifted = self.baseline * (1 + self.lift)
        return self.baseline * (1 - self.baseline), lifted * (1 - lifted)

    @property
    def effect(self) -> float:
        """The difference over its sd, with one user in each arm."""
        spread = math.sqrt(sum(self.variances)) if self.sd is None else math.sqrt(2) * self.sd
        return self.difference / spread

    @property
    def scores(self) -> tuple[float, float]:
        """The standard normal quantiles of `sure` and of `power`."""
        return float(special.ndtri(self.sure)), float(special.ndtri(self.power))

    def per_arm(self) -> int:
        return self._size_for(*self.scores)

    def normal_size(self, score: float) -> int:
        """At which the true difference is so many of its sds."""
        return max(math.ceil((score / self.effect) ** 2), 1)

    def power_at(self, sizes: Array) -> Array:
        return np.nan_to_num(special.ndtr(self._margins(self.scores[0], sizes)))

    def looks(self, count: int) -> Looks:
        once = self.scores[0]
        threshold = _solved(lambda z: 1 - self.sure - chance_of_crossing(z, count), once)
        drift = _solved(lambda mean: chance_of_crossing(threshold, count, mean) - self.power, sum(self.scores))
        per_arm = self._size_for(threshold, drift - threshold)
        return Looks(count, chance_of_crossing(once, count), float(special.ndtr(threshold)), per_arm)

    @quietly
    def _margins(self, threshold: float, sizes: Array) -> Array:
        """How many sds the true difference lies beyond what the gate needs."""
        scores = self.effect * np.sqrt(sizes)
        if self.sd is None:
            return np.asarray(scores - threshold)
        # Each arm learns its own sd, so the gate needs about Student's t of one arm, times an sd that is uncertain.
        df = np.where(sizes >= _FEWEST_VALUES, sizes - 1, np.nan)
        needed = -special.stdtrit(df, special.ndtr(-threshold))
        return np.asarray((scores - needed) / np.sqrt(1 + needed**2 / (4 * df)))

    def _size_for(self, threshold: float, margin: float) -> int:
        least = self.normal_size(threshold + margin)
        if self.sd is None:
            return least
        sizes = max(least, _FEWEST_VALUES) + np.arange(_MOST_FOR_SD)
        return int(sizes[np.argmax(self._margins(threshold, sizes) >= margin)])


def _solved(rising: Callable[[float], float], start: float) -> float:
    root = rising_root(lambda x, _: np.array([*map(rising, x)]), np.array([start]), _FIRST_STEP, _FURTHEST, _TOLERANCE)
    return float(root[0])


def chance_of_crossing(threshold: float, looks: int, final_mean: float = 0.0) -> float:
    """That a z score is at or over the threshold at any look. At the last it has this mean."""
    drift = final_mean / math.sqrt(looks)
    # The grid hangs down from the boundary, which moves, so that Simpson's rule always ends there.
    pairs = math.ceil((abs(threshold) + _REACH) * math.sqrt(looks) / (2 * _SPACING))
    depths = _SPACING * np.arange(2 * pairs + 1)
    simpson = _SPACING / 3 * np.r_[1, np.tile([4, 2], pairs)[:-1], 1]
    crossed, mass = special.ndtr(drift - threshold), simpson * _bell(threshold - drift - depths)
    for rise in np.diff(threshold * np.sqrt(np.arange(1, looks + 1))) - drift:
        crossed += mass @ special.ndtr(-rise - depths)
        reach = math.ceil((_REACH + abs(rise)) / _SPACING)
        step = _bell(rise - _SPACING * np.arange(-reach, reach + 1))
        mass = simpson * np.convolve(mass, step)[reach:-reach]
    return float(crossed)


def _bell(x: Array) -> Array:
    return np.asarray(np.exp(-x * x / 2) / math.sqrt(2 * math.pi))
