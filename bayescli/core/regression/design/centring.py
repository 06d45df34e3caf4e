"""A model's columns with each variable centred before products are taken, so that no origin matters.

    (x - mx)(z - mz) = x:z - mz x - mx z + mx mz Intercept

Each centred column is its own column plus simpler ones. So the map between them has determinant 1, and a variable is
centred within a column only where the model can make those simpler ones.

A variable that is written in several ways, as in x + I((x - 2000)^2), is dealt with first. If the model does not depend
on its origin, each column is multiplied out in x - mx, and only its leading product is kept.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.expressions.polynomials import Polynomial, leading, polynomial_of, product_of
from bayescli.core.expressions.products import factorised
from bayescli.core.expressions.tree import Expression, Scalings
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.basis import Cell
from bayescli.core.regression.design.contrasts import LOGICAL_LEVELS
from bayescli.core.regression.design.shear import Shear
from bayescli.core.regression.design.span import Combination, Indicators, IndicatorSpan

Atom = tuple[Expression, str]
"""What is centred: an expression's value (with the level ""), or the indicator of a factor's level."""
Means = Mapping[tuple[str, str], float]
"""By each atom's text and level."""

_FALSE, _TRUE = LOGICAL_LEVELS
_COMPARISON_LEVELS = (_FALSE, "")
"""A comparison's value is the indicator of its being true."""


def atoms(cells: Sequence[Cell]) -> list[Atom]:
    """The atoms whose means `centring` needs. A scale() has a mean of 0, and a base level is never centred."""
    products = list(map(_product_of, cells))
    found = dict.fromkeys(atom for product in products for atom in product.powers)
    found |= dict.fromkeys((variable, "") for variable in _respelled(_polynomials(products, {}, {})))
    return [atom for atom in found if atom[0].kind != "scale" and not (_is_comparison(atom) and atom[1] == _FALSE)]


def centring(cells: Sequence[Cell], means: Means, levels: Mapping[str, Sequence[str]], scalings: Scalings) -> Array:
    """The matrix M such that X @ M are the centred columns; M @ (their coefficients) are the coefficients of X.

    An atom without a mean is left uncentred. `levels` is what `cells_of` was given: the cells alone do not tell
    whether a factor's levels are all there.
    """
    written = [_product_of(cell) for cell in cells]
    polynomials = _free_of_origin(written, means, levels, scalings)
    if not polynomials:
        return _centred_products(written, means, _Columns(written, levels))
    products = [_leading_product(product, polynomials) for product in written]
    model = _Columns(products, levels)
    centred_already = {(variable.text, "") for polynomial in polynomials.values() for variable in leading(polynomial)}
    other_means = {atom: mean for atom, mean in means.items() if atom not in centred_already}
    to_leading = Shear.of(_multiplied_out(written, polynomials, model)).inverse()
    return to_leading.apply(_centred_products(products, other_means, model))


def _centred_products(products: list[_Product], means: Means, model: _Columns) -> Array:
    matrix = np.eye(len(products))
    for position, product in enumerate(products):
        centres = {atom: means[atom[0].text, atom[1]] for atom in _centrable(product.powers, means, model)}
        for dropped in _sub_products(product.powers, list(centres)):
            # The binomial theorem, for each centred atom.
            weight = math.prod(
                math.comb(product.powers[atom], n) * (-centres[atom]) ** n for atom, n in dropped.items()
            )
            simpler = model.combination(product.powers - dropped)
            assert simpler is not None
            matrix[simpler.positions, position] += product.constant * weight * simpler.weights
    return matrix


class _Product(NamedTuple):
    constant: float
    powers: Counter[Atom]


def _product_of(cell: Cell) -> _Product:
    constant, powers = 1.0, Counter[Atom]()
    for variable, level in cell:
        product = factorised(variable)
        constant *= product.constant
        for multiplicand in product.multiplicands:
            atom = (multiplicand, "" if (variable.kind, level) == ("logical", _TRUE) else level)
            # An indicator is its own square.
            powers[atom] = 1 if _is_indicator(atom) else powers[atom] + 1
    return _Product(constant, powers)


def _is_comparison(atom: Atom) -> bool:
    return atom[0].kind in COMPARISONS


def _is_indicator(atom: Atom) -> bool:
    return atom[0].kind == "factor" or _is_comparison(atom)


def _sub_products(powers: Counter[Atom], centred: list[Atom]) -> Iterator[Counter[Atom]]:
    """Each way to drop some of the centred atoms from a product, as how many of each are dropped."""
    for counts in itertools.product(*(range(powers[atom] + 1) for atom in centred)):
        if any(counts):
            yield Counter({atom: count for atom, count in zip(centred, counts) if count})


_Numbers = frozenset[tuple[Atom, int]]
"""The numeric atoms of a product, with their powers."""


class _Sum(NamedTuple):
    positions: Array
    weights: Array


