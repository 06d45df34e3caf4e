"""The mode of draws: the peak of a Gaussian kernel density, reflected at an end that they press against.

    f(x) = mean over draws d of N(x; d, h) + N(x; 2 * end - d, h)

Without the mirror image, half of the mass near a bound would leak past it. Silverman (1986), "Density estimation
for statistics and data analysis": section 2.10 for the reflection, and equation 3.31 for the bandwidth h.
"""

import numpy as np

from bayescli.core.inference.diagnostics import interpolated_quantile
from bayescli.core.numerics.arrays import Array, quietly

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


@quietly
def bandwidths(ordered: Array, sd: Array) -> Array:
    """For rows of sorted draws, with their standard deviations."""
    lower, upper = interpolated_quantile(ordered, np.array([[0.25], [0.75]]))
    robust = np.fmin((upper - lower) / _NORMAL_QUARTILE_RANGE, _ALLOWANCE * _spread_of_densest(ordered))
    spread = np.where(upper > lower, np.fmin(sd, robust), sd)
    return np.asarray(_SILVERMAN_FACTOR * spread * ordered.shape[1] ** -0.2)


@quietly
def kernel_modes(ordered: Array, sd: Array) -> Array:
    """The median stands in where the draws have no spread."""
    modes, widths = interpolated_quantile(ordered, np.array([[0.5]]))[0], bandwidths(ordered, sd)
    pressed = np.stack([_is_pressed(inwards, widths) for inwards in (ordered, ordered[:, ::-1])], axis=1)
    for row in np.flatnonzero((widths > 0) & np.isfinite(widths)).tolist():
        modes[row] = _peak(ordered[row], modes[row], widths[row], ordered[row, [0, -1]][pressed[row]])
    return np.asarray(modes)


def _peak(draws: Array, median: float, bandwidth: float, pressed_ends: Array) -> float:
    """From draws in fine bins, which are numbered from the median's."""
    step = bandwidth / _BINS_PER_BANDWIDTH
    first = max(-_FURTHEST_BIN, np.floor((draws[0] - median) / step))
    last = min(_FURTHEST_BIN, np.ceil((draws[-1] - median) / step))
    edges = median + step * (np.arange(first - _KERNEL_BINS, last + _KERNEL_BINS + 2) - 0.5)
    below = draws.searchsorted(edges)
    for end in pressed_ends:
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
