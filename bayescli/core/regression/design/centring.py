"""A model's columns with each variable centred before products are taken, so that no origin matters.

    (x - mx)(z - mz) = x:z - mz x - mx z + mx mz Intercept

Each centred column is its own column plus simpler ones. So the map between them has determinant 1, and a variable is
centred within a column only where the model can make those simpler ones.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.expressions.products import factorised
from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.basis import Cell
from bayescli.core.regression.design.contrasts import LOGICAL_LEVELS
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
    found = dict.fromkeys(atom for cell in cells for atom in _product_of(cell).powers)
    return [atom for atom in found if atom[0].kind != "scale" and not (_is_comparison(atom) and atom[1] == _FALSE)]


def centring(cells: Sequence[Cell], means: Means, levels: Mapping[str, Sequence[str]]) -> Array:
    """The matrix M such that X @ M are the centred columns; M @ (their coefficients) are the coefficients of X.

    An atom without a mean is left uncentred. `levels` is what `cells_of` was given: the cells alone do not tell
    whether a factor's levels are all there.
    """
    products = [_product_of(cell) for cell in cells]
    model = _Columns(products, levels)
    matrix = np.eye(len(cells))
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