class _Columns:
    """A model's columns as symbols. Only those with the same numeric atoms can add up to another product."""

    def __init__(self, products: list[_Product], levels: Mapping[str, Sequence[str]]) -> None:
        factors = {
            atom[0]: _COMPARISON_LEVELS if _is_comparison(atom) else levels[atom[0].text]
            for product in products
            for atom in filter(_is_indicator, product.powers)
        }
        self._level_counts = list(map(len, factors.values()))
        self._indicators = {
            (factor, level): (number, place)
            for number, factor in enumerate(factors)
            for place, level in enumerate(factors[factor])
        }
        self._positions: dict[_Numbers, dict[Indicators, int]] = {}
        for position, product in enumerate(products):
            numbers, indicators = self._split(product.powers)
            self._positions.setdefault(numbers, {}).setdefault(indicators, position)
        self._spans: dict[_Numbers, IndicatorSpan] = {}
        self._sums: dict[tuple[_Numbers, Indicators], _Sum | None] = {}
        self._constants = np.array([product.constant for product in products])

    def _split(self, powers: Counter[Atom]) -> tuple[_Numbers, Indicators]:
        numbers = frozenset((atom, power) for atom, power in powers.items() if not _is_indicator(atom))
        return numbers, tuple(sorted(self._indicators[atom] for atom in powers if _is_indicator(atom)))

    def has(self, powers: Counter[Atom]) -> bool:
        numbers, indicators = self._split(powers)
        return indicators in self._positions.get(numbers, {})

    def combination(self, powers: Counter[Atom]) -> _Sum | None:
        """The columns that add up to the product, or None if it is outside their span."""
        key = self._split(powers)
        if key not in self._sums:
            self._sums[key] = None
            if weights := self._solved(*key):
                positions = np.array(list(weights))
                self._sums[key] = _Sum(positions, np.array(list(weights.values())) / self._constants[positions])
        return self._sums[key]

    def _solved(self, numbers: _Numbers, indicators: Indicators) -> Combination | None:
        alike = self._positions.get(numbers, {})
        if indicators in alike:
            return {alike[indicators]: 1.0}
        if numbers not in self._spans:
            self._spans[numbers] = IndicatorSpan(alike, self._level_counts)
        return self._spans[numbers].combination(indicators)


def _centrable(powers: Counter[Atom], means: Means, model: _Columns) -> list[Atom]:
    """The atoms to centre within one column. Numbers have the first claim, since only they have an origin."""

    def can_be_made(dropped: Counter[Atom]) -> bool:
        if all(map(_is_indicator, dropped)):
            return model.has(powers - dropped)
        return model.combination(powers - dropped) is not None

    chosen: list[Atom] = []
    for atom in sorted(powers, key=lambda atom: (_is_indicator(atom), atom[0].text)):
        if (atom[0].text, atom[1]) in means:
            needed = (dropped for dropped in _sub_products(powers, [*chosen, atom]) if atom in dropped)
            if all(map(can_be_made, needed)):
                chosen.append(atom)
    return chosen


_Polynomials = dict[Atom, Polynomial]


def _polynomials(products: list[_Product], means: Means, scalings: Scalings) -> _Polynomials:
    """The atoms that are polynomials, in variables less their means."""
    found = {}
    for atom in dict.fromkeys(atom for product in products for atom in product.powers):
        origins = {part: means.get((part.text, ""), 0.0) for part in atom[0].walk()}
        if polynomial := polynomial_of(atom[0], origins, scalings):
            found[atom] = polynomial
    return found


def _respelled(polynomials: _Polynomials) -> list[Expression]:
    """The variables that stand in more than one atom, or in one that is not linear."""
    uses = Counter[Expression]()
    for highest in map(leading, polynomials.values()):
        uses.update(dict.fromkeys(highest, len(highest)))
    return [variable for variable, count in uses.items() if count > 1]


def _free_of_origin(
    written: list[_Product], means: Means, levels: Mapping[str, Sequence[str]], scalings: Scalings
) -> _Polynomials:
    """The atoms of those respelled variables whose every power has the next lower one in the model."""
    polynomials = _polynomials(written, means, scalings)
    free = {variable for variable in _respelled(polynomials) if (variable.text, "") in means}
    while polynomials := {atom: found for atom, found in polynomials.items() if free.issuperset(leading(found))}:
        products = [_leading_product(product, polynomials) for product in written]
        model = _Columns(products, levels)
        bound = {
            atom[0]
            for product in products
            for atom in product.powers
            if atom[0] in free and model.combination(product.powers - Counter([atom])) is None
        }
        if not bound:
            break
        free -= bound
    return polynomials


def _leading_product(product: _Product, polynomials: _Polynomials) -> _Product:
    constant, powers = product.constant, Counter[Atom]()
    for atom in product.powers.elements():
        if atom in polynomials:
            highest = leading(polynomials[atom])
            constant *= polynomials[atom][highest]
            powers.update((variable, "") for variable in highest)
        else:
            powers[atom] += 1
    return _Product(constant, powers)


def _multiplied_out(written: list[_Product], polynomials: _Polynomials, model: _Columns) -> Array:
    """The matrix that makes the written columns from their leading products, which are the `model`."""
    matrix = np.eye(len(written))
    for position, (constant, powers) in enumerate(written):
        others = Counter(atom for atom in powers.elements() if atom not in polynomials)
        whole = product_of(polynomials[atom] for atom in powers.elements() if atom in polynomials)
        del whole[leading(whole)]
        for monomial, weight in whole.items():
            simpler = model.combination(others + Counter((variable, "") for variable in monomial))
            assert simpler is not None
            matrix[simpler.positions, position] += constant * weight * simpler.weights
    return matrix
