"""Least squares against many-digit arithmetic and the classical formulas."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import stats


def test_least_squares_keeps_its_digits_on_a_polynomial_of_degree_ten(bayes):
    random = np.random.default_rng(3)
    x, y = random.uniform(-9, -3, 80).round(6), random.normal(size=80).round(4)
    with mpmath.workdps(80):
        powers = mpmath.matrix([[mpmath.mpf(value) ** k for k in range(11)] for value in x])
        truth = [float(value) for value in mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(y.tolist()))]
    formula = "y ~ x + " + " + ".join(f"I(x^{k})" for k in range(2, 11))
    rows = bayes(f"regress '{formula}' --json", pd.DataFrame({"x": x, "y": y}).to_csv(index=False)).json["rows"]
    # Rounding the powers to doubles already moves the answer by about 1e-7 standard errors.
    for row, value in zip(rows, truth):
        assert row["mle"] == pytest.approx(value, abs=1e-5 * row["se"])


def test_flat_prior_gives_the_classical_intervals(bayes, frame):
    line, result = stats.linregress(frame.a, frame.y), bayes("regress 'y ~ a' d.csv --json")
    slope = result.rows["a"]
    assert (slope["mean"], slope["se"], result.facts["r2"]) == pytest.approx((line.slope, line.stderr, line.rvalue**2))
    assert (slope["lower"], slope["upper"]) == pytest.approx(stats.t(28, line.slope, line.stderr).interval(0.95))
    squares = ((frame.y - line.intercept - line.slope * frame.a) ** 2).sum()
    assert result.rows["sigma"]["upper"] == pytest.approx(np.sqrt(squares / stats.chi2(28).ppf(0.025)))
