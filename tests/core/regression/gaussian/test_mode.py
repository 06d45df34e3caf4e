"""Modes under a Laplace prior, against the conditions that define a lasso."""

import numpy as np
import pandas as pd
import pytest
from scipy import special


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
