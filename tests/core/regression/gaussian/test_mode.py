"""Modes under a Laplace prior, against the conditions that define a lasso; and under a Cauchy, against a search."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special


@pytest.mark.parametrize("shape", [(40, 6), (12, 30)])
def test_the_laplace_mode_meets_the_conditions_for_a_lasso(bayes, shape):
    random = np.random.default_rng(2)
    x = random.normal(size=shape) * random.uniform(0.2, 5, shape[1]) + 3
    y = x[:, 0] - x[:, 1] + random.normal(size=len(x))
    table = pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(index=False)
    rows = bayes("regress 'y ~ .' --sigma 2 --prior laplace:0,0.2 --map-only --json", table).json["rows"]
    intercept, *slopes = (row["map"] for row in rows)
    residuals, slopes = y - intercept - x @ slopes, np.array(slopes)
    force = x.T @ residuals / 4 * 0.2
    assert residuals.sum() == pytest.approx(0, abs=1e-8)
    assert force[slopes != 0] == pytest.approx(np.sign(slopes[slopes != 0]), abs=1e-8)
    assert 0 < (slopes == 0).sum() < shape[1]
    assert np.abs(force[slopes == 0]).max() < 1


def test_the_lasso_mode_of_a_logistic_model(bayes):
    random = np.random.default_rng(4)
    x = random.normal(size=(80, 5))
    y = random.binomial(1, special.expit(2 * x[:, 0]))
    table = pd.DataFrame(x).add_prefix("x").assign(y=np.where(y, "yes", "no")).to_csv(index=False)
    rows = bayes("regress 'y ~ .' --family binomial --prior laplace:0,0.2 --map-only --json", table).json["rows"]
    intercept, *slopes = (row["map"] for row in rows)
    force, slopes = 0.2 * x.T @ (y - special.expit(intercept + x @ slopes)), np.array(slopes)
    assert force[slopes != 0] == pytest.approx(np.sign(slopes[slopes != 0]), abs=1e-7)
    assert np.abs(force[slopes == 0]).max() < 1


@pytest.mark.parametrize("seed", [0, 9, 21, 22, 32])
def test_of_correlated_predictors_the_best_set_leaves_the_spike(bayes, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(20, 1)) + 0.3 * random.normal(size=(20, 6))
    y = 2 * x[:, 0] - x[:, 1] + x[:, 2] + 0.3 * random.normal(size=20)

    def depth(slopes):
        return ((y - x @ slopes) ** 2).sum() / (2 * 0.3**2) + np.log1p((slopes / 0.02) ** 2).sum()

    def slope(slopes):
        return x.T @ (x @ slopes - y) / 0.3**2 + 2 * slopes / (0.02**2 + slopes**2)

    starts = [np.linalg.lstsq(x * is_free, y)[0] for is_free in itertools.product((0, 1), repeat=6)]
    least = min(optimize.minimize(depth, start, jac=slope, method="L-BFGS-B").fun for start in starts)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(index=False)
    rows = bayes("regress 'y ~ 0 + .' --sigma 0.3 --prior cauchy:0,0.02 --map-only --json", table).json["rows"]
    assert depth(np.array([row["map"] for row in rows])) < least + 1e-4
