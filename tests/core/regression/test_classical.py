"""Data whose size would cost a careless fit its digits."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from grids import EVIDENCE_TOLERANCE, Model, assert_same_shares
from regressions import generated, log_likelihood
from scipy import stats


@pytest.mark.usefixtures("fifty_digits")
def test_poisson_counts_near_a_trillion(regress):
    """Such counts make the posterior normal, so that Laplace's formula for the evidence is exact."""
    counts = np.random.default_rng(0).poisson(np.repeat([1e12, 1.5e12], 4))
    frame = pd.DataFrame({"x": np.repeat([0, 1], 4), "y": counts})
    result = regress("y ~ x", frame, "--family poisson", "Intercept=normal:25,5 x=normal:0,1")
    first, second = counts.reshape(2, 4).sum(axis=1).astype(float)
    intercept, slope, error = np.log(first / 4), np.log(second / first), np.sqrt(1 / first + 1 / second)
    row = result.rows["x"]
    assert (row["mle"], row["map"]) == pytest.approx((slope, slope), abs=error / 100)
    assert row["se"] == pytest.approx(error, rel=1e-4)
    assert_same_shares(stats.norm.cdf([row["lower"], row["median"], row["upper"]], slope, error), [0.025, 0.5, 0.975])

    means = map(mpmath.mpf, np.repeat([first, second], 4) / 4)
    peak = sum(y * mpmath.log(mean) - mean - mpmath.loggamma(y + 1) for y, mean in zip(counts.tolist(), means))
    log_prior = stats.norm.logpdf(intercept, 25, 5) + stats.norm.logpdf(slope)
    evidence = float(peak) + log_prior + np.log(2 * np.pi / np.sqrt(first * second))
    assert result.facts["log_evidence"] == pytest.approx(evidence, abs=EVIDENCE_TOLERANCE)


@pytest.mark.parametrize(
    ("family", "further"),
    [("binomial", {}), ("poisson", {}), ("gamma", {"shape": 1}), ("student", {"sigma": 1, "nu": 3})],
)
@pytest.mark.parametrize(("origin", "unit"), [(1e9, 1), (0, 1e9)])
def test_a_column_near_a_billion(regress, family, further, origin, unit):
    frame = generated(family, 60)
    x, y = frame.x.to_numpy(), frame.y.to_numpy()
    model = Model({"Intercept": 0, "x": 0} | further, lambda a, b, *rest: log_likelihood(family, y, a + b * x, *rest))
    estimates, errors = model.maximum()
    row = regress("y ~ x", frame.assign(x=origin + unit * x), f"--family {family} --ess 400").rows["x"]
    assert (row["mle"] * unit, row["se"] * unit) == pytest.approx((estimates[1], errors[1]), rel=1e-3)
    assert row["median"] * unit == pytest.approx(estimates[1], abs=errors[1] / 2)
    assert row["sd"] * unit == pytest.approx(errors[1], rel=0.25)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + (1|g)"])
def test_a_response_and_a_column_near_a_billion(regress, formula):
    """Sixty-fourths are exact at that size, so that the moved data are the same data."""
    frame = generated("gaussian", group_sd=0.5)
    frame[["x", "y"]] = (frame[["x", "y"]] * 64).round() / 64
    near, far = (regress(formula, frame.assign(x=frame.x + by, y=frame.y + by), priors="auto") for by in (0, 1e9))
    assert far.facts["log_evidence"] == pytest.approx(near.facts["log_evidence"], abs=1e-5)
    for name in ("x", "sigma"):
        for column in ("mean", "lower", "upper"):
            assert far.rows[name][column] == pytest.approx(near.rows[name][column], rel=1e-5)
