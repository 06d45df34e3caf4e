"""An expression seen as a polynomial in what it does arithmetic on: (x - 2000)^2 and scale(x) are polynomials in x.

Only polynomials with a leading product count, one that all their others divide. x + z has none.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from bayescli.core.expressions.operations import COMPARISONS
from bayescli.core.expressions.products import HIGHEST_POWER, constant_value
from bayescli.core.expressions.tree import Expression, Scalings

Monomial = tuple[Expression, ...]
"""Its variables in sorted order, each as often as its power."""
Polynomial = dict[Monomial, float]

_ARITHMETIC = ("I", "plus", "negate", "scale", "+", "-", "*", "/", "^")


def polynomial_of(expression: Expression, origins: Mapping[Expression, float], scalings: Scalings) -> Polynomial | None:
    """In each variable less its origin. None if it is no polynomial, or a constant.

    Missing origins and scalings count as changing nothing, which is enough to tell the leading product.
    """
    found = _expanded(expression, origins, scalings)
    if found is None or not leading(found) or not all(map(math.isfinite, found.values())):
        return None
    return found


def leading(polynomial: Polynomial) -> Monomial:
    return max(polynomial, key=len, default=())


def product_of(polynomials: Iterable[Polynomial]) -> Polynomial:
    product: Polynomial = {(): 1.0}
    for polynomial in polynomials:
        pairs = ((first + second, a * b) for first, a in product.items() for second, b in polynomial.items())
        product = _collected(pairs)
    return product


def _collected(terms: Iterable[tuple[Monomial, float]]) -> Polynomial:
    total: Polynomial = {}
    for variables, weight in terms:
        monomial = tuple(sorted(variables))
        total[monomial] = total.get(monomial, 0.0) + weight
    return {monomial: weight for monomial, weight in total.items() if weight}


def _expanded(expression: Expression, origins: Mapping[Expression, float], scalings: Scalings) -> Polynomial | None:
    if (value := constant_value(expression)) is not None:
        return {(): value}
    if expression.kind in (*COMPARISONS, "factor", "logical"):
        # An indicator has no origin.
        return None
    if expression.kind not in _ARITHMETIC:
        return {(expression,): 1.0, (): origins.get(expression, 0.0)}
    parts = []
    for part in expression.parts:
        if (polynomial := _expanded(part, origins, scalings)) is None:
            return None
        parts.append(polynomial)
    found = _combined(expression, parts, scalings)
    return found if found and _has_leading_product(found) else None


def _combined(expression: Expression, parts: list[Polynomial], scalings: Scalings) -> Polynomial | None:
    first, last = parts[0], parts[-1]
    match expression.kind:
        case "negate":
            return _times(first, -1)
        case "scale":
            mean, sd = scalings.get(expression.text, (0.0, 1.0))
            return _times(_collected([*first.items(), ((), -mean)]), 1 / sd)
        case "+":
            return _collected([*first.items(), *last.items()])
        case "-":
            return _collected([*first.items(), *_times(last, -1).items()])
        case "*":
            return product_of(parts) if len(leading(first)) + len(leading(last)) <= HIGHEST_POWER else None
        case "/":
            return None if leading(last) or not last[()] else _times(first, 1 / last[()])
        case "^":
            if leading(last) or not last[()].is_integer() or not 1 <= last[()] * len(leading(first)) <= HIGHEST_POWER:
                return None
            return product_of([first] * int(last[()]))
    return first


def _times(polynomial: Polynomial, constant: float) -> Polynomial:
    return {monomial: weight * constant for monomial, weight in polynomial.items()}


def _has_leading_product(polynomial: Polynomial) -> bool:
    highest = Counter(leading(polynomial))
    return all(Counter(monomial) <= highest for monomial in polynomial)
