"""A regression's sufficient statistics: a triangular factor, and sums for each level of each grouping."""

from __future__ import annotations

import itertools

import numpy as np

from bayescli.core.expressions.tree import Scalings
from bayescli.core.numerics.arrays import Array, spans
from bayescli.core.regression.design.basis import Basis, Key
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.statistics import KEY_SEPARATOR, Rows, Statistics

_CELLS_AT_ONCE = 4_000_000


def triangular(columns: Array) -> Array:
    """The square R of the QR factorisation, for an array of shape (columns, rows)."""
    width, height = columns.shape
    if height > max(4 * width, 500):
        # Where the columns are far from dependent, Cholesky is as exact and several times faster.
        gram = columns @ columns.T
        lengths = np.sqrt(np.diag(gram))
        if (
            lengths.all()
            and np.isfinite(lengths).all()
            and np.linalg.eigvalsh(gram / np.outer(lengths, lengths))[0] > 1e-3
        ):
            return np.asarray(np.linalg.cholesky(gram).T)
    factor = np.linalg.qr(columns.T, mode="r")
    return np.vstack([factor, np.zeros((width - len(factor), width))])


class Sums:
    """`factor` is that of the basis's columns, each less its `shift`, with each row divided by its noise."""

    def __init__(self, formula: Formula, keys: list[Key] | None = None, inner_scalings: Scalings | None = None) -> None:
        self.formula, self.basis = formula, Basis.of(formula, keys or [()], inner_scalings)
        self.count = self.log_noise = 0.0
        self.shift, self.factor = np.zeros(1), np.zeros((1, 1))
        empty = Statistics([], [], np.empty(0))
        self.levels = [empty.copy() for _ in formula.groupings]
        """Column 'i j' sums the product of column i with shifted column j."""
        self.pairs = [empty.copy() for _ in itertools.combinations(formula.groupings, 2)]
        """For each two groupings and each pair of their levels, column 'i j' sums the product of i and j."""

    def add(self, rows: Observations) -> None:
        width = len(self.basis.positions) + len(self.basis.products) + sum(len(v) for _, v in rows.labels.values())
        pieces = spans(rows.size, max(_CELLS_AT_ONCE // min(width, 500), 1))
        for piece in [rows] if len(pieces) == 1 else map(rows.take, pieces):
            self._add(piece)

    def _add(self, rows: Observations) -> None:
        columns = self.basis.matrix(rows)
        times = np.ones(1) if rows.times is None else rows.times
        weights = times if rows.noise is None else times / rows.noise**2
        if not self.count:
            # Indicators stay unshifted, so that a level that is absent stays exactly zero.
            self.shift = np.array(
                [not any(level for _, level in key) and key != () for key in self.basis.positions]
            ) * columns.mean(axis=1)
            self.factor = np.zeros((len(columns), len(columns)))
        self._grow()
        self.count += rows.size if rows.times is None else float(times.sum())
        self.log_noise += 0.0 if rows.noise is None else float((times * np.log(rows.noise)).sum())
        slopes = [{i: columns[i].copy() for i in self.slope_columns(index)} for index in range(len(self.levels))]
        columns -= self.shift[:, None]
        self._add_groupings(rows, columns, slopes, None if rows.times is None and rows.noise is None else weights)
        if rows.times is not None or rows.noise is not None:
            columns *= np.sqrt(weights)
        self._absorb(columns.T if rows.size < 2 * len(columns) else triangular(columns))

    def _grow(self) -> None:
        added = len(self.basis.positions) - len(self.shift)
        if added:
            self.shift, self.factor = np.pad(self.shift, (0, added)), np.pad(self.factor, (0, added))

    def _absorb(self, rows: Array) -> None:
        self.factor = triangular(np.vstack([self.factor, rows]).T)

    def slope_columns(self, grouping: int) -> list[int]:
        products = {(), *Basis(self.formula.groupings[grouping].terms).products}
        return [i for key, i in self.basis.positions.items() if tuple(text for text, _ in key) in products]

    def _add_groupings(
        self, rows: Observations, shifted: Array, slopes: list[dict[int, Array]], weights: Array | None
    ) -> None:
        def sums(codes: Array, keys: list[str], left: dict[int, Array], right: dict[int, Array]) -> Statistics:
            total = Rows(codes, keys, weights).total
            table = {f"{i} {j}": total(first * second) for i, first in left.items() for j, second in right.items()}
            return Statistics(keys, list(table), np.stack(list(table.values()), axis=1))

        levels = [rows.levels(grouping.columns) for grouping in self.formula.groupings]
        for statistics, (codes, keys), slope in zip(self.levels, levels, slopes):
            statistics.add(sums(codes, keys, slope, dict(enumerate(shifted))))
        for statistics, (a, b) in zip(self.pairs, itertools.combinations(range(len(levels)), 2)):
            (first, names), (second, others) = levels[a], levels[b]
            pairs, codes = np.unique(first * len(others) + second, return_inverse=True)
            keys = [names[pair // len(others)] + KEY_SEPARATOR + others[pair % len(others)] for pair in pairs.tolist()]
            statistics.add(sums(codes, keys, slopes[a], slopes[b]))

    def merge(self, other: Sums, share: float = 1.0) -> None:
        """Add another's rows, at this share of their weight. Neither may have group terms."""
        if not other.count * share:
            return
        places = [self.basis.position(key) for key in other.basis.positions]
        self._grow()
        if not self.count:
            self.shift[places] = other.shift
        factor, shift = np.zeros((len(other.factor), len(self.shift))), np.zeros(len(self.shift))
        factor[:, places], shift[places] = other.factor, other.shift
        factor += np.outer(factor[:, 0], shift - self.shift)
        self._absorb(np.sqrt(share) * factor)
        self.count += share * other.count
        self.log_noise += share * other.log_noise
