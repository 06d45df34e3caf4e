"""Leave-one-out scores against fits that do leave each row out."""

import numpy as np
import pandas as pd
import pytest
from grids import Grid, independent
from regressions import generated, log_likelihood, with_ones
from scipy import stats


def test_leave_one_out_matches_refitting(bayes, frame):
    x, y, scores = with_ones(frame, "a", "b"), frame.y.to_numpy(), []
    for row in range(30):
        others = np.arange(30) != row
        fit, (squares,), *_ = np.linalg.lstsq(x[others], y[others])
        scale = np.sqrt(squares / 26 * (1 + x[row] @ np.linalg.inv(x[others].T @ x[others]) @ x[row]))
        scores.append(stats.t(26, x[row] @ fit, scale).logpdf(y[row]))
    assert bayes("regress 'y ~ a + b' d.csv --loo --json").facts["elpd_loo"] == pytest.approx(sum(scores))
    smoothed = bayes("regress 'y ~ a + b' d.csv --prior a=normal:0,1000 --loo --json").facts
    assert smoothed["elpd_loo"] == pytest.approx(sum(scores), abs=0.3)


def test_a_row_that_decides_the_fit_is_scored_by_the_others(regress, frame):
    frame.loc[0, ["a", "y"]] = 60, -90
    x, y, sigmas = with_ones(frame, "a"), frame.y.to_numpy(), np.geomspace(0.5, 60, 300)

    def log_evidence(kept):
        strengths, axes = np.linalg.eigh(25 * x[kept] @ x[kept].T)
        logs = stats.norm.logpdf(y[kept] @ axes, scale=np.sqrt(strengths + sigmas[:, None] ** 2))
        return Grid({"sigma": sigmas}, lambda _: logs, stats.expon(scale=5).logpdf).log_evidence

    score = 30 * log_evidence(np.arange(30)) - sum(log_evidence(np.arange(30) != row) for row in range(30))
    result = regress("y ~ a", frame, "--loo", "normal:0,5 Intercept=normal:0,5 sigma=exponential:0.2")
    assert result.facts["elpd_loo"] == pytest.approx(score, abs=0.3)


@pytest.mark.parametrize("outlier", [12, 25, 300])
def test_an_outlying_count_is_scored_by_the_others(regress, outlier):
    """Under a flat prior on the log of a Poisson rate, the other counts predict a negative binomial."""
    y = np.array([2, 1, 3, 0, 2, 4, 1, outlier])
    score = stats.nbinom.logpmf(y, y.sum() - y, 7 / 8).sum()
    result = regress("y ~ 1", pd.DataFrame({"y": y}), "--family poisson --loo", "flat")
    assert result.facts["elpd_loo"] == pytest.approx(score, abs=0.5)


def test_rows_that_each_have_an_effect_of_their_own(regress):
    y, effects = np.array([0, 3, 14, 1, 40]), np.linspace(-9, 9, 721)[:, None]
    intercepts = np.linspace(-5, 6, 221)
    chances = stats.poisson.pmf(y, np.exp(intercepts[:, None, None] + effects)) * stats.norm.pdf(effects, scale=1.5)
    rows = np.log(np.trapezoid(chances, effects[:, 0], axis=1))

    def log_evidence(kept):
        return Grid({"Intercept": intercepts}, lambda _: rows[:, kept], stats.norm(0, 2).logpdf).log_evidence

    score = 5 * log_evidence(np.arange(5)) - sum(log_evidence(np.arange(5) != row) for row in range(5))
    frame, priors = pd.DataFrame({"y": y, "g": list("abcde")}), "Intercept=normal:0,2 sd_g=gamma:15000,10000"
    facts = regress("y ~ 1 + (1|g)", frame, "--family poisson --loo", priors).facts
    assert facts["elpd_loo"] == pytest.approx(score, abs=0.3)


