"""A model's columns, with base levels and scalings applied: from the sums, and for rows.

All work is done on columns less their means. Coefficient vectors then carry a last entry of -1, which stands for the
response, so that both the coefficients as reported and those that default priors are set on are linear in them.
"""

from __future__ import annotations

import copy
import itertools
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.tree import Expression, Scalings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI
from bayescli.core.regression.design.basis import Basis, Cell, cell_name, cells_of, sorted_levels
from bayescli.core.regression.design.centring import Means, centring
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.rows import EVENT, CodedRows, Products
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.design.triangular import triangular
from bayescli.core.statistics import KEY_SEPARATOR, Statistics
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

_ROUNDING = 4e-16


class GroupTerm(NamedTuple):
    """Work is done on its slopes centred, so that its intercept is at the predictors' means."""

    name: str
    cells: list[Cell]
    levels: list[str]
    uncentring: Array
    """Takes a level's effects on the centred slopes to those in the data's terms."""
    spreads: Array
    centred_spreads: Array

    @property
    def slopes(self) -> list[str]:
        return list(map(cell_name, self.cells))

    @property
    def size(self) -> int:
        """How many effects it has."""
        return len(self.cells) * len(self.levels)

    def _suffixes(self) -> list[str]:
        return [f":{cell_name(cell)}" if cell else "" for cell in self.cells]

    def sd_names(self) -> list[str]:
        return [f"sd_{self.name}{suffix}" for suffix in self._suffixes()]

    def correlation_names(self) -> list[str]:
        return [f"cor_{self.name}:{first}:{second}" for first, second in itertools.combinations(self.slopes, 2)]

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{level}]{suffix}" for suffix in self._suffixes() for level in self.levels]


class Natural(NamedTuple):
    """The coefficients of columns that were centred before products were taken, which depend on no origin."""

    shear: Shear
    spreads: Array


