"""Observations for maximum likelihood: reduced to moments, and kept whole only where a family needs them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from scipy import special

from bayescli import limits
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.statistics import Rows, Statistics

TRANSFORMS: dict[str, Callable[[Array], Array]] = {
    "x": np.asarray,
    "log": np.log,
    "log1m": lambda x: np.log1p(-x),
    "log_factorial": lambda x: np.asarray(special.gammaln(x + 1)),
}
_SCALES: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "x": (np.asarray, np.asarray),
    "log": (np.log, np.exp),
    "logit": (special.logit, special.expit),
}
_BINS, _BINS_PER_QUARTILE_RANGE = 2_000, 300
"""Over the whole range of a group's values, and over its middle half; the finer holds."""
_ROUNDED_LOGS = 1e-16
"""Below this variance, the logs have lost more to rounding than they differ from a straight line in the values."""
_VALUES_PER_BIN = 5
"""With fewer, merging saves nothing."""


class ValueSample:
    """The moments of some `transforms` of each group's values, and the values too if it must `keep` them."""

    def __init__(self, transforms: Iterable[str], keep: bool) -> None:
        self.transforms, self.keep = list(dict.fromkeys(["x", *transforms])), keep
        self.statistics = Statistics.none()
        self._kept: list[tuple[list[str], Array]] = []
        self.low, self.high, self.whole = np.inf, -np.inf, True

    @quietly
    def add(self, rows: Rows, values: Array, events: Array | None = None, exposure: Array | None = None) -> None:
        self.low, self.high = min(self.low, values.min()), max(self.high, values.max())
        self.whole &= bool((values == np.floor(values)).all())
        columns: dict[str, Array] = {}
        for name in self.transforms:
            columns |= zip((f"{name} count", f"{name} mean", f"{name} squares"), self._moments(name, rows, values))
        count, moments = columns["x count"], range(0, len(columns), 3)
        columns["events"] = count if events is None else rows.total(events)
        columns["exposure"] = count if exposure is None else rows.total(exposure)
        columns["offset"] = 0 * count if exposure is None else rows.total(special.xlogy(values, exposure))
        self.statistics.add(Statistics(rows.keys, list(columns), np.stack([*columns.values()], axis=1), moments))
        if self.keep:
            parts = (0 if rows.codes is None else rows.codes, 1 if events is None else events, values)
            table = np.stack(np.broadcast_arrays(*parts, 1 if rows.weights is None else rows.weights))
            self._kept.append((rows.keys, _tallied(table) if self.whole else table))
            limits.check(sum(table.size for _, table in self._kept), limits.KEPT_NUMBERS, "numbers kept for this fit")

    def _moments(self, transform: str, rows: Rows, values: Array) -> list[Array]:
        if transform == "log_factorial" and not self.whole:
            # No family of counts can fit any more, and the factorials are costly.
            return [rows.size(len(values)), *np.zeros((2, len(rows.keys)))]
        return rows.moments(TRANSFORMS[transform](values))

    def take(self, groups: Array) -> ValueSample:
        """`groups` are in rising order."""
        if len(groups) == len(self.size):
            return self
        taken = copy.copy(self)
        taken.statistics = self.statistics.take(groups)
        if self.keep:
            taken.rows = self.rows[:, np.isin(self.rows[0], groups)]
            taken.rows[0] = np.searchsorted(groups, taken.rows[0])
        return taken

    def with_censoring_evened(self) -> ValueSample:
        """The moments that the values would have if the censored ones together weighed no more than the events."""
        group, event, value, weight = self.rows
        codes, share = group.astype(int), np.minimum(self.events / (self.size - self.events), 1)
        evened = ValueSample(self.transforms, keep=False)
        evened.add(Rows(codes, self.statistics.keys, np.where(event > 0, weight, weight * share[codes])), value)
        return evened

    def relative_to(self, references: Array, relation: Callable[[Array, Array], Array]) -> ValueSample:
        """With each value replaced by its `relation` to its group's reference."""
        group, event, value, weight = self.rows
        codes, relative = group.astype(int), ValueSample(self.transforms, keep=True)
        relative.add(Rows(codes, self.statistics.keys, weight), relation(value, references[codes]), event)
        return relative

    @property
    def events(self) -> Array:
        """How many of the values are not censored."""
        return self.statistics["events"]

    @property
    def size(self) -> Array:
        return self.statistics["x count"]

    @property
    def censored(self) -> bool:
        return bool((self.events < self.size).any())

    def mean(self, transform: str) -> Array:
        return self.statistics[f"{transform} mean"]

    def variance(self, transform: str) -> Array:
        variance: Array = self.statistics[f"{transform} squares"] / self.size
        if transform == "log" and (rounded := variance < _ROUNDED_LOGS).any():
            variance[rounded] = self.variance("x")[rounded] / self.mean("x")[rounded] ** 2
        return variance

    @cached_property
    def rows(self) -> Array:
        """Group, event, value and weight of each distinct observation, in order of group."""
        position = {key: index for index, key in enumerate(self.statistics.keys)}
        for keys, table in self._kept:
            table[0] = np.array([position[key] for key in keys])[table[0].astype(int)]
        rows = _tallied(np.hstack([table for _, table in self._kept]))
        return rows[:, rows[3] > 0]

    def has_value_above_first_event(self) -> Array:
        """For each group. If it has none, a spike on that event makes the likelihood as large as one likes."""
        group, event, value, _ = self.rows
        starts = np.flatnonzero(np.diff(group, prepend=-1))
        first_event = np.minimum.reduceat(np.where(event > 0, value, np.inf), starts)
        has_one = np.zeros(len(self.size), dtype=bool)
        has_one[group[starts].astype(int)] = np.maximum.reduceat(value, starts) > first_event
        return has_one

    def summed(self, term: Callable[[Array, Array, Array, Array], Array], scale: str = "") -> Callable[..., Array]:
        """A log-likelihood that adds term(first, second, value, event) over each group's observations.

        The term must be smooth in the transform `scale`, if one is given; close values are then merged.
        """
        rows = self.rows
        if scale and rows.shape[1] > _VALUES_PER_BIN * _BINS * len(self.size):
            rows = _binned(rows, scale)
        lengths = np.bincount(rows[0].astype(int), minlength=len(self.size))
        starts = np.cumsum(lengths) - lengths

        def log_likelihood(first: Array, second: Array, groups: Array) -> Array:
            counts = lengths[groups]
            begins, owner = np.cumsum(counts) - counts, np.repeat(np.arange(len(groups)), counts)
            _, event, value, weight = rows[:, np.arange(len(owner)) + (starts[groups] - begins)[owner]]
            terms = term(first[..., owner], second[..., owner], value, event > 0) * weight
            return np.asarray(np.add.reduceat(terms, begins, axis=-1))

        return log_likelihood


