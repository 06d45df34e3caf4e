"""A model's columns, with base levels and scalings applied: from the sums, and for rows."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.tree import Scalings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.regression.design.basis import Basis, cell_name, cells_of, sorted_levels
from bayescli.core.regression.design.contrasts import Term
from bayescli.core.regression.design.formula import Observations
from bayescli.core.regression.design.sums import Sums, triangular
from bayescli.core.statistics import KEY_SEPARATOR, Statistics
from bayescli.errors import BayesError
from bayescli.text import listing


class GroupTerm(NamedTuple):
    name: str
    slopes: list[str]
    levels: list[str]
    spreads: Array

    def _suffixes(self) -> list[str]:
        return ["" if slope == "Intercept" else f":{slope}" for slope in self.slopes]

    def sd_names(self) -> list[str]:
        return [f"sd_{self.name}{suffix}" for suffix in self._suffixes()]

    def correlation_names(self) -> list[str]:
        return [f"cor_{self.name}:{first}:{second}" for first, second in itertools.combinations(self.slopes, 2)]

    def effect_names(self) -> list[str]:
        return [f"{self.name}[{level}]{suffix}" for suffix in self._suffixes() for level in self.levels]


class Products(NamedTuple):
    """Weighted cross-products. X is centred if there is an intercept, and the response is its last column."""

    factor: Array
    own: list[Array]
    """Z'Z for each level of each grouping: (levels, slopes, slopes)."""
    fixed: list[Array]
    """Z'X: (levels, slopes, columns)."""
    crossed: dict[tuple[int, int], tuple[Array, Array, Array]]
    """For two groupings: the levels of each pair that occurs, and its (pairs, slopes, slopes)."""


class CodedRows(NamedTuple):
    """Arrays have rows last."""

    fixed: Array
    """Centred like the products."""
    offset: Array
    response: Array
    trials: Array
    slopes: list[Array]
    levels: list[Array]
    """Positions among each grouping's levels; -1 for one that the fit has not seen."""
    times: Array
    noise: Array

    @staticmethod
    def joined(parts: list[CodedRows]) -> CodedRows:
        def join(values: tuple[Array, ...]) -> Array:
            return values[0] if len(values) == 1 else np.concatenate(values, axis=-1)

        fields = [
            [join(group) for group in zip(*field)] if isinstance(field[0], list) else join(field)
            for field in zip(*parts)
        ]
        return CodedRows._make(fields)

    def take(self, rows: Array | slice) -> CodedRows:
        return CodedRows._make([part[..., rows] for part in f] if isinstance(f, list) else f[..., rows] for f in self)


