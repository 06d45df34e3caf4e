"""The sampler for widely crossed groups, against dense normal algebra."""

import numpy as np
import pytest
from models import table
from scipy import special, stats

from bayescli.core.regression.samplers import sampled
from bayescli.core.regression.samplers.gibbs import crossed

ROWS = 150


@pytest.fixture
def attempts(monkeypatch):
    """Makes small models take this sampler, and records whether it converged."""
    found, sample = [], crossed.sample_crossed
    monkeypatch.setattr(sampled, "_MANY_CROSSED_EFFECTS", 0)
    monkeypatch.setattr(crossed, "_LEAST_PATIENCE", 0.1)
    monkeypatch.setattr(crossed, "sample_crossed", lambda *given: found.append(sample(*given)) or found[-1])
    return found


def members(codes):
    return np.eye(codes.max() + 1)[codes]


def test_two_unknown_sds_and_the_noise(bayes, attempts):
    random = np.random.default_rng(0)
    g, h, x = random.integers(12, size=ROWS), random.integers(8, size=ROWS), random.normal(2, 1, ROWS).round(2)
    y = random.normal(1 + 0.5 * x + random.normal(0, 1, 12)[g] + random.normal(0, 0.1, 8)[h]).round(2)
    priors = " ".join(f"--prior {row}=halfnormal:1" for row in ("sigma", "sd_g", "sd_h"))
    line = f"regress 'y ~ x + (1|g) + (1|h)' --prior normal:0,2 --prior Intercept=normal:0,2 {priors} --json"
    outcome = bayes(line, table(y=y, x=x, g=g, h=h))

    sigma, logs, slopes = np.linspace(0.7, 1.4, 15), [], []
    sds = [(of_g, of_h) for of_g in np.arange(0.05, 2.6, 0.1) for of_h in np.arange(0.02, 1.2, 0.04)]
    columns = np.c_[np.ones(ROWS), x, members(g), members(h)]
    for of_g, of_h in sds:
        axes, sizes, _ = np.linalg.svd(columns * np.repeat([2, of_g, of_h], [2, 12, 8]), full_matrices=False)
        along, variances = axes.T @ y, sizes**2 + sigma[:, None] ** 2
        rest = (y @ y - along @ along) / sigma**2 + (ROWS - len(sizes)) * np.log(2 * np.pi * sigma**2)
        priors = stats.halfnorm.logpdf(sigma) + stats.halfnorm.logpdf([of_g, of_h]).sum()
        logs.append(stats.norm.logpdf(along, 0, np.sqrt(variances)).sum(axis=1) - rest / 2 + priors)
        slopes.append(4 * (along / variances) @ (axes.T @ x))
    weights = special.softmax(logs)
    assert attempts[0]
    assert outcome.facts["log_evidence"] == pytest.approx(special.logsumexp(logs) + np.log(0.05 * 0.1 * 0.04), abs=0.06)
    expected = {"x": (weights * slopes).sum(), "sigma": weights.sum(axis=0) @ sigma}
    expected |= dict(zip(("sd_g", "sd_h"), weights.sum(axis=1) @ np.array(sds)))
    for name, mean in expected.items():
        assert outcome.rows[name]["mean"] == pytest.approx(mean, abs=0.09 * outcome.rows[name]["sd"])


def test_three_groupings_with_a_slope_agree_with_the_dense_sampler(bayes, attempts, monkeypatch):
    random = np.random.default_rng(1)
    g, h, k = (random.integers(levels, size=ROWS) for levels in (10, 7, 14))
    x, se = random.normal(5, 2, ROWS).round(2), random.uniform(0.5, 1.5, ROWS).round(2)
    y = random.normal(random.normal(size=10)[g] + random.normal(0, 0.3, 7)[h] * (x - 5) + random.normal(size=14)[k], se)
    line, rows = "regress 'y ~ x + (1|g) + (x|h) + (1|k)' --sigma se --json", table(y=y, x=x, g=g, h=h, k=k, se=se)
    monkeypatch.setattr(crossed, "_LEAST_PATIENCE", 1)
    ours = bayes(line, rows)
    assert attempts[0]
    monkeypatch.setattr(crossed, "sample_crossed", lambda *_: None)
    dense = bayes(line, rows)
    assert ours.facts["log_evidence"] == pytest.approx(dense.facts["log_evidence"], abs=0.1)
    for name, row in dense.rows.items():
        assert ours.rows[name]["mean"] == pytest.approx(row["mean"], abs=0.13 * row["sd"])
        assert ours.rows[name]["sd"] == pytest.approx(row["sd"], rel=0.12)


def test_nested_groups_that_mix_too_slowly_are_handed_on(bayes, attempts):
    random, school = np.random.default_rng(2), np.arange(ROWS) // 30
    form = np.arange(ROWS) // 10
    y = random.normal(random.normal(0, 5, 5)[school] + random.normal(0, 2, 15)[form], 0.02)
    outcome = bayes("regress 'y ~ 1 + (1|school) + (1|form)' --ess 400 --json", table(y=y, school=school, form=form))
    assert attempts == [None]
    assert outcome.rows["sigma"]["mean"] == pytest.approx(0.02, rel=0.2)


@pytest.mark.parametrize("terms", ["(1|g) + (1|h)", "(1|h) + (1|g)"])
def test_without_an_intercept_the_grouping_with_fewer_levels_carries_the_mean(bayes, attempts, terms):
    random = np.random.default_rng(3)
    g, h = random.integers(24, size=ROWS), random.integers(12, size=ROWS)
    y = random.normal(8 + random.normal(size=24)[g] + random.normal(size=12)[h]).round(2)
    outcome = bayes(f"regress 'y ~ 0 + {terms}' --sigma 1 --ess 500 --json", table(y=y, g=g, h=h))

    sds, logs = np.exp(np.linspace(-1, 3.5, 30)), []
    columns = np.c_[members(g), members(h)]
    for of_g in sds:
        for of_h in sds:
            axes, sizes, _ = np.linalg.svd(columns * np.repeat([of_g, of_h], [24, 12]), full_matrices=False)
            along, variances = axes.T @ y, sizes**2 + 1
            prior = np.log(of_g * of_h) - (of_g + of_h) / np.sqrt(np.mean(y**2))
            logs.append(stats.norm.logpdf(along, 0, np.sqrt(variances)).sum() + along @ along / 2 + prior)
    row = outcome.rows["sd_h"]
    assert attempts[0]
    assert row["mean"] == pytest.approx(special.softmax(logs) @ np.tile(sds, len(sds)), abs=0.2 * row["sd"])
