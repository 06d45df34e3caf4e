"""Gaussian regressions whose scales are integrated out, against dense linear algebra at every node of a grid."""

import numpy as np
import pandas as pd
import pytest
from regressions import with_ones
from scipy import special, stats


def averaged(y, covariance_of, loading_of, variance_of, nodes, log_prior):
    """The evidence, the nodes' weights, and one unknown's mean and sd, by dense algebra at every node."""
    logs, means, variances = [], [], []
    for node in nodes:
        covariance, loading = covariance_of(*node), loading_of(*node)
        solved = np.linalg.solve(covariance, np.c_[y, loading])
        logs.append(-(y @ solved[:, 0] + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
        means.append(loading @ solved[:, 0])
        variances.append(variance_of(*node) - loading @ solved[:, 1])
    logs = np.array(logs) + log_prior
    weights = special.softmax(logs)
    mean = weights @ means
    return special.logsumexp(logs), weights, mean, np.sqrt(weights @ (variances + (means - mean) ** 2))


def two_scales(first_prior, second_prior):
    u, v = (axis.ravel() for axis in np.meshgrid(np.arange(-1.5, 2, 0.06), np.arange(-17, 3.5, 0.12)))
    nodes = np.exp(np.c_[u, v])
    return nodes, first_prior.logpdf(nodes[:, 0]) + second_prior.logpdf(nodes[:, 1]) + u + v + np.log(0.06 * 0.12)


def test_random_intercepts_match_a_dense_grid(bayes, frame):
    x, z = with_ones(frame, "a"), pd.get_dummies(frame.g).to_numpy(float)
    nodes, log_prior = two_scales(stats.halfnorm(0, 2), stats.expon())
    evidence, weights, mean, sd = averaged(
        frame.y.to_numpy(),
        lambda sigma, tau: 9 * x @ x.T + tau**2 * z @ z.T + sigma**2 * np.eye(30),
        lambda sigma, tau: tau**2 * z[:, 0],
        lambda sigma, tau: tau**2,
        nodes,
        log_prior,
    )
    priors = "--prior normal:0,3 --prior Intercept=normal:0,3 --prior sigma=halfnormal:2 --prior sd_g=exponential:1"
    result = bayes(f"regress 'y ~ a + (1|g)' d.csv {priors} --json")
    assert (result.facts["method"], result.facts["log_evidence"]) == ("quadrature", pytest.approx(evidence, abs=1e-6))
    assert (result.rows["g[p]"]["mean"], result.rows["g[p]"]["sd"]) == pytest.approx((mean, sd), rel=1e-6)
    assert [result.rows[name]["mean"] for name in ("sigma", "sd_g")] == pytest.approx(weights @ nodes, rel=1e-6)


@pytest.mark.parametrize("columns", [3, 20])
def test_hierarchical_prior_matches_a_dense_grid(bayes, columns):
    random = np.random.default_rng(columns)
    x = random.normal(size=(25, columns))
    y = x @ random.normal(0.5, 0.7, columns) + random.normal(size=25)
    nodes, log_prior = two_scales(stats.lognorm(0.25), stats.expon())
    evidence, weights, mean, sd = averaged(
        y,
        lambda sigma, tau: x @ (1 + tau**2 * np.eye(columns)) @ x.T + sigma**2 * np.eye(25),
        lambda sigma, tau: x.sum(axis=1) + tau**2 * x[:, 0],
        lambda sigma, tau: 1 + tau**2,
        nodes,
        log_prior,
    )
    table = pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(index=False)
    result = bayes("regress 'y ~ 0 + .' --prior hierarchical --prior sigma=lognormal:0,0.25 --json", table)
    assert result.facts["log_evidence"] == pytest.approx(evidence, abs=1e-6)
    assert (result.rows["x0"]["mean"], result.rows["x0"]["sd"]) == pytest.approx((mean, sd), rel=1e-6)
    assert result.rows["prior_sd"]["mean"] == pytest.approx(weights @ nodes[:, 1], rel=1e-6)


@pytest.mark.parametrize("columns", [2, 50])
def test_known_noise_and_normal_priors_are_exact(bayes, columns):
    random = np.random.default_rng(7)
    x, y, noise = random.normal(size=(20, columns)), random.normal(size=20), random.uniform(0.5, 2, 20)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y, se=noise).to_csv(index=False)
    result = bayes("regress 'y ~ 0 + .' --sigma se --prior normal:0.3,2 --json", table)
    marginal = stats.multivariate_normal(0.3 * x.sum(axis=1), 4 * x @ x.T + np.diag(noise**2))
    covariance = np.linalg.inv(x.T / noise**2 @ x + np.eye(columns) / 4)
    mean = covariance @ (x.T @ (y / noise**2) + 0.3 / 4)
    assert result.facts["log_evidence"] == pytest.approx(marginal.logpdf(y), rel=1e-9)
    for column, truth in (("mean", mean), ("map", mean), ("sd", np.sqrt(np.diag(covariance)))):
        assert [row[column] for row in result.json["rows"]] == pytest.approx(truth, rel=1e-8)
