"""An expression seen as a constant times a product: x^2/100 is 0.01 times x times x."""

import math
from typing import NamedTuple

from bayescli.core.expressions.tree import Expression

HIGHEST_POWER = 12
"""A higher power is kept whole. No polynomial of such a degree can be fitted in floating point."""


class Factorised(NamedTuple):
    constant: float
    multiplicands: tuple[Expression, ...]
    """Each as often as its power."""


def factorised(expression: Expression) -> Factorised:
    """Whatever is no product, such as log(x) or x + 1, is its own only multiplicand."""
    product = _multiplied_out(expression)
    if product is None or product.constant == 0 or not math.isfinite(product.constant):
        return Factorised(1.0, (expression,))
    return product


def _multiplied_out(expression: Expression) -> Factorised | None:
    if (value := constant_value(expression)) is not None:
        return Factorised(value, ())
    if expression.kind in ("I", "plus", "logical"):
        return factorised(expression.parts[0])
    if expression.kind not in ("negate", "*", "/", "^"):
        return None
    first = factorised(expression.parts[0])
    if expression.kind == "negate":
        return Factorised(-first.constant, first.multiplicands)
    second = factorised(expression.parts[1])
    if expression.kind == "*":
        return Factorised(first.constant * second.constant, first.multiplicands + second.multiplicands)
    if second.multiplicands:
        return None
    if expression.kind == "/":
        return Factorised(first.constant / second.constant, first.multiplicands)
    power = second.constant
    if power != int(power) or not 1 <= power * len(first.multiplicands) <= HIGHEST_POWER:
        return None
    return Factorised(math.prod([first.constant] * int(power)), first.multiplicands * int(power))


def constant_value(expression: Expression) -> float | None:
    """None if it depends on the rows."""
    if any(part.kind in ("column", "scale") for part in expression.walk()):
        return None
    return float(expression.evaluate({}, {}))
