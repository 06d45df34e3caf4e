"""Every distribution that can be typed, against scipy.stats."""

import numpy as np
import pytest
from scipy import stats


@pytest.mark.parametrize(
    ("spec", "oracle", "mode"),
    [
        ("beta:8,12", stats.beta(8.0, 12.0), 7 / 18),
        ("beta:0.5,3", stats.beta(0.5, 3.0), 0),
        ("beta:3,1", stats.beta(3.0, 1.0), 1),
        ("gamma:2.5,4", stats.gamma(2.5, scale=0.25), 0.375),
        ("invgamma:3,2", stats.invgamma(3.0, scale=2.0), 0.5),
        ("invgamma:1.5,2", stats.invgamma(1.5, scale=2.0), 0.8),
        ("exponential:3", stats.expon(scale=1 / 3), 0),
        ("normal:-1,2", stats.norm(-1, 2), -1),
        ("lognormal:0.5,1.5", stats.lognorm(1.5, scale=np.exp(0.5)), np.exp(-1.75)),
        ("t:2.5,1,3", stats.t(2.5, 1, 3), 1),
        ("laplace:1,0.2", stats.laplace(1, 0.2), 1),
        ("cauchy:1,2", stats.cauchy(1, 2), 1),
        ("halfnormal:2", stats.halfnorm(scale=2), 0),
        ("halfcauchy:5", stats.halfcauchy(scale=5), 0),
        ("uniform:-1,3", stats.uniform(-1, 4), None),
    ],
)
def test_every_named_distribution(bayes, spec, oracle, mode):
    asked = "--above 0.7 --below 0.2 --between 0.3,0.9 --at 0.6 --quantiles 1e-9"
    row = bayes(f"summarize {spec} {asked} --json").rows[spec]
    expected = {
        "mean": oracle.mean(),
        "sd": oracle.std(),
        "median": oracle.median(),
        "lower": oracle.ppf(0.025),
        "upper": oracle.isf(0.025),
        "p_above": oracle.sf(0.7),
        "p_below": oracle.cdf(0.2),
        "p_between": oracle.cdf(0.9) - oracle.cdf(0.3),
        "density": oracle.pdf(0.6),
        "map": np.nan if mode is None else mode,
    }
    for name, value in expected.items():
        assert row[name] == (pytest.approx(value, rel=1e-9, abs=0) if np.isfinite(value) else None), name

    row = bayes(f"summarize {spec} --interval hdi --level 0.9 --json").rows[spec]
    starts = np.linspace(0, 0.1, 2001)
    assert oracle.cdf(row["upper"]) - oracle.cdf(row["lower"]) == pytest.approx(0.9, rel=1e-9)
    assert row["upper"] - row["lower"] <= np.nanmin(oracle.isf(0.1 - starts) - oracle.ppf(starts)) * (1 + 1e-9)
