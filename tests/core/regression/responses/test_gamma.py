"""Gamma regression against scipy's optimiser and a grid."""

import numpy as np
import pytest
from grids import Model, assert_same_maximum, assert_same_posterior, assert_same_prediction, independent
from regressions import FAMILIES, generated, log_likelihood
from scipy import stats

FRAME = generated("gamma", 20)
X, Y = FRAME.x.to_numpy(), FRAME.y.to_numpy()
MODEL = Model(
    {"Intercept": 0, "x": 0, "shape": 1},
    lambda a, b, shape: log_likelihood("gamma", Y, a + b * X, shape),
    independent(stats.norm(0, 2), stats.norm(0, 1), stats.expon(scale=5)),
)


def test_the_fit_and_its_predictions(regress, predict):
    result = regress("y ~ x", FRAME, "--family gamma", "Intercept=normal:0,2 x=normal:0,1 shape=exponential:0.2")
    grid = MODEL.grid()
    assert_same_maximum(result, MODEL)
    assert_same_posterior(result, grid)
    new = predict(result, "--above 5", x=3)
    assert_same_prediction(new, grid, lambda a, b, shape: FAMILIES["gamma"][0](a + 3 * b, shape), above=5)
    expected = grid.average(lambda a, b, shape: np.exp(a + 3 * b))[0]
    assert predict(result, "--mean-only", x=3)["mean"] == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("value", [0, -1.5])
def test_an_amount_must_be_positive(bayes, value):
    assert bayes("regress 'y ~ x' --family gamma", f"x,y\n1,1\n2,{value}\n3,2\n").refused("line 3", "above 0")


def test_equal_amounts_have_no_likeliest_shape(bayes):
    shape = bayes("regress 'y ~ 1' --family gamma --prior shape=gamma:2,1 --json", "y\n3\n3\n3\n3\n").rows["shape"]
    assert (shape["mle"], shape["se"]) == (None, None)
