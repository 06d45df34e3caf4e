"""What is met on moving one coordinate at a time from a peak, across the whole of its prior."""

from __future__ import annotations

import numpy as np

from bayescli.core.inference.density import LogDensity
from bayescli.core.inference.frame import Frame
from bayescli.core.inference.humps import Hump
from bayescli.core.numerics.arrays import Array

_NEAR_A_PEAK = 4 * np.sinh(np.linspace(-3, 3, 25))
"""In sds."""
_LEAST_DIP = 0.05
_BULK = (0.16, 0.5, 0.84)
_BEYOND_THE_BULK, _NOTABLE_VARIANCE = 5.0, 0.01
"""In widths of the bulk, and in their squares."""


class Lines:
    def __init__(self, density: LogDensity, hump: Hump, from_prior: Array) -> None:
        """Stops and heights have a column for each coordinate."""
        self._hump, frame = hump, hump.frame
        self._stops = np.sort(np.vstack([from_prior, frame.centre + np.outer(_NEAR_A_PEAK, frame.sds)]), axis=0)
        is_moved = np.eye(density.size, dtype=bool)
        self._points = np.where(is_moved, self._stops[:, :, None], frame.centre).reshape(-1, density.size)
        self._heights = density.value(self._points).reshape(self._stops.shape)

    def summits(self) -> Array:
        """Those that lie beyond a dip, highest first."""
        heights, is_above = self._heights, self._stops >= self._hump.frame.centre
        sides = np.pad(heights, [(1, 1), (0, 0)], constant_values=-np.inf)
        is_summit = (heights > sides[:-2]) & (heights >= sides[2:])
        going_up = np.minimum.accumulate(np.where(is_above, heights, np.inf), axis=0)
        going_down = np.minimum.accumulate(np.where(is_above, np.inf, heights)[::-1], axis=0)[::-1]
        lowest_on_the_way = np.where(is_above, going_up, going_down)
        tops = np.flatnonzero(is_summit & (heights > lowest_on_the_way + _LEAST_DIP))
        return np.asarray(self._points[tops[np.argsort(-heights.ravel()[tops])]])

    def shoulders(self, others: list[Hump]) -> list[Hump]:
        """Low, wide plateaus that are none of the other humps. They have no peak, yet may hold much of the variance."""
        frame, found = self._hump.frame, []
        for axis, (stops, heights) in enumerate(zip(self._stops.T, self._heights.T)):
            masses = np.exp(heights - heights.max()) * np.gradient(stops)
            masses /= masses.sum()
            low, middle, high = np.interp(_BULK, np.cumsum(masses), stops)
            far_masses = masses * (np.abs(stops - middle) > _BEYOND_THE_BULK * (high - low))
            for other in others:
                reach = _BEYOND_THE_BULK * min(other.frame.sds[axis], high - low)
                far_masses *= np.abs(stops - other.frame.centre[axis]) > reach
            variance, share = far_masses @ (stops - middle) ** 2, far_masses.sum()
            if variance > _NOTABLE_VARIANCE * (high - low) ** 2:
                root = frame.root.copy()
                root[axis] *= np.sqrt(variance / share) / frame.sds[axis]
                found.append(Hump(Frame(frame.centre, root), self._hump.log_mass + np.log(share)))
        return found
