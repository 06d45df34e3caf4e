"""One distribution in thousands of thin bins. A bin that is one double wide is the probability of an exact value."""

import numpy as np

from bayescli.core.distributions.marginal import Marginal
from bayescli.core.numerics.arrays import Array, floats, quietly
from bayescli.core.numerics.roots import first_double

ENDLESS = 1e300
"""An edge that stands for infinity."""
_NOTABLE_MASS = 1e-7
"""Less is neither a mode, where it is an exact value or a pole in a far tail, nor a gap in a region."""
_LEVEL = 1e-6
"""Densities that differ by less than this share are equal."""
_THIN_GAP = 1e-3
_ROUNDING = 1e-15


class Histogram(Marginal):
    discrete = True
    resolution = 1e-6

    @quietly
    def __init__(self, edges: Array, masses: Array, mean: float, sd: float) -> None:
        self.edges, self.masses, self.moments = edges, masses / masses.sum(), (mean, sd)
        self._below, self._above = np.r_[0, np.cumsum(self.masses)], np.r_[np.cumsum(self.masses[::-1])[::-1], 0]
        self._middles, self._densities = (edges[1:] + edges[:-1]) / 2, np.nan_to_num(self.masses / np.diff(edges))
        self._is_thin = np.nextafter(edges[:-1], np.inf) == edges[1:]

    def __len__(self) -> int:
        return 1

    def support(self) -> tuple[float, float]:
        return self.edges[0], self.edges[-1]

    def mean(self) -> Array:
        return np.array([self.moments[0]])

    def sd(self) -> Array:
        return np.array([self.moments[1]])

    def _tail(self, x: Array, upper: bool) -> Array:
        bins = np.clip(np.searchsorted(self.edges, x) - 1, 0, len(self.masses) - 1)
        passed = (x - self.edges[bins]) / (self.edges[bins + 1] - self.edges[bins])
        if upper:
            return np.asarray(self._above[bins + 1] + self.masses[bins] * (1 - passed))
        return np.asarray(self._below[bins] + self.masses[bins] * passed)

    def _log_density(self, x: Array) -> Array:
        return np.asarray(np.log(np.interp(x, self._middles[~self._is_thin], self._densities[~self._is_thin])))

    @quietly
    def invert(self, p: Array, upper: bool, near: Array | None = None) -> Array:
        table, target = (-self._above, -p) if upper else (self._below, p)
        bins = np.clip(np.searchsorted(table, target) - 1, 0, len(self.masses) - 1)
        passed = np.where(self._is_thin[bins], 1, np.nan_to_num((target - table[bins]) / self.masses[bins]))
        points = self.edges[bins] + passed * (self.edges[bins + 1] - self.edges[bins])
        return np.asarray(np.where(np.abs(points) < ENDLESS, points, points * np.inf))

    @quietly
    def mode(self) -> Array:
        if (atoms := self.masses * self._is_thin * (np.abs(self._middles) < ENDLESS / 2)).max() > _NOTABLE_MASS:
            return np.asarray(self.edges[[atoms.argmax() + 1]])
        inner = np.flatnonzero((self._below[1:] > _NOTABLE_MASS) & (self._above[:-1] > _NOTABLE_MASS) & ~self._is_thin)
        heights = self._densities[inner]
        is_highest = heights >= heights.max() * (1 - _LEVEL)
        if np.ptp(self._below[inner[is_highest]]) > 2 * self.masses.max() + _THIN_GAP:
            return np.array([np.nan])
        peak = int(heights.argmax())
        if is_highest[0] or is_highest[-1]:
            end = self.edges[0 if is_highest[0] else -1]
            return floats(end if abs(end) > _ROUNDING * np.abs(self._middles[inner]).max() else 0)
        around = inner[peak - 1 : peak + 2]
        slopes = np.diff(self._densities[around]) / np.diff(self._middles[around])
        between = (self._middles[around][1:] + self._middles[around][:-1]) / 2
        return floats([np.interp(0, slopes[::-1], between[::-1])])

    @quietly
    def highest_density(self, level: float) -> dict[str, Array]:
        def pieces(height: float) -> Array:
            """The starts and ends, in turn, of where the density is above this."""
            places, heights = np.r_[self.edges[0], self._middles, self.edges[-1]], np.r_[0, self._densities, 0]
            crossings = np.flatnonzero(np.diff(heights > height))
            share = (height - heights[crossings]) / (heights[crossings + 1] - heights[crossings])
            ends = places[crossings] + share * (places[crossings + 1] - places[crossings])
            return floats(np.select([crossings == 0, crossings == len(places) - 2], places[[0, -1]].tolist(), ends))

        def holds_too_little(height: Array) -> Array:
            return np.array([height[0] > 0 and np.diff(self.cdf(pieces(height[0])))[::2].sum() < level])

        ends = pieces(float(np.nextafter(first_double(holds_too_little, (1,))[0], 0)))
        region, gaps = {"lower": ends[:1], "upper": ends[-1:]}, np.diff(self.cdf(ends))[1::2]
        widths = np.diff(ends)[1::2]
        if gaps.size and widths.max() > _THIN_GAP * np.ptp(ends):
            widest = 2 * int(widths.argmax()) + 1
            region |= {"gap_lower": ends[[widest]], "gap_upper": ends[[widest + 1]]}
        return region
