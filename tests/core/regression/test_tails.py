"""Which posteriors are proper, and which of their moments exist."""

import numpy as np
import pandas as pd
import pytest
from grids import EVIDENCE_TOLERANCE, Grid, assert_same_shares, independent, stretched
from scipy import special, stats

SEPARATED = "x,y\n-2,0\n-1,0\n-0.5,0\n0.5,1\n1,1\n2,1\n"


def test_moments_that_do_not_exist_are_null(bayes, frame):
    rows = bayes("regress 'y ~ a + (1|g)' d.csv --where g=s --prior flat --prior sd_g=halfcauchy:1 --json").rows
    assert (rows["sd_g"]["mean"], rows["Intercept"]["mean"]) == (None, None)
    assert rows["sd_g"]["median"] == pytest.approx(1, rel=1e-5)
    assert rows["a"]["sd"] > 0


def test_separation_is_refused_under_a_flat_prior(bayes):
    assert bayes("regress 'y ~ x' --family binomial --prior flat", SEPARATED).refused("separated by x")
    assert bayes("regress 'y ~ g' --family poisson --prior flat", "g,y\na,3\na,1\nb,0\nb,0\n").refused("g[b]")


def test_separated_data_leave_a_cauchy_prior_its_tail(bayes):
    row = bayes("regress 'y ~ 0 + x' --family binomial --prior cauchy:0,2.5 --above 20 --json", SEPARATED).rows["x"]
    slopes = stats.cauchy(0, 2.5).ppf((np.arange(200_000) + 0.5) / 200_000)
    weights = special.expit(np.outer(slopes, [0.5, 1, 2])).prod(axis=1) ** 2
    assert row["p_above"] == pytest.approx(weights[slopes > 20].sum() / weights.sum(), abs=0.03)
    assert (row["mean"], row["mle"]) == (None, None)


def test_a_cauchy_prior_makes_a_separated_line_proper(regress):
    x, y = np.array([-2, -1, -0.5, 0.5, 1, 2]), np.repeat([0, 1], 3)
    axes = {"Intercept": np.linspace(-10, 10, 41), "x": stretched(0, 1, 1e5, 200)}
    log_prior = independent(stats.norm(0, 2), stats.cauchy(0, 2.5))
    grid = Grid(axes, lambda a, b: special.log_expit((2 * y - 1) * (a + b * x)), log_prior)
    frame = pd.DataFrame({"x": x, "y": y})
    result = regress("y ~ x", frame, "--family binomial", "Intercept=normal:0,2 x=cauchy:0,2.5")
    slope = result.rows["x"]
    assert (slope["mean"], slope["mle"]) == (None, None)
    assert_same_shares(grid.below("x", [slope["lower"], slope["median"], slope["upper"]]), [0.025, 0.5, 0.975])
    assert result.facts["log_evidence"] == pytest.approx(grid.log_evidence, abs=EVIDENCE_TOLERANCE)
