"""Priors that disagree with the data, against brute-force grids. BAYES_CONFLICTS=500 runs many more."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

CONFLICTS = int(os.environ.get("BAYES_CONFLICTS", 24))
SLOPE_PRIORS = {
    "t:3,0,{}": lambda width: stats.t(3, 0, width),
    "t:8,0,{}": lambda width: stats.t(8, 0, width),
    "cauchy:0,{}": lambda width: stats.cauchy(0, width),
    "laplace:0,{}": lambda width: stats.laplace(0, width),
    "normal:0,{}": lambda width: stats.norm(0, width),
}
NOISE_PRIORS = {
    "exponential:1": stats.expon(),
    "exponential:0.01": stats.expon(scale=100),
    "halfcauchy:0.3": stats.halfcauchy(scale=0.3),
    "lognormal:0,1": stats.lognorm(1),
}


def around(*places):
    """Nodes that are fine at each (centre, width), and the length that each stands for."""
    nodes = np.sort(np.concatenate([c + w * np.sinh(np.linspace(-14, 14, 1500)) for c, w in places]))
    return nodes, np.gradient(nodes)


def line_posterior(x, y, slope_prior, noise_prior):
    """The slope's nodes, their masses and the log evidence, with the intercept at the mean of x normal(0, 30)."""
    dx, dy, count = x - x.mean(), y - y.mean(), len(x)
    best = dx @ dy / (dx @ dx)
    least = ((dy - best * dx) ** 2).sum()
    slopes, lengths = around((0, slope_prior.ppf(0.75)), (best, np.sqrt(least / count / (dx @ dx))))
    log_sigma = np.linspace(-6, 11, 700)[:, None]
    sigma = np.exp(log_sigma)
    logs = -(count - 1) * np.log(np.sqrt(2 * np.pi) * sigma) - (least + (dx @ dx) * (slopes - best) ** 2) / 2 / sigma**2
    logs += stats.norm.logpdf(y.mean(), 0, np.sqrt(900 + sigma**2 / count)) - np.log(count) / 2
    logs += noise_prior.logpdf(sigma) + log_sigma + slope_prior.logpdf(slopes) + np.log(np.maximum(lengths, 1e-300))
    total = special.logsumexp(logs)
    return slopes, np.exp(logs - total).sum(axis=0), total + np.log(log_sigma[1, 0] - log_sigma[0, 0])


def conflict(seed):
    """A line whose slope is moved, where that is possible, to where the prior's hump and the data's both count."""
    random = np.random.default_rng([7, seed])
    form, noise = random.choice(list(SLOPE_PRIORS)), random.choice(list(NOISE_PRIORS))
    width, count = float(f"{10 ** random.uniform(-3, 0):.2g}"), int(random.choice([6, 10, 30, 200]))
    x, errors = random.normal(random.choice([0, 50]), 1, count), random.normal(size=count)
    prior, low, high = SLOPE_PRIORS[form](width), 0.01, 3000.0
    for _ in range(random.integers(3, 11)):
        slope = np.sqrt(low * high)
        y = slope * (x - x.mean()) + errors
        nodes, masses, evidence = line_posterior(x, y, prior, NOISE_PRIORS[noise])
        low, high = (low, slope) if masses[nodes > slope / 2].sum() > 0.5 else (slope, high)
    options = f"--prior {form.format(width)} --prior sigma={noise} --prior centred_Intercept=normal:0,30"
    return pd.DataFrame({"x": x, "y": y}), options, nodes, masses, evidence


@pytest.mark.parametrize("seed", range(CONFLICTS))
def test_random_conflicts_agree_with_a_grid(bayes, seed):
    frame, options, nodes, masses, evidence = conflict(seed)
    result = bayes(f"regress 'y ~ x' {options} --quantiles 0.1,0.3,0.7,0.9 --json", frame.to_csv(index=False))
    below = np.interp([result.rows["x"][f"q{q}"] for q in (10, 30, 70, 90)], nodes, np.cumsum(masses) - masses / 2)
    assert below == pytest.approx([0.1, 0.3, 0.7, 0.9], abs=0.04)
    assert result.facts["log_evidence"] == pytest.approx(evidence, abs=0.05)


