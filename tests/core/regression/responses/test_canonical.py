"""Binomial and Poisson regressions against brute-force grids and scipy's optimiser."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats


def log_likelihood(family, frame, intercept, slope):
    eta = np.multiply.outer(slope, frame.x.to_numpy()) + np.asarray(intercept)[..., None]
    if family == "poisson":
        return stats.poisson.logpmf(frame.y, frame.n.to_numpy() * np.exp(eta)).sum(axis=-1)
    return stats.binom.logpmf(frame.y, frame.n, special.expit(eta)).sum(axis=-1)


@pytest.mark.parametrize(("family", "formula"), [("binomial", "y/n ~ x"), ("poisson", "y ~ x + offset(log(n))")])
def test_a_skewed_posterior_matches_a_grid(bayes, family, formula):
    frame = pd.DataFrame({"x": [-0.9, -0.3, 0.1, 0.7], "n": [5, 5, 6, 5], "y": [0, 1, 3, 5]})
    rows = bayes(f"regress '{formula}' --family {family} --prior flat --json", frame.to_csv(index=False)).rows
    intercepts, slopes = np.meshgrid(np.linspace(-6, 8, 300), np.linspace(-3, 40, 900))
    weights = special.softmax(log_likelihood(family, frame, intercepts, slopes))
    peak = optimize.minimize(lambda b: -log_likelihood(family, frame, *b), [0, 1], method="Nelder-Mead", tol=1e-10).x
    assert rows["x"]["mean"] == pytest.approx((weights * slopes).sum(), abs=4 * rows["x"]["mcse"])
    assert rows["x"]["mean"] > rows["x"]["mle"] + 4 * rows["x"]["mcse"]
    for column in ("mle", "map"):
        assert (rows["Intercept"][column], rows["x"][column]) == pytest.approx(peak, abs=1e-6)


def test_impossible_responses_are_named(bayes):
    assert bayes("regress 'y/n ~ x' --family binomial", "x,y,n\n1,1,2\n2,5,3\n").refused("line 3", "more successes")
    assert bayes("regress 'y ~ x' --family poisson", "x,y\n1,1\n2,2.5\n").refused("line 3", "2.5")
