"""Regression with Student's t as its noise, against scipy's optimiser and grids."""

import numpy as np
import pandas as pd
import pytest
from grids import (
    Grid,
    Model,
    assert_same_maximum,
    assert_same_posterior,
    assert_same_prediction,
    assert_same_shares,
    independent,
)
from regressions import generated
from scipy import stats

PRIORS = "x=normal:0,3 sigma=exponential:1 nu=gamma:2,0.1"
LOG_PRIOR = independent(stats.norm(0, 3), stats.expon(), stats.gamma(2, scale=10))


def through_origin(frame):
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    return lambda slope, sigma, nu: stats.t.logpdf(y, nu, slope * x, sigma)


def line(frame, slope):
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    start = {"Intercept": 0, "x": slope, "sigma": 0.3, "nu": 2}
    return Model(start, lambda a, b, sigma, nu: stats.t.logpdf(y, nu, a + b * x, sigma))


def test_the_maximum(regress):
    frame = generated("student", 60)
    assert_same_maximum(regress("y ~ x", frame, "--family student --ess 200"), line(frame, 0))


def test_the_posterior_and_its_predictions(regress, predict):
    frame = generated("student", 25)
    result = regress("y ~ 0 + x", frame, "--family student", PRIORS)
    grid = Model({"x": 0, "sigma": 1, "nu": 4}, through_origin(frame), LOG_PRIOR).grid()
    assert_same_posterior(result, grid)
    new = predict(result, "--above 2", x=2)
    assert_same_prediction(new, grid, lambda slope, sigma, nu: stats.t(nu, 2 * slope, sigma), above=2)
    # The prior lets nu be under 1.
    assert (new["mean"], new["sd"]) == (None, None)


def two_lines():
    """Of 20 rows, 9 are on a second line, and closer to it."""
    random = np.random.default_rng(1)
    x, is_second = random.uniform(1, 2, 20), np.arange(20) < 9
    return pd.DataFrame({"x": x, "y": np.where(is_second, random.normal(-x, 0.03), random.normal(x, 0.11))})


def rival_rows():
    """Two far rows disagree, and the others say little about the slope."""
    random = np.random.default_rng(2)
    return pd.DataFrame({"x": np.r_[random.normal(0, 0.02, 14), 4, 4], "y": np.r_[random.normal(0, 0.2, 14), 4, -4]})


@pytest.mark.parametrize("frame", [two_lines(), rival_rows()], ids=["two lines", "rival rows"])
def test_both_humps_are_weighed(regress, frame):
    slopes = np.sinh(np.linspace(-1.3, 1.3, 260))
    axes = {"x": slopes, "sigma": np.geomspace(0.008, 4, 20), "nu": np.geomspace(0.08, 12, 18)}
    grid = Grid(axes, through_origin(frame), independent(stats.norm(0, 3), stats.expon(), stats.gamma(2, scale=1 / 4)))
    result = regress("y ~ 0 + x", frame, "--family student --above 0", "x=normal:0,3 sigma=exponential:1 nu=gamma:2,4")
    above = 1 - grid.below("x", 0)
    assert 0.03 < above < 0.97
    assert_same_shares(result.rows["x"]["p_above"], above)
    assert_same_posterior(result, grid, ["x", "nu"])


@pytest.mark.parametrize("outliers", [8, 13])
def test_the_maximum_is_the_highest_one(regress, outliers):
    """A far cluster pulls least squares, and any search from there, to a lower hump."""
    random = np.random.default_rng(outliers)
    x = np.r_[random.normal(size=30), random.normal(8, 0.5, outliers)]
    frame = pd.DataFrame({"x": x, "y": np.r_[random.normal(2 * x[:30], 0.1), random.normal(-8, 0.5, outliers)]})
    assert np.polyfit(frame.x, frame.y, 1)[0] < 0
    result = regress("y ~ x", frame, "--family student --ess 400")
    assert_same_maximum(result, line(frame, 2))
    assert [result.rows["x"][column] for column in ("map", "median")] == pytest.approx([2, 2], abs=0.06)


def test_the_response_must_be_a_number(bayes):
    assert bayes("regress 'y ~ x' --family student", "x,y\n1,1.5\n2,many\n3,2\n").refused("many")


def test_responses_that_are_mostly_tied_are_refused(regress):
    frame = pd.DataFrame({"y": np.repeat([-1, 0, 1], [6, 60, 6])})
    assert regress("y ~ 1", frame, "--family student --ess 200").refused("tied", "--sigma")
