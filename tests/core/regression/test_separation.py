"""Where outcomes are predicted perfectly, the priors' tails decide what exists."""

import numpy as np
import pytest
from scipy import special, stats

X = np.array([-2, -1, -0.5, 0.5, 1, 2])
WHOLLY = "x,y\n" + "".join(f"{x},{int(x > 0)}\n" for x in X)
IN_ONE_LEVEL = "x,y\n0,0\n0,1\n0,0\n0,1\n1,1\n1,1\n"
LOGISTIC = "regress 'y ~ x' --family binomial --json"


def test_a_cauchy_slope_beside_a_flat_intercept_is_improper(bayes):
    """The intercept may be anywhere within half the slope of zero, so the slope's tail is 1 / slope."""
    assert bayes(f"{LOGISTIC} --prior cauchy:0,2.5 --prior Intercept=flat", WHOLLY).refused("Intercept=cauchy:0,10")


def test_a_default_intercept_gives_way_to_keep_the_posterior_proper(bayes):
    result = bayes(f"{LOGISTIC} --prior cauchy:0,2.5 --above 20", WHOLLY)
    slopes = stats.cauchy(0, 2.5).ppf((np.arange(4000) + 0.5) / 4000)
    intercepts = stats.norm(0, 2.5).ppf((np.arange(200) + 0.5) / 200)[:, None, None]
    masses = special.expit(np.sign(X) * (intercepts + slopes[:, None] * X)).prod(axis=2).sum(axis=0)
    assert result.rows["x"]["p_above"] == pytest.approx(masses[slopes > 20].sum() / masses.sum(), abs=0.025)
    assert "separated" in result.err


def test_a_flat_intercept_costs_the_slope_one_moment(bayes):
    row = bayes(f"{LOGISTIC} --prior t:3,0,2.5 --above 20", WHOLLY).rows["x"]
    slopes, intercepts = np.geomspace(0.01, 3000, 1500)[:, None], np.linspace(-1, 1, 801)
    widths = 15 + slopes
    heights = special.expit(np.sign(X) * ((widths * intercepts)[..., None] + slopes[..., None] * X)).prod(axis=2)
    masses = (slopes * widths * stats.t.pdf(slopes, 3, 0, 2.5))[:, 0] * heights.sum(axis=1)
    assert row["p_above"] == pytest.approx(masses[slopes[:, 0] > 20].sum() / masses.sum(), abs=0.015)
    assert row["sd"] is None


def test_rows_that_hold_the_intercept_keep_a_cauchy_slope_proper(bayes):
    row = bayes(f"{LOGISTIC} --prior cauchy:0,2.5 --above 20", IN_ONE_LEVEL).rows["x"]
    slopes, intercepts = stats.cauchy(0, 2.5).ppf((np.arange(4000) + 0.5) / 4000), np.linspace(-12, 12, 400)[:, None]
    masses = ((stats.logistic.pdf(intercepts) * special.expit(intercepts + slopes)) ** 2).sum(axis=0)
    assert row["p_above"] == pytest.approx(masses[slopes > 20].sum() / masses.sum(), abs=0.025)
