"""Sparse priors on two correlated slopes, against a grid over the slopes and their scale."""

import numpy as np
import pandas as pd
import pytest
from grids import Grid, assert_same_posterior, independent, stretched
from regressions import log_likelihood
from scipy import special, stats

SPREADS = 2.0, 0.5
# The horseshoe has a pole at zero, which an even count of nodes passes over.
AXES = {"a": stretched(0, 0.001, 3, 140), "b": stretched(0, 0.004, 12, 140)}
NOISE = {"gaussian": [1.0], "binomial": []}
FLAGS = {"gaussian": "--sigma 1", "binomial": "--family binomial"}


def data(family):
    """Centred columns with those sds, of which only the first matters, and their likelihood."""
    random = np.random.default_rng(5)
    columns = stats.zscore(random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 24), ddof=1) * SPREADS
    first, second = columns.T
    y = random.normal(0.4 * first) if family == "gaussian" else random.binomial(1, special.expit(0.8 * first))
    frame = pd.DataFrame({"a": first, "b": second, "y": y})
    return frame, lambda a, b, *scale: log_likelihood(family, y, a * first + b * second, *NOISE[family])


def horseshoe_log_density(value, scale):
    """From its definition: a normal whose sd is half-Cauchy."""
    sds, step = np.exp(np.arange(-14, 12, 0.4)), 0.4
    densities = stats.norm.pdf((value / scale)[..., None], 0, sds) @ (stats.halfcauchy.pdf(sds) * sds * step)
    return np.log(densities / scale)


@pytest.mark.parametrize("family", FLAGS)
def test_a_laplace_prior_of_a_given_scale(regress, family):
    frame, likelihood = data(family)
    grid = Grid(AXES, likelihood, independent(stats.laplace(0, 0.3), stats.laplace(0, 0.3)))
    assert_same_posterior(regress("y ~ 0 + a + b", frame, FLAGS[family], "laplace:0,0.3"), grid)


@pytest.mark.parametrize("family", FLAGS)
@pytest.mark.parametrize(
    ("prior", "log_density"),
    [("lasso", lambda value, scale: stats.laplace.logpdf(value, 0, scale)), ("horseshoe", horseshoe_log_density)],
    ids=["lasso", "horseshoe"],
)
def test_a_learned_scale_is_for_one_sd_of_each_column(regress, family, prior, log_density):
    def log_prior(a, b, scale):
        return log_density(a, scale / SPREADS[0]) + log_density(b, scale / SPREADS[1]) + stats.expon.logpdf(scale)

    frame, likelihood = data(family)
    grid = Grid(AXES | {"prior_scale": np.geomspace(0.002, 15, 30)}, likelihood, log_prior)
    assert_same_posterior(regress("y ~ 0 + a + b", frame, FLAGS[family], f"{prior} prior_scale=exponential:1"), grid)