def _tallied(table: Array) -> Array:
    """Rows of group, event, value and weight: sorted in that order, with equal observations merged."""
    order = np.argsort(table[2])
    order = order[np.argsort((2 * table[0] + table[1])[order], kind="stable")]
    table = table[:, order]
    starts = np.flatnonzero(np.r_[True, (table[:3, 1:] != table[:3, :-1]).any(axis=0)])
    return np.vstack([table[:3, starts], np.add.reduceat(table[3], starts)])


def _binned(rows: Array, scale: str) -> Array:
    """Replace the values in each narrow bin by the two that have the same first three moments."""
    group, event, value, weight = rows
    forward, back = _SCALES[scale]
    position, index = forward(value), group.astype(int)
    edges = np.flatnonzero(np.r_[True, np.diff(index) != 0])
    low, high = np.minimum.reduceat(position, edges), np.maximum.reduceat(position, edges)
    # The width follows the bulk of the data, so that an outlier cannot coarsen the bins.
    spread = np.array([np.ptp(np.quantile(part, [0.25, 0.75])) for part in np.split(position, edges[1:])])
    width = np.maximum(np.minimum(spread / _BINS_PER_QUARTILE_RANGE, (high - low) / _BINS), np.finfo(float).tiny)
    key = np.floor((position - low[index]) / width[index])
    starts = np.flatnonzero(np.r_[True, (np.diff(key) != 0) | (np.diff(index) != 0) | (np.diff(event) != 0)])
    total = np.add.reduceat(weight, starts)
    mean = np.add.reduceat(weight * position, starts) / total
    gap = position - np.repeat(mean, np.diff(starts, append=len(key)))
    variance, third = (np.add.reduceat(weight * power, starts) / total for power in (gap * gap, gap * gap * gap))
    # The two-point Gauss rule: its nodes are mean + lean -+ reach, and its weights (1 +- tilt) / 2.
    lean = np.nan_to_num(third / (2 * variance))
    reach = np.sqrt(variance + lean**2)
    tilt = np.nan_to_num(lean / reach)
    sides = [[group[starts], event[starts], back(mean + lean + s * reach), total * (1 - s * tilt) / 2] for s in (-1, 1)]
    return np.stack(sides, axis=2).reshape(4, -1)
