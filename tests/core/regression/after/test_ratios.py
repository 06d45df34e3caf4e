"""Coefficients as ratios."""

import numpy as np
import pandas as pd
import pytest
from grids import assert_same_shares
from regressions import generated
from scipy import stats


def test_the_ends_of_an_interval_are_exponentiated(regress, frame):
    slope, ratio = (regress("y ~ a", frame, flags, "normal:0,0.1").rows["a"] for flags in ("", "--exp"))
    assert ratio["upper"] == pytest.approx(np.exp(slope["upper"]))


def test_a_ratio_of_two_rates_is_beta_prime(regress):
    frame = pd.DataFrame({"arm": ["A", "B"], "y": [20, 30]})
    row, truth = regress("y ~ arm", frame, "--family poisson --exp", "flat").rows["arm[B]"], stats.betaprime(30, 20)
    assert (row["mle"], row["se"]) == pytest.approx((1.5, 1.5 * np.sqrt(1 / 20 + 1 / 30)))
    assert row["mean"] == pytest.approx(truth.mean(), abs=4 * row["mcse"])
    assert_same_shares(truth.cdf([row["lower"], row["median"], row["upper"]]), [0.025, 0.5, 0.975])


def test_a_null_that_could_be_read_as_a_ratio_is_refused(regress):
    frame, flags = generated("binomial"), "--family binomial --ess 200"
    assert regress("y ~ x", frame, f"{flags} --exp --null x=1").refused("ratio of 1")
    plain, ratios = (regress("y ~ x", frame, f"{flags} --null x=0 {flag}").facts for flag in ("", "--exp"))
    assert ratios["log10_bayes_factor"] == plain["log10_bayes_factor"]
