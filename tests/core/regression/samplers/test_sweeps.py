"""Many slopes with local scales. With orthogonal columns, each slope is an integral in one dimension."""

import numpy as np
import pytest
from models import table
from scipy import special, stats

from bayescli.core.regression.samplers.gibbs import exact

ROWS, SLOPES = 120, 45
LOCAL_SDS = np.exp(np.linspace(-9, 9, 300))
LOCAL_PRIORS = {"lasso": stats.rayleigh, "horseshoe": stats.halfcauchy}


def _fit(bayes, x, y, prior, flags=""):
    columns = {f"x{number}": column for number, column in enumerate(x.T)}
    return bayes(f"regress --target y --prior {prior} {flags} --ess 800 --json", table(y=y, **columns)).rows


@pytest.mark.parametrize("prior", LOCAL_PRIORS)
def test_orthogonal_columns(bayes, prior):
    random = np.random.default_rng(0)
    x = np.linalg.qr(np.c_[np.ones(ROWS), random.normal(size=(ROWS, SLOPES))])[0][:, 1:] * np.sqrt(ROWS - 1)
    y = random.normal(3 + x[:, :4] @ [1, -0.5, 0.3, 0.2])
    rows = _fit(bayes, x, y, prior, "--prior prior_scale=halfnormal:0.5 --prior sigma=halfnormal:2")

    estimates, local = x.T @ y / (ROWS - 1), LOCAL_PRIORS[prior].pdf(LOCAL_SDS) * LOCAL_SDS
    left = ((y - y.mean() - x @ estimates) ** 2).sum()
    sigmas, scales = np.linspace(0.7, 1.4, 20), np.geomspace(1e-3, 0.5, 50)
    logs, means = np.empty((20, 50)), np.empty((20, 50, SLOPES))
    for index, sigma in enumerate(sigmas):
        own = (scales[:, None, None] * LOCAL_SDS) ** 2
        total = own + sigma**2 / (ROWS - 1)
        parts = stats.norm.pdf(estimates[:, None], 0, np.sqrt(total)) * local
        means[index] = estimates * (parts * own / total).sum(axis=-1) / parts.sum(axis=-1)
        logs[index] = np.log(parts.sum(axis=-1)).sum(axis=-1) + np.log(stats.halfnorm.pdf(scales, 0, 0.5) * scales)
        logs[index] += stats.halfnorm.logpdf(sigma, 0, 2) - (ROWS - 1 - SLOPES) * np.log(sigma) - left / sigma**2 / 2
    weights = special.softmax(logs)
    expected = {f"x{number}": mean for number, mean in enumerate(np.tensordot(weights, means, 2))}
    expected |= {"sigma": weights.sum(axis=1) @ sigmas, "prior_scale": weights.sum(axis=0) @ scales}
    for name, mean in expected.items():
        assert rows[name]["mean"] == pytest.approx(mean, abs=4 * rows[name]["mcse"])


def test_correlated_columns_agree_with_exact_draws_alone(bayes, monkeypatch):
    random = np.random.default_rng(1)
    x = random.normal(size=(ROWS, SLOPES)).cumsum(axis=1) + 10
    y = random.normal(x[:, 5] - x[:, 30])
    swept = _fit(bayes, x, y, "lasso", "--prior x2=normal:1,0.1")
    monkeypatch.setattr(exact, "_FEWEST_SWEPT", SLOPES + 1)
    for name, row in _fit(bayes, x, y, "lasso", "--prior x2=normal:1,0.1").items():
        assert swept[name]["mean"] == pytest.approx(row["mean"], abs=4 * np.hypot(row["mcse"], swept[name]["mcse"]))
        assert swept[name]["sd"] == pytest.approx(row["sd"], rel=0.15)


@pytest.mark.parametrize("slopes", [6, SLOPES])
def test_a_horseshoe_gives_either_of_two_mirrored_columns_the_effect(bayes, slopes):
    random = np.random.default_rng(2)
    x = random.normal(size=(ROWS, slopes))
    x[:, 1] = 5 - 2 * x[:, 0]
    rows = _fit(bayes, x, random.normal(3 * x[:, 0], 0.1), "horseshoe")
    assert (rows["x0"]["mean"], -2 * rows["x1"]["mean"]) == pytest.approx((1.5, 1.5), abs=0.2)


def test_a_horseshoe_weighs_two_columns_that_are_nearly_alike(bayes):
    random = np.random.default_rng(3)
    x = random.normal(size=(ROWS, 1)) + random.normal(0, 0.1, (ROWS, 2))
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    y = random.normal(x[:, 0])
    rows = _fit(bayes, x, y, "horseshoe", "--sigma 1 --prior prior_scale=uniform:0.0199,0.0201")

    sds = 0.02 * LOCAL_SDS[::2]
    priors = np.stack(np.meshgrid(sds, sds), axis=-1).reshape(-1, 2)
    precisions = x.T @ x + np.eye(2) / priors[:, None] ** 2
    means = np.linalg.inv(precisions) @ (x.T @ y)
    logs = (means @ (x.T @ y) - np.linalg.slogdet(precisions)[1]) / 2 + stats.halfcauchy.logpdf(priors, 0, 0.02).sum(1)
    for name, mean in zip(("x0", "x1"), special.softmax(logs) @ means):
        assert rows[name]["mean"] == pytest.approx(mean, abs=4 * rows[name]["mcse"])
