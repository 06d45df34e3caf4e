"""Negative binomial regression against scipy's optimiser and a grid."""

import numpy as np
import pandas as pd
import pytest
from grids import Model, assert_same_maximum, assert_same_posterior, assert_same_prediction, independent
from regressions import FAMILIES, generated, log_likelihood
from scipy import stats

FRAME = generated("negative-binomial", 30).assign(hours=np.tile([1, 2, 0.5], 10))
X, Y, HOURS = FRAME[["x", "y", "hours"]].to_numpy().T
MODEL = Model(
    {"Intercept": 0, "x": 0, "size": 1},
    lambda a, b, size: log_likelihood("negative-binomial", Y, a + b * X + np.log(HOURS), size),
    independent(stats.norm(0, 2), stats.norm(0, 1), stats.gamma(2)),
)


def test_the_fit_and_its_predictions(regress, predict):
    priors = "Intercept=normal:0,2 x=normal:0,1 size=gamma:2,1"
    result, grid = regress("y ~ x + offset(log(hours))", FRAME, "--family negative-binomial", priors), MODEL.grid()
    assert_same_maximum(result, MODEL)
    assert_same_posterior(result, grid)

    def distribution(a, b, size):
        return FAMILIES["negative-binomial"][0](a + 2 * b + np.log(3), size)

    assert_same_prediction(predict(result, "--above 4", x=2, hours=3), grid, distribution, above=4)


def test_counts_that_vary_too_little_have_no_likeliest_size(regress):
    counts = np.tile([3, 4, 5, 4, 2, 6], 5)
    model = Model(
        {"Intercept": 1, "size": 20},
        lambda a, size: log_likelihood("negative-binomial", counts, a, size),
        independent(stats.norm(0, 2), stats.lognorm(1, scale=np.exp(2))),
    )
    frame = pd.DataFrame({"y": counts})
    result = regress("y ~ 1", frame, "--family negative-binomial", "Intercept=normal:0,2 size=lognormal:2,1")
    assert_same_posterior(result, model.grid())
    assert (result.rows["size"]["mle"], result.rows["size"]["se"]) == (None, None)
    poisson = np.log(counts.mean()), 1 / np.sqrt(counts.sum())
    assert (result.rows["Intercept"]["mle"], result.rows["Intercept"]["se"]) == pytest.approx(poisson, rel=1e-3)
    assert regress("y ~ 1", frame, "--family negative-binomial", "size=flat").refused("size", "improper")


@pytest.mark.parametrize("value", ["2.5", "-1"])
def test_the_response_must_be_a_count(bayes, value):
    assert bayes("regress 'y ~ x' --family negative-binomial", f"x,y\n1,1\n2,{value}\n3,2\n").refused("line 3", value)
