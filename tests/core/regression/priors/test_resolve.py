"""Where the intercept's prior stands, and what it is by default."""

import numpy as np
import pandas as pd
import pytest
from grids import Model, assert_same_posterior, assert_same_shares
from regressions import generated, log_likelihood
from scipy import stats


@pytest.mark.parametrize(("family", "flags", "noise"), [("gaussian", "--sigma 0.8", [0.8]), ("poisson", "", [])])
@pytest.mark.parametrize(("form", "prior"), [("normal:1,0.2", stats.norm(1, 0.2)), ("t:4,1,0.2", stats.t(4, 1, 0.2))])
@pytest.mark.parametrize("row", ["Intercept", "centred_Intercept"])
def test_the_intercept_has_its_prior_at_zero_or_at_the_means(regress, family, flags, noise, form, prior, row):
    frame = generated(family, 15)
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    place = x.mean() if row == "centred_Intercept" else 0
    model = Model(
        {"Intercept": 0, "x": 0},
        lambda a, b: log_likelihood(family, y, a + b * x, *noise),
        lambda a, b: prior.logpdf(a + b * place) + stats.norm.logpdf(b),
    )
    result = regress("y ~ x", frame, f"--family {family} {flags}", f"normal:0,1 {row}={form}")
    assert_same_posterior(result, model.grid(50))


def test_the_intercept_takes_only_one_prior(regress):
    priors = "Intercept=normal:0,1 centred_Intercept=normal:0,1"
    assert regress("y ~ x", generated("gaussian"), priors=priors).refused("one unknown")


def test_the_default_adds_no_events_to_very_rare_ones(regress):
    """With 3 and 9 events, a flat prior makes the first arm's share of the two rates beta(3, 9)."""
    frame = pd.DataFrame({"arm": ["A", "B"], "k": [3, 9], "n": 10**7})
    result = regress("k/n ~ arm", frame, "--family binomial", "arm[B]=normal:0,100")
    ends = ("lower", "median", "upper")
    ratios, rates = (np.exp([result.rows[name][end] for end in ends]) for name in ("arm[B]", "Intercept"))
    assert_same_shares(stats.betaprime(9, 3).cdf(ratios), [0.025, 0.5, 0.975])
    assert_same_shares(stats.gamma(3, scale=1e-7).cdf(rates), [0.025, 0.5, 0.975])
