"""Random intercepts, against grids on which each group's effect is integrated out."""

import numpy as np
import pandas as pd
import pytest
from grids import EVIDENCE_TOLERANCE, Grid, assert_same_posterior, independent, stretched
from regressions import generated, log_likelihood
from scipy import special, stats

PRIORS = "Intercept=normal:0,2 sd_g=exponential:1"
LOG_PRIOR = independent(stats.norm(0, 2), stats.expon())
AXES = {"Intercept": stretched(0.5, 0.5, 8, 40), "sd_g": np.geomspace(1e-4, 10, 60)}


def by_group(frame, log_likelihood_of):
    """The likelihood of each group, for an intercept and an sd. The function takes a group's rows and its eta."""
    etas, z = np.linspace(-12, 12, 2401), np.linspace(-6, 6, 241)
    curves = [log_likelihood_of(rows, etas[:, None]).sum(axis=1) for _, rows in frame.groupby("g")]
    weights = special.softmax(-(z**2) / 2)

    def averaged(intercept, sd):
        chances = [np.exp(np.interp(intercept + sd * z, etas, curve)) @ weights for curve in curves]
        return np.log(np.maximum(np.stack(chances, axis=-1), 1e-300))

    return averaged


@pytest.mark.parametrize(("family", "flags", "noise"), [("gaussian", "--sigma 0.8", [0.8]), ("poisson", "", [])])
def test_random_intercepts_and_their_bayes_factor(regress, family, flags, noise):
    frame = generated(family, 20, group_sd=0.7)
    grid = Grid(AXES, by_group(frame, lambda rows, eta: log_likelihood(family, rows.y, eta, *noise)), LOG_PRIOR)
    pooled = Grid(
        {"Intercept": np.linspace(-3, 4, 200)},
        lambda intercept: log_likelihood(family, frame.y, intercept, *noise),
        stats.norm(0, 2).logpdf,
    )
    result = regress("y ~ 1 + (1|g)", frame, f"--family {family} {flags} --null sd_g=0", PRIORS)
    assert_same_posterior(result, grid)
    log_factor = result.facts["log10_bayes_factor"] * np.log(10)
    assert log_factor == pytest.approx(grid.log_evidence - pooled.log_evidence, abs=EVIDENCE_TOLERANCE)


@pytest.mark.parametrize("least_error", [1e-2, 1e-4])
def test_one_very_precise_study_does_not_take_over(regress, least_error):
    y, errors = np.array([0.9, 1.4, 0.6, 1.1, 1.7, -0.5]), np.array([0.2, 0.3, 0.25, 0.2, 0.4, least_error])
    frame = pd.DataFrame({"g": [*"abcdef"], "y": y, "se": errors})
    grid = Grid(AXES, lambda mean, sd: stats.norm.logpdf(y, mean, np.hypot(sd, errors)), LOG_PRIOR)
    result = regress("y ~ 1 + (1|g)", frame, "--sigma se", PRIORS)
    assert_same_posterior(result, grid)
    assert result.rows["Intercept"]["mean"] == pytest.approx(grid.mean("Intercept"), abs=1e-3)

    # The default priors are scaled by the data, and must not be scaled by that study alone.
    default = regress("y ~ 1 + (1|g)", frame, "--sigma se").rows
    for name in AXES:
        assert default[name]["median"] == pytest.approx(result.rows[name]["median"], abs=grid.sd(name) / 4)


def test_a_predictor_that_is_one_in_a_single_row(regress):
    """That row is a success, so nothing but its wide default prior holds the slope from above."""
    frame = generated("binomial", 30, group_sd=0.7).assign(x=0)
    frame.loc[0, ["x", "y"]] = 1

    def given(slope):
        def log_chances(rows, eta):
            return special.log_expit((2 * rows.y.to_numpy() - 1) * (eta + slope * rows.x.to_numpy()))

        return by_group(frame, log_chances)

    def likelihood(slopes, intercept, sd):
        return np.concatenate([given(slope)(intercept, sd) for slope in slopes.ravel()])

    axes = {"x": stretched(0, 3, 70, 25), "Intercept": stretched(0.5, 1, 8, 24), "sd_g": np.geomspace(1e-3, 10, 24)}
    grid = Grid(axes, likelihood, independent(stats.norm(0, 2.5 / frame.x.std()), stats.norm(0, 2), stats.expon()))
    assert_same_posterior(regress("y ~ x + (1|g)", frame, "--family binomial", PRIORS), grid)
