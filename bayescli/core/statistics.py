"""Sufficient statistics that add. Batches, groups, state files and shards are all this one mechanism."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.numerics.arrays import Array, quietly

KEY_SEPARATOR = "\x1f"
"""Between the labels of a group's key, so that a/b with c is not a with b/c."""
UNGROUPED = ""


def group_labels(keys: Sequence[str]) -> list[str]:
    return [key.replace(KEY_SEPARATOR, "/") for key in keys] if KEY_SEPARATOR in "".join(keys) else list(keys)


class Rows(NamedTuple):
    """Which group each row of a batch is in, and how many times it occurred."""

    codes: Array | None
    keys: list[str]
    weights: Array | None = None

    def total(self, values: Array) -> Array:
        weighted = values if self.weights is None else values * self.weights
        if self.codes is None:
            return np.array([weighted.sum()], dtype=float)
        return np.bincount(self.codes, weighted, len(self.keys)).astype(float, copy=False)

    def size(self, rows: int) -> Array:
        if self.weights is not None:
            return self.total(np.ones(1))
        if self.codes is None:
            return np.array([rows], float)
        # With two groups, the codes add up to the size of the second, which is quicker.
        if len(self.keys) == 2:
            second = self.codes.sum()
            return np.array([len(self.codes) - second, second], float)
        return np.bincount(self.codes, None, len(self.keys)) * 1.0

    def count_of(self, chosen: Array) -> Array:
        """As `total` of a mask, but quick where few rows are chosen."""
        rows = np.flatnonzero(chosen)
        codes, weights = (None if each is None else each[rows] for each in (self.codes, self.weights))
        return Rows(codes, self.keys, weights).size(len(rows))

    def tallied(self, *columns: Array) -> tuple[Rows, list[Array]]:
        """Of columns that are not negative. If they are small counts, each distinct row is kept once, and weighted."""
        shape = [len(self.keys), *(int(column.max(initial=0)) + 1 for column in columns)]
        if math.prod(shape) > len(columns[0]):
            return self, list(columns)
        cells = np.zeros(len(columns[0]), np.intp) if self.codes is None else self.codes.astype(np.intp)
        for column, values in zip(columns, shape[1:]):
            counts = column.astype(np.uint32)
            if (counts != column).any():
                return self, list(columns)
            cells *= values
            cells += counts
        frequencies = np.bincount(cells, self.weights)
        seen = np.flatnonzero(frequencies)
        codes, *distinct = np.unravel_index(seen, shape)
        return Rows(codes, self.keys, frequencies[seen].astype(float)), [column.astype(float) for column in distinct]

    def spread(self, per_group: Array) -> Array:
        return per_group if self.codes is None else per_group.take(self.codes, axis=-1)

    @quietly
    def moments(self, values: Array) -> list[Array]:
        """Count, mean and sum of squared deviations; a second pass removes the first one's rounding."""
        count = self.size(len(values))
        mean = np.nan_to_num(self.total(values) / count)
        mean += np.nan_to_num(self.total(values - self.spread(mean)) / count)
        return [count, mean, self.total((values - self.spread(mean)) ** 2)]


class CrossProduct(NamedTuple):
    """Where a sum of products of two quantities' deviations stands, and where their two triples start."""

    column: int
    first: int
    second: int