class Design:
    @quietly
    def __init__(self, sums: Sums, centre_response: bool = True) -> None:
        self.formula, self.sums, self.count = sums.formula, sums, sums.count
        if not all(np.isfinite(table).all() for table in (sums.factor, *(level.values for level in sums.levels))):
            raise BayesError(messages.OVERFLOW)
        self.intercept = () in self.formula.terms
        self.levels = sums.basis.levels()
        self.scalings = self._scalings()
        self.cells = cells_of(self.formula.terms, self.levels, self.formula.coding)
        self.names = list(map(cell_name, self.cells))
        if not self.names and not self.formula.groupings:
            raise BayesError(messages.NO_TERMS)

        response = self._sum_of(sums.basis, [self.formula.response]) - self._sum_of(sums.basis, self.formula.offsets)
        self._coding = np.c_[sums.basis.coding(self.cells, self.scalings), response]
        self.means, self.spreads = self.moments(self._coding)
        self.centres = self.means.copy() if self.intercept else np.zeros(len(self.means))
        self.centres[0] = 0
        self.centres[-1] *= centre_response
        self._to_centred, self.factor = self._centred_columns()
        self.reported = self._with_intercept(Shear.identity(len(self.centres)), -self.centres)
        """Takes centred coefficients to those in the data's terms."""
        self.groups = [self._group_term(index) for index in range(len(self.formula.groupings))]

    def _centred_columns(self) -> tuple[Array, Array]:
        """How they are made from the basis's shifted ones, and their triangular factor."""
        to_centred = self._of_shifted(self._coding)
        to_centred[0] -= self.centres
        return to_centred, triangular((self.sums.factor @ to_centred).T)

    def reweighted(self, batches: Sequence[Observations]) -> Design:
        """For the same rows with other counts. The centres and scalings stay, and so any priors that they set."""
        basis, other = self.sums.basis, copy.copy(self)
        other.sums = Sums(self.formula, list(basis.positions), basis.inner_scalings)
        for batch in batches:
            other.sums.add(batch)
        other.count = other.sums.count
        other._to_centred, other.factor = other._centred_columns()
        return other

    def _scalings(self) -> Scalings:
        scalings, basis = {}, self.sums.basis
        for (variable,) in (term for term in basis.products.values() if len(term) == 1 and term[0].kind == "scale"):
            column = np.zeros((len(self.sums.shift), 1))
            column[basis.position(((variable.text, ""),))] = 1
            mean, sd = self.moments(column)
            if not sd[0] > 0:
                raise BayesError(messages.no_spread_to_scale(variable.text))
            scalings[variable.text] = float(mean[0]), float(sd[0])
        return scalings

    def _sum_of(self, basis: Basis, variables: Sequence[Expression]) -> Array:
        return np.asarray(basis.coding([((variable, ""),) for variable in variables], self.scalings).sum(axis=1))

    def _of_shifted(self, coding: Array) -> Array:
        """The same columns, made from the basis's shifted ones, so that no large origin is ever squared."""
        shifted = coding.copy()
        shifted[0] += self.sums.shift @ coding
        return shifted

    def _unweighted(self) -> Array:
        return self.sums.factor if self.sums.unweighted is None else self.sums.unweighted

    def moments(self, coding: Array) -> tuple[Array, Array]:
        """The columns' means and standard deviations; the sd of a constant column is 0."""
        factor = self._unweighted()
        means = np.nan_to_num(self.sums.shift @ coding + factor[0] @ coding / factor[0, 0])
        squares = ((factor[1:] @ coding) ** 2).sum(axis=0) / factor[0, 0] ** 2
        spreads = np.nan_to_num(np.sqrt(squares * self.count / (self.count - 1)), posinf=0)
        return means, np.where(spreads > _ROUNDING * np.abs(means), spreads, 0.0)

    def basis_sizes(self) -> Array:
        """The root mean square of each of the basis's columns."""
        factor = self._unweighted() / self._unweighted()[0, 0]
        return np.asarray(np.hypot(self.sums.shift + factor[0], np.linalg.norm(factor[1:], axis=0)))

    def _with_intercept(self, shear: Shear, row: Array) -> Shear:
        """The shear with the intercept's row replaced by the intercept plus this one."""
        if not self.intercept:
            return shear
        is_intercept = np.arange(len(row)) == 0
        return Shear(np.array([0]), (row + is_intercept)[None]).where(is_intercept, shear)

    @cached_property
    def atom_means(self) -> Means:
        if self.sums.atom_totals is None:
            return {}
        factor = self._unweighted()
        means = np.nan_to_num(self.sums.shift + factor[0] / factor[0, 0])
        alone = {key[0]: float(means[place]) for key, place in self.sums.basis.positions.items() if len(key) == 1}
        # The basis holds what a scale() is given. The scale() itself is centred already.
        alone = {atom: mean for atom, mean in alone.items() if atom[0] not in self.scalings}
        return alone | {key[0]: total / self.count for key, total in self.sums.atom_totals.items()}

    def centring(self, cells: list[Cell]) -> Array:
        return centring(cells, self.atom_means, self.levels, self.sums.basis.inner_scalings | self.scalings)

    @cached_property
    @quietly
    def natural(self) -> Natural:
        size = len(self.cells)
        matrix = np.eye(size + 1)
        if not (self.intercept and all(map(_is_plain, self.cells))):
            matrix[:size, :size] = self.centring(self.cells)
        if self.intercept:
            matrix[0, 1:] = 0
        mixing, at_means = Shear.of(matrix), np.r_[np.zeros(size), -self.centres[-1]]
        spreads = self.moments(mixing.after(self._coding))[1] if mixing.rows.size else self.spreads
        return Natural(self._with_intercept(mixing.inverse(), at_means), spreads[:-1])

    def _group_term(self, index: int) -> GroupTerm:
        grouping = self.formula.groupings[index]
        cells = cells_of(grouping.terms, self.levels, grouping.coding)
        if not cells:
            raise BayesError(messages.nothing_varies(grouping.name))
        coding, mixing = self.sums.basis.coding(cells, self.scalings), self.centring(cells)
        spreads = self.moments(coding)[1], self.moments(coding @ mixing)[1]
        return GroupTerm(grouping.name, cells, sorted_levels(self.sums.levels[index].keys), mixing, *spreads)

    def _slope_coding(self, basis: Basis, group: GroupTerm) -> Array:
        return np.asarray(basis.coding(group.cells, self.scalings) @ group.uncentring)

    def log_jacobian(self) -> float | None:
        """From the response's density to that of its column. NaN if there is none, and None if it was not saved."""
        response, jacobian = self.formula.response, self.sums.jacobian
        if response.kind == "column":
            return 0.0
        sd = self.scalings[response.text][1] if response.kind == "scale" else 1.0
        return None if jacobian is None else jacobian.log_value() - self.count * float(np.log(sd))

    def products(self) -> Products:
        sums, own, fixed, crossed = self.sums, [], [], {}
        codings = [self._of_shifted(self._slope_coding(sums.basis, group)) for group in self.groups]
        used = [sums.slope_columns(index) for index in range(len(codings))]
        places = [{level: place for place, level in enumerate(group.levels)} for group in self.groups]
        for statistics, coding, slopes, place in zip(sums.levels, codings, used, places):
            order = np.argsort([place[key] for key in statistics.keys])
            table = coding[slopes].T @ _cube(statistics, slopes, list(range(len(sums.shift))))[order]
            own.append(table @ coding)
            fixed.append(table @ self._to_centred)
        for statistics, (a, b) in zip(sums.pairs, itertools.combinations(range(len(codings)), 2)):
            sides = zip(*(key.split(KEY_SEPARATOR) for key in statistics.keys))
            first, second = (np.array([places[side][level] for level in levels]) for side, levels in zip((a, b), sides))
            table = codings[a][used[a]].T @ _cube(statistics, used[a], used[b]) @ codings[b][used[b]]
            crossed[a, b] = first, second, table
        return Products(self.factor, own, fixed, crossed, self.count, -self.count * LOG_ROOT_TWO_PI - sums.log_noise)

    def code(self, rows: Observations, response: bool = True, trials: Expression | None = None) -> CodedRows:
        """`trials` replaces the formula's."""
        formula, trials = self.formula, trials or self.formula.trials
        basis = Basis.of(formula, inner_scalings=self.sums.basis.inner_scalings, response=response)
        columns, ones = basis.matrix(rows), np.ones(rows.size)
        self._refuse_new_levels(basis)
        positions = []
        for grouping, group in zip(formula.groupings, self.groups):
            codes, labels = rows.levels(grouping.columns)
            place = {level: position for position, level in enumerate(group.levels)}
            positions.append(np.array([place[label] if label in place else _unseen(label) for label in labels])[codes])
        return CodedRows(
            fixed=basis.coding(self.cells, self.scalings).T @ columns - self.centres[:-1, None],
            offset=self._sum_of(basis, formula.offsets) @ columns,
            response=self._sum_of(basis, [formula.response]) @ columns if response else np.nan * ones,
            trials=trials.evaluate(rows.numbers, {}) * ones if trials else ones,
            seen=rows.numbers.get(EVENT, ones),
            slopes=[self._slope_coding(basis, group).T @ columns for group in self.groups],
            levels=positions,
            times=ones if rows.times is None else rows.times,
            noise=ones if rows.noise is None else rows.noise,
        )

    def _refuse_new_levels(self, basis: Basis) -> None:
        names = {v.text: v.parts[0].text for v in self.formula.predictors() if v.kind == "factor"}
        for text, levels in basis.levels().items():
            known = self.levels.get(text, [])
            if unseen := sorted(set(levels) - set(known)):
                raise BayesError(messages.unseen_level(unseen[0], names.get(text, text), known))


def _unseen(label: str) -> int:
    """A negative number that is the same for the same label, in any batch."""
    return -1 - zlib.crc32(label.encode(errors="surrogatepass"))


def _is_plain(cell: Cell) -> bool:
    """The intercept or a main effect, which an intercept centres by itself."""
    return len(cell) <= 1 and all(variable.kind in ("column", "factor") for variable, _ in cell)


def _cube(statistics: Statistics, left: list[int], right: list[int]) -> Array:
    """The columns 'i j' as an array of shape (keys, left, right); those never seen are zero."""
    position = {name: index for index, name in enumerate(statistics.columns)}
    padded = np.pad(statistics.values, ((0, 0), (0, 1)))
    return padded[:, [[position.get(f"{i} {j}", -1) for j in right] for i in left]]
