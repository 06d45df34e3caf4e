"""A Gaussian kernel density of draws, reflected at an end that they press against.

    f(x) = mean over draws d of N(x; d, h) + N(x; 2 * end - d, h)

Without the mirror image, half of the mass near a bound would leak past it. Silverman (1986), "Density estimation
for statistics and data analysis": section 2.10 for the reflection, and equation 3.31 for the bandwidth h.
"""

import numpy as np

from bayescli.core.inference.diagnostics import interpolated_quantile
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI

_SILVERMAN_FACTOR = 0.9
_NORMAL_QUARTILE_RANGE = 1.34
_NORMAL_DENSEST_QUARTER = 0.637
_ALLOWANCE = 1.3  # so that draws which are only mildly skewed keep Silverman's bandwidth
_BINS_PER_BANDWIDTH = 8
_KERNEL_BINS = 4 * _BINS_PER_BANDWIDTH
"""On each side; the kernel is negligible beyond four bandwidths."""
_FURTHEST_BIN = 500 * _BINS_PER_BANDWIDTH
"""No peak lies further from the median, though a heavy tail's draws may."""
_KERNEL = np.exp(-0.5 * (np.arange(-_KERNEL_BINS, _KERNEL_BINS + 1) / _BINS_PER_BANDWIDTH) ** 2)

# Draws press against an end if the last bandwidth holds a crowd of them, of several values (one value is an atom,
# which has no density), and at least half as many as the bandwidth before (a density that falls
# straight to 0 has a third).
_CROWD, _CROWD_VALUES, _CROWD_RATIO = 15, 5, 0.5


class KernelDensity:
    """For rows of sorted draws, with their standard deviations."""

    @quietly
    def __init__(self, ordered: Array, sd: Array) -> None:
        self.ordered = ordered
        lower, self.median, upper = interpolated_quantile(ordered, np.array([[0.25], [0.5], [0.75]]))
        spread = np.where(upper > lower, np.fmin(sd, (upper - lower) / _NORMAL_QUARTILE_RANGE), sd)
        spread = np.where(upper > lower, np.fmin(spread, _ALLOWANCE * _spread_of_densest(ordered)), spread)
        self.bandwidth = _SILVERMAN_FACTOR * spread * ordered.shape[1] ** -0.2
        self.pressed = [_is_pressed(inwards, self.bandwidth) for inwards in (ordered, ordered[:, ::-1])]
        """A mask of rows for the lower end, and one for the upper."""

    @quietly
    def log_density(self, x: Array) -> Array:
        points = np.broadcast_to(x, np.broadcast_shapes(x.shape, self.bandwidth.shape))
        heights = [self._height(point) for point in points.reshape(-1, len(self.ordered))]
        return np.asarray(np.log(np.reshape(heights, points.shape) / self.bandwidth) - LOG_ROOT_TWO_PI)

    def _height(self, x: Array) -> Array:
        def kernel_mean(at: Array, rows: Array | slice) -> Array:
            distances = (self.ordered[rows] - at[rows, None]) / self.bandwidth[rows, None]
            return np.asarray(np.exp(-0.5 * distances**2).mean(axis=1))

        height, beyond = kernel_mean(x, slice(None)), np.zeros(len(x), dtype=bool)
        for rows, inwards in zip(self.pressed, (self.ordered, self.ordered[:, ::-1])):
            if rows.any():
                end = inwards[:, 0]
                height[rows] += kernel_mean(2 * end - x, rows)
                # The true bound is a little past the last draw: all but surely by less than the crowd's own width.
                beyond |= rows & ((x - end) / (end - inwards[:, _CROWD - 1]) > 1)
        return np.where(beyond, 0.0, height)

    @quietly
    def mode(self) -> Array:
        modes: Array = self.median.copy()
        for row in np.flatnonzero((self.bandwidth > 0) & np.isfinite(self.bandwidth)).tolist():
            modes[row] = self._peak(row)
        return modes

    def _peak(self, row: int) -> float:
        """From draws in fine bins, which are numbered from the median's."""
        draws, median, step = self.ordered[row], self.median[row], self.bandwidth[row] / _BINS_PER_BANDWIDTH
        first = max(-_FURTHEST_BIN, np.floor((draws[0] - median) / step))
        last = min(_FURTHEST_BIN, np.ceil((draws[-1] - median) / step))
        edges = median + step * (np.arange(first - _KERNEL_BINS, last + _KERNEL_BINS + 2) - 0.5)
        below = draws.searchsorted(edges)
        for rows, end in zip(self.pressed, (draws[0], draws[-1])):
            if rows[row]:
                below -= draws.searchsorted(2 * end - edges)
        heights = np.convolve(below[1:] - below[:-1], _KERNEL, mode="valid")
        return float(min(max(median + step * (first + heights.argmax()), draws[0]), draws[-1]))


def _spread_of_densest(ordered: Array) -> Array:
    """The sd of the normal whose densest quarter is as narrow. Skewed draws peak far more sharply than they spread."""
    quarter = ordered.shape[1] // 4
    if quarter < _CROWD:
        return np.full(len(ordered), np.inf)
    stride = quarter // _CROWD
    widths = (ordered[:, quarter::stride] - ordered[:, :-quarter:stride]).min(axis=1)
    return np.where(widths > 0, widths / _NORMAL_DENSEST_QUARTER, np.inf)


def _is_pressed(inwards: Array, bandwidth: Array) -> Array:
    """Whether each row's draws, sorted from one end inwards, stop abruptly at that end."""
    if inwards.shape[1] < _CROWD:
        return np.zeros(len(inwards), dtype=bool)
    pressed: Array = np.abs(inwards[:, _CROWD - 1] - inwards[:, 0]) < bandwidth
    for row in np.flatnonzero(pressed).tolist():
        distances = np.abs(inwards[row] - inwards[row, 0])
        near, within_two = distances.searchsorted([bandwidth[row], 2 * bandwidth[row]])
        values = 1 + np.count_nonzero(np.diff(distances[:near]))
        pressed[row] = values >= _CROWD_VALUES and near >= _CROWD_RATIO * (within_two - near)
    return pressed