class Statistics:
    """A row of numbers for each group. Both are matched by name, and both may grow.

    Columns add, except that each triple starting at a position in `moments` is a count, a mean and a sum
    of squared deviations, and `products` are the like for two quantities.
    """

    def __init__(
        self,
        keys: list[str],
        columns: Sequence[str],
        values: Array,
        moments: Sequence[int] = (),
        products: Sequence[CrossProduct] = (),
    ) -> None:
        self.keys, self.columns, self.moments, self.products = keys, list(columns), tuple(moments), tuple(products)
        self.values = np.asarray(values, dtype=float).reshape(len(keys), len(self.columns))
        self._positions: dict[str, int] = {}

    @staticmethod
    def none() -> Statistics:
        """No groups and no columns: what anything can be added to."""
        return Statistics([], [], np.empty(0))

    def __getitem__(self, column: str) -> Array:
        return self.values[:, self.columns.index(column)]

    @property
    def grouped(self) -> bool:
        return self.keys not in ([], [UNGROUPED])

    def with_values(self, keys: list[str], values: Array) -> Statistics:
        return Statistics(keys, self.columns, values, self.moments, self.products)

    def keyed_like(self, other: Statistics) -> Statistics:
        """A label typed as a/b is the key of a and b, where the other's groups have two labels."""
        joints = other.keys[0].count(KEY_SEPARATOR) if other.keys else 0
        if not joints or KEY_SEPARATOR in self.keys[0]:
            return self
        keys = [key.replace("/", KEY_SEPARATOR) if key.count("/") == joints else key for key in self.keys]
        return self.with_values(keys, self.values)

    def only(self, columns: Sequence[str]) -> Statistics:
        """These columns, of which any that it lacks are zeros."""
        if list(columns) == self.columns:
            return self
        kept = {self.columns.index(name): place for place, name in enumerate(columns) if name in self.columns}
        values = np.zeros((len(self.keys), len(columns)))
        values[:, list(kept.values())] = self.values[:, list(kept)]
        return Statistics(self.keys, columns, values, *self._layout_at(kept))

    def beside(self, other: Statistics) -> Statistics:
        """With further columns of the same groups."""
        places = {column: len(self.columns) + column for column in range(len(other.columns))}
        moments, products = other._layout_at(places)
        values = np.hstack([self.values, other.values])
        return Statistics(
            self.keys, self.columns + other.columns, values, self.moments + moments, self.products + products
        )

    def _layout_at(self, places: dict[int, int]) -> tuple[tuple[int, ...], tuple[CrossProduct, ...]]:
        """Its moments and products, once its columns have moved to these places."""
        moments = tuple(places[count] for count in self.moments if count in places)
        kept = [product for product in self.products if product.column in places]
        return moments, tuple(CrossProduct(*(places[at] for at in product)) for product in kept)

    def copy(self) -> Statistics:
        return self.with_values(self.keys.copy(), self.values.copy())

    def take(self, rows: Array) -> Statistics:
        return self.with_values([self.keys[row] for row in rows.tolist()], self.values[rows])

    def add(self, other: Statistics) -> None:
        if not self.keys and self.columns in ([], other.columns):
            self.keys, self.columns, self.values = other.keys.copy(), other.columns.copy(), other.values.copy()
            self.moments, self.products = other.moments, other.products
            return
        self._positions = self._positions or {key: row for row, key in enumerate(self.keys)}
        known, rows = len(self.keys), _positions(self._positions, self.keys, other.keys)
        columns = _positions({name: i for i, name in enumerate(self.columns)}, self.columns, other.columns)
        limits.check(len(self.keys), limits.GROUPS, "groups")
        limits.check(len(self.keys) * len(self.columns), 2 * limits.RESULT_ROWS, "cells of groups by categories")
        if (shape := (len(self.keys), len(self.columns))) != self.values.shape:
            self.values = np.pad(self.values, [(0, new - old) for new, old in zip(shape, self.values.shape)])
        if other.moments:
            moments, products = other._layout_at(dict(enumerate(columns.tolist())))
            self.moments = tuple(sorted({*self.moments, *moments}))
            self.products = tuple(sorted({*self.products, *products}))
        is_new, cells = rows >= known, np.ix_(rows[rows < known], columns)
        self.values[known:, columns] = other.values[is_new]
        self.values[cells] = other._merged(self.values[cells], other.values[~is_new])

    @quietly
    def _merged(self, first: Array, second: Array) -> Array:
        merged: Array = first + second
        # Chan, Golub and LeVeque (1979).
        for column, one, other in self.products:
            gaps = second[:, [one + 1, other + 1]] - first[:, [one + 1, other + 1]]
            merged[:, column] += first[:, one] * np.nan_to_num(second[:, one] / merged[:, one]) * gaps.prod(axis=1)
        for count in self.moments:
            share = np.nan_to_num(second[:, count] / merged[:, count])
            gap = second[:, count + 1] - first[:, count + 1]
            merged[:, count + 1] = first[:, count + 1] + share * gap
            merged[:, count + 2] += first[:, count] * share * gap * gap
        return merged

    def discounted(self, share: float | Array) -> Statistics:
        """At one share of their weight, or at one for each group."""
        return self.with_values(self.keys.copy(), self._discounted(self.values, share))

    def _discounted(self, values: Array, share: float | Array) -> Array:
        shares = np.reshape(share, (-1, 1))
        is_mean = [column - 1 in self.moments for column in range(len(self.columns))]
        return np.asarray(values * np.where(is_mean, shares > 0, shares))

    def total(self, ages: Array | None = None) -> Statistics:
        """All the groups as one."""
        return self.with_values([UNGROUPED], self.accumulated(ages).values[-1:]) if self.keys else self

    def accumulated(self, ages: Array | None = None) -> Statistics:
        """Each row merged with all those before it, whose weight it halves as many times as its age says."""
        values, distance = self.values.copy(), 1
        while distance < len(values):
            earlier = values[:-distance]
            if ages is not None:
                earlier = self._discounted(earlier, np.exp2(-ages[distance:]))
                ages = np.concatenate([ages[:distance], ages[:-distance] + ages[distance:]])
            values[distance:] = self._merged(earlier, values[distance:])
            distance *= 2
        return self.with_values(self.keys, values)

    def by_key(self, ages: Array) -> Statistics:
        """Of rows whose keys repeat: each key's accumulated apart, up to its last."""
        numbers = {key: number for number, key in enumerate(dict.fromkeys(self.keys))}
        codes = np.array([numbers[key] for key in self.keys])
        order = np.argsort(codes, kind="stable")
        is_first = np.diff(codes[order], prepend=-1) > 0
        running = self.take(order).accumulated(np.where(is_first, np.inf, ages[order]))
        return running.take(np.flatnonzero(np.roll(is_first, -1)))


def row_groups(statistics: Statistics, rows_each: int = 1) -> list[str] | None:
    """The label of each row of a result that has so many rows for each group."""
    if not statistics.grouped:
        return None
    labels = group_labels(statistics.keys)
    return labels if rows_each == 1 else [label for label in labels for _ in range(rows_each)]


def _positions(known: dict[str, int], names: list[str], arriving: list[str]) -> Array:
    """Where each arriving name stands, after the new ones have been appended."""
    try:
        return np.fromiter(map(known.__getitem__, arriving), np.intp, len(arriving))
    except KeyError:
        new, first = [name for name in arriving if name not in known], len(names)
        known.update(zip(new, range(first, first + len(new))))
        names += new
        return np.arange(first, len(names)) if len(new) == len(arriving) else _positions(known, names, arriving)
