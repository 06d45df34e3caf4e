"""Predictions for new rows."""

import numpy as np
import pandas as pd
import pytest
from grids import assert_same_shares
from regressions import with_ones
from scipy import special, stats


def test_predictions_match_the_prediction_interval(bayes, frame, tmp_path):
    x = with_ones(frame, "a")
    fit, (squares,), *_ = np.linalg.lstsq(x, frame.y)
    spread = np.sqrt(squares / 28 * (1 + [1, 7] @ np.linalg.inv(x.T @ x) @ [1, 7]))
    (tmp_path / "f.json").write_text(bayes("regress 'y ~ a' d.csv --json").out)
    rows = bayes("predict f.json - --json", "a,b\nNA,1\n7,1\n").rows
    assert list(rows) == ["2"]
    assert (rows["2"]["lower"], rows["2"]["upper"]) == pytest.approx(stats.t(28, fit @ [1, 7], spread).interval(0.95))


@pytest.mark.parametrize("formula", ["y ~ a + (1|g)", "y ~ a + (a|g)"])
def test_an_unseen_group_gets_the_populations_spread(bayes, frame, tmp_path, formula):
    (tmp_path / "f.json").write_text(bayes(f"regress '{formula}' d.csv --draws-file draws.csv --json").out)
    draws = pd.read_csv(tmp_path / "draws.csv")
    rows = bayes("predict f.json - --json", "a,g\n0,t\n0,new\n").rows
    noise = (draws.sigma**2).mean()
    assert rows["1"]["sd"] == pytest.approx(np.sqrt((draws.Intercept + draws["g[t]"]).var() + noise), rel=0.06)
    assert rows["2"]["sd"] == pytest.approx(np.sqrt(draws.Intercept.var() + (draws.sd_g**2).mean() + noise), rel=0.08)


def test_an_unseen_factor_level_is_refused(bayes, frame, tmp_path):
    (tmp_path / "f.json").write_text(bayes("regress 'y ~ g' d.csv --json").out)
    assert bayes("predict f.json -", "g,x\nzebra,1\n").refused("zebra")


def test_predictions_average_over_the_posterior(bayes, tmp_path):
    table = "x,y,n\n-1,1,9\n0,4,9\n1,7,9\n"
    (tmp_path / "f.json").write_text(bayes("regress 'y/n ~ x' --family binomial --draws-file d.csv --json", table).out)
    draws = pd.read_csv(tmp_path / "d.csv")
    chance = special.expit(draws.Intercept + 2 * draws.x)
    assert bayes("predict f.json - --trials 1 --json", "x\n2\n").rows["1"]["mean"] == pytest.approx(
        chance.mean(), abs=0.005
    )
    twenty = bayes("predict f.json - --above 18 --json", "x,n\n2,20\n").rows["1"]
    assert twenty["p_above"] == pytest.approx(stats.binom(20, chance).sf(18).mean(), abs=0.03)


@pytest.fixture
def counts(regress):
    """With 12 events in 4 rows and a flat prior on the log rate, the rate is gamma(12, 4)."""
    return regress("y ~ 1", pd.DataFrame({"y": [2, 5, 1, 4]}), "--family poisson", "flat")


def test_a_larger_effective_size_is_reached(counts, predict):
    usual, more = (predict(counts, flags, x=0) for flags in ("", "--ess 12000"))
    assert 2000 <= usual["ess_bulk"] < more["ess_bulk"]
    assert more["ess_bulk"] >= 12000
    assert more["mean"] == pytest.approx(3, abs=4 * more["mcse"])


@pytest.mark.parametrize(
    ("flags", "truth"), [("", stats.nbinom(12, 4 / 5)), ("--mean-only", stats.gamma(12, scale=1 / 4))]
)
def test_the_draws_of_a_count_follow_its_predictive(counts, predict, flags, truth):
    predict(counts, f"{flags} --draws-file draws.csv", x=0)
    draws, places = pd.read_csv("draws.csv")["1"].to_numpy(), np.array([2, 3, 4])
    assert len(draws) >= 2000
    assert_same_shares((draws[:, None] <= places).mean(axis=0), truth.cdf(places))


def test_the_draws_of_new_rows_share_the_uncertain_line(bayes, regress, frame, tmp_path):
    (tmp_path / "fit.json").write_text(regress("y ~ a", frame, "--sigma 2").out)
    assert bayes("predict fit.json - --ess 20000 --draws-file draws.csv", "a\n-10\n15\n").status == 0
    draws, x, new = pd.read_csv("draws.csv")[["1", "2"]], with_ones(frame, "a"), np.array([[1, -10], [1, 15]])
    covariance = 4 * (new @ np.linalg.inv(x.T @ x) @ new.T + np.eye(2))
    assert len(draws) >= 20000
    assert draws.mean().to_numpy() == pytest.approx(new @ np.linalg.lstsq(x, frame.y)[0], abs=0.1)
    assert draws.cov().to_numpy() == pytest.approx(covariance, rel=0.06)
