"""The Bayes factor against a fixed row, as the ratio of two evidences that grids give."""

import numpy as np
import pytest
from grids import EVIDENCE_TOLERANCE, Model
from regressions import generated, log_likelihood
from scipy import stats

PRIORS = {
    "Intercept": ("normal:0,2", stats.norm(0, 2)),
    "x": ("normal:0,1", stats.norm()),
    "sigma": ("exponential:1", stats.expon()),
    "shape": ("gamma:2,1", stats.gamma(2)),
}
FURTHER_ROWS = {"gaussian": ["sigma"], "binomial": [], "poisson": [], "gamma": ["shape"], "weibull": ["shape"]}


def log_evidence(family, frame, names, fixed):
    x, y, free = frame.x.to_numpy(), frame.y.to_numpy(), [name for name in names if name not in fixed]

    def likelihood(*values):
        intercept, slope, *further = map((dict(zip(free, values)) | fixed).get, names)
        return log_likelihood(family, y, intercept + slope * x, *further)

    def log_prior(*values):
        return sum(PRIORS[name][1].logpdf(value) for name, value in zip(free, values))

    return Model(dict.fromkeys(free, 0.5), likelihood, log_prior).grid(21).log_evidence


@pytest.mark.parametrize(
    ("family", "row", "value"),
    [
        ("gaussian", "x", 0),
        ("gaussian", "Intercept", 0.5),
        ("gaussian", "sigma", 1),
        ("binomial", "x", 0),
        ("poisson", "x", 0.3),
        # So far out that no draw of the whole model comes near.
        ("poisson", "x", -2),
        ("gamma", "x", 0),
        ("weibull", "shape", 1),
    ],
)
def test_the_factor_is_a_ratio_of_evidences(regress, family, row, value):
    frame, names = generated(family, 20), ["Intercept", "x", *FURTHER_ROWS[family]]
    priors = " ".join(f"{name}={PRIORS[name][0]}" for name in names)
    facts = regress("y ~ x", frame, f"--family {family} --null {row}={value}", priors).facts
    expected = log_evidence(family, frame, names, {}) - log_evidence(family, frame, names, {row: value})
    assert facts["log10_bayes_factor"] * np.log(10) == pytest.approx(expected, abs=EVIDENCE_TOLERANCE)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--null x=0", "must be proper"),
        ("--prior auto --null w=0", "'w'"),
        ("--prior auto --null sigma=-1", "sigma=-1"),
    ],
)
def test_a_null_that_cannot_be_weighed_is_refused(regress, flags, words):
    assert regress("y ~ x", generated("gaussian"), flags).refused(words)
