"""What goes wrong when a variable lies far from zero, in units of its own spread.

A power or product is computed as written, and centred afterwards. Of x^d, the part that the lower powers do not give
is about (sd / mean)^d of the whole, so rounding may leave it few digits or none.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescli.core.expressions.polynomials import leading, polynomial_of, product_of
from bayescli.core.expressions.tree import Expression
from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.basis import Cell, cell_name
from bayescli.core.regression.design.design import Design
from bayescli.errors import BayesError
from bayescli.messages import regression as messages

_ROUNDING = 1e-16  # of a number's size
_LOST, _DOUBTFUL = 1e-3, 1e-7
"""Shares of a centred column that are rounding. Between the two, it depends on how closely the model fits."""
_HARMLESS = 0.1  # of the residuals' sd: so much rounding in the fitted values adds half a percent to sigma
_FAR = 3.0  # sds from a variable's mean to zero, at which its slope and an intercept are 95% correlated


class RoundedProduct(NamedTuple):
    cell: Cell
    powers: Counter[Expression]
    rounding: float
    """In each of its values."""
    share: float
    """That, over the spread that it has when centred."""


def refuse_lost_digits(design: Design, is_linear: bool, dependent: list[str]) -> None:
    """`is_linear`: the link is the identity. `dependent`: columns that seem so, perhaps only through rounding."""
    if design.sums.atom_totals is None:
        # A result that was saved before products were centred keeps its figures.
        return
    fixed = list(_doubtful(design, design.cells))
    for product in fixed:
        if product.share > _LOST or cell_name(product.cell) in dependent[-1:]:
            raise _refusal(design, product)
    if fixed and is_linear and design.count > len(design.cells):
        slopes, residual_sd = _centred_fit(design)
        for product in fixed:
            if abs(slopes[design.cells.index(product.cell)]) * product.rounding > _HARMLESS * residual_sd:
                raise _refusal(design, product)
    for group in design.groups:
        for product in _doubtful(design, group.cells):
            # The levels' sums are of squares, which lose twice the digits.
            place = group.cells.index(product.cell)
            in_squares = _ROUNDING * (group.spreads[place] * product.share / product.rounding) ** 2
            if max(product.share, in_squares) > _LOST:
                raise _refusal(design, product)


def _doubtful(design: Design, cells: list[Cell]) -> Iterator[RoundedProduct]:
    products = {place: found for place, cell in enumerate(cells) if (found := _leading_product(design, cell))}
    if not products:
        return
    coding = design.sums.basis.coding(cells, design.scalings)
    roundings = _ROUNDING * design.basis_sizes() @ np.abs(coding)
    spreads = design.moments(coding @ design.centring(cells))[1]
    for place, (constant, powers) in products.items():
        sds = [_sd(design, variable) for variable in powers.elements()]
        if 0 in sds:
            continue
        # The centred square of a variable with two values may be constant, through no fault of rounding.
        spread = np.fmax(spreads[place], abs(constant) * math.prod(sds))
        if roundings[place] > _DOUBTFUL * spread:
            yield RoundedProduct(cells[place], powers, roundings[place], roundings[place] / spread)


def _leading_product(design: Design, cell: Cell) -> tuple[float, Counter[Expression]] | None:
    """Its constant and its variables' powers, if it multiplies numbers."""
    if all(variable.kind in ("column", "factor") for variable, _ in cell) and sum(not level for _, level in cell) < 2:
        return None
    scalings = design.sums.basis.inner_scalings | design.scalings
    whole = product_of(filter(None, (polynomial_of(variable, {}, scalings) for variable, _ in cell)))
    highest = leading(whole)
    return (whole[highest], Counter(highest)) if len(highest) > 1 else None


def _sd(design: Design, variable: Expression) -> float:
    """NaN if it stands only inside other columns."""
    basis = design.sums.basis
    if ((variable.text, ""),) not in basis.positions:
        return np.nan
    return float(design.moments(basis.coding([((variable, ""),)], design.scalings))[1][0])


def _centred_fit(design: Design) -> tuple[Array, float]:
    """The least-squares slopes of the centred columns, and the residual sd of a row of average weight."""
    columns, response = design.factor[:, :-1] @ design.centring(design.cells), design.factor[:, -1]
    if design.intercept:
        columns[0, 1:] = 0
    lengths = np.linalg.norm(columns, axis=0)
    lengths[lengths == 0] = 1
    slopes = np.linalg.lstsq(columns / lengths, response)[0] / lengths
    spare_weight = design.sums.factor[0, 0] ** 2 * (1 - len(design.cells) / design.count)
    return slopes, float(np.linalg.norm(columns @ slopes - response) / np.sqrt(spare_weight))


def _origin(design: Design, variable: Expression) -> float:
    """A round number within about an sd of its mean. NaN if the sums do not tell."""
    unscaled = design.atom_means.get((variable.text, ""), np.nan), _sd(design, variable)
    mean, sd = design.scalings.get(f"scale({variable.text})", unscaled)
    return float(round(mean, -math.floor(math.log10(sd)) if sd > 0 else 0))


def _refusal(design: Design, product: RoundedProduct) -> BayesError:
    parts = [(variable.text, _origin(design, variable), power) for variable, power in product.powers.items()]
    return BayesError(messages.lost_digits(cell_name(product.cell), parts))


def far_pivots(design: Design) -> list[str]:
    """Warnings of group slopes that have no intercept in their term, and so turn about a zero far from the data."""
    warnings = []
    for group in design.groups:
        is_centred = np.count_nonzero(group.uncentring, axis=0) > 1
        cells = [] if () in group.cells else [cell for cell, centred in zip(group.cells, is_centred) if not centred]
        for variable in dict.fromkeys(variable for cell in cells for variable, level in cell if not level):
            if abs(design.atom_means.get((variable.text, ""), 0.0)) > _FAR * _sd(design, variable) > 0:
                warnings.append(messages.far_pivot(group.name, variable.text, _origin(design, variable)))
    return warnings
