"""Each family's estimates, standard errors and profile intervals."""

import numpy as np
import pytest
from likelihoods import FAILURES, FAMILIES, check, few_failures, fit, simulate


@pytest.mark.parametrize("size", [4, 60])
@pytest.mark.parametrize("family", FAMILIES)
def test_estimates_errors_and_profile_intervals(bayes, family, size):
    check(bayes, family, simulate(family, size, seed=3))


@pytest.mark.parametrize(("size", "share"), [(40, 0.6), (300, 0.01), (12_000, 0.7)])
@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "negative-binomial"])
def test_censoring(bayes, family, size, share):
    values = simulate(family, size)
    limit = np.quantile(values, share)
    check(bayes, family, np.minimum(values, limit), values < limit)


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        ("gamma", (0.02, 1)),
        ("gamma", (1e6, 1)),
        ("weibull", (0.05, 1)),
        ("weibull", (1e5, 3)),
        ("beta", (0.05, 0.4)),
        ("beta", (2, 1e6)),
        ("beta", (1e5, 3e5)),
        ("beta", (1e6, 2)),
        ("negative-binomial", (0.03, 50)),
        ("negative-binomial", (30, 2)),
        ("negative-binomial", (5, 1e6)),
        ("normal", (1e9, 1)),
        ("lognormal", (0, 30)),
    ],
)
def test_extreme_shapes(bayes, family, parameters):
    check(bayes, family, simulate(family, 100, parameters, seed=1), tolerance=1e-5)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("censored", [False, True])
@pytest.mark.parametrize(
    ("family", "powers"), [("normal", (1, 1)), ("gamma", (0, -1)), ("weibull", (0, 1)), ("exponential", (-1,))]
)
def test_units_do_not_matter(bayes, family, powers, censored, unit):
    values = simulate("gamma", 25)
    events = np.arange(25) % 3 > 0 if censored else None
    plain, scaled = (fit(bayes, family, values * factor, events).json["rows"] for factor in (1, unit))
    for before, after, power in zip(plain, scaled, powers, strict=True):
        for key in ("mle", "se", "lower", "upper"):
            assert after[key] == pytest.approx(before[key] * unit**power, rel=1e-6, abs=0)


@pytest.mark.parametrize("family", ["weibull", "lognormal", "gamma", "normal"])
def test_five_failures_among_thousands(bayes, family):
    values = np.r_[FAILURES, np.full(5000, 365.0)]
    check(bayes, family, values, values < 365)


@pytest.mark.parametrize("unit", [1e-6, 1, 3600])
def test_a_billion_survivors_leave_a_power_law(bayes, unit):
    """Far below its scale, a Weibull's or a gamma's cdf is a power of time, whose exponent has a formula."""
    power = 1 / np.log(365 / np.array(FAILURES)).mean()
    for family in ("weibull", "gamma"):
        outcome = bayes(f"mle {family} --value t --event failed --count n --json", few_failures(10**9, unit))
        assert outcome.rows["shape"]["mle"] == pytest.approx(power, rel=1e-6)
        assert outcome.rows["shape"]["se"] == pytest.approx(power / 5**0.5, rel=1e-5)


def test_a_survivor_far_beyond_tightly_bunched_failures(bayes):
    values = np.r_[0.965, 0.953, np.ones(70_000), 2.65]
    check(bayes, "gamma", values, values < 1)
