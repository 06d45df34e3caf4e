"""Signs that a model or its priors do not suit the data."""

import numpy as np
import pytest
from grids import Model
from regressions import generated
from scipy import special, stats


def pearson(y, distribution_of):
    """The statistic over its degrees of freedom, at the maximum of a line's likelihood."""
    estimates, _ = Model({"Intercept": 0, "x": 0}, lambda a, b: distribution_of(a, b).logpmf(y)).maximum()
    fitted = distribution_of(*estimates)
    return ((y - fitted.mean()) ** 2 / fitted.var()).sum() / (len(y) - 2)


@pytest.mark.parametrize(("source", "is_excessive"), [("poisson", False), ("negative-binomial", True)])
def test_the_dispersion_of_counts(regress, source, is_excessive):
    frame = generated(source, 80)
    result = regress("y ~ x", frame, "--family poisson --ess 200")
    expected = pearson(frame.y, lambda a, b: stats.poisson(np.exp(a + b * frame.x)))
    assert result.facts["dispersion"] == pytest.approx(expected, rel=1e-5)
    assert ("--family negative-binomial" in result.err) == is_excessive


@pytest.mark.parametrize(("row_sd", "is_excessive"), [(0, False), (1, True)])
def test_the_dispersion_of_shares(regress, row_sd, is_excessive):
    random, frame = np.random.default_rng(1), generated("binomial", 40)
    frame["n"] = random.integers(5, 30, 40)
    frame["y"] = random.binomial(frame.n, special.expit(random.normal(0.5 * frame.x, row_sd)))
    result = regress("y/n ~ x", frame, "--family binomial --ess 200")
    expected = pearson(frame.y, lambda a, b: stats.binom(frame.n, special.expit(a + b * frame.x)))
    assert result.facts["dispersion"] == pytest.approx(expected, rel=1e-5)
    assert ("too narrow" in result.err) == is_excessive


def test_a_counted_row_adds_to_the_dispersion_each_time(regress):
    frame = generated("poisson", 12).assign(k=np.tile([1, 2, 5], 4))
    repeated = frame.loc[frame.index.repeat(frame.k)]
    expected = pearson(repeated.y, lambda a, b: stats.poisson(np.exp(a + b * repeated.x)))
    facts = regress("y ~ x", frame, "--family poisson --count k --ess 200").facts
    assert facts["dispersion"] == pytest.approx(expected, rel=1e-5)


def test_groups_that_explain_the_excess_end_the_warning(regress):
    frame = generated("poisson", 100, seed=1, group_sd=1)
    assert "too narrow" in regress("y ~ x", frame, "--family poisson --ess 200").err
    grouped = regress("y ~ x + (1|g)", frame, "--family poisson --ess 200")
    assert (grouped.facts["dispersion"], grouped.err) == (pytest.approx(1, abs=0.35), "")


def test_a_prior_far_from_the_data_is_named(regress, frame):
    assert "conflicts with the data for a" in regress("y ~ a", frame, priors="normal:0,0.1").err
    assert regress("y ~ a", frame, priors="normal:0,2").err == ""
