"""A regression's sufficient statistics: a triangular factor, and sums for each level of each grouping."""

from __future__ import annotations

import itertools

import numpy as np

from bayescli.core.after.fingerprint import Fingerprint
from bayescli.core.expressions.tree import Scalings
from bayescli.core.numerics.arrays import Array, quietly, spans
from bayescli.core.regression.design.basis import Basis, Key
from bayescli.core.regression.design.centring import atoms
from bayescli.core.regression.design.contrasts import Term
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.noise_sizes import NoiseSizes
from bayescli.core.regression.design.response_scale import Jacobian, response_slopes
from bayescli.core.regression.design.triangular import triangular
from bayescli.core.statistics import KEY_SEPARATOR, Rows, Statistics

_CELLS_AT_ONCE = 4_000_000
_WIDEST_COUNTED = 500  # with more columns, batches stay this tall, or each would be mostly its own factorisation


class Sums:
    """Of the basis's columns, each less its `shift`, with each row divided by its noise."""

    def __init__(self, formula: Formula, keys: list[Key] | None = None, inner_scalings: Scalings | None = None) -> None:
        self.formula, self.basis = formula, Basis.of(formula, keys or [()], inner_scalings)
        self.count = self.log_noise = 0.0
        self.shift, self.factor = np.zeros(1), np.zeros((1, 1))
        self.unweighted: Array | None = None
        """Where rows have their own noise, the factor without it. Default priors are scaled by this one."""
        self.atom_totals: dict[Key, float] | None = {}
        """Of each variable that stands only inside products. None in results that were saved without them."""
        self.jacobian: Jacobian | None = Jacobian()
        """None in results that were saved without it."""
        self.noise_sizes: NoiseSizes | None = NoiseSizes()
        """None in results that were saved without them, whose default priors take no account of a known noise."""
        self.fingerprint: Fingerprint | None = Fingerprint()
        """Whoever adds rows adds to it. None once rows are discounted, and in results that were saved without it."""
        empty = Statistics([], [], np.empty(0))
        self.levels = [empty.copy() for _ in formula.groupings]
        """For each grouping and each of its levels, column 'i j' sums the product of the columns i and j."""
        self.pairs = [empty.copy() for _ in itertools.combinations(formula.groupings, 2)]
        """The same for each two groupings and each pair of their levels."""
        self._hidden_atoms = self._atoms_outside_basis()

    def _atoms_outside_basis(self) -> list[Term]:
        terms = [*self.formula.terms, *(term for grouping in self.formula.groupings for term in grouping.terms)]
        compound = [term for term in terms if [variable.kind for variable in term] != ["column"]]
        found = atoms([tuple((variable, "") for variable in term) for term in compound])
        return [(variable,) for variable, _ in found if (variable.text,) not in self.basis.products]

    def add(self, rows: Observations) -> None:
        width = len(self.basis.positions) + len(self.basis.products) + sum(len(v) for _, v in rows.labels.values())
        pieces = spans(rows.size, _CELLS_AT_ONCE // min(width, _WIDEST_COUNTED))
        for piece in [rows] if len(pieces) == 1 else map(rows.take, pieces):
            self._add(piece)

    def _add(self, rows: Observations) -> None:
        columns = self.basis.matrix(rows)
        if not self.count:
            self._begin(columns, has_noise=rows.noise is not None)
        self._grow()
        times = np.ones(rows.size) if rows.times is None else rows.times
        self.count += float(times.sum())
        self._add_scale_and_atoms(rows, times)

        columns -= self.shift[:, None]
        weights = rows.times
        if rows.noise is not None:
            weights = times / rows.noise**2
            logs = np.log(rows.noise)
            self.log_noise += float(times @ logs)
            self.noise_sizes = self.noise_sizes and self.noise_sizes.plus(logs, times)
            if self.unweighted is not None:
                self.unweighted = _absorbed(self.unweighted, columns * np.sqrt(times))
        self._add_groupings(rows, columns, weights)
        if weights is not None:
            columns *= np.sqrt(weights)
        self.factor = _absorbed(self.factor, columns)

    def _begin(self, columns: Array, has_noise: bool) -> None:
        # Indicators stay unshifted, so that a level that is absent stays exactly zero.
        is_number = [key != () and not any(level for _, level in key) for key in self.basis.positions]
        self.shift = np.where(is_number, columns.mean(axis=1), 0.0)
        self.factor = np.zeros((len(columns), len(columns)))
        self.unweighted = self.factor.copy() if has_noise else None

    def _grow(self) -> None:
        if added := len(self.basis.positions) - len(self.shift):
            self.shift, self.factor = np.pad(self.shift, (0, added)), np.pad(self.factor, (0, added))
            self.unweighted = None if self.unweighted is None else np.pad(self.unweighted, (0, added))

    def _add_scale_and_atoms(self, rows: Observations, times: Array) -> None:
        if self.jacobian is not None and self.formula.response.kind != "column":
            slopes = response_slopes(self.formula, rows, self.basis.inner_scalings)
            self.jacobian = self.jacobian.plus(Jacobian.of(slopes, times))
        if self._hidden_atoms:
            hidden = Basis(self._hidden_atoms, inner_scalings=self.basis.inner_scalings)
            totals = hidden.matrix(rows) @ times
            self._add_totals({key: float(total) for key, total in zip(hidden.positions, totals) if key})

    def _add_totals(self, totals: dict[Key, float] | None, share: float = 1.0) -> None:
        if totals is None or self.atom_totals is None:
            self.atom_totals = None
            return
        for key, total in totals.items():
            self.atom_totals[key] = self.atom_totals.get(key, 0.0) + share * total

    def slope_columns(self, grouping: int) -> list[int]:
        products = {(), *Basis(self.formula.groupings[grouping].terms).products}
        return [i for key, i in self.basis.positions.items() if tuple(text for text, _ in key) in products]

    @quietly
    def _add_groupings(self, rows: Observations, columns: Array, weights: Array | None) -> None:
        def sums(codes: Array, keys: list[str], left: list[int], right: list[int]) -> Statistics:
            total = Rows(codes, keys, weights).total
            table = {f"{i} {j}": total(columns[i] * columns[j]) for i in left for j in right}
            return Statistics(keys, list(table), np.stack(list(table.values()), axis=1))

        levels = [rows.levels(grouping.columns) for grouping in self.formula.groupings]
        slopes = [self.slope_columns(index) for index in range(len(levels))]
        for statistics, (codes, keys), own in zip(self.levels, levels, slopes):
            statistics.add(sums(codes, keys, own, list(range(len(columns)))))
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
            self.shift[places], self.unweighted = other.shift, np.zeros_like(self.factor)
        shift = np.zeros(len(self.shift))
        shift[places] = other.shift

        def joined(mine: Array, theirs: Array) -> Array:
            columns = np.zeros((len(self.shift), len(theirs)))
            columns[places] = theirs.T
            return _absorbed(mine, np.sqrt(share) * (columns + np.outer(shift - self.shift, columns[0])))

        self.factor = joined(self.factor, other.factor)
        if self.unweighted is None or other.unweighted is None:
            self.unweighted = None
        else:
            self.unweighted = joined(self.unweighted, other.unweighted)
        self.count += share * other.count
        mine, theirs = self.fingerprint, other.fingerprint
        self.fingerprint = mine.plus(theirs) if mine and theirs and share == 1 else None
        self.log_noise += share * other.log_noise
        self.jacobian = self.jacobian and other.jacobian and self.jacobian.plus(other.jacobian, share)
        if self.noise_sizes is None or other.noise_sizes is None:
            self.noise_sizes = None
        else:
            self.noise_sizes = self.noise_sizes.plus(other.noise_sizes.logs, share * other.noise_sizes.counts)
        self._add_totals(other.atom_totals, share)


def _absorbed(factor: Array, columns: Array) -> Array:
    """The factor of its own rows and these, which have shape (columns, rows)."""
    width, height = columns.shape
    rows = columns.T if height < 2 * width else triangular(columns)
    return triangular(np.vstack([factor, rows]).T)