def test_a_row_without_which_there_is_no_posterior_has_no_score(regress):
    frame = generated("poisson", 20).assign(first=np.arange(20) == 0)
    frame.loc[0, "y"] = 5
    result = regress("y ~ x + first", frame, "--family poisson --loo", "flat")
    assert result.facts["elpd_loo"] is None
    assert "too unreliable" in result.err


@pytest.mark.parametrize("least_error", [0.02, 1e-6])
def test_a_very_precise_study_is_scored_by_the_others(regress, least_error):
    y, errors = np.array([0.3, -0.4, 0.6, 0.1, -0.2, 0.7]), np.array([least_error, 0.2, 0.25, 0.2, 0.3, 0.2])
    sds = np.geomspace(1e-3, 6, 100)

    def log_evidence(kept):
        logs = [stats.multivariate_normal.logpdf(y[kept], cov=1 + np.diag(sd**2 + errors[kept] ** 2)) for sd in sds]
        return Grid({"sd_g": sds}, lambda _: np.c_[logs], stats.halfnorm.logpdf).log_evidence

    score = 6 * log_evidence(np.arange(6)) - sum(log_evidence(np.arange(6) != row) for row in range(6))
    frame = pd.DataFrame({"y": y, "se": errors, "g": list("abcdef")})
    result = regress("y ~ 1 + (1|g)", frame, "--sigma se --loo", "Intercept=normal:0,1 sd_g=halfnormal:1")
    assert result.facts["elpd_loo"] == pytest.approx(score, abs=0.1)
    assert "unreliable" not in result.err


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
def test_the_score_of_a_sampled_fit_matches_a_grid_without_each_row(regress, family):
    frame = generated(family, 16)
    x, y, times = frame.x.to_numpy(), frame.y.to_numpy(), np.tile([1, 2], 8)
    further = [2.5] if family == "gamma" else []
    axes = {"Intercept": np.linspace(-5, 5, 70), "x": np.linspace(-4, 4, 90)}
    rows = log_likelihood(family, y, axes["Intercept"][:, None, None] + axes["x"][:, None] * x, *further)

    def log_evidence(weights):
        return Grid(axes, lambda *_: rows * weights, independent(stats.norm(), stats.norm())).log_evidence

    # Of a row that occurred twice, only one is left out.
    scores = np.repeat([log_evidence(times) - log_evidence(times - one) for one in np.eye(16)], times)
    priors = "normal:0,1 Intercept=normal:0,1" + (" shape=gamma:25000,10000" if further else "")
    facts = regress("y ~ x", frame.assign(k=times), f"--family {family} --count k --loo", priors).facts
    assert facts["elpd_loo"] == pytest.approx(scores.sum(), abs=0.2)
    assert facts["elpd_loo_se"] == pytest.approx(np.sqrt(len(scores)) * scores.std(ddof=1), rel=0.05)


def test_the_score_with_groups_matches_the_conditional_normals(regress):
    frame = generated("gaussian", 30, group_sd=0.7)
    y, same_group = frame.y.to_numpy(), frame.g.to_numpy()[:, None] == frame.g.to_numpy()
    sds = np.geomspace(1e-3, 10, 60)

    def log_evidence(kept):
        covariances = ((4 + sd**2 * same_group + np.eye(30))[np.ix_(kept, kept)] for sd in sds)
        logs = [-(y[kept] @ np.linalg.solve(c, y[kept]) + np.linalg.slogdet(2 * np.pi * c)[1]) / 2 for c in covariances]
        return Grid({"sd_g": sds}, lambda _: np.c_[logs], stats.expon.logpdf).log_evidence

    everything = np.arange(30)
    score = 30 * log_evidence(everything) - sum(log_evidence(np.delete(everything, row)) for row in everything)
    facts = regress("y ~ 1 + (1|g)", frame, "--sigma 1 --loo", "Intercept=normal:0,2 sd_g=exponential:1").facts
    assert facts["elpd_loo"] == pytest.approx(score, abs=0.2)
