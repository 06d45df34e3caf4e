"""Derivatives agree with differences."""

import numpy as np
import pytest

from bayescli.core.expressions.operations import OPERATIONS
from bayescli.core.expressions.tree import Expression
from bayescli.read.arguments.formula import parse_formula

COLUMNS = {"x": np.array([0.3, 1.7, 4.0]), "z": np.array([2.5, 0.4, 1.1]), "minus": np.array([-3.0, -0.5, -1.0])}
SCALINGS = {"scale(log(x))": (0.4, 2.5)}


def parsed(text):
    return parse_formula(f"{text} ~ 1", [], lambda name: False).response


def difference(expression, column, step=1e-6):
    above, below = (expression.evaluate(COLUMNS | {column: COLUMNS[column] + s}, SCALINGS) for s in (step, -step))
    return (above - below) / (2 * step)


@pytest.mark.parametrize("column", ["x", "z"])
@pytest.mark.parametrize("kind", OPERATIONS)
def test_every_operation(kind, column):
    arguments = (parsed("I(x/5)"), parsed("I(z/5)"), parsed("I(x*z)"))[: len(OPERATIONS[kind].partials)]
    expression = Expression(kind, kind, arguments)
    assert expression.slope(column, COLUMNS, {}) == pytest.approx(difference(expression, column), rel=1e-7)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize(
    "text", ["x", "log(x / (1 + x))", "scale(log(x)) * z", "minus^2", "abs(minus)^x", "x^x - 2^z", "(x > 1) * sqrt(x)"]
)
def test_chain_rule(text, column):
    slope = parsed(text).slope(column, COLUMNS, SCALINGS)
    assert slope.shape == (3,)
    assert slope == pytest.approx(difference(parsed(text), column), rel=1e-7)


def test_powers_of_zero():
    zero = {"x": np.zeros(1), "z": np.full(1, 2.0)}
    assert [parsed(text).slope("x", zero, {})[0] for text in ("x^0", "x^1", "x^2")] == [0, 1, 0]
    assert parsed("x^z").slope("z", zero, {})[0] == 0
