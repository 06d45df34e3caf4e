"""Under a narrow t prior, any of several correlated predictors may carry the effect."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats


def correlated(seed, columns, rows=20, correlation=0.99):
    random = np.random.default_rng(seed)
    x = np.sqrt(correlation) * random.normal(size=(rows, 1)) + np.sqrt(1 - correlation) * random.normal(
        size=(rows, columns)
    )
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(columns)]).assign(y=x.sum(axis=1) + random.normal(size=rows))


def by_mixing_variances(frame, df, scale):
    """The means and the log evidence, on a grid of the t's variances, given which all is normal. Sigma is 1."""
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()
    logs = np.stack(np.meshgrid(*[np.arange(-3, 16, 0.5)] * x.shape[1]), axis=-1).reshape(-1, x.shape[1])
    variances = scale**2 * np.exp(logs)
    precisions = x.T @ x + np.eye(x.shape[1]) / variances[:, None]
    means = np.linalg.solve(precisions, np.tile((x.T @ y)[:, None], (len(logs), 1, 1)))[..., 0]
    heights = (stats.invgamma(df / 2, scale=df / 2).logpdf(np.exp(logs)) + logs + np.log(0.5 / np.sqrt(variances))).sum(
        1
    )
    heights += stats.norm.logpdf(y).sum() + (means @ x.T @ y - np.linalg.slogdet(precisions)[1]) / 2
    return special.softmax(heights) @ means, special.logsumexp(heights)


@pytest.mark.parametrize(("seed", "df", "scale"), [(0, 7, 0.05), (1, 3, 0.01), (2, 1, 0.05)])
def test_every_predictor_gets_its_turn(regress, seed, df, scale):
    frame = correlated(seed, 3)
    result = regress("y ~ 0 + .", frame, f"--sigma 1 --prior t:{df},0,{scale}")
    means, log_evidence = by_mixing_variances(frame, df, scale)
    assert [row["mean"] for row in result.rows.values()] == pytest.approx(means, abs=0.12)
    assert result.facts["log_evidence"] == pytest.approx(log_evidence, abs=0.05)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_copies_of_a_column_share_the_effect(regress, family):
    random = np.random.default_rng(3)
    x = random.normal(size=60)
    y = random.poisson(np.exp(2 + x)) if family == "poisson" else x + random.normal(0, 0.1, 60)
    frame = pd.DataFrame({f"x{i}": x for i in range(5)}).assign(y=y)
    rows = regress("y ~ .", frame, f"--family {family} --prior t:7,0,0.005 --above 0.5").rows
    assert [rows[f"x{i}"]["p_above"] for i in range(5)] == pytest.approx([0.2] * 5, abs=0.04)


def test_humps_too_many_to_list_are_weighed(regress):
    """Nine independent coefficients, each of which is free or not."""
    frame = pd.DataFrame(np.eye(9), columns=[f"x{i}" for i in range(9)]).assign(y=7.85)
    result = regress("y ~ 0 + .", frame, "--sigma 1 --prior t:5,0,0.01 --above 3 --ess 1000")
    slopes = 0.01 * np.sinh(np.linspace(-8, 8, 20_001))
    masses = stats.t.pdf(slopes, 5, 0, 0.01) * stats.norm.pdf(7.85, slopes) * np.gradient(slopes)
    share = masses[slopes > 3].sum() / masses.sum()
    assert 0.2 < share < 0.8
    assert [row["p_above"] for row in result.rows.values()] == pytest.approx([share] * 9, abs=0.06)
    assert result.facts["log_evidence"] == pytest.approx(9 * np.log(masses.sum()), abs=0.05)
