"""Where values fall on an axis, and how they are written beside it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bayescli.core.numerics.arrays import Array, quietly
from bayescli.figure import Curves, Forest, Intervals, Scale, Trends
from bayescli.text import percent, printable, show

MOST_ROWS_WRITTEN = 30
"""A longer forest is for its pattern, and has no numbers beside it."""
_ROUNDING = 1e-9
_ROUND_STEPS = (1, 2, 5, 10)
_LOG_STEPS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
_FEWEST_LOG_TICKS = 3
_LEVELS_PER_TICK = 2  # names stand closer than numbers would, since none follows from the others
_TICK_DIGITS, _POINT_DIGITS = 12, 3
_LARGEST_IN_FULL = 1e15
_MARK_REACH = 4
"""In widths of the plot. A mark that is further off would crush what is drawn."""


class Ruler(NamedTuple):
    low: float
    high: float
    scale: Scale = "linear"
    levels: Sequence[str] = ()
    """The names that 1, 2, ... stand for."""

    @staticmethod
    def around(values: Iterable[float], scale: Scale = "linear") -> "Ruler":
        known = [value for value in values if math.isfinite(value) and (value > 0 or scale != "log")] or [1]
        low, high = min(known), max(known)
        if high > low:
            return Ruler(low, high, scale)
        room = abs(low) / 2 or 1
        return Ruler(low - room, high + room, scale)

    @quietly
    def shares(self, values: ArrayLike) -> Array:
        """Of the way along it."""
        straightened = np.log if self.scale == "log" else np.asarray
        low, high = straightened([self.low, self.high])
        return np.asarray((straightened(values) - low) / (high - low))

    def cells(self, values: ArrayLike, count: int) -> Array:
        """What lies beyond an end is put at that end."""
        return np.asarray(np.round(np.clip(np.nan_to_num(self.shares(values)), 0, 1) * (count - 1)).astype(int))

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def reaching(self, values: Iterable[float]) -> "Ruler":
        near = [value for value in values if -_MARK_REACH < self.shares(value) < 1 + _MARK_REACH]
        return Ruler.around([self.low, self.high, *near], self.scale)

    def widened(self, share: float) -> "Ruler":
        """By this share at each end."""
        if self.scale == "log":
            factor = math.exp(share * (math.log(self.high) - math.log(self.low)))
            return self._replace(low=self.low / factor, high=self.high * factor)
        room = share * (self.high - self.low)
        return self._replace(low=self.low - room, high=self.high + room)

    def ticks(self, most: int) -> list[float]:
        if self.levels:
            places = [place for place in range(1, len(self.levels) + 1) if self.holds(place)]
            return list(places[:: 1 + len(places) // (_LEVELS_PER_TICK * most)])
        if self.scale == "log" and len(ticks := self._log_ticks(most)) >= min(_FEWEST_LOG_TICKS, most - 1):
            return ticks
        length = self.high - self.low
        power = 10 ** math.floor(math.log10(length / most))
        step = next(power * factor for factor in _ROUND_STEPS if length / (power * factor) <= most * (1 + _ROUNDING))
        step = max(step, 1) if self.scale == "whole" else step
        first, last = math.ceil(self.low / step - _ROUNDING), math.floor(self.high / step + _ROUNDING)
        return [count * step for count in range(first, last + 1)]

    def _log_ticks(self, most: int) -> list[float]:
        powers = range(math.floor(math.log10(self.low)), math.floor(math.log10(self.high) + _ROUNDING) + 1)
        for steps in _LOG_STEPS:
            ticks = [step * 10.0**power for power in powers for step in steps]
            ticks = [tick for tick in ticks if self.low * (1 - _ROUNDING) <= tick <= self.high * (1 + _ROUNDING)]
            if len(ticks) <= most + 1:
                return ticks
        stride = math.ceil(len(ticks) / most)
        return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]

    def written(self, value: float, digits: int = _TICK_DIGITS) -> str:
        if self.levels:
            return printable(self.levels[round(value) - 1])
        return percent(value, digits) if self.scale == "percent" else show(value, digits)

    def intervals_in_words(self, intervals: Intervals) -> list[str]:
        """All to the decimals that give the narrowest one's width two digits."""
        factor, sign = (100, "%") if self.scale == "percent" else (1, "")
        widths = [factor * (upper - lower) for _, lower, upper in zip(*intervals) if upper > lower]
        decimals = max(1 - math.floor(math.log10(min(widths))), 0) if widths else None

        def number(value: float) -> str:
            if decimals is None or not 10.0**-decimals <= abs(factor * value) < _LARGEST_IN_FULL:
                return self.written(value, _POINT_DIGITS if decimals is None or abs(value) > 1 else 1)
            return f"{factor * value:.{decimals}f}{sign}"

        def in_words(centre: float, lower: float, upper: float) -> str:
            ends = f" [{number(lower)}, {number(upper)}]" if upper > lower else ""
            return "" if math.isnan(centre) else number(centre) + ends

        return list(map(in_words, *intervals))


def axis_of_forest(forest: Forest) -> Ruler:
    values = [value for intervals in (forest.estimates, forest.raw or ()) for part in intervals for value in part]
    origin = [0.0] if forest.has_bars() else []
    return Ruler.around(values + origin, forest.scale).reaching(mark.x for mark in forest.marks)


def axes_of_curves(figure: Curves) -> tuple[Ruler, Ruler]:
    """A faint curve may leave the frame, rather than flatten the others."""
    ends = [end for curve in figure.curves for end in (curve.x[0], curve.x[-1])]
    highest = max(max(curve.y) for curve in figure.curves)
    strong = max((max(curve.y) for curve in figure.curves if not curve.faint), default=highest)
    across = Ruler.around(ends, figure.scale).reaching(mark.x for mark in figure.marks)
    return across, Ruler(0, min(highest, 2 * strong) or 1)


def axes_of_trends(figure: Trends) -> tuple[Ruler, Ruler]:
    """A line and its band may leave the frame, rather than flatten the data."""
    across = Ruler.around((x for series in figure.series for x in (*series.data_x, *series.x)), figure.scale)
    data = [y for series in figure.series for y in series.data_y]
    whole = Ruler.around([*data, *(y for series in figure.series for part in series.line for y in part)])
    widest = Ruler.around(data).widened(1) if data else whole
    upward = Ruler(max(whole.low, widest.low), min(whole.high, widest.high), levels=figure.y_levels)
    return across._replace(levels=figure.x_levels), upward