@pytest.mark.parametrize("slopes", [2, 6])
def test_each_of_several_slopes_may_be_in_its_spike_or_out(bayes, slopes):
    """Orthogonal columns and known noise make the posterior a product, with 2^slopes humps."""
    x, estimates = np.linalg.qr(np.random.default_rng(3).normal(size=(20, slopes)))[0], np.linspace(4.4, 5.2, slopes)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=x @ estimates)
    command = "regress 'y ~ 0 + .' --sigma 1 --prior cauchy:0,0.0001 --above 1 --json"
    result, evidence = bayes(command, frame.to_csv(index=False)), (slopes - 20) / 2 * np.log(2 * np.pi)
    for column, estimate in enumerate(estimates):
        nodes, lengths = around((0, 1e-4), (estimate, 1))
        masses = stats.cauchy.pdf(nodes, 0, 1e-4) * stats.norm.pdf(nodes, estimate) * lengths
        assert result.rows[f"x{column}"]["p_above"] == pytest.approx(masses[nodes > 1].sum() / masses.sum(), abs=0.025)
        evidence += np.log(masses.sum())
    assert result.facts["log_evidence"] == pytest.approx(evidence, abs=0.06)


def test_the_data_win_from_a_far_heavy_tailed_prior(bayes):
    x = np.arange(1.0, 11)
    frame = pd.DataFrame({"x": x, "y": 100 * x + np.random.default_rng(0).normal(0, 4, 10), "g": [*"ab"] * 5})
    for formula in ("y ~ x", "y ~ x + (1|g)"):
        command = f"regress '{formula}' --prior t:3,0,1 --prior sigma=exponential:0.003 --json"
        slope = bayes(command, frame.to_csv(index=False)).rows["x"]
        assert [slope["median"], slope["map"]] == pytest.approx([np.polyfit(x, frame.y, 1)[0]] * 2, abs=0.3)


def test_two_humps_are_weighed_in_a_model_with_groups(bayes):
    """With x balanced within the groups, and their sd as good as zero, the slope is that of a plain line."""
    x = np.tile([-1.0, 0, 1], 4)
    y = 3.5 * x + np.random.default_rng(1).normal(size=12)
    nodes, masses, evidence = line_posterior(x, y, stats.t(5, 0, 0.05), stats.expon())
    assert 0.15 < masses[nodes > 2].sum() < 0.85
    table = pd.DataFrame({"x": x, "y": y, "g": np.repeat([*"abcd"], 3)}).to_csv(index=False)
    priors = "t:5,0,0.05 sigma=exponential:1 centred_Intercept=normal:0,30 sd_g=exponential:1000"
    result = bayes(f"regress 'y ~ x + (1|g)' --prior {priors.replace(' ', ' --prior ')} --above 2 --json", table)
    assert result.rows["x"]["p_above"] == pytest.approx(masses[nodes > 2].sum(), abs=0.04)
    assert result.facts["log_evidence"] == pytest.approx(evidence, abs=0.05)


def test_outliers_that_make_a_second_line_are_weighed(bayes):
    y = np.r_[np.linspace(-0.3, 0.3, 6), 10 + np.linspace(-0.28, 0.28, 6)]
    nodes = np.linspace(-5, 15, 8001)
    log_nu = np.linspace(-6, 5, 300)[:, None]
    logs = sum(stats.t.logpdf(value, np.exp(log_nu), nodes, 0.2) for value in y) + stats.norm.logpdf(nodes, 0, 20)
    masses = np.exp(logs + stats.gamma.logpdf(np.exp(log_nu), 2, scale=10) + log_nu).sum(axis=0)
    command = "regress 'y ~ 1' --family student --sigma 0.2 --prior Intercept=normal:0,20 --above 5 --json"
    row = bayes(command, pd.DataFrame({"y": y}).to_csv(index=False)).rows["Intercept"]
    assert row["p_above"] == pytest.approx(masses[nodes > 5].sum() / masses.sum(), abs=0.04)
