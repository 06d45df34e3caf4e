"""The distribution of f(X), for any function of a tabulated X.

X's range is cut into thin cells, more finely where f jumps or bends, and f is taken as straight within each.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayescli.core.distributions.few_values import on_values
from bayescli.core.distributions.histogram import ENDLESS, Histogram
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.tabulated import Tabulated
from bayescli.core.numerics.arrays import Array, distinct, quietly

_CELLS, _CELLS_AMONG_STEPS = 2_500, 100_000
"""Two steps within one cell would hide each other."""
_SPLITS, _PARTS, _MOST_SPLIT = 9, 16, 200
_BENT = 0.05
"""A cell is split if f at its middle is off the straight line by this share of the rise."""
_NO_MASS = 1e-9
_LIGHTEST_SPLIT = _ROUNDING = 1e-13
_MOMENT_ERROR, _EDGE_SHARE = 1e-4, 1e-7
"""A moment is given if its relative error is under the first, and the outermost hold under the second."""
_MOST_TURNS = 300


class _Cells(NamedTuple):
    """f at the cells' ends and middles, in turn; and the mass of each half."""

    values: Array
    masses: Array


@quietly
def image_of(variable: Tabulated, function: Callable[[Array], Array], has_steps: bool = False) -> Marginal | None:
    """`function` takes X on its link. None if f is undefined where X may be, or turns too often."""
    values, masses = _cells(variable, function, _CELLS_AMONG_STEPS if has_steps else _CELLS)
    starts, ends = values[:-1], values[1:]
    is_defined = ~(np.isnan(starts) | np.isnan(ends))
    if masses[~is_defined].sum() > _NO_MASS:
        return None
    is_level = is_defined & (starts == ends)
    if masses[~is_level].sum() < _NO_MASS:
        return on_values(starts[is_level], masses[is_level]) if np.abs(starts[is_level]).max() < ENDLESS else None
    is_kept = is_defined & (masses > 0)
    bins = _binned(starts[is_kept], ends[is_kept], masses[is_kept])
    return bins and Histogram(*bins, *_moments(values, masses))


def _cells(variable: Tabulated, function: Callable[[Array], Array], count: int) -> _Cells:
    last = variable.node_count() - 1
    edges = np.linspace(0, last, last * math.ceil(count / last) + 1)
    for _ in range(_SPLITS):
        positions = np.interp(np.arange(2 * len(edges) - 1) / 2, np.arange(len(edges)), edges)
        values = np.clip(function(variable.linked_at(positions)), -ENDLESS, ENDLESS)
        masses = variable.mass_between(positions[:-1], positions[1:])
        starts, middles, ends = values[:-1:2], values[1::2], values[2::2]
        allowed = _BENT * np.abs(ends - starts) + _ROUNDING * np.abs(middles)
        is_bent = np.abs(middles - (starts + ends) / 2) > allowed
        weights = (masses[::2] + masses[1::2]) * (is_bent | (np.isnan(starts) != np.isnan(ends)))
        split = np.argsort(-weights)[: min(_MOST_SPLIT, int((weights > _LIGHTEST_SPLIT).sum()))]
        if not split.size:
            break
        edges = np.sort(np.r_[edges, np.linspace(edges[split], edges[split + 1], _PARTS + 1)[1:-1].ravel()])
    return _Cells(values, masses)


def _moments(values: Array, masses: Array) -> tuple[float, float]:
    """By the trapezoid rule on the cells and on their halves, extrapolated (Richardson 1911).

    Where f overflows far out in a tail, the range ends, and the integrand must have died out before that.
    """
    triples = np.stack([values[:-1:2], values[1::2], values[2::2]])
    is_finite, halves = (np.abs(triples) < ENDLESS).all(axis=0), masses.reshape(-1, 2).T
    if halves[:, ~is_finite].sum() > _NO_MASS:
        return np.nan, np.nan
    triples, halves = triples[:, is_finite], halves[:, is_finite]
    outermost = max(triples.shape[1] // _CELLS, 1) * _PARTS

    def expected(heights: Array) -> float:
        fine = (halves * (heights[:-1] + heights[1:])).sum(axis=0) / 2
        coarse = halves.sum(axis=0) * (heights[0] + heights[-1]) / 2
        size, at_edges = np.abs(fine).sum(), np.abs(np.r_[fine[:outermost], fine[-outermost:]]).sum()
        # Extrapolation about squares a smooth cell's relative error, and does nothing for one at a pole.
        changes = np.abs(fine - coarse)
        error = (changes * np.fmin(1, changes / np.abs(fine))).sum()
        is_sure = error <= _MOMENT_ERROR * size and at_edges <= _EDGE_SHARE * size < np.inf
        return float((4 * fine - coarse).sum() / 3) if is_sure else np.nan

    order = np.argsort(triples[1])
    median = triples[1, order[np.searchsorted(np.cumsum(halves.sum(axis=0)[order]), 0.5)]]
    mean = median + expected(triples - median)
    return mean, float(np.sqrt(expected((triples - mean) ** 2)))


def _binned(starts: Array, ends: Array, masses: Array) -> tuple[Array, Array] | None:
    """Edges, and the masses between them. Where f is level, the bin is one double wide."""
    is_level = starts == ends
    lows, highs = np.minimum(starts, ends), np.maximum(starts, ends)
    lows[is_level] = np.nextafter(lows[is_level], -np.inf)
    edges = distinct(np.r_[lows, highs])
    first, last = np.searchsorted(edges, lows), np.searchsorted(edges, highs)
    covered = last - first
    if covered.sum() > _MOST_TURNS * len(masses):
        return None
    # One entry for each bin that each cell covers.
    cells = np.repeat(np.arange(len(masses)), covered)
    bins = first[cells] + np.arange(len(cells)) - (np.cumsum(covered) - covered)[cells]
    shares = np.diff(edges)[bins] / (highs - lows)[cells]
    return edges, np.bincount(bins, masses[cells] * shares, len(edges) - 1)
