"""Centred columns span the same model, and do not depend on an origin that the model does not depend on."""

import itertools
import time

import numpy as np
import pytest

from bayescli.core.expressions.tree import Expression
from bayescli.core.regression.design.basis import Basis, cell_name, cells_of
from bayescli.core.regression.design.centring import atoms, centring
from bayescli.core.regression.design.formula import Observations
from bayescli.read.arguments.formula import parse_formula

SIZE = 200
RANDOM = np.random.default_rng(3)
NUMBERS = {name: RANDOM.normal(1, 2, SIZE) for name in ("x", "z", "w")}
LABELS = {"a": (RANDOM.integers(3, size=SIZE), ["p", "q", "r"]), "b": (RANDOM.integers(2, size=SIZE), ["s", "t"])}


def model(right_side, shift=0.0):
    """The columns' names, X and M."""
    formula = parse_formula(f"y ~ {right_side}", [], LABELS.__contains__)
    rows = Observations(SIZE, NUMBERS | {"x": NUMBERS["x"] + shift}, LABELS)
    basis = Basis.of(formula, response=False)
    raw = basis.matrix(rows)
    cells = cells_of(formula.terms, basis.levels())
    means = {}
    for expression, level in atoms(cells):
        if level:
            codes, labels = LABELS[expression.parts[0].text]
            means[expression.text, level] = np.mean(codes == labels.index(level))
        else:
            means[expression.text, level] = expression.evaluate(rows.numbers, {}).mean()
    return list(map(cell_name, cells)), raw.T @ basis.coding(cells, {}), centring(cells, means, basis.levels(), {})


def centred(right_side, shift=0.0):
    _, columns, matrix = model(right_side, shift)
    return columns @ matrix


def less_mean(values):
    return values - values.mean()


def test_products_are_of_centred_variables():
    names, columns, matrix = model("x * z * b + I(x^2 / 10)")
    x, z, b = less_mean(NUMBERS["x"]), less_mean(NUMBERS["z"]), less_mean(LABELS["b"][0])
    found = dict(zip(names, (columns @ matrix).T))
    wanted = {"Intercept": np.ones(SIZE), "b[t]": b, "x:z": x * z, "x:z:b[t]": x * z * b, "I(x^2/10)": x * x / 10}
    for name, values in wanted.items():
        assert found[name] == pytest.approx(values)


def test_a_slope_for_each_level_keeps_its_indicator():
    names, columns, matrix = model("a + a:x")
    assert (columns @ matrix)[:, names.index("a[p]:x")] == pytest.approx(
        (LABELS["a"][0] == 0) * less_mean(NUMBERS["x"])
    )


@pytest.mark.parametrize(
    "right_side",
    [
        "0 + a + x",
        "a + a:x",
        "a * x",
        "x * z * a",
        "x + I(x^2)",
        "x + I(x * x) + I(-x^3 / 7)",
        "x + z + I(x * z)",
        "0 + a:b + a:b:x",
        "a * b + a:b:x",
        "a / (x + I(x^2))",
        "0 + z + x:z",
        "I(x / 10) * log(abs(z))",
        "I(z > 0) / x",
        "0 + I(z > 0) + x",
        "I(z > 0) + x + I(x * (z > 0))",
    ],
)
def test_the_calendars_origin_does_not_matter(right_side):
    assert centred(right_side, 2020) == pytest.approx(centred(right_side), abs=1e-5)


@pytest.mark.parametrize("right_side", ["0 + x", "x:z", "I(x^2)", "0 + a", "a:x", "0 + x + z", "I(x^0.5 > 1):z - 1"])
def test_what_has_no_margin_stays(right_side):
    names, _, matrix = model(right_side)
    assert (matrix == np.eye(len(names))).all()


def test_generated_models():
    random, free_of_origin = np.random.default_rng(8), 0
    variables = ["x", "z", "a", "b", "I(x^2)", "I(w > 0)"]
    terms = [":".join(chosen) for size in (1, 2, 3) for chosen in itertools.combinations(variables, size)]
    for _ in range(400):
        parts = [
            term.replace(":", random.choice([":", "*", "/"])) for term in random.choice(terms, random.integers(1, 4))
        ]
        right_side = " + ".join([random.choice(["0", "1"]), *parts])
        _, columns, matrix = model(right_side)
        assert np.linalg.det(matrix) == pytest.approx(1), right_side
        both = np.c_[columns, model(right_side, 3)[1]]
        if np.linalg.matrix_rank(both) == np.linalg.matrix_rank(columns):
            free_of_origin += "x" in right_side
            assert np.allclose(centred(right_side, 2020), columns @ matrix, atol=1e-3), right_side
    assert free_of_origin > 40


def test_an_atom_without_a_mean_is_left():
    cells = cells_of(parse_formula("y ~ x * z", [], LABELS.__contains__).terms, {})
    assert (centring(cells, {}, {}, {}) == np.eye(4)).all()
    assert centring(cells, {("x", ""): 5.0}, {}, {})[:, 3].tolist() == [0, 0, -5, 1]


def test_thousands_of_columns_are_quick():
    levels = {"a[]": [str(level) for level in range(2500)]}
    factor = Expression("factor", "a[]", (Expression("column", "a"),))
    numbers = [(Expression("column", f"x{i}"),) for i in range(2499)]
    for terms in ([(), (factor,), *numbers], [(factor,), numbers[0]], [(factor,), *numbers]):
        cells = cells_of(terms, levels)
        started = time.process_time()
        matrix = centring(cells, {(atom.text, level): 0.5 for atom, level in atoms(cells)}, levels, {})
        assert time.process_time() - started < 3
        assert matrix[0, -1] == -0.5