class Design:
    @quietly
    def __init__(self, sums: Sums, centre_response: bool = True) -> None:
        self.formula, self.sums, self.count = sums.formula, sums, sums.count
        if not np.isfinite(sums.factor).all():
            raise BayesError("the squares of these values overflow; rescale the largest columns")
        self.intercept = () in self.formula.terms
        self.levels = sums.basis.levels()
        self.scalings: Scalings = {}
        for key, position in sums.basis.positions.items():
            if len(key) == 1 and key[0][0].startswith("scale(") and sums.basis.products[key[0][0],][0].kind == "scale":
                mean, sd = self._moments(np.eye(len(sums.shift))[:, [position]])
                if not sd[0] > 0:
                    raise BayesError(f"{key[0][0]} divides by a standard deviation of 0")
                self.scalings[key[0][0]] = float(mean[0]), float(sd[0])
        self.names, coding = self._coding(sums.basis, self.formula.terms)
        if not self.names and not self.formula.groupings:
            raise BayesError("the formula has no terms to estimate")
        coding = np.c_[
            coding, self._sum_of(sums.basis, self.formula.response) - self._sum_of(sums.basis, *self.formula.offsets)
        ]
        self.means, self.spreads = self._moments(coding)
        self.centres = self.means * self.intercept
        self.centres[0] *= not self.intercept
        self.centres[-1] *= centre_response
        # From the shifted columns to the centred ones, without ever forming a large offset twice.
        self._to_centred = coding.copy()
        self._to_centred[0] = (sums.shift @ coding + coding[0]) - self.centres
        self.factor = triangular((sums.factor @ self._to_centred).T)
        self.groups = []
        for grouping, statistics in zip(self.formula.groupings, sums.levels):
            slopes, matrix = self._coding(sums.basis, grouping.terms)
            self.groups.append(
                GroupTerm(grouping.name, slopes, sorted_levels(statistics.keys), self._moments(matrix)[1])
            )

    def _coding(self, basis: Basis, terms: tuple[Term, ...]) -> tuple[list[str], Array]:
        cells = cells_of(terms, self.levels)
        return list(map(cell_name, cells)), basis.coding(cells, self.scalings)

    def _sum_of(self, basis: Basis, *variables: object) -> Array:
        terms = tuple(
            (variable,) for variable in (self.formula.response, *self.formula.offsets) if variable in variables
        )
        return np.asarray(self._coding(basis, terms)[1].sum(axis=1))

    def _moments(self, coding: Array) -> tuple[Array, Array]:
        """The columns' means and standard deviations; the sd of a constant column is 0."""
        factor, count = self.sums.factor, self.count
        means = np.nan_to_num(self.sums.shift @ coding + factor[0] @ coding / factor[0, 0])
        squares = ((factor[1:] @ coding) ** 2).sum(axis=0) / factor[0, 0] ** 2
        spreads = np.nan_to_num(np.sqrt(squares * count / (count - 1)), posinf=0)
        return means, np.where(spreads > 4e-16 * np.abs(means), spreads, 0.0)

    def uncentring(self) -> Array:
        """Takes (coefficients of the centred columns, -1) to the coefficients in the data's units."""
        matrix = np.eye(len(self.names), len(self.names) + 1)
        if self.intercept:
            matrix[0, 1:] = -self.centres[1:]
        return matrix

    def products(self) -> Products:
        sums, own, fixed = self.sums, [], []
        codings = [self._coding(sums.basis, grouping.terms)[1] for grouping in self.formula.groupings]
        used = [sums.slope_columns(index) for index in range(len(codings))]
        places = [{level: place for place, level in enumerate(group.levels)} for group in self.groups]
        for statistics, coding, slopes, place in zip(sums.levels, codings, used, places):
            order = np.argsort([place[key] for key in statistics.keys])
            table = coding[slopes].T @ _cube(statistics, slopes, list(range(len(sums.shift))))[order]
            own.append(table @ coding + table[..., :1] * (sums.shift @ coding))
            fixed.append(table @ self._to_centred)
        crossed = {}
        for statistics, (a, b) in zip(sums.pairs, itertools.combinations(range(len(codings)), 2)):
            sides = zip(*(key.split(KEY_SEPARATOR) for key in statistics.keys))
            first, second = (np.array([places[side][level] for level in levels]) for side, levels in zip((a, b), sides))
            crossed[a, b] = (
                first,
                second,
                codings[a][used[a]].T @ _cube(statistics, used[a], used[b]) @ codings[b][used[b]],
            )
        return Products(self.factor, own, fixed, crossed)

    def code(self, rows: Observations, response: bool = True) -> CodedRows:
        formula = self.formula
        for variable in formula.predictors():
            if variable.kind == "factor":
                name, known = variable.parts[0].text, self.levels.get(variable.text, [])
                if unseen := sorted(set(rows.labels[name][1]) - set(known)):
                    raise BayesError(f"the fit has never seen '{unseen[0]}' in {name}; its levels are {listing(known)}")
        basis = Basis.of(formula, inner_scalings=self.sums.basis.inner_scalings, response=response)
        columns, ones = basis.matrix(rows), np.ones(rows.size)

        def coded(terms: tuple[Term, ...]) -> Array:
            return np.asarray(self._coding(basis, terms)[1].T @ columns)

        positions = []
        for grouping, group in zip(formula.groupings, self.groups):
            codes, labels = rows.levels(grouping.columns)
            place = {level: position for position, level in enumerate(group.levels)}
            positions.append(np.array([place.get(label, -1) for label in labels])[codes])
        trials = formula.trials.evaluate(rows.numbers, {}) * ones if formula.trials else ones
        return CodedRows(
            coded(formula.terms) - self.centres[:-1, None],
            self._sum_of(basis, *formula.offsets) @ columns,
            self._sum_of(basis, formula.response) @ columns if response else np.nan * ones,
            trials,
            [coded(grouping.terms) for grouping in formula.groupings],
            positions,
            ones if rows.times is None else rows.times,
            ones if rows.noise is None else rows.noise,
        )


def _cube(statistics: Statistics, left: list[int], right: list[int]) -> Array:
    """The columns 'i j' as an array of shape (keys, left, right); those never seen are zero."""
    position = {name: index for index, name in enumerate(statistics.columns)}
    padded = np.pad(statistics.values, ((0, 0), (0, 1)))
    return padded[:, [[position.get(f"{i} {j}", -1) for j in right] for i in left]]
