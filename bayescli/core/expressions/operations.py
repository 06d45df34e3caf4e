"""The functions and operators that an expression may hold, each with its derivatives."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.numerics.arrays import Array
from bayescli.core.numerics.special import LOG_ROOT_TWO_PI, expit


class Operation(NamedTuple):
    value: Callable[..., Array]
    partials: tuple[Callable[..., Array | float], ...]
    """The derivative in each argument, as a function of all the arguments."""
    slope_from_value: Callable[[Array], Array] | None = None
    """The same for one argument, where the value gives it more cheaply."""


def _power_in_base(base: Array, exponent: Array) -> Array:
    if np.size(exponent) == 1 and exponent != 0:
        return np.asarray(exponent * base ** (exponent.item() - 1))
    # x^0 is constant, even at 0, where the general rule gives 0 times infinity.
    return np.where(exponent == 0, 0.0, exponent * base ** (exponent - 1))


def _power_in_exponent(base: Array, exponent: Array) -> Array:
    return np.where(base == 0, 0.0, base**exponent * np.log(base))


def _comparison(test: Callable[..., Array]) -> Operation:
    """A step, which is flat on both sides. What is undefined is neither true nor false."""

    def value(a: Array, b: Array) -> Array:
        return np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))

    return Operation(value, (lambda a, b: 0.0, lambda a, b: 0.0))


def _choice(test: Array, if_true: Array, if_false: Array) -> Array:
    chosen = np.where(test != 0, if_true, if_false)
    return np.where(np.isnan(test), np.nan, chosen) if np.isnan(test).any() else chosen


_UNCHANGED = Operation(np.asarray, (lambda x: 1.0,))
FUNCTIONS = {
    "log": Operation(np.log, (lambda x: 1 / x,)),
    "log2": Operation(np.log2, (lambda x: 1 / (x * np.log(2)),)),
    "log10": Operation(np.log10, (lambda x: 1 / (x * np.log(10)),)),
    "log1p": Operation(np.log1p, (lambda x: 1 / (1 + x),)),
    "exp": Operation(np.exp, (np.exp,), np.asarray),
    "sqrt": Operation(np.sqrt, (lambda x: 1 / (2 * np.sqrt(x)),)),
    "abs": Operation(np.abs, (np.sign,)),
    "I": _UNCHANGED,
}
"""Those that R's formulas have too."""
MODEL_FUNCTIONS = {
    "logit": Operation(special.logit, (lambda p: 1 / (p * (1 - p)),)),
    "expit": Operation(expit, (lambda x: expit(x) * expit(-x),), lambda p: p * (1 - p)),
    "phi": Operation(special.ndtr, (lambda x: np.exp(-x * x / 2 - LOG_ROOT_TWO_PI),)),
    "sin": Operation(np.sin, (np.cos,)),
    "cos": Operation(np.cos, (lambda x: -np.sin(x),)),
    "tan": Operation(np.tan, (lambda x: 1 / np.cos(x) ** 2,)),
    "asin": Operation(np.arcsin, (lambda x: 1 / np.sqrt(1 - x * x),)),
    "acos": Operation(np.arccos, (lambda x: -1 / np.sqrt(1 - x * x),)),
    "atan": Operation(np.arctan, (lambda x: 1 / (1 + x * x),)),
    "min": Operation(np.minimum, (lambda a, b: a <= b, lambda a, b: a > b)),
    "max": Operation(np.maximum, (lambda a, b: a >= b, lambda a, b: a < b)),
    "if": Operation(_choice, (lambda test, a, b: 0.0, lambda test, a, b: test != 0, lambda test, a, b: test == 0)),
}
COMPARISONS = {
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
    "<": _comparison(np.less),
    ">": _comparison(np.greater),
    "<=": _comparison(np.less_equal),
    ">=": _comparison(np.greater_equal),
}
ARITHMETIC = {
    "+": Operation(np.add, (lambda a, b: 1.0, lambda a, b: 1.0)),
    "-": Operation(np.subtract, (lambda a, b: 1.0, lambda a, b: -1.0)),
    "*": Operation(np.multiply, (lambda a, b: b, lambda a, b: a)),
    "/": Operation(np.divide, (lambda a, b: 1 / b, lambda a, b: -a / b / b)),
    "^": Operation(np.power, (_power_in_base, _power_in_exponent)),
    "negate": Operation(np.negative, (lambda x: -1.0,)),
    "plus": _UNCHANGED,
}
RANGES: dict[str, tuple[float, float]] = dict.fromkeys(("exp", "sqrt", "abs", "sd"), (0, np.inf))
"""Of the operations whose values are bounded."""
RANGES |= dict.fromkeys(("expit", "phi", *COMPARISONS), (0, 1))
OPERATIONS = FUNCTIONS | MODEL_FUNCTIONS | COMPARISONS | ARITHMETIC | {"logical": _UNCHANGED}
"""`logical` marks a comparison that a model treats as a factor."""
